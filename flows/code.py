"""Codebase research."""

import asyncio
import logging
from typing import Annotated, Any, Literal

from prefect import flow
from prefect.client.schemas.objects import State
from prefect.flow_runs import apause_flow_run
from prefect.input import RunInput
from pydantic import Field, create_model

from nightdesk.code.corpus import CodeCorpus
from nightdesk.code.index.meanings import Meaning
from nightdesk.code.request import (
    ALL_MEANINGS,
    Phase,
    Style,
    Tier,
    code_options,
    code_question,
    code_request,
    repo_folders,
    with_exact_change,
)
from nightdesk.engine.request import run_cap
from nightdesk.flows.investigation import conclude, investigate, open_project
from nightdesk.flows.parameters import FailIfDeferred, Fresh, ProjectRoot, Question, RunCap, Writer
from nightdesk.text import inline

log = logging.getLogger(__name__)

ANSWER_WITHIN_SECONDS = 3600

ReportStyle = Annotated[Style | None, Field(description="The kind of report. Empty to go by the question.")]
Repo = Annotated[
    str | None, Field(title="Repository", description="A folder, or a git URL with no password. Empty for the project.")
]
OtherRepos = Annotated[list[str] | None, Field(title="More repositories", description="To ask about several at once.")]
Diff = Annotated[str | None, Field(title="Change", description="To ask about a change, such as main..my-branch.")]
Depth = Annotated[Tier | None, Field(title="Depth", description="Empty to go by how much code the question touches.")]
Ask = Annotated[bool, Field(title="Ask me", description="Pause to ask if a term has several meanings in this code.")]
Focus = Annotated[str | None, Field(description="Which meaning of an ambiguous term you mean.")]
Session = Annotated[str | None, Field(description="For other tools: the session to add this research to.")]
SessionPhase = Annotated[Phase | None, Field(description="With a session: its phase.")]
TriggeredBy = Annotated[str | None, Field(description="With a session: why it needs this research.")]


@flow(name="research-code", flow_run_name="code: {question:.70}")
async def research_code(
    question: Question,
    project: ProjectRoot,
    style: ReportStyle = None,
    repo: Repo = None,
    writer: Writer = "auto",
    budget: RunCap = None,
    ask: Ask = False,
    focus: Focus = None,
    session: Session = None,
    phase: SessionPhase = None,
    triggered_by: TriggeredBy = None,
    fresh: Fresh = False,
    fail_if_deferred: FailIfDeferred = False,
    diff: Diff = None,
    tier: Depth = None,
    other_repos: OtherRepos = None,
) -> State[Any]:
    """Answer a question about a repository, its history or a change, with a cited, checked report."""
    settings = await open_project(project)
    question = code_question(question, diff)
    options = code_options(
        settings,
        question,
        style=style,
        repo=repo,
        session=session,
        phase=phase,
        triggered_by=triggered_by,
        focus=focus,
        tier=tier,
        other_repos=other_repos or [],
        diff=diff,
    )
    chosen, cap = settings.pick_writer(writer), run_cap(budget)
    folders = await asyncio.to_thread(repo_folders, settings, options)
    options = await asyncio.to_thread(with_exact_change, settings, options, folders[0])
    # Asked before the slot is taken, which a paused run would keep.
    if (
        ask
        and options.may_be_ambiguous
        and (meanings := await CodeCorpus(folders[0], settings.home).meanings(question))
    ):
        options = options.model_copy(update={"focus": await _ask(meanings)})
    request = code_request(settings, question, options, writer=chosen, folders=folders, budget=cap, fresh=fresh)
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
