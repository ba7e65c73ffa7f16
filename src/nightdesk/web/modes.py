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
    sources: int
    words: int
    searches: int
    sub_questions: int
    gap_rounds: int

    @property
    def reserved(self) -> Decimal:
        """What must be left of the day's budget to start, and the run's own cap."""
        return (self.estimate / (1 - self.margin)).quantize(CENT)


MODES: dict[str, Mode] = {
    mode.name: mode
    for mode in (
        Mode(
            "quick", Decimal("0.12"), Decimal("0.15"), sources=4, words=300, searches=1, sub_questions=1, gap_rounds=0
        ),
        Mode(
            "standard",
            Decimal("0.35"),
            Decimal("0.25"),
            sources=10,
            words=2000,
            searches=6,
            sub_questions=3,
            gap_rounds=1,
        ),
        Mode(
            "deep", Decimal("0.85"), Decimal("0.40"), sources=20, words=3500, searches=11, sub_questions=5, gap_rounds=3
        ),
    )
}
