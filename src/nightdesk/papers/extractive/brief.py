"""What the extractive writers share: a paper's sentences, and a list of quotations with their evidence."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from nightdesk.documents.ranking import sentences
from nightdesk.evidence.claims import Claim, Kind
from nightdesk.evidence.quotes import Evidence, cite_span
from nightdesk.papers.fulltext.passages import Piece

_SHORTEST, _LONGEST = 20, 700
_ENDING = re.compile(r"[.!?。][”\")]?(\^\d+)?$")


@dataclass(frozen=True, eq=False)
class Sentence:
    piece: Piece
    text: str

    @property
    def evidence(self) -> Evidence:
        start = self.piece.passage.text.index(self.text)
        return cite_span(self.piece.passage, start, start + len(self.text))


def sentences_of(piece: Piece) -> list[Sentence]:
    """The whole sentences of a passage of prose."""
    if piece.block.kind != "text":
        return []
    texts = (text.lstrip("•◦-– ") for text in sentences(piece.passage.text))
    return [Sentence(piece, text) for text in texts if _SHORTEST < len(text) < _LONGEST and _ENDING.search(text)]


@dataclass
class PaperBrief:
    claims: list[Claim] = field(default_factory=list)
    evidence: dict[str, Evidence] = field(default_factory=dict)
    answers: bool = False
    """There is good reason to think that the quotations answer the question."""

    def add(self, section: str, kind: Kind, text: str, evidence: Sequence[Evidence], inference: bool = False) -> None:
        self.evidence |= {each.id: each for each in evidence}
        cites = [each.id for each in evidence]
        self.claims.append(Claim(section=section, kind=kind, text=text, cites=cites, inference=inference))

    def quote(self, section: str, kind: Kind, chosen: Sequence[Sentence], lead_in: str = "") -> None:
        """Add the sentences as one statement. Those that follow each other in the paper make one quotation."""
        joined: list[Sentence] = []
        for sentence in chosen:
            both = f"{joined[-1].text} {sentence.text}" if joined else ""
            if both and joined[-1].piece is sentence.piece and both in sentence.piece.passage.text:
                joined[-1] = Sentence(sentence.piece, both)
            else:
                joined.append(sentence)
        if joined:
            text = " ".join(f"“{sentence.text}”" for sentence in joined)
            self.add(section, kind, lead_in + text, [sentence.evidence for sentence in joined])
