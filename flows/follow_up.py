"""A further question on a finished report."""

from typing import Annotated, Any

from prefect import flow
from prefect.client.schemas.objects import State
from pydantic import Field

from nightdesk.engine.request import run_cap
from nightdesk.flows.investigation import conclude, investigate, open_project
from nightdesk.flows.parameters import FailIfDeferred, Fresh, ProjectRoot, Question, RunCap, Writer
from nightdesk.library.follow_up import follow_up_request
from nightdesk.report.listing import resolve_report


@flow(name="follow-up", flow_run_name="follow-up: {question:.70}")
async def follow_up(
    report: Annotated[str, Field(description="The report's path from the project, or last for the newest.")],
    question: Question,
    project: ProjectRoot,
    writer: Writer = "auto",
    budget: RunCap = None,
    fresh: Fresh = False,
    fail_if_deferred: FailIfDeferred = False,
) -> State[Any]:
    """Ask more, starting from a report's answer and evidence. Only what is new is read."""
    settings = await open_project(project)
    parent, chosen = resolve_report(settings, report), settings.pick_writer(writer)
    request = follow_up_request(settings, parent, question, writer=chosen, budget=run_cap(budget), fresh=fresh)
    return conclude(await investigate(settings, request), fail_if_deferred)
