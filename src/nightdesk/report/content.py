"""All that a report says, as plain values. `report.render` makes Markdown of them."""

from dataclasses import dataclass, field
from typing import Any

from nightdesk.evidence.claims import Claim
from nightdesk.evidence.quotes import Evidence
from nightdesk.evidence.sources import Unread
from nightdesk.report.evidence_file import ReportLink
from nightdesk.report.template import Template
from nightdesk.report.words import Words


@dataclass(frozen=True)
class Grid:
    """A table that a job lays out itself. It follows the opening answer."""

    heading: str
    columns: list[str]
    rows: list[list[Claim | str]]
    """A cell is a checked claim of the kind `cell`, or Markdown that code wrote."""
    note: str = ""
    """Markdown, under the heading."""

    @property
    def claims(self) -> list[Claim]:
        return [cell for row in self.rows for cell in row if isinstance(cell, Claim)]


@dataclass
class ReportParts:
    """A job's own parts of its report. All but the title are Markdown, escaped with `nightdesk.text`."""

    title: str
    preface: str = ""
    grid: Grid | None = None
    appendix: str = ""
    """After the sections, before sources and methodology."""
    provenance: str = ""
    """The sources and their version, for the line that closes the answer."""
    methodology: list[str] = field(default_factory=list)
    """Bullets, put first."""
    shortfalls: list[str] = field(default_factory=list)
    """Plain sentences on what is missing. Any makes the report partial."""
    gaps_under: str | None = None
    """The section that also lists what the research could not settle."""
    extra: dict[str, Any] = field(default_factory=dict)
    """JSON for the `extra` of the result, the evidence file and the trace."""


@dataclass(frozen=True)
class Methodology:
    """How the research went. Its text is plain, and is escaped when it is rendered."""

    searched: list[str]
    read: str
    reused: str
    problems: list[str]
    criteria: list[tuple[str, str, bool]]
    """Each one's id and description, and whether it was met. The id is never shown."""
    kept: int
    removed: int
    judged: bool
    notes: list[str]
    stopped_because: str
    cost: str
    unread: list[Unread] = field(default_factory=list)


@dataclass(frozen=True)
class ReportContent:
    parts: ReportParts
    template: Template
    claims: list[Claim]
    """Those with no section are the opening answer. Sections come in the order of their first claims."""
    evidence: dict[str, Evidence]
    no_model: bool
    shortfalls: list[str]
    """The job's and the engine's. With any, the report is partial."""
    gaps: list[str]
    """What the research could not settle."""
    methodology: Methodology
    follows_template: bool = True
    """The template's sections give the order and the levels. Otherwise the writer chose the outline."""
    words: Words | None = None
    parent: ReportLink | None = None
