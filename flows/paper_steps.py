"""One paper from request to summary, inside the current flow run. Whatever stops it comes back as a Result."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from decimal import Decimal

from pydantic import BaseModel

from nightdesk.engine.request import Request, Result
from nightdesk.errors import Deferred, NightdeskError, SetupError
from nightdesk.flows.investigation import investigate
from nightdesk.papers.lookup import matching
from nightdesk.papers.lookup.lookup import NotFound
from nightdesk.papers.metadata import titles
from nightdesk.papers.metadata.paper import Paper
from nightdesk.papers.registry.file import Record, read_registry
from nightdesk.papers.registry.records import paper_of
from nightdesk.papers.resolve import Reference, known_record, read_reference, record_for, with_wishes
from nightdesk.papers.summary import files as summary_files
from nightdesk.papers.summary.borrowing import borrow
from nightdesk.papers.summary.files import Summary
from nightdesk.papers.summary.job import summary_request
from nightdesk.papers.workflow import MOST_ATTEMPTS, PaperWorkflow
from nightdesk.settings.project import Project
from nightdesk.settings.schema import Priority, WriterName
from nightdesk.storage.leases import Lease
from nightdesk.tasks.papers import has_full_text, look_up
from nightdesk.tasks.retrying import scrubbed

log = logging.getLogger(__name__)

Runner = Callable[[Request], Awaitable[Result]]


class SummaryOptions(BaseModel, frozen=True):
    """How papers are to be summarised. Most are fields of the engine's Request."""

    writer: WriterName
    budget: Decimal | None = None
    fresh: bool = False
    in_batch: bool = False
    batch_api: bool = False
    commit: bool | None = None
    """None leaves it to the project's settings."""
    upgrade: bool = False

    def workflow(self, project: Project) -> PaperWorkflow:
        return PaperWorkflow(project, self.writer, project.config.commit if self.commit is None else self.commit)


async def summarise_named(
    project: Project,
    query: str,
    terms: SummaryOptions,
    *,
    authors: str | None = None,
    year: int | None = None,
    priority: Priority | None = None,
    topic: bool = False,
    source: str = "manual",
    run: Runner | None = None,
) -> Result:
    """Summarise the paper that a title, topic, link, id or file names, unless that has been done.

    `source` is who asks, for the registry. `run` takes the place of `investigate`, as the queue needs.
    """
    workflow, paper = terms.workflow(project), None
    try:
        reference = await asyncio.to_thread(read_reference, project, query, authors, year)
        if reference.file and not reference.record_id:
            workflow.allow(reference.file)
        if not topic and (record := known_record(project, reference)):
            record = with_wishes(project, record, reference.file, priority)
        else:
            paper = await _find(project, reference, topic, priority, source)
            record = record_for(project, paper, reference.file, priority, source)
        with await _wait_for(workflow, record.id):
            return await summarise_record(workflow, record, terms, paper, run)
    except NightdeskError as error:
        return _stopped(error, terms)


async def _find(project: Project, reference: Reference, topic: bool, priority: Priority | None, source: str) -> Paper:
    """A paper that could not be looked up is left pending. One that does not exist leaves no trace."""
    wanted = reference.paper
    if reference.file and wanted.title:
        return wanted
    try:
        paper = await look_up(str(project.root), wanted, topic or None)
    except Deferred:
        if not (topic or matching.reads_as_topic(wanted.title)):
            record_for(project, wanted, reference.file, priority, source)
        raise
    log.info("Found %s.", paper.label)
    return paper


async def summarise_record(
    workflow: PaperWorkflow,
    record: Record,
    terms: SummaryOptions,
    paper: Paper | None = None,
    run: Runner | None = None,
) -> Result:
    """The caller holds the record's claim."""
    record = read_registry(workflow.project).get(record.id) or record
    before = workflow.summary_of(record)
    if before and not (terms.fresh or terms.upgrade):
        workflow.close_forgotten_tasks([record])
        return _kept(workflow, record, before, "It was summarised before; --fresh does it again.")
    if before and terms.upgrade and not before.untouched:
        return _kept(workflow, record, before, "Not upgraded, because the summary has been edited.")
    if record.status == "processing" and (record.attempts or 0) >= MOST_ATTEMPTS:
        why = f"Parked: its run died {record.attempts} times. `nightdesk papers url {record.id}` tries again."
        return _about(workflow.fail(record, why), Result(status="failed", message=why, writer=terms.writer))
    record = workflow.take_up(record)
    try:
        paper = (
            (None if terms.fresh else workflow.looked_up(record)) or paper or await _identify(workflow, record, terms)
        )
        record = workflow.learn(record, paper)
        with await _wait_for(workflow, "same:" + (paper.arxiv_id or titles.key(paper.title))):
            result = await _summarise(workflow, record, paper, terms, before, run)
    except Exception as error:  # even a bug must fail this paper alone
        result = _stopped(error if isinstance(error, NightdeskError) else scrubbed(error), terms)
    except (asyncio.CancelledError, KeyboardInterrupt):
        with suppress(SetupError):
            workflow.put_back(record, None)
        raise
    if result.report:
        return result
    blameless = result.status == "deferred" or result.cause == "setup"
    with suppress(SetupError):  # with the disk full it stays `processing`, and is taken up again
        record = workflow.put_back(record, result.message) if blameless else workflow.fail(record, result.message)
    return _about(record, result)


async def _identify(workflow: PaperWorkflow, record: Record, terms: SummaryOptions) -> Paper:
    project = workflow.project
    if (file := workflow.file_of(record)) and (project.root / file).is_file():
        described = (await asyncio.to_thread(read_reference, project, file)).paper
        if described.title:
            return described.filled_from(paper_of(record))
    wanted = paper_of(record)
    paper = await look_up(str(project.root), wanted)
    if terms.in_batch and not matching.could_be(wanted.title, paper):  # nobody is there to read a warning
        raise NotFound(
            f"Its link leads to another paper, {paper.label}. Correct the link where it was asked for, "
            f"or take that paper with `nightdesk papers url {record.id}`."
        )
    log.info("Found %s.", paper.label)
    return paper


async def _summarise(
    workflow: PaperWorkflow,
    record: Record,
    paper: Paper,
    terms: SummaryOptions,
    before: Summary | None,
    run: Runner | None,
) -> Result:
    project, file = workflow.project, workflow.file_of(record)
    if before and terms.upgrade:
        better_writer = before.writer == "extractive" and terms.writer == "claude"
        if not better_writer and not (
            before.coverage in summary_files.THIN and await has_full_text(str(project.root), paper, file)
        ):
            return _kept(
                workflow, workflow.finish(record, before), before, "Not upgraded, because no more of it can be read."
            )
    elif not terms.fresh and (found := await asyncio.to_thread(_already_written, workflow, record, paper)):
        return found
    before = before or summary_files.summary_here(project, paper)
    path = before.path if before and before.untouched else summary_files.free_path(project, paper)
    if before and not before.untouched:
        log.info("%s is not ours to replace, so it stays as it is.", project.relative(before.path))
    request = summary_request(
        project,
        paper,
        terms.writer,
        file=file,
        path=project.relative(path),
        extra={"priority": record.priority, "sourceDoc": record.source_doc, "paperId": record.id},
        **terms.model_dump(exclude={"writer", "commit", "upgrade"}),
    )
    result = await (run(request) if run else investigate(project, request))
    if result.report:
        record = await asyncio.to_thread(workflow.finish, record, Summary.at(project.root / result.report))
    return _about(record, result)


def _already_written(workflow: PaperWorkflow, record: Record, paper: Paper) -> Result | None:
    """Finish with a summary that exists: under another record, in the summaries' folder, or in a library."""
    if (twin := workflow.twin_of(record)) and (summary := workflow.summary_of(twin)):
        return _kept(workflow, workflow.finish(record, summary, twin), summary, f"It is the same paper as {twin.id}.")
    if summary := summary_files.summary_here(workflow.project, paper):
        return _kept(
            workflow, workflow.finish(record, summary), summary, "Its summary was there already; --fresh writes one."
        )
    if summary := borrow(workflow.project, paper, workflow.writer):
        return _kept(workflow, workflow.finish(record, summary), summary, "Reused from another project's library.")
    return None


async def _wait_for(workflow: PaperWorkflow, name: str) -> Lease:
    if not (claim := workflow.claim(name)):
        log.info("This paper is being summarised already. Waiting for that.")
        while not (claim := workflow.claim(name)):
            await asyncio.sleep(0.5)
    return claim


def _kept(workflow: PaperWorkflow, record: Record, summary: Summary, message: str) -> Result:
    report, extra = workflow.project.relative(summary.path), {"reused": True}
    return _about(record, Result(status="complete", report=report, writer=summary.writer, message=message, extra=extra))


def _stopped(error: NightdeskError, terms: SummaryOptions) -> Result:
    candidates = error.candidates if isinstance(error, NotFound) else []
    listed = [{"title": paper.title, "year": paper.year, "url": paper.url} for paper in candidates]
    return Result.of(error).model_copy(update={"writer": terms.writer, "extra": {"candidates": listed}})


def _about(record: Record, result: Result) -> Result:
    return result.model_copy(update={"extra": result.extra | {"record": record.stored()}})
