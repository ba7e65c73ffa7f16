"""The extractive summary: the paper's own sentences and figures under the summary's headings."""

import asyncio
from collections.abc import Sequence
from pathlib import PurePosixPath

from nightdesk.code.index.terms import count_terms
from nightdesk.documents.ranking import sentences
from nightdesk.engine.extractive import ExtractiveWriter
from nightdesk.engine.job import Job
from nightdesk.engine.records import Criterion, Gathered, Plan, Progress, Subtask
from nightdesk.evidence.claims import Claim, Kind
from nightdesk.evidence.quotes import Evidence, cite, cite_span
from nightdesk.evidence.sources import Passage
from nightdesk.papers.extractive.results import main_results
from nightdesk.papers.extractive.sentences import Chooser, Sentence, has_figure, measure_in
from nightdesk.papers.fulltext.corpus import PaperCorpus, Part
from nightdesk.papers.fulltext.document import Document, unnumbered
from nightdesk.papers.fulltext.keywords import keywords, own_names
from nightdesk.papers.fulltext.passages import Piece

_MOST_PLACES = 4
_FEWEST_SHARED_TERMS = 3


class QuotingWriter(ExtractiveWriter):
    def __init__(self, job: Job, corpus: PaperCorpus) -> None:
        super().__init__(job)
        self._corpus = corpus

    async def plan(self, progress: Progress) -> Plan:
        return Plan(
            strategy="Quote the sentences and table rows that state each part, and match its key terms in the code.",
            subtasks=[Subtask(objective=self.run.request.question)],
            criteria=[Criterion(id="SC1", description=self.job.template.criterion)],
        )

    async def gather(self, subtask: Subtask) -> Gathered:
        document, pieces = await self._corpus.document(), await self._corpus.pieces()
        brief = await asyncio.to_thread(_Brief, document, pieces)
        query = " ".join(brief.keywords)
        hits = await self._corpus.code_about(query) if query else []
        brief.add_places(hits)
        return Gathered(
            subtask=subtask,
            findings=brief.claims,
            evidence=list(brief.evidence.values()),
            examined=[passage.locator for passage in (*(piece.passage for piece in pieces), *hits)],
            searches=[f"{Part.CODE.value}: {query}"] if hits else [],
        )


class _Brief:
    def __init__(self, document: Document, pieces: Sequence[Piece]) -> None:
        self.claims: list[Claim] = []
        self.evidence: dict[str, Evidence] = {}
        self.keywords, names = keywords(document), own_names(document)
        self._chooser = choose = Chooser(pieces, self.keywords, names)
        self._quote("Executive Summary", "text", choose.overview())
        self._add_results(pieces, names)
        self._quote("Core Contribution", "text", choose.contribution())
        for sentence in choose.limitations():
            self._quote("Limitations and Future Work", "bullet", [sentence])
        for name, chosen in choose.method():
            self._quote("Architecture / Methodology", "bullet", chosen, f"{name} — " if name else "")
        for sentence in choose.considerations():
            self._quote("Implementation considerations", "bullet", [sentence])
        self._quote("Potential value", "text", choose.value(), "In the authors' words: ")

    def _add_results(self, pieces: Sequence[Piece], names: Sequence[str]) -> None:
        section, tables = "Key Results", main_results(pieces, names)
        for result in (result for _, results in tables for result in results):
            self._add(section, "row", f"{result.metric} | {result.result}", result.evidence)
        for table, _ in tables:
            caption = " ".join(sentences(table.caption)[:2])
            if evidence := cite(table.passage, caption):
                self._add(section, "bullet", caption, [evidence])
        for sentence in self._chooser.results(3 if tables else 5, needed=not tables):
            if not tables:
                place = sentence.piece.block.section
                metric = has_figure(sentence.text) and measure_in(sentence.text)
                cells = (metric or "Finding" + (f" in {unnumbered(place)}" if place else ""), f"“{sentence.text}”")
                if "|" not in "".join(cells):
                    self._add(section, "row", " | ".join(cells), [sentence.evidence])
            elif has_figure(sentence.text):
                self._quote(section, "bullet", [sentence])

    def add_places(self, hits: Sequence[Passage]) -> None:
        """Code that shares several key terms with one sentence of the paper, and has one in its name or its file's."""
        stems = {stem: word for word in self.keywords for stem in count_terms(word)}
        candidates = [each for each in self._chooser.sentences if each.clarity > 0.9 and each.role != "results"]
        stems_of = {sentence: stems.keys() & count_terms(sentence.text).keys() for sentence in candidates}
        files: set[str] = set()
        for hit in hits:
            place = hit.locator
            named = stems.keys() & count_terms(f"{PurePosixPath(place.source).stem} {place.symbol or ''}").keys()
            present = named | (stems.keys() & count_terms(hit.text).keys())
            best = max(
                stems_of,
                key=lambda s: len(stems_of[s] & present) + len(stems_of[s] & named) - len(s.text) / 200,
                default=None,
            )
            shared = [word for stem, word in stems.items() if best and stem in stems_of[best] & present]
            is_match = len(shared) >= _FEWEST_SHARED_TERMS and best and stems_of[best] & named
            if best and is_match and place.source not in files and len(files) < _MOST_PLACES:
                files.add(place.source)
                del stems_of[best]
                text = f"`{place.symbol or place.source}` shares terms ({', '.join(shared)}) with: “{best.text}”"
                self._add(
                    "Applicable patterns", "bullet", text, [cite_span(hit, 0, len(hit.text)), best.evidence], True
                )

    def _quote(self, section: str, kind: Kind, chosen: Sequence[Sentence], lead: str = "") -> None:
        """Sentences that follow each other in the paper share their quotation marks."""
        text = ""
        for before, sentence in zip([None, *chosen], chosen, strict=False):
            follows = before and before.piece == sentence.piece and before.position + 1 == sentence.position
            text = f"{text[:-1]} {sentence.text}”" if follows else f"{text} “{sentence.text}”"
        if chosen:
            self._add(section, kind, lead + text.strip(), [sentence.evidence for sentence in chosen])

    def _add(self, section: str, kind: Kind, text: str, evidence: list[Evidence], inference: bool = False) -> None:
        self.evidence |= {each.id: each for each in evidence}
        cites = [each.id for each in evidence]
        self.claims.append(Claim(section=section, kind=kind, text=text, cites=cites, inference=inference))
