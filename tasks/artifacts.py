"""What the Prefect UI shows of a run: its log, its progress and its artifacts. None of it may fail paid work."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from uuid import UUID

from prefect.artifacts import (
    acreate_markdown_artifact,
    acreate_progress_artifact,
    acreate_table_artifact,
    aupdate_progress_artifact,
)
from prefect.client.orchestration import get_client
from prefect.client.schemas.filters import ArtifactFilter, ArtifactFilterKey
from prefect.client.schemas.sorting import ArtifactSort
from prefect.exceptions import MissingContextError
from prefect.logging import get_run_logger
from prefect.settings import get_current_settings

from nightdesk.report.listing import describe_report
from nightdesk.room.render.artifact import standalone_markdown
from nightdesk.secrets import scrub, without_keys
from nightdesk.settings.project import Project
from nightdesk.text import digest, inline, link, one_line, slug

log = logging.getLogger(__name__)


class _ToPrefect(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        with suppress(MissingContextError):
            get_run_logger().log(record.levelno, "%s", scrub(record.getMessage()))


def forward_log() -> None:
    """From now on, what nightdesk logs inside a flow run is in that run's log too."""
    logger = logging.getLogger("nightdesk")
    logger.setLevel(min(logger.getEffectiveLevel(), logging.INFO))
    if not any(isinstance(handler, _ToPrefect) for handler in logger.handlers):
        logger.addHandler(_ToPrefect(logging.INFO))


def artifact_key(kind: str, subject: str) -> str:
    """Prefect allows only a-z, digits and dashes, so the digest keeps other scripts' subjects apart."""
    readable = slug(subject.encode("ascii", "ignore").decode(), 50, fallback="")
    return "-".join(filter(None, [kind, readable, digest(subject, length=8)]))


async def show_markdown(kind: str, subject: str, markdown: str) -> None:
    with best_effort(f"save the {kind} artifact"):
        await acreate_markdown_artifact(without_keys(markdown), artifact_key(kind, subject), _title(kind, subject))


async def show_report(project: Project, report: Path) -> None:
    """Save the report, as it now is and with its quotes, as an artifact of this run."""
    with best_effort("show the report"):
        await acreate_markdown_artifact(*_report_artifact(project, report))


async def report_address(project: Project, report: Path) -> str | None:
    """Where the UI shows the report as it now is. It is saved as an artifact, unless that was done before."""
    ui_url = get_current_settings().ui_url
    if not ui_url or not report.is_file():
        return None
    with best_effort("link to the report"):
        markdown, key, title = _report_artifact(project, report)
        async with get_client() as client:
            same_key = ArtifactFilter(key=ArtifactFilterKey(any_=[key]))
            latest = await client.read_artifacts(artifact_filter=same_key, sort=ArtifactSort.CREATED_DESC, limit=1)
        is_current = latest and latest[0].data == markdown
        saved = latest[0].id if is_current else await acreate_markdown_artifact(markdown, key, title)
        return f"{ui_url.rstrip('/')}/v2/artifacts/artifact/{saved}"
    return None


async def link_to_report(project: Project, report: Path, label: str) -> str:
    """Markdown that leads to the report in the UI, or only the label if there is nothing to lead to."""
    address = await report_address(project, report)
    return link(label, address) if address else inline(label)


def _report_artifact(project: Project, report: Path) -> tuple[str, str, str]:
    """Its Markdown, key and title. The key is the file's own, so one question's two reports stay apart."""
    question = describe_report(report).question
    key = f"{artifact_key('report', question)}-{digest(str(report), length=6)}"
    return without_keys(standalone_markdown(project, report)), key, _title("report", question)


async def show_table(kind: str, subject: str, rows: list[dict[str, Any]]) -> None:
    """Cells must be text, ints or floats."""
    with best_effort(f"save the {kind} artifact"):
        await acreate_table_artifact(rows, artifact_key(kind, subject), _title(kind, subject))


class ProgressBar:
    def __init__(self) -> None:
        self._id: UUID | None = None

    async def move(self, percent: float, description: str) -> None:
        with best_effort("show progress"):
            if self._id is None:
                self._id = await acreate_progress_artifact(percent, description=description)
            else:
                await aupdate_progress_artifact(self._id, percent, description=description)


@contextmanager
def best_effort(what: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # Prefect raises several unrelated kinds when its server is away
        log.warning("Could not %s in Prefect: %s", what, one_line(str(error), 200))


def _title(kind: str, subject: str) -> str:
    return f"{kind.capitalize()}: {inline(one_line(subject, 200))}"
