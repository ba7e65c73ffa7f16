"""`<name>.evidence.json`: all that it takes to check a report again, with no model and no ledger."""

import json
from datetime import datetime
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from nightdesk.decoding import read_text
from nightdesk.errors import InputError
from nightdesk.evidence.claims import Claim, Rejected
from nightdesk.evidence.quotes import Evidence
from nightdesk.report.listing import evidence_path
from nightdesk.report.status import Cost, Status
from nightdesk.settings.schema import WriterName

VERSION = 1
MAX_BYTES = 64 * 2**20


class WrittenClaim(Claim):
    markdown: str
    """The claim as the report had it when it was checked. If that is no longer there, it was edited."""
    by_user: bool = False
    """The user reworded it, and the new words passed the checks. `refresh` never replaces it."""


class EvidenceFile(BaseModel, extra="allow"):
    version: int = VERSION
    id: str
    job: str
    question: str
    options: dict[str, Any]
    writer: WriterName
    status: Status
    created_at: datetime
    cost_usd: Cost
    repo: str | None = None
    template: str
    numbered: bool
    source_numbers: dict[str, int] = {}
    report_hash: str
    """`digest` of the report as it was written."""
    claims: list[WrittenClaim]
    evidence: list[Evidence]
    """Also what was gathered but not cited."""
    findings: list[Claim] = []
    """All that the subagents found, whether or not the writer was shown it or used it."""
    rejected: list[Rejected] = []
    extra: dict[str, Any] = {}

    def to_json(self) -> str:
        return self.model_dump_json(indent=1, exclude_none=True) + "\n"


def trace_path(report: Path) -> Path:
    return report.with_name(report.name.removesuffix(".md") + ".trace.json")


def read_evidence(report: Path) -> EvidenceFile:
    path = evidence_path(report)
    try:
        document = json.loads(read_text(path, MAX_BYTES))
        if isinstance(document, dict) and document.get("version") != VERSION:
            raise InputError(
                f"{path} has format {document.get('version')}, and this nightdesk reads format {VERSION}. "
                "Upgrade nightdesk."
            )
        return EvidenceFile.model_validate(document)
    except ValidationError as error:
        fault = error.errors()[0]
        problem = f"{path}: {'.'.join(map(str, fault['loc']))}: {fault['msg']}"
    except (ValueError, RecursionError) as error:
        problem = f"{path}, line {getattr(error, 'lineno', 1)}: not valid JSON"
    raise InputError(f"{problem}. Restore the file from git, or research the question again.")
