"""A question put to the papers that a project holds."""

from typing import Annotated, Any

from prefect import flow
from prefect.client.schemas.objects import State
from pydantic import Field

from nightdesk.engine.request import run_cap
from nightdesk.flows.investigation import conclude, investigate, open_project
from nightdesk.flows.parameters import FailIfDeferred, Fresh, ProjectRoot, Question, RunCap, Writer
from nightdesk.papers.ask import ask_request


@flow(name="ask-papers", flow_run_name="ask: {question:.70}")
async def ask_papers(
    question: Question,
    project: ProjectRoot,
    writer: Writer = "auto",
    budget: RunCap = None,
    offline: Annotated[
        bool, Field(description="Do not download the summarised papers whose text is not held.")
    ] = False,
    fresh: Fresh = False,
    fail_if_deferred: FailIfDeferred = False,
) -> State[Any]:
    """Answer a question across the full text of the papers held, with checked citations."""
    settings = await open_project(project)
    chosen = settings.pick_writer(writer)
    request = ask_request(settings, question, chosen, offline=offline, budget=run_cap(budget), fresh=fresh)
    return conclude(await investigate(settings, request), fail_if_deferred)
