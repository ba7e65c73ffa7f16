"""The loop's decisions: who gathers next, when to stop, and what the report must admit."""

from nightdesk.engine.records import Assessment, Gathered, Limits, Plan, Progress, StopReason, Subtask
from nightdesk.text import count

_MOST_NAMED = 5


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


def follow_up_limits(limits: Limits, plan: Plan) -> Limits:
    """A follow-up that needs at most one reader is a small question, whatever the size of its parent."""
    if limits.quick:
        return limits.model_copy(update={"material": 8_000, "lead_turns": 0, "edited": False, "cheap_repairs": True})
    if len(plan.subtasks) > 1:
        return limits
    smaller = {
        "rounds": 1,
        "words": min(limits.words, 600),
        "material": 20_000,
        "lead_turns": min(limits.lead_turns, 2),
        "edited": False,
    }
    return limits.model_copy(update=smaller)


def room_for_readers(progress: Progress, limits: Limits) -> int:
    """How many readers another round could have."""
    if len(progress.rounds) >= limits.rounds or not progress.rounds[-1].subtasks:
        return 0
    return max(0, min(limits.subtasks[1], subagents_left(progress, limits)))


def unassessed(progress: Progress, error: Exception | None = None) -> Assessment:
    """What stands in for the lead's assessment: the last one, and the readers' word that they found an answer."""
    met = dict(progress.met)
    found = [each.id for gathered in progress.gathered if gathered.answered for each in gathered.evidence]
    if found and progress.criteria:
        met.setdefault(progress.criteria[0].id, found[:3])
    return Assessment(met=met, error=str(error) if error else None)


def stop_reason(progress: Progress, limits: Limits) -> StopReason | None:
    """Why to stop gathering after the latest round, or None to go on."""
    last = progress.rounds[-1]
    assert last.assessment
    all_met = len(progress.met) == len(progress.criteria)
    if _cut_short(progress):
        return "budget"
    if last.assessment.skipped and progress.evidence:
        all_answered = all(each.answered or each.subtask.contrary for each in last.gathered if not each.error)
        return "sufficient" if all_answered and not _out_of_subagents(progress, limits) else "capped"
    if not last.assessment.subtasks or (len(progress.rounds) > 1 and not _found_more(progress)):
        return "sufficient" if all_met else "no_progress"
    return None if room_for_readers(progress, limits) else "capped"


def why_it_stopped(progress: Progress, limits: Limits) -> str:
    """The true reason for reading no more, as the end of a sentence."""
    last = progress.rounds[-1]
    assert last.assessment
    if cause := _cut_short(progress):
        return cause
    if progress.stop_reason == "capped":
        return f"it reached its limit of {_limit_reached(progress, limits)}"
    if last.assessment.error:
        return "the findings could not be assessed, so no more readers were sent"
    if not last.subtasks:
        return "the earlier report's evidence left nothing to send readers for"
    if progress.stop_reason == "sufficient":
        return "what had been read was enough to answer from"
    if len(progress.rounds) > 1 and not _found_more(progress):
        return "the last round of reading found nothing new"
    return "the lead saw nothing more to send readers for"


def next_subtasks(progress: Progress, limits: Limits) -> list[Subtask]:
    assessment = progress.rounds[-1].assessment
    return assessment.subtasks[: room_for_readers(progress, limits)] if assessment else []


def shortfalls(progress: Progress, limits: Limits) -> list[str]:
    """What the report lacks, as sentences. With any, it is partial."""
    lines = []
    for gathered in progress.gathered:
        if gathered.error and gathered.subtask.replaces:
            lines.append(f"Two readers failed at “{gathered.subtask.objective}”. {gathered.error}")
    if unread := [each for each in progress.unread if each.might_answer]:
        named = "; ".join(f"{each.source} ({each.reason.rstrip('.')})" for each in unread[:_MOST_NAMED])
        more = f"; and {len(unread) - _MOST_NAMED} more" if len(unread) > _MOST_NAMED else ""
        lines.append(f"{count(len(unread), 'source')} could not be read, and might change the answer: {named}{more}.")
    unmet = [criterion for criterion in progress.criteria if criterion.id not in progress.met]
    if (early := stopped_early(progress, limits)) and (unmet or _cut_short(progress)):
        lines.append(early)
    return lines + [f"Not met: {criterion.description.rstrip('.')}." for criterion in unmet]


def stopped_early(progress: Progress, limits: Limits) -> str | None:
    if cause := _cut_short(progress):
        return f"Research stopped early because {cause}."
    if progress.stop_reason == "capped":
        return f"Research reached its limit of {_limit_reached(progress, limits)}."
    return None


def open_gaps(progress: Progress) -> list[str]:
    """What the last assessment left open. Once a model has written, it has said itself what it could not settle."""
    if not progress.rounds or (progress.draft and progress.draft.look):
        return []
    assessment = progress.rounds[-1].assessment
    return assessment.gaps if assessment else []


def _out_of_subagents(progress: Progress, limits: Limits) -> bool:
    return subagents_left(progress, limits) <= 0 and len(progress.rounds) < limits.rounds


def _limit_reached(progress: Progress, limits: Limits) -> str:
    if _out_of_subagents(progress, limits):
        return count(limits.subagents, "subagent")
    return f"{count(limits.rounds, 'round')} of reading"


def _cut_short(progress: Progress) -> str | None:
    causes = [gathered.cut_short for gathered in progress.gathered]
    causes += [round.assessment.cut_short for round in progress.rounds if round.assessment]
    return next(filter(None, causes), None)


def _found_more(progress: Progress) -> bool:
    *earlier, last = [
        {each.id for gathered in round.gathered for each in gathered.evidence} for round in progress.rounds
    ]
    return bool(last.difference(*earlier))
