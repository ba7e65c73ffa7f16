"""A request for codebase research: its style, its repository and its session, checked before anything runs."""

import re
from collections.abc import Sequence
from decimal import Decimal
from operator import not_
from pathlib import Path
from typing import Literal, Unpack, get_args

from pydantic import BaseModel, Field

from nightdesk.code.history.changes import change_named
from nightdesk.code.history.log import History
from nightdesk.code.index.clone import checkout, is_git_url, without_credentials
from nightdesk.code.index.repository import Repository
from nightdesk.code.sessions import find_session
from nightdesk.engine.request import Request, RunSettings, checked_question
from nightdesk.errors import InputError
from nightdesk.settings.project import Project
from nightdesk.settings.schema import WriterName

Style = Literal["cookbook", "understanding", "context"]
Phase = Literal["spec", "plan", "debug"]
Tier = Literal["simple", "medium", "complex"]

ALL_MEANINGS = "all of these"
ABOUT_A_CHANGE = "What does this change do, and what could it break?"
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

    # Options are part of a run's key, so those that version 0.1 lacked are left out while they are unset.
    tier: Tier | None = Field(None, exclude_if=not_)
    """The depth that the user chose. Otherwise the survey decides, up to `largest_tier`."""
    other_repos: list[str] = Field([], exclude_if=not_)
    diff: str | None = Field(None, exclude_if=not_)
    """The change that the question is about: as it was given, until `with_exact_change` has named it."""

    @property
    def repos(self) -> list[str]:
        return [self.repo, *self.other_repos]

    @property
    def may_be_ambiguous(self) -> bool:
        """Whether to look for a word with several meanings. A focus or a change has said what is meant."""
        return not (self.focus or self.diff or self.other_repos)


class CodeDetails(BaseModel, frozen=True):
    folders: list[Path] = []
    """Where the repositories lie, if they have been found or cloned already."""


def code_question(question: str, diff: str | None = None) -> str:
    """The question, checked. One about a change may be left out."""
    if diff and not question.strip():
        return ABOUT_A_CHANGE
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
    tier: Tier | None = None,
    other_repos: Sequence[str] = (),
    diff: str | None = None,
) -> CodeOptions:
    """The options as they were given, checked and with their defaults filled in."""
    _check_attachment(project, {"--session": session, "--phase": phase, "--triggered-by": triggered_by})
    first, *others = dict.fromkeys(_repo_name(project, each) for each in (repo or ".", *other_repos))
    if diff and others:
        raise InputError("--diff is about one repository. Give --repo once.")
    return CodeOptions(
        style=style or ("context" if diff else infer_style(question)),
        repo=first,
        session=session or None,
        phase=phase,
        triggered_by=triggered_by or None,
        focus=focus or None,
        largest_tier=largest_tier,
        tier=tier,
        other_repos=others,
        diff=diff or None,
    )


def with_exact_change(project: Project, options: CodeOptions, folder: Path) -> CodeOptions:
    """The options with `diff` in hashes, so that a run stays on one change though its branch moves."""
    if options.diff is None:
        return options
    history = History(Repository(folder, project.home))
    return options.model_copy(update={"diff": change_named(history, options.diff)})


def code_request(
    project: Project,
    question: str,
    options: CodeOptions,
    *,
    writer: WriterName,
    folders: Sequence[Path] = (),
    **settings: Unpack[RunSettings],
) -> Request:
    return Request(
        project=str(project.root),
        job="code",
        question=code_question(question),
        writer=writer,
        options=options.model_dump(),
        details=CodeDetails(folders=list(folders)).model_dump(mode="json", exclude_defaults=True),
        **settings,
    )


def default_cap(project: Project, request: Request) -> Decimal | None:
    """The cap of the dearest tier that the request allows, as its own tier is known only after the survey."""
    if request.writer == "extractive":
        return None
    options = CodeOptions.model_validate(request.options)
    tiers = [options.tier] if options.tier else tiers_up_to(options.largest_tier)
    return max(tier_cap(project, tier) for tier in tiers)


def tiers_up_to(largest: Tier) -> tuple[Tier, ...]:
    tiers: tuple[Tier, ...] = get_args(Tier)
    return tiers[: tiers.index(largest) + 1]


def tier_cap(project: Project, tier: Tier) -> Decimal:
    cap: Decimal = getattr(project.config.code_caps, tier)
    return cap


def repo_folders(project: Project, options: CodeOptions) -> list[Path]:
    """Where the repositories lie. One that is given by URL is cloned or updated first."""
    folders: dict[str, Path] = {}
    for repo in options.repos:
        folder = checkout(repo, project.home) if is_git_url(repo) else (project.root / repo).resolve()
        if folder.name in folders:
            raise InputError(
                f"Two repositories are named {folder.name}, so their citations would look alike. "
                "Rename one, or give a folder that holds both."
            )
        folders[folder.name] = folder
    return list(folders.values())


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
