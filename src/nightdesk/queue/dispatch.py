"""The decisions of a queue run: which item starts next, and what becomes of each when it ends."""

import logging
import time
from contextlib import ExitStack
from contextvars import ContextVar
from dataclasses import dataclass, field
from decimal import Decimal

from nightdesk.engine.request import Request, Result
from nightdesk.errors import NightdeskError, OverBudget
from nightdesk.ledger.investigations import UNFINISHED, Investigations
from nightdesk.ledger.ledger import Ledger
from nightdesk.money import ZERO, dollars
from nightdesk.queue.items import Work, work_for
from nightdesk.queue.leases import AT_ONCE, Turns
from nightdesk.queue.rules import (
    JOBS,
    MOST_CRASHES,
    earlier_result,
    failure_reason,
    jobs_stopped_by,
    leaves_it_queued,
    parked,
)
from nightdesk.queue.summary import ItemOutcome, QueueSummary
from nightdesk.queuefile.file import read_queue, record_result, require_budget
from nightdesk.queuefile.lines import QueueItem
from nightdesk.settings.project import Project
from nightdesk.settings.schema import WriterName
from nightdesk.storage.leases import Lease

log = logging.getLogger(__name__)

current_position: ContextVar[int | None] = ContextVar("position", default=None)
"""Of the item whose work is running in this context, so that two items' progress can be told apart."""

_REFUSALS_SHOWN = 20
_CHARGE_STATES = ("settled", "reserved", "unknown")


@dataclass(eq=False)
class Turn:
    """An item that this run has claimed, with its seat and its reservation."""

    work: Work
    claim: Lease
    held: ExitStack = field(default_factory=ExitStack)
    paid_before: Decimal = ZERO
    alone: bool = False
    position: int = 0
    """In this run, from 1."""


class Dispatcher:
    def __init__(
        self,
        project: Project,
        writer: WriterName,
        *,
        once: bool = False,
        budget: Decimal | None = None,
        fresh: bool = False,
    ) -> None:
        self.project, self._writer, self._once, self._budget, self._fresh = project, writer, once, budget, fresh
        self._ledger, self._records, self._turns = Ledger(project), Investigations(project), Turns(project)
        self._summary = QueueSummary()
        self._running: list[Turn] = []
        self._started = 0
        self._work: dict[tuple[str, str], Work] = {}
        self._unfit: dict[tuple[str, str], ItemOutcome] = {}
        self._refused_at: dict[tuple[str, str], Decimal] = {}
        self._deferred: set[tuple[str, str]] = set()
        self._stopped_jobs: set[str] = set()
        self._waits_for_others = self._has_waited = False
        self._began = time.time()

    def next_turn(self) -> Turn | None:
        """The first item from the top that can start now. Items that need no work are settled on the way."""
        self._waits_for_others = False
        try:
            return self._next_turn() if self._may_start() else None
        except NightdeskError as error:
            self._stop(Result.of(error))
            return None

    def is_over(self) -> bool:
        """Ask once `next_turn` has given nothing."""
        return not (self._running or self._waits_for_others)

    def hand_over(self, turn: Turn, request: Request) -> None:
        """Give the turn's reservation to a request that was not known when it began."""
        self._turns.pass_hold(turn.claim, request.key)
        turn.paid_before = self._paid_before(request)

    def finish(self, turn: Turn, result: Result) -> None:
        """The caller then releases `turn.held`."""
        self._running.remove(turn)
        try:
            self._conclude(turn.work.item, result, max(ZERO, result.cost_usd + result.unknown_usd - turn.paid_before))
        except NightdeskError as error:
            self._stop(Result.of(error))

    def summary(self) -> QueueSummary:
        summary, queue = self._summary, read_queue(self.project)
        waiting = {item.identity for item in queue.items()}
        summary.items += [outcome for identity, outcome in self._unfit.items() if identity in waiting]
        summary.remaining, summary.budget = len(queue.items()), queue.budget
        summary.elsewhere = summary.remaining - len(self._turns.unclaimed(queue.items()))
        summary.spent_today_usd = self._ledger.spend().spent
        summary.message = summary.in_words()
        return summary

    def _may_start(self) -> bool:
        if self._stopped_jobs == JOBS or (self._once and self._started >= AT_ONCE):
            return False
        return len(self._running) < AT_ONCE and not any(turn.alone for turn in self._running)

    def _next_turn(self) -> Turn | None:
        require_budget(self.project)
        waiting = [
            item
            for item in read_queue(self.project).items()
            if item.identity not in self._deferred and item.job not in self._stopped_jobs
        ]
        if not (items := self._turns.unclaimed(waiting)):
            return None
        if not (seat := self._turns.take_seat()):
            if not (self._has_waited or self._running):
                log.info("Another run has two of the queue's items in hand. Waiting for one to end.")
            self._waits_for_others = self._has_waited = True
            return None
        with ExitStack() as held:
            held.enter_context(seat)
            money_may_return = self._ledger.spend().set_aside > 0
            left = self._left()
            for item in items:
                if self._refused_at.get(item.identity, -1) < left and (turn := self._try(item)):
                    turn.held.enter_context(held.pop_all())
                    return turn
        self._waits_for_others = money_may_return
        return None

    def _try(self, item: QueueItem) -> Turn | None:
        if not (claim := self._turns.claim(item)):
            return None
        with ExitStack() as held:
            held.enter_context(claim)
            if not read_queue(self.project).find(item):  # another run has just moved it
                return None
            if item.identity not in self._work:
                self._work[item.identity] = work_for(self.project, item, self._writer, self._fresh)
            turn = Turn(self._work[item.identity], claim)
            key, not_before = turn.work.request.key, self._began if self._fresh else 0
            if known := parked(self.project, item, key) or earlier_result(self.project, item, key, not_before):
                self._conclude(item, known, ZERO)
                return None
            # Whatever ran beside the culprit has crashed as often, so a last try is made alone.
            turn.alone = self._records.crashes(key) == MOST_CRASHES - 1
            if (turn.alone and self._running) or not self._reserve(turn):
                return None
            self._start(turn)
            turn.held = held.pop_all()
            return turn

    def _reserve(self, turn: Turn) -> bool:
        item, before = turn.work.item, self._left()
        try:
            self._hold(turn)
        except OverBudget as refusal:
            if item.identity not in self._unfit and len(self._unfit) < _REFUSALS_SHOWN:
                log.info("Does not fit now: %s. %s", item.label, refusal)
            self._unfit[item.identity] = _outcome(item, Result.of(refusal), ZERO)
            self._refused_at[item.identity] = min(before, self._left())  # other runs hold and give back meanwhile
            return False
        return True

    def _hold(self, turn: Turn) -> None:
        if not (needed := turn.work.reserved):
            return
        if needed > (left := self._left_of_run()):
            raise OverBudget(
                f"{dollars(left)} is left of this run's budget, and this needs up to {dollars(needed)}. Raise --budget."
            )
        self._ledger.hold(turn.claim, turn.work.request.key, needed)
        turn.paid_before = self._paid_before(turn.work.request)

    def _paid_before(self, request: Request) -> Decimal:
        """By earlier runs, for work that this one resumes."""
        latest = self._records.latest(request.key)
        if latest is None or latest.state not in UNFINISHED or self._fresh:
            return ZERO
        return sum((self._ledger.cost(latest.id, state) for state in _CHARGE_STATES), ZERO)

    def _left(self) -> Decimal:
        return min(self._ledger.left(), self._left_of_run())

    def _left_of_run(self) -> Decimal:
        if self._budget is None:
            return Decimal("Infinity")
        return max(ZERO, self._budget - self._summary.cost - sum(turn.work.reserved for turn in self._running))

    def _start(self, turn: Turn) -> None:
        self._turns.open(turn.work.item)
        self._started += 1
        self._running.append(turn)
        self._unfit.pop(turn.work.item.identity, None)
        turn.position = self._started
        work = turn.work = turn.work.numbered(self.project, turn.position)
        log.info(
            "[%d] Starting %s → %s (%s)", turn.position, work.item.label, work.destination(self.project), work.price
        )

    def _conclude(self, item: QueueItem, result: Result, paid: Decimal) -> None:
        if result.cause == "input":  # if the budget's line has been spoilt, the item is not to blame
            self._turns.close(item)
            require_budget(self.project)
        if not leaves_it_queued(result):
            self._summary.items.append(_outcome(item, result, paid))
            self._record(item, result, paid)
            return
        self._deferred.add(item.identity)
        self._summary.items.append(_outcome(item, result.model_copy(update={"status": "deferred"}), paid))
        if jobs := jobs_stopped_by(item, result):
            self._stop(result, jobs)
        else:
            log.info("Deferred: %s. %s", item.label, result.message)

    def _record(self, item: QueueItem, result: Result, paid: Decimal) -> None:
        cost = result.cost_usd
        reason = failure_reason(item, result)
        record_result(self.project, item.completed(result.report, cost) if result.report else item.failed(reason, cost))
        self._turns.close(item)
        log.info(
            "%s: %s → %s (%s). Spent today: %s of %s.",
            result.status.replace("_", " ").capitalize() + " earlier" * bool(result.extra.get("reused")),
            item.label,
            result.report or result.message,
            dollars(paid),
            dollars(self._ledger.spend().spent),
            dollars(self._ledger.caps()[0].amount),
        )

    def _stop(self, fault: Result, jobs: set[str] = JOBS) -> None:
        if not jobs <= self._stopped_jobs:
            self._summary.stopped = fault
            self._stopped_jobs |= jobs


def _outcome(item: QueueItem, result: Result, paid: Decimal) -> ItemOutcome:
    fields = result.model_dump(include={"status", "report", "message"})
    return ItemOutcome(mode=item.mode, query=item.question, cost_usd=paid, **fields)
