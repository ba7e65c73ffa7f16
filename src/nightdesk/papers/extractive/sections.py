"""Picks the sentences of a paper that state its contribution, method, results and limitations."""

import re
from collections.abc import Sequence

from nightdesk.papers.extractive.brief import Sentence, sentences_of
from nightdesk.papers.fulltext.document import Role, unnumbered
from nightdesk.papers.fulltext.passages import Piece

_PROPOSES = re.compile(
    r"\b(?:we (?:\w+ )?(?:propose|introduce|present|develop|describe|study|investigate|frame|argue|show|prove|report)"
    r"|in this (?:paper|work|study|article)|this (?:paper|work|study|article) \w+s\b|here,? we)",
    re.IGNORECASE,
)
_FINDS = re.compile(
    r"\b(?:outperform|achiev|improv|surpass|reduc|we (?:find|found|observe)|results? (?:show|suggest|indicate))",
    re.IGNORECASE,
)
_FIGURE = re.compile(r"\d ?(?:%|×|percent|points?\b|times\b)|(?<!Section )(?<![\w.])\d+\.\d+(?![\d.]*\))")
_FUTURE_WORK = re.compile(r"\b(?:limitations? of (?:our|this)|future (?:work|research)|we (?:leave|plan))", re.I)
_RESOURCES = re.compile(r"\b(?:[GT]PUs?\b|\d+ (?:hours|days)|(?:code|data\w*)\b.{0,80}\b(?:available|released))", re.I)
_SIGNPOST = re.compile(r"\b(?:(?:this|next|following) (?:sub)?section|as follows)|^(?:Table|Figure|Fig\.) ", re.I)
_MOST_METHOD_SECTIONS = 10


class SectionPicker:
    """Each method gives the sentences for one section of a summary, in the paper's order, and none twice."""

    def __init__(self, pieces: Sequence[Piece]) -> None:
        own_work = [piece for piece in pieces if piece.block.role not in ("appendix", "related")]
        every = [sentence for piece in own_work for sentence in sentences_of(piece)]
        self.sentences = [sentence for sentence in every if not _SIGNPOST.search(sentence.text)]
        self._taken: set[str] = set()

    def overview(self) -> list[Sentence]:
        """What the abstract proposes, what it says next, and what it finds."""
        opening = _from_proposal(self._of("abstract") or self.sentences[:8])
        return self._take(opening[:2], 2) + self._take(_findings(opening), 1)

    def contribution(self) -> list[Sentence]:
        """Where the introduction says what the authors propose, or else the rest of the abstract."""
        return self._take([*_from_proposal(self._of("introduction"), or_all=False), *self._of("abstract")], 4)

    def method(self) -> list[tuple[str, list[Sentence]]]:
        """The name and the opening of each of the method's sections."""
        sections: dict[str, list[Sentence]] = {}
        for sentence in self._of("method"):
            sections.setdefault(unnumbered(sentence.piece.block.section or ""), []).append(sentence)
        each = 5 if len(sections) < 3 else 2
        return [(name, self._take(sections[name], each)) for name in list(sections)[:_MOST_METHOD_SECTIONS]]

    def results(self, limit: int) -> list[Sentence]:
        """Findings, those with a figure first. If the overview took the only one, it is better repeated than absent."""
        findings = _findings(self._of("abstract", "introduction", "results", "conclusion"))
        return self._take(findings, limit) or findings[:1]

    def limitations(self) -> list[Sentence]:
        elsewhere = [each for each in self.sentences if _FUTURE_WORK.search(each.text)]
        return self._take([*self._of("limitations"), *elsewhere], 8)

    def considerations(self) -> list[Sentence]:
        return self._take([each for each in self.sentences if _RESOURCES.search(each.text)], 3)

    def value(self) -> list[Sentence]:
        closing = [each for each in self._of("conclusion") if "conclu" in (each.piece.block.section or "").lower()]
        return self._take(_findings(closing) or closing, 2)

    def _of(self, *roles: Role) -> list[Sentence]:
        return [sentence for sentence in self.sentences if sentence.piece.block.role in roles]

    def _take(self, candidates: Sequence[Sentence], limit: int) -> list[Sentence]:
        chosen: list[Sentence] = []
        for sentence in candidates:
            if len(chosen) < limit and sentence.text not in self._taken:
                chosen.append(sentence)
                self._taken.add(sentence.text)
        return sorted(chosen, key=self.sentences.index)


def _from_proposal(sentences: list[Sentence], *, or_all: bool = True) -> list[Sentence]:
    """The sentences from the first in which the authors say what they do."""
    for position, sentence in enumerate(sentences):
        if _PROPOSES.search(sentence.text):
            return sentences[position:]
    return sentences if or_all else []


def _findings(sentences: Sequence[Sentence]) -> list[Sentence]:
    found = [sentence for sentence in sentences if _FINDS.search(sentence.text)]
    return sorted(found, key=lambda sentence: not _FIGURE.search(sentence.text))
