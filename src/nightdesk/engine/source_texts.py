"""The whole text of each source that evidence comes from, kept in the journal for the claim checks."""

from collections.abc import Iterable

from nightdesk.evidence.quotes import Evidence
from nightdesk.evidence.sources import Corpus, Locator
from nightdesk.ledger.journal import Journal


class SourceTexts:
    """A resumed run checks its claims against what it read, even if the source has changed since."""

    def __init__(self, journal: Journal) -> None:
        self._journal = journal

    async def keep(self, evidence: Iterable[Evidence], corpus: Corpus) -> None:
        """Store the corpus's text of each source that is not stored yet."""
        locators = {each.locator.content_hash: each.locator for each in evidence if not each.search}
        for locator in locators.values():
            if self._journal.get(_key(locator), str) is None:
                self.put(locator, await corpus.full_text(locator))

    def put(self, locator: Locator, text: str) -> None:
        self._journal.put(_key(locator), str, text)

    def get(self, locator: Locator) -> str:
        return self._journal.get(_key(locator), str) or ""


def _key(locator: Locator) -> str:
    return f"source:{locator.content_hash}"
