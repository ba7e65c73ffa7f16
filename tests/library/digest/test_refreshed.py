from decimal import Decimal

from nightdesk.library.digest.night import gather_night
from nightdesk.report.listing import list_reports
from tests.library.digest.nights import ended
from tests.report.reports import publish


def test_a_refreshed_report_keeps_its_job_and_its_cost(project, root):
    publish(root, [], [], question="Why?")
    ended(project, "Why?", "complete", "0.05", job="code", report="reports/a.md")
    ended(project, "Refresh reports/a.md", "complete", "0.01", job="refresh", report="reports/a.md")
    [entry] = gather_night(project, list_reports(project), 24, []).finished
    assert (entry.job, entry.question, entry.cost_usd) == ("code", "Why?", Decimal("0.06"))
    assert "researched again" in entry.message
