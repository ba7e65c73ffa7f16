"""The queue's state in the ledger: which run has which item, and which results have not reached the file yet."""

import time

from nightdesk.ledger.identity import identify
from nightdesk.queuefile.lines import QueueItem
from nightdesk.settings.project import Project
from nightdesk.storage.database import Database, leases, meta, read_meta, write_meta
from nightdesk.storage.leases import Lease, Leases
from nightdesk.text import digest


class QueueLeases:
    def __init__(self, project: Project) -> None:
        self._database = Database.at(project.ledger_url)
        self._leases = Leases(self._database)
        self._prefix = f"queue:{digest(identify(project).folder)}:"

    def take_slot(self, concurrency: int) -> Lease | None:
        """Take one of the project's slots, or return None if its queue has `concurrency` items running already.

        All of a project's runs share them, so items start in order and none holds money while it waits.
        """
        for number in range(concurrency):
            if lease := self._leases.take(f"{self._prefix}slot:{number}"):
                return lease
        return None

    def take_item(self, item: QueueItem) -> Lease | None:
        """Take the right to run an item, or return None while another run has it."""
        return self._leases.take(self._name(item))

    def not_taken(self, items: list[QueueItem]) -> list[QueueItem]:
        living = self._leases.living(self._prefix)
        return [item for item in items if self._name(item) not in living]

    def pass_hold(self, lease: Lease, key: str) -> None:
        """Give the money that the lease has set aside to the investigation with this key."""
        with self._database.writing() as connection:
            connection.execute(leases.update().where(lease.row).values(hold_key=key))

    def note_started(self, item: QueueItem) -> None:
        """Note that the item's line is owed a result. The note outlives a crash or a full disk."""
        with self._database.writing() as connection:
            write_meta(connection, self._name(item), repr(time.time()))

    def started_at(self, item: QueueItem) -> float | None:
        """When the item started, if its line is still owed a result."""
        with self._database.reading() as connection:
            noted = read_meta(connection, self._name(item))
        return float(noted) if noted else None

    def note_recorded(self, item: QueueItem) -> None:
        with self._database.writing() as connection:
            notes = [self._name(item), f"{self._name(item)}:failures"]
            connection.execute(meta.delete().where(meta.c.key.in_(notes)))

    def count_paid_failure(self, item: QueueItem) -> int:
        """Note that money went on an item that stays queued, and return how often that has happened."""
        key = f"{self._name(item)}:failures"
        with self._database.writing() as connection:
            failures = int(read_meta(connection, key) or 0) + 1
            write_meta(connection, key, str(failures))
        return failures

    def _name(self, item: QueueItem) -> str:
        return f"{self._prefix}item:{digest(*item.identity)}"
