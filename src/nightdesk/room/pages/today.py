"""Today: the digest as a page, with the spend."""

from starlette.responses import Response

from nightdesk.ledger.ledger import Ledger
from nightdesk.library.digest.night import DEFAULT_HOURS, gather_night, period_start
from nightdesk.library.digest.page import headline
from nightdesk.room.render import chart
from nightdesk.room.visit import Visit
from nightdesk.track.state import recent_checks

ASKED_AS = {"code": "code", "web": "web", "ask": "papers", "paper": "paper"}
"""The choice on the Ask page that starts each job."""
_RUNS_TO_RETRY = 10


def show(visit: Visit) -> Response:
    project, reports = visit.project, visit.reports.listed
    digest = gather_night(project, reports, DEFAULT_HOURS, recent_checks(project, period_start(project)))
    spend = None
    with visit.part():
        today = project.now().date()
        spend = chart.chart_spend(Ledger(project).history(chart.first_day(today).isoformat()), today)
    running = visit.runs.running()
    titles = {run.order.title for run in running}
    return visit.page(
        "today.html",
        digest=digest,
        headline=headline(digest),
        problems=list(dict.fromkeys([*digest.problems, *visit.problems])),
        running=running,
        waiting=[entry for entry in digest.waiting if not (entry.status == "running" and entry.question in titles)],
        earlier=[] if digest.finished else reports[:5],
        spend=spend,
        chart=chart,
        to_retry={run.order.title: run.id for run in reversed(visit.runs.recent(_RUNS_TO_RETRY)) if run.may_retry},
        asked_as=ASKED_AS,
    )
