"""The morning digest."""

from typing import Annotated, Any

from prefect import flow
from prefect.client.schemas.objects import State
from prefect.settings import get_current_settings
from prefect.states import Completed, Failed
from pydantic import Field

from nightdesk.errors import NightdeskError
from nightdesk.flows.investigation import open_project
from nightdesk.flows.parameters import ProjectRoot
from nightdesk.library.digest.night import DEFAULT_HOURS, MOST_HOURS, DigestEntry, NotSent, gather_digest
from nightdesk.library.digest.page import headline, render_digest
from nightdesk.tasks.artifacts import artifact_key, show_markdown
from nightdesk.tasks.notify import send_notification


@flow(name="morning-digest")
async def morning_digest(
    project: ProjectRoot,
    hours: Annotated[float, Field(gt=0, le=MOST_HOURS, description="How far back to look.")] = DEFAULT_HOURS,
    notify: Annotated[
        str | None, Field(description="A notification block, as slack-webhook/team. Empty for the project's.")
    ] = None,
) -> State[Any]:
    """Say what finished, failed or waits, what it cost, and which reports went stale."""
    settings = await open_project(project)
    digest = await gather_digest(settings, hours)
    markdown = render_digest(digest, _in_the_ui)
    await show_markdown("digest", digest.project, markdown)
    if block := notify or settings.config.notify:
        try:
            await send_notification(block, f"{digest.project}: {headline(digest)}", markdown)
        except NightdeskError as error:
            return Failed(message=str(error), data=NotSent(digest, error))
    return Completed(message=headline(digest), data=digest)


def _in_the_ui(entry: DigestEntry) -> str | None:
    """A path on the worker is no link in a chat or a browser, but the report's artifact is."""
    ui_url = get_current_settings().ui_url
    if not ui_url or entry.status == "stale":  # a stale report may be older than this server
        return None
    return f"{ui_url.rstrip('/')}/artifacts/key/{artifact_key('report', entry.question)}"
