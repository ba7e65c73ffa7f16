"""Passages, evidence, findings and statements as a prompt shows them."""

import re
import textwrap
from collections.abc import Iterable
from itertools import zip_longest
from typing import TypeVar

from nightdesk.engine.parent import Parent
from nightdesk.engine.records import Gathered
from nightdesk.evidence.claims import Claim
from nightdesk.evidence.quotes import Evidence
from nightdesk.evidence.sources import Locator, Passage
from nightdesk.prompts import render
from nightdesk.text import one_line

Item = TypeVar("Item")
LONGEST_PASSAGE = 16_000
LONGEST_QUOTE = 1_500
_OUR_TAGS = re.compile(r"<(?=/?(?:passage|evidence|search|note|claim|kept|question|draft)\b)", re.IGNORECASE)


def as_data(text: str) -> str:
    """Retrieved text cannot close the tag that marks it as data."""
    return _OUR_TAGS.sub("<\u200b", text)


def show_passage(passage: Passage) -> str:
    return tagged("passage", passage.text[:LONGEST_PASSAGE], id=passage.id, **origin(passage.locator))


def show_numbered(passage: Passage) -> str:
    """A passage for the lead, who cites code by its lines."""
    first = passage.locator.start
    if first is None or not passage.locator.traits.is_code:
        return show_passage(passage)
    lines = [f"{number} {line}" for number, line in enumerate(passage.text.split("\n"), first)]
    return tagged("passage", "\n".join(lines)[:LONGEST_PASSAGE], id=passage.id, **origin(passage.locator))


def show_evidence(evidence: Evidence, longest: int = LONGEST_QUOTE) -> str:
    if evidence.search:
        return tagged("search", evidence.quote, id=evidence.id)
    quote = textwrap.dedent(evidence.quote)
    if quote.startswith("|") and not evidence.locator.traits.is_code and len(evidence.context) <= longest:
        quote = evidence.context  # a row means nothing without its header
    if len(quote) > longest:
        quote = f"{quote[: longest * 2 // 3]}\n[…]\n{quote[-longest // 3 :]}"
    return tagged("evidence", quote, id=evidence.id, **origin(evidence.locator))


def show_finding(finding: Claim) -> str:
    return f"- {as_data(one_line(finding.wording))} [{' '.join(finding.cites)}]"


def show_statement(number: int, claim: Claim, *, is_open: bool = True, doubt: str = "") -> str:
    """A statement of a draft: as a `claim` if it is to be judged or mended, else as one that is `kept`."""
    attributes = _attributes(
        number=str(number),
        kind="more" if claim.continues else claim.kind,
        cites=" ".join(claim.cites),
        inference="true" if claim.inference else "",
        calculations="; ".join(f"{each.expression} = {each.result}" for each in claim.calculations),
        assumptions="; ".join(claim.assumptions),
        examples="; ".join(claim.examples),
        doubt=doubt,
    )
    tag = "claim" if is_open else "kept"
    text = claim.text[:4000] if claim.kind == "sketch" else one_line(claim.text, 4000)
    return f"<{tag} {attributes}>{as_data(text)}</{tag}>"


def show_readers(readers: list[Gathered], characters: int) -> str:
    """What each reader was sent for, and what it left open."""
    lines = []
    for gathered in readers:
        outcome = "answered" if gathered.answered else "not answered"
        if gathered.status == "failed":
            outcome = "its reader failed"
        lines.append(f"- {gathered.subtask.objective} ({outcome}; searched: {'; '.join(gathered.searches)})")
        lines += [f"  - still missing: {line}" for line in gathered.missing]
    return as_data("\n".join(lines)[:characters])


def show_parent(parent: Parent | None, characters: int) -> str:
    """The report that is followed up, with that much of its answer. Empty if there is none."""
    if parent is None:
        return ""
    return render("earlier.md", question=as_data(parent.question), answer=as_data(parent.answer[:characters]))


def interleave(rankings: Iterable[list[Item]]) -> list[Item]:
    """Every list's first, then every list's second, and so on."""
    return [item for rank in zip_longest(*rankings) for item in rank if item is not None]


def origin(locator: Locator) -> dict[str, str | None]:
    return {"source": locator.label, "title": locator.title, "symbol": locator.symbol, "date": locator.date}


def tagged(tag: str, text: str, **attributes: str | None) -> str:
    return f"<{tag} {_attributes(**attributes)}>\n{as_data(text)}\n</{tag}>"


def _attributes(**values: str | None) -> str:
    quoted = {name: one_line(value, 600).replace('"', "'") for name, value in values.items() if value}
    return as_data(" ".join(f'{name}="{value}"' for name, value in quoted.items()))
