"""A paper as it was read: its metadata, and its text as blocks in sections."""

import re
from functools import cached_property
from typing import Literal

from pydantic import BaseModel

from nightdesk.papers.metadata.paper import Paper
from nightdesk.text import digest

Coverage = Literal["html", "pdf", "file", "page", "abstract"]
Kind = Literal["text", "table", "caption", "aside", "reference"]
"""An `aside` is not running prose: a footnote, a listing, a figure's labels, a table whose columns are unclear."""
Role = Literal["abstract", "introduction", "related", "method", "results", "limitations", "conclusion", "appendix"]

MAX_BLOCKS = 20_000
MAX_PARAGRAPH = 5_000
COVERAGE: dict[Coverage, str] = {
    "html": "the full text, as HTML",
    "pdf": "the full text, as PDF",
    "file": "the full text, from a file",
    "page": "its web page only",
    "abstract": "the abstract only",
}
_ROLES: dict[Role, str] = {
    "abstract": r"^abstract$",
    "appendix": r"acknowledg|appendi|supplement|^references|bibliograph|funding|author contrib|reproducib|checklist"
    r"|availability|(competing|conflicts? of) interest",
    "limitations": r"limitation|future|threats to|shortcoming|weakness|open (problem|question)|outlook",
    "conclusion": r"conclu|discussion|impact|ethic|final remarks|^summary$",
    "related": r"related|(prior|previous) (work|research|art)|background|literature|preliminar",
    "introduction": r"introduction|motivation",
    "results": r"result|experiment|evaluation|ablation|"
    r"^((error|qualitative|quantitative|further) )?analys[ie]s|findings|empirical|comparison",
}


class PaperBlock(BaseModel, frozen=True):
    kind: Kind = "text"
    text: str
    """For a table, its header and then its rows, each a line of `| cell | cell |`."""
    headings: tuple[str, ...] = ()
    """The sections that it lies in, outermost first."""
    caption: str = ""
    page: int | None = None
    page_starts: tuple[tuple[int, int], ...] = ()
    """If it runs over a page break: where in the text each later page starts, and its number."""
    appendix: bool = False
    ocr: bool = False

    @property
    def section(self) -> str | None:
        return self.headings[-1] if self.headings else None

    @property
    def whole(self) -> str:
        return f"{self.caption}\n{self.text}" if self.caption else self.text

    @property
    def role(self) -> Role:
        """What its section is for. Method sections are named after the method, so they are whatever is left."""
        if self.appendix or self.kind == "reference":
            return "appendix"
        roles = [role for role in map(role_of, self.headings) if role]
        if roles and roles[-1] in ("limitations", "appendix") and "related" not in roles:
            return roles[-1]
        if "conclu" in (self.section or "").lower() and "results" not in roles:
            return "conclusion"
        if roles and role_of(self.headings[0]) is None and roles[0] in ("introduction", "conclusion"):
            return "method"  # a method section's own motivation or discussion
        return roles[0] if roles else "method"


class Document(BaseModel, frozen=True):
    format: Literal[1] = 1
    paper: Paper = Paper()
    source: str = ""
    """Its id in locators."""
    blocks: list[PaperBlock] = []
    coverage: Coverage
    origin: str = ""
    """The address or file that it was read from."""
    read_at: str | None = None
    problems: list[str] = []
    """Why a fuller text could not be read."""

    @cached_property
    def text(self) -> str:
        pieces: list[str] = []
        headings: set[str] = set()
        for block in self.blocks:
            pieces += [heading for heading in block.headings if heading not in headings]
            pieces.append(block.whole)
            headings.update(block.headings)
        return "\n\n".join(pieces)

    @cached_property
    def content_hash(self) -> str:
        return digest(self.text)

    @property
    def is_full(self) -> bool:
        return self.coverage in ("html", "pdf", "file")


def source_of(paper: Paper, origin: str = "") -> str:
    return paper.arxiv_id or paper.doi or paper.url or origin or paper.title


def as_problem(gap: str) -> str:
    """A part of a file that was not read, as a sentence."""
    return f"{gap[0].upper()}{gap[1:]}."


def role_of(heading: str) -> Role | None:
    name = unnumbered(heading).lower()
    if re.search(r"results? (and|&) discussion", name):
        return "results"
    return next((role for role, pattern in _ROLES.items() if re.search(pattern, name)), None)


def unnumbered(heading: str) -> str:
    return re.sub(r"^(\d+(\.\d+)*\.?|[A-Z](\.\d+)+\.?|[IVX]+\.|[A-Z]\.) ", "", heading)


def abstract_of(blocks: list[PaperBlock]) -> str:
    return " ".join(block.text for block in blocks if block.role == "abstract" and block.kind == "text")


class HeadingPath:
    """Follows headings through a paper, and gives each block those that it lies under."""

    def __init__(self) -> None:
        self.blocks: list[PaperBlock] = []
        self.problems: list[str] = []
        self.appendix = False
        self.in_references = False
        self._open: list[tuple[int, str]] = []

    @property
    def section(self) -> str | None:
        return self._open[-1][1] if self._open else None

    def enter(self, heading: str, level: int) -> None:
        references = bool(re.fullmatch(r"references( and notes)?|bibliography|(literature|works) cited",
                                       unnumbered(heading), re.IGNORECASE))  # fmt: skip
        self.appendix |= self.in_references or heading.lower().startswith(("appendi", "supplementary"))
        self.in_references = references
        outer = [(depth, name) for depth, name in self._open if depth < level and role_of(name) != "abstract"]
        if number := re.match(r"\d+\.(?=\d)", heading):  # 3.1 is no part of 2, even if the heading of 3 was missed
            outer = [(depth, name) for depth, name in outer if name.replace(" ", ".").startswith(number[0])]
        self._open = [*([] if references else outer), (level, heading)]

    def add(self, kind: Kind, text: str, caption: str = "", page: int | None = None) -> None:
        if len(self.blocks) >= MAX_BLOCKS:
            self.problems = [f"Only its first {MAX_BLOCKS:,} paragraphs were read."]
        elif text:
            headings = tuple(name for _, name in self._open)
            kind = "reference" if self.in_references and kind == "text" else kind
            self.blocks.append(
                PaperBlock(kind=kind, text=text, headings=headings, caption=caption, page=page, appendix=self.appendix)
            )

    def extend(self, text: str) -> bool:
        """Adds to the last block, if that is a short enough paragraph of this section, and says whether it did."""
        last = self.blocks[-1] if self.blocks else None
        if not last or last.kind != "text" or last.section != self.section or len(last.text) > MAX_PARAGRAPH:
            return False
        self.blocks[-1] = last.model_copy(update={"text": f"{last.text} {text}".rstrip()})
        return True
