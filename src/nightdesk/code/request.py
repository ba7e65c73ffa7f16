"""A request for codebase research: its style, its repository and its session, checked before anything runs."""

import re
from decimal import Decimal
from pathlib import Path
from typing import Literal, Unpack, get_args

from pydantic import BaseModel

from nightdesk.code.index.clone import checkout, is_git_url, without_credentials
from nightdesk.code.sessions import find_session
from nightdesk.engine.request import Request, RunSettings, checked_question
from nightdesk.errors import InputError
from nightdesk.settings.project import Project
from nightdesk.settings.schema import WriterName

Style = Literal["cookbook", "understanding", "context"]
Phase = Literal["spec", "plan", "debug"]
Tier = Literal["simple", "medium", "complex"]

USAGE = """Give a question about the code.

Usage: nightdesk code QUESTION [--style STYLE] [--repo PATH_OR_GIT_URL]

Examples, one for each style of report. The style is inferred from the wording unless you give it:
  cookbook       nightdesk code "How do I add a new API endpoint?"
  understanding  nightdesk code "How does routing work?"
  context        nightdesk code "What would be affected if I changed the session format?"
"""

_WORDINGS: dict[Style, str] = {
    "cookbook": r"how (do|would|should) (i|we)\b|how can (i|we) (add|create|implement)|what('s| is) the pattern for"
    r"|show me how to|^how to\b",
    "understanding": r"how does\b|what is the architecture of|explain how|what happens when|how is .{1,200} structured",
    "context": r"what do (i|we) need to know|what would be affected|what('s| is) involved in"
    r"|before (i|we) (implement|change)|what are the considerations|what (would|will) break",
}


class CodeOptions(BaseModel, frozen=True):
    style: Style = "understanding"
    repo: str = "."
    """A path from the project, or a URL without credentials."""
    session: str | None = None
    phase: Phase | None = None
    triggered_by: str | None = None
    focus: str | None = None
    """Which meaning of an ambiguous term is meant."""
    largest_tier: Tier = "complex"


class CodeDetails(BaseModel, frozen=True):
    folder: str | None = None
    """Where the repository lies, if it has been found or cloned already."""


def code_question(question: str) -> str:
    return checked_question(question, USAGE)


def infer_style(question: str) -> Style:
    """The style whose wording comes first in the question."""
    text = question.lower().replace("’", "'")
    found = [(match.start(), style) for style, wording in _WORDINGS.items() if (match := re.search(wording, text))]
    return min(found)[1] if found else "understanding"


def code_options(
    project: Project,
    question: str,
    *,
    style: Style | None = None,
    repo: str | None = None,
    session: str | None = None,
    phase: Phase | None = None,
    triggered_by: str | None = None,
    focus: str | None = None,
    largest_tier: Tier = "complex",
) -> CodeOptions:
    """The options as they were given, checked and with their defaults filled in."""
    _check_attachment(project, {"--session": session, "--phase": phase, "--triggered-by": triggered_by})
    return CodeOptions(
        style=style or infer_style(question),
        repo=_repo_name(project, repo or "."),
        session=session or None,
        phase=phase,
        triggered_by=triggered_by or None,
        focus=focus or None,
        largest_tier=largest_tier,
    )


def code_request(
    project: Project,
    question: str,
    options: CodeOptions,
    *,
    writer: WriterName,
    folder: Path | None = None,
    **settings: Unpack[RunSettings],
) -> Request:
    return Request(
        project=str(project.root),
        job="code",
        question=code_question(question),
        writer=writer,
        options=options.model_dump(),
        details=CodeDetails(folder=str(folder) if folder else None).model_dump(exclude_none=True),
        **settings,
    )


def default_cap(project: Project, request: Request) -> Decimal | None:
    """The cap of the dearest tier that the request allows, as its own tier is known only after the survey."""
    if request.writer == "extractive":
        return None
    largest = CodeOptions.model_validate(request.options).largest_tier
    return max(tier_cap(project, tier) for tier in tiers_up_to(largest))


def tiers_up_to(largest: Tier) -> tuple[Tier, ...]:
    tiers: tuple[Tier, ...] = get_args(Tier)
    return tiers[: tiers.index(largest) + 1]


def tier_cap(project: Project, tier: Tier) -> Decimal:
    cap: Decimal = getattr(project.config.code_caps, tier)
    return cap


def repo_folder(project: Project, repo: str) -> Path:
    """Where a repository lies. One that is given by URL is cloned or updated first."""
    return checkout(repo, project.home) if is_git_url(repo) else (project.root / repo).resolve()


def _repo_name(project: Project, repo: str) -> str:
    if is_git_url(repo):
        return without_credentials(repo)
    folder = (project.root / Path(repo).expanduser()).resolve()
    if not folder.is_dir():
        raise InputError(f"The repository {folder} is not a folder. Give --repo a folder or a git URL.")
    return project.relative(folder)


def _check_attachment(project: Project, flags: dict[str, str | None]) -> None:
    given = [flag for flag, value in flags.items() if value]
    if missing := [flag for flag in flags if given and flag not in given]:
        raise InputError(
            f"--session, --phase and --triggered-by go together or not at all. Given: {', '.join(given)}. "
            f"Missing: {', '.join(missing)}."
        )
    if session := flags["--session"]:
        find_session(project, session)
