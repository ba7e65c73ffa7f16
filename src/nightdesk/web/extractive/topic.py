"""What a question is about, and how much of that a text covers."""

import re
from dataclasses import dataclass

from nightdesk.evidence.sources import Locator, Passage
from nightdesk.language.terms import question_terms, terms
from nightdesk.web.sources.collection import Collection
from nightdesk.web.sources.framing import URL

_ASKING = re.compile(
    r"\b(?:how (?:long|often|many|old|far|big|large)|differ\w*|compar\w*|versus|vs|happen\w*|explain)\b", re.IGNORECASE
)
"""Words that say what kind of answer is wanted, and that the answer itself does not use."""
_NAME = re.compile(r"[A-Z\d_]")


@dataclass(frozen=True)
class Topic:
    text: str
    language: str
    weights: dict[str, float]
    """How telling each of its terms is."""

    @classmethod
    def of(cls, question: str, collection: Collection) -> "Topic":
        text = _ASKING.sub(" ", URL.sub(" ", question))
        return cls(text, *collection.weigh(text))

    def coverage(self, text: str, locator: Locator) -> float:
        """The share of the topic, by weight, that is in a text or in the title and heading above it."""
        found = self._terms(text, locator)
        covered = sum(weight for term, weight in self.weights.items() if term in found)
        return covered / sum(self.weights.values()) if covered else 0

    def missing_words(self, passages: list[Passage]) -> list[str]:
        """The question's words that none of these passages has, as they were written."""
        found = {term for passage in passages for term in self._terms(passage.text, passage.locator)}
        words = [word.strip(".,;:!?¿¡？()\"'“”«»") for word in self.text.split()]
        return [word for word in dict.fromkeys(words) if not found.issuperset(question_terms(word, self.language))]

    def is_name(self, word: str) -> bool:
        """Whether a word of the question names one thing, as `DuckDB`, `Oslo` and `2019` do."""
        starts_sentence = re.search(rf"(?:^\W*|[.?!] ){re.escape(word)}", self.text)
        return bool(_NAME.search(word[1:] if starts_sentence else word))

    def _terms(self, text: str, locator: Locator) -> set[str]:
        return set(terms(f"{locator.title or ''}\n{locator.section or ''}\n{text}", self.language))
