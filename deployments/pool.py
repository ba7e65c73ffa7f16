"""What a server needs once, whatever the project: the work pool, and the rule that marks dead runs Crashed."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from prefect.client.orchestration import PrefectClient
from prefect.client.schemas.actions import WorkPoolCreate
from prefect.events.schemas.automations import AutomationCore
from prefect.exceptions import ObjectAlreadyExists, ObjectNotFound, ObjectUnsupported
from prefect.workers.process import ProcessWorker

from nightdesk.errors import SetupError
from nightdesk.server.api import USE_LOCAL_SERVER
from nightdesk.server.catalog import POOL
from nightdesk.text import digest, slug

CRASH_RULE = "nightdesk: mark silent runs as crashed"
SILENT_SECONDS = 100  # three missed heartbeats


async def ensure_pool(client: PrefectClient) -> None:
    template = ProcessWorker.get_default_base_job_template()
    try:
        with suppress(ObjectAlreadyExists):
            await client.create_work_pool(WorkPoolCreate(name=POOL, type="process", base_job_template=template))
    except ObjectUnsupported:
        raise SetupError(
            "Your Prefect Cloud plan allows no workers on your own machine, which `nightdesk up` needs. "
            f"{USE_LOCAL_SERVER}"
        ) from None
    if (kind := (await client.read_work_pool(POOL)).type) != "process":
        raise SetupError(f"The work pool `{POOL}` is of type {kind}, not process. Rename or delete it in Prefect.")


async def ensure_crash_rule(client: PrefectClient, flows: Sequence[str] | None = None) -> None:
    """Have silent runs marked Crashed. On a shared server name our `flows`, since others' may beat more slowly."""
    if await client.read_automations_by_name(CRASH_RULE):
        return
    trigger = {
        "type": "event",
        "posture": "Proactive",
        "match": {"prefect.resource.id": "prefect.flow-run.*"},
        "match_related": {"prefect.resource.role": "flow", "prefect.resource.name": list(flows)} if flows else {},
        "after": ["prefect.flow-run.heartbeat"],
        "expect": ["prefect.flow-run.*"],
        "for_each": ["prefect.resource.id"],
        "threshold": 1,
        "within": SILENT_SECONDS,
    }
    action = {
        "type": "change-flow-run-state",
        "state": "CRASHED",
        "message": "Its process stopped sending heartbeats. Retry goes on from the last answered call.",
    }
    rule = AutomationCore.model_validate({"name": CRASH_RULE, "trigger": trigger, "actions": [action]})
    await client.create_automation(rule)


async def ensure_work_queue(client: PrefectClient, root: Path) -> str:
    """Create the project's work queue, and return its name: the folder's, with a suffix if that is taken."""
    plain, mark = slug(root.name, 40, fallback="project"), f"The runs of {root}"
    suffixed = f"{plain}-{digest(str(root), length=6)}"
    with suppress(ObjectNotFound):
        return (await client.read_work_queue_by_name(suffixed, POOL)).name
    with suppress(ObjectAlreadyExists):
        await client.create_work_queue(plain, description=mark, work_pool_name=POOL)
    if (await client.read_work_queue_by_name(plain, POOL)).description == mark:
        return plain
    with suppress(ObjectAlreadyExists):
        await client.create_work_queue(suffixed, description=mark, work_pool_name=POOL)
    return suffixed
