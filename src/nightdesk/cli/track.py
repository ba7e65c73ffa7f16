"""`nightdesk track`. Only `run` imports Prefect or opens the ledger."""

from typing import Any, NoReturn, get_args

import click

from nightdesk.cli.output import columns, common_options, current_project, given_path, given_question, show
from nightdesk.cli.research import budget_option, run_flow, writer_option
from nightdesk.engine.request import checked_question, run_cap
from nightdesk.errors import InputError
from nightdesk.job_registry import most_it_can_cost
from nightdesk.money import ZERO, dollars
from nightdesk.settings.project import Project
from nightdesk.settings.schema import WriterChoice
from nightdesk.text import count, one_line, printable
from nightdesk.track.questions import (
    FILE,
    Interval,
    TrackedQuestion,
    add_question,
    find_question,
    read_questions,
    remove_question,
)
from nightdesk.track.request import research_request, with_checked_sources, writer_for
from nightdesk.track.state import Check, is_due, read_state

_NONE_YET = 'No question is tracked. Add one with: nightdesk track add "QUESTION" --every week'


@click.group()
@common_options
def track() -> None:
    """Ask a question again on a schedule, and be told when its answer changes."""


@track.command()
@click.argument("question", nargs=-1)
@click.option(
    "--every",
    type=click.Choice(get_args(Interval), case_sensitive=False),
    required=True,
    help="How often to look for changes.",
)
@click.option("--quick", is_flag=True, help="A short answer, from up to 6 sources.")
@click.option("--standard", is_flag=True, help="A full report, from up to 25 sources. The default.")
@click.option("--deep", is_flag=True, help="A longer report, from up to 80 sources.")
@click.option("--source", multiple=True, metavar="PATH_OR_URL", help="Read only this file, folder or URL. Repeatable.")
@click.option("--code", is_flag=True, help="Ask a codebase, not the web.")
@click.option("--repo", metavar="PATH_OR_GIT_URL", help="With --code, the repository. Default: the project.")
@click.option("--papers", is_flag=True, help="Ask the papers that are held, not the web.")
@writer_option
@budget_option("The most that each check of this question may cost, in dollars.")
@common_options
def add(
    question: tuple[str, ...],
    every: Interval,
    source: tuple[str, ...],
    repo: str | None,
    writer: WriterChoice,
    budget: float | None,
    **flags: bool,
) -> None:
    """Add QUESTION to reports/tracked.yaml. It is first answered by the next `track run`. `-` reads it from stdin."""
    modes = [name for name in ("quick", "standard", "deep") if flags[name]]
    jobs = [name for name in ("code", "papers") if flags[name]]
    if len(modes) > 1 or len(jobs) > 1:
        raise click.UsageError("Give only one of --quick, --standard and --deep, and only one of --code and --papers.")
    if jobs and (modes or source):
        raise click.UsageError(f"--source and the modes are for the web, so they do not go with --{jobs[0]}.")
    if repo and jobs != ["code"]:
        raise click.UsageError("--repo goes with --code.")
    if not all(map(str.strip, source)):
        raise click.UsageError("A --source is empty. Give a file, a folder or a URL.")
    project = current_project()
    fields = {
        "question": checked_question(given_question(question), "The question is empty. Write what you want to know."),
        "every": every,
        "job": jobs[0] if jobs else "web",
        "mode": modes[0] if modes else "standard",
        "sources": [_located(written) for written in source],
        "repo": _located(repo) if repo else ".",
        "writer": "model" if writer == "claude" else writer,
        "budget": budget,
    }
    tracked = with_checked_sources(project, TrackedQuestion.model_validate(fields))
    add_question(project, tracked)
    added = f"Added to {FILE}, to be checked every {every}. `nightdesk track run` gives the first answer."
    show({"id": tracked.id, **tracked.model_dump()}, added)


@track.command("list")
@common_options
def list_questions() -> None:
    """Show each standing question, when it is due, and how its last check ended."""
    project = current_project()
    entries = [_entry(project, tracked) for tracked in read_questions(project)]
    rows: list[list[object]] = [["", "Question", "Sources", "Every", "Due", "Last check", "Report"]]
    problems = []
    for number, entry in enumerate(entries, 1):
        last = f"{entry['checked_at'][:10]} {entry['status']}" if entry["checked_at"] else entry["status"] or "never"
        described = [one_line(entry["question"], 60), one_line(_sources(entry), 30), entry["every"]]
        rows.append([number, *described, entry["due_on"] or "now", last, entry["report"] or "no answer yet"])
        if entry["status"] in ("damaged", "failed", "deferred", "unchecked"):
            problems.append(f"{number}: {entry['message']}")
    show({"questions": entries}, "\n".join([columns(rows), *problems]) if entries else _NONE_YET)


@track.command()
@click.argument("question", nargs=-1, required=True)
@common_options
def remove(question: tuple[str, ...]) -> None:
    """Stop tracking QUESTION: its number in `track list`, or some of its words. Its reports stay."""
    project = current_project()
    tracked = find_question(read_questions(project), " ".join(question))
    remove_question(project, tracked)
    show({"id": tracked.id, **tracked.model_dump()}, f"“{tracked.question}” is no longer tracked. Its reports stay.")


@track.command()
@click.option("--all", "check_all", is_flag=True, help="Also check the questions that are not due.")
@writer_option
@budget_option("The most that all of these checks may cost, in dollars.")
@click.option("--dry-run", is_flag=True, help="Say what would be checked, and the most that it could cost.")
@common_options
def run(check_all: bool, writer: WriterChoice, budget: float | None, dry_run: bool) -> None:
    """Check the questions that are due. No model is paid unless a source has changed."""
    project = current_project()
    questions = read_questions(project)
    due = [tracked for tracked in questions if check_all or is_due(project, tracked)]
    if dry_run:
        _show_dry_run(project, due, writer, budget)
    if not due:
        nothing = "No standing question is due. --all checks them anyway." if questions else _NONE_YET
        show({"status": "complete", "cost_usd": 0, "questions": []}, nothing)
        return
    result = run_flow(project, "track:track_questions", check_all=check_all, writer=writer, budget=budget)
    checks = [Check.model_validate(each) for each in result.extra.get("questions", [])]
    click.echo(printable(f"{result.message} ({dollars(result.cost_usd)})"), err=True)
    entries = [{**check.model_dump(mode="json"), "changed": check.changed} for check in checks]
    text = "\n".join("\n  ".join(filter(None, [check.question, *check.lines, check.report])) for check in checks)
    show({"status": result.status, "cost_usd": result.cost_usd, "questions": entries}, text)
    raise click.exceptions.Exit(result.exit_code)


def _located(written: str) -> str:
    """A URL as it is, and a path as the command line means it."""
    is_address = "://" in written or written.startswith("git@")
    return written if is_address else str(given_path(written))


def _sources(entry: dict[str, Any]) -> str:
    if entry["job"] == "code" and entry["repo"] != ".":
        return f"code in {entry['repo']}"
    return ", ".join(entry["sources"] or [entry["job"]])


def _entry(project: Project, tracked: TrackedQuestion) -> dict[str, Any]:
    entry = {
        "id": tracked.id,
        **tracked.model_dump(),
        "due_on": None,
        "checked_at": None,
        "status": None,
        "report": None,
    }
    try:
        state = read_state(project, tracked)
    except InputError as error:
        return entry | {"status": "damaged", "message": str(error)}
    if not state.checks:
        return entry | {"message": ""}
    last = state.checks[-1]
    return entry | {
        "due_on": None if is_due(project, tracked) else str(state.due_on(tracked.every)),
        "checked_at": last.at.isoformat(timespec="seconds"),
        "status": last.status,
        "report": state.report,
        "message": last.headline,
    }


def _show_dry_run(project: Project, due: list[TrackedQuestion], writer: WriterChoice, budget: float | None) -> NoReturn:
    most = ZERO
    for tracked in due:
        request = research_request(project, tracked, writer_for(project, tracked, writer))
        most += most_it_can_cost(project, request)
    most = min(most, run_cap(budget) or most)
    cost = f"If every answer has changed, it could cost at most {dollars(most)}." if most else "It would cost nothing."
    data = {"dry_run": True, "questions": [{"question": each.question} for each in due], "max_cost_usd": most}
    show(data, f"Would check {count(len(due), 'standing question')}. {cost}")
    raise click.exceptions.Exit
