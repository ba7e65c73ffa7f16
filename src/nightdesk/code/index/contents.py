"""Turns a file's bytes, from the working tree or from a commit, into the text that is read."""

from collections.abc import Sequence

from nightdesk.decoding import decode_text
from nightdesk.documents.notebooks import read_notebook
from nightdesk.documents.paths import holds_private_key
from nightdesk.errors import InputError
from nightdesk.secrets import without_keys

MAX_FILE_BYTES = 2 * 2**20
MAX_NOTEBOOK_BYTES = 50 * 2**20
"""Most of a large notebook is its plots, which are dropped."""
CELL_BREAK = "\f"
"""The line between two cells in a notebook's text. No passage runs over it."""


class NotRead(InputError):
    """A file is not read. The message is the reason, such as "it is binary"."""


def check_size(path: str, size: int) -> None:
    limit = MAX_NOTEBOOK_BYTES if _is_notebook(path) else MAX_FILE_BYTES
    if size > limit:
        raise NotRead(f"it is larger than {limit // 2**20} MB")


def text_in(path: str, data: bytes, *, by_cell: bool = True) -> str:
    """A file's text with "\\n" line ends. A notebook gives its cells, or else its JSON. Raises NotRead."""
    try:
        text = decode_text(data, path)
    except InputError:
        raise NotRead("it is binary, or its encoding is damaged") from None
    if by_cell and _is_notebook(path):
        text = _notebook_text(text)
    if holds_private_key(text):
        raise NotRead("it holds a private key")
    return without_keys(text)


def cell_at(path: str, lines: Sequence[str], line: int) -> int | None:
    """The number of the notebook's cell that a line of its text is in. None for any other file."""
    return lines[:line].count(CELL_BREAK) + 1 if _is_notebook(path) else None


def _notebook_text(saved: str) -> str:
    """The cells as one script: code as it is, prose as comments, and no outputs."""
    try:
        cells = read_notebook(saved).cells
    except InputError:
        raise NotRead("it is not a valid notebook") from None
    sources = [""] * (cells[-1].number if cells else 0)  # an empty cell keeps its number
    for cell in cells:
        lines = cell.source.replace(CELL_BREAK, "").split("\n")
        sources[cell.number - 1] = "\n".join(lines if cell.kind == "code" else [f"# {line}" for line in lines])
    text = f"\n{CELL_BREAK}\n".join(sources)
    check_size("", len(text))
    return text


def _is_notebook(path: str) -> bool:
    return path.lower().endswith(".ipynb")
