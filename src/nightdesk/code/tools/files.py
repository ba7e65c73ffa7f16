"""Tools to rank, list, outline and read a repository's files."""

from pydantic import BaseModel, Field

from nightdesk.code.index.excerpts import passages_of
from nightdesk.code.index.index import CodeIndex
from nightdesk.code.index.ranking import rank
from nightdesk.code.index.splitting import MAX_LINE
from nightdesk.code.index.tree import tree
from nightdesk.code.tools.results import FilePath, Scope, bounded, open_file, relative, select, tool
from nightdesk.errors import InputError
from nightdesk.evidence.sources import Reading, Tool
from nightdesk.text import count

_MAX_LINES = 200
_MAX_CHARACTERS = 16_000  # of those lines
_MAX_ENTRIES = 150

_SEARCH = (
    "Rank the repository's definitions and document sections by keywords, and return the best as citable passages. "
    "Identifiers are split and stemmed, so `url rule` finds `add_url_rule`; synonyms are not matched. "
    "A name alone returns its definition first."
)
_LIST = "List the files under a folder, or those matching a glob. A large folder is shown as sub-folders with counts."
_OUTLINE = (
    "List a file's classes, functions and variables, or a document's headings, each with its line range. "
    "An outline cannot be cited: pass a range to read_lines."
)
_READ_LINES = f"Read up to {_MAX_LINES} lines of a file (and {_MAX_CHARACTERS:,} characters), as citable passages."


class RankCode(BaseModel):
    query: str = Field(max_length=1_000, description="Words or identifiers that the code would contain.")


class ListFiles(BaseModel):
    path: Scope = ""


class OutlineFile(BaseModel):
    path: FilePath


class ReadLines(BaseModel):
    path: FilePath
    start: int = Field(1, description="The first line, from 1.")
    end: int | None = Field(None, description="The last line, inclusive.")


class FileTools:
    def __init__(self, index: CodeIndex) -> None:
        self._index, self._repository = index, index.repository

    def tools(self) -> list[Tool]:
        return [
            tool("search", RankCode, self.search, _SEARCH),
            tool("list", ListFiles, self.list_files, _LIST),
            tool("outline", OutlineFile, self.outline, _OUTLINE),
            tool("read_lines", ReadLines, self.read_lines, _READ_LINES),
        ]

    def search(self, asked: RankCode) -> Reading:
        hits = self._index.use(lambda index: rank(index, asked.query, 8))
        note = "" if hits else "Nothing matches. Try other words, or grep."
        return bounded(passages_of(self._repository, hits), note)

    def list_files(self, asked: ListFiles) -> Reading:
        paths = select(self._repository, asked.path)
        if len(paths) <= _MAX_ENTRIES:
            return Reading(note="\n".join(paths))
        folder = relative(self._repository, asked.path) + "/"
        return Reading(note=tree(paths, folder if paths[0].startswith(folder) else "", _MAX_ENTRIES))

    def outline(self, asked: OutlineFile) -> Reading:
        source = open_file(self._repository, asked.path)
        found = source.outline
        if len(found) > _MAX_ENTRIES:
            found = [entry for entry in found if entry.kind != "variable"]
        lines = [f"{source.path} has {count(len(source.lines), 'line')}."]
        lines += [f"{entry.start}-{entry.end} {entry.kind} {entry.symbol}" for entry in found[:_MAX_ENTRIES]]
        if len(found) > _MAX_ENTRIES:
            lines.append(f"and {len(found) - _MAX_ENTRIES:,} more from line {found[_MAX_ENTRIES].start}: use grep.")
        if not found:
            lines.append("No definitions or headings were found: use read_lines.")
        return Reading(note="\n".join(lines))

    def read_lines(self, asked: ReadLines) -> Reading:
        source = open_file(self._repository, asked.path)
        notes = [f"{source.path} has {count(len(source.lines), 'line')}."]
        start, wanted_end = max(asked.start, 1), len(source.lines) if asked.end is None else asked.end
        end = min(len(source.lines), start + _MAX_LINES - 1, wanted_end)
        if start > end:
            raise InputError(f"{notes[0]} Give a start within it, and an end no smaller than the start.")
        if end < min(wanted_end, len(source.lines)):
            notes.append(f"This stops at line {end}: read on from {end + 1}.")
        if any(len(line) > MAX_LINE for line in source.lines[start - 1 : end]):
            notes.append(f"Lines longer than {MAX_LINE:,} characters are left out.")
        return bounded(source.passages(start, end), *notes, limit=_MAX_CHARACTERS)
