"""The papers with their status, and starting a review of them."""

from collections import Counter
from http import HTTPStatus

from starlette.responses import Response

from nightdesk.engine.request import checked_question
from nightdesk.errors import InputError
from nightdesk.papers.registry.file import STATUSES, Record, read_registry
from nightdesk.room.render.markdown import WEB_ADDRESS
from nightdesk.room.visit import Visit


def show(visit: Visit) -> Response:
    registry = read_registry(visit.project)
    words, status = visit.given("q").casefold().split(), visit.given("status")
    records = [each for each in reversed(registry.records) if status in ("", each.status) and _mentions(each, words)]
    return visit.page(
        "papers.html",
        paged=visit.paged(records),
        statuses=STATUSES,
        counts=Counter(record.status for record in registry.records),
        damaged_lines=registry.problems,
        web_address=_web_address,
    )


def run(visit: Visit) -> Response:
    return visit.start("The pending papers", "papers", "auto", *visit.batch_options)


def show_review(visit: Visit) -> Response:
    return visit.page("review.html", forecast=None)


def review(visit: Visit) -> Response:
    """The cost depends on the papers and the columns, so it is worked out and shown before anything starts."""
    with visit.part():
        question = checked_question(visit.given("question"), "Write the question that the review should answer.")
        arguments = ["papers", "review", *_selection(visit)]
        arguments += [f"--column={line}" for line in visit.given_lines("columns")]
        if visit.given("action") == "start":
            return visit.start(question, *arguments, "--", question)
        return visit.page("review.html", forecast=visit.runs.call(*arguments, "--dry-run", "--", question))
    return visit.page("review.html", HTTPStatus.BAD_REQUEST, forecast=None)


def _selection(visit: Visit) -> list[str]:
    match visit.given("job"):
        case "all":
            return ["--all"]
        case "named":
            return [f"--paper={line}" for line in visit.given_lines("papers")]
        case "search":
            return [f"--search={visit.given('search')}"]
    raise InputError("Choose which papers to review.")


def _mentions(record: Record, words: list[str]) -> bool:
    said = (record.title, record.published_title, record.authors, record.year, record.arxiv_id, record.doi)
    text = " ".join(str(each) for each in said if each).casefold() if words else ""
    return all(word in text for word in words)


def _web_address(record: Record) -> str | None:
    return next((url for url in record.urls if WEB_ADDRESS.match(url)), None)
