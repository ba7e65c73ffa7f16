"""The extractive writer of web research: the passages that answer, whole and best first, with no model."""

import asyncio

from nightdesk.documents.passages import blocks
from nightdesk.engine.extractive import ExtractiveWriter
from nightdesk.engine.job import Job
from nightdesk.engine.records import Criterion, Draft, Gathered, Plan, Progress, Subtask
from nightdesk.errors import CapReached, TransientError
from nightdesk.evidence.claims import Claim
from nightdesk.evidence.quotes import cite_lines
from nightdesk.evidence.sources import Locator, Passage
from nightdesk.text import one_line
from nightdesk.web.extractive.selection import select
from nightdesk.web.extractive.topic import Topic
from nightdesk.web.modes import Mode
from nightdesk.web.sources.corpus import WebCorpus
from nightdesk.web.sources.framing import without_framing
from nightdesk.web.sources.given import SourceCorpus

_CANDIDATES = 30
_CONTRARY = "A source that disagrees"


class WebBrief(ExtractiveWriter):
    def __init__(self, job: Job, corpus: SourceCorpus | WebCorpus, mode: Mode) -> None:
        super().__init__(job)
        self._corpus, self._mode, self._question = corpus, mode, job.run.request.question

    async def plan(self, progress: Progress) -> Plan:
        queries = [self.run.topic]
        if isinstance(self._corpus, WebCorpus) and self._mode.gap_rounds:
            queries.append(f"{self.run.topic} criticism limitations")
        return Plan(
            strategy="Rank the sources' passages against the question, and quote the best of them whole.",
            subtasks=[Subtask(objective=self._question, queries=queries)],
            criteria=[Criterion(id="SC1", description="passages that bear on the question are quoted")],
        )

    async def gather(self, subtask: Subtask) -> Gathered:
        gathered = await self._search(subtask)
        collection, question = self._corpus.collection, without_framing(self._question)
        ranked = await asyncio.to_thread(collection.best, question, _CANDIDATES, sources=_CANDIDATES)
        topic = await asyncio.to_thread(Topic.of, question, collection)
        selection = await asyncio.to_thread(select, topic, ranked, self._mode)
        for passage in selection.passages:
            _quote(gathered, passage, topic)
        if selection.contrary:
            _quote(gathered, selection.contrary, topic, _CONTRARY)
        gathered.examined = [passage.locator for passage in ranked]
        gathered.missing += selection.shortfalls
        gathered.answered = bool(selection.passages)
        return gathered

    async def write(self, progress: Progress) -> Draft:
        shortfalls = [line for gathered in progress.gathered for line in gathered.missing]
        return Draft(claims=progress.findings, shortfalls=shortfalls, own_outline=True)

    async def _search(self, subtask: Subtask) -> Gathered:
        """Has the sources read. A search that has failed through all of its retries no longer holds up the others."""
        gathered = Gathered(subtask=subtask)
        for query in subtask.queries:
            try:
                reading = await self._corpus.search(query)
            except CapReached as reached:
                gathered.cut_short = str(reached)
            except TransientError as fault:
                if not subtask.replaces:
                    raise
                gathered.missing.append(f"The search for “{one_line(query, 100)}” failed. {fault}")
            else:
                gathered.unread += reading.unread
                gathered.searches += [query] if reading.searched is None else reading.searched
        return gathered


class Overview(WebBrief):
    """For "Summarise this", which has no words to match: the opening of each source, and then of its sections."""

    _corpus: SourceCorpus

    async def gather(self, subtask: Subtask) -> Gathered:
        reading = await self._corpus.search(subtask.objective)
        gathered = Gathered(subtask=subtask, unread=reading.unread, examined=[p.locator for p in reading.passages])
        sources = {passage.locator.source for passage in reading.passages}
        shown = reading.passages[: max(self._mode.excerpts, len(sources))]
        for passage in shown:
            _quote(gathered, passage)
        covered = len({passage.locator.source for passage in shown})
        if covered < self._corpus.size:
            advice = "Name fewer, or choose a deeper mode."
            gathered.missing.append(f"Only {covered} of {self._corpus.size:,} documents are covered. {advice}")
        return gathered


def _quote(gathered: Gathered, passage: Passage, topic: Topic | None = None, section: str = "") -> None:
    """Adds the passage as an excerpt, under its title and heading. Of a sheet, only the rows that match are shown."""
    body = [block for block in blocks(passage.text) if block.kind != "heading"] or list(blocks(passage.text))
    first, last, caption = body[0].start, body[-1].end, _caption(passage.locator)
    lines = passage.text.split("\n")
    if topic and len(passage.row_numbers) > 1:
        coverage = {number: topic.coverage(line, passage.locator) for number, line in enumerate(lines[1:], 2)}
        best_rows = [number for number in coverage if coverage[number] == max(coverage.values())]
        first, last, caption = best_rows[0], best_rows[-1], f"{caption} ({lines[0].strip('| ')})"
    offset = (passage.locator.start or 1) - 1
    evidence = cite_lines(passage, first + offset, last + offset)
    gathered.evidence.append(evidence)
    gathered.findings.append(Claim(section=section, kind="excerpt", text=caption, cites=[evidence.id]))


def _caption(locator: Locator) -> str:
    title = locator.title or locator.source.rstrip("/").rpartition("/")[2]
    has_own_heading = locator.section and locator.section not in title
    caption = f"{title}: {locator.section}" if has_own_heading else title
    return f"**{one_line(caption.replace('*', ''), 160)}**"
