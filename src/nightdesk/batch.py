"""The rules that every batch follows, whether its items are the queue's questions or pending papers."""

from decimal import Decimal

from nightdesk.engine.request import Result
from nightdesk.errors import OverBudget
from nightdesk.money import ZERO, dollars
from nightdesk.report.status import Status

DEFAULT_CONCURRENCY = 2
"""How many investigations run at once, until the user changes Prefect's limit. Ask `tasks.slot.concurrency_limit`."""

MAX_ATTEMPTS = 3
"""An item that has died or failed this often is parked, so that it is not paid for every night."""


class BatchBudget:
    """What is left of a batch's own `--budget`. The daily caps are the ledger's concern."""

    def __init__(self, limit: Decimal | None) -> None:
        self._limit = Decimal("Infinity") if limit is None else limit
        self._spent = ZERO
        self._held = ZERO

    @property
    def left(self) -> Decimal:
        return max(ZERO, self._limit - self._spent - self._held)

    def check(self, needed: Decimal, what: str) -> None:
        """Raise OverBudget unless `needed` fits. `what` names the item in the message, such as "a paper"."""
        if needed > self.left:
            raise OverBudget(
                f"{dollars(self.left)} is left of this run's budget, and {what} needs up to {dollars(needed)}. "
                "Raise --budget."
            )

    def hold(self, amount: Decimal) -> None:
        """Set aside the most that an item can cost, as it starts."""
        self._held += amount

    def settle(self, held: Decimal, cost: Decimal) -> None:
        """Replace what was held for an item by what it cost, as it ends."""
        self._held -= held
        self._spent += cost


def leaves_item_waiting(result: Result) -> bool:
    """Whether the item is not to blame for this result, so that a later run should take it up again."""
    return result.status == "deferred" or result.cause == "setup"


def batch_status(*, done: int, failed: int, waiting: bool) -> Status:
    """Failed if any item failed; else deferred if work had to wait and none could be done; else complete."""
    if failed:
        return "failed"
    if waiting and not done:
        return "deferred"
    return "complete"
