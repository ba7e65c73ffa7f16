"""One paper from request to summary, inside the current flow run. Whatever stops it comes back as a Result."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from functools import partial

from nightdesk.engine.request import Request, Result
from nightdesk.errors import Deferred, NightdeskError
from nightdesk.flows.investigation import investigate
from nightdesk.papers.attempt import SummaryAttempt, result_of_error
from nightdesk.papers.attempt import SummaryOptions as SummaryOptions
from nightdesk.papers.lookup import matching
from nightdesk.papers.lookup.lookup import NotFound
from nightdesk.papers.metadata import titles
from nightdesk.papers.metadata.paper import Paper
from nightdesk.papers.registry.file import Record
from nightdesk.papers.registry.local_files import allow_file
from nightdesk.papers.registry.records import paper_of
from nightdesk.papers.resolve import PaperReference, known_record, read_reference, record_for, set_file_and_priority
from nightdesk.papers.workflow import PaperWorkflow
from nightdesk.settings.project import Project
from nightdesk.settings.schema import Priority
from nightdesk.storage.leases import Lease
from nightdesk.tasks.papers import has_full_text, look_up
from nightdesk.tasks.retrying import scrubbed

log = logging.getLogger(__name__)

Investigate = Callable[[Request], Awaitable[Result]]


async def summarise_named(
    project: Project,
    query: str,
    options: SummaryOptions,
    *,
    authors: str | None = None,
    year: int | None = None,
    priority: Priority | None = None,
    topic: bool = False,
    source: str = "manual",
    run: Investigate | None = None,
) -> Result:
    """Register the paper that a title, topic, link, id or file names, and summarise it unless that has been done.

    `source` is who asks, for the registry. `run` takes the place of `investigate`, as the queue needs.
    """
    workflow = options.workflow(project)
    try:
        reference = await asyncio.to_thread(read_reference, project, query, authors, year)
        if reference.file and not reference.record_id:
            allow_file(project, reference.file)
        record, paper = await _register(project, reference, topic, priority, source)
        with await _wait_for_lease(workflow, record.id):
            return await summarise_record(project, record, options, paper, run)
    except NightdeskError as error:
        return result_of_error(error, options.writer)


async def summarise_record(
    project: Project,
    record: Record,
    options: SummaryOptions,
    paper: Paper | None = None,
    run: Investigate | None = None,
) -> Result:
    """Identify the record's paper, reuse or write its summary, and record the outcome. The caller holds its lease."""
    attempt = SummaryAttempt(project, record, options)
    if skipped := attempt.skip():
        return skipped
    run = run or partial(investigate, project)
    attempt.start()
    try:
        paper = attempt.saved_lookup() or paper or await _identify(attempt)
        attempt.save_lookup(paper)
        # Two records may turn out to be one paper. The second waits here, and then reuses the first one's summary.
        with await _wait_for_lease(attempt.workflow, "same:" + (paper.arxiv_id or titles.key(paper.title))):
            if reused := await _reuse_summary(attempt, paper):
                return reused
            result = await run(attempt.request(paper))
            return await asyncio.to_thread(attempt.end, result)
    except NightdeskError as error:
        return attempt.end(result_of_error(error, options.writer))
    except Exception as bug:  # even a bug must fail this paper alone
        return attempt.end(result_of_error(scrubbed(bug), options.writer))
    except (asyncio.CancelledError, KeyboardInterrupt):
        attempt.cancel()
        raise


async def _register(
    project: Project, reference: PaperReference, topic: bool, priority: Priority | None, source: str
) -> tuple[Record, Paper | None]:
    """The paper's record, and its metadata if it had to be looked up.

    A paper that could not be looked up is left pending. One that does not exist gets no record.
    """
    if not topic and (record := known_record(project, reference)):
        return set_file_and_priority(project, record, reference.file, priority), None
    paper = reference.paper
    if not (reference.file and paper.title):
        try:
            paper = await look_up(str(project.root), paper, topic or None)
        except Deferred:
            if not (topic or matching.reads_as_topic(paper.title)):
                record_for(project, paper, reference.file, priority, source)
            raise
        log.info("Found %s.", paper.label)
    return record_for(project, paper, reference.file, priority, source), paper


async def _identify(attempt: SummaryAttempt) -> Paper:
    """The record's metadata: from its local file if that gives a title, else from a look-up."""
    project, wanted = attempt.project, paper_of(attempt.record)
    if attempt.file and (project.root / attempt.file).is_file():
        reference = await asyncio.to_thread(read_reference, project, attempt.file)
        if reference.paper.title:
            return reference.paper.filled_from(wanted)
    paper = await look_up(str(project.root), wanted)
    if attempt.options.in_batch and not matching.could_be(wanted.title, paper):  # nobody is there to read a warning
        raise NotFound(
            f"Its link leads to another paper, {paper.label}. Correct the link where it was asked for, "
            f"or take that paper with `nightdesk papers url {attempt.record.id}`."
        )
    log.info("Found %s.", paper.label)
    return paper


async def _reuse_summary(attempt: SummaryAttempt, paper: Paper) -> Result | None:
    appeared = attempt.upgrades_on_full_text and await has_full_text(str(attempt.project.root), paper, attempt.file)
    return await asyncio.to_thread(attempt.reuse_summary, paper, full_text_appeared=appeared)


async def _wait_for_lease(workflow: PaperWorkflow, name: str) -> Lease:
    lease = workflow.lease(name)
    if not lease:
        log.info("This paper is being summarised already. Waiting for that.")
    while not lease:
        await asyncio.sleep(0.5)
        lease = workflow.lease(name)
    return lease
