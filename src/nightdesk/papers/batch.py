"""A batch of papers: which comes next, when to stop, and how it went."""

import logging
from collections import deque
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from nightdesk.engine.request import Result
from nightdesk.errors import InputError, OverBudget
from nightdesk.money import ZERO, dollars
from nightdesk.papers.registry.file import Record
from nightdesk.report.status import Status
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
        """The run's `budget` pays for the search first. In a batch it can only lower `paper_cap`."""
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


class Batch:
    """A paper that is only put back does not use up the limit, so it cannot keep the others waiting."""

    def __init__(self, waiting: list[Record], limit: int, each: PaperCap, budget: Decimal | None = None) -> None:
        self.limit, self.pending, self.each = limit, len(waiting), each
        self._left = Decimal("Infinity") if budget is None else budget
        self.rows: list[dict[str, Any]] = []
        self._waiting = deque(waiting)
        self._results: list[Result] = []
        self._taken = self._running = self._deferred = 0
        self._stop: Result | None = None

    def next(self) -> Record | None:
        if self._stop or self._taken >= self.limit or not self._waiting:
            return None
        if self.each.total * (self._running + 1) > self._left:
            if not self._running:  # else whoever ends last asks again, with what that paper left over
                self._stop = Result.of(
                    OverBudget(
                        f"{dollars(max(self._left, ZERO))} is left of this run's budget, "
                        f"and a paper needs up to {dollars(self.each.total)}. Raise --budget."
                    )
                )
            return None
        self._taken += 1
        self._running += 1
        return self._waiting.popleft()

    def drop(self) -> None:
        """The paper that `next` gave is no longer ours to do."""
        self._taken -= 1
        self._running -= 1
        self.pending -= 1

    def note(self, record: Record, result: Result) -> None:
        title = result.extra.get("record", {}).get("title", record.title)
        log.info(
            "%s: %s. %s",
            title,
            result.status.replace("_", " "),
            " ".join(filter(None, [result.report, result.message])),
        )
        # A look-up does not say whether it searched, so the search is counted in any case.
        self._left -= result.cost_usd + result.unknown_usd + self.each.search
        if record.status == "complete" and result.extra.get("reused"):  # there was nothing to upgrade
            self.drop()
            return
        self._running -= 1
        shown = result.model_dump(mode="json", include={"status", "report", "cost_usd", "message"})
        self.rows.append({"id": record.id, "title": title, **shown})
        self._results.append(result)
        self._deferred = self._deferred + 1 if result.status == "deferred" else 0
        if result.status == "deferred":
            self._taken -= 1
        if result.cause in ("budget", "setup") or self._deferred >= _DEFERRED_IN_A_ROW:
            self._stop = self._stop or result

    def result(self, writer: WriterName) -> Result:
        """Failed if any paper did; else deferred if work waited and none could be done."""
        done = sum(bool(result.report) for result in self._results)
        deferred = [result for result in self._results if result.status == "deferred"]
        failed = len(self._results) - done - len(deferred)
        waited = deferred or self._stop
        status: Status = "failed" if failed else "deferred" if waited and not done else "complete"
        cost = sum((result.cost_usd for result in self._results), ZERO)
        partial = sum(result.status == "partial" for result in self._results)
        tally = {"only in part": partial, "failed": failed, "deferred": len(deferred)}
        others = "".join(f", {number} {words}" for words, number in tally.items() if number)
        message = f"Processed {done} of {count(self.pending, 'pending paper')}{others} ({dollars(cost)})."
        if cause := self._stop or next(iter(deferred), None):
            message += f" {cause.message}"
        counts = {"pending": self.pending, "processed": done, "failed": failed, "deferred": len(deferred)}
        return Result(
            status=status, message=message, cost_usd=cost, writer=writer, extra=counts | {"papers": self.rows}
        )
