"""Ranks passages for a query with no model, and splits text into words and sentences, in any script."""

import math
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import pairwise

import regex
import Stemmer

from nightdesk.evidence.sources import Passage

STOP_WORDS = frozenset(
    """a about after all also am an and any are as at be because been before being between both but by can could did do
    does doing during each for from had has have having he her here him his how i if in into is it its me might more
    most much must my of on or other our s shall she should so some such t than that the their them then there these
    they this those to too us very was we were what when where whether which while who whom whose why will with would
    you your""".split()  # noqa: SIM905
)
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ー"
_WORD = regex.compile(
    rf"(?V1)([{_UNSPACED}]+)|(\d++(?:\.\d++)++|[cf]#|c\+\+|[[\p{{L}}\p{{M}}\p{{N}}]--[{_UNSPACED}]]+)"
)
_ACCENT = regex.compile("[\u0300-\u036f\u00ad]")
_SENTENCE_END = regex.compile(
    r"(?<!\s)[.!?]{1,3}[\"'”’)\]]{0,3}(?:\[\w{1,3}\]){0,5}(?=\s)"
    r"|[。！？।][」』”）]?|\n[ \t]*+(?=\n|[-*•|] |\d{1,3}[.)] )"
)
_ABBREVIATION = regex.compile(
    r"(?:\b(?:\p{Lu}|(?:\p{L}\.)+\p{L}|Mrs?|Ms|Dr|Prof|St|Jr|Sr|Inc|Ltd|No|[Vv]ol|[Ff]igs?|[Ee]qs?|[Ss]ec|"
    r"al|vs|cf|pp|approx|Jan|Feb|Aug|Sept?|Oct|Nov|Dec)|^\s*\d{1,3})\.$"
)
_NEXT_WORD = regex.compile(r"\s*+(\S{1,40})")

_K1, _B = 1.2, 0.6
_HEADING_WEIGHT = 0.5
_PHRASE_WEIGHT = 0.3
_LEAST_WEIGHT = 0.5  # among pages found for a subject, its name is in every passage and must still count


def fold(text: str) -> str:
    """Without letter case, accents or ligatures."""
    if text.isascii():
        return text.lower()
    return unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFKD", text))).casefold()


def terms(text: str) -> list[str]:
    """The stemmed words that carry meaning. Scripts without spaces give pairs of characters."""
    found: list[str] = []
    for unspaced, word in _WORD.findall(fold(text)):
        if unspaced:
            found += [first + second for first, second in pairwise(unspaced)] or [unspaced]
        elif word not in STOP_WORDS:
            found.append(_stem(word[:60]))
    return found


@lru_cache(maxsize=2**17)
def _stem(word: str) -> str:
    return str(Stemmer.Stemmer("english", 0).stemWord(word))  # a stemmer may not be shared between threads


class PassageIndex:
    """BM25 over passages, for several queries. A title or section that matches counts extra, as do words in order."""

    def __init__(self, passages: Iterable[Passage] = ()) -> None:
        self.passages: list[Passage] = []
        self._headings: list[list[str]] = []
        self._words: list[list[str]] = []
        self._counts: list[Counter[str]] = []
        self.add(passages)

    def add(self, passages: Iterable[Passage]) -> None:
        for passage in passages:
            self.passages.append(passage)
            self._headings.append(terms(f"{passage.locator.title or ''}\n{passage.locator.section or ''}"))
            self._words.append(self._headings[-1] + terms(passage.text))
            self._counts.append(Counter(self._words[-1]))
        self._mean_length = sum(map(len, self._words)) / max(len(self._words), 1)

    def holders(self, term: str) -> list[Passage]:
        return [passage for passage, counts in zip(self.passages, self._counts, strict=True) if term in counts]

    def weights(self, query: str) -> dict[str, float]:
        """How telling each of a query's terms is: the rarer here, the more."""
        total = len(self.passages)
        return {term: max(rarity(len(self.holders(term)), total), _LEAST_WEIGHT) for term in terms(query)}

    def rank(self, query: str, limit: int | None = None) -> list[Passage]:
        weights, phrases = self.weights(query), set(pairwise(terms(query)))
        scores = [self._score(number, weights, phrases) for number in range(len(self.passages))]
        best = sorted((number for number, score in enumerate(scores) if score > 0), key=lambda n: -scores[n])
        return [self.passages[n].model_copy(update={"score": round(scores[n], 4)}) for n in best[:limit]]

    def _score(self, number: int, weights: dict[str, float], phrases: set[tuple[str, str]]) -> float:
        counts, words, heading = self._counts[number], self._words[number], set(self._headings[number])
        shared = [term for term in weights if term in counts]
        if not shared:
            return 0
        score = sum(weights[term] * saturation(counts[term], len(words) / self._mean_length) for term in shared)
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
