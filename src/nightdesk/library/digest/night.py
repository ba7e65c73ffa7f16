"""Gathers the night: which answers changed, what finished, failed or waits, what it cost, and what went stale."""

import asyncio
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any

from nightdesk.engine.request import Result
from nightdesk.errors import InputError, SetupError
from nightdesk.ledger.investigations import Investigation, Investigations
from nightdesk.ledger.ledger import Ledger
from nightdesk.ledger.spend_file import spend_path, sync_spend_file
from nightdesk.library.digest.content import BindingCap, Digest, DigestEntry, TrackedAnswer
from nightdesk.library.verify.evidence_check import Checker
from nightdesk.library.verify.verify import verify_report
from nightdesk.money import ZERO
from nightdesk.papers.registry.file import PRIORITIES, Record, read_registry
from nightdesk.queuefile.file import read_queue, require_budget
from nightdesk.queuefile.parser import FAILED
from nightdesk.report.listing import Listed, checkable_reports, list_reports
from nightdesk.settings.project import Project
from nightdesk.text import count

DEFAULT_HOURS = 24
MOST_HOURS = 24 * 366
_GO_ON = "Retry it, or ask the same again: answered calls are not paid for twice."


def period_start(project: Project, hours: float = DEFAULT_HOURS) -> datetime:
    return project.now().replace(microsecond=0) - timedelta(hours=hours)


async def gather_digest(project: Project, hours: float = DEFAULT_HOURS, checks: Sequence[Any] = ()) -> Digest:
    """The whole digest. `checks` are those of the standing questions in the period, from `track.state`."""
    reports = await asyncio.to_thread(list_reports, project)
    digest = gather_night(project, reports, hours, checks)
    await _add_stale(project, digest)
    digest.problems = list(dict.fromkeys(digest.problems))
    return digest


def gather_night(project: Project, reports: Sequence[Listed], hours: float, checks: Sequence[Any]) -> Digest:
    """All but the stale reports, which take far longer to find.

    A file that cannot be read becomes one of the digest's problems, since nobody may be watching.
    """
    since = period_start(project, hours)
    digest = Digest(
        project=project.config.name or project.root.name,
        since=since,
        until=since + timedelta(hours=hours),
        tracked=[TrackedAnswer.model_validate(check, from_attributes=True) for check in checks],
    )
    for add in (
        _add_investigations,
        _add_queue,
        _add_papers,
        _count_foreign_spend,
        _add_spend,
        _add_caps,
        _check_writer,
    ):
        try:
            add(project, digest)
        except (InputError, SetupError) as error:
            digest.problems.append(str(error))
    _add_answers(project, digest, reports)
    digest.problems = list(dict.fromkeys(digest.problems))
    return digest


def _add_investigations(project: Project, digest: Digest) -> None:
    records = Investigations(project)
    recent = sorted(records.since(digest.since.timestamp()), key=lambda record: record.updated_at, reverse=True)
    seen = set()
    for record in recent:
        is_last_try = (record.job, record.question) not in seen
        seen.add((record.job, record.question))
        entry = _entry(project, record, records)
        if entry.report:
            digest.finished.append(entry)
        elif not is_last_try or _is_told_elsewhere(entry):
            continue
        elif entry.status in ("failed", "no_evidence", "stopped"):
            digest.failed.append(entry)
        elif entry.status not in ("complete", "partial"):  # a refresh can end well with no report of its own
            digest.waiting.append(entry)


def _is_told_elsewhere(entry: DigestEntry) -> bool:
    """The registry knows how each paper stands, and a standing question has its checks."""
    return entry.job in ("paper", "track") and entry.status != "stopped" and not entry.never_began


def _entry(project: Project, record: Investigation, records: Investigations) -> DigestEntry:
    entry = DigestEntry(
        job=record.job,
        question=record.question,
        status="running",
        at=datetime.fromtimestamp(record.updated_at, project.now().tzinfo),
    )
    if record.state != "running" and record.result is not None:
        result = Result.model_validate(record.result)
        entry.status = "stopped" if result.cause == "setup" else result.status
        entry.report, entry.message = result.report, result.message
        entry.cost_usd = result.cost_usd + result.unknown_usd
        entry.never_began = result.id is None
        return entry
    ledger = Ledger(project)
    if records.is_running(record.key):
        entry.cost_usd = ledger.cost(record.id)
        return entry
    entry.cost_usd = sum((ledger.cost(record.id, state) for state in ("settled", "unknown", "reserved")), ZERO)
    if record.state == "running":
        entry.status, entry.message = "interrupted", f"Its process died. {_GO_ON}"
    else:
        entry.status, entry.message = "cancelled", _GO_ON
    return entry


def _add_answers(project: Project, digest: Digest, reports: Sequence[Listed]) -> None:
    """Each report once, with its answer. Also those that this ledger never saw, such as a colleague's."""
    finished = {entry.report: entry for entry in reversed(digest.finished)}
    known = {str(project.root / report): entry for report, entry in finished.items() if report}
    for listed in reports:
        if entry := known.get(str(listed.path)):
            entry.answer = listed.answer
            if entry.job == "refresh":
                _show_as_its_report(entry, listed, digest.finished)
        elif listed.job and listed.created_at >= digest.since:
            path = project.relative(listed.path)
            finished[path] = DigestEntry(
                job=listed.job,
                question=listed.question,
                status=listed.status or "complete",
                report=path,
                answer=listed.answer,
                at=listed.created_at,
            )
    for tracked in digest.tracked:
        if tracked.status == "changed":  # these lead the digest
            finished.pop(tracked.report, None)
    digest.finished = sorted(finished.values(), key=lambda entry: entry.at or digest.since, reverse=True)


def _show_as_its_report(refresh: DigestEntry, listed: Listed, finished: list[DigestEntry]) -> None:
    """A refresh stands for the report that it mended, with all that the period spent on that report."""
    refresh.job, refresh.question = listed.job or refresh.job, listed.question
    refresh.cost_usd = sum((entry.cost_usd or ZERO for entry in finished if entry.report == refresh.report), ZERO)
    refresh.message = refresh.message or "Its stale claims were researched again."


def _add_queue(project: Project, digest: Digest) -> None:
    if not project.queue_path.exists():
        return
    queue = read_queue(project)
    begun = {(entry.job, entry.question): entry for entry in digest.waiting}
    for item in queue.items():
        if entry := begun.get((item.job, " ".join(item.subject.split()))):
            entry.in_queue = True
        else:
            digest.waiting.append(DigestEntry(job=item.job, question=item.subject, status="queued", in_queue=True))
    name = project.relative(project.queue_path)
    if failed := queue.items(FAILED):
        digest.problems.append(
            f"{name} has {count(len(failed), 'line')} under Failed; `nightdesk queue retry` moves them back."
        )
    digest.problems += [f"{name}, line {notice.line}: {notice.message}" for notice in queue.warnings]
    require_budget(project)


def _add_papers(project: Project, digest: Digest) -> None:
    queued = [entry.question.casefold() for entry in digest.waiting if entry.job == "paper"]
    records = read_registry(project).records
    for record in sorted(records, key=lambda record: (PRIORITIES.index(record.priority), record.created_at or "")):
        if record.status == "failed" and _is_since(record.updated_at, digest.since):
            digest.failed.append(
                DigestEntry(job="paper", question=record.title, status="failed", message=record.error or "")
            )
        elif record.status in ("pending", "processing") and not any(_names(record, each) for each in queued):
            status = f"{record.status}, {record.priority}"
            digest.waiting.append(
                DigestEntry(job="paper", question=record.title, status=status, message=record.error or "")
            )


def _names(record: Record, queued: str) -> bool:
    """Whether a queue item asks for this paper, which is registered as soon as the item is first tried."""
    if queued in (record.title.casefold(), (record.published_title or "").casefold()):
        return True
    return any(name and name.casefold() in queued for name in (record.arxiv_id, record.doi, *record.urls))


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


def _add_caps(project: Project, digest: Digest) -> None:
    ledger = Ledger(project)
    digest.budget = ledger.caps()[0].amount
    cap, spend = ledger.tightest_cap()
    digest.binding_cap = BindingCap(
        name=cap.name,
        fix=cap.fix,
        amount=cap.amount,
        spent=spend.spent,
        held=spend.held,
        is_overall=cap.project is None,
    )


def _check_writer(project: Project, digest: Digest) -> None:
    if any(entry.awaits_a_batch for entry in digest.waiting):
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
