"""Counts phrases in the whole text of held papers. The search is recorded, so a report can cite what is absent."""

import asyncio
import re
from pathlib import Path

from pydantic import BaseModel, ValidationError

from nightdesk.errors import InputError, NightdeskError
from nightdesk.evidence.sources import Passage, Reading, Search
from nightdesk.papers.fulltext import held
from nightdesk.papers.fulltext.passages import pieces_of
from nightdesk.settings.project import Project
from nightdesk.text import count, one_line

_MATCHES_LISTED = 20
_PASSAGES_SHOWN = 8


class PhraseQuery(BaseModel):
    """All that it takes to run the search again."""

    phrases: list[str]
    sources: list[str]


def search_phrases(root: Path, query: PhraseQuery) -> Reading:
    """The recorded search, and the first matching passage of each paper. It blocks.

    A phrase matches from the start of a word, in any letter case, with a space or a hyphen between its words.
    References are not searched.
    """
    phrases = [phrase for phrase in map(one_line, query.phrases) if re.search(r"\w", phrase)]
    if not phrases:
        raise InputError("Give at least one word or phrase.")
    pattern = re.compile("|".join(map(_pattern_for, phrases)), re.IGNORECASE)
    total, matches, passages, title = 0, [], [], ""
    for source in query.sources:
        document = held.kept(root, source)
        if not document:
            raise NightdeskError(f"The text of {source} is no longer held. Read it again with `nightdesk papers url`.")
        title = one_line(document.paper.title or source, 80)
        found: list[Passage] = [piece.passage for piece in pieces_of(document) if pattern.search(piece.passage.text)]
        times = sum(len(pattern.findall(passage.text)) for passage in found)
        total += times
        if found:
            matches.append(f"{title}: {times}")
            passages += found[: _PASSAGES_SHOWN if len(query.sources) == 1 else 1]
            del passages[_PASSAGES_SHOWN:]
    scope = f"“{title}”" if len(query.sources) == 1 else count(len(query.sources), "paper")
    search = Search(
        corpus="papers",
        pattern=" | ".join(phrases),
        scope=f"the full text of {scope}",
        count=total,
        matches=matches[:_MATCHES_LISTED],
        arguments=query.model_dump(),
    )
    return Reading(passages=passages, searches=[search])


async def search_again(project: Project, search: Search) -> Search:
    """The result that a recorded search has now."""
    try:
        query = PhraseQuery.model_validate(search.arguments)
    except ValidationError:
        raise InputError("The record of this search is damaged. Restore the evidence file from git.") from None
    reading = await asyncio.to_thread(search_phrases, project.root, query)
    return reading.searches[0]


def _pattern_for(phrase: str) -> str:
    words = r"[\s-]+".join(map(re.escape, filter(None, re.split(r"[\s-]+", phrase))))
    return rf"(?<![A-Za-z0-9]){words}"
