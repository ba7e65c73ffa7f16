"""What is checked and said before a queue run takes anything up."""

from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Literal

from nightdesk.ledger.identity import identify
from nightdesk.ledger.ledger import Ledger
from nightdesk.ledger.spend_file import spend_path, sync_spend_file
from nightdesk.money import ZERO
from nightdesk.queue.answered import answered_notices
from nightdesk.queue.items import Work, work_for
from nightdesk.queue.rules import ONCE_ITEMS, earlier_result
from nightdesk.queuefile.file import ensure_queue, how_to_add, read_queue, require_budget, warn_of_lines
from nightdesk.settings.project import Project
from nightdesk.settings.schema import WriterName

Forecast = Literal["runs", "may run", "does not fit", "answered", "next batch"]


@dataclass(frozen=True)
class DryRun:
    items: list[tuple[Work, Forecast]]
    """One that `may run` needs those above it to use less than they reserve."""
    max_cost: Decimal
    left_today: Decimal


def nothing_to_run(project: Project, create: bool = True) -> str | None:
    """Why there is no work, if there is none."""
    name = project.relative(project.queue_path)
    if create and ensure_queue(project):
        return f"Created {name}. {how_to_add(project)}"
    if not project.queue_path.exists():
        return f"There is no {name}. {how_to_add(project)}"
    require_budget(project)
    queue = read_queue(project)
    warn_of_lines(project, sorted([*queue.warnings, *answered_notices(project, queue.items())]))
    return None if queue.items() else f"The queue is empty. {how_to_add(project)}"


def plan_dry_run(project: Project, writer: WriterName, *, once: bool, budget: Decimal | None, fresh: bool) -> DryRun:
    """What a run would do if every item cost all that it reserves."""
    if spend_path(project).exists():
        sync_spend_file(project)
    left, folder = Ledger(project).left(), identify(project).folder
    room = left if budget is None else min(left, budget)
    items: list[tuple[Work, Forecast]] = []
    sure, possible, started = ZERO, ZERO, 0
    for item in read_queue(project).items():
        work = work_for(project, item, writer)
        if not fresh and earlier_result(project, item, work.request.key_in(folder)):
            items.append((replace(work, reserved=ZERO), "answered"))
        elif work.reserved > room:
            items.append((work, "does not fit"))
        elif once and started >= ONCE_ITEMS:
            items.append((work, "next batch"))
        elif sure + work.reserved <= room:
            items.append((work, "runs"))
            sure += work.reserved
            possible += work.reserved
            started += 1
        else:
            items.append((work, "may run"))
            possible += work.reserved
    return DryRun(items, min(possible, room), left)
