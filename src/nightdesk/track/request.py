"""A standing question as a request to its job. The jobs are imported when needed, as each is slow to load."""

from nightdesk.engine.request import Request, RunSettings, run_cap
from nightdesk.settings.project import Project
from nightdesk.settings.schema import WriterChoice, WriterName
from nightdesk.track.questions import TrackedQuestion


def writer_for(project: Project, tracked: TrackedQuestion, choice: WriterChoice) -> WriterName:
    """A question's own writer beats the run's."""
    return project.pick_writer(choice if tracked.writer == "auto" else tracked.writer)


def research_request(project: Project, tracked: TrackedQuestion, writer: WriterName) -> Request:
    """Raises InputError if its sources are not there."""
    question, settings = tracked.question, RunSettings(budget=run_cap(tracked.budget), in_batch=True)
    if tracked.job == "code":
        from nightdesk.code.request import code_options, code_request

        return code_request(
            project, question, code_options(project, question, repo=tracked.repo), writer=writer, **settings
        )
    if tracked.job == "papers":
        from nightdesk.papers.ask import ask_request

        return ask_request(project, question, writer, **settings)
    from nightdesk.web.request import web_options, web_request

    options = web_options(project, question, mode=tracked.mode, sources=tracked.sources)
    return web_request(project, question, options, writer=writer, **settings)


def with_checked_sources(project: Project, tracked: TrackedQuestion) -> TrackedQuestion:
    """The question with its paths from the project and no login in a URL, fit to commit. Raises InputError."""
    options = research_request(project, tracked, "extractive").options
    if tracked.job == "code":
        return tracked.model_copy(update={"repo": options["repo"]})
    return tracked.model_copy(update={"sources": options["sources"]}) if tracked.sources else tracked


def look_request(request: Request) -> Request:
    """The look for changes is an investigation of its own, with its own bill and journal."""
    return request.model_copy(update={"job": "track", "options": {"job": request.job, **request.options}})
