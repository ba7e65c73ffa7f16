"""What a run of the queue did."""

from decimal import Decimal
from typing import Self

from pydantic import BaseModel

from nightdesk.batch import batch_status
from nightdesk.engine.request import EXIT_CODES, Result
from nightdesk.errors import NightdeskError
from nightdesk.money import ZERO, dollars
from nightdesk.queuefile.lines import QueueItem
from nightdesk.report.status import Cost, Status
from nightdesk.secrets import without_keys
from nightdesk.text import count, printable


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

    @property
    def exit_code(self) -> int:
        if self.stopped and self.stopped.status == "failed":
            return self.stopped.exit_code
        return EXIT_CODES[batch_status(done=self.done, failed=self.failed, waiting=bool(self.stopped or self.items))]

    def in_words(self) -> str:
        elsewhere = f" ({self.elsewhere} in another run's hands)" if self.elsewhere else ""
        words = f"{self.done} completed, {self.failed} failed, {self.remaining} still queued{elsewhere}."
        words += f" This run cost {dollars(self.cost)}"
        if self.budget is not None and self.spent_today_usd is not None:
            words += f"; {dollars(self.spent_today_usd)} of today's {dollars(self.budget)} is spent"
        if self.stopped:
            return f"{words}. Stopped: {self.stopped.message}"
        if deferred := [item for item in self.items if item.status == "deferred"]:
            return f"{words}. {count(len(deferred), 'item')} must wait: {deferred[0].message}"
        return f"{words}."

    def table(self) -> list[dict[str, str]]:
        return [
            {
                "mode": item.mode,
                "question": without_keys(printable(item.query)),
                "status": item.status,
                "cost": dollars(item.cost_usd),
                "result": item.report or item.message,
            }
            for item in self.items
        ]


class QueueFailed(NightdeskError):
    """Raised by calling the queue's flow when its run ended Failed. It carries the summary."""

    def __init__(self, summary: QueueSummary) -> None:
        super().__init__(summary.message)
        self.summary = summary
