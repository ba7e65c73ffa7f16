"""The statements that a report is made of."""

from typing import Literal

from pydantic import BaseModel

Kind = Literal["text", "bullet", "step", "heading", "columns", "row", "edge", "excerpt"]
LABELS: tuple[Kind, ...] = ("heading", "columns")


class Claim(BaseModel):
    """One piece of a report, and the unit that is checked, kept or removed.

    text: a paragraph. bullet, step: a list item. heading: a subheading. columns, row: a table's header and a row,
    with cells joined by " | ". edge: an arrow of a diagram, "A -> B: label". excerpt: the first evidence's quote,
    shown whole, with `text` as an optional caption.
    """

    section: str = ""
    kind: Kind = "bullet"
    text: str = ""
    cites: list[str] = []
    inference: bool = False

    @property
    def is_label(self) -> bool:
        return self.kind in LABELS


class Rejected(BaseModel):
    text: str
    cites: list[str] = []
    reason: str
