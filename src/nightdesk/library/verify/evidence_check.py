"""Whether evidence is still in its source: ok, moved, stale or unchecked."""

import asyncio
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from nightdesk.code.index.clone import checkout, is_git_url
from nightdesk.code.index.repository import Repository
from nightdesk.errors import NightdeskError
from nightdesk.evidence.quotes import Evidence, find_whole_quotes
from nightdesk.evidence.sources import Locator
from nightdesk.settings.project import Project
from nightdesk.text import digest

if TYPE_CHECKING:
    from nightdesk.net.fetch import Fetcher

Verdict = Literal["ok", "moved", "stale", "unchecked"]
_DISTINCTIVE = 80  # characters that make a quote unlikely to turn up elsewhere by chance
_MOST_SIBLINGS = 200


@dataclass(frozen=True)
class Checked:
    evidence: Evidence
    verdict: Verdict
    now: Locator | None = None
    """Where the quote is today, if it was found."""
    text: str = ""
    """The source today."""
    reason: str = ""


class Checker:
    """Reads each source once, however many reports cite it."""

    def __init__(self, project: Project, *, online: bool = False) -> None:
        self.project, self.online = project, online
        self._documents: dict[tuple[str, str | None], asyncio.Future[str | None]] = {}
        self._repositories: dict[str, Repository | NightdeskError] = {}

    async def check(self, evidence: Evidence, repo: str | None) -> Checked:
        try:
            if evidence.locator.kind == "code":
                return _check_code(evidence, self.repository(repo or "."))
            return await self._check_document(evidence)
        except NightdeskError as error:
            return Checked(evidence, "unchecked", reason=str(error))

    def repository(self, repo: str) -> Repository:
        if repo not in self._repositories:
            try:
                self.adopt(repo, self._folder_of(repo))
            except NightdeskError as error:  # or each quote would wait for a remote that is down
                self._repositories[repo] = error
        if isinstance(found := self._repositories[repo], NightdeskError):
            raise found
        return found

    def adopt(self, repo: str, folder: Path) -> None:
        self._repositories[repo] = Repository(folder, self.project.home)

    def _folder_of(self, repo: str) -> Path:
        if is_git_url(repo):
            if not self.online:  # an old clone would only say that nothing has changed
                raise NightdeskError("it needs --online")
            return checkout(repo, self.project.home, or_earlier=False)
        if not (folder := (self.project.root / repo).resolve()).is_dir():
            raise NightdeskError(f"the repository {repo} is not here")
        return folder

    async def _check_document(self, evidence: Evidence) -> Checked:
        locator = evidence.locator
        if locator.kind == "file" and self._is_elsewhere(self.project.root / locator.source):
            return Checked(evidence, "unchecked", reason="its folder is not here")
        if (text := await self._document(locator)) is None:
            return Checked(evidence, "unchecked", reason="it could not be read" if self.online else "it needs --online")
        if found := _find_in_document(evidence, locator, text):
            return found
        if locator.kind == "paper" and not self.online and (locator.url or "").startswith(("http://", "https://")):
            return Checked(evidence, "unchecked", reason="the kept copy is of another version, so it needs --online")
        for renamed in self._siblings(locator) if locator.kind == "file" and not text else []:
            try:
                if found := _find_in_document(evidence, renamed, await self._document(renamed) or ""):
                    return found
            except NightdeskError:
                continue
        return _stale(evidence, text)

    def _is_elsewhere(self, file: Path) -> bool:
        """A folder outside the project does not come with a clone, so its absence says nothing of its files."""
        return not (file.parent.is_dir() or file.resolve().is_relative_to(self.project.root))

    def _siblings(self, locator: Locator) -> list[Locator]:
        gone = self.project.root / locator.source
        alike = sorted(gone.parent.glob(f"*{gone.suffix}"))[:_MOST_SIBLINGS] if gone.suffix[1:].isalnum() else []
        return [locator.model_copy(update={"source": self.project.relative(path)}) for path in alike]

    def _document(self, locator: Locator) -> asyncio.Future[str | None]:
        key = (locator.source, locator.url)
        if key not in self._documents:
            self._documents[key] = asyncio.ensure_future(self._read(locator))
        return self._documents[key]

    async def _read(self, locator: Locator) -> str | None:
        # These readers are slow to import, and checking code needs neither.
        if locator.kind == "paper":
            from nightdesk.papers.fulltext.reading import paper_text

            return await paper_text(self.project, locator, online=self.online)
        if locator.kind == "web" and not self.online:
            return None
        from nightdesk.web.sources.reread import read_again

        return await read_again(self.project, locator, self._fetcher)

    @cached_property
    def _fetcher(self) -> "Fetcher":
        from nightdesk.net.fetch import Fetcher

        return Fetcher(self.project.user)


def _find_in_document(evidence: Evidence, locator: Locator, text: str) -> Checked | None:
    if digest(text) == locator.content_hash:
        return _found(evidence, locator, text)
    spans = list(find_whole_quotes(evidence.quote, text))
    if not spans or locator.start is None:
        return _found(evidence, locator, text) if spans else None
    lines = [(text.count("\n", 0, start) + 1, text.count("\n", 0, end) + 1) for start, end in spans[:100]]
    start, end = min(lines, key=lambda span: abs(span[0] - (locator.start or 0)))
    return _found(evidence, locator.model_copy(update={"start": start, "end": end}), text)


def _check_code(evidence: Evidence, repository: Repository) -> Checked:
    locator = evidence.locator.model_copy(update={"commit": repository.commit})
    text = repository.read(locator.source) or ""
    if digest(text) == locator.content_hash:
        return _found(evidence, locator, text)
    if found := _find_in_code(evidence, locator, text):
        return found
    if not _definition_remains(evidence, text):  # else it was rewritten, and a copy elsewhere is not it
        suffix, name = Path(locator.source).suffix, Path(locator.source).name
        others = sorted(
            (path for path in repository.files() if path.endswith(suffix)), key=lambda path: Path(path).name != name
        )
        longest_word = max(evidence.quote.split(), key=len, default="")
        for path in others:
            other = repository.read(path) or ""
            moved = locator.model_copy(update={"source": path})
            if longest_word in other and (found := _find_in_code(evidence, moved, other)):
                return found
    return _stale(evidence, text)


def _find_in_code(evidence: Evidence, locator: Locator, text: str) -> Checked | None:
    """Of the places that hold the quote, the one whose surroundings are most like those that it had."""
    lines = [_squeezed(line) for line in text.split("\n")]
    quoted = {_squeezed(line) for line in evidence.quote.split("\n")}
    context = [_squeezed(line) for line in evidence.context.split("\n")]
    above, below = _margins(evidence)
    around = {line for line in context if len(line) > 3} - quoted

    def likeness(span: tuple[int, int]) -> float:
        nearby = lines[max(0, span[0] - 1 - above - 5) : span[1] + below + 5]
        return len(around.intersection(nearby)) / len(around) if around else 1

    spans = _whole_line_matches(_squeezed(evidence.quote), lines)
    best = max(spans, key=lambda span: (likeness(span), -abs(span[0] - (locator.start or 0))), default=None)
    if best is None:
        return None
    # Blank lines at the ends of a quote match nothing, and are no move.
    blank = len(evidence.quote) - len(evidence.quote.lstrip())
    start = max(1, best[0] - evidence.quote.count("\n", 0, blank))
    now = locator.model_copy(update={"start": start, "end": best[1]})
    is_same = now.label == evidence.locator.label or len(_squeezed(evidence.quote)) >= _DISTINCTIVE
    is_only = len(spans) == 1 and locator.source == evidence.locator.source and likeness(best) > 0
    return _found(evidence, now, text) if is_same or is_only or likeness(best) >= 0.5 else None


def _margins(evidence: Evidence) -> tuple[int, int]:
    above, _, below = evidence.context.partition(evidence.quote)
    return above.count("\n"), below.count("\n")


def _whole_line_matches(quote: str, lines: list[str]) -> list[tuple[int, int]]:
    """First and last lines of each run that spells the quote, however it is now wrapped."""
    ends = list(accumulate(map(len, lines)))
    line_starting = {
        end - len(line): number for number, (line, end) in enumerate(zip(lines, ends, strict=True), 1) if line
    }
    line_ending = {end: number for number, (line, end) in enumerate(zip(lines, ends, strict=True), 1) if line}
    joined = "".join(lines)
    return [
        (first, line_ending[at + len(quote)])
        for at, first in line_starting.items()
        if at + len(quote) in line_ending and quote and joined.startswith(quote, at)
    ]


def _definition_remains(evidence: Evidence, text: str) -> bool:
    name = (evidence.locator.symbol or "").rpartition(".")[2]
    opening = next((line for line in evidence.context.split("\n") if name and name in line), None)
    return bool(opening and opening[: opening.index(name) + len(name) + 1] in text) if name else bool(text)


def _squeezed(text: str) -> str:
    return "".join(text.split())


def _found(evidence: Evidence, now: Locator, text: str) -> Checked:
    now = now.model_copy(update={"content_hash": digest(text)})
    return Checked(evidence, "ok" if now.label == evidence.locator.label else "moved", now, text)


def _stale(evidence: Evidence, text: str) -> Checked:
    reason = "the quote is no longer in it" if text else "the source is gone"
    return Checked(evidence, "stale", text=text, reason=reason)
