"""The claim checks, run against the sources as they are today."""

import asyncio
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache

from rapidfuzz import fuzz

from nightdesk.documents.ranking import sentences
from nightdesk.evidence.checks import DraftChecks, SourceText, check_claims
from nightdesk.evidence.claims import Claim
from nightdesk.evidence.quotes import Evidence
from nightdesk.library.verify.evidence_check import Checked, Checker
from nightdesk.report.evidence_file import EvidenceFile

_TOKEN = re.compile(r"\w+(?:[.,_][0-9]+)*|\S")
_SAME_SENTENCE = 85


async def check_cited(checker: Checker, claims: Sequence[Claim], record: EvidenceFile) -> dict[str, Checked]:
    """Check the evidence that the claims cite, by id.

    Evidence is stale, too, if its quote stands but a number or name that a claim took from near it has changed.
    """
    ids = {id for claim in claims for id in claim.cites}
    results = await asyncio.gather(*(checker.check(each, record.repo) for each in record.evidence if each.id in ids))
    checked = {each.evidence.id: _without_cited_changes(each, results) for each in results}
    checks = checks_today(claims, checked.values(), record.question)
    outdated: dict[str, Checked] = {}
    for claim in claims:
        own = [checked[id] for id in claim.cites if id in checked]
        changed = [each for each in own if each.now and each.now.content_hash != each.evidence.locator.content_hash]
        if changed and all(each.now for each in own) and (reason := checks.fault(claim)):
            for each in changed:
                outdated[each.evidence.id] = Checked(each.evidence, "stale", None, each.text, without_advice(reason))
    return checked | outdated


def checks_today(claims: Sequence[Claim], checked: Iterable[Checked], question: str) -> DraftChecks:
    checked = list(checked)
    return DraftChecks(claims, {each.evidence.id: as_today(each) for each in checked}, _texts(checked), question)


def fault_today(claim: Claim, cited: Sequence[Checked], question: str = "") -> str | None:
    """Why a claim that stands alone fails the checks against its sources as they now are, or None."""
    return checks_today([claim], cited, question).fault(claim)


def faults_as_written(claims: Mapping[int, Claim], checked: Mapping[str, Checked], question: str) -> set[int]:
    """Which claims fail with their evidence as it was recorded. Leaving some out shows which others rest on them."""
    evidence = {id: each.evidence for id, each in checked.items()}
    return set(check_claims(claims, evidence, _texts(checked.values()), question))


def as_today(checked: Checked) -> Evidence:
    """The evidence without those lines or sentences of its context that have since left the source."""
    evidence, now = checked.evidence, checked.now
    if now is None or now.content_hash == evidence.locator.content_hash:
        return evidence
    if checked.rerun:
        return checked.rerun.model_copy(update={"id": evidence.id})
    source, context = _spaced(checked.text), []
    for line in evidence.context.split("\n"):
        if not line.strip() or _spaced(line) in source:
            context.append(line)
        elif not now.traits.is_code:
            context += [sentence for sentence in sentences(line) if _spaced(sentence) in source]
    return evidence.model_copy(update={"context": "\n".join(context)})


def without_advice(reason: str) -> str:
    """A check's reason for a person, without the part that tells a model how to mend its claim."""
    return "; ".join(re.sub(r": [^:]*$", "", each) for each in reason.split("; "))


def _texts(checked: Iterable[Checked]) -> SourceText:
    texts = {each.evidence.locator: each.text for each in checked}
    return lambda locator: texts.get(locator, "")


def _without_cited_changes(checked: Checked, others: Sequence[Checked]) -> Checked:
    """A changed sentence that the report quotes elsewhere has a verdict of its own, so it is no news here."""
    if not (checked.change and checked.change.added):
        return checked
    source = checked.evidence.locator.source
    quotes = [
        each.evidence.quote
        for each in others
        if each.evidence.locator.source == source and each.evidence.quote != checked.evidence.quote
    ]
    added = [
        sentence
        for sentence in checked.change.added
        if not any(fuzz.partial_ratio(sentence, quote) >= _SAME_SENTENCE for quote in quotes)
    ]
    return replace(checked, change=replace(checked.change, added=added) if added else None)


@lru_cache(maxsize=256)
def _spaced(text: str) -> str:
    """With one space around each word, number and sign, so that `+= 4` is found in `+=4` but not in `+= 40`."""
    return f" {' '.join(_TOKEN.findall(text))} "
