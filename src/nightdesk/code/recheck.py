"""Reads a cited file or commit, or runs a recorded search, once more. NightdeskError means that it cannot look."""

from nightdesk.code.history import searches
from nightdesk.code.history.log import History
from nightdesk.code.history.passages import cited_text
from nightdesk.code.index.contents import NotRead
from nightdesk.code.index.repository import Repository
from nightdesk.code.tools.grep import Grep, grep
from nightdesk.errors import InputError
from nightdesk.evidence.sources import Locator, Search


def file_text(repository: Repository, locator: Locator) -> str:
    """The text of a cited file, or "" if it is gone. Version 0.1 cited a notebook by the lines of its JSON."""
    is_by_cell = locator.place is not None
    try:
        return repository.text(locator.source, by_cell=is_by_cell)
    except NotRead:
        return ""


def commit_text(repository: Repository, locator: Locator) -> str:
    """The commit's message, or its diff of the cited file. Empty if the commit is gone."""
    return cited_text(History(repository), locator)


def search_again(repository: Repository, search: Search) -> Search:
    try:
        if search.arguments.get("tool") == "grep":
            again = grep(repository, Grep.model_validate(search.arguments)).search
        else:
            again = searches.run_again(History(repository), search.arguments).search
    except (KeyError, TypeError, ValueError):  # the evidence file was edited, or is from a later version
        raise InputError("the search's record is damaged") from None
    return again.model_copy(update={"repo": search.repo})
