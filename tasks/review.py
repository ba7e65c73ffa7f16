"""Lets a review that had to wait go on the next night, where the project's deployments are registered."""

from datetime import datetime, timedelta

from prefect.client.orchestration import get_client
from prefect.client.schemas.filters import FlowFilter, FlowFilterName
from prefect.runtime import flow_run
from prefect.states import Scheduled
from pydantic_core import to_jsonable_python

from nightdesk.engine.request import Request
from nightdesk.ledger.investigations import UNFINISHED, Investigations
from nightdesk.settings.project import Project
from nightdesk.tasks.artifacts import best_effort

MOST_NIGHTS = 14
_HOUR = 4
"""After the queue's and the pending papers' usual runs, so that it takes only what they leave of the day's budget."""
_TAG = "continued-"


def is_continuation() -> bool:
    return _nights_so_far() > 0


def is_finished(project: Project, request: Request) -> bool:
    records = Investigations(project)
    latest = records.latest(request.key_in(records.folder))
    return latest is not None and latest.state not in UNFINISHED


async def continue_tomorrow(project: Project, request: Request) -> datetime | None:
    """Schedule the current flow run's parameters again, and say for when. None if no deployment could run them."""
    night = _nights_so_far() + 1
    when = (project.now() + timedelta(days=1)).replace(hour=_HOUR, minute=0, second=0, microsecond=0)
    given = {name: value for name, value in to_jsonable_python(flow_run.parameters).items() if value is not None}
    with best_effort("schedule the rest of the review"):
        async with get_client() as client:
            same_flow = FlowFilter(name=FlowFilterName(any_=[str(flow_run.flow_name)]))
            for deployment in await client.read_deployments(flow_filter=same_flow):
                if night <= MOST_NIGHTS and deployment.parameters.get("project") == str(project.root):
                    await client.create_flow_run_from_deployment(
                        deployment.id,
                        parameters=given | {"writer": request.writer, "fresh": False, "fail_if_deferred": False},
                        state=Scheduled(scheduled_time=when),
                        tags=[f"{_TAG}{night}"],
                        idempotency_key=f"{request.key_in(str(project.root))}:{when:%F}",
                    )
                    return when
    return None


def _nights_so_far() -> int:
    numbers = [tag.removeprefix(_TAG) for tag in flow_run.tags if tag.startswith(_TAG)]
    return max((int(number) for number in numbers if number.isdecimal()), default=0)
