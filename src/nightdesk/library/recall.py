"""Earlier reports' findings that bear on a new question and still verify. They cite the original source."""

import asyncio
from collections.abc import Iterator
from pathlib import Path

from nightdesk.documents.ranking import terms
from nightdesk.engine.job import Job
from nightdesk.engine.records import Gathered, Subtask
from nightdesk.errors import InputError
from nightdesk.evidence.claims import Claim
from nightdesk.library.verify.evidence_check import Checker
from nightdesk.library.verify.verify import as_today, check_cited, fault_today
from nightdesk.report.evidence_file import EvidenceFile, read_evidence
from nightdesk.report.listing import Listed, list_reports
from nightdesk.settings.project import other_projects
from nightdesk.text import count

MOST_REPORTS = 3
MOST_FINDINGS = 15
_SHARED_TERMS = 0.6  # of the question's


async def recall_evidence(job: Job) -> Gathered:
    run = job.run
    recalled = Gathered(subtask=Subtask(objective="Recall earlier evidence"))
    if run.request.fresh or not run.has_model or not run.project.config.reuse_evidence:
        return recalled
    checker, used = Checker(run.project, online=True), []
    if job.repo and job.code_root:
        checker.adopt(job.repo, job.code_root)
    for path, record, findings in await asyncio.to_thread(lambda: list(_relevant(job))):
        known = {finding.text for finding in recalled.findings}
        findings = [each for each in findings if each.text not in known][: MOST_FINDINGS - len(known)]
        checked = await check_cited(checker, findings, record)
        found = [each for each in findings if all(id in checked and checked[id].now for id in each.cites)]
        # A refresh renews evidence, but not the findings that cite it.
        sound = [each for each in found if not fault_today(each, [checked[id] for id in each.cites])]
        for each in (checked[id] for id in dict.fromkeys(id for finding in sound for id in finding.cites)):
            assert each.now
            run.sources.put(each.now, each.text)
            recalled.evidence.append(as_today(each).model_copy(update={"locator": each.now}))
        recalled.findings += [Claim(text=each.text, cites=each.cites) for each in sound]
        used += [run.project.relative(path)] if sound else []
    recalled.summary = f"{count(len(recalled.findings), 'finding')} from {', '.join(used)}, checked again."
    return recalled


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
