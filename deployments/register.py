"""Registers a project's deployments, and all that they need, with the Prefect server."""

from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules
from typing import Any

from prefect import Flow, get_client
from prefect.client.orchestration import PrefectClient
from prefect.client.schemas.actions import DeploymentScheduleCreate
from prefect.client.schemas.schedules import CronSchedule
from prefect.utilities.callables import parameter_schema

from nightdesk import flows
from nightdesk.blocks.budget import Budget
from nightdesk.deployments.entrypoints import load
from nightdesk.deployments.pool import ensure_crash_rule, ensure_pool, ensure_work_queue
from nightdesk.server.catalog import DEPLOYMENTS, Deployment, describe
from nightdesk.server.schedules import DeploymentPlan
from nightdesk.settings.places import find_root
from nightdesk.settings.project import Project, load_project
from nightdesk.tasks.slot import ensure_limit


async def register(project: Project, plan: DeploymentPlan) -> tuple[str, list[str]]:
    """Returns the project's name on the server, and its deployments' full names."""
    async with get_client() as client:
        name = await _prepare(client, project)
        return name, [await _register(client, deployment, plan.values(name)) for deployment in DEPLOYMENTS]


async def prepare_step() -> dict[str, Any]:
    """The build step of `prefect.yaml`. It does what `up` does beforehand, and fills in the placeholders."""
    here = Path.cwd()
    project = load_project(here if (here / "nightdesk.yaml").exists() else find_root(here))
    plan = DeploymentPlan.of(project)
    async with get_client() as client:
        return plan.values(await _prepare(client, project))


async def _prepare(client: PrefectClient, project: Project) -> str:
    await ensure_pool(client)
    await ensure_crash_rule(client, _flow_names())
    await ensure_limit()
    await Budget.show_spend((await Budget.current()).applied_to(str(project.root)))
    return await ensure_work_queue(client, project.root)


def _flow_names() -> list[str]:
    """The names of all our flows, also of those that are no deployment, such as a batch's sub-runs."""
    modules = [import_module(found.name) for found in iter_modules(flows.__path__, f"{flows.__name__}.")]
    return sorted({each.name for module in modules for each in vars(module).values() if isinstance(each, Flow)})


async def _register(client: PrefectClient, deployment: Deployment, values: dict[str, Any]) -> str:
    flow, entry = load(deployment), describe(deployment, values)
    pool = entry.pop("work_pool")
    schedules = [
        DeploymentScheduleCreate(
            slug=each["slug"],
            active=each["active"],
            schedule=CronSchedule(cron=each["cron"], timezone=each["timezone"]),
        )
        for each in entry.pop("schedules", [])
    ]
    await client.create_deployment(
        flow_id=await client.create_flow(flow),
        **entry,
        schedules=schedules,
        work_pool_name=pool["name"],
        work_queue_name=pool["work_queue_name"],
        job_variables=pool["job_variables"],
        parameter_openapi_schema=parameter_schema(flow).model_dump(exclude_unset=True),
        enforce_parameter_schema=True,
        pull_steps=[],
    )
    return f"{flow.name}/{entry['name']}"
