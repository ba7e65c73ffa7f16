"""The loop's decisions: who gathers next, when to stop, and what the report must admit."""

from nightdesk.engine.records import Gathered, Limits, Progress, StopReason, Subtask
from nightdesk.text import count


def numbered(subtasks: list[Subtask], progress: Progress) -> list[Subtask]:
    first = len(progress.subtasks) + 1
    return [subtask.model_copy(update={"id": f"{number:03}"}) for number, subtask in enumerate(subtasks, first)]


def replacements(batch: list[Gathered]) -> list[Subtask]:
    """A failed subagent is replaced once."""
    failed = [gathered.subtask for gathered in batch if gathered.status == "failed" and not gathered.subtask.replaces]
    return [subtask.model_copy(update={"replaces": subtask.id}) for subtask in failed]


def failed_twice(batch: list[Gathered]) -> list[Gathered]:
    """The replacements that failed. Only these may be tried again: a first try that then succeeded would renumber
    the replacements after it, and their answered calls would not replay."""
    return [gathered for gathered in batch if gathered.status == "failed" and gathered.subtask.replaces]


def subagents_left(progress: Progress, limits: Limits) -> int:
    return limits.subagents - sum(gathered.status != "failed" for gathered in progress.gathered)


def stop_reason(progress: Progress, limits: Limits) -> StopReason | None:
    """Why to stop gathering after the latest round, or None to go on."""
    last = progress.rounds[-1]
    assert last.assessment
    all_met = len(progress.met) == len(progress.criteria)
    if _cut_short(progress):
        return "budget"
    if not last.assessment.subtasks:
        return "sufficient" if all_met else "no_progress"
    if len(progress.rounds) > 1 and not _found_more(progress):
        return "sufficient" if all_met else "no_progress"
    if subagents_left(progress, limits) <= 0:
        return "capped"
    if len(progress.rounds) >= limits.rounds:
        return "sufficient" if all_met else "capped"
    return None


def next_subtasks(progress: Progress, limits: Limits) -> list[Subtask]:
    assessment = progress.rounds[-1].assessment
    return assessment.subtasks[: min(limits.subtasks[1], subagents_left(progress, limits))] if assessment else []


def shortfalls(progress: Progress, limits: Limits) -> list[str]:
    """What the research left undone, as sentences. With any, the report is partial."""
    lines = [
        f"Nothing is known about “{gathered.subtask.objective}”: its subagent failed twice. {gathered.error}"
        for gathered in failed_twice(progress.gathered)
    ]
    lines += filter(None, [stopped_early(progress, limits)])
    unmet = [criterion for criterion in progress.criteria if criterion.id not in progress.met]
    return lines + [f"Not shown to be met: {criterion.id}, {criterion.description.rstrip('.')}." for criterion in unmet]


def stopped_early(progress: Progress, limits: Limits) -> str | None:
    if cause := _cut_short(progress):
        return f"Research stopped early because {cause}."
    if progress.stop_reason != "capped":
        return None
    reached = (
        count(limits.subagents, "subagent") if subagents_left(progress, limits) <= 0 else count(limits.rounds, "round")
    )
    return f"Research reached its limit of {reached} with gaps still open."


def open_gaps(progress: Progress) -> list[str]:
    assessment = progress.rounds[-1].assessment if progress.rounds else None
    return assessment.gaps if assessment else []


def _cut_short(progress: Progress) -> str | None:
    causes = [gathered.cut_short for gathered in progress.gathered]
    causes += [round.assessment.cut_short for round in progress.rounds if round.assessment]
    return next(filter(None, causes), None)


def _found_more(progress: Progress) -> bool:
    *earlier, last = [
        {each.id for gathered in round.gathered for each in gathered.evidence} for round in progress.rounds
    ]
    return bool(last.difference(*earlier))
