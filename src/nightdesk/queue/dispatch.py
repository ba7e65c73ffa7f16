"""The decisions of a queue run: which item starts next, and what becomes of each when it ends."""

import logging
import time
from contextlib import ExitStack, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from decimal import Decimal

from nightdesk.batch import DEFAULT_CONCURRENCY, MAX_ATTEMPTS, BatchBudget, leaves_item_waiting
from nightdesk.engine.request import Request, Result
from nightdesk.errors import InputError, NightdeskError, OverBudget
from nightdesk.ledger.investigations import UNFINISHED, Investigations
from nightdesk.ledger.ledger import Ledger
from nightdesk.money import ZERO, dollars
from nightdesk.queue.items import Work, work_for
from nightdesk.queue.leases import QueueLeases
from nightdesk.queue.rules import (
    JOBS,
    ONCE_ITEMS,
    earlier_result,
    failure_reason,
    is_outage,
    park_if_crashing,
    stops_its_job,
)
from nightdesk.queue.summary import ItemOutcome, QueueSummary
from nightdesk.queuefile.file import read_queue, record_result, require_budget
from nightdesk.queuefile.lines import Identity, QueueItem
from nightdesk.settings.project import Project
from nightdesk.settings.schema import WriterName
from nightdesk.storage.leases import Lease

log = logging.getLogger(__name__)

current_position: ContextVar[int | None] = ContextVar("position", default=None)
"""The position of the item that runs in this context, so that two items' progress can be told apart."""

_REFUSALS_SHOWN = 20
_OUTAGES_IN_A_ROW = 3
_CHARGE_STATES = ("settled", "reserved", "unknown")


@dataclass(eq=False)
class RunningItem:
    """An item that this run has taken."""

    work: Work
    key: str
    """Of its investigation."""
    lease: Lease
    held: ExitStack = field(default_factory=ExitStack)
    """Its lease and its slot. Closing this gives them back, and with them the money that was set aside."""
    paid_before: Decimal = ZERO
    """What earlier runs paid for it, which is not this run's cost."""
    alone: bool = False
    position: int = 0
    """In this run, from 1."""


class Dispatcher:
    """Call `start_next` until it gives nothing, `finish` as each item ends, and stop once `is_over`."""

    def __init__(
        self,
        project: Project,
        writer: WriterName,
        *,
        concurrency: int = DEFAULT_CONCURRENCY,
        once: bool = False,
        budget: Decimal | None = None,
        fresh: bool = False,
    ) -> None:
        self.project = project
        self._writer = writer
        self._concurrency = concurrency
        self._once = once
        self._budget = BatchBudget(budget)
        self._fresh = fresh
        self._began = time.time()

        self._ledger = Ledger(project)
        self._records = Investigations(project)
        self._leases = QueueLeases(project)

        self._summary = QueueSummary()
        self._running: list[RunningItem] = []
        self._started = 0
        self._work: dict[Identity, Work] = {}
        self._too_dear: dict[Identity, ItemOutcome] = {}
        self._needed: dict[Identity, Decimal] = {}
        self._deferred: set[Identity] = set()
        self._stopped_jobs: set[str] = set()
        self._outages = 0
        self._waits_for_others = False
        self._has_said_it_waits = False

    def start_next(self) -> RunningItem | None:
        """Take the first item from the top that can start now. Items that need no work are recorded on the way."""
        self._waits_for_others = False
        try:
            return self._start_next() if self._may_start() else None
        except NightdeskError as error:
            self._stop(Result.of(error))
            return None

    def is_over(self) -> bool:
        """Whether nothing runs and nothing is waited for. Ask once `start_next` has given nothing."""
        return not (self._running or self._waits_for_others)

    def hand_over(self, running: RunningItem, request: Request) -> None:
        """Give the item's reservation to a request that was not known when it began."""
        running.key = request.key_in(self._records.folder)
        running.paid_before = self._paid_before(running.key)
        self._leases.pass_hold(running.lease, running.key)

    def finish(self, running: RunningItem, result: Result) -> None:
        """Record how an item ended, and then give back its lease."""
        paid = max(ZERO, result.cost_usd + result.unknown_usd - running.paid_before)
        self._running.remove(running)
        self._needed.clear()  # those that did not fit are asked again, so that what is said of them is current
        self._budget.settle(running.work.reserved, paid)
        try:
            self._conclude(running.work.item, result, paid)
        except NightdeskError as error:
            self._stop(Result.of(error))
        finally:
            running.held.close()

    def interrupt(self, running: RunningItem) -> None:
        """Note what an item had been charged when the run was cancelled. Its line stays in Queued."""
        self._running.remove(running)
        running.held.close()
        paid = max(ZERO, self._charged(running.key) - running.paid_before)
        result = Result(status="deferred", message="It was cancelled, and the next run goes on with it.")
        self._summary.items.append(ItemOutcome.of(running.work.item, result, paid))

    def summary(self) -> QueueSummary:
        summary, queue = self._summary, read_queue(self.project)
        waiting = {item.identity for item in queue.items()}
        summary.items += [outcome for identity, outcome in self._too_dear.items() if identity in waiting]
        summary.remaining = len(queue.items())
        summary.elsewhere = summary.remaining - len(self._leases.not_taken(queue.items()))
        summary.spent_today_usd = self._ledger.spend().spent
        today = ""
        with suppress(InputError):  # a spoilt budget line, which has stopped the run and is named there
            summary.budget = self._ledger.caps()[0].amount
            today = self._ledger.describe_today()
        summary.message = summary.in_words(today)
        return summary

    def _may_start(self) -> bool:
        if self._stopped_jobs == JOBS or (self._once and self._started >= ONCE_ITEMS):
            return False
        return len(self._running) < self._concurrency and not any(running.alone for running in self._running)

    def _start_next(self) -> RunningItem | None:
        require_budget(self.project)
        waiting = [
            item
            for item in read_queue(self.project).items()
            if item.identity not in self._deferred and item.job not in self._stopped_jobs
        ]
        items = self._leases.not_taken(waiting)
        if not items:
            return None
        slot = self._leases.take_slot(self._concurrency)
        if slot is None:
            self._wait_for_others("Another run is working on this queue. Waiting for one of its items to end.")
            return None
        with ExitStack() as held:
            held.enter_context(slot)
            left = self._ledger.left()
            for item in items:
                if self._is_known_not_to_fit(item, left):
                    continue
                if running := self._try_to_start(item):
                    running.held.enter_context(held.pop_all())
                    return running
        unspent = self._ledger.unspent()
        if any(item.identity in self._needed and not self._is_known_not_to_fit(item, unspent) for item in items):
            self._wait_for_others("What is left of today's budget is set aside for other work. Waiting for it to end.")
        return None

    def _is_known_not_to_fit(self, item: QueueItem, left_today: Decimal) -> bool:
        if item.identity not in self._needed:
            return False
        return self._needed[item.identity] > left_today or self._work[item.identity].reserved > self._budget.left

    def _wait_for_others(self, why: str) -> None:
        if not (self._has_said_it_waits or self._running):
            log.info("%s", why)
            self._has_said_it_waits = True
        self._waits_for_others = True

    def _try_to_start(self, item: QueueItem) -> RunningItem | None:
        lease = self._leases.take_item(item)
        if lease is None:
            return None
        with ExitStack() as held:
            held.enter_context(lease)
            if not read_queue(self.project).find(item):  # another run has just moved it
                return None
            if item.identity not in self._work:
                self._work[item.identity] = work_for(self.project, item, self._writer, self._fresh)
            work = self._work[item.identity]
            key = work.request.key_in(self._records.folder)
            running = RunningItem(work, key, lease)
            if known := self._known_result(item, key):
                self._conclude(item, known, ZERO)
                return None
            # Whatever ran beside an item that crashes has crashed as often, so a last try is made alone.
            running.alone = self._records.crashes(key) == MAX_ATTEMPTS - 1
            if (running.alone and self._running) or not self._reserve(running):
                return None
            self._start(running)
            running.held = held.pop_all()
            return running

    def _known_result(self, item: QueueItem, key: str) -> Result | None:
        not_before = self._began if self._fresh else 0
        return park_if_crashing(self.project, item, key) or earlier_result(self.project, item, key, not_before)

    def _reserve(self, running: RunningItem) -> bool:
        """Set the item's cap aside, and say whether it fitted."""
        work, item = running.work, running.work.item
        if not work.reserved:
            return True
        try:
            self._budget.check(work.reserved, "this")
            self._ledger.hold(running.lease, running.key, work.reserved)
        except OverBudget as refusal:
            if item.identity not in self._too_dear and len(self._too_dear) < _REFUSALS_SHOWN:
                log.info("Does not fit now: %s. %s", item.label, refusal)
            self._too_dear[item.identity] = ItemOutcome.of(item, Result.of(refusal), ZERO)
            self._needed[item.identity] = self._ledger.needed(running.key, work.reserved)
            return False
        running.paid_before = self._paid_before(running.key)
        return True

    def _paid_before(self, key: str) -> Decimal:
        """What earlier runs paid for the work that this one resumes."""
        return ZERO if self._fresh else self._charged(key)

    def _charged(self, key: str) -> Decimal:
        """All that is charged for the unfinished investigation with this key."""
        latest = self._records.latest(key)
        if latest is None or latest.state not in UNFINISHED:
            return ZERO
        return sum((self._ledger.cost(latest.id, state) for state in _CHARGE_STATES), ZERO)

    def _start(self, running: RunningItem) -> None:
        item = running.work.item
        self._leases.note_started(item)
        self._started += 1
        self._running.append(running)
        self._budget.hold(running.work.reserved)
        self._too_dear.pop(item.identity, None)
        self._needed.pop(item.identity, None)
        running.position = self._started
        running.work = running.work.numbered(self.project, running.position)
        destination = running.work.destination(self.project)
        log.info("[%d] Starting %s → %s (%s)", running.position, item.label, destination, running.work.price)

    def _conclude(self, item: QueueItem, result: Result, paid: Decimal) -> None:
        if result.cause == "input":  # if the budget's line has been spoilt, the item is not to blame
            self._leases.note_recorded(item)
            require_budget(self.project)
        self._outages = self._outages + 1 if is_outage(result) else 0
        if not self._stays_queued(item, result, paid):
            self._summary.items.append(ItemOutcome.of(item, result, paid))
            self._record(item, result, paid)
            return
        self._deferred.add(item.identity)
        self._summary.items.append(ItemOutcome.of(item, result.model_copy(update={"status": "deferred"}), paid))
        if self._outages >= _OUTAGES_IN_A_ROW:
            self._stop(result)
        elif stops_its_job(result):
            self._stop(result, {item.job})
        else:
            log.info("Deferred: %s. %s", item.label, result.message)

    def _stays_queued(self, item: QueueItem, result: Result, paid: Decimal) -> bool:
        if is_outage(result):  # which may not go on costing money every night
            return not paid or self._leases.count_paid_failure(item) < MAX_ATTEMPTS
        return leaves_item_waiting(result)

    def _record(self, item: QueueItem, result: Result, paid: Decimal) -> None:
        """Move the item's line to Completed or Failed."""
        if result.report:
            record_result(self.project, item.completed(result.report, result.cost_usd))
        else:
            record_result(self.project, item.failed(failure_reason(item, result), result.cost_usd))
        self._leases.note_recorded(item)
        ending = result.status.replace("_", " ").capitalize()
        log.info(
            "%s: %s → %s (%s). %s",
            f"{ending} earlier" if result.extra.get("reused") else ending,
            item.label,
            result.report or result.message,
            dollars(paid),
            self._ledger.describe_today(),
        )

    def _stop(self, fault: Result, jobs: set[str] = JOBS) -> None:
        """Start no more items of these jobs."""
        if self._summary.stopped is None or self._summary.stopped.status == "deferred":
            self._summary.stopped = fault
        self._stopped_jobs |= jobs
