"""A run that the room started: its progress, and cancel and retry."""

from http import HTTPStatus

from starlette.exceptions import HTTPException
from starlette.responses import Response

from nightdesk.room.runs import RoomRun
from nightdesk.room.visit import Visit, see


def show(visit: Visit) -> Response:
    run = _named_run(visit)
    report = run.result.get("report")
    name = visit.reports.names.get(visit.project.root / report) if report else None
    return visit.page("run.html", run=run, listed=visit.reports.by_name[name] if name else None)


def cancel(visit: Visit) -> Response:
    run = _named_run(visit)
    visit.runs.cancel(run)
    return see(f"/runs/{run.id}")


def retry(visit: Visit) -> Response:
    """The same command resumes, so no answered call is paid for again."""
    run = _named_run(visit)
    return see(f"/runs/{visit.runs.start(run.order) if run.may_retry else run.id}")


def _named_run(visit: Visit) -> RoomRun:
    if run := visit.runs.get(visit.path_fields["id"]):
        return run
    raise HTTPException(HTTPStatus.NOT_FOUND, "There is no such run. Its report, if it wrote one, is in the library.")
