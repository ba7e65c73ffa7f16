"""The sources that a run has read, cut into passages and ready to rank."""

import re
import threading
from collections import Counter
from collections.abc import Container
from dataclasses import dataclass

from nightdesk.documents.extract import Extracted
from nightdesk.documents.passages import split_passages
from nightdesk.documents.ranking import PassageIndex, terms
from nightdesk.evidence.sources import Locator, Passage
from nightdesk.text import digest
from nightdesk.web.sources.variety import varied

_CAMEL_CASE_JOINT = re.compile(r"(?<=[a-z]{3})(?=[A-Z][a-z]{2})")  # prose calls a `TaskGroup` a task group
_LEAST_SHARE_OF_BEST = 0.3
"""The share of the best passage's score below which a passage costs more to read than it gives."""


@dataclass(frozen=True)
class Matches:
    """The passages that rank for a query, and how common its terms are in all that was read."""

    passages: list[Passage]
    holders: dict[str, list[str]]
    """For each term, the source of every passage that has it."""
    total: int


class Collection:
    """The documents that were read, with an index of their passages. Its methods block, and are thread-safe."""

    def __init__(self) -> None:
        self.documents: dict[str, Extracted] = {}
        self._index, self._lock = PassageIndex(), threading.Lock()

    def add(self, source: str, document: Extracted, fetched_at: str | None = None) -> None:
        """Adds a document, unless it is here already. A web page has a `fetched_at`, and a file has none."""
        locator = Locator(
            kind="web" if fetched_at else "file",
            source=source,
            content_hash=digest(document.text),
            title=document.title or None,
            fetched_at=fetched_at,
        )
        with self._lock:
            if source not in self.documents:
                self.documents[source] = document
                self._index.add(split_passages(document, locator))

    def best(self, query: str, limit: int, *, sources: int, among: Container[str] | None = None) -> list[Passage]:
        """The passages that rank, without near-duplicates, from at most that many sources."""
        for word in query.split():
            if _CAMEL_CASE_JOINT.search(word):
                query += " " + _CAMEL_CASE_JOINT.sub(" ", word)
        with self._lock:
            ranked = [
                passage for passage in self._index.rank(query) if among is None or passage.locator.source in among
            ]
        leading = list(dict.fromkeys(passage.locator.source for passage in ranked))[:sources]
        strong = [passage for passage in ranked if passage.score >= _LEAST_SHARE_OF_BEST * ranked[0].score]
        return varied((passage for passage in strong[: 20 * limit] if passage.locator.source in leading), limit)

    def matches(self, query: str, limit: int, *, sources: int) -> Matches:
        with self._lock:
            holders = {term: [each.locator.source for each in self._index.holders(term)] for term in terms(query)}
        return Matches(self.best(query, limit, sources=sources), holders, len(self._index.passages))

    def overview(self, limit: int, among: Container[str]) -> list[Passage]:
        """Of each source in turn: its opening, the openings of its sections, and then the rest, early ones first."""
        with self._lock:
            passages = [passage for passage in self._index.passages if passage.locator.source in among]
        before: Counter[object] = Counter()
        scored = []
        for passage in passages:
            source, section = passage.locator.source, (passage.locator.source, passage.locator.section)
            score = (1 + before[source]) ** -0.15 * (1 + before[section]) ** -0.3
            scored.append(passage.model_copy(update={"score": round(score, 4)}))
            before.update([source, section])
        return varied(scored, limit)

    def section(self, source: str, name: str, limit: int) -> list[Passage]:
        """The passages under a heading, or on a page given by its number, in order."""
        wanted = name.strip(" §#").casefold().removeprefix("p. ")
        with self._lock:
            own = [passage for passage in self._index.passages if passage.locator.source == source]
        return [p for p in own if wanted in ((p.locator.section or "").casefold(), str(p.locator.page))][:limit]
