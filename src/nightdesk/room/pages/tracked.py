"""Standing questions: how each one last came out, and adding one."""

from http import HTTPStatus

from starlette.responses import Response

from nightdesk.engine.request import checked_question
from nightdesk.errors import InputError
from nightdesk.room.visit import Visit, see
from nightdesk.track.questions import read_questions, remove_question
from nightdesk.track.state import read_state

_JOB_FLAGS = {"web": [], "code": ["--code"], "papers": ["--papers"]}


def show(visit: Visit, status: int = HTTPStatus.OK) -> Response:
    questions = []
    with visit.part():
        for question in read_questions(visit.project):
            with visit.part():
                questions.append((question, read_state(visit.project, question)))
    return visit.page("tracked.html", status, questions=questions)


def add(visit: Visit) -> Response:
    with visit.part():
        question = checked_question(visit.given("question"), "Write the question to keep asking.")
        job = visit.given("job")
        if job not in _JOB_FLAGS:
            raise InputError("Choose where to look.")
        options = [f"--every={visit.given('every')}", *_JOB_FLAGS[job]]
        if job == "web":
            options += [f"--source={line}" for line in visit.given_lines("sources")]
        visit.runs.call("track", "add", *options, "--", question)
        return see("/tracked?said=added")
    return show(visit, HTTPStatus.BAD_REQUEST)


def remove(visit: Visit) -> Response:
    for question in read_questions(visit.project):
        if question.id == visit.given("id"):
            remove_question(visit.project, question)
    return see("/tracked?said=removed")


def run(visit: Visit) -> Response:
    return visit.start("The standing questions", "track", "run", "--all", *visit.batch_options)
