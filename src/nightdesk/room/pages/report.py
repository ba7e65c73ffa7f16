"""A report, its sources, and what can be done with it."""

import asyncio
from http import HTTPStatus
from pathlib import Path

from starlette.exceptions import HTTPException
from starlette.responses import FileResponse, Response

from nightdesk.engine.request import checked_question
from nightdesk.evidence.quotes import Evidence
from nightdesk.job_registry import most_it_can_cost
from nightdesk.library.follow_up import follow_up_request
from nightdesk.library.verify.evidence_check import Checker
from nightdesk.library.verify.verify import verify_report
from nightdesk.report.addresses import outside_address
from nightdesk.report.evidence_file import read_evidence
from nightdesk.report.listing import Listed
from nightdesk.room.export import report_html
from nightdesk.room.render.quotes import whole_source
from nightdesk.room.render.report import Surroundings, view_report
from nightdesk.room.visit import Visit

MOST_SOURCE_CHARACTERS = 2_000_000


def show(visit: Visit) -> Response:
    """Reading the sources again can take a while, so the page comes first and then asks for `?check=1`."""
    return _page(visit, Checker(visit.project) if visit.given("check") else None)


def check_online(visit: Visit) -> Response:
    return _page(visit, Checker(visit.project, online=True))


def show_source(visit: Visit) -> Response:
    """The address names a quote, never a file, and the source is read by the rules that research follows."""
    listed = visit.named_report()
    record = read_evidence(listed.path)
    cited = {id for claim in record.claims for id in claim.cites}
    wanted = visit.path_fields["evidence"]
    evidence = next((each for each in record.evidence if each.id == wanted and wanted in cited), None)
    if evidence is None or evidence.search:
        raise HTTPException(HTTPStatus.NOT_FOUND, "This report cites no such source.")
    checked = asyncio.run(Checker(visit.project).check(evidence, record.repo))
    source = None
    if 0 < len(checked.text) <= MOST_SOURCE_CHARACTERS and (
        checked.now or _is_in_project(visit, evidence, record.repo)
    ):
        source = whole_source(evidence, checked.now, checked.text)
    return visit.page("source.html", listed=listed, evidence=evidence, checked=checked, source=source)


def download(visit: Visit) -> Response:
    html = report_html(visit.project, visit.named_report().path)
    disposition = f'attachment; filename="{visit.path_fields["name"].rpartition("-")[0]}.html"'
    return Response(html, media_type="text/html", headers={"Content-Disposition": disposition})


def download_table(visit: Visit) -> Response:
    if table := _table_of(visit.named_report()):
        return FileResponse(table, media_type="text/csv", filename=table.name)
    raise HTTPException(HTTPStatus.NOT_FOUND, "This report has no table beside it.")


def refresh(visit: Visit) -> Response:
    listed = visit.named_report()
    report = visit.project.relative(listed.path)
    return visit.start(f"Refresh: {listed.question}", "refresh", "--", str(listed.path), report=report)


def follow_up(visit: Visit) -> Response:
    listed = visit.named_report()
    question = checked_question(visit.given("question"), "Write what more you want to know.")
    report = visit.project.relative(listed.path)
    return visit.start(question, "follow-up", "--", str(listed.path), question, report=report)


def _page(visit: Visit, checker: Checker | None) -> Response:
    project, listed = visit.project, visit.named_report()
    here, table = f"/reports/{visit.path_fields['name']}", _table_of(listed)

    def to_source(evidence: Evidence) -> str | None:
        is_here = not evidence.search and not outside_address(evidence)
        return f"{here}/source/{evidence.id}#quote" if is_here and evidence.id.isalnum() else None

    def to_file(path: Path) -> str | None:
        return f"{here}/table" if path == table else visit.address_of(path)

    view = view_report(project, listed.path, Surroundings(to_file, to_source))
    verification = follow_up_cap = None
    if view.record:
        with visit.part():
            verification = asyncio.run(verify_report(checker, listed.path)) if checker else None
        with visit.part():
            request = follow_up_request(project, listed.path, listed.question, writer=visit.writer)
            follow_up_cap = most_it_can_cost(project, request)
    return visit.page(
        "report.html",
        view=view,
        listed=listed,
        here=here,
        to_source=to_source,
        has_table=bool(table),
        checks=verification.evidence if verification else None,
        verdicts=verification.counts if verification else {},
        was_online=bool(checker and checker.online),
        follow_up_cap=follow_up_cap,
    )


def _table_of(listed: Listed) -> Path | None:
    """The CSV of a review."""
    table = listed.path.with_suffix(".csv")
    return table if listed.job == "review" and table.is_file() and not table.is_symlink() else None


def _is_in_project(visit: Visit, evidence: Evidence, repo: str | None) -> bool:
    """An evidence file can name any path, so one outside the project is shown only while it holds the quote."""
    locator, root = evidence.locator, visit.project.root
    folder = root / (locator.repo or repo or ".") if locator.traits.in_repository else root
    return (folder / (locator.url or locator.source)).resolve().is_relative_to(root)
