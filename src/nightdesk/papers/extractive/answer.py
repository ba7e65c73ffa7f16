"""The extractive answer: the sentences and the table of the papers held that come nearest to the question."""

import asyncio
import re
from collections.abc import Sequence

from nightdesk.documents.ranking import rarity
from nightdesk.engine.extractive import ExtractiveWriter
from nightdesk.engine.job import Job
from nightdesk.engine.records import Draft, Gathered, Progress, Subtask
from nightdesk.evidence.quotes import cite_span
from nightdesk.language.terms import language_of, question_terms, terms
from nightdesk.papers.extractive.brief import PaperBrief, Sentence, sentences_of
from nightdesk.papers.fulltext.document import Document
from nightdesk.papers.fulltext.held_corpus import HeldPapers, rank_across
from nightdesk.papers.fulltext.passages import Piece, subjects_of
from nightdesk.papers.metadata import titles
from nightdesk.text import one_line

_PASSAGES = 30
_MOST_QUOTES = 10
_TABLE_WITHIN = 5
_ENOUGH_FOR_A_BRIEF = 0.25
"""The share of the question that one passage must have. To count as an answer, it must have all of it."""
_ASKING = "paper papers author authors use used say tell describe mention discuss many much main well work kind get not"
_NAME = re.compile(r"(?<=[a-z,] )[A-Z][\w-]*(?: [A-Z][\w-]*)+")
"""Several capitalised words in mid-sentence, such as "Penn Treebank"."""


class AnswerQuoter(ExtractiveWriter):
    def __init__(self, job: Job, papers: HeldPapers) -> None:
        super().__init__(job)
        self._papers = papers

    async def gather(self, subtask: Subtask) -> Gathered:
        brief = await asyncio.to_thread(self._quote)
        return Gathered(
            subtask=subtask,
            findings=brief.claims,
            evidence=list(brief.evidence.values()),
            examined=[each.locator for each in brief.evidence.values()],
            searches=[self.run.request.question],
            answered=brief.answers,
        )

    async def write(self, progress: Progress) -> Draft:
        doubt = "No one passage has all the key words of the question, so these may not answer it."
        shortfalls = [] if all(gathered.answered for gathered in progress.gathered) else [doubt]
        return Draft(claims=progress.findings, shortfalls=shortfalls, own_outline=True)

    def _quote(self) -> PaperBrief:
        """A follow-up is put to the earlier report's papers first."""
        question, parent = self.run.request.question, self.run.parent
        if parent:
            sources = {locator.source for locator in parent.sources}
            cited = [each for each in self._papers.papers.values() if each.source in sources]
            brief = quote_answer(question, HeldPapers(self.run.project, cited).nearest(question))
            if brief.claims:
                return brief
        return quote_answer(question, self._papers.nearest(question))


class QuestionTerms:
    """The question's key words, each weighted by how rare it is among some passages. A synonym may stand for one."""

    def __init__(self, question: str, pieces: Sequence[Piece]) -> None:
        self._language = language_of(question)
        asked = set(question_terms(question, self._language)) - set(terms(_ASKING))
        synonyms = {term: set(terms(words)) for words, _ in subjects_of(question) for term in terms(words)}
        self._spellings = {term: synonyms.get(term, {term}) for term in sorted(asked)}
        self._held = {piece: self._found_in(_with_title_and_headings(piece)) for piece in pieces}
        holders = {term: sum(term in found for found in self._held.values()) for term in self._spellings}
        self._weights = {term: 0.5 + rarity(number, len(pieces)) for term, number in holders.items()}

    def best_share(self) -> float:
        """The most of the question that any one passage has, with its title and headings, from 0 to 1."""
        best = max(map(self._weight_of, self._held.values()), default=0)
        return best / sum(self._weights.values()) if best else 0

    def score(self, sentence: Sentence) -> float:
        return self._weight_of(self._found_in(sentence.text)) * sentence.piece.passage.score

    def _found_in(self, text: str) -> set[str]:
        present = set(terms(text, self._language))
        return {term for term, spellings in self._spellings.items() if spellings & present}

    def _weight_of(self, found: set[str]) -> float:
        return sum(weight for term, weight in self._weights.items() if term in found)


def quote_answer(question: str, documents: Sequence[Document]) -> PaperBrief:
    """The best sentence in its whole passage, then the next best. There are none if no passage is near enough."""
    pieces = rank_across(documents, question, _PASSAGES)
    share = QuestionTerms(question, pieces).best_share()
    if share < _ENOUGH_FOR_A_BRIEF:
        return PaperBrief()
    brief = PaperBrief(answers=share == 1 and _has_every_name(question, pieces))
    ranked = best_sentences(question, pieces)
    if ranked:
        best = ranked[0].piece
        brief.add("", "excerpt", f"From **{_name(best)}**:", [cite_span(best.passage, 0, len(best.passage.text))])
        others = {sentence.text: sentence for sentence in ranked if sentence.text not in best.passage.text}
        for sentence in list(others.values())[:_MOST_QUOTES]:
            brief.quote("More passages", "bullet", [sentence], f"**{_name(sentence.piece)}:** ")
    if table := next((piece for piece in pieces[:_TABLE_WITHIN] if piece.block.kind == "table"), None):
        text = table.passage.text
        start = text.index("\n| ") + 1 if table.block.caption else 0
        caption = f"**{_name(table)}:** {text[:start]}".strip()
        brief.add("The nearest table", "excerpt", caption, [cite_span(table.passage, start, len(text))])
    return brief


def _has_every_name(question: str, pieces: Sequence[Piece]) -> bool:
    """Whether each name of several words occurs as a phrase. Its words alone may be common ones, or be dropped."""
    text = _as_phrase(" ".join(map(_with_title_and_headings, pieces)))
    return all(_as_phrase(name) in text for name in _NAME.findall(question))


def _as_phrase(text: str) -> str:
    return " ".join(re.findall(r"\w+", text.casefold()))


def best_sentences(question: str, pieces: Sequence[Piece]) -> list[Sentence]:
    """The sentences of the ranked passages that have something of the question, best first."""
    asked = QuestionTerms(question, pieces)
    scores = {sentence: asked.score(sentence) for piece in pieces for sentence in sentences_of(piece)}
    floor = 0.3 * max(scores.values(), default=0)
    return sorted((each for each in scores if scores[each] > floor), key=lambda each: -scores[each])


def _with_title_and_headings(piece: Piece) -> str:
    return " ".join([_title(piece), *piece.block.headings, piece.passage.text])


def _title(piece: Piece) -> str:
    return piece.passage.locator.title or piece.passage.locator.source


def _name(piece: Piece) -> str:
    return (titles.short_name(_title(piece)) or one_line(_title(piece), 150)).replace("*", "")
