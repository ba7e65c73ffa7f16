"""The extractive writer of web research: a brief of quotations, with no model."""

import asyncio
from collections.abc import Iterator

from nightdesk.corpora.base import Locator
from nightdesk.engine.evidence import Evidence, cite_span
from nightdesk.engine.extractive import ExtractiveWriter
from nightdesk.engine.job import Job
from nightdesk.engine.records import Assessment, Claim, Criterion, Gathered, Plan, Subtask
from nightdesk.errors import CapReached
from nightdesk.jobs.web.facets import facets
from nightdesk.jobs.web.modes import Mode
from nightdesk.jobs.web.quotations import Quotation, Topic, keywords
from nightdesk.jobs.web.selection import Selection
from nightdesk.text import one_line


def contrary_query(question: str) -> str:
    return f"{keywords(question)} criticism limitations"


def planned_queries(question: str, mode: Mode) -> list[str]:
    """The question, then each facet, the case against, and in deep mode practice and examples."""
    parts = facets(question)
    queries = [question, *(map(keywords, parts) if len(parts) > 1 else []), contrary_query(question)]
    if mode.name == "deep":
        queries += [f"{keywords(question)} {angle}" for angle in ("recommended practice", "example", "explained")]
    return queries[: mode.searches]


class WebBrief(ExtractiveWriter):
    def __init__(self, job: Job, mode: Mode) -> None:
        super().__init__(job)
        self._mode, self._question = mode, job.run.request.question
        self._facets = facets(self._question)

    async def plan(self) -> Plan:
        return Plan(
            strategy="Search for the question and its parts, and quote the sentences that answer each.",
            subtasks=[Subtask(objective=self._question, queries=planned_queries(self._question, self._mode))],
            criteria=[
                Criterion(id=f"SC{number}", description=f"a quotation bears on “{one_line(facet, 150)}”")
                for number, facet in enumerate(self._facets, 1)
            ],
        )

    async def gather(self, subtask: Subtask) -> Gathered:
        gathered = Gathered(subtask=subtask, searches=subtask.queries)
        try:
            for query in subtask.queries[1:]:  # the survey has made the first
                gathered.problems += (await self.job.corpus.search(query)).problems
            readings = [await self.job.corpus.search(facet) for facet in self._facets]
        except CapReached as reached:
            gathered.cut_short, readings = str(reached), [self.run.progress.survey] * len(self._facets)
        topics = [Topic(facet, reading.passages) for facet, reading in zip(self._facets, readings, strict=True)]
        rankings = await asyncio.to_thread(lambda: [topic.quotations() for topic in topics])
        sections = Selection(rankings, self._mode).sections()
        chosen = {quotation for quotations in sections.values() for quotation in quotations}
        gathered.findings = [claim for name, quotations in sections.items() for claim in _claims(name, quotations)]
        gathered.evidence = list(
            {each.id: each for found in sections.values() for each in map(_evidence, found)}.values()
        )
        for evidence in gathered.evidence:
            await self.job.keep_source(evidence.locator)
        gathered.examined = [passage.locator for reading in readings for passage in reading.passages]
        gathered.problems += [problem for reading in readings for problem in reading.problems]
        if absent := list(dict.fromkeys(word for topic in topics for word in topic.missing)):
            gathered.missing = [f"These words of the question are in no passage that ranked: {', '.join(absent)}."]
        quoted = {each.text: _evidence(each).id for each in chosen}
        met = {
            f"SC{number}": ids
            for number, ranking in enumerate(rankings, 1)
            if (ids := list(dict.fromkeys(quoted[each.text] for each in ranking if each.text in quoted))[:3])
        }
        self.run.journal.put("brief-assessment", Assessment, Assessment(met=met, gaps=gathered.missing))
        gathered.answered = bool(chosen)
        return gathered

    async def assess(self) -> Assessment:
        return self.run.journal.get("brief-assessment", Assessment) or Assessment()


def _evidence(quotation: Quotation) -> Evidence:
    start = quotation.passage.text.index(quotation.text)
    return cite_span(quotation.passage, start, start + len(quotation.text))


def _claims(section: str, quotations: list[Quotation]) -> Iterator[Claim]:
    if section != "Details":
        yield from (_claim(section, quotation) for quotation in _in_reading_order(quotations))
        return
    for source in dict.fromkeys(quotation.passage.locator.source for quotation in quotations):
        own = _in_reading_order([quotation for quotation in quotations if quotation.passage.locator.source == source])
        locator = own[0].passage.locator
        title = one_line(locator.title or locator.source.rpartition("/")[2] or locator.source, 120)
        yield Claim(section=section, kind="heading", text=title, cites=[_evidence(own[0]).id])
        yield from (_claim(section, quotation) for quotation in own)


def _claim(section: str, quotation: Quotation) -> Claim:
    place, cites = _place(quotation.passage.locator), [_evidence(quotation).id]
    if quotation.kind != "text":
        return Claim(section=section, kind="excerpt", text=place, cites=cites)
    quote = f"“{one_line(quotation.text)}”"
    return Claim(section=section, text=f"{quote} ({place})" if place else quote, cites=cites)


def _place(locator: Locator) -> str:
    """A sentence from a manual often leaves its subject to the heading above it."""
    section = locator.section or ""
    if section.endswith("()"):
        return f"`{section}`"
    return "" if section in (locator.title or "") else section


def _in_reading_order(quotations: list[Quotation]) -> list[Quotation]:
    """Quotations of one passage go together, as they stand there."""
    in_place = sorted(quotations, key=lambda quotation: quotation.passage.text.index(quotation.text))
    order = list(dict.fromkeys(quotation.passage.id for quotation in quotations))
    return sorted(in_place, key=lambda quotation: order.index(quotation.passage.id))
