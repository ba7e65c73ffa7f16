"""Gathers the night: what finished, failed or waits, what it cost, and which reports went stale."""

import asyncio
from datetime import datetime, timedelta

from pydantic import BaseModel

from nightdesk.engine.request import Result
from nightdesk.errors import InputError, NightdeskError, SetupError
from nightdesk.ledger.investigations import Investigation, Investigations
from nightdesk.ledger.ledger import Ledger
from nightdesk.ledger.spend_file import spend_path, sync_spend_file
from nightdesk.library.verify.evidence_check import Checker
from nightdesk.library.verify.verify import verify_report
from nightdesk.money import ZERO
from nightdesk.papers.registry.file import PRIORITIES, read_registry
from nightdesk.queuefile.file import read_queue, require_budget
from nightdesk.queuefile.parser import FAILED
from nightdesk.report.listing import checkable_reports
from nightdesk.report.status import Cost
from nightdesk.settings.project import Project
from nightdesk.text import count

DEFAULT_HOURS = 24
MOST_HOURS = 24 * 366


class DigestEntry(BaseModel):
    job: str
    question: str
    status: str
    report: str | None = None
    cost_usd: Cost | None = None
    message: str = ""


class Digest(BaseModel):
    project: str
    since: datetime
    until: datetime
    budget: Cost | None = None
    spent: dict[str, Cost] = {}
    """By day, for each day that the period touches."""
    finished: list[DigestEntry] = []
    failed: list[DigestEntry] = []
    waiting: list[DigestEntry] = []
    stale: list[DigestEntry] = []
    problems: list[str] = []
    """What will keep the next night's work from running, or kept this digest from being whole."""


class NotSent(NightdeskError):
    """Raised by calling the digest's flow when its notification failed. It carries the digest."""

    def __init__(self, digest: Digest, error: NightdeskError) -> None:
        super().__init__(str(error))
        self.digest, self.exit_code = digest, error.exit_code


async def gather_digest(project: Project, hours: float = DEFAULT_HOURS) -> Digest:
    """A file that cannot be read becomes one of the digest's problems, since nobody may be watching."""
    now = project.now().replace(microsecond=0)
    digest = Digest(project=project.config.name or project.root.name, since=now - timedelta(hours=hours), until=now)
    for add in (
        _add_investigations,
        _add_queue,
        _add_papers,
        _count_foreign_spend,
        _add_spend,
        _add_budget,
        _check_writer,
    ):
        try:
            add(project, digest)
        except (InputError, SetupError) as error:
            digest.problems.append(str(error))
    await _add_stale(project, digest)
    digest.problems = list(dict.fromkeys(digest.problems))
    return digest


def _add_investigations(project: Project, digest: Digest) -> None:
    records = Investigations(project)
    recent = sorted(records.since(digest.since.timestamp()), key=lambda record: record.updated_at)
    last_try = {(record.job, record.question): record for record in recent}
    for record in recent:
        entry = _entry(record, records)
        if entry.report:
            digest.finished.append(entry)
        elif record is not last_try[record.job, record.question]:
            continue
        elif record.job == "paper" and entry.status != "stopped":
            continue  # the registry also knows of those that failed before any research began
        elif entry.status in ("failed", "no_evidence", "stopped"):
            digest.failed.append(entry)
        else:
            digest.waiting.append(entry)


def _entry(record: Investigation, records: Investigations) -> DigestEntry:
    if record.state == "running" or record.result is None:
        status = "running" if records.is_running(record.key) else "interrupted"
        return DigestEntry(job=record.job, question=record.question, status=status)
    result = Result.model_validate(record.result)
    fields = result.model_dump(include={"report", "cost_usd", "message"})
    status = "stopped" if result.cause == "setup" else result.status
    return DigestEntry(job=record.job, question=record.question, status=status, **fields)


def _add_queue(project: Project, digest: Digest) -> None:
    if not project.queue_path.exists():
        return
    queue = read_queue(project)
    begun = {(entry.job, entry.question) for entry in digest.waiting}
    for item in queue.items():
        if (item.job, " ".join(item.subject.split())) not in begun:
            digest.waiting.append(DigestEntry(job=item.job, question=item.subject, status="queued"))
    name = project.relative(project.queue_path)
    if failed := queue.items(FAILED):
        digest.problems.append(
            f"{name} has {count(len(failed), 'line')} under Failed; `nightdesk queue retry` moves them back."
        )
    digest.problems += [f"{name}, line {notice.line}: {notice.message}" for notice in queue.warnings]
    require_budget(project)


def _add_papers(project: Project, digest: Digest) -> None:
    records = read_registry(project).records
    for record in sorted(records, key=lambda record: (PRIORITIES.index(record.priority), record.created_at or "")):
        entry = DigestEntry(job="paper", question=record.title, status=record.status, message=record.error or "")
        if record.status == "failed" and _is_since(record.updated_at, digest.since):
            digest.failed.append(entry)
        elif record.status in ("pending", "processing"):
            digest.waiting.append(entry.model_copy(update={"status": f"{record.status}, {record.priority}"}))


def _is_since(timestamp: str | None, since: datetime) -> bool:
    try:
        return datetime.fromisoformat(timestamp or "").astimezone() >= since
    except ValueError:
        return False


def _count_foreign_spend(project: Project, _: Digest) -> None:
    if spend_path(project).exists():
        sync_spend_file(project)


def _add_spend(project: Project, digest: Digest) -> None:
    ledger = Ledger(project)
    digest.spent = {ledger.today(): ZERO}
    for run in ledger.history(digest.since.date().isoformat()):
        digest.spent[run.day] = digest.spent.get(run.day, ZERO) + run.cost_usd


def _add_budget(project: Project, digest: Digest) -> None:
    digest.budget = Ledger(project).caps()[0].amount


def _check_writer(project: Project, digest: Digest) -> None:
    if digest.waiting:
        project.pick_writer(batch=True)


async def _add_stale(project: Project, digest: Digest) -> None:
    checker = Checker(project, online=False)
    for report in await asyncio.to_thread(checkable_reports, project):
        try:
            verification = await verify_report(checker, report)
        except InputError as error:
            digest.problems.append(str(error))
            continue
        if stale := verification.counts["stale"]:
            record, checked = verification.record, verification.counts["checked"]
            message = f"{stale} of {count(checked, 'quotation')} no longer {'holds' if stale == 1 else 'hold'}."
            where = project.relative(report)
            digest.stale.append(
                DigestEntry(job=record.job, question=record.question, status="stale", report=where, message=message)
            )
