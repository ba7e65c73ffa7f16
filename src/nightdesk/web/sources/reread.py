"""Reads a cited page or file again, or repeats a search, in just the way that research did.

Each function raises NightdeskError if it could not look. Share a fetcher between calls, to stay polite.
"""

import asyncio

from nightdesk.documents.extract import extract
from nightdesk.documents.extracted import Extracted
from nightdesk.documents.released import text_as_cited
from nightdesk.errors import NightdeskError
from nightdesk.evidence.sources import Locator, Passage, Search
from nightdesk.net.fetch import Fetched, Fetcher, FetchError
from nightdesk.settings.project import Project
from nightdesk.web.sources.collection import passages_of
from nightdesk.web.sources.folders import list_documents
from nightdesk.web.sources.framing import is_url
from nightdesk.web.sources.local import read_as_cited, read_document, text_or_nothing
from nightdesk.web.sources.text_search import TextSearch


async def read_again(project: Project, locator: Locator, fetcher: Fetcher | None = None) -> str:
    """The source's text today, whose `digest` is the locator's hash if nothing changed, or "" if it is gone."""
    if locator.traits.is_file:
        path = project.root / locator.source
        return await asyncio.to_thread(read_as_cited, project, path, locator) if path.exists() else ""
    if page := await _fetch(fetcher or Fetcher(project.user), locator.source):
        return await asyncio.to_thread(text_as_cited, locator, page.body, page.media_type, page.charset)
    return ""


async def passages_again(project: Project, locator: Locator, fetcher: Fetcher | None = None) -> list[Passage]:
    """The source's passages today, each with its section, page or place."""
    if locator.traits.is_file:
        path = project.root / locator.source
        document = await asyncio.to_thread(read_document, project, path) if path.exists() else None
    else:
        document = await _page(fetcher or Fetcher(project.user), locator.source)
    return await asyncio.to_thread(passages_of, locator.source, document, locator.fetched_at) if document else []


async def search_again(project: Project, search: Search, online: bool) -> Search:
    """The same search of the sources as they are today. A folder's new files are searched too."""
    text_search = TextSearch.model_validate(search.arguments)
    urls = [source for source in text_search.sources if is_url(source)]
    if urls and not online:
        raise NightdeskError("it needs --online")
    fetcher = Fetcher(project.user)
    pages = dict(zip(urls, await asyncio.gather(*(_page(fetcher, url) for url in urls)), strict=True))
    paths = [source for source in text_search.sources if not is_url(source)]
    files = (await asyncio.to_thread(list_documents, project, paths)).files

    def text_of(source: str) -> str:
        if source in files:
            return text_or_nothing(project, files[source])
        page = pages[source]
        return page.text if page else ""

    today, _ = await asyncio.to_thread(text_search.run, [*urls, *files], text_of)
    return today


async def _page(fetcher: Fetcher, url: str) -> Extracted | None:
    page = await _fetch(fetcher, url)
    return await asyncio.to_thread(extract, page.body, page.media_type, page.charset, url) if page else None


async def _fetch(fetcher: Fetcher, url: str) -> Fetched | None:
    """None if the page is gone."""
    try:
        return await fetcher.fetch(url)
    except FetchError as error:
        if error.gone:
            return None
        raise
