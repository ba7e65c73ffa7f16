"""A further question on a finished report, as a request."""

from pathlib import Path
from typing import Unpack

from nightdesk.code.request import CodeOptions, code_request, infer_style
from nightdesk.engine.request import Request, RunSettings, checked_question
from nightdesk.errors import InputError
from nightdesk.report.evidence_file import read_evidence
from nightdesk.report.listing import evidence_path
from nightdesk.settings.project import Project
from nightdesk.settings.schema import WriterName
from nightdesk.web.request import WebOptions, web_request


def follow_up_request(
    project: Project, report: Path, question: str, *, writer: WriterName, **settings: Unpack[RunSettings]
) -> Request:
    """The question, put to the sources that the report was researched from. Any report on papers leads to `ask`."""
    question = follow_up_question(question)
    record = read_evidence(checked_parent(project, report))
    if record.job == "code":
        # It is a research of its own, so it joins no session on behalf of the earlier one.
        changes = {"style": infer_style(question), "session": None, "phase": None, "triggered_by": None}
        options = CodeOptions.model_validate(record.options | changes)
        request = code_request(project, question, options, writer=writer, **settings)
    elif record.job == "web":
        request = web_request(project, question, WebOptions.model_validate(record.options), writer=writer, **settings)
    else:
        from nightdesk.papers.ask import ask_request  # papers are slow to import

        request = ask_request(project, question, writer, **settings)
    return request.model_copy(update={"parent": project.relative(report)})


def follow_up_question(question: str) -> str:
    return checked_question(question, 'Give a question, as in: nightdesk follow-up last "And on Windows?"')


def checked_parent(project: Project, report: Path) -> Path:
    """The report, if it can be followed up."""
    name = project.relative(report)
    if not report.is_file():
        raise InputError(f"There is no report at {name}. `nightdesk reports` lists them, and `last` is the newest.")
    if not evidence_path(report).is_file():
        raise InputError(f"{name} has no {evidence_path(report).name} beside it, so it cannot be followed up.")
    return report
