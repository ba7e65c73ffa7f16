"""The extractive writer of web research: a brief of quotations, with no model."""

import asyncio
import re
from collections.abc import Iterator

from nightdesk.engine.extractive import ExtractiveWriter
from nightdesk.engine.job import Job
from nightdesk.engine.records import Assessment, Criterion, Draft, Gathered, Plan, Progress, Subtask
from nightdesk.errors import CapReached, TransientError
from nightdesk.evidence.claims import Claim
from nightdesk.evidence.quotes import Evidence, cite_span
from nightdesk.evidence.sources import Locator
from nightdesk.text import one_line
from nightdesk.web.extractive.facets import facets, keywords
from nightdesk.web.extractive.overview import gists
from nightdesk.web.extractive.quotations import Quotation, Topic
from nightdesk.web.extractive.selection import Selection
from nightdesk.web.modes import Mode
from nightdesk.web.sources.corpus import WebCorpus
from nightdesk.web.sources.given import SourceCorpus

_ASSESSMENT = "brief-assessment"
_BULLET = re.compile(r"(?m)^ *[-*+•] +")


def contrary_query(question: str) -> str:
    return " ".join(dict.fromkeys([*keywords(question).split(), "criticism", "limitations"]))


def planned_queries(question: str, mode: Mode) -> list[str]:
    """The question, then each facet, the case against, and in deep mode practice and examples."""
    parts = [facet.text for facet in facets(question)]
    queries = [question, *(map(keywords, parts) if len(parts) > 1 else []), contrary_query(question)]
    if mode.name == "deep":
        queries += [f"{keywords(question)} {angle}" for angle in ("recommended practice", "example", "explained")]
    return queries[: mode.searches]


class WebBrief(ExtractiveWriter):
    def __init__(self, job: Job, corpus: SourceCorpus | WebCorpus, mode: Mode) -> None:
        super().__init__(job)
        self._corpus, self._mode, self._question = corpus, mode, job.run.request.question
        self._facets = facets(self._question)

    async def plan(self, progress: Progress) -> Plan:
        return Plan(
            strategy="Search for the question and its parts, and quote the sentences that answer each.",
            subtasks=[Subtask(objective=self._question, queries=planned_queries(self._question, self._mode))],
            criteria=[
                Criterion(
                    id=f"SC{number}",
                    description=f"a quotation bears on {facet.side or f'“{one_line(facet.text, 150)}”'}",
                )
                for number, facet in enumerate(self._facets, 1)
            ],
        )

    async def gather(self, subtask: Subtask) -> Gathered:
        gathered = await self._search(subtask)
        matches = [await self._corpus.matches(facet.text) for facet in self._facets]
        topics = list(map(Topic, self._facets, matches))
        rankings = await asyncio.to_thread(lambda: [topic.quotations() for topic in topics])
        evidence = await _quote(gathered, Selection(rankings, self._mode))
        gathered.examined = [passage.locator for found in matches for passage in found.passages]
        cited = [list(dict.fromkeys(evidence[q.text].id for q in found if q.text in evidence)) for found in rankings]
        absent = ", ".join(dict.fromkeys(word for topic in topics for word in topic.unknown_words()))
        assessment = Assessment(
            met={f"SC{number}": ids[:3] for number, ids in enumerate(cited, 1) if ids},
            gaps=[f"No source that was read has these words of the question: {absent}."] if absent else [],
        )
        self.run.journal.put(_ASSESSMENT, Assessment, assessment)
        return gathered

    async def _search(self, subtask: Subtask) -> Gathered:
        """A search that has failed through all of its retries no longer holds up the others."""
        gathered = Gathered(subtask=subtask, searches=subtask.queries)
        for query in subtask.queries:
            try:
                gathered.problems += (await self._corpus.search(query)).problems
            except CapReached as reached:
                gathered.cut_short = str(reached)
            except TransientError as fault:
                if not subtask.replaces:
                    raise
                gathered.missing.append(f"The search for “{one_line(query, 100)}” failed. {fault}")
        return gathered

    async def assess(self, progress: Progress) -> Assessment:
        return self.run.journal.get(_ASSESSMENT, Assessment) or Assessment()

    async def write(self, progress: Progress) -> Draft:
        return Draft(claims=progress.findings, shortfalls=[line for each in progress.gathered for line in each.missing])


class Overview(ExtractiveWriter):
    """For "Summarise this", which has no words to match."""

    def __init__(self, job: Job, corpus: SourceCorpus, mode: Mode) -> None:
        super().__init__(job)
        self._corpus, self._mode = corpus, mode

    async def gather(self, subtask: Subtask) -> Gathered:
        reading = await self._corpus.search(subtask.objective)
        examined = [passage.locator for passage in reading.passages]
        gathered = Gathered(subtask=subtask, problems=reading.problems, examined=examined)
        await _quote(gathered, Selection(await asyncio.to_thread(gists, reading.passages), self._mode))
        return gathered

    async def write(self, progress: Progress) -> Draft:
        return Draft(claims=progress.findings, shortfalls=self._corpus.left_out_of_overview())


async def _quote(gathered: Gathered, selection: Selection) -> dict[str, Evidence]:
    """Makes the selected quotations the findings, and gives their evidence by their text."""
    sections = await asyncio.to_thread(selection.sections)
    evidence = {quotation.text: _evidence(quotation) for found in sections.values() for quotation in found}
    gathered.findings = [claim for name, quotations in sections.items() for claim in _claims(name, quotations)]
    gathered.evidence, gathered.answered = list(evidence.values()), bool(evidence)
    return evidence


def _evidence(quotation: Quotation) -> Evidence:
    start = quotation.passage.text.index(quotation.text)
    return cite_span(quotation.passage, start, start + len(quotation.text))


def _claims(section: str, quotations: list[Quotation]) -> Iterator[Claim]:
    """Details are whole paragraphs, under the heading that they had. The other sections are lists of sentences."""
    if section != "Details":
        yield from (_claim(section, quotation) for quotation in _in_reading_order(quotations))
        return
    for heading in dict.fromkeys(_heading(quotation.passage.locator) for quotation in quotations):
        own = _in_reading_order([each for each in quotations if _heading(each.passage.locator) == heading])
        yield Claim(section=section, kind="heading", text=heading, cites=[_evidence(own[0]).id])
        yield from (Claim(section=section, kind="excerpt", cites=[_evidence(quotation).id]) for quotation in own)


def _claim(section: str, quotation: Quotation) -> Claim:
    place, cites = _place(quotation.passage.locator), [_evidence(quotation).id]
    if quotation.kind not in ("sentences", "list"):
        return Claim(section=section, kind="excerpt", text=place, cites=cites)
    quote = "; ".join(f"“{one_line(item)}”" for item in _BULLET.split(quotation.text) if item.strip())
    return Claim(section=section, text=f"{quote} ({place})" if place else quote, cites=cites)


def _heading(locator: Locator) -> str:
    title = one_line(locator.title or locator.source.rstrip("/").rpartition("/")[2], 120)
    return ": ".join(filter(None, [title, _place(locator)]))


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
