"""The jobs by name. Each is imported only when it is asked for."""

from decimal import Decimal
from pkgutil import resolve_name

from nightdesk.engine.job import Job
from nightdesk.engine.request import Request
from nightdesk.money import ZERO
from nightdesk.settings.project import Project

_JOBS = {
    "code": "nightdesk.code.job:CodeJob",
    "web": "nightdesk.web.job:WebJob",
    "paper": "nightdesk.papers.summary.job:SummaryJob",
    "ask": "nightdesk.papers.ask:AskJob",
    "refresh": "nightdesk.library.refresh.job:RefreshJob",
}


def job_class(name: str) -> type[Job]:
    found: type[Job] = resolve_name(_JOBS[name])
    return found


def most_it_can_cost(project: Project, request: Request) -> Decimal:
    """The request's cap, or nothing if it is free."""
    job = job_class(request.job)
    if not job.is_paid(project, request):
        return ZERO
    return job.cap(project, request) if request.budget is None else request.budget
