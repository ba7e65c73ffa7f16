"""The ledger's record of investigations: which one a request resumes, and how each ended."""

import time
import uuid
from dataclasses import dataclass, replace
from typing import Any

import sqlalchemy as sa

from nightdesk.ledger.identity import identify
from nightdesk.settings.project import Project
from nightdesk.storage.database import Database, investigations, journal, leases
from nightdesk.storage.leases import Lease, Leases

DAY = 86_400
RESUMABLE_DAYS = 7
JOURNAL_DAYS = 30
UNFINISHED = ("running", "interrupted", "deferred", "failed")
LEASE_PREFIX = "investigation:"


@dataclass(frozen=True)
class Investigation:
    id: str
    key: str
    project: str
    job: str
    question: str
    state: str
    """running, interrupted, or a result's status. One that is `running` with no living lease has crashed."""
    crashes: int
    started_at: float
    updated_at: float
    result: dict[str, Any] | None
    """The engine's Result as JSON, once there is one."""


def resumable() -> sa.ColumnElement[bool]:
    recent = investigations.c.started_at > time.time() - RESUMABLE_DAYS * DAY
    return investigations.c.state.in_(UNFINISHED) & recent


class Investigations:
    def __init__(self, project: Project) -> None:
        self._project = project
        self.folder = identify(project).folder
        """The project folder's lasting name. A request's key is made from it, so that it survives a rename."""
        self._database = Database.at(project.ledger_url)
        self._leases = Leases(self._database)

    def take_lease(self, key: str) -> Lease | None:
        """The right to run the investigation, or None while it is running."""
        return self._leases.take(LEASE_PREFIX + key)

    def is_running(self, key: str) -> bool:
        return self._leases.is_taken(LEASE_PREFIX + key)

    def begin(self, key: str, job: str, question: str, *, fresh: bool = False) -> Investigation:
        """Resume the unfinished investigation with this key, or start one. The caller holds its lease."""
        self._project.state_dir()  # where the folder gets the token by which it is known after a rename
        identify(self._project)
        now, same_key = time.time(), investigations.c.key == key
        with self._database.writing() as connection:
            _prune(connection)
            row = None if fresh else connection.execute(investigations.select().where(same_key, resumable())).first()
            if row:
                found = Investigation(*row)
                crashes = found.crashes + 1 if found.state == "running" else found.crashes
                changes: dict[str, Any] = {"state": "running", "crashes": crashes, "updated_at": now}
                connection.execute(_update(found.id).values(changes))
                return replace(found, **changes)
            unfinished = same_key & investigations.c.state.in_(UNFINISHED)
            connection.execute(investigations.update().where(unfinished).values(state="abandoned"))
            new = Investigation(uuid.uuid4().hex, key, self.folder, job, question, "running", 0, now, now, None)
            connection.execute(investigations.insert().values(vars(new)))
            return new

    def end(self, investigation: Investigation, state: str, result: dict[str, Any] | None = None) -> None:
        """Record how it ended, and give back what was held for it."""
        with self._database.writing() as connection:
            crashes = investigation.crashes if state == "interrupted" else 0
            changes = {"state": state, "result": result, "crashes": crashes, "updated_at": time.time()}
            connection.execute(_update(investigation.id).values(changes))
            connection.execute(leases.update().where(leases.c.hold_key == investigation.key).values(hold=None))

    def latest(self, key: str) -> Investigation | None:
        found = self._select(investigations.c.key == key)
        return found[-1] if found else None

    def since(self, timestamp: float) -> list[Investigation]:
        """The project's investigations that began, resumed or ended since then, oldest first."""
        return self._select((investigations.c.project == self.folder) & (investigations.c.updated_at >= timestamp))

    def crashes(self, key: str) -> int:
        """How many times in a row this work has died with its process."""
        latest = self.latest(key)
        if latest is None or latest.state not in UNFINISHED:
            return 0
        has_just_crashed = latest.state == "running" and not self.is_running(key)
        return latest.crashes + 1 if has_just_crashed else latest.crashes

    def park(self, key: str, message: str) -> None:
        """Call crashing work failed. Its journal stays, so asking again resumes it with a clean count."""
        if latest := self.latest(key):
            self.end(latest, "failed", {"status": "failed", "message": message, "id": latest.id})

    def _select(self, where: sa.ColumnElement[bool]) -> list[Investigation]:
        with self._database.reading() as connection:
            rows = connection.execute(investigations.select().where(where).order_by(investigations.c.started_at))
            return [Investigation(*row) for row in rows]


def _update(investigation_id: str) -> sa.Update:
    return investigations.update().where(investigations.c.id == investigation_id)


def _prune(connection: sa.Connection) -> None:
    old = sa.select(investigations.c.id).where(investigations.c.updated_at < time.time() - JOURNAL_DAYS * DAY)
    connection.execute(journal.delete().where(journal.c.investigation.in_(old)))
