"""Writes the report, its evidence file and its trace. Safe to run twice."""

from contextlib import suppress
from itertools import count
from pathlib import Path

from nightdesk.engine.job import Job
from nightdesk.engine.records import Draft
from nightdesk.engine.report import Report
from nightdesk.engine.request import Result
from nightdesk.engine.trace import build_trace
from nightdesk.errors import InputError
from nightdesk.report.evidence_file import EvidenceFile, read_evidence, trace_path
from nightdesk.report.listing import evidence_path, note_published
from nightdesk.report.status import Status
from nightdesk.storage.files import create_file, edit_file, write_file
from nightdesk.text import digest


def publish(job: Job, draft: Draft) -> Result:
    run = job.run
    wanted = Path(run.journal.decide("report-path", str, lambda: str(job.report_path())))
    for attempt in count(1):
        path = wanted if attempt == 1 else wanted.with_stem(f"{wanted.stem}-{attempt}")
        report = Report(job, draft, path)
        status: Status = "partial" if report.shortfalls else "complete"
        evidence = _evidence_file(job, report, status).to_json()
        if _is_ours(job, path) or job.replaces(path):
            write_file(evidence_path(path), evidence)
            break
        if not path.exists() and create_file(evidence_path(path), evidence):  # which also takes the name
            break
    write_file(trace_path(path), build_trace(run, f"{status}: {run.project.relative(path)}", report.layout.extra))
    if not create_file(path, report.markdown):
        edit_file(run.project, path, lambda _: report.markdown.encode())
    with suppress(OSError):  # it only helps to list a report in an unusual place
        note_published(run.project, path)
    return Result(
        status=status,
        report=run.project.relative(path),
        claims=report.counts,
        message=" ".join(report.shortfalls),
        extra=report.layout.extra,
    )


def _is_ours(job: Job, path: Path) -> bool:
    """Whether this investigation took the name before it was interrupted."""
    try:
        return read_evidence(path).id == job.run.id
    except InputError:
        return False


def _evidence_file(job: Job, report: Report, status: Status) -> EvidenceFile:
    run = job.run
    return EvidenceFile(
        id=run.id,
        job=run.request.job,
        question=run.request.question,
        options=run.request.options,
        writer=run.request.writer,
        status=status,
        created_at=run.project.now().replace(microsecond=0),
        cost_usd=run.budget.spent(),
        repo=job.repo,
        template=job.template.name,
        numbered=report.references.numbered,
        source_numbers=report.references.numbers,
        report_hash=digest(report.markdown),
        claims=report.claims,
        evidence=list(run.progress.evidence.values()),
        findings=run.progress.findings if run.request.writer == "claude" else [],
        rejected=report.rejected,
        extra=report.layout.extra,
    )
