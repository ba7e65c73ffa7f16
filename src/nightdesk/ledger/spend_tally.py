"""What the spend file says, and how much of that a ledger has not counted yet."""

from dataclasses import dataclass, field
from decimal import Decimal

from nightdesk.money import ZERO


@dataclass(frozen=True)
class Stamp:
    ledger: str
    total: Decimal
    """As that ledger wrote it. Anything above was added by another program."""
    shares: dict[str, Decimal]
    """The total by ledger, so that machines which pass the file back and forth count each other once."""


@dataclass(frozen=True)
class Tally:
    day: str
    total: Decimal
    stamp: Stamp | None


@dataclass
class Counted:
    """What a ledger has already taken from the file on one day."""

    shares: dict[str, Decimal] = field(default_factory=dict)
    """Of the other ledgers."""
    reached: dict[str, Decimal] = field(default_factory=dict)
    """The highest total seen under a stamp that another program added to."""
    totals: set[Decimal] = field(default_factory=set)
    """Every total that the file has shown. A program that drops the stamp started from one of them."""

    def take(self, tally: Tally, own_ledger: str) -> Decimal:
        """The spend in `tally` that is new. Taking it again gives nothing."""
        if stamp := tally.stamp:
            new = self._take_shares(stamp, own_ledger) + self._take_added(stamp, tally.total)
        else:
            new = tally.total - max((total for total in self.totals if total <= tally.total), default=ZERO)
        self.totals.add(tally.total)
        return new

    def _take_shares(self, stamp: Stamp, own_ledger: str) -> Decimal:
        before = sum(self.shares.values(), ZERO)
        for name, share in stamp.shares.items():
            # A share is named for a ledger and a project. One of our own ledger is in it already, even if it
            # was written in another folder and came here with a copy or a clone.
            if not name.startswith(own_ledger):
                self.shares[name] = max(share, self.shares.get(name, ZERO))
        return sum(self.shares.values(), ZERO) - before

    def _take_added(self, stamp: Stamp, total: Decimal) -> Decimal:
        name = f"{stamp.ledger}:{stamp.total}"
        if (added := total - self.reached.get(name, stamp.total)) <= 0:
            return ZERO
        self.reached[name] = total
        return added
