"""When two mentions are one paper."""

from collections import defaultdict
from typing import Generic, TypeVar

from nightdesk.papers.metadata import ids, titles
from nightdesk.papers.metadata.paper import Paper

Entry = TypeVar("Entry")
_MOST_WITH_ONE_KEY = 20
"""How many papers that share a title, such as "Editorial", are compared. Their ids still find the others."""


class IdentityIndex(Generic[Entry]):
    """Finds the entry that is the same paper, in constant time.

    Papers are the same if they share an arXiv id, a DOI, a paper's URL or a title, unless their ids differ.
    """

    def __init__(self) -> None:
        self._entries: dict[str, list[Entry]] = defaultdict(list)
        self._known: dict[int, Paper] = {}

    def add(self, paper: Paper, entry: Entry) -> None:
        """Index the entry under the paper's ids and title. Adding an entry again gives it further keys."""
        known = self._known.get(id(entry))
        self._known[id(entry)] = known.filled_from(paper) if known else paper
        keys = _keys(paper)
        if name := titles.key(titles.short_name(paper.title) or ""):
            keys.append(f"name:{name}")
        for key in keys:
            if not any(other is entry for other in self._entries[key][-_MOST_WITH_ONE_KEY:]):
                self._entries[key].append(entry)

    def find(self, paper: Paper) -> Entry | None:
        for key in _keys(paper):
            for entry in self._entries.get(key, [])[:_MOST_WITH_ONE_KEY]:
                if key.startswith("arxiv:") or not ids_differ(paper, self._known[id(entry)]):
                    return entry
        return None if paper.url else self._by_short_name(paper)

    def _by_short_name(self, paper: Paper) -> Entry | None:
        """A bare "A-Mem" is the one known paper of that name, if its year agrees."""
        named = self._entries.get(f"name:{titles.key(paper.title)}", [])
        if len(named) != 1:
            return None
        year = self._known[id(named[0])].year
        return None if year and paper.year and abs(year - paper.year) > 1 else named[0]


def ids_differ(one: Paper, other: Paper) -> bool:
    """Whether both have an arXiv id, or both a DOI, and they are not the same."""
    other_arxiv_id = one.arxiv_id and other.arxiv_id and one.arxiv_id != other.arxiv_id
    other_doi = one.doi and other.doi and one.doi != other.doi
    return bool(other_arxiv_id or other_doi)


def _keys(paper: Paper) -> list[str]:
    """The keys under which a paper is indexed, the surest first."""
    keys = [("arxiv", paper.arxiv_id), ("doi", paper.doi)]
    keys += [("url", ids.url_key(url)) for url in paper.urls]
    keys.append(("title", titles.key(paper.title)))
    return [f"{kind}:{value}" for kind, value in keys if value]
