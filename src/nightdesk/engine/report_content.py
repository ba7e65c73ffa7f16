"""What a finished run has to say, as the plain values that a report is rendered from."""

from collections import Counter
from dataclasses import replace

from nightdesk.engine import rounds
from nightdesk.engine.records import Draft, Progress
from nightdesk.engine.run import Run
from nightdesk.evidence.claims import Rejected
from nightdesk.evidence.sources import Locator
from nightdesk.money import dollars
from nightdesk.report.content import Methodology, ReportContent, ReportParts
from nightdesk.report.template import Template
from nightdesk.text import count

_WHY_IT_STOPPED = {
    "sufficient": "the criteria were met",
    "capped": "it reached its limit of subagents or rounds",
    "budget": "it reached its cap or time limit",
    "no_progress": "more searching was not finding more",
    None: "it was asked for no more",
}


def report_content(run: Run, draft: Draft, template: Template, parts: ReportParts) -> ReportContent:
    if run.request.opening:
        parts = replace(parts, preface=f"{run.request.opening}\n\n{parts.preface}".strip())
    return ReportContent(
        parts=parts,
        template=template,
        claims=draft.claims,
        evidence=run.progress.evidence,
        no_model=not run.has_model,
        shortfalls=[*parts.shortfalls, *rounds.shortfalls(run.progress, run.limits), *draft.shortfalls],
        gaps=rounds.open_gaps(run.progress),
        methodology=_methodology(run, draft),
        follows_template=not draft.own_outline,
    )


def all_rejected(progress: Progress, draft: Draft) -> list[Rejected]:
    """The writer's statements and the readers' findings that failed a check."""
    return [*draft.rejected, *(each for gathered in progress.gathered for each in gathered.rejected)]


def _methodology(run: Run, draft: Draft) -> Methodology:
    progress = run.progress
    searched, problems = [run.request.question], list(progress.survey.problems)
    for gathered in progress.gathered:
        searched += gathered.searches
        problems += gathered.problems
    return Methodology(
        searched=list(dict.fromkeys(searched)),
        read=_read(progress),
        reused=progress.recalled.summary if progress.recalled and progress.recalled.evidence else "",
        problems=list(dict.fromkeys(problems)),
        criteria=[(each.id, each.description, each.id in progress.met) for each in progress.criteria],
        kept=sum(not claim.is_label for claim in draft.claims),
        removed=len(all_rejected(progress, draft)),
        judged=draft.judged,
        notes=draft.notes,
        stopped_because=_WHY_IT_STOPPED[progress.stop_reason],
        cost=_cost(run),
    )


def _read(progress: Progress) -> str:
    passages: Counter[Locator] = Counter()  # passages of one section of a page share a locator
    for gathered in progress.gathered:
        passages |= Counter(gathered.examined)
    return (
        f"{count(passages.total(), 'passage')} from {count(len(progress.sources_read), 'source')}, "
        f"by {count(len(progress.gathered), 'subagent')} in {count(len(progress.rounds), 'round')}."
    )


def _cost(run: Run) -> str:
    config, spent, unknown = run.project.config, run.budget.spent(), run.budget.unknown()
    if not run.has_model:
        return f"{dollars(spent)}, with no model."
    lost = f" Attempts whose outcome is unknown were charged {dollars(unknown)} more." if unknown else ""
    models = " and ".join(dict.fromkeys([config.lead_model, config.reader_model]))
    return f"{dollars(spent)} of a cap of {dollars(run.budget.cap)}, with {models}.{lost}"
