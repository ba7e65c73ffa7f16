"""The statements that a report is made of."""

import re
from typing import Literal, Self

from pydantic import BaseModel, Field, model_validator

from nightdesk.text import one_line

Kind = Literal["text", "bullet", "step", "heading", "columns", "row", "edge", "excerpt", "sketch", "cell"]
LABELS: tuple[Kind, ...] = ("heading", "columns")
PROSE: tuple[Kind, ...] = ("text", "bullet", "step")
MARKED: tuple[Kind, ...] = (*PROSE, "row")
"""The kinds in whose text a writer can place a citation."""
Basis = Literal["quote", "search", "calculation", "reasoning"]

_ID = r"[es][0-9a-f]{7}"
PLACED_IDS = re.compile(rf" ?((?:\[{_ID}(?:[,; ]+{_ID})*\] ?)*\[{_ID}(?:[,; ]+{_ID})*\])")
"""Evidence ids in square brackets, by which a writer says where in its text a citation belongs."""


class Calculation(BaseModel, frozen=True):
    expression: str = Field(description="Plain arithmetic with no units, such as 10000 * 0.05 / 8.")
    result: str = Field(description="Its value, rounded as you like, such as 62.5.")


class Claim(BaseModel):
    """One piece of a report, and the unit that is checked, kept or removed.

    Its kind is its shape. text: a paragraph. bullet, step: a list item. heading: a subheading. columns, row: a
    table's header and a row, with cells joined by " | ". cell: one cell of a grid. edge: an arrow of a diagram,
    "A -> B: label". excerpt: the first evidence's quote, shown whole, with `text` as an optional caption.
    sketch: code of the writer's own, shown as untested.
    """

    section: str = ""
    kind: Kind = "bullet"
    text: str = ""
    cites: list[str] = []
    inference: bool = False
    """It is reasoning or advice, which goes beyond what its evidence states."""
    calculations: list[Calculation] = []
    assumptions: list[str] = []
    """Figures that the writer chose, such as "100 KB a page". The report shows them as assumed."""
    examples: list[str] = []
    """Names that the writer made up to show a fact, such as `/users/me`. No source need have them."""
    language: str = ""
    """The programming language of a sketch."""
    continues: bool = False
    """This text goes on in the paragraph or list item before it, so that a fact and its consequence read as one."""
    sequence: int = 0
    """Steps are numbered together if they share this, whatever stands between them."""

    @model_validator(mode="after")
    def _cite_what_is_placed(self) -> Self:
        self.cites = [*self.cites, *(id for id in self.placed_ids if id not in self.cites)]
        return self

    @property
    def is_label(self) -> bool:
        return self.kind in LABELS

    @property
    def is_drawing(self) -> bool:
        """It is a sketch in plain text, which nobody would run."""
        return self.kind == "sketch" and self.language == "text"

    @property
    def is_reasoning(self) -> bool:
        """Whether its words go beyond what its sources state."""
        return (self.inference or bool(self.assumptions)) and self.kind != "sketch" and not self.is_label

    @property
    def basis(self) -> Basis:
        """What the statement rests on, which decides how it is checked."""
        if self.inference or self.kind == "sketch":
            return "reasoning"
        if self.calculations:
            return "calculation"
        return "search" if any(map(is_search_id, self.cites)) else "quote"

    @property
    def wording(self) -> str:
        """The text without the ids that are placed in it."""
        return PLACED_IDS.sub("", self.text)

    @property
    def placed_ids(self) -> list[str]:
        return list(dict.fromkeys(ids_in(" ".join(PLACED_IDS.findall(self.text)))))

    @property
    def shown_ids(self) -> list[str]:
        """The checks may need more evidence than a reader does, so a writer who places some ids shows only those."""
        return self.placed_ids or self.cites


class Rejected(BaseModel):
    text: str
    cites: list[str] = []
    reason: str


def ids_in(text: str) -> list[str]:
    return re.findall(_ID, text)


def is_search_id(id: str) -> bool:
    return bool(re.fullmatch(r"s[0-9a-f]{7}", id))


def with_mark(text: str, id: str) -> str:
    """The text with the id placed, unless it has one: at its end, but before a full stop, a colon or a row's bar."""
    if not text or PLACED_IDS.search(text):
        return text
    words, ending = (text[:-1].rstrip(), text[-1]) if text.endswith((".", ":", "。", "|")) else (text, "")
    return f"{words} [{id}]{ending}"


def parse_edge(text: str) -> tuple[str, str, str] | None:
    """The start, end and label of `A -> B: label`, or None if the text is not of that form."""
    start, arrow, rest = text.replace("→", "->").replace("-->", "->").partition("->")
    end, _, label = rest.partition(": ")
    start, end, label = (one_line(part.replace("`", "")) for part in (start, end, label))
    return (start, end, label) if arrow and start and end else None
