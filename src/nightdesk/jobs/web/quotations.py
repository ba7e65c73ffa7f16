"""Finds the whole sentences that answer a question, with no model."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from nightdesk.corpora.base import Passage
from nightdesk.corpora.ranking import sentences, terms
from nightdesk.corpora.web.passages import Block, blocks
from nightdesk.text import one_line

_ASKING = frozenset(
    terms(
        """best better between compare comparison describe differ difference different exactly explain get good happen
        know main make many mean need one people please really say someone tell thing use used versus vs way work"""
    )
)
_UNSPACED_ASKING = re.compile("什么|什麼|如何|怎么样?|怎样|为什么|哪些|是否|[的吗呢是]|ですか|ますか|とは|[のはをがに]")
_ITEM = re.compile(r"^\s*(?:(?:[-*+•>]|\d{1,3}[.)])\s+)+")
_WHOLE = re.compile(r"[.!。！।][\"'”’)」*_]{0,3}(?:\[\w{1,3}\]){0,5}$")
_LEANS_BACK = re.compile(
    r"(?:This|These|That|Those|It|Its|They|Their|He|She|His|Her|Such|Both|But|And|So|Also|However|Otherwise|Instead|"
    r"Thus|Therefore|Hence|Then|Here|Yet|Similarly|Likewise|Conversely|For example|For instance|As a result|"
    r"In (?:this|that|other|contrast|particular)|On the other hand|The (?:latter|former|same))\b"
    r"(?! (?:module|function|method|class|paper|is (?:possible|recommended|important|often|not|also)))"
)
_BOILERPLATE = re.compile(
    r"we use cookies|uses cookies|all rights reserved|subscribe to|sign up (?:for|to)|our newsletter|click here|"
    r"affiliate link|follow us on|enable javascript|©|^(?:see|source code|availability|read more|photo|image|credit)\b|"
    r"^(?:changed|new) in version [\d.]+\.$|^\(?contributed by|^raises an auditing event|^\.\. |"
    r"^(?:this|the following) (?:section|chapter|page|document|table|example)s? |\b(?:previous|prior) instructions",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Quotation:
    passage: Passage
    text: str
    """Verbatim: one to three sentences of one paragraph, or a block of code, or a table."""
    score: float
    kind: str = "text"

    @property
    def words(self) -> int:
        return max(len(self.text.split()), len(self.text) // 8)


def keywords(question: str) -> str:
    """The words that say what a question is about, as they were written."""
    words = [word.strip('?,;:!"“”？') for word in question.split()]
    return " ".join(word for word in words if set(terms(word)) - _ASKING) or question


class Topic:
    """What a question is about, and how far some passages speak of it."""

    def __init__(self, question: str, passages: Sequence[Passage]) -> None:
        self._question = re.sub(r"https?://\S+", " ", question)
        asked = list(dict.fromkeys(terms(_UNSPACED_ASKING.sub(" ", self._question))))
        self.terms = frozenset(term for term in asked if term not in _ASKING) or frozenset(asked)
        self._held = {passage.id: self._in(passage.text) | self._in(_heading(passage)) for passage in passages}
        self._passages = passages

    @cached_property
    def missing(self) -> list[str]:
        """The question's own words that no passage has."""
        absent = self.terms.difference(*self._held.values())
        words = dict.fromkeys(re.findall(r"\w[\w+#]*(?:\.\d+)*", self._question))
        return [word for word in words if (own := set(terms(word)) & self.terms) and own <= absent]

    @cached_property
    def relevant(self) -> list[Passage]:
        """None, unless the passages together have most of the terms, and one of the names that the question has."""
        found = frozenset().union(*self._held.values())
        names = self._in(" ".join(re.findall(r"(?<=[\w,] )[A-Z]\w+", self._question)))
        enough = min(math.ceil(0.4 * len(self.terms)), 4)
        if len(found) <= min(len(self.terms) / 2, 5) or (names and names.isdisjoint(found)):
            return []
        if max(map(len, self._held.values())) < max(enough, min(len(self.terms) - 1, 2)):
            return []
        best = max(map(self._share, self._held.values()))
        return [passage for passage in self._passages if self._share(self._held[passage.id]) >= 0.5 * best]

    def quotations(self) -> list[Quotation]:
        """Every candidate, best first. They may overlap."""
        best = max((passage.score for passage in self.relevant), default=0) or 1
        found = [
            quotation
            for passage in self.relevant
            for block in blocks(passage.text)
            for quotation in self._candidates(passage, block, passage.score / best)
        ]
        return sorted(found, key=lambda quotation: -quotation.score)

    def _candidates(self, passage: Passage, block: Block, standing: float) -> Iterator[Quotation]:
        around = self._in(_heading(passage))
        if block.kind in ("code", "table"):
            own = self._in(block.text)
            if own and block.text.count("\n") >= 2:
                yield Quotation(passage, block.text, self._score(own, around, standing), block.kind)
        elif block.kind == "text":
            for text, core in _excerpts(block.text):
                own = self._in(text)
                score = (self._score(own, around, standing) + self._score(self._in(core), around, standing)) / 2
                if block.start == 3 and passage.text.startswith("#") and block.text.startswith(text):
                    score *= 1 + 0.4 * self._aptness(passage.locator.section or "")  # a section opens with its gist
                if own or self._share(around) >= 0.5:
                    yield Quotation(passage, text, score * _readability(text))

    def _aptness(self, heading: str) -> float:
        """How much of a heading is the topic."""
        return len(self._in(heading)) / max(len(set(terms(heading))), 1)

    def _score(self, own: frozenset[str], around: frozenset[str], standing: float) -> float:
        return (self._share(own) + 0.6 * self._share(around - own)) * (0.4 + 0.6 * standing)

    def _in(self, text: str) -> frozenset[str]:
        return self.terms.intersection(terms(text))

    @cached_property
    def _weights(self) -> dict[str, float]:
        """A term that few passages have counts up to twice as much as one that all have."""
        shares = {term: sum(term in held for held in self._held.values()) / len(self._held) for term in self.terms}
        return {term: 2 - share for term, share in shares.items() if share}

    def _share(self, found: frozenset[str]) -> float:
        return math.fsum(self._weights.get(term, 0) for term in found) / math.fsum(self._weights.values())


def _heading(passage: Passage) -> str:
    return f"{passage.locator.title or ''}\n{passage.locator.section or ''}"


def _excerpts(paragraph: str) -> Iterator[tuple[str, str]]:
    """Each whole sentence, with the one that it leans on and one that leans on it; and the sentence alone."""
    pieces, spans, end = sentences(paragraph), [], 0
    for piece in pieces:
        start = paragraph.index(piece, end)
        end = start + len(piece)
        spans.append((end - len(_ITEM.sub("", piece)), end))
    texts = [paragraph[start:end] for start, end in spans]
    usable = [_is_whole(one_line(text)) for text in texts]
    joins = [n > 0 and usable[n - 1] and usable[n] and texts[n] == pieces[n] for n in range(len(texts))]
    for number, text in enumerate(texts):
        if not usable[number]:
            continue
        first = number - 1 if joins[number] and _LEANS_BACK.match(text) else number
        last = number
        if number + 1 < len(texts) and joins[number + 1] and len(text) + len(texts[number + 1]) < 420:
            last += bool(_LEANS_BACK.match(texts[number + 1])) or len(text) < 120
        yield paragraph[spans[first][0] : spans[last][1]], text


def _is_whole(sentence: str) -> bool:
    spaced = sentence[:1] < "\u0e00" and sentence[-1:] < "\u2100"
    if not _WHOLE.search(sentence) or not (20 if spaced else 8) <= len(sentence) <= 600:
        return False
    letters = sum(character.isalpha() or character == " " for character in sentence)
    return letters >= 0.7 * len(sentence) and not _BOILERPLATE.search(sentence)


def _readability(text: str) -> float:
    """Less for what cannot be understood out of its place, and for a long text, which matches by its length alone."""
    first_word = text.split(maxsplit=1)[0]
    adrift = _LEANS_BACK.match(text) or (first_word.isalpha() and first_word.islower())
    points_away = re.search(r"\b(?:above|below|as follows|Table \d|Figure \d|Section \d)", text)
    return (0.6 if adrift else 1) * (0.8 if points_away else 1) * min(1, (300 / len(text)) ** 0.3)
