"""Which queue items are not run again, and which endings are not the item's fault."""

import time

from nightdesk.batch import MAX_ATTEMPTS, leaves_item_waiting
from nightdesk.engine.request import Result
from nightdesk.ledger.investigations import DAY, RESUMABLE_DAYS, Investigations
from nightdesk.ledger.ledger import Ledger
from nightdesk.money import ZERO
from nightdesk.queue.leases import QueueLeases
from nightdesk.queuefile.file import read_queue
from nightdesk.queuefile.lines import QueueItem
from nightdesk.queuefile.parser import COMPLETED
from nightdesk.settings.project import Project
from nightdesk.text import one_line

JOBS = {"web", "code", "paper"}
ONCE_ITEMS = 2
"""How many items `queue run --once` starts."""


def park_if_crashing(project: Project, item: QueueItem, key: str) -> Result | None:
    """Fail an item that keeps crashing its run."""
    records = Investigations(project)
    if records.crashes(key) < MAX_ATTEMPTS or not (latest := records.latest(key)):
        return None
    message = f"Its run died {MAX_ATTEMPTS} times in a row, so it is parked."
    QueueLeases(project).note_started(item)
    records.park(key, message)
    return Result(status="failed", message=message, cost_usd=Ledger(project).cost(latest.id))


def earlier_result(project: Project, item: QueueItem, key: str, not_before: float = 0) -> Result | None:
    """A report of the last 24 hours on the same question, or a result that a crash kept from reaching the file."""
    latest = Investigations(project).latest(key)
    if latest is None or latest.result is None or latest.state == "running" or latest.updated_at < not_before:
        return None
    result, started_at = Result.model_validate(latest.result), QueueLeases(project).started_at(item) or 0
    unrecorded = time.time() - RESUMABLE_DAYS * DAY < started_at <= latest.updated_at
    if not result.report:
        return result if unrecorded and not (leaves_item_waiting(result) or is_outage(result)) else None
    is_recent = time.time() - latest.updated_at < DAY
    if not (is_recent or unrecorded) or not (project.root / result.report).is_file():
        return None
    on_another_line = any(done.outcome == result.report for done in read_queue(project).items(COMPLETED))
    return result.model_copy(
        update={"extra": {"reused": True}, "cost_usd": ZERO if on_another_line else result.cost_usd}
    )


def is_outage(result: Result) -> bool:
    """Whether a service kept failing. It is probably down, but something in this one item may be the cause."""
    return result.status == "failed" and result.cause == "service"


def stops_its_job(result: Result) -> bool:
    """Whether the job's other items would end as this one did, as with a bad key, no credit or throttling.

    Other jobs go on: code needs no search, and a question needs no arXiv. After a spent budget, a cheaper item may fit.
    """
    return result.cause in ("setup", "service") and not is_outage(result)


def failure_reason(item: QueueItem, result: Result) -> str:
    """The text whose last line goes on the item's line in Failed."""
    if result.status == "no_evidence":
        first_sentence = result.message.partition(". ")[0]  # the advice after it would be cut mid-word
        return f"no_evidence: {first_sentence}"
    if item.job == "paper":
        return one_line(result.message)  # its last lines only list candidates
    return result.message
