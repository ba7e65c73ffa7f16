"""The paper researcher: one paper on demand, or the pending ones in a batch."""

import asyncio
import logging
from contextlib import nullcontext, suppress
from decimal import Decimal
from typing import Annotated, Any

from prefect import flow
from prefect.client.schemas.objects import State
from prefect.states import Completed
from pydantic import Field

from nightdesk.engine.request import Result, run_cap
from nightdesk.errors import NightdeskError
from nightdesk.flows.investigation import conclude, open_project, result_of
from nightdesk.flows.paper_steps import summarise_named, summarise_record
from nightdesk.flows.parameters import NOT_BLANK, FailIfDeferred, Fresh, ProjectRoot, RunCap, Writer
from nightdesk.money import dollars
from nightdesk.papers.attempt import SummaryOptions
from nightdesk.papers.batch import SWITCHED_OFF, PaperBatch, PaperCap
from nightdesk.papers.registry.file import Record, read_registry
from nightdesk.papers.registry.records import paper_of
from nightdesk.papers.services.arxiv import IDS_A_REQUEST, Arxiv
from nightdesk.papers.workflow import PaperWorkflow
from nightdesk.settings.project import Project, load_project
from nightdesk.settings.schema import Priority
from nightdesk.tasks.artifacts import link_to_report, show_markdown
from nightdesk.tasks.papers import read_analyses
from nightdesk.tasks.slot import concurrency_limit
from nightdesk.text import inline

log = logging.getLogger(__name__)

Commit = Annotated[bool | None, Field(description="Commit each summary to git. Empty for the project's setting.")]


@flow(name="research-paper", flow_run_name="paper: {query:.70}")
async def research_paper(
    query: Annotated[
        str,
        Field(description="A title, topic, link, arXiv id, DOI or file on the worker.", json_schema_extra=NOT_BLANK),
    ],
    project: ProjectRoot,
    authors: Annotated[str | None, Field(description="Family names, to tell namesakes apart.")] = None,
    year: Annotated[int | None, Field(description="The year, to tell namesakes apart.")] = None,
    topic: Annotated[bool, Field(description="The query is a topic: take the paper that fits it best.")] = False,
    priority: Annotated[Priority | None, Field(description="Its priority in the registry.")] = None,
    writer: Writer = "auto",
    budget: RunCap = None,
    commit: Commit = None,
    fresh: Fresh = False,
    fail_if_deferred: FailIfDeferred = False,
) -> State[Any]:
    """Find one paper and write a checked summary of what it means for the project."""
    settings = await open_project(project)
    chosen = settings.pick_writer(writer)
    cap = PaperCap.of(settings, chosen, run_cap(budget), in_batch=False).summary
    options = SummaryOptions(writer=chosen, budget=cap if budget else None, fresh=fresh, commit=commit)
    result = await summarise_named(settings, query, options, authors=authors, year=year, priority=priority, topic=topic)
    return conclude(result, fail_if_deferred)


@flow(name="papers-auto", flow_run_name="papers: pending")
async def papers_auto(
    project: ProjectRoot,
    max_papers: Annotated[int | None, Field(ge=0, description="The most papers. Empty for the usual limit.")] = None,
    priority: Annotated[Priority | None, Field(description="Only this priority. Empty for the usual ones.")] = None,
    retry_failed: Annotated[bool, Field(description="Also try failed papers again.")] = False,
    upgrade: Annotated[
        bool, Field(description="Also redo summaries that were extractive or from an abstract.")
    ] = False,
    writer: Writer = "auto",
    budget: RunCap = None,
    commit: Commit = None,
    fresh: Fresh = False,
    fail_if_deferred: FailIfDeferred = False,
) -> State[Any]:
    """Read the analysis documents, then summarise pending papers: HIGH first and then oldest, two at a time."""
    settings = await open_project(project)
    if not settings.config.enabled:
        return Completed(message=SWITCHED_OFF, data=Result(status="complete", message=SWITCHED_OFF))
    chosen, ceiling = settings.pick_writer(writer, batch=True), run_cap(budget)
    cap = PaperCap.of(settings, chosen, ceiling, in_batch=True)
    options = SummaryOptions(
        writer=chosen,
        budget=cap.summary if budget else None,
        fresh=fresh,
        commit=commit,
        in_batch=True,
        batch_api=settings.config.batch_api,
    )
    await read_analyses(project)
    workflow, records = options.workflow(settings), read_registry(settings).records
    workflow.close_forgotten_tasks(records)
    waiting = workflow.waiting(records, priority, retry_failed=retry_failed, upgrade=upgrade)
    limit = settings.config.max_papers_per_session if max_papers is None else max_papers
    batch = PaperBatch(waiting, limit, cap, ceiling)
    log.info("%d waiting; this run takes up to %d.", len(waiting), batch.limit)
    await _prefetch_from_arxiv(workflow, waiting[: min(batch.limit, IDS_A_REQUEST)])
    await asyncio.gather(*(_work(batch, workflow, options) for _ in range(await concurrency_limit())))
    if batch.rows:
        await _show_batch(settings, batch)
    return conclude(batch.result(chosen), fail_if_deferred)


@flow(name="paper", flow_run_name="paper: {title:.70}")
async def pending_paper(project: str, record_id: str, title: str, options: SummaryOptions) -> State[Any]:
    """One paper of a batch, as a run of its own."""
    settings = load_project(project)
    try:
        record = read_registry(settings).get(record_id) or Record(record_id, title)
        return conclude(await summarise_record(settings, record, options))
    except NightdeskError as error:
        return conclude(Result.of(error))


async def _show_batch(project: Project, batch: PaperBatch) -> None:
    """List how each paper ended, with a link to its summary, as an artifact of this run."""
    lines = []
    for row in batch.rows:
        title = inline(row["title"])
        if row["report"]:
            title = await link_to_report(project, project.root / row["report"], row["title"])
        outcome = f"{row['status'].replace('_', ' ')}, {dollars(Decimal(str(row['cost_usd'])))}"
        lines.append(f"- {title}: {outcome}. {inline(row['message'])}")
    await show_markdown("papers", project.root.name, "\n".join(lines))


async def _prefetch_from_arxiv(workflow: PaperWorkflow, records: list[Record]) -> None:
    """Fetch the papers' metadata in one request, for the cache. If that fails, each paper asks for its own."""
    arxiv_ids = [arxiv_id for record in records if not record.file and (arxiv_id := paper_of(record).arxiv_id)]
    if len(arxiv_ids) > 1 and "arxiv" in workflow.project.config.paper_sources:
        with suppress(NightdeskError):
            await asyncio.to_thread(Arxiv(workflow.project).by_ids, arxiv_ids)


async def _work(batch: PaperBatch, workflow: PaperWorkflow, options: SummaryOptions) -> None:
    while record := batch.next():
        lease = workflow.lease(record.id)
        with lease or nullcontext():
            if not lease or read_registry(workflow.project).get(record.id) != record:  # another run has got to it
                batch.drop()
                continue
            log.info("Starting on %s (%s).", record.title, record.priority)
            own = options.model_copy(update={"upgrade": record.status == "complete"})
            result = await result_of(pending_paper(str(workflow.project.root), record.id, record.title, own))
            batch.add_result(record, result)
