"""The sources that a run has read, cut into passages and ready to rank."""

import re
import threading
from collections import Counter
from collections.abc import Container

from nightdesk.documents.extracted import Extracted
from nightdesk.documents.passages import split_passages
from nightdesk.documents.ranking import PassageIndex, rarity
from nightdesk.evidence.sources import Locator, Passage
from nightdesk.language.terms import question_terms
from nightdesk.text import digest
from nightdesk.web.sources.variety import varied

_CAMEL_CASE_JOINT = re.compile(r"(?<=[a-z]{3})(?=[A-Z][a-z]{2})")  # prose calls a `TaskGroup` a task group
_LEAST_SHARE_OF_BEST = 0.3
"""The share of the best passage's score below which a passage costs more to read than it gives."""
_UNSEEN_PASSAGES = 50
"""Added to those read when terms are weighed, since a few notes say little about which words are rare."""


def passages_of(source: str, document: Extracted, fetched_at: str | None = None) -> list[Passage]:
    """A document's passages. A web page has a `fetched_at`, and a file has none."""
    locator = Locator(
        kind="web" if fetched_at else "file",
        source=source,
        content_hash=digest(document.text),
        title=document.title or None,
        fetched_at=fetched_at,
    )
    return split_passages(document, locator)


class Collection:
    """The documents that were read, with an index of their passages. Its methods block, and are thread-safe."""

    def __init__(self) -> None:
        self.documents: dict[str, Extracted] = {}
        self.passages: dict[str, list[Passage]] = {}
        """By source, in order."""
        self._index, self._lock = PassageIndex(), threading.Lock()

    def add(self, source: str, document: Extracted, fetched_at: str | None = None) -> None:
        """Adds a document, unless it is here already."""
        with self._lock:
            if source not in self.documents:
                self.passages[source] = passages_of(source, document, fetched_at)
                self.documents[source] = document
                self._index.add(self.passages[source])

    def best(self, query: str, limit: int, *, sources: int, among: Container[str] | None = None) -> list[Passage]:
        """The passages that rank, without near-duplicates, from at most that many sources."""
        for word in query.split():
            if _CAMEL_CASE_JOINT.search(word):
                query += " " + _CAMEL_CASE_JOINT.sub(" ", word)
        with self._lock:
            ranked = self._index.rank(query)
        if among is not None:
            ranked = [passage for passage in ranked if passage.locator.source in among]
        strong = [
            passage for passage in ranked[: 20 * limit] if passage.score >= _LEAST_SHARE_OF_BEST * ranked[0].score
        ]
        chosen = varied(strong, limit)
        leading = list(dict.fromkeys(passage.locator.source for passage in chosen))[:sources]
        return [passage for passage in chosen if passage.locator.source in leading]

    def weigh(self, question: str) -> tuple[str, dict[str, float]]:
        """The question's language, and how telling each of its terms is: the rarer in these documents, the more."""
        with self._lock:
            language = self._index.language_for(question)
            total = len(self._index.passages) + _UNSEEN_PASSAGES
            asked = question_terms(question, language)
            return language, {term: rarity(len(self._index.holders(term, language)), total) for term in asked}

    def overview(self, limit: int, among: list[str]) -> list[Passage]:
        """Of each source in turn: its opening, the openings of its sections, and then the rest, early ones first."""
        scored = []
        for source in among:
            earlier_in_section: Counter[str | None] = Counter()
            for earlier, passage in enumerate(self.passages.get(source, [])):
                score = (1 + earlier) ** -0.15 * (1 + earlier_in_section[passage.locator.section]) ** -0.3
                scored.append(passage.model_copy(update={"score": round(score, 4)}))
                earlier_in_section[passage.locator.section] += 1
        return varied(scored, limit)

    def section(self, source: str, name: str) -> list[Passage]:
        """The passages under a heading, with its subsections, or those of a page, slide, sheet or cell."""
        wanted = name.strip(" §#`").casefold()
        found: list[Passage] = []
        open_level = None
        for passage in self.passages[source]:
            level = _heading_level(passage)
            if wanted in _names(passage):
                found.append(passage)
                open_level = level or open_level
            elif open_level and (level is None or level > open_level):
                found.append(passage)
            else:
                open_level = None
        return found


def _heading_level(passage: Passage) -> int | None:
    """The level of the heading that the passage starts with, if it does."""
    marks = re.match(r"(#{1,6}) ", passage.text)
    return len(marks[1]) if marks else None


def _names(passage: Passage) -> set[str]:
    """What a reader may call a passage's part of its document."""
    locator = passage.locator
    names = {locator.section, locator.place, (locator.place or "").partition(", row")[0]}
    names |= {entry for _, entry in passage.entry_starts}
    if locator.page:
        names |= {str(locator.page), f"p. {locator.page}", f"page {locator.page}"}
    return {name.strip("`").casefold() for name in names if name}
