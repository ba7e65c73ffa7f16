"""Codebase research."""

import asyncio
import logging
from typing import Annotated, Any, Literal

from prefect import flow
from prefect.client.schemas.objects import State
from prefect.flow_runs import apause_flow_run
from prefect.input import RunInput
from pydantic import Field, create_model

from nightdesk.code.index.corpus import CodeCorpus
from nightdesk.code.index.meanings import Meaning
from nightdesk.code.job import ALL_MEANINGS
from nightdesk.code.request import Phase, Style, code_options, code_question, code_request, repo_folder
from nightdesk.engine.request import run_cap
from nightdesk.flows.investigation import conclude, investigate, open_project
from nightdesk.flows.parameters import FailIfDeferred, Fresh, ProjectRoot, RunCap, Writer
from nightdesk.text import inline

log = logging.getLogger(__name__)

ANSWER_WITHIN_SECONDS = 3600


@flow(name="research-code", flow_run_name="code: {question:.70}")
async def research_code(
    question: Annotated[str, Field(description="What you want to know about the code.")],
    project: ProjectRoot,
    style: Annotated[
        Style | None, Field(description="The report's style. Empty to infer it from the question.")
    ] = None,
    repo: Annotated[
        str | None, Field(description="A folder or a git URL with no password. Empty for the project.")
    ] = None,
    writer: Writer = "auto",
    budget: RunCap = None,
    ask: Annotated[bool, Field(description="Pause to ask if a term has several meanings in this code.")] = False,
    focus: Annotated[str | None, Field(description="Which meaning of an ambiguous term you mean.")] = None,
    session: Annotated[str | None, Field(description="A session to attach to, with phase and triggered_by.")] = None,
    phase: Annotated[Phase | None, Field(description="The session's phase.")] = None,
    triggered_by: Annotated[str | None, Field(description="Why the session needs this research.")] = None,
    fresh: Fresh = False,
    fail_if_deferred: FailIfDeferred = False,
) -> State[Any]:
    """Answer a question about a repository with a cited, checked report."""
    settings = await open_project(project)
    question = code_question(question)
    options = code_options(
        settings, question, style=style, repo=repo, session=session, phase=phase, triggered_by=triggered_by, focus=focus
    )
    chosen, cap = settings.pick_writer(writer), run_cap(budget)
    folder = await asyncio.to_thread(repo_folder, settings, options.repo)
    if ask and not focus and (meanings := await CodeCorpus(folder, settings.home).meanings(question)):
        # Asked before the slot is taken, which a paused run would keep.
        options = options.model_copy(update={"focus": await _ask(meanings)})
    request = code_request(settings, question, options, writer=chosen, folder=folder, budget=cap, fresh=fresh)
    return conclude(await investigate(settings, request), fail_if_deferred)


async def _ask(meanings: list[Meaning]) -> str:
    choices: Any = Literal[(*(meaning.label for meaning in meanings), ALL_MEANINGS)]
    form = create_model("Clarification", __base__=RunInput, focus=(choices, ALL_MEANINGS))
    listing = "\n".join(f"- {inline(meaning.label)}: {inline(meaning.description)}" for meaning in meanings)
    log.info("Paused: the question has several meanings here. Resume the run to choose.")
    answer: Any = await apause_flow_run(
        wait_for_input=form.with_initial_data(description=f"**Which do you mean?**\n\n{listing}"),
        timeout=ANSWER_WITHIN_SECONDS,
        poll_interval=1,
        key="clarification",
    )
    return str(answer.focus)
