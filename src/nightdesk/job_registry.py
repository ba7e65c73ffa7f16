"""The jobs by name. Each part is imported only when it is asked for, so that commands start quickly."""

from dataclasses import dataclass
from decimal import Decimal
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from nightdesk.engine.job import Job
from nightdesk.engine.request import Request
from nightdesk.engine.run import Run
from nightdesk.engine.writer import Writer
from nightdesk.money import ZERO
from nightdesk.settings.project import Project

if TYPE_CHECKING:
    from nightdesk.llm.client import Model


@dataclass(frozen=True)
class JobEntry:
    """Where a job's parts are, each as `module:name` under `nightdesk`."""

    job: str
    """A subclass of Job."""
    default_cap: str
    """A function of the project and the request: the most that it can cost, or None if it is free."""
    model_writer: str = "engine.model_writer:ModelWriter"
    """A Writer that is made from the job and a Model."""


_JOBS = {
    "code": JobEntry("code.job:CodeJob", "code.request:default_cap"),
    "web": JobEntry("web.job:WebJob", "web.request:default_cap"),
    "paper": JobEntry("papers.summary.job:SummaryJob", "papers.summary.job:default_cap"),
    "ask": JobEntry("papers.ask:AskJob", "papers.ask:default_cap"),
    "review": JobEntry(
        "papers.review.job:ReviewJob", "papers.review.request:default_cap", "papers.review.model_writer:ReviewWriter"
    ),
}


def create_job(run: Run) -> Job:
    job: Job = resolve_name(f"nightdesk.{_JOBS[run.request.job].job}")(run)
    return job


def create_model_writer(job: Job, model: "Model") -> Writer:
    writer: Writer = resolve_name(f"nightdesk.{_JOBS[job.run.request.job].model_writer}")(job, model)
    return writer


def most_it_can_cost(project: Project, request: Request) -> Decimal:
    """The request's cap, or nothing if it is free."""
    cap: Decimal | None = resolve_name(f"nightdesk.{_JOBS[request.job].default_cap}")(project, request)
    if cap is None:
        return ZERO
    return cap if request.budget is None else request.budget
