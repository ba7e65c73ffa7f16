"""What a follow-up knows of the report that it starts from."""

from pydantic import BaseModel

from nightdesk.evidence.sources import Locator
from nightdesk.report.evidence_file import read_evidence
from nightdesk.settings.project import Project

_LONGEST_ANSWER = 6_000


class Parent(BaseModel):
    report: str
    """Its path from the project."""
    question: str
    answer: str
    """Its statements as plain text, one a line."""
    sources: list[Locator]
    """One locator for each source that it has evidence from."""


def read_parent(project: Project, report: str) -> Parent:
    record = read_evidence(project.root / report)
    lines = [claim.wording for claim in record.claims if claim.text]
    sources = {each.locator.source: each.locator for each in record.evidence if not each.search}
    answer = "\n".join(lines)[:_LONGEST_ANSWER]
    return Parent(report=report, question=record.question, answer=answer, sources=list(sources.values()))
