"""A literature review over many papers."""

import asyncio
import logging
from typing import Annotated, Any

from prefect import flow
from prefect.client.schemas.objects import State
from prefect.states import Completed
from pydantic import Field

from nightdesk.engine.request import Result, run_cap
from nightdesk.flows.investigation import conclude, investigate, open_project
from nightdesk.flows.parameters import FailIfDeferred, ProjectRoot, Question, RunCap, Writer
from nightdesk.job_registry import most_it_can_cost
from nightdesk.papers.registry.filters import RecordFilter
from nightdesk.papers.review.request import MAX_SEARCH, describe_review, review_request
from nightdesk.papers.review.selection import PaperSelection
from nightdesk.tasks.review import continue_tomorrow, is_continuation, is_finished

log = logging.getLogger(__name__)


@flow(name="review-papers", flow_run_name="review: {question:.70}")
async def review_papers(
    question: Question,
    project: ProjectRoot,
    all_papers: Annotated[bool, Field(description="Review every paper that the project holds.")] = False,
    papers: Annotated[list[str] | None, Field(description="Papers to review: titles, links, ids or files.")] = None,
    search: Annotated[
        int, Field(description="Find this many more papers.", json_schema_extra={"minimum": 0, "maximum": MAX_SEARCH})
    ] = 0,
    columns: Annotated[list[str] | None, Field(description="The table's columns. Empty to have them proposed.")] = None,
    record_filter: Annotated[RecordFilter | None, Field(description="Review the registry's papers that match.")] = None,
    offline: Annotated[bool, Field(description="Download nothing, and do not check for retractions.")] = False,
    writer: Writer = "auto",
    budget: RunCap = None,
    fresh: Annotated[bool, Field(description="Fill every cell anew, even those that were paid for before.")] = False,
    fail_if_deferred: FailIfDeferred = False,
) -> State[Any]:
    """Make a table with a row for each paper and a quote behind each cell, and a synthesis of it."""
    settings = await open_project(project)
    selection = PaperSelection(all_papers=all_papers, named=papers or [], record_filter=record_filter or RecordFilter())
    request = await asyncio.to_thread(
        review_request,
        settings,
        question,
        settings.pick_writer(writer),
        selection,
        columns=columns or [],
        search=search,
        offline=offline,
        budget=run_cap(budget),
        fresh=fresh,
    )
    if is_continuation() and is_finished(settings, request):
        message = "This review was finished meanwhile."
        return Completed(message=message, data=Result(status="complete", message=message))
    log.info("Reviewing %s", describe_review(request, most_it_can_cost(settings, request)))
    result = await investigate(settings, request)
    if result.status == "deferred" and (when := await continue_tomorrow(settings, request)):
        result.message += f" The review goes on by itself on {when:%d %B at %H:%M}."
    return conclude(result, fail_if_deferred)
