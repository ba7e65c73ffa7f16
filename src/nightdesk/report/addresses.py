"""Where a citation leads: to a file's lines, a commit, a PDF's page, or the quoted words on a web page."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from nightdesk.evidence.quotes import Evidence
from nightdesk.evidence.sources import Locator

_HTTP = re.compile(r"https?://", re.IGNORECASE)
_REMOTE_REPOSITORY = re.compile(r"\w+://|[\w.-]+@[\w.-]+:")
_LINE_MARKUP = re.compile(r"^\s*(?:```.*|(?:[-*+•>]|#+|\d+[.)])\s+)|`|\*\*", re.MULTILINE)
_FRAGMENT_WORDS = 6


@dataclass(frozen=True)
class Links:
    """Makes addresses for a report that lies in `folder`."""

    folder: Path
    project_root: Path
    repo: str | None = None
    """The report's repository: a path from the project, or a URL."""

    def to_quote(self, evidence: Evidence) -> str | None:
        """As close to the quote as a link can lead. None if there is nothing that a reader could open."""
        locator = evidence.locator
        if address := outside_address(evidence):
            return address
        if (address := self.to_source(locator)) is None:
            return None
        if locator.start is not None and locator.traits.in_repository and not locator.place:
            return f"{address}#L{locator.start}" + (f"-L{locator.end}" if locator.end != locator.start else "")
        return f"{address}#page={locator.page}" if locator.page else address

    def to_source(self, locator: Locator) -> str | None:
        address = locator.url or locator.source
        if not locator.traits.in_repository:
            return address if _HTTP.match(address) else self.to_file(self.project_root / address)
        repo = locator.repo or self.repo or "."
        if locator.traits.is_commit or _REMOTE_REPOSITORY.match(repo):  # a clone in our cache is of no use to others
            return None
        return self.to_file(self.project_root / repo / locator.source)

    def to_file(self, path: Path) -> str:
        return quote(Path(os.path.relpath(path, self.folder)).as_posix(), errors="replace")


def outside_address(evidence: Evidence) -> str | None:
    """The quote's address on the web, or None if it has none."""
    locator = evidence.locator
    if locator.permalink and _HTTP.match(locator.permalink):
        return locator.permalink.replace("{start}", str(locator.start)).replace("{end}", str(locator.end))
    address = locator.url or locator.source
    if evidence.search or locator.traits.in_repository or not _HTTP.match(address):
        return None
    if locator.page:
        return f"{address.partition('#')[0]}#page={locator.page}"
    fragment = "" if locator.place else text_fragment(evidence.quote)
    return f"{address}{'' if '#' in address else '#'}:~:text={fragment}" if fragment else address


def text_fragment(quoted: str) -> str:
    """The value of `#:~:text=`, with which a browser scrolls to a quote's first words and marks them.

    They may not cross from one block of the page to the next, so they come from one line, or one cell of a row.
    """
    lines = [line for line in _LINE_MARKUP.sub("", quoted).split("\n") if line.strip(" |-")]
    if not lines:
        return ""
    words = lines[0].split()
    if words[0].startswith("|"):  # the wordiest cell or, among figures, the longest
        cell = max(lines[-1].split("|"), key=lambda cell: (len(cell.split()), any(map(str.isdigit, cell)), len(cell)))
        words = cell.split()
    return quote(" ".join(words[:_FRAGMENT_WORDS]), safe="", errors="replace").replace("-", "%2D")
