"""What every corpus has in common: passages, where they came from, and read-only tools."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, Protocol

from pydantic import BaseModel

from nightdesk.evidence.kinds import TRAITS, SourceKind, SourceTraits
from nightdesk.text import digest


class Locator(BaseModel, frozen=True):
    """Where text came from, exactly enough to find it again."""

    kind: SourceKind
    source: str
    """code: the path in its repository. web: the URL. file: a local document's path. paper: its id."""
    content_hash: str
    """`digest` of the source's whole text as it was read."""
    title: str | None = None
    url: str | None = None
    """For a paper, the address or file that its text was read from."""
    start: int | None = None
    end: int | None = None
    """First and last line, from 1. Set only if the passage is those lines of the source, unchanged."""
    symbol: str | None = None
    commit: str | None = None
    fetched_at: str | None = None
    version: str | None = None
    section: str | None = None
    page: int | None = None

    @property
    def traits(self) -> SourceTraits:
        return TRAITS[self.kind]

    @property
    def label(self) -> str:
        """A short form for people and prompts, such as `app.py:10-24` or `2303.11366, §4 Experiments`."""
        if self.start is not None:
            return f"{self.source}:{self.start}-{self.end}"
        parts = [self.source, self.section and f"§{self.section}", self.page and f"p. {self.page}"]
        return ", ".join(part for part in parts if part)


class Passage(BaseModel, frozen=True):
    """A verbatim stretch of a source. In a table, each row is one line, `| cell | cell |`, after its header."""

    locator: Locator
    text: str
    score: float = 0

    @property
    def id(self) -> str:
        return "p" + digest(self.locator.label, self.text, length=8)


class Reading(BaseModel):
    """What a survey, a search or a tool found. Only its passages can be cited."""

    passages: list[Passage] = []
    note: str = ""
    """For the model: a listing, an outline, or why there is nothing."""
    problems: list[str] = []
    """Sources that could not be read, for the report's methodology."""


@dataclass(frozen=True)
class Tool:
    """Something a reader may do. `run` takes an `arguments` instance, and refuses by raising InputError."""

    name: str
    description: str
    arguments: type[BaseModel]
    run: Callable[[Any], Awaitable[Reading]]


class Corpus(Protocol):
    """The engine journals every Reading, so a corpus need not be repeatable. It must not block the event loop."""

    async def survey(self, question: str) -> Reading:
        """A first look, for planning: an overview in the note, and the best passages."""

    async def search(self, query: str) -> Reading:
        """The passages that rank for a query, best first. A reader starts from these."""

    def tools(self) -> list[Tool]:
        """All that a reader may call."""

    async def full_text(self, locator: Locator) -> str:
        """The whole text of a source that was read, or "" if it is gone."""
