"""Writes the report, its evidence file and its trace. Safe to run twice."""

import logging
from contextlib import suppress
from itertools import count
from pathlib import Path

from nightdesk.engine.job import Job
from nightdesk.engine.records import Draft, Progress
from nightdesk.engine.report_content import all_rejected, report_content
from nightdesk.engine.request import ClaimCounts, Result
from nightdesk.engine.run import Run
from nightdesk.engine.trace import build_trace
from nightdesk.errors import InputError, NightdeskError
from nightdesk.evidence.quotes import Evidence, with_surroundings
from nightdesk.report.content import ReportContent
from nightdesk.report.evidence_file import EvidenceFile, RecordedPlan, ReportLink, read_evidence, trace_path
from nightdesk.report.follow_ups import add_follow_up
from nightdesk.report.listing import evidence_path, note_published
from nightdesk.report.render import render_report
from nightdesk.storage.files import create_file, write_file
from nightdesk.storage.outputs import may_replace, write_output

log = logging.getLogger(__name__)


def publish_report(job: Job, draft: Draft, evidence: dict[str, Evidence]) -> Result:
    run = job.run
    wanted = Path(run.journal.decide("report-path", str, lambda: str(job.report_path())))
    for attempt in count(1):
        path = wanted if attempt == 1 else wanted.with_stem(f"{wanted.stem}-{attempt}")
        replaced_hash = _hash_of_replaceable(job, path)
        if replaced_hash is None and (path.exists() or evidence_path(path).exists()):
            continue
        content = report_content(job, draft, evidence, path)
        markdown, record = _report_files(job, draft, content, path)
        if replaced_hash is not None:
            write_file(evidence_path(path), record.to_json())
            break
        if create_file(evidence_path(path), record.to_json()):  # which also takes the name
            break
    name = run.project.relative(path)
    write_file(trace_path(path), build_trace(run, f"{record.status}: {name}", record.extra))
    write_output(run.project, path, markdown, force=job.force, written_hash=replaced_hash)
    with suppress(OSError):  # it only helps to list a report in an unusual place
        note_published(run.project, path)
    _link_from_parent(run, name)
    return Result(
        status=record.status,
        report=name,
        claims=ClaimCounts(kept=content.methodology.kept, removed=content.methodology.removed),
        message=" ".join(content.shortfalls),
        extra=record.extra,
    )


def _hash_of_replaceable(job: Job, path: Path) -> str | None:
    """The hash of the report that we wrote there, which may be empty. None if the path may not be written over.

    It may if the job says so, or if this run took the name before it was interrupted, but never over a user's edits.
    """
    run = job.run
    try:
        old = read_evidence(path)
        is_ours, latest = old.id == run.id, old.report_hash
    except InputError:
        is_ours, latest = False, ""
    if not (is_ours or job.replaces(path)):
        return None
    # The evidence file is replaced first, so after a crash only the journal still knows the old report's hash.
    first = run.journal.decide(f"replaces:{run.project.relative(path)}", str, lambda: latest)
    for written_hash in (latest, first):
        if may_replace(run.project, path, force=job.force, written_hash=written_hash):
            return written_hash
    return None


def _link_from_parent(run: Run, name: str) -> None:
    """The new report is paid for and written, so a parent that cannot be changed is only a warning."""
    if not run.parent or run.parent.report == name:
        return
    try:
        follow_up = ReportLink(report=name, question=run.request.question)
        add_follow_up(run.project, run.project.root / run.parent.report, follow_up)
    except (NightdeskError, OSError) as error:
        log.warning("%s has no link to this follow-up. %s", run.parent.report, error)


def _report_files(job: Job, draft: Draft, content: ReportContent, path: Path) -> tuple[str, EvidenceFile]:
    """The Markdown and the evidence file of a report at that path."""
    run = job.run
    report = render_report(content, path, run.project.root, job.repo)
    cited = {id for claim in report.recorded["claims"] for id in claim.cites}
    evidence = []
    for id, each in content.evidence.items():
        has_surroundings = id in cited and each.locator.traits.is_document
        evidence.append(with_surroundings(each, run.sources.get(each.locator)) if has_surroundings else each)
    return report.markdown, EvidenceFile(
        id=run.id,
        job=run.request.job,
        question=run.request.question,
        options=run.request.options,
        writer=run.request.writer,
        status="partial" if content.shortfalls else "complete",
        created_at=run.project.now().replace(microsecond=0),
        cost_usd=run.budget.spent(),
        repo=job.repo,
        template=job.template.name,
        evidence=evidence,
        findings=run.progress.findings if run.has_model else [],
        rejected=all_rejected(run.progress, draft),
        plan=_recorded_plan(run.progress),
        extra=content.parts.extra,
        **report.recorded,
    )


def _recorded_plan(progress: Progress) -> RecordedPlan:
    assert progress.plan
    met = progress.met
    return RecordedPlan(
        strategy=progress.plan.strategy,
        subtasks=[subtask.objective for subtask in progress.subtasks if not subtask.replaces],
        criteria=[(each.description, each.id in met) for each in progress.criteria],
    )
