"""The morning digest."""

from typing import Annotated, Any

from prefect import flow
from prefect.client.schemas.objects import State
from prefect.states import Completed, Failed
from pydantic import Field

from nightdesk.errors import NightdeskError
from nightdesk.flows.investigation import open_project
from nightdesk.flows.parameters import ProjectRoot
from nightdesk.library.digest.content import NotSent
from nightdesk.library.digest.night import DEFAULT_HOURS, MOST_HOURS, gather_digest, period_start
from nightdesk.library.digest.page import headline, linked_reports, render_digest
from nightdesk.settings.project import load_project
from nightdesk.tasks.artifacts import report_address, show_markdown
from nightdesk.tasks.notify import send_notification
from nightdesk.track.state import recent_checks


@flow(name="morning-digest", flow_run_name="digest: the last {hours:g} hours")
async def morning_digest(
    project: ProjectRoot,
    hours: Annotated[float, Field(gt=0, le=MOST_HOURS, description="How far back to look.")] = DEFAULT_HOURS,
    notify: Annotated[
        str | None, Field(description="A notification block, as slack-webhook/team. Empty for the project's.")
    ] = None,
) -> State[Any]:
    """Say which answers changed, what finished, failed or waits, what it cost, and which reports went stale."""
    problems = []
    try:
        settings = await open_project(project)
    except NightdeskError as error:  # a bad Budget block stops all other work, which is just what must be told
        settings, problems = load_project(project), [str(error)]
    digest = await gather_digest(settings, hours, recent_checks(settings, period_start(settings, hours)))
    digest.problems[:0] = problems

    # A path on the worker is no link in a chat or a browser, but the report's artifact is.
    addresses = {report: await report_address(settings, settings.root / report) for report in linked_reports(digest)}
    markdown = render_digest(digest, addresses.get)
    await show_markdown("digest", digest.project, markdown)
    if block := notify or settings.config.notify:
        try:
            await send_notification(block, f"{digest.project}: {headline(digest)}", markdown)
        except NightdeskError as error:
            return Failed(message=str(error), data=NotSent(digest, error))
    return Completed(message=headline(digest), data=digest)
