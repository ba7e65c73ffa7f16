"""A brief as it is put together: its statements, and the evidence that they cite."""

from dataclasses import dataclass, field

from nightdesk.code.graph.calls import Edge
from nightdesk.code.index.excerpts import SourceFiles
from nightdesk.evidence.claims import Claim, Kind
from nightdesk.evidence.quotes import Evidence, cite_span
from nightdesk.evidence.sources import Passage


@dataclass
class Brief:
    claims: list[Claim] = field(default_factory=list)
    evidence: dict[str, Evidence] = field(default_factory=dict)
    shortfalls: list[str] = field(default_factory=list)
    """Why it may not answer the question. With no claims, why there is no brief."""
    notes: list[str] = field(default_factory=list)
    """For the methodology."""

    def add(self, section: str, kind: Kind, text: str, *evidence: Evidence, is_certain: bool = True) -> None:
        self.evidence |= {each.id: each for each in evidence}
        cites = list(dict.fromkeys(each.id for each in evidence))
        self.claims.append(Claim(section=section, kind=kind, text=text, cites=cites, inference=not is_certain))

    def extend(self, other: "Brief") -> None:
        self.claims += other.claims
        self.evidence |= other.evidence
        self.shortfalls += other.shortfalls
        self.notes += [note for note in other.notes if note not in self.notes]

    def add_edge(self, section: str, edge: Edge, files: SourceFiles) -> None:
        """Say that one definition uses another, and cite the line."""
        verb = edge.verb if edge.is_certain else f"may {edge.verb.removesuffix('s')}"
        line = whole(files[edge.path].passage(edge.line, edge.line))
        used = edge.used.definition
        definition = whole(files[edge.used.path].passage(used.line, used.line, used.symbol))
        text = f"`{edge.user_name}` {verb} `{edge.used.name}`."
        self.add(section, "bullet", text, line, definition, is_certain=edge.is_certain)


def whole(passage: Passage) -> Evidence:
    return cite_span(passage, 0, len(passage.text))
