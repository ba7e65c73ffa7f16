"""What the tools share: how one is declared, how a path is understood, and how a result is kept within bounds."""

import asyncio
from collections.abc import Callable, Iterable
from fnmatch import fnmatchcase
from typing import Annotated, Any

from pydantic import BaseModel, Field

from nightdesk.code.index.contents import NotRead
from nightdesk.code.index.excerpts import SourceFile
from nightdesk.code.index.repository import Repository
from nightdesk.errors import InputError
from nightdesk.evidence.sources import Passage, Reading, Search, Tool
from nightdesk.text import one_line

MAX_CHARACTERS = 12_000
"""Of passages in one result."""

FilePath = Annotated[str, Field(max_length=500, description="A file's path from the repository's root.")]
Scope = Annotated[str, Field(max_length=500, description="A file, a folder or a glob. Empty for everywhere.")]


def tool(name: str, arguments: type[BaseModel], work: Callable[[Any], Reading], description: str) -> Tool:
    async def run(asked: BaseModel) -> Reading:
        return await asyncio.to_thread(work, asked)

    return Tool(name, description, arguments, run)


def bounded(
    passages: Iterable[Passage], *notes: str, limit: int = MAX_CHARACTERS, search: Search | None = None
) -> Reading:
    """The passages that fit, in order. The note names those that do not."""
    kept, left_out, size = [], [], 0
    for passage in passages:
        size += len(passage.text)
        if size <= limit:
            kept.append(passage)
        else:
            left_out.append(passage.locator.label)
    rest = f"Not shown, for length: {', '.join(list(dict.fromkeys(left_out))[:20])}." if left_out else ""
    return Reading(passages=kept, note="\n".join(filter(None, (*notes, rest))), searches=[search] if search else [])


def open_file(repository: Repository, written: str) -> SourceFile:
    path = repository.find(written)
    if path is None:
        raise _unknown(repository, written)
    try:
        return SourceFile(repository, path, repository.text(path))
    except NotRead as reason:
        raise InputError(f"{path} is not read: {reason}.") from None


def relative(repository: Repository, written: str) -> str:
    """A path as the repository's listing would spell it."""
    path = written.strip().replace("\\", "/").removeprefix(str(repository.root))
    return "/".join(part for part in path.split("/") if part not in ("", "."))


def select(repository: Repository, written: str) -> list[str]:
    """The listed files that a file, folder or glob stands for."""
    if file := repository.find(written):
        return [file]
    wanted, paths = relative(repository, written), repository.files()
    if not wanted:
        return paths
    globs = (wanted.replace("**/", "*"), f"*/{wanted}")
    in_folder = [path for path in paths if path.startswith(wanted + "/")]
    chosen = in_folder or [path for path in paths if any(fnmatchcase(path, glob) for glob in globs)]
    if not chosen:
        raise _unknown(repository, written)
    return chosen


def _unknown(repository: Repository, written: str) -> InputError:
    name = relative(repository, written).rpartition("/")[2]
    alike = [path for path in repository.files() if path.rpartition("/")[2] == name][:5]
    advice = f"Did you mean {' or '.join(alike)}?" if alike else "Use list to see what there is."
    return InputError(f"{one_line(written)!r} is not among the files that may be read. {advice}")
