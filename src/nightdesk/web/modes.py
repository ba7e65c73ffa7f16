"""How deep a web question is researched, and what that may cost."""

from dataclasses import dataclass
from decimal import Decimal
from typing import Literal

from nightdesk.money import CENT

ModeName = Literal["quick", "standard", "deep"]


@dataclass(frozen=True)
class Mode:
    name: ModeName
    estimate: Decimal
    margin: Decimal
    words: int
    sub_questions: int
    gap_rounds: int
    sources: int
    """The most pages that are read, in all."""
    survey_pages: int
    """Those of them that are found by searching for the question itself."""
    spare_pages: int
    """Those of them that a model picks, among links and search results."""
    spare_searches: int
    """Searches that a model may ask for, beyond one for the question and one for each reader."""
    excerpts: int
    """The most passages in a brief that no model wrote."""

    @property
    def reserved(self) -> Decimal:
        """What must be left of the day's budget to start, and the run's own cap."""
        return (self.estimate / (1 - self.margin)).quantize(CENT)


MODES: dict[str, Mode] = {
    "quick": Mode(
        name="quick",
        estimate=Decimal("0.12"),
        margin=Decimal("0.15"),
        words=300,
        sub_questions=1,
        gap_rounds=0,
        sources=6,
        survey_pages=5,
        spare_pages=1,
        spare_searches=0,
        excerpts=3,
    ),
    "standard": Mode(
        name="standard",
        estimate=Decimal("0.35"),
        margin=Decimal("0.25"),
        words=2000,
        sub_questions=3,
        gap_rounds=1,
        sources=25,
        survey_pages=4,
        spare_pages=5,
        spare_searches=2,
        excerpts=6,
    ),
    "deep": Mode(
        name="deep",
        estimate=Decimal("0.85"),
        margin=Decimal("0.40"),
        words=3500,
        sub_questions=5,
        gap_rounds=3,
        sources=80,
        survey_pages=8,
        spare_pages=16,
        spare_searches=4,
        excerpts=15,
    ),
}
