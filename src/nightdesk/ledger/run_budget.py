"""How an investigation pays: reserve the worst case, make the attempt, then settle and journal in one transaction."""

import asyncio
import logging
import math
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from decimal import Decimal
from typing import TypeVar

from nightdesk.errors import CapReached, NightdeskError, SetupError
from nightdesk.ledger.investigations import Investigation
from nightdesk.ledger.journal import Journal
from nightdesk.ledger.ledger import CallsInFlight, DailyCap, HeldByOthers, Ledger, Payer
from nightdesk.money import ZERO, dollars
from nightdesk.storage.leases import Lease

log = logging.getLogger(__name__)

Value = TypeVar("Value")
_SHARE_OF_TIME_TO_GATHER = 0.6
_PATIENCE_SECONDS = 900
"""Longer than a queue item may work. The wait has an end, since the item may itself be waiting for our slot."""


class NotBilled(Exception):
    """Wraps the error of an attempt that surely cost nothing: it was refused, or never left this machine."""

    def __init__(self, error: NightdeskError) -> None:
        self.error = error


class RunBudget:
    """An investigation's money and time. Until `writing` is set, part of each is kept back for the report."""

    def __init__(self, ledger: Ledger, investigation: Investigation, lease: Lease, cap: Decimal) -> None:
        self._ledger, self._investigation, self._lease = ledger, investigation, lease
        self.journal = Journal(ledger.database, investigation.id)
        self.cap, self.kept_back, self.writing = cap, ZERO, False
        self._started, self._seconds = time.monotonic(), math.inf
        self._has_said_it_waits = self._keeps_within_a_day = False
        ledger.write_off(investigation=investigation.id)  # whatever was in flight when it last stopped

    def allot(self, cap: Decimal, for_writing: Decimal) -> None:
        """Set the cap, and the part of it that only writing the report may use."""
        self.cap, self.kept_back = cap, for_writing

    def start_writing(self) -> None:
        """Make the money and the time that were kept back available."""
        self.writing = True

    def keep_within_a_day(self) -> None:
        """From now on, a call makes do with what a whole day allows, since a dearer one would be deferred for ever."""
        self._keeps_within_a_day = True

    def start_clock(self, seconds: float | None) -> None:
        self._started, self._seconds = time.monotonic(), seconds or math.inf

    def seconds_left(self) -> float:
        return self._started + self._seconds * (1 if self.writing else _SHARE_OF_TIME_TO_GATHER) - time.monotonic()

    def spent(self) -> Decimal:
        return self._ledger.cost(self._investigation.id)

    def unknown(self) -> Decimal:
        return self._ledger.cost(self._investigation.id, "unknown")

    def room(self) -> Decimal:
        """The most that the next call may risk."""
        daily = self._tighter_daily_cap()
        return daily.amount if daily else self._usable() - self.spent()

    def cap_reached(self) -> CapReached:
        """Names the cap that `room` comes from."""
        if daily := self._tighter_daily_cap():
            return CapReached(f"{daily.name} of {dollars(daily.amount)} is too small for one call ({daily.fix})")
        return CapReached(f"this run's cap of {dollars(self.cap)} was reached")

    def check_time(self) -> None:
        if self.seconds_left() <= 0:
            raise CapReached(f"the time limit of {self._seconds:g} s was near")

    async def pay(
        self,
        key: str,
        kind: type[Value],
        label: str,
        worst_case: Decimal,
        attempt: Callable[[], Awaitable[tuple[Value, Decimal]]],
    ) -> Value:
        """The journalled value, or else that of one paid attempt, which returns it with its real cost.

        An attempt that raises stays charged at its worst case, unless it raises NotBilled.
        """
        if (found := self.journal.get(key, kind)) is not None:
            return found
        reservation = await self.reserve(label, worst_case)
        with self.at_risk(reservation):
            return self.settle(reservation, key, kind, *await attempt())

    async def reserve(self, label: str, worst_case: Decimal) -> str:
        """Charge an attempt's worst case, waiting while other work holds money that it may give back."""
        give_up_at = time.monotonic() + _PATIENCE_SECONDS
        while True:
            self.check_time()
            try:
                return self._ledger.reserve(worst_case, label, Payer(self._investigation, self._lease, self._usable()))
            except CapReached:
                raise self.cap_reached() from None
            except CallsInFlight:
                await asyncio.sleep(0.1)
            except HeldByOthers:
                if time.monotonic() > give_up_at:
                    raise
                if not self._has_said_it_waits:
                    log.info("What is left of today's budget is set aside for queue items. Waiting for them to end.")
                    self._has_said_it_waits = True
                await asyncio.sleep(0.5)

    def settle(self, reservation: str, key: str, kind: type[Value], value: Value, cost: Decimal) -> Value:
        with self._ledger.database.writing() as connection:
            self._ledger.settle(reservation, cost, connection)
            return self.journal.put(key, kind, value, connection)

    def refund(self, reservation: str) -> None:
        self._ledger.settle(reservation, ZERO)

    def reopen(self, reservation: str) -> None:
        self._ledger.reopen(reservation)

    @contextmanager
    def at_risk(self, reservation: str) -> Iterator[None]:
        """Closes the reservation if the attempt fails or is cancelled."""
        try:
            yield
        except NotBilled as refusal:
            self.refund(reservation)
            raise refusal.error from None
        except BaseException:
            with suppress(SetupError):  # left open, it counts all the same
                self._ledger.write_off(reservation=reservation)
            raise

    def _tighter_daily_cap(self) -> DailyCap | None:
        """The daily cap that limits a call more than the run's own does, if calls are kept within a day."""
        if not self._keeps_within_a_day:
            return None
        daily = min(self._ledger.caps(), key=lambda cap: cap.amount)
        return daily if daily.amount < self._usable() - self.spent() else None

    def _usable(self) -> Decimal:
        return self.cap if self.writing else self.cap - self.kept_back
