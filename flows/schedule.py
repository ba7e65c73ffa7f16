"""Missed runs collapse into one. Prefect keeps every run that came due while no worker was there, and runs them all."""

import copy
import functools
import inspect
from datetime import UTC, datetime, timedelta
from typing import Any

from prefect import Flow, get_client
from prefect.client.schemas.filters import FlowRunFilter
from prefect.context import FlowRunContext
from prefect.states import Completed


def collapsing_missed_runs(flow: Flow[..., Any]) -> Flow[..., Any]:
    """The same flow, except that a scheduled run gives way to a later one that is also due."""
    if not inspect.iscoroutinefunction(flow.fn):
        raise TypeError(f"{flow.name} must be async to be scheduled")

    @functools.wraps(flow.fn)
    async def unless_superseded(*args: Any, **kwargs: Any) -> Any:
        if await _superseded():
            return Completed(name="Skipped", message="A later scheduled run is due too, and does the work of both.")
        return await flow.fn(*args, **kwargs)

    scheduled = copy.copy(flow)
    scheduled.fn = unless_superseded
    return scheduled


async def _superseded() -> bool:
    context = FlowRunContext.get()
    run = context.flow_run if context else None
    if not (run and run.auto_scheduled and run.expected_start_time) or run.run_count > 1:  # a Retry is meant
        return False
    later = {
        "deployment_id": {"any_": [run.deployment_id]},
        "expected_start_time": {"after_": run.expected_start_time + timedelta(seconds=1), "before_": datetime.now(UTC)},
        "tags": {"all_": ["auto-scheduled"]},
    }
    async with get_client() as client:
        return bool(await client.read_flow_runs(flow_run_filter=FlowRunFilter.model_validate(later), limit=1))
