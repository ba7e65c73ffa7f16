"""A batch of papers: which comes next, when to stop, and how it went."""

import logging
from collections import deque
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from nightdesk.batch import BatchBudget, batch_status
from nightdesk.engine.request import Result
from nightdesk.errors import InputError, OverBudget
from nightdesk.money import ZERO, dollars
from nightdesk.papers.registry.file import Record
from nightdesk.settings.project import Project
from nightdesk.settings.schema import WriterName
from nightdesk.text import count

log = logging.getLogger(__name__)

SWITCHED_OFF = "The paper researcher is switched off: `enabled` is false in the project's settings."
_DEFERRED_IN_A_ROW = 4


@dataclass(frozen=True)
class PaperCap:
    """The most that one paper may cost: its summary, and one search to look it up."""

    summary: Decimal = ZERO
    search: Decimal = ZERO

    @classmethod
    def of(cls, project: Project, writer: WriterName, budget: Decimal | None, *, in_batch: bool) -> "PaperCap":
        """The cap under a run's `budget`, which pays for the search first. In a batch it only lowers `paper_cap`."""
        summary, search = project.config.paper_cap, ZERO
        if "web" in project.config.paper_sources:
            from nightdesk.net.search import search_service  # slow to import

            search = search_service(project).price
        if budget is not None:
            if budget < search and not in_batch:  # a batch starts no paper that does not fit
                raise InputError(
                    f"A budget of {dollars(budget)} does not cover the search, at {dollars(search)}, that a look-up "
                    "may need. Raise it, or leave `web` out of `paper_sources`."
                )
            rest = max(ZERO, budget - search)
            summary = min(summary, rest) if in_batch else rest
        return cls(summary if writer == "claude" else ZERO, search)

    @property
    def total(self) -> Decimal:
        return self.summary + self.search


class PaperBatch:
    """Hands out the waiting papers, up to a limit and within the run's budget, and collects their results.

    A paper that is deferred does not count towards the limit, so it cannot keep the others waiting.
    """

    def __init__(self, waiting: list[Record], limit: int, cap: PaperCap, budget: Decimal | None = None) -> None:
        self.limit, self.pending = limit, len(waiting)
        self.rows: list[dict[str, Any]] = []
        self._cap, self._budget = cap, BatchBudget(budget)
        self._waiting = deque(waiting)
        self._results: list[Result] = []
        self._counted = self._running = self._deferred_in_a_row = 0
        self._stopped_by: Result | None = None

    def next(self) -> Record | None:
        """The next paper to start, or None if none may start now."""
        if self._stopped_by or self._counted >= self.limit or not self._waiting:
            return None
        try:
            self._budget.check(self._cap.total, "a paper")
        except OverBudget as error:
            if not self._running:  # else the last paper to end asks again, with what it left over
                self._stopped_by = Result.of(error)
            return None
        self._budget.hold(self._cap.total)
        self._counted += 1
        self._running += 1
        return self._waiting.popleft()

    def drop(self, cost: Decimal = ZERO) -> None:
        """Forget a paper that `next` gave, as there was nothing to do for it."""
        self._budget.settle(self._cap.total, cost)
        self._counted -= 1
        self._running -= 1
        self.pending -= 1

    def add_result(self, record: Record, result: Result) -> None:
        title = result.extra.get("record", {}).get("title", record.title)
        details = " ".join(filter(None, [result.report, result.message]))
        log.info("%s: %s. %s", title, result.status.replace("_", " "), details)
        # A look-up does not say whether it searched, so the search is counted in any case.
        cost = result.cost_usd + result.unknown_usd + self._cap.search
        if record.status == "complete" and result.extra.get("reused"):  # there was nothing to upgrade
            self.drop(cost)
            return
        self._budget.settle(self._cap.total, cost)
        self._running -= 1
        shown = result.model_dump(mode="json", include={"status", "report", "cost_usd", "message"})
        self.rows.append({"id": record.id, "title": title, **shown})
        self._results.append(result)
        if result.status == "deferred":
            self._counted -= 1
            self._deferred_in_a_row += 1
        else:
            self._deferred_in_a_row = 0
        if result.cause in ("budget", "setup") or self._deferred_in_a_row >= _DEFERRED_IN_A_ROW:
            self._stopped_by = self._stopped_by or result

    def result(self, writer: WriterName) -> Result:
        """The result of the whole batch, with a row for each paper."""
        done = sum(bool(result.report) for result in self._results)
        deferred = [result for result in self._results if result.status == "deferred"]
        failed = len(self._results) - done - len(deferred)
        cost = sum((result.cost_usd for result in self._results), ZERO)
        partial = sum(result.status == "partial" for result in self._results)
        tally = {"only in part": partial, "failed": failed, "deferred": len(deferred)}
        others = "".join(f", {number} {words}" for words, number in tally.items() if number)
        message = f"Processed {done} of {count(self.pending, 'pending paper')}{others} ({dollars(cost)})."
        cause = self._stopped_by or next(iter(deferred), None)
        if cause:
            message += f" {cause.message}"
        counts = {"pending": self.pending, "processed": done, "failed": failed, "deferred": len(deferred)}
        return Result(
            status=batch_status(done=done, failed=failed, waiting=bool(cause)),
            message=message,
            cost_usd=cost,
            writer=writer,
            extra=counts | {"papers": self.rows},
        )
