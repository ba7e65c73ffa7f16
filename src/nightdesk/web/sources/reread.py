"""Reads a cited page or file again, in just the way that research read it."""

import asyncio

from nightdesk.evidence.sources import Locator
from nightdesk.net.fetch import Fetcher, FetchError
from nightdesk.settings.project import Project
from nightdesk.web.sources.local import read_document
from nightdesk.web.sources.pages import fetch_document


async def read_again(project: Project, locator: Locator, fetcher: Fetcher | None = None) -> str:
    """The source's text today, whose `digest` is the locator's hash if nothing changed, or "" if it is gone.

    Raises FetchError or InputError if we could not look. Share a fetcher between calls, to stay polite.
    """
    if locator.traits.is_file:
        path = project.root / locator.source
        return (await asyncio.to_thread(read_document, project, path)).text if path.exists() else ""
    try:
        return (await fetch_document(fetcher or Fetcher(project.user), locator.source)).text
    except FetchError as error:
        if error.gone:
            return ""
        raise
