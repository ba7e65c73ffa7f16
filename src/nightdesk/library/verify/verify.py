"""Re-checks a report against its sources, with no model and no ledger."""

import asyncio
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from nightdesk.decoding import decode, read_bytes
from nightdesk.documents.ranking import sentences
from nightdesk.errors import InputError
from nightdesk.evidence.checks import check_claim
from nightdesk.evidence.claims import Claim
from nightdesk.evidence.quotes import Evidence
from nightdesk.library.verify.claim_places import Place, find_places
from nightdesk.library.verify.evidence_check import Checked, Checker
from nightdesk.report.evidence_file import MAX_BYTES, EvidenceFile, read_evidence
from nightdesk.report.listing import checkable_reports, evidence_path, named_report
from nightdesk.settings.project import Project

COUNTS = ("checked", "ok", "moved", "stale", "unchecked", "edited")
_TOKEN = re.compile(r"\w+(?:[.,_][0-9]+)*|\S")


@dataclass(frozen=True)
class Verification:
    report: Path
    record: EvidenceFile
    places: list[Place]
    """One for each of the record's claims."""
    evidence: dict[str, Checked]
    """What the claims that are still in the report cite, by id."""

    @property
    def edited(self) -> list[int]:
        """The indexes of the claims that were reworded after they were checked."""
        return [n for n, place in enumerate(self.places) if place.state == "edited" and self.record.claims[n].cites]

    @property
    def stale_claims(self) -> list[int]:
        stale = {id for id, checked in self.evidence.items() if checked.verdict == "stale"}
        claims = zip(self.record.claims, self.places, strict=True)
        return [n for n, (claim, place) in enumerate(claims) if place.state != "deleted" and stale & set(claim.cites)]

    @property
    def counts(self) -> dict[str, int]:
        """Pieces of evidence by verdict, and the number of edited claims. `checked` leaves out the unchecked."""
        tally: Counter[str] = Counter(checked.verdict for checked in self.evidence.values())
        tally.update(checked=len(self.evidence) - tally["unchecked"], edited=len(self.edited))
        return {name: tally[name] for name in COUNTS}

    @property
    def is_sound(self) -> bool:
        return not (self.counts["stale"] or self.edited)

    def as_json(self, project: Project) -> dict[str, Any]:
        evidence = [
            {
                "id": id,
                "verdict": checked.verdict,
                "source": checked.evidence.locator.label,
                "now": checked.now and checked.now.label,
                "reason": checked.reason,
            }
            for id, checked in self.evidence.items()
        ]
        edited = [self.record.claims[index].text for index in self.edited]
        return {"report": project.relative(self.report), **self.counts, "evidence": evidence, "edited_claims": edited}


def verify_reports(project: Project, reports: Sequence[Path] = (), *, online: bool = False) -> list[Verification]:
    """Verify the given reports, or all of the project's. It blocks; in async code, use `verify_report`."""

    async def each_in_turn() -> list[Verification]:
        checker = Checker(project, online=online)
        return [await verify_report(checker, report) for report in reports or checkable_reports(project)]

    return asyncio.run(each_in_turn())


async def verify_report(checker: Checker, report: Path) -> Verification:
    report = named_report(report)
    text = decode(read_bytes(report, MAX_BYTES), report).text
    if not evidence_path(report).is_file():
        raise InputError(f"{report} has no {evidence_path(report).name} beside it, so it cannot be checked.")
    record = read_evidence(report)
    places = find_places(record.claims, text)
    standing = [claim for claim, place in zip(record.claims, places, strict=True) if place.state != "deleted"]
    return Verification(report, record, places, await check_cited(checker, standing, record))


async def check_cited(checker: Checker, claims: Sequence[Claim], record: EvidenceFile) -> dict[str, Checked]:
    """Check the evidence that the claims cite, by id.

    Evidence is stale, too, if its quote stands but a number or name that a claim took from near it has changed.
    """
    ids = {id for claim in claims for id in claim.cites}
    cited = [each for each in record.evidence if each.id in ids]
    checked = {
        each.evidence.id: each for each in await asyncio.gather(*(checker.check(each, record.repo) for each in cited))
    }
    outdated: dict[str, Checked] = {}
    for claim in claims:
        own = [checked[id] for id in claim.cites if id in checked]
        changed = [each for each in own if each.now and each.now.content_hash != each.evidence.locator.content_hash]
        if changed and all(each.now for each in own) and (reason := fault_today(claim, own)):
            outdated |= {each.evidence.id: Checked(each.evidence, "stale", None, each.text, reason) for each in changed}
    return checked | outdated


def fault_today(claim: Claim, cited: Sequence[Checked]) -> str | None:
    """Why the claim fails the checks against its sources as they now are, or None."""
    texts = {each.evidence.locator.source: each.text for each in cited}
    return check_claim(
        claim, {each.evidence.id: as_today(each) for each in cited}, lambda locator: texts[locator.source]
    )


def as_today(checked: Checked) -> Evidence:
    """The evidence without those lines or sentences of its context that have since left the source."""
    if checked.now is None or checked.now.content_hash == checked.evidence.locator.content_hash:
        return checked.evidence
    source, is_code = _spaced(checked.text), checked.now.traits.is_code
    lines = checked.evidence.context.split("\n")
    parts = [part for line in lines for part in ([line] if is_code or _spaced(line) in source else sentences(line))]
    context = [part for part in parts if not part.strip() or _spaced(part) in source]
    return checked.evidence.model_copy(update={"context": "\n".join(context)})


@lru_cache(maxsize=256)
def _spaced(text: str) -> str:
    """With one space around each word, number and sign, so that `+= 4` is found in `+=4` but not in `+= 40`."""
    return f" {' '.join(_TOKEN.findall(text))} "
