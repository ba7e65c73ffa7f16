"""Points a report's citations at where their quotes are now."""

import re
from collections.abc import Iterable

from nightdesk.evidence.sources import Locator
from nightdesk.library.verify.evidence_check import Checked
from nightdesk.report.markdown import References, describe_source

_LINK = re.compile(r"(\[(?:\\.|[^\]\\\n]){1,500})\]\([^)\s]*\)")


class Relinker:
    def __init__(self, references: References, checked: Iterable[Checked]) -> None:
        self._references = references
        self._moves = [(each.evidence.locator, each.now) for each in checked if each.verdict == "moved" and each.now]
        self._links: dict[str, str] = {}
        for old, new in self._moves:
            self.redirect(old, new)

    def describe_moves(self) -> list[str]:
        return list(dict.fromkeys(f"{old.label} → {new.label}" for old, new in self._moves))

    def redirect(self, old: Locator, new: Locator) -> None:
        """From now on, `relink` turns a citation of these lines of code into one of those."""
        if old.traits.in_repository:
            label = self._references.cite(old).partition("](")[0]
            self._links.setdefault(label, self._references.cite(new))

    def relink(self, text: str) -> str:
        # Code is done in one pass, since one citation's new place may be another's old one.
        text = _LINK.sub(lambda link: self._links.get(link[1], link[0]), text)
        for old, new in self._moves:
            if not old.traits.in_repository and old.source != new.source:
                text = text.replace(describe_source(old, self._references), describe_source(new, self._references))
                text = text.replace(f"]({self._references.target(old)}", f"]({self._references.target(new)}")
        return text
