"""A checked draft as a whole report, and a plan as a page."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from nightdesk.engine import rounds
from nightdesk.engine.job import Job, ReportParts, Run
from nightdesk.engine.records import Draft
from nightdesk.engine.request import ClaimCounts
from nightdesk.evidence.sources import Locator
from nightdesk.money import dollars
from nightdesk.report.evidence_file import WrittenClaim, trace_path
from nightdesk.report.listing import evidence_path
from nightdesk.report.markdown import References, describe_source, render_claim, render_section, without_idle_labels
from nightdesk.report.template import Section
from nightdesk.text import cell, count, inline, link, one_line

_WHY_IT_STOPPED = {
    "sufficient": "the criteria were met",
    "capped": "it reached its limit of subagents or rounds",
    "budget": "it reached its cap or time limit",
    "no_progress": "more searching was not finding more",
    None: "it was asked for no more",
}
_NO_MODEL = "> **No model wrote this report.** It is a brief of quotations, chosen by ranking and checked by code."
_MOST_LISTED = 12


class Report:
    def __init__(self, job: Job, draft: Draft, path: Path) -> None:
        self._job, self._run, self._draft, self._path = job, job.run, draft, path
        self._evidence = job.run.progress.evidence
        self.layout: ReportParts = job.layout(path)
        self.references = References(path.parent, job.run.project.root, job.code_root, job.template.lists_sources)
        self.shortfalls = [
            *self.layout.shortfalls,
            *rounds.shortfalls(job.run.progress, job.run.limits),
            *draft.shortfalls,
        ]
        self.claims: list[WrittenClaim] = []
        self.rejected = [*draft.rejected, *(each for found in job.run.progress.gathered for each in found.rejected)]
        self.counts = ClaimCounts(kept=sum(not claim.is_label for claim in draft.claims), removed=len(self.rejected))
        self.markdown = "\n\n".join(filter(None, self._blocks())) + "\n"

    def _blocks(self) -> Iterator[str]:
        yield f"# {inline(self.layout.title)}"
        if self._run.request.writer == "extractive":
            yield _NO_MODEL
        if self.shortfalls:
            yield "\n".join(["> **Partial report.**", *(f"> - {inline(line)}" for line in self.shortfalls)])
        yield self.layout.preface
        for section in self._job.template.sections:
            yield f"{'#' * section.level} {inline(section.heading)}"
            yield from self._section(section)
        yield self.layout.appendix
        if self._job.template.lists_sources:
            yield "## Sources"
            yield "\n".join(self._sources())
        yield f"## {self._job.template.methodology_heading}"
        yield "\n".join(f"- {line}" for line in self._methodology())

    def _section(self, section: Section) -> Iterator[str]:
        claims = without_idle_labels([claim for claim in self._draft.claims if claim.section == section.heading])
        pairs = [(claim, render_claim(claim, self._evidence, self.references)) for claim in claims]
        self.claims += [WrittenClaim(**claim.model_dump(), markdown=markdown) for claim, markdown in pairs]
        yield from render_section(pairs, section.level, section.columns, self._evidence, self.references)
        if section.heading == self.layout.gaps_under and (gaps := rounds.open_gaps(self._run.progress)):
            yield "The research did not settle these points. They are open questions, not checked claims:"
            yield "\n".join(f"- {inline(gap)}" for gap in gaps)
        elif section.guidance and not claims:
            yield inline(section.empty)

    def _sources(self) -> Iterator[str]:
        locators = {each.locator.source: each.locator for each in self._evidence.values()}
        for source, number in self.references.numbers.items():
            yield f"{number}. {describe_source(locators[source], self.references)}"

    def _methodology(self) -> Iterator[str]:
        run, progress = self._run, self._run.progress
        yield from self.layout.methodology
        searches = list(
            dict.fromkeys([run.request.question, *(query for each in progress.gathered for query in each.searches)])
        )
        passages: Counter[Locator] = Counter()  # passages of one section of a page share a locator
        for gathered in progress.gathered:
            passages |= Counter(gathered.examined)
        yield f"**Searched:** {_listing([f'“{one_line(query, 100)}”' for query in searches])}"
        yield (
            f"**Read:** {count(passages.total(), 'passage')} from {count(len(progress.sources_read), 'source')}, "
            f"by {count(len(progress.gathered), 'subagent')} in {count(len(progress.rounds), 'round')}."
        )
        if progress.recalled and progress.recalled.evidence:
            yield f"**Reused:** {inline(progress.recalled.summary)}"
        problems = [*progress.survey.problems, *(each for gathered in progress.gathered for each in gathered.problems)]
        if problems:
            yield f"**Could not read:** {_listing(list(dict.fromkeys(problems)))}"
        yield f"**Criteria:** {len(progress.met)} of {len(progress.criteria)} met." + "".join(
            f"\n  - {each.id}, {'met' if each.id in progress.met else 'not met'}: {inline(each.description)}"
            for each in progress.criteria
        )
        judged = ", and a model judged whether its quotes support it" if self._draft.judged else ""
        yield (
            f"**Claims:** {self.counts.kept} kept, {self.counts.removed} removed. Code checked each one's quotes, "
            f"numbers, dates, identifiers and URLs against its sources{judged}. See the "
            f"{link('evidence', evidence_path(self._path).name)} and the {link('trace', trace_path(self._path).name)}."
        )
        yield from (f"**Note:** {inline(note)}" for note in self._draft.notes)
        yield f"**Stopped because** {_WHY_IT_STOPPED[progress.stop_reason]}."
        yield f"**Cost:** {_cost(run)}"


def render_plan(run: Run) -> str:
    progress, limits = run.progress, run.limits
    assert progress.plan
    rows = [
        f"| {subtask.id} | {number} | {cell(subtask.objective)} | {cell(subtask.boundaries)} |"
        for number, round in enumerate(progress.rounds, 1)
        for subtask in round.subtasks
    ]
    cap = f", with a cap of {dollars(run.budget.cap)}" if run.request.writer == "claude" else ""
    blocks = [
        f"# Research plan: {inline(run.request.question)}",
        f"**Tier:** {limits.tier}{cap}",
        "## Strategy",
        inline(progress.plan.strategy),
        "## Subtasks",
        "\n".join(["| Id | Batch | Objective | Boundaries |", "| --- | --- | --- | --- |", *rows]),
        "## Success criteria",
        "\n".join(f"- {criterion.id}: {inline(criterion.description)}" for criterion in progress.criteria),
    ]
    return "\n\n".join(blocks) + "\n"


def _listing(items: list[str]) -> str:
    more = f"; and {len(items) - _MOST_LISTED} more" if len(items) > _MOST_LISTED else ""
    return "; ".join(inline(item.rstrip(".")) for item in items[:_MOST_LISTED]) + f"{more}."


def _cost(run: Run) -> str:
    config, spent, unknown = run.project.config, run.budget.spent(), run.budget.unknown()
    if run.request.writer == "extractive":
        return f"{dollars(spent)}, with no model."
    lost = f" Attempts whose outcome is unknown were charged {dollars(unknown)} more." if unknown else ""
    models = inline(" and ".join(dict.fromkeys([config.lead_model, config.reader_model])))
    return f"{dollars(spent)} of a cap of {dollars(run.budget.cap)}, with {models}.{lost}"
