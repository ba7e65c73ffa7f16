"""Which queue items are not run again, and which endings are not the item's fault."""

import time
from datetime import datetime

from nightdesk.engine.request import Result
from nightdesk.ledger.investigations import DAY, RESUMABLE_DAYS, Investigations
from nightdesk.ledger.ledger import Ledger
from nightdesk.money import ZERO
from nightdesk.queue.leases import Turns
from nightdesk.queuefile.file import read_queue
from nightdesk.queuefile.lines import QueueItem
from nightdesk.queuefile.parser import COMPLETED
from nightdesk.settings.project import Project
from nightdesk.text import one_line

MOST_CRASHES = 3
JOBS = {"web", "code", "paper"}


def parked(project: Project, item: QueueItem, key: str) -> Result | None:
    """Fail an item that keeps crashing its run."""
    records = Investigations(project)
    if records.crashes(key) < MOST_CRASHES or not (latest := records.latest(key)):
        return None
    message = f"Its run died {MOST_CRASHES} times in a row, so it is parked."
    Turns(project).open(item)
    records.park(key, message)
    return Result(status="failed", message=message, cost_usd=Ledger(project).cost(latest.id))


def earlier_result(project: Project, item: QueueItem, key: str, not_before: float = 0) -> Result | None:
    """Today's report on the same question, or a result that a crash kept from reaching the file."""
    latest = Investigations(project).latest(key)
    if latest is None or latest.result is None or latest.state == "running" or latest.updated_at < not_before:
        return None
    result, opened_at = Result.model_validate(latest.result), Turns(project).opened_at(item) or 0
    unrecorded = time.time() - RESUMABLE_DAYS * DAY < opened_at <= latest.updated_at
    if not result.report:
        return result if unrecorded and not leaves_it_queued(result) else None
    now = project.now()
    is_todays = datetime.fromtimestamp(latest.updated_at, now.tzinfo).date() == now.date()
    if not (is_todays or unrecorded) or not (project.root / result.report).is_file():
        return None
    on_another_line = any(done.outcome == result.report for done in read_queue(project).items(COMPLETED))
    return result.model_copy(
        update={"extra": {"reused": True}, "cost_usd": ZERO if on_another_line else result.cost_usd}
    )


def leaves_it_queued(result: Result) -> bool:
    return result.status == "deferred" or result.cause == "setup"


def jobs_stopped_by(item: QueueItem, result: Result) -> set[str]:
    """A cheaper item may fit the budget, and the questions can go on while arXiv is away."""
    if result.cause not in ("setup", "service"):
        return set()
    return {"paper"} if item.job == "paper" else JOBS


def failure_reason(item: QueueItem, result: Result) -> str:
    if result.status == "no_evidence":
        return f"no_evidence: {result.message.partition('. ')[0]}"  # the advice after it would be cut mid-word
    return one_line(result.message) if item.job == "paper" else result.message  # its last lines are only candidates
