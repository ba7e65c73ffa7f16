"""The extractive summary: the paper's own sentences and figures under the summary's headings."""

import asyncio
from collections.abc import Sequence
from pathlib import PurePosixPath

from nightdesk.code.index.terms import count_terms
from nightdesk.engine.extractive import ExtractiveWriter
from nightdesk.engine.job import Job
from nightdesk.engine.records import Criterion, Gathered, Plan, Progress, Subtask
from nightdesk.evidence.quotes import cite_span
from nightdesk.evidence.sources import Passage
from nightdesk.papers.extractive.brief import PaperBrief, sentences_of
from nightdesk.papers.extractive.results import main_results
from nightdesk.papers.extractive.sections import SectionPicker
from nightdesk.papers.fulltext.corpus import PaperCorpus, Part
from nightdesk.papers.fulltext.document import Document, unnumbered
from nightdesk.papers.fulltext.keywords import keywords, own_names
from nightdesk.papers.fulltext.passages import Piece, pieces_of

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
        brief, words = await asyncio.to_thread(quote_summary, document), keywords(document)
        hits = await self._corpus.code_about(" ".join(words)) if words else []
        _add_places_in_code(brief, words, pieces, hits)
        return Gathered(
            subtask=subtask,
            findings=brief.claims,
            evidence=list(brief.evidence.values()),
            examined=[piece.passage.locator for piece in pieces] + [hit.locator for hit in hits],
            searches=[f"{Part.CODE.value}: {' '.join(words)}"] if hits else [],
        )


def quote_summary(document: Document) -> PaperBrief:
    """Every section that the paper alone can fill."""
    pieces = pieces_of(document)
    brief, pick = PaperBrief(), SectionPicker(pieces)
    brief.quote("Executive Summary", "text", pick.overview())
    rows = [result for _, results in main_results(pieces, own_names(document)) for result in results]
    for result in rows:
        brief.add("Key Results", "row", f"{result.metric} | {result.result}", result.evidence)
    for sentence in pick.results(3 if rows else 5):
        if "|" not in sentence.text:
            place = unnumbered(sentence.piece.block.section or "the text").replace("|", " ")
            brief.quote("Key Results", "row", [sentence], f"Finding in {place} | ")
    brief.quote("Core Contribution", "text", pick.contribution())
    for sentence in pick.limitations():
        brief.quote("Limitations and Future Work", "bullet", [sentence])
    for name, opening in pick.method():
        brief.quote("Architecture / Methodology", "bullet", opening, f"**{name}:** " if name else "")
    for sentence in pick.considerations():
        brief.quote("Implementation considerations", "bullet", [sentence])
    brief.quote("Potential value", "text", pick.value(), "In the authors' words: ")
    return brief


def _add_places_in_code(
    brief: PaperBrief, words: Sequence[str], pieces: Sequence[Piece], hits: Sequence[Passage]
) -> None:
    """Add code that shares several key words with one sentence of the method, and has one in its name or its file's."""
    word_of = {stem: word for word in words for stem in count_terms(word)}

    def key_stems(text: str) -> set[str]:
        return word_of.keys() & count_terms(text).keys()

    described = [piece for piece in pieces if piece.block.role in ("abstract", "method")]
    stems_of = {sentence: key_stems(sentence.text) for piece in described for sentence in sentences_of(piece)}
    files: set[str] = set()
    for hit in hits:
        place = hit.locator
        if place.source in files or len(files) == _MOST_PLACES:
            continue
        named = key_stems(f"{PurePosixPath(place.source).stem} {place.symbol or ''}")
        present = named | key_stems(hit.text)
        shared = {sentence: stems & present for sentence, stems in stems_of.items() if stems & named}
        best = max(shared, key=lambda sentence: len(shared[sentence]), default=None)
        if best and len(shared[best]) >= _FEWEST_SHARED_TERMS:
            files.add(place.source)
            del stems_of[best]
            listed = ", ".join(word for stem, word in word_of.items() if stem in shared[best])
            text = f"`{place.symbol or place.source}` shares terms ({listed}) with: “{best.text}”"
            brief.add("Applicable patterns", "bullet", text, [cite_span(hit, 0, len(hit.text)), best.evidence], True)
