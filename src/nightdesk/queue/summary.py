"""What a run of the queue did."""

from decimal import Decimal

from pydantic import BaseModel

from nightdesk.engine.request import Result
from nightdesk.errors import NightdeskError
from nightdesk.money import ZERO, dollars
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
    def exit_code(self) -> int:
        if self.stopped and self.stopped.status == "failed":
            return self.stopped.exit_code
        if any(item.failed for item in self.items):
            return 1
        waited = self.stopped or self.items
        return 3 if waited and not any(item.report for item in self.items) else 0

    def in_words(self) -> str:
        done, failed = sum(bool(item.report) for item in self.items), sum(item.failed for item in self.items)
        elsewhere = f" ({self.elsewhere} in another run's hands)" if self.elsewhere else ""
        words = f"{done} completed, {failed} failed, {self.remaining} still queued{elsewhere}."
        words += f" This run cost {dollars(self.cost)}"
        if self.budget is not None and self.spent_today_usd is not None:
            words += f"; {dollars(self.spent_today_usd)} of today's {dollars(self.budget)} is spent"
        if self.stopped:
            return f"{words}. Stopped: {self.stopped.message}"
        deferred = [item for item in self.items if item.status == "deferred"]
        return f"{words}. {count(len(deferred), 'item')} must wait: {deferred[0].message}" if deferred else f"{words}."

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
