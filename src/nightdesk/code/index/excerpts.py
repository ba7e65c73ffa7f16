"""Makes citable passages out of a repository's lines."""

from collections.abc import Iterable, Sequence
from functools import cached_property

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
        self._commit, self._hash = repository.commit, digest(text)

    @cached_property
    def outline(self) -> list[Definition]:
        return outline(self.path, self.text)

    def passages(self, start: int, end: int, symbol: str | None = None, score: float = 0) -> list[Passage]:
        """Lines `start` to `end`, as one passage or, past the limits of one, several."""
        return [
            Passage(
                locator=Locator(
                    kind="code",
                    source=self.path,
                    content_hash=self._hash,
                    start=first,
                    end=last,
                    symbol=symbol or self.symbol_at(first, last),
                    commit=self._commit,
                ),
                text="\n".join(self.lines[first - 1 : last]),
                score=score,
            )
            for first, last in pieces(self.lines, max(start, 1), min(end, len(self.lines)))
        ]

    def around(self, numbers: Sequence[int], context: int) -> list[Passage]:
        """Passages for ascending line numbers with their neighbours, joined where they touch."""
        ranges: list[list[int]] = []
        for number in numbers:
            if ranges and number - context <= ranges[-1][-1] + context + 1:
                ranges[-1].append(number)
            else:
                ranges.append([number])
        return [
            passage
            for run in ranges
            for passage in self.passages(run[0] - context, run[-1] + context, self.symbol_at(run[0], run[-1]))
        ]

    def symbol_at(self, start: int, end: int) -> str | None:
        """The innermost definition that holds all of these lines."""
        return next(
            (found.symbol for found in reversed(self.outline) if found.start <= start <= end <= found.end), None
        )


def passages_of(repository: Repository, hits: Iterable[CodeHit]) -> list[Passage]:
    sources: dict[str, SourceFile] = {}
    passages = []
    for hit in hits:
        path, (start, end, owner) = hit.file.path, hit.span
        if path not in sources:
            sources[path] = SourceFile(repository, path, repository.read(path) or "")
        unchanged = digest(sources[path].text) == hit.file.hash
        passages += sources[path].passages(
            start, end, owner.symbol if owner and unchanged else None, round(hit.score, 3)
        )
    return passages
