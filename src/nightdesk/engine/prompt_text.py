"""Passages, evidence and findings as a prompt shows them."""

import re
import textwrap
from collections.abc import Iterable
from itertools import zip_longest
from typing import TypeVar

from nightdesk.engine.records import Progress
from nightdesk.evidence.claims import Claim
from nightdesk.evidence.quotes import Evidence
from nightdesk.evidence.sources import Locator, Passage
from nightdesk.text import one_line

Item = TypeVar("Item")
LONGEST_PASSAGE = 12_000
LONGEST_QUOTE = 1_500
_OUR_TAGS = re.compile(r"<(?=/?(?:passage|evidence|note|claim|question)\b)", re.IGNORECASE)


def as_data(text: str) -> str:
    """Retrieved text cannot close the tag that marks it as data."""
    return _OUR_TAGS.sub("<\u200b", text)


def show_passage(passage: Passage) -> str:
    return _tagged("passage", passage.id, passage.locator, passage.text[:LONGEST_PASSAGE])


def show_evidence(evidence: Evidence, longest: int = LONGEST_QUOTE) -> str:
    quote = textwrap.dedent(evidence.quote)
    if quote.startswith("|") and not evidence.locator.traits.is_code:
        quote = evidence.context  # a row means nothing without its header
    if len(quote) > longest:
        quote = f"{quote[: longest * 2 // 3]}\n[…]\n{quote[-longest // 3 :]}"
    return _tagged("evidence", evidence.id, evidence.locator, quote)


def show_finding(finding: Claim) -> str:
    return f"- {as_data(one_line(finding.text))} [{' '.join(finding.cites)}]"


def best_findings(progress: Progress, characters: int, *, with_quotes: bool = True) -> list[Claim]:
    """As many findings as fit, taking each subagent's best in turn, in the order in which they were found."""
    evidence, chosen, shown = progress.evidence, set(), set[str]()
    for finding in interleave(gathered.findings for gathered in progress.all_gathered):
        new = set(finding.cites) - shown if with_quotes else set()
        size = len(show_finding(finding)) + sum(len(show_evidence(evidence[each])) for each in new)
        if size <= characters:
            characters -= size
            chosen.add(show_finding(finding))
            shown |= new
    return list({line: each for each in progress.findings if (line := show_finding(each)) in chosen}.values())


def interleave(rankings: Iterable[list[Item]]) -> list[Item]:
    """Every list's first, then every list's second, and so on."""
    return [item for rank in zip_longest(*rankings) for item in rank if item is not None]


def _tagged(tag: str, id: str, locator: Locator, text: str) -> str:
    attributes = {"id": id, "source": locator.label, "title": locator.title, "symbol": locator.symbol}
    shown = " ".join(
        f'{name}="{one_line(value, 200).replace(chr(34), chr(39))}"' for name, value in attributes.items() if value
    )
    return f"<{tag} {as_data(shown)}>\n{as_data(text)}\n</{tag}>"


def without_ids(text: str) -> str:
    """A statement's text without the evidence ids that say where its marks belong."""
    return re.sub(r"\s?\[[es][0-9a-f]{7}(?:[ ,;]+[es][0-9a-f]{7})*\]", "", text)
