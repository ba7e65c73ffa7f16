"""What a project's settings make of the deployments: their writer, and when they run."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, Self
from zoneinfo import ZoneInfo

from cronsim import CronSim, CronSimError
from tzlocal import get_localzone_name

from nightdesk.errors import InputError
from nightdesk.settings import layers
from nightdesk.settings.project import Project
from nightdesk.settings.schema import WriterChoice, WriterName

IDLE_CRON = "0 6 * * 0"
"""A schedule that is off is still registered, inactive, so that turning it off replaces one that was on."""


@dataclass(frozen=True)
class Schedule:
    name: str
    cron: str | None
    next_run: datetime | None
    off_because: str = ""


@dataclass(frozen=True)
class DeploymentPlan:
    project: str
    writer: WriterName
    batch_writer: WriterName
    timezone: str
    schedules: list[Schedule]

    @classmethod
    def of(cls, project: Project, choice: WriterChoice | None = None) -> Self:
        """With `auto` and no key, batches record a model: they then fail loudly rather than use up their items."""
        choice = project.config.writer if choice in (None, "auto") else choice
        batch_writer: WriterName = "extractive" if choice == "extractive" else "claude"
        keyless = choice == "auto" and bool(project.missing_key())
        timezone = project.config.timezone or project.user.timezone or _local_zone()
        schedules = [_schedule(project, name, cron, timezone) for name, cron in project.config.schedules]
        return cls(str(project.root), "extractive" if keyless else batch_writer, batch_writer, timezone, schedules)

    def values(self, name: str) -> dict[str, Any]:
        """What the placeholders in `prefect.yaml` stand for."""
        values = {key: value for key, value in vars(self).items() if key != "schedules"} | {"name": name}
        for schedule in self.schedules:
            values[f"{schedule.name}_cron"] = schedule.cron or IDLE_CRON
            values[f"{schedule.name}_active"] = schedule.cron is not None
        return values


def _local_zone() -> str:
    try:
        return ZoneInfo(get_localzone_name() or "UTC").key
    except (LookupError, ValueError):
        raise InputError("This machine's time zone has no name. Set `timezone` in nightdesk.yaml.") from None


def _schedule(project: Project, name: str, cron: str | None, timezone: str) -> Schedule:
    config = project.config
    if cron is None:
        return Schedule(name, None, None)
    cron = " ".join(cron.split())
    next_run = _next_run(cron, timezone)
    if next_run is None:
        where = layers.from_yaml(project.root / "nightdesk.yaml").origins.get(("schedules", name), "nightdesk.yaml")
        raise InputError(
            f"{where}: `schedules.{name}`: {cron[:80]!r} is not a cron expression. "
            'Write minute, hour, day, month and weekday, as in "30 2 * * *" for 02:30 every day, or `off`.'
        )
    if name in ("papers", "discover") and not config.enabled:
        return Schedule(name, None, None, "`enabled` is false")
    if name == "discover" and not (config.topics or config.categories):
        return Schedule(name, None, None, "no `topics` or `categories` are set")
    return Schedule(name, cron, next_run)


def _next_run(cron: str, timezone: str) -> datetime | None:
    if len(cron.split()) != 5 or len(cron) > 200:  # libraries disagree on what a sixth field means
        return None
    try:
        return next(CronSim(cron, datetime.now(ZoneInfo(timezone))), None)
    except CronSimError:
        return None
