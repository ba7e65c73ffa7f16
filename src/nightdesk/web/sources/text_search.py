"""Searches the whole text of documents for a pattern. The result is recorded, so it can be cited and run again."""

import logging
import time
from collections.abc import Callable, Sequence

import regex
from pydantic import BaseModel

from nightdesk.errors import InputError
from nightdesk.evidence.sources import Search
from nightdesk.text import count, one_line

log = logging.getLogger(__name__)

MAX_SECONDS = 180
_SECONDS_BETWEEN_NOTICES = 2
_SECONDS_A_TEXT = 5
_MATCHES_LISTED = 20


class TextSearch(BaseModel):
    """What to search for and where: the `arguments` of a recorded search."""

    pattern: str
    sources: list[str]
    """URLs, files and folders."""

    def count_in(self, text: str) -> int:
        """Matches in a text, in any letter case. A paragraph counts as one line, and code marks are ignored."""
        paragraphs = [" ".join(paragraph.split()) for paragraph in text.replace("`", "").split("\n\n")]
        try:
            compiled = regex.compile(self.pattern, regex.IGNORECASE | regex.MULTILINE)
            return sum(1 for match in compiled.finditer("\n".join(paragraphs), timeout=_SECONDS_A_TEXT) if match[0])
        except regex.error as error:
            raise InputError(f"The pattern is not a valid regular expression ({error}).") from None
        except TimeoutError:
            raise InputError("The pattern takes too long to match. Use a simpler one.") from None

    def run(self, documents: Sequence[str], text_of: Callable[[str], str]) -> tuple[Search, list[str]]:
        """The record, and the documents that match, most matches first. `text_of` gives "" for an unreadable one."""
        deadline, cut_short = time.monotonic() + MAX_SECONDS, False
        next_notice = time.monotonic() + _SECONDS_BETWEEN_NOTICES
        counts: dict[str, int] = {}
        for done, source in enumerate(documents):
            if time.monotonic() > deadline:
                cut_short = True
                break
            if time.monotonic() >= next_notice:  # a document is slow to read the first time
                line = f"Searched {done:,} of {count(len(documents), 'document')}; the next search will be quicker"
                log.info("%s", line, extra={"progress": True})
                next_notice = time.monotonic() + _SECONDS_BETWEEN_NOTICES
            if text := text_of(source):
                counts[source] = self.count_in(text)
        matching = sorted((source for source in counts if counts[source]), key=lambda source: -counts[source])
        search = Search(
            corpus="web",
            pattern=self.pattern,
            scope=self._scope(list(counts)),
            count=sum(counts.values()),
            cut_short=cut_short,
            matches=[f"{source} ({counts[source]})" for source in matching[:_MATCHES_LISTED]],
            arguments=self.model_dump(),
        )
        return search, matching

    def _scope(self, searched: list[str]) -> str:
        if len(searched) == 1:
            return searched[0]
        documents = f"the {count(len(searched), 'document')} read"
        return f"{documents} from {one_line(', '.join(self.sources), 200)}" if len(self.sources) <= 3 else documents
