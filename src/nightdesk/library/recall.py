"""Earlier reports' findings that bear on a new question and still verify. They cite the original source."""

import asyncio
from collections.abc import Iterator
from pathlib import Path

from nightdesk.engine.job import Job
from nightdesk.engine.records import Gathered, Subtask
from nightdesk.engine.source_texts import SourceTexts
from nightdesk.errors import InputError
from nightdesk.evidence.claims import Claim, Kind
from nightdesk.evidence.sources import Passage
from nightdesk.language.terms import terms
from nightdesk.library.verify.evidence_check import Checked, Checker
from nightdesk.library.verify.today import as_today, check_cited, fault_today
from nightdesk.report.evidence_file import EvidenceFile, read_evidence
from nightdesk.report.listing import Listed, list_reports
from nightdesk.settings.project import other_projects
from nightdesk.text import count

MOST_REPORTS = 3
MOST_FINDINGS = 15
MOST_FROM_A_PARENT = 60
_SHARED_TERMS = 0.6  # of the question's


async def recall_evidence(job: Job) -> Gathered:
    """For a follow-up, what its parent found. Otherwise what the reports with the closest questions did."""
    run = job.run
    recalled = Gathered(subtask=Subtask(objective="Recall earlier evidence"))
    if not run.has_model:
        return recalled
    if run.parent:
        earlier, most = [_parents_findings(job, run.project.root / run.parent.report)], MOST_FROM_A_PARENT
    elif run.request.fresh or not run.project.config.reuse_evidence:
        return recalled
    else:
        earlier, most = await asyncio.to_thread(lambda: list(_relevant(job))), MOST_FINDINGS
    has_pages = any(each.locator.traits.is_page for _, record, _ in earlier for each in record.evidence)
    checker, used = Checker(run.project, online=has_pages), []  # a paper's version does not change
    if job.repo and job.code_root:
        checker.adopt(job.repo, job.code_root)
    for path, record, findings in earlier:
        known = {finding.text for finding in recalled.findings}
        findings = [each for each in findings if each.wording not in known][: most - len(known)]
        checked = await check_cited(checker, findings, record)
        found = [each for each in findings if all(id in checked and checked[id].now for id in each.cites)]
        # A refresh renews evidence, but not the findings that cite it.
        sound = [each for each in found if not fault_today(each, [checked[id] for id in each.cites], record.question)]
        for id in dict.fromkeys(id for finding in sound for id in finding.cites):
            _take(checked[id], recalled, run.sources)
        recalled.findings += [Claim(kind=_kind(each), text=each.wording, cites=each.cites) for each in sound]
        if changed := sorted({each.evidence.locator.name for each in checked.values() if _has_changed(each)}):
            recalled.missing.append(f"These have changed since, or could not be read again: {', '.join(changed)}.")
        if sound:
            used.append(run.project.relative(path))
    recalled.summary = f"{count(len(recalled.findings), 'finding')} from {', '.join(used)}, checked again."
    return recalled


def _kind(finding: Claim) -> Kind:
    return "bullet" if finding.text else "excerpt"


def _has_changed(checked: Checked) -> bool:
    return checked.now is None or checked.now.content_hash != checked.evidence.locator.content_hash


def _take(checked: Checked, recalled: Gathered, texts: SourceTexts) -> None:
    """Add evidence that still stands, with the passage round it if that stands too, for the writer to read."""
    assert checked.now
    evidence = as_today(checked).model_copy(update={"locator": checked.now})
    texts.put(checked.now, checked.text)
    recalled.evidence.append(evidence)
    before, is_inside, _ = evidence.context.partition(evidence.quote)
    if is_inside and not evidence.search and evidence.context in checked.text:
        locator = checked.now
        if locator.start is not None:
            start = locator.start - before.count("\n")
            locator = locator.model_copy(update={"start": start, "end": start + evidence.context.count("\n")})
        recalled.passages.append(Passage(locator=locator, text=evidence.context))


def _parents_findings(job: Job, path: Path) -> tuple[Path, EvidenceFile, list[Claim]]:
    """Its readers' findings, and an excerpt for any other evidence that it cites. The new question's come first."""
    record = read_evidence(path)
    usable = {
        each.id: each for each in record.evidence if record.repo == job.repo or not each.locator.traits.in_repository
    }
    found = {id for finding in record.findings for id in finding.cites}
    others = dict.fromkeys(id for claim in record.claims for id in claim.cites if id not in found)
    findings = [*record.findings, *(Claim(kind="excerpt", cites=[id]) for id in others)]
    wanted = set(terms(job.run.request.question))

    def shared(finding: Claim) -> int:
        return len(wanted.intersection(terms(" ".join([finding.text, *(usable[id].quote for id in finding.cites)]))))

    findings = [finding for finding in findings if finding.cites and usable.keys() >= set(finding.cites)]
    return path, record, sorted(findings, key=shared, reverse=True)


def _relevant(job: Job) -> Iterator[tuple[Path, EvidenceFile, list[Claim]]]:
    """The reports whose questions are closest, each with its findings that this job may use, best first."""
    project, wanted = job.run.project, set(terms(job.run.request.question))

    def shared(text: str) -> int:
        return len(wanted.intersection(terms(text)))

    own = list_reports(project)
    listed: list[Listed] = [*own, *(each for other in other_projects(project) for each in list_reports(other))]
    close = [each for each in listed if each.job and shared(each.question)]
    for report in sorted(close, key=lambda each: -shared(each.question))[:MOST_REPORTS]:
        try:
            record = read_evidence(report.path)
        except InputError:
            continue
        is_local = report in own and record.repo == job.repo
        usable = {
            each.id: each
            for each in record.evidence
            if job.covers(each.locator) and (is_local or each.locator.traits.is_page)
        }
        scored = [
            (shared(" ".join([record.question, finding.text])), finding)
            for finding in record.findings or record.claims
            if finding.cites and not finding.inference and usable.keys() >= set(finding.cites)
            if finding.kind in ("text", "bullet")
        ]
        ranked = sorted(scored, key=lambda pair: (-pair[0], -shared(pair[1].text)))
        yield report.path, record, [finding for score, finding in ranked if score >= _SHARED_TERMS * len(wanted)]
