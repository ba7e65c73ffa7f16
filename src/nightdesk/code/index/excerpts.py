"""Makes citable passages out of a repository's lines."""

from collections.abc import Iterable, Sequence
from functools import cached_property

from nightdesk.code.index.contents import cell_at
from nightdesk.code.index.ranking import CodeHit
from nightdesk.code.index.repository import Repository
from nightdesk.code.index.splitting import lines_of, outline, pieces
from nightdesk.code.index.syntax import Definition
from nightdesk.evidence.sources import Locator, Passage
from nightdesk.text import digest


class SourceFile:
    """A file as it was read at one moment, so that its passages and their hash agree."""

    def __init__(self, repository: Repository, path: str, text: str) -> None:
        self.path, self.text, self.lines = path, text, lines_of(text)
        self._repository, self._hash = repository, digest(text)

    @cached_property
    def outline(self) -> list[Definition]:
        return outline(self.path, self.text)

    def passages(self, start: int, end: int, symbol: str | None = None, score: float = 0) -> list[Passage]:
        """Lines `start` to `end`, as one passage or, past the limits of one, several."""
        ranges = pieces(self.lines, max(start, 1), min(end, len(self.lines)))
        return [self.passage(first, last, symbol, score) for first, last in ranges]

    def passage(self, start: int, end: int, symbol: str | None = None, score: float = 0) -> Passage:
        cell = cell_at(self.path, self.lines, start)
        locator = Locator(
            kind="code",
            source=self.path,
            content_hash=self._hash,
            start=start,
            end=end,
            symbol=symbol or self.symbol_at(start, end),
            commit=self._repository.commit,
            repo=self._repository.name,
            permalink=self._repository.permalink(self.path),
            place=f"cell {cell}" if cell else None,
        )
        return Passage(locator=locator, text="\n".join(self.lines[start - 1 : end]), score=score)

    def around(self, numbers: Sequence[int], context: int) -> list[Passage]:
        """Passages for ascending line numbers with `context` lines either side, joined where they touch."""
        runs: list[list[int]] = []
        for number in numbers:
            if runs and number - context <= runs[-1][-1] + context + 1:
                runs[-1].append(number)
            else:
                runs.append([number])
        passages = []
        for run in runs:
            passages += self.passages(run[0] - context, run[-1] + context, self.symbol_at(run[0], run[-1]))
        return passages

    def symbol_at(self, start: int, end: int) -> str | None:
        """The innermost definition that holds all of these lines."""
        for definition in reversed(self.outline):
            if definition.start <= start and end <= definition.end:
                return definition.symbol
        return None


class SourceFiles(dict[str, SourceFile]):
    """A repository's files by path, each read when it is first asked for."""

    def __init__(self, repository: Repository) -> None:
        self._repository = repository

    def __missing__(self, path: str) -> SourceFile:
        self[path] = SourceFile(self._repository, path, self._repository.read(path) or "")
        return self[path]


def passages_of(repository: Repository, hits: Iterable[CodeHit]) -> list[Passage]:
    files = SourceFiles(repository)
    passages = []
    for hit in hits:
        source, (start, end, owner) = files[hit.file.path], hit.span
        is_as_indexed = digest(source.text) == hit.file.hash
        symbol = owner.symbol if owner and is_as_indexed else None
        passages += source.passages(start, end, symbol, round(hit.score, 3))
    return passages
