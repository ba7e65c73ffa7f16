"""Ranks passages for a query with no model, and splits text into sentences, in any script."""

import math
import threading
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import pairwise

import regex

from nightdesk.evidence.sources import Passage
from nightdesk.language.terms import ENGLISH, language_of, question_terms, terms

_SENTENCE_END = regex.compile(
    r"(?<!\s)[.!?]{1,3}[\"'”’)\]]{0,3}(?:\[\w{1,3}\]){0,5}(?=\s)"
    r"|[。！？।][」』”）]?|\n[ \t]*+(?=\n|[-*•|] |\d{1,3}[.)] )"
)
_ABBREVIATION = regex.compile(
    r"(?:\b(?:\p{Lu}|(?:\p{L}\.)+\p{L}|Mrs?|Ms|Dr|Prof|St|Jr|Sr|Inc|Ltd|No|[Vv]ol|[Ff]igs?|[Ee]qs?|[Ss]ec|"
    r"al|vs|cf|pp|approx|bzw|ca|ggf|inkl|vgl|Nr|Abs|Art|Mme|Sra?|Jan|Feb|Aug|Sept?|Oct|Nov|Dec)|^\s*\d{1,3})\.$"
)
_NEXT_WORD = regex.compile(r"\s*+(\S{1,40})")

_SAMPLE = 20  # passages that tell the language of them all
_K1, _B = 1.2, 0.6
_HEADING_WEIGHT = 0.5
_PHRASE_WEIGHT = 0.3
_LEAST_WEIGHT = 0.5  # among pages found for a subject, its name is in every passage and must still count


class PassageIndex:
    """BM25 over passages, for several queries. The passages' words are stemmed in the language of each query."""

    def __init__(self, passages: Iterable[Passage] = ()) -> None:
        self.passages = list(passages)
        self._by_language: dict[str, _TermCounts] = {}
        self._lock = threading.Lock()

    def add(self, passages: Iterable[Passage]) -> None:
        self.passages += passages

    def language_for(self, query: str) -> str:
        """The query's language or, for bare keywords, that of the passages."""
        sample = self.passages[:: len(self.passages) // _SAMPLE + 1]
        return language_of(query, default=language_of(" ".join(passage.text[:250] for passage in sample)))

    def holders(self, term: str, language: str = ENGLISH) -> list[Passage]:
        """The passages that have a term."""
        return [self.passages[number] for number in self._counts(language).holders(term)]

    def rank(self, query: str, limit: int | None = None) -> list[Passage]:
        language = self.language_for(query)
        scores = self._counts(language).scores(question_terms(query, language))
        best = sorted((number for number, score in enumerate(scores) if score > 0), key=lambda n: -scores[n])
        return [self.passages[n].model_copy(update={"score": round(scores[n], 4)}) for n in best[:limit]]

    def _counts(self, language: str) -> "_TermCounts":
        with self._lock:
            counts = self._by_language.setdefault(language, _TermCounts(language))
            counts.catch_up(self.passages)
        return counts


class _TermCounts:
    """Each passage's terms, in one language. A title or section that matches counts extra, as do words in order."""

    def __init__(self, language: str) -> None:
        self._language = language
        self._headings: list[list[str]] = []
        self._words: list[list[str]] = []
        self._counts: list[Counter[str]] = []
        self._total_length = 0

    def catch_up(self, passages: list[Passage]) -> None:
        """Counts the passages that were added since the last time."""
        for passage in passages[len(self._counts) :]:
            heading = terms(f"{passage.locator.title or ''}\n{passage.locator.section or ''}", self._language)
            words = heading + terms(passage.text, self._language)
            self._headings.append(heading)
            self._words.append(words)
            self._counts.append(Counter(words))
            self._total_length += len(words)

    def holders(self, term: str) -> list[int]:
        return [number for number, counts in enumerate(self._counts) if term in counts]

    def scores(self, asked: list[str]) -> list[float]:
        total = len(self._counts)
        weights = {term: max(rarity(len(self.holders(term)), total), _LEAST_WEIGHT) for term in asked}
        phrases = set(pairwise(asked))
        return [self._score(number, weights, phrases) for number in range(total)]

    def _score(self, number: int, weights: dict[str, float], phrases: set[tuple[str, str]]) -> float:
        counts, words, heading = self._counts[number], self._words[number], set(self._headings[number])
        shared = [term for term in weights if term in counts]
        if not shared:
            return 0
        relative_length = len(words) * len(self._counts) / self._total_length
        score = sum(weights[term] * saturation(counts[term], relative_length) for term in shared)
        if named := [term for term in shared if term in heading]:
            score += _HEADING_WEIGHT * sum(weights[term] for term in named) * len(named) / len(heading)
        if len(shared) > 1:
            in_order = sorted(phrases.intersection(pairwise(words)))
            score += _PHRASE_WEIGHT * sum(min(weights[first], weights[second]) for first, second in in_order)
        return score


def rarity(holders: int, total: int) -> float:
    """BM25's inverse document frequency."""
    return math.log(1 + (total - holders + 0.5) / (holders + 0.5))


def saturation(occurrences: int, relative_length: float) -> float:
    """BM25's term frequency: each repeat adds less, and a long text needs more."""
    return occurrences * (_K1 + 1) / (occurrences + _K1 * (1 - _B + _B * relative_length))


def rank(query: str, passages: Sequence[Passage], limit: int | None = None) -> list[Passage]:
    """The passages that share a term with the query, best first, with their scores set. Ties keep their order."""
    return PassageIndex(passages).rank(query, limit)


def sentences(text: str) -> list[str]:
    """Each sentence, verbatim. A blank line, a list item or a table row ends one; a mere line end does not."""
    found, start = [], 0
    for match in _SENTENCE_END.finditer(text):
        if match[0][0] in ".!?" and _goes_on(text, start, match.end()):
            continue
        found.append(text[start : match.end()])
        start = match.end()
    return [sentence for piece in (*found, text[start:]) if (sentence := piece.strip())]


def _goes_on(text: str, start: int, end: int) -> bool:
    following = _NEXT_WORD.match(text, end)
    word = following[1].rstrip(",.;:") if following else ""
    is_plain_word = word.isalpha() and word.islower()  # `iPhone` and `os.walk()` may start a sentence
    return is_plain_word or bool(_ABBREVIATION.search(text[max(start, end - 12) : end]))
