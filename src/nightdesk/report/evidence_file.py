"""`<name>.evidence.json`: all that it takes to check a report again, with no model and no ledger."""

import json
from datetime import datetime
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field, ValidationError

from nightdesk.decoding import read_text
from nightdesk.errors import InputError
from nightdesk.evidence.claims import Claim, Rejected
from nightdesk.evidence.quotes import Evidence
from nightdesk.report.answer import answer_sentence
from nightdesk.report.listing import evidence_path
from nightdesk.report.status import Cost, Status
from nightdesk.report.words import Words
from nightdesk.settings.schema import WriterName

VERSION = 2
READABLE_VERSIONS = (1, 2)
MAX_BYTES = 64 * 2**20


class WrittenClaim(Claim):
    markdown: str
    """The claim as the report had it when it was checked. If that is no longer there, it was edited."""
    by_user: bool = False
    """The user reworded it, and the new words passed the checks. `refresh` never replaces it."""


class SourceEntry(BaseModel):
    """What a mark in the text stands for: quotes from one location, or a search."""

    number: int = 0
    name: str = ""
    """Code, commits and papers go by a name, such as `pool.py:12-20`, and have no number."""
    is_link: bool = False
    """Its marks are links, so it has a link's definition and no line in the list of sources."""
    cites: list[str] = Field(min_length=1)
    markdown: str = ""
    """That definition, or that line without its bullet."""

    @property
    def label(self) -> str:
        """What marks call it, as Markdown."""
        return self.name or str(self.number)

    @property
    def line(self) -> str:
        return self.markdown if self.is_link else f"- {self.markdown}"


class ReportLink(BaseModel):
    report: str
    """Its path from the project."""
    question: str


class RecordedPlan(BaseModel):
    strategy: str
    subtasks: list[str]
    criteria: list[tuple[str, bool]]
    """Each one's description, and whether it was met."""


class EvidenceFile(BaseModel, extra="allow"):
    version: int = VERSION
    id: str
    job: str
    question: str
    title: str = ""
    answer: str = ""
    """The answer in a sentence."""
    shortfalls: list[str] = []
    """Why the report is partial."""
    parent: ReportLink | None = None
    """The report that this one follows up on."""
    follow_ups: list[ReportLink] = []
    options: dict[str, Any]
    writer: WriterName
    status: Status
    created_at: datetime
    cost_usd: Cost
    repo: str | None = None
    template: str
    numbered: bool = True
    source_numbers: dict[str, int] = {}
    """These two say how a report of format 1 cites."""
    report_hash: str
    """`digest` of the report as it was written."""
    claims: list[WrittenClaim]
    sources: list[SourceEntry] = []
    evidence: list[Evidence]
    """Also what was gathered but not cited."""
    findings: list[Claim] = []
    """All that the readers found, whether or not the writer was shown it or used it."""
    rejected: list[Rejected] = []
    plan: RecordedPlan | None = None
    words: Words | None = None
    """Our own headings and labels, if they are not in English."""
    extra: dict[str, Any] = {}

    def to_json(self) -> str:
        return self.model_dump_json(indent=1, exclude_none=True) + "\n"


def trace_path(report: Path) -> Path:
    return report.with_name(report.name.removesuffix(".md") + ".trace.json")


def read_evidence(report: Path) -> EvidenceFile:
    path = evidence_path(report)
    try:
        document = json.loads(read_text(path, MAX_BYTES))
        if isinstance(document, dict) and document.get("version") not in READABLE_VERSIONS:
            raise InputError(
                f"{path} has format {document.get('version')}, and this nightdesk reads up to format {VERSION}. "
                "Upgrade nightdesk."
            )
        return _filled_in(EvidenceFile.model_validate(document))
    except ValidationError as error:
        fault = error.errors()[0]
        problem = f"{path}: {'.'.join(map(str, fault['loc']))}: {fault['msg']}"
    except (ValueError, RecursionError) as error:
        problem = f"{path}, line {getattr(error, 'lineno', 1)}: not valid JSON"
    raise InputError(f"{problem}. Restore the file from git, or research the question again.")


def _filled_in(record: EvidenceFile) -> EvidenceFile:
    """Format 1 has no title and no answer, but both follow from what it has."""
    record.title = record.title or record.question
    record.answer = record.answer or answer_sentence(record.claims, {each.id: each for each in record.evidence})
    return record
