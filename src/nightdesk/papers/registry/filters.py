"""The filters that `papers list`, `export` and `review` share."""

import re
from collections.abc import Iterable

from pydantic import BaseModel, Field

from nightdesk.papers.registry.file import Record, RecordStatus
from nightdesk.settings.schema import Priority


class RecordFilter(BaseModel, frozen=True):
    """A paper must pass every part that is set."""

    words: str = Field("", description="All of these must be in its title, authors, year, ids or links.")
    statuses: list[RecordStatus] = Field([], description="Any of these.")
    priorities: list[Priority] = Field([], description="Any of these.")
    source: str = Field("", description="Part of the name of the document that asked for it.")

    @property
    def is_set(self) -> bool:
        return bool(self.words.strip() or self.statuses or self.priorities or self.source)

    def apply(self, records: Iterable[Record]) -> list[Record]:
        return [record for record in records if self._passes(record)]

    def _passes(self, record: Record) -> bool:
        if self.statuses and record.status not in self.statuses:
            return False
        if self.priorities and record.priority not in self.priorities:
            return False
        if self.source.removeprefix("./") not in (record.source_doc or ""):
            return False
        return not self.words or _mentions(record, self.words)


def _mentions(record: Record, words: str) -> bool:
    said = [record.title, record.published_title, record.authors, record.year, record.arxiv_id, record.doi]
    text = " ".join(str(part) for part in [*said, *record.urls] if part).casefold()
    return all(re.search(rf"(?<![a-z]){re.escape(word)}", text) for word in words.casefold().split())
