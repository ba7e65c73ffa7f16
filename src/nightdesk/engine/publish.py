"""Writes the report, its evidence file and its trace. Safe to run twice."""

from contextlib import suppress
from itertools import count
from pathlib import Path

from nightdesk.engine.job import Job
from nightdesk.engine.records import Draft
from nightdesk.engine.report_content import all_rejected, report_content
from nightdesk.engine.request import ClaimCounts, Result
from nightdesk.engine.trace import build_trace
from nightdesk.errors import InputError
from nightdesk.evidence.quotes import with_surroundings
from nightdesk.report.content import ReportContent
from nightdesk.report.evidence_file import EvidenceFile, read_evidence, trace_path
from nightdesk.report.listing import evidence_path, note_published
from nightdesk.report.render import render_report
from nightdesk.storage.files import create_file, edit_file, write_file


def publish_report(job: Job, draft: Draft) -> Result:
    run = job.run
    wanted = Path(run.journal.decide("report-path", str, lambda: str(job.report_path())))
    for attempt in count(1):
        path = wanted if attempt == 1 else wanted.with_stem(f"{wanted.stem}-{attempt}")
        content = report_content(run, draft, job.template, job.report_parts(path))
        markdown, record = _report_files(job, draft, content, path)
        evidence = record.to_json()
        if _is_ours(job, path) or job.replaces(path):
            write_file(evidence_path(path), evidence)
            break
        if not path.exists() and create_file(evidence_path(path), evidence):  # which also takes the name
            break
    write_file(trace_path(path), build_trace(run, f"{record.status}: {run.project.relative(path)}", record.extra))
    if not create_file(path, markdown):
        edit_file(run.project, path, lambda _: markdown.encode())
    with suppress(OSError):  # it only helps to list a report in an unusual place
        note_published(run.project, path)
    return Result(
        status=record.status,
        report=run.project.relative(path),
        claims=ClaimCounts(kept=content.methodology.kept, removed=content.methodology.removed),
        message=" ".join(content.shortfalls),
        extra=record.extra,
    )


def _is_ours(job: Job, path: Path) -> bool:
    """Whether this investigation took the name before it was interrupted."""
    try:
        return read_evidence(path).id == job.run.id
    except InputError:
        return False


def _report_files(job: Job, draft: Draft, content: ReportContent, path: Path) -> tuple[str, EvidenceFile]:
    """The Markdown and the evidence file of a report at that path."""
    run = job.run
    report = render_report(content, path, run.project.root, job.repo)
    cited = {id for claim in report.recorded["claims"] for id in claim.cites}
    evidence = [
        with_surroundings(each, run.sources.get(each.locator))
        if id in cited and each.locator.traits.is_document
        else each
        for id, each in content.evidence.items()
    ]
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
        extra=content.parts.extra,
        **report.recorded,
    )
