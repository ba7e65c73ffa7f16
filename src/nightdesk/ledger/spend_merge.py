"""The ledger's side of the spend file. Foreign spend and the note that it was counted are one transaction."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Decimal

import sqlalchemy as sa
from pydantic import TypeAdapter

from nightdesk.ledger.ledger import Ledger
from nightdesk.ledger.spend_tally import Counted, Stamp, Tally
from nightdesk.money import ZERO, dollars
from nightdesk.settings.project import Project
from nightdesk.storage.database import read_meta, write_meta
from nightdesk.text import digest

log = logging.getLogger(__name__)

_COUNTED = TypeAdapter(Counted)


class SpendMerge:
    def __init__(self, project: Project) -> None:
        self._ledger = Ledger(project)
        self._day = self._ledger.today()
        self._id = f"{self._ledger.database.id}-{digest(self._ledger.account, length=8)}"

    def budget(self) -> Decimal:
        return self._ledger.caps()[0].amount

    def book(self, found: Tally | None) -> tuple[str, Stamp]:
        """Count what is new in `found`. Returns the day, and the stamp to write."""
        foreign = ZERO
        with self._counted() as (connection, counted):
            if found and found.day == self._day:
                foreign = counted.take(found, self._ledger.database.id)
            if foreign:
                self._ledger.book(connection, foreign, "spent elsewhere, from daily_spend.json")
        if foreign:
            log.info("Counted %s that another tool or machine spent today.", dollars(foreign))
        total = round(self._ledger.spend().spent, 9)
        own = max(ZERO, total - sum(counted.shares.values()))
        return self._day, Stamp(self._id, total, counted.shares | {self._id: own})

    def note_written(self, total: Decimal) -> None:
        with self._counted() as (_, counted):
            counted.totals.add(total)

    @contextmanager
    def _counted(self) -> Iterator[tuple[sa.Connection, Counted]]:
        key = f"spend-file:{self._day}:{self._id}"
        with self._ledger.database.writing() as connection:
            counted = _COUNTED.validate_json(read_meta(connection, key) or "{}")
            yield connection, counted
            write_meta(connection, key, _COUNTED.dump_json(counted).decode())
