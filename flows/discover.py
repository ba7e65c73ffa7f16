"""New papers on the project's topics."""

from typing import Annotated, Any

from prefect import flow
from prefect.client.schemas.objects import State
from prefect.states import Completed
from pydantic import Field

from nightdesk.engine.request import Result
from nightdesk.errors import NightdeskError
from nightdesk.flows.investigation import conclude, open_project
from nightdesk.flows.parameters import FailIfDeferred, ProjectRoot
from nightdesk.papers import discovery
from nightdesk.papers.batch import SWITCHED_OFF
from nightdesk.settings.schema import Priority
from nightdesk.tasks.artifacts import show_markdown
from nightdesk.tasks.papers import newest_papers, rank_papers
from nightdesk.text import count, inline, link


@flow(name="discover-papers", flow_run_name="papers: discover")
async def discover_papers(
    project: ProjectRoot,
    limit: Annotated[int, Field(ge=1, le=100, description="How many papers to pick.")] = 5,
    topics: Annotated[list[str] | None, Field(description="Empty for the project's `topics`.")] = None,
    categories: Annotated[list[str] | None, Field(description="Such as cs.AI. Empty for the project's.")] = None,
    days: Annotated[int | None, Field(ge=1, le=36_500, description="Only papers from so many days back.")] = None,
    priority: Annotated[Priority, Field(description="At LOW, nothing is spent on the picks until you say.")] = "LOW",
    dry_run: Annotated[bool, Field(description="Show the picks, and register nothing.")] = False,
    fail_if_deferred: FailIfDeferred = False,
) -> State[Any]:
    """Rank new arXiv papers against the project and its library, and register the best as pending. It is free."""
    settings = await open_project(project)
    try:
        queries = discovery.queries(topics or settings.config.topics, categories or settings.config.categories)
        if not (queries and settings.config.enabled):
            return _completed(discovery.NOTHING_TO_FOLLOW if settings.config.enabled else SWITCHED_OFF, [])
        found = {topic: await newest_papers(project, query) for topic, query in queries.items()}
        picks = await rank_papers(project, found, limit, days)
        if picks and not dry_run:
            picks = discovery.offer(settings, picks, found, priority)
    except NightdeskError as error:
        return conclude(Result.of(error), fail_if_deferred)
    if not picks:
        return _completed("No new paper fits.", [])
    listed = "\n".join(f"- {link(pick.title, pick.url)}: {inline(pick.why)}" for pick in picks)
    await show_markdown("discoveries", settings.root.name, listed)
    done = "Would register" if dry_run else "Registered"
    return _completed(f"{done} {count(len(picks), 'paper')} as pending, priority {priority}.", picks)


def _completed(message: str, picks: list[discovery.DiscoveredPaper]) -> State[Any]:
    result = Result(status="complete", message=message, extra={"papers": [pick.model_dump() for pick in picks]})
    return Completed(message=message, data=result)
