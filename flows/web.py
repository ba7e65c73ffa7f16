"""Web research."""

from typing import Annotated, Any

from prefect import flow
from prefect.client.schemas.objects import State
from pydantic import Field

from nightdesk.engine.request import run_cap
from nightdesk.flows.investigation import conclude, investigate, open_project
from nightdesk.flows.parameters import FailIfDeferred, Fresh, ProjectRoot, Question, RunCap, Writer
from nightdesk.web.modes import ModeName
from nightdesk.web.request import web_details, web_options, web_question, web_request


@flow(name="research-web", flow_run_name="web, {mode}: {question:.70}")
async def research_web(
    question: Question,
    project: ProjectRoot,
    mode: Annotated[ModeName, Field(description="How deep to go: up to 6, 25 or 80 sources.")] = "standard",
    source: Annotated[
        list[str] | None, Field(description="Files, folders or URLs to read. Empty to search the web.")
    ] = None,
    output: Annotated[str | None, Field(description="The report's file or folder. Empty for reports/.")] = None,
    writer: Writer = "auto",
    budget: RunCap = None,
    fresh: Fresh = False,
    fail_if_deferred: FailIfDeferred = False,
    force: Annotated[bool, Field(description="Replace the report's file even if it was edited.")] = False,
) -> State[Any]:
    """Answer a question from the web, or from the given sources, with a cited, checked report."""
    settings = await open_project(project)
    question = web_question(question)
    options = web_options(settings, question, mode=mode, sources=source or ())
    details = web_details(settings, output, force=force)
    chosen = settings.pick_writer(writer)
    request = web_request(settings, question, options, details, writer=chosen, budget=run_cap(budget), fresh=fresh)
    return conclude(await investigate(settings, request), fail_if_deferred)
