"""The text of a page or a file, with the places that citations name."""

from typing import NamedTuple

from pydantic import BaseModel

MAX_TEXT_BYTES = 8 * 2**20
MAX_PARTS = 100_000
"""Elements of HTML, lines of text, or rows."""


class PageLink(NamedTuple):
    label: str
    href: str
    """As it is written, so it may be relative."""


class TextPlace(BaseModel, frozen=True):
    """Where one of a document's texts lies."""

    name: str = ""
    """Such as `slide 3`, `sheet Costs` or `cell 7`. A PDF's pages go by their numbers alone."""
    rows: tuple[int, ...] = ()
    """For a sheet, the number of the row that each line of the text is."""
    ocr: bool = False


class Extracted(BaseModel, frozen=True):
    """Headings, lists, code and tables are marked as in Markdown."""

    title: str
    pages: list[str]
    """A text for each page of a PDF, slide, sheet or notebook cell. Any other document has one.

    An Office file's comments come after these, and then its page headers and text boxes.
    """
    places: list[TextPlace] = []
    """One for each text, or none."""
    paged: bool = False
    """Whether it is a PDF."""
    verbatim: bool = False
    """Whether the text is the whole file, line for line."""
    links: list[PageLink] = []
    """Those in the main text, in order."""
    entries: dict[int, str] = {}
    """For a page, the name of the entry that a paragraph is in, such as `--squash`, by its first line from 1."""
    gaps: list[str] = []
    """Each part that was not read, with the reason, as in `only the first 500 of 640 pages were read`."""

    @property
    def text(self) -> str:
        return "\n\n".join(self.pages)


def table_row(cells: list[str]) -> str:
    """A table's row as one line."""
    return "| " + " | ".join(" ".join(cell.split()).replace("|", "\\|") for cell in cells) + " |"
