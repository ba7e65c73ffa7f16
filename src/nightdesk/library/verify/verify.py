"""Re-checks a report against its sources, with no model and no ledger."""

import asyncio
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from nightdesk.errors import InputError
from nightdesk.evidence.calculations import BadCalculation, work_out
from nightdesk.library.verify.claim_places import SOURCE_LINE, ClaimPlace, find_places
from nightdesk.library.verify.evidence_check import Checked, Checker
from nightdesk.library.verify.headings import EditedHeading, edited_headings
from nightdesk.library.verify.statements import read_report
from nightdesk.library.verify.today import check_cited, faults_as_written
from nightdesk.report.evidence_file import EvidenceFile, SourceEntry, WrittenClaim
from nightdesk.report.listing import checkable_reports, evidence_path, missing_reports, named_report
from nightdesk.settings.project import Project

COUNTS = ("checked", "ok", "moved", "stale", "unchecked", "edited", "changed", "calculations", "miscalculated")


@dataclass(frozen=True)
class Verification:
    report: Path
    record: EvidenceFile
    places: list[ClaimPlace]
    """One for each of the record's claims."""
    evidence: dict[str, Checked]
    """What the claims that are still in the report cite, by id."""
    edited_sources: list[SourceEntry]
    """The lines under Sources that no longer say what was checked."""
    edited_headings: list[EditedHeading]

    @property
    def standing(self) -> dict[int, WrittenClaim]:
        """The claims that are still in the report, by index."""
        return {n: claim for n, claim in enumerate(self.record.claims) if self.places[n].state != "deleted"}

    @property
    def edited(self) -> list[int]:
        """The indexes of the claims that were reworded after they were checked. In format 1, no label was checked."""
        edited = [index for index, place in enumerate(self.places) if place.state == "edited"]
        if self.record.version == 1:
            return [index for index in edited if not self.record.claims[index].is_label]
        return edited

    @cached_property
    def miscalculated(self) -> dict[int, str]:
        """Why a claim's calculation does not come out, by the claim's index."""
        wrong = {}
        for index, claim in self.standing.items():
            try:
                for calculation in claim.calculations:
                    work_out(calculation)
            except BadCalculation as error:
                wrong[index] = str(error).partition(": ")[0]
        return wrong

    @cached_property
    def stale_claims(self) -> list[int]:
        """The indexes of the claims that cite stale evidence, or take a figure from one that does."""
        stale_ids = {id for id, checked in self.evidence.items() if checked.verdict == "stale"}
        stale = {n for n, claim in self.standing.items() if not stale_ids.isdisjoint(claim.cites)}
        if not stale:
            return []
        statements = {n: claim for n, claim in self.standing.items() if not claim.is_label}
        others = {n: claim for n, claim in statements.items() if n not in stale}
        failing_alone = faults_as_written(others, self.evidence, self.record.question)
        failing_anyway = faults_as_written(statements, self.evidence, self.record.question)
        return sorted(stale | (failing_alone - failing_anyway))

    @property
    def changed(self) -> list[Checked]:
        """The quotes that stand, in documents that have changed around them."""
        return [each for each in self.evidence.values() if each.change and each.change.is_near]

    @property
    def counts(self) -> dict[str, int]:
        """Quotes and searches by verdict (`checked` leaves out the unchecked), then edits and calculations."""
        tally: Counter[str] = Counter(checked.verdict for checked in self.evidence.values())
        tally.update(
            checked=len(self.evidence) - tally["unchecked"],
            edited=len(self.edited) + len(self.edited_sources) + len(self.edited_headings),
            changed=len(self.changed),
            calculations=sum(len(claim.calculations) for claim in self.standing.values()),
            miscalculated=len(self.miscalculated),
        )
        return {name: tally[name] for name in COUNTS}

    @property
    def is_sound(self) -> bool:
        return not any(self.counts[name] for name in ("stale", "edited", "miscalculated"))

    def as_json(self, project: Project) -> dict[str, Any]:
        evidence = [
            {
                "id": id,
                "verdict": checked.verdict,
                "source": checked.evidence.locator.label,
                "now": checked.now.label if checked.now else None,
                "reason": checked.reason,
                "change": checked.change.description if checked.change else None,
            }
            for id, checked in self.evidence.items()
        ]
        edited = [self.record.claims[index].wording for index in self.edited]
        edited += [heading.checked for heading in self.edited_headings]
        return {"report": project.relative(self.report), **self.counts, "evidence": evidence, "edited_claims": edited}


def verify_reports(
    project: Project, reports: Sequence[Path] = (), *, online: bool = False
) -> tuple[list[Verification], list[str]]:
    """Verify the given reports, or all of the project's, and say why any could not be read. It blocks."""
    verifications: list[Verification] = []
    problems = [] if reports else [_describe_missing(project, path) for path in missing_reports(project)]

    async def each_in_turn() -> None:
        checker = Checker(project, online=online)
        for report in reports or checkable_reports(project):
            try:
                verifications.append(await verify_report(checker, report))
            except InputError as error:
                problems.append(str(error))

    asyncio.run(each_in_turn())
    return verifications, problems


async def verify_report(checker: Checker, report: Path) -> Verification:
    report = named_report(report)
    text, record = read_report(report)
    places = find_places(record.claims, text)
    standing = [claim for claim, place in zip(record.claims, places, strict=True) if place.state != "deleted"]
    evidence = await check_cited(checker, standing, record)
    return Verification(
        report, record, places, evidence, _edited_sources(record, text), edited_headings(record, places, text)
    )


def _edited_sources(record: EvidenceFile, text: str) -> list[SourceEntry]:
    """Adding a note to a source's line, wrapping it or deleting it is no edit."""
    listed = {line[1] for line in SOURCE_LINE.finditer(text)}
    words = " ".join(text.split())
    return [entry for entry in record.sources if entry.label in listed and entry.markdown not in words]


def _describe_missing(project: Project, report: Path) -> str:
    return (
        f"{project.relative(evidence_path(report))} has no {report.name} beside it. If the report was renamed or "
        "moved, rename or move its evidence file to match. If it was deleted, delete that too."
    )
