"""A web question as a request to the engine. Whatever is wrong with it is said before anything is spent."""

import os
from collections.abc import Sequence
from decimal import Decimal
from pathlib import Path
from typing import Unpack

from pydantic import BaseModel

from nightdesk.engine.request import Request, RunSettings, checked_question
from nightdesk.errors import InputError
from nightdesk.net.search import search_service
from nightdesk.report.evidence_file import read_evidence
from nightdesk.settings.project import Project
from nightdesk.settings.schema import WriterName
from nightdesk.storage.outputs import EditedFile, may_replace
from nightdesk.text import one_line
from nightdesk.web.modes import MODES, ModeName
from nightdesk.web.sources.folders import list_documents
from nightdesk.web.sources.framing import asks_for_overview, is_url, urls_in
from nightdesk.web.sources.given import MAX_URLS


class WebOptions(BaseModel, frozen=True):
    mode: ModeName = "standard"
    sources: list[str] = []
    """URLs, and paths from the project. With none, the web is searched."""


class WebDetails(BaseModel, frozen=True):
    output: str | None = None
    """The report's path from the project, or its folder's, which ends in a slash."""
    name: str | None = None
    """The report's name in that folder. With none, it is named for the question and the time."""
    force: bool = False
    """Replace the output even if it was edited."""


def web_question(question: str) -> str:
    return checked_question(question, "The question is empty. Write what you want to know.")


def web_options(project: Project, question: str, *, mode: str = "standard", sources: Sequence[str] = ()) -> WebOptions:
    """The options as they were given, checked. `sources` default to the config's; paths are from the project."""
    if not sources and asks_for_overview(question):
        sources = [url for url in urls_in(question) if not _holds_login(url)]
    if mode not in MODES:
        raise InputError(f"There is no mode {mode!r}. The modes are {', '.join(MODES)}.")
    return WebOptions(mode=MODES[mode].name, sources=_checked_sources(project, sources or project.config.sources))


def web_details(project: Project, output: str | None, *, force: bool = False) -> WebDetails:
    return WebDetails(output=_checked_output(project, output, force) if output else None, force=force)


def web_request(
    project: Project,
    question: str,
    options: WebOptions,
    details: WebDetails | None = None,
    *,
    writer: WriterName,
    **settings: Unpack[RunSettings],
) -> Request:
    return Request(
        project=str(project.root),
        job="web",
        question=web_question(question),
        writer=writer,
        options=options.model_dump(),
        details=details.model_dump(exclude_defaults=True) if details else {},
        **settings,
    )


def default_cap(project: Project, request: Request) -> Decimal | None:
    """With no model, only searches can cost anything."""
    options = WebOptions.model_validate(request.options)
    if request.writer == "extractive" and (options.sources or search_service(project).price == 0):
        return None
    return MODES[options.mode].reserved


def describe_scope(project: Project, options: WebOptions) -> str:
    mode = MODES[options.mode]
    if options.sources:
        return f"{mode.name} mode, from only these sources: {one_line(', '.join(options.sources), 600)}"
    return f"{mode.name} mode, from up to {mode.sources} pages found with {search_service(project).name}"


def _may_replace(project: Project, path: Path, force: bool) -> bool:
    """Whether a file that is there may be replaced: an empty one, or an earlier report that nobody has edited."""
    try:
        written_hash = read_evidence(path).report_hash
    except InputError:
        written_hash = None
    return path.is_file() and may_replace(project, path, force=force, written_hash=written_hash)


def _checked_sources(project: Project, sources: Sequence[str]) -> list[str]:
    written = [source.strip() for source in sources if source.strip()]
    urls = [source for source in written if is_url(source)]
    if len(urls) > MAX_URLS:
        raise InputError(f"{len(urls)} URLs were given as sources; the limit is {MAX_URLS}. Give fewer.")
    if any(map(_holds_login, urls)):
        raise InputError("A source's URL holds a login, which is never sent. Download the page and give the file.")
    paths = [_path_of(project, source) for source in written if not is_url(source)]
    list_documents(project, paths)
    return sorted({*urls, *paths})


def _holds_login(url: str) -> bool:
    return "@" in url.split("/")[2]


def _path_of(project: Project, source: str) -> str:
    path = project.root / os.path.expanduser(source)  # noqa: PTH111 (Path.expanduser raises for an unknown user)
    as_on_windows = project.root / source.replace("\\", "/")
    return project.relative(Path(os.path.normpath(as_on_windows if os.path.exists(as_on_windows) else path)))  # noqa: PTH110


def _checked_output(project: Project, output: str, force: bool) -> str:
    path = project.root / output
    is_folder = output.endswith("/") or path.is_dir()
    if not is_folder and path.exists() and not _may_replace(project, path, force):
        raise EditedFile(project.relative(path))
    nearest = next(folder for folder in (path / "report" if is_folder else path).parents if folder.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise InputError(f"Cannot write {path}: {nearest} is not a folder that you may write in. Choose another place.")
    return project.relative(path) + ("/" if is_folder else "")
