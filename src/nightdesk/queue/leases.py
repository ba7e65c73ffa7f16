"""The queue's state in the ledger: who runs which item, and which results have not reached the file yet."""

import time

from nightdesk.queuefile.lines import QueueItem
from nightdesk.settings.project import Project
from nightdesk.storage.database import Database, claims, meta, read_meta, write_meta
from nightdesk.storage.leases import Lease, Leases
from nightdesk.text import digest

AT_ONCE = 2


class Turns:
    def __init__(self, project: Project) -> None:
        self._database = Database.at(project.ledger_url)
        self._claims = Leases(self._database)
        self._prefix = f"queue:{digest(str(project.root))}:"

    def take_seat(self) -> Lease | None:
        """All of a project's runs share the seats, so items start in order and none holds money while it waits."""
        return next(filter(None, (self._claims.take(f"{self._prefix}seat:{n}") for n in range(AT_ONCE))), None)

    def claim(self, item: QueueItem) -> Lease | None:
        return self._claims.take(self._name(item))

    def unclaimed(self, items: list[QueueItem]) -> list[QueueItem]:
        living = self._claims.living(self._prefix)
        return [item for item in items if self._name(item) not in living]

    def pass_hold(self, claim: Lease, key: str) -> None:
        """What the claim has set aside is now for the investigation with this key."""
        with self._database.writing() as connection:
            connection.execute(claims.update().where(claim.row).values(hold_key=key))

    def open(self, item: QueueItem) -> None:
        """Note that the item's line is owed a result. The note outlives a crash or a full disk."""
        with self._database.writing() as connection:
            write_meta(connection, self._name(item), repr(time.time()))

    def opened_at(self, item: QueueItem) -> float | None:
        with self._database.reading() as connection:
            return float(noted) if (noted := read_meta(connection, self._name(item))) else None

    def close(self, item: QueueItem) -> None:
        with self._database.writing() as connection:
            connection.execute(meta.delete().where(meta.c.key == self._name(item)))

    def _name(self, item: QueueItem) -> str:
        return f"{self._prefix}item:{digest(*item.identity)}"
