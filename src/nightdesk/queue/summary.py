"""What a run of the queue did."""

from decimal import Decimal
from typing import Self

from pydantic import BaseModel, computed_field

from nightdesk.batch import batch_status
from nightdesk.engine.request import EXIT_CODES, Result
from nightdesk.errors import InputError, NightdeskError
from nightdesk.money import ZERO, dollars
from nightdesk.queuefile.lines import QueueItem
from nightdesk.report.status import Cost, Status
from nightdesk.text import count


class ItemOutcome(BaseModel):
    mode: str
    query: str
    status: Status
    report: str | None = None
    cost_usd: Cost = ZERO
    """What this run spent on it."""
    message: str = ""

    @classmethod
    def of(cls, item: QueueItem, result: Result, paid: Decimal) -> Self:
        fields = result.model_dump(include={"status", "report", "message"})
        return cls(mode=item.mode, query=item.question, cost_usd=paid, **fields)

    @property
    def failed(self) -> bool:
        return self.status in ("failed", "no_evidence")

    def in_words(self) -> str:
        ending = "Still queued" if self.status == "deferred" else self.status.replace("_", " ").capitalize()
        return f"{ending}. {self.message}".strip()


class QueueSummary(BaseModel):
    items: list[ItemOutcome] = []
    """Those that ended, and those that were deferred or did not fit."""
    remaining: int = 0
    elsewhere: int = 0
    """How many of the remaining items another run is working on."""
    stopped: Result | None = None
    """The fault that stopped the run."""
    message: str = ""
    budget: Cost | None = None
    spent_today_usd: Cost | None = None

    @property
    def cost(self) -> Decimal:
        return sum((item.cost_usd for item in self.items), ZERO)

    @property
    def done(self) -> int:
        return sum(1 for item in self.items if item.report)

    @property
    def failed(self) -> int:
        return sum(1 for item in self.items if item.failed)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def status(self) -> Status:
        if self.stopped and self.stopped.status == "failed":
            return "failed"
        return batch_status(done=self.done, failed=self.failed, waiting=bool(self.stopped or self.items))

    @property
    def exit_code(self) -> int:
        is_bad_input = self.stopped is not None and self.stopped.cause == "input"
        return InputError.exit_code if is_bad_input else EXIT_CODES[self.status]

    def in_words(self, today: str) -> str:
        """`today` is a sentence on the day's spend."""
        elsewhere = f" ({self.elsewhere} in another run's hands)" if self.elsewhere else ""
        sentences = [
            f"{self.done} completed, {self.failed} failed, {self.remaining} still queued{elsewhere}.",
            f"This run cost {dollars(self.cost)}.",
            today,
        ]
        deferred = [item for item in self.items if item.status == "deferred"]
        if self.stopped:
            sentences += [f"Stopped: {self.stopped.message}", _what_next(self.stopped)]
        elif deferred:
            sentences.append(f"{count(len(deferred), 'item')} must wait: {deferred[0].message}")
        return " ".join(filter(None, sentences))


def _what_next(fault: Result) -> str:
    if fault.cause == "setup":
        return "The items stay queued: mend that, check with `nightdesk doctor --online`, and run the queue again."
    return "The items stay queued, and the next run goes on with them."


class QueueFailed(NightdeskError):
    """Raised by calling the queue's flow when its run ended Failed. It carries the summary."""

    def __init__(self, summary: QueueSummary) -> None:
        super().__init__(summary.message)
        self.summary = summary
