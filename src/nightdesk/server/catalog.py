"""The deployments, as data. `nightdesk up` registers these, and `prefect.yaml` is written from them."""

from dataclasses import dataclass, field
from typing import Any

import yaml

from nightdesk.settings.schema import Schedules

POOL = "nightdesk"
"""One work pool serves every project. Each has a work queue of its own in it."""
HEARTBEAT = {"PREFECT_FLOWS_HEARTBEAT_FREQUENCY": "30"}
RUN_VARIABLES = HEARTBEAT | {"PREFECT_CLIENT_MAX_RETRIES": "7"}
"""An unattended run waits some four minutes for a server that is restarting."""


@dataclass(frozen=True)
class Deployment:
    module: str
    function: str
    description: str
    schedule: str | None = None
    """Its key under `schedules` in the config."""
    writes: bool = True
    """Whether the flow takes a `writer`."""
    parameters: dict[str, Any] = field(default_factory=dict)

    @property
    def entrypoint(self) -> str:
        return f"nightdesk.deployments.entrypoints.{self.function}"


_ON_DEMAND = {"fail_if_deferred": True}
DEPLOYMENTS = (
    Deployment("code", "research_code", "Answer a question about the project's code.", parameters=_ON_DEMAND),
    Deployment("web", "research_web", "Answer a question from the web, or from given sources.", parameters=_ON_DEMAND),
    Deployment("papers", "research_paper", "Find one paper and summarise it.", parameters=_ON_DEMAND),
    Deployment("ask", "ask_papers", "Answer a question from the papers that are held.", parameters=_ON_DEMAND),
    Deployment("review", "review_papers", "Compare many papers in a table, with a synthesis.", parameters=_ON_DEMAND),
    Deployment("follow_up", "follow_up", "Ask more, starting from a report.", parameters=_ON_DEMAND),
    Deployment("queue", "run_queue", "Work through reports/queue.md within the day's budget.", "queue"),
    Deployment("papers", "papers_auto", "Summarise the pending papers, most urgent first.", "papers"),
    Deployment("track", "track_questions", "Check the standing questions that are due.", "track"),
    Deployment("digest", "morning_digest", "Say what finished, failed or waits, and the cost.", "digest", writes=False),
    Deployment("refresh", "refresh_reports", "Mend the reports whose sources have changed.", "refresh"),
    Deployment("discover", "discover_papers", "Register new papers on the project's topics.", "discover", writes=False),
)


def describe(deployment: Deployment, values: dict[str, Any]) -> dict[str, Any]:
    """A deployment as `prefect.yaml` words it. `values` are a plan's, and the project's `name`."""
    key = deployment.schedule
    writer = {"writer": values["batch_writer" if key else "writer"]} if deployment.writes else {}
    entry = {
        "name": values["name"],
        "entrypoint": deployment.entrypoint,
        "description": deployment.description,
        "tags": ["nightdesk"],
        "parameters": {"project": values["project"], **writer, **deployment.parameters},
        "work_pool": {"name": POOL, "work_queue_name": values["name"], "job_variables": {"env": dict(RUN_VARIABLES)}},
    }
    if key:
        schedule = {"cron": values[f"{key}_cron"], "timezone": values["timezone"], "active": values[f"{key}_active"]}
        entry["schedules"] = [{"slug": key, **schedule}]
    return entry


class _Placeholders(dict[str, str]):
    def __missing__(self, key: str) -> str:
        return f"{{{{ desk.{key} }}}}"


_HEADER = """\
# nightdesk's deployments, for `prefect deploy --all`. `nightdesk up` registers the same ones without this file.
#
#   eval "$(nightdesk env)"                   # or, on a server of your own:
#                                             #   prefect work-pool create nightdesk --type process
#   prefect --no-prompt deploy --all
#   prefect worker start --pool nightdesk     # with your keys in its environment or the project's .env
#
# The build step fills in each desk.* value from the project's folder and its settings.
# Set the schedules, the time zone and the writer in nightdesk.yaml.

"""


def prefect_yaml() -> str:
    """The same for every project and every machine, so it can be committed."""
    build = [{"nightdesk.deployments.register.prepare_step": {"id": "desk"}}]
    text = _HEADER + _dump({"name": "nightdesk", "build": build, "push": [], "pull": []}) + "deployments:\n"
    for deployment in DEPLOYMENTS:
        key, when = deployment.schedule, "on demand"
        if key:
            when = f"`schedules.{key}`, by default {getattr(Schedules(), key) or 'off'}"
        text += f"\n# {deployment.function.replace('_', '-')}: {when}\n{_dump([describe(deployment, _Placeholders())])}"
    return text


def _dump(document: object) -> str:
    return yaml.safe_dump(document, sort_keys=False, width=120)
