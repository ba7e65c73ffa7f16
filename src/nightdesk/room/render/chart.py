"""Spend by day and job, as the bars of a small chart."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal

from nightdesk.ledger.ledger import RunSpend
from nightdesk.money import ZERO

DAYS = 14
WIDTH, HEIGHT = 294, 84
FAMILIES = ("code", "web", "papers", "other")
_FAMILY_OF_JOB = {
    "code": "code",
    "web": "web",
    "paper": "papers",
    "papers": "papers",
    "ask": "papers",
    "review": "papers",
}


@dataclass(frozen=True)
class BarPart:
    family: str
    spent: Decimal
    top: float
    height: float


@dataclass(frozen=True)
class SpendChart:
    bars: dict[date, list[BarPart]]
    totals: dict[str, Decimal]
    """By family of jobs, without those that spent nothing."""
    highest: Decimal


def family_of(job: str | None) -> str:
    """Summaries, reviews and questions to the papers are all one colour."""
    return _FAMILY_OF_JOB.get(job or "", "other")


def first_day(today: date) -> date:
    return today - timedelta(days=DAYS - 1)


def chart_spend(history: Sequence[RunSpend], today: date) -> SpendChart:
    days = {first_day(today) + timedelta(days=number): dict.fromkeys(FAMILIES, ZERO) for number in range(DAYS)}
    for run in history:
        if (day := date.fromisoformat(run.day)) in days:
            days[day][family_of(run.job)] += run.cost_usd
    highest = max(sum(spent.values(), ZERO) for spent in days.values())
    bars = {day: _stacked(spent, highest) for day, spent in days.items()}
    totals = {family: sum((spent[family] for spent in days.values()), ZERO) for family in FAMILIES}
    return SpendChart(bars, {family: total for family, total in totals.items() if total}, highest)


def _stacked(spent: dict[str, Decimal], highest: Decimal) -> list[BarPart]:
    parts, top = [], float(HEIGHT)
    for family, amount in spent.items():
        if amount:
            height = max(1.0, float(amount / highest) * HEIGHT)
            top -= height
            parts.append(BarPart(family, amount, round(top, 1), round(height, 1)))
    return parts
