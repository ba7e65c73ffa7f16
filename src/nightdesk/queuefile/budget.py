"""The queue file's `budget:` line. A line that was meant as one is never passed over in silence."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from decimal import Decimal
from difflib import get_close_matches

from nightdesk.money import CENT, dollars, parse_dollars
from nightdesk.queuefile.lines import starts_like_item, visible
from nightdesk.queuefile.markdown import Notice, QueueLine

MAX_BUDGET = Decimal(50)

_BUDGET = re.compile(r"[-*+_`>\s]*+(?:daily )?budget[*_`\s]*+[:：=](.*)", re.IGNORECASE)
_AFTER_AMOUNT = re.compile(r"(?:/ ?|per |a )day$|\s#.*", re.IGNORECASE)
_LABEL_AND_AMOUNT = re.compile(r"([^\d$]{3,40}+)(\$? ?\d[\d.,]*+)")
_LABELS = ["budget", "cap", "limit"]


@dataclass
class BudgetLine:
    amount: Decimal | None = None
    fault: Notice | None = None
    """Why a budget that is there cannot be used. Nothing is spent until it is mended."""
    warnings: list[Notice] = field(default_factory=list)
    """Of other lines that look like a budget, and do not count."""


def read_budget_line(lines: list[QueueLine], outside_sections: list[QueueLine]) -> BudgetLine:
    found = {line.number: match[1] for line in outside_sections if (match := _BUDGET.match(visible(line.text)))}
    if not found:
        return BudgetLine(fault=_why_none_counts(lines))
    first, *others = found
    warnings = [Notice(number, f"A second budget is ignored; the one at line {first} counts.") for number in others]
    try:
        amount = _amount(found[first])
    except ValueError as error:
        return BudgetLine(fault=Notice(first, f"The budget {error}."), warnings=warnings)
    for line in lines:
        meant = None if line.number in found else _amount_meant(line.text)
        if meant is not None and meant < amount:
            message = f"This is not read as the budget; the {dollars(amount)} at line {first} counts."
            warnings.append(Notice(line.number, message))
    return BudgetLine(amount, warnings=warnings)


def _amount(written: str) -> Decimal:
    amount = parse_dollars(_AFTER_AMOUNT.sub("", written.strip()).replace("\\$", "$").strip("*_`\"'“” \t"))
    if not CENT <= amount <= MAX_BUDGET:
        raise ValueError(f"${amount} is out of range. Write one from {dollars(CENT)} to {dollars(MAX_BUDGET)}")
    return amount


def _why_none_counts(lines: list[QueueLine]) -> Notice | None:
    for line in lines:
        if _BUDGET.match(visible(line.text)):
            return Notice(line.number, "The budget is inside a section. Move it to the top.")
        if line.is_fenced and _BUDGET.match(visible(line.raw)):
            return Notice(line.number, "The budget is inside a code fence. Move it out.")
        if (meant := _amount_meant(line.text)) is not None:
            advice = f"Write `budget: {dollars(meant)}` on a line of its own, above the sections."
            return Notice(line.number, f"This looks like a budget, but is not read as one. {advice}")
    return None


def _amount_meant(text: str) -> Decimal | None:
    """The amount on a line such as `budget $0.50`, `## Budget: $0.50`, `budjet: 0.5` or `Daily limit: $1`."""
    match = _LABEL_AND_AMOUNT.match(visible(text))
    if not match or starts_like_item(text):
        return None
    words = re.findall(r"[^\W_]+", match[1].lower())
    if len(words) > 4 or not any(get_close_matches(word, _LABELS, cutoff=0.8) for word in words):
        return None
    with suppress(ValueError):
        amount = parse_dollars(match[2].rstrip(".,").replace(",", "."))
        if amount <= MAX_BUDGET:
            return amount
    return None
