"""The steps around a paper's summary. The services' clients block, so each runs in a thread."""

import asyncio

from nightdesk.papers import discovery
from nightdesk.papers.fulltext.reading import read_paper
from nightdesk.papers.lookup.lookup import Lookup
from nightdesk.papers.metadata.paper import Paper
from nightdesk.papers.registry.intake import import_analyses
from nightdesk.papers.services.arxiv import Arxiv
from nightdesk.settings.project import load_project
from nightdesk.tasks.retrying import retrying_task


@retrying_task("Read analysis documents")
async def read_analyses(project: str) -> None:
    await asyncio.to_thread(import_analyses, load_project(project))


@retrying_task("Look up the paper")
async def look_up(project: str, wanted: Paper, topic: bool | None = False) -> Paper:
    return await asyncio.to_thread(Lookup(load_project(project)).find, wanted, topic=topic)


@retrying_task("Look for the full text")
async def has_full_text(project: str, paper: Paper, file: str | None) -> bool:
    return (await read_paper(load_project(project), paper, file)).is_full


@retrying_task("Search arXiv", "Search arXiv: {query:.60}")
async def newest_papers(project: str, query: str) -> list[Paper]:
    return await asyncio.to_thread(Arxiv(load_project(project)).search, query, discovery.NEWEST, newest=True)


@retrying_task("Rank new papers")
async def rank_papers(
    project: str, found: dict[str, list[Paper]], limit: int, days: int | None
) -> list[discovery.DiscoveredPaper]:
    return await asyncio.to_thread(discovery.choose, load_project(project), found, limit, days)
