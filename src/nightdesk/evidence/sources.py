"""What every corpus has in common: passages, where they came from, and read-only tools."""

import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, Literal, Protocol

from pydantic import BaseModel

from nightdesk.evidence.kinds import TRAITS, SourceKind, SourceTraits
from nightdesk.text import count, digest


class Locator(BaseModel, frozen=True):
    """Where text came from, exactly enough to find it again."""

    kind: SourceKind
    source: str
    """code: the path in its repository. web: the URL. file: a local document's path. paper: its id.
    commit: its full hash. search: its scope."""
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
    date: str | None = None
    """When a commit was written, which its diff does not say."""
    fetched_at: str | None = None
    version: str | None = None
    section: str | None = None
    """The heading above the text, or its entry. For a commit, the path of the file whose change this is."""
    page: int | None = None
    last_page: int | None = None
    """Set if a quote runs on to a later page."""
    place: str | None = None
    """Where lines and pages say nothing to people: "slide 3", "sheet Costs, row 12" or "cell 7"."""
    repo: str | None = None
    """Its repository, as a path from the project or a URL, where a report has several."""
    permalink: str | None = None
    """An address that anyone can open, in which `{start}` and `{end}` stand for the lines."""
    ocr: bool = False
    """The text was recognised from a scan, so it may have errors."""

    @property
    def traits(self) -> SourceTraits:
        return TRAITS[self.kind]

    @property
    def label(self) -> str:
        """A short form for people and prompts, such as `app.py:10-24` or `2303.11366, §4 Experiments`."""
        if self.traits.is_commit:
            since, _, end = self.name.partition("..")
            change = f"uncommitted changes since {since}" if end == "worktree" else f"commit {self.name}"
            return ", ".join(filter(None, [change, self.section]))
        if self.start is not None and not self.place:
            return f"{self.name}:{self.start}" + (f"-{self.end}" if self.end != self.start else "")
        parts = [self.name, self.section and f"§{self.section}", self.page and f"p. {self.page}", self.place]
        return ", ".join(part for part in parts if part)

    @property
    def name(self) -> str:
        """The source, after its repository's name if there are several, and with short hashes."""
        repository = re.split(r"[/:\\]", (self.repo or "").rstrip("/"))[-1].removesuffix(".git").strip(".")
        if self.traits.is_commit:
            hashes = re.sub(r"([0-9a-f]{8})[0-9a-f]{32,}", r"\1", self.source)
            return f"{repository}@{hashes}" if repository else hashes
        return f"{repository}/{self.source}" if repository else self.source


class Passage(BaseModel, frozen=True):
    """A verbatim stretch of a source. In a table, each row is one line, `| cell | cell |`, after its header."""

    locator: Locator
    text: str
    score: float = 0
    row_numbers: tuple[int, ...] = ()
    """For part of a sheet, the sheet's row for each line of the text."""
    page_starts: tuple[tuple[int, int], ...] = ()
    """For a paragraph that runs over a page break: where in the text each later page starts, and its number."""
    entry_starts: tuple[tuple[int, str], ...] = ()
    """For entries such as options: where in the text each starts, and its name, which is "" where none goes on."""

    @property
    def id(self) -> str:
        return "p" + digest(self.locator.label, self.text, length=8)


class Search(BaseModel, frozen=True):
    """An exhaustive search and its result. It can be run again, so it can show that something is absent."""

    corpus: Literal["code", "web", "papers"]
    """Which feature ran it, and can run it again."""
    pattern: str
    scope: str
    """What was searched, for people: "httpcore/**/*.py" or "the history of lib/base.rb"."""
    count: int
    cut_short: bool = False
    """It stopped at a limit or skipped part of its scope, so there may be more matches."""
    matches: list[str] = []
    """Where the first matches are, such as "app.py:12"."""
    arguments: dict[str, Any] = {}
    """All that it takes to run it again, as JSON."""
    repo: str | None = None
    """As for a locator."""

    @property
    def id(self) -> str:
        return "s" + digest(self.model_dump_json(), length=7)

    @property
    def description(self) -> str:
        found = count(self.count, "match", "matches")
        ending = ", and was cut short" if self.cut_short else ""
        return "\n".join([f"A search for `{self.pattern}` in {self.scope} found {found}{ending}.", *self.matches])


class Unread(BaseModel, frozen=True):
    """A source that could not be read."""

    source: str
    reason: str
    might_answer: bool = False
    """It might have held the answer, so the report is partial."""


class Reading(BaseModel):
    """What a survey, a search or a tool found. Only its passages and searches can be cited."""

    passages: list[Passage] = []
    searches: list[Search] = []
    unread: list[Unread] = []
    searched: list[str] | None = None
    """The queries that were really sent to a search service. None stands for the query as it was asked."""
    note: str = ""
    """For the model: a listing, an outline, or why there is nothing."""
    problems: list[str] = []
    """Anything else that went wrong, in sentences for the report's methodology."""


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
