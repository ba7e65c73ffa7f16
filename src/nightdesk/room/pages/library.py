"""The library: every report, with search and filters."""

from datetime import timedelta

from starlette.responses import Response

from nightdesk.library.find.search import LibraryHit, find
from nightdesk.report.listing import Listed
from nightdesk.room.render.chart import family_of
from nightdesk.room.visit import Visit

PERIODS = {"day": 1, "week": 7, "month": 31}
_MOST_HITS = 30


def show(visit: Visit) -> Response:
    """Questions and answers are matched at once. The full text takes longer, so the page asks for it afterwards."""
    query = visit.given("q")
    words = query.casefold().split()
    filtered = _filtered(visit)
    matching = [each for each in filtered if _mentions(each, words)] if words else filtered
    hits = None
    if query and visit.given("inside"):
        hits = []
        with visit.part():
            hits = _found_inside(visit, query, filtered, matching)
    return visit.page("library.html", paged=visit.paged(matching), query=query, hits=hits)


def _filtered(visit: Visit) -> list[Listed]:
    reports = visit.reports.listed
    if job := visit.given("job"):
        reports = [each for each in reports if family_of(each.job) == job]
    if status := visit.given("status"):
        reports = [each for each in reports if each.status == status]
    if days := PERIODS.get(visit.given("within")):
        start = visit.project.now() - timedelta(days=days)
        reports = [each for each in reports if each.created_at >= start]
    return reports


def _mentions(listed: Listed, words: list[str]) -> bool:
    text = f"{listed.question} {listed.answer}".casefold()
    return all(word in text for word in words)


def _found_inside(visit: Visit, query: str, filtered: list[Listed], shown: list[Listed]) -> list[LibraryHit]:
    """Hits that pass the filters and are not on the page already. A paper is no report, so only `job` filters it."""
    wanted = {each.path for each in filtered} - {each.path for each in shown}
    wants_papers = visit.given("job") in ("", "papers")
    hits = find(visit.project, query, 10 * _MOST_HITS, embeddings=False).hits
    kept = [hit for hit in hits if (wants_papers if hit.kind == "paper" else visit.project.root / hit.path in wanted)]
    return kept[:_MOST_HITS]
