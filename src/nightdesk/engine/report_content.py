"""What a finished run has to say, as the plain values that a report is rendered from."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

from nightdesk.engine import rounds
from nightdesk.engine.job import Job
from nightdesk.engine.records import Draft, Progress, searched_for
from nightdesk.engine.run import Run
from nightdesk.engine.trace import models_used
from nightdesk.evidence.claims import Rejected
from nightdesk.evidence.quotes import Evidence
from nightdesk.evidence.sources import Locator
from nightdesk.money import dollars
from nightdesk.report.content import Methodology, ReportContent, ReportParts
from nightdesk.report.evidence_file import ReportLink
from nightdesk.text import count, inline


def report_content(job: Job, draft: Draft, evidence: dict[str, Evidence], path: Path) -> ReportContent:
    run, parts = job.run, job.report_parts(path)
    question, parent = run.request.question, run.parent
    if run.request.opening:
        parts = replace(parts, preface=f"{run.request.opening}\n\n{parts.preface}".strip())
    if draft.title and parts.title == question:
        parts = replace(parts, title=draft.title, methodology=[inline(f"“{question}”"), *parts.methodology])
    return ReportContent(
        parts=parts,
        template=job.template,
        claims=draft.claims,
        evidence=evidence,
        no_model=not run.has_model,
        shortfalls=[*parts.shortfalls, *draft.shortfalls, *rounds.shortfalls(run.progress, run.limits)],
        gaps=rounds.open_gaps(run.progress),
        methodology=_methodology(job, draft, parts),
        follows_template=not draft.own_outline,
        words=draft.words,
        parent=ReportLink(report=parent.report, question=parent.question) if parent else None,
    )


def all_rejected(progress: Progress, draft: Draft) -> list[Rejected]:
    """The writer's statements and the readers' findings that failed a check."""
    return [*draft.rejected, *(each for gathered in progress.gathered for each in gathered.rejected)]


def _methodology(job: Job, draft: Draft, parts: ReportParts) -> Methodology:
    run, progress = job.run, job.run.progress
    searched, problems = searched_for(progress.survey, run.topic), list(progress.survey.problems)
    for gathered in progress.all_gathered:
        searched += gathered.searches
        problems += gathered.problems
    read, searched = job.describe_reading() or (_read(progress), searched)
    cells = parts.grid.claims if parts.grid else []
    stopped_because = rounds.why_it_stopped(progress, run.limits)
    if not run.has_model and progress.stop_reason != "budget":
        stopped_because = "with no model, the sources are ranked once"
    met = progress.met
    return Methodology(
        searched=list(dict.fromkeys(searched)),
        read=read,
        reused=progress.recalled.summary if progress.recalled and progress.recalled.evidence else "",
        problems=list(dict.fromkeys(problems)),
        unread=progress.unread,
        criteria=[(each.id, each.description, each.id in met) for each in progress.criteria],
        kept=sum(not claim.is_label for claim in draft.claims) + len(cells),
        removed=len(all_rejected(progress, draft)),
        judged=draft.judged,
        notes=draft.notes,
        stopped_because=stopped_because,
        cost=_cost(run),
    )


def _read(progress: Progress) -> str:
    passages: Counter[Locator] = Counter()  # passages of one section of a page share a locator
    for gathered in progress.all_gathered:
        for locator, times in Counter(gathered.examined).items():
            passages[locator] = max(passages[locator], times)
    if not passages:
        return "nothing new."
    readers = []
    if progress.gathered:
        readers.append(f"{count(len(progress.gathered), 'reader')} in {count(len(progress.rounds), 'round')}")
    if progress.draft and progress.draft.look and progress.draft.look.examined:
        readers.append("the lead")
    sources = count(len(progress.sources_read), "source")
    return f"{count(passages.total(), 'passage')} from {sources}, by {' and '.join(readers)}."


def _cost(run: Run) -> str:
    spent, unknown = run.budget.spent(), run.budget.unknown()
    if not run.has_model:
        return f"{dollars(spent)}, with no model."
    lost = f" Attempts whose outcome is unknown were charged {dollars(unknown)} more." if unknown else ""
    models = " and ".join(models_used(run)) or "no model"
    return f"{dollars(spent)} of a cap of {dollars(run.budget.cap)}, with {models}.{lost}"
