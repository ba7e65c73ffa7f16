"""A review's table as plain values: its columns, and a row of cells for each paper."""

from typing import Literal

from pydantic import BaseModel

from nightdesk.evidence.claims import Claim, Rejected
from nightdesk.evidence.quotes import Evidence
from nightdesk.papers.fulltext.document import Coverage
from nightdesk.papers.fulltext.held import HeldPaper
from nightdesk.papers.metadata.paper import Paper
from nightdesk.text import one_line

CellState = Literal["stated", "not_reported", "not_found", "no_match", "unverified"]
_PLACEHOLDERS: dict[CellState, str] = {
    "not_reported": "not reported",
    "not_found": "not in the part that was read",
    "no_match": "no matching passage",
    "unverified": "failed the checks",
}


class Column(BaseModel, frozen=True):
    name: str
    guidance: str = ""
    """What to put there."""

    @classmethod
    def parse(cls, text: str) -> "Column":
        """From "Name" or "Name: guidance"."""
        name, _, guidance = f"{one_line(text)} ".partition(": ")
        return cls(name=name.strip(), guidance=guidance.strip())

    def __str__(self) -> str:
        return f"{self.name}: {self.guidance}" if self.guidance else self.name


class ReviewCell(BaseModel, frozen=True):
    state: CellState
    text: str = ""
    evidence: list[Evidence] = []
    rejected: Rejected | None = None

    def claim(self, lead_in: str = "") -> Claim:
        return Claim(kind="cell", text=lead_in + self.text, cites=[each.id for each in self.evidence])


class ReviewRow(BaseModel, frozen=True):
    name: str
    """What the review calls the paper, such as "Reflexion"."""
    paper: Paper
    source: str = ""
    """Its id among the held papers. Empty if it could not be read."""
    origin: str = ""
    """The address or file that it was read from."""
    coverage: Coverage | None = None
    is_full: bool = False
    problem: str = ""
    """Why the paper could not be read, or why only its abstract could."""
    gaps: list[str] = []
    """What went wrong in reading its full text, such as a page that is a scan."""
    cells: dict[str, ReviewCell] = {}
    """By the column's name. One is missing if the paper could not be read, or the run's cap was reached first."""
    reused: int = 0
    """How many of the cells an earlier run paid for."""
    cut_short: str | None = None
    not_asked: list[str] = []
    """The services that could not be asked whether it was retracted."""

    def states(self, column: Column) -> bool:
        return column.name in self.cells and self.cells[column.name].state == "stated"

    def placeholder(self, column: Column) -> str:
        """What stands in a cell that states nothing."""
        if cell := self.cells.get(column.name):
            return _PLACEHOLDERS[cell.state]
        return "not read: the budget ran out" if self.cut_short else "not read"

    def as_held(self) -> HeldPaper:
        return HeldPaper(self.source, self.paper, self.coverage or "abstract", self.is_full, self.origin)


USUAL_COLUMNS = (
    Column(name="Method", guidance="what the authors propose"),
    Column(name="Data", guidance="the datasets or benchmarks"),
    Column(name="Results", guidance="the main result, beside its baseline"),
    Column(name="Limitations", guidance="limitations and future work"),
)
"""For when neither the user nor a model has chosen any."""
