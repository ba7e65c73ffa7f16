"""Shares out a mode's pages, so that no reader finds them all used up."""

from collections.abc import Sequence
from typing import Literal

from nightdesk.ledger.journal import Journal
from nightdesk.text import digest
from nightdesk.web.modes import Mode

Spare = Literal["page", "search"]


class PageAllowance:
    """Shares follow from the plan alone, so a resumed run gets the same. Spares go to whoever asks first."""

    def __init__(self, mode: Mode, journal: Journal) -> None:
        self._journal, self._sources = journal, mode.sources
        self._spares: dict[Spare, int] = {"page": mode.spare_pages, "search": mode.spare_searches}
        self._unshared = mode.sources - mode.spare_pages
        self._shares: dict[str, int] = {}

    def share(self, queries: Sequence[str], pages: int) -> None:
        """Gives each query a search, and an even part of that many pages."""
        for query in dict.fromkeys(queries):
            self._shares[query] = max(pages // len(queries), 1)
            self._unshared -= self._shares[query]

    def share_round(self, queries: Sequence[str], rounds_left: int) -> None:
        """Earlier rounds get more, as later ones may not be needed: 2/3 of what is left if one more may follow."""
        if self._unshared > 0:
            self.share(queries, self._unshared * 2 // (rounds_left + 1))

    def share_of(self, query: str) -> int:
        return self._shares.get(query, 0)

    def use(self, query: str) -> None:
        self._shares.pop(query, None)

    def release(self) -> None:
        """Makes every page that is left a spare one, once no reader will need it."""
        self._spares["page"] = self._sources

    def has_spare(self, kind: Spare) -> bool:
        return len(self._journal.entries(f"spare:{kind}:", str)) < self._spares[kind]

    def take_spare(self, kind: Spare, purpose: str) -> bool:
        """Whether one could be taken. Taking it again for the same purpose, as a retry does, costs nothing."""
        key = _key(kind, purpose)
        if self._journal.get(key, str) is None and not self.has_spare(kind):
            return False
        self._journal.put(key, str, purpose)
        return True

    def give_back(self, kind: Spare, purpose: str) -> None:
        self._journal.forget([_key(kind, purpose)])


def _key(kind: Spare, purpose: str) -> str:
    return f"spare:{kind}:{digest(purpose)}"
