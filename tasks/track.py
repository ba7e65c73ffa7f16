"""The steps of looking for a change in a standing question's answer. Both resume for nothing."""

from contextlib import suppress
from contextvars import ContextVar

from nightdesk.engine.parent import read_parent
from nightdesk.engine.run import Run
from nightdesk.errors import InputError
from nightdesk.job_registry import create_job
from nightdesk.library.verify.evidence_check import Checker
from nightdesk.tasks.context import open_model
from nightdesk.tasks.retrying import retrying_task
from nightdesk.track.by_words import changes_by_words
from nightdesk.track.look import Differences, look
from nightdesk.track.state import AnswerChange, SourceSnapshot

current_run: ContextVar[Run] = ContextVar("look for changes")
"""Its request is the one that would research the question."""


@retrying_task("Look at the sources")
async def find_differences(before: SourceSnapshot) -> Differences:
    run = current_run.get()
    checker = Checker(run.project, online=True)
    return await run.journal.remember("step:look", Differences, lambda: look(create_job(run), checker, before))


@retrying_task("Compare with the last answer")
async def find_changes(found: Differences, report: str | None) -> list[AnswerChange]:
    run = current_run.get()
    async with open_model(run) as model:
        if model is None:
            return changes_by_words(run.request.question, found)
        from nightdesk.track.by_model import changes_by_model  # the model's SDK is slow to import

        answer = ""
        with suppress(InputError):  # if the report was deleted, its quotes still show what it said
            answer = read_parent(run.project, report).answer if report else ""
        return await changes_by_model(run, model, answer, found)
