"""The extractive answer: the sentences and tables of the papers held that come nearest to the question."""

import asyncio
from collections.abc import Sequence

from nightdesk.documents.ranking import rarity, terms
from nightdesk.engine.extractive import ExtractiveWriter
from nightdesk.engine.job import Job
from nightdesk.engine.records import Gathered, Subtask
from nightdesk.evidence.claims import Claim, Kind
from nightdesk.evidence.quotes import Evidence, cite_span
from nightdesk.papers.extractive.sentences import Sentence, is_alike, sentences_of
from nightdesk.papers.fulltext.held_corpus import HeldPapers
from nightdesk.papers.fulltext.passages import Piece, subjects_of

_IN_THE_ANSWER, _FROM_A_PAPER, _MOST_PAPERS = 3, 4, 6
_ASKING = frozenset(terms("paper papers author authors use used say tell describe mention discuss many main well work"))
_DETAIL = "What the papers say"


class AnswerQuoter(ExtractiveWriter):
    def __init__(self, job: Job, papers: HeldPapers) -> None:
        super().__init__(job)
        self._papers = papers

    async def gather(self, subtask: Subtask) -> Gathered:
        question = self.run.request.question
        pieces = await asyncio.to_thread(self._papers.ranked, question, 40)
        gathered = Gathered(subtask=subtask, searches=[question], examined=[each.passage.locator for each in pieces])

        def add(section: str, kind: Kind, text: str, *evidence: Evidence) -> None:
            gathered.evidence += evidence
            gathered.findings.append(Claim(section=section, kind=kind, text=text, cites=[each.id for each in evidence]))

        best = _nearest(question, pieces)
        firsts = {_title(sentence.piece): sentence for sentence in reversed(best)}.values()
        leading = sorted(best, key=lambda sentence: sentence not in firsts)[:_IN_THE_ANSWER]
        rest = [sentence for sentence in best if sentence not in leading]
        for sentence in leading:
            add("Answer", "bullet", f"{_title(sentence.piece)} — “{sentence.text}”", sentence.evidence)
        for title in list(dict.fromkeys(_title(sentence.piece) for sentence in best))[:_MOST_PAPERS]:
            add(_DETAIL, "heading", title)
            for sentence in [each for each in rest if _title(each.piece) == title][:_FROM_A_PAPER]:
                add(_DETAIL, "bullet", f"“{sentence.text}”", sentence.evidence)
            for table in [each for each in pieces[:8] if each.block.kind == "table" and _title(each) == title][:1]:
                text = table.passage.text
                start = text.index("\n| ") + 1 if table.block.caption else 0
                add(_DETAIL, "excerpt", text[:start].strip(), cite_span(table.passage, start, len(text)))
        return gathered


def _nearest(question: str, pieces: Sequence[Piece]) -> list[Sentence]:
    """Best first, and none if no passage has half of the question's terms. A synonym or a heading may stand for one."""
    asked = set(terms(question)) - _ASKING
    synonyms = {term: set(terms(words)) for words, _ in subjects_of(question) for term in terms(words)}

    def found_in(text: str) -> set[str]:
        present = set(terms(text))
        return {term for term in asked if synonyms.get(term, {term}) & present}

    around = {piece: found_in(" ".join([_title(piece), *piece.block.headings])) for piece in pieces}
    held = {piece: around[piece] | found_in(piece.passage.text) for piece in pieces}
    if max(map(len, held.values()), default=0) < min(len(asked) // 2 + 1, 4):
        return []
    weight = {term: 0.5 + rarity(sum(term in each for each in held.values()), len(held)) for term in asked}
    top = max(piece.passage.score for piece in pieces)
    worth: dict[Sentence, float] = {}
    for piece in pieces:
        for sentence in sentences_of(piece):
            own = found_in(sentence.text)
            matched = sum(weight[term] * (1 if term in own else 0.6) for term in sorted(own | around[piece]))
            worth[sentence] = matched * sentence.clarity**0.5 * piece.passage.score / top
    floor = 0.35 * max(worth.values(), default=0)
    chosen: list[Sentence] = []
    for sentence in sorted((each for each in worth if worth[each] > floor), key=lambda each: -worth[each])[:60]:
        if not any(is_alike(sentence, other) for other in chosen):
            chosen.append(sentence)
    return chosen


def _title(piece: Piece) -> str:
    return piece.passage.locator.title or piece.passage.locator.source
