"""Points the links and marks in a report's text at where their quotes are now."""

from collections.abc import Iterable

from nightdesk.evidence.quotes import Evidence
from nightdesk.library.verify.claim_places import LINK, citations_in
from nightdesk.library.verify.statements import link_label
from nightdesk.report.citations import Citations
from nightdesk.report.inline_citations import InlineCitations
from nightdesk.report.labels import MARK, labels_in


class Relinker:
    def __init__(self, citations: Citations, moves: Iterable[tuple[Evidence, Evidence]]) -> None:
        self._citations, self._moves = citations, list(moves)
        self._links: dict[str, str] = {}
        self._labels = citations.relabel_moved() if self._moves else {}
        for old, new in self._moves:
            self.redirect(old, new)

    def redirect(self, old: Evidence, new: Evidence) -> None:
        """From now on, `relink` turns a link to these lines of code into one to those."""
        if old.locator.traits.in_repository and (label := link_label(self._citations.location(old))):
            self._links.setdefault(label, self._citations.location(new))

    def relink(self, text: str) -> str:
        # Code is done in one pass, since one citation's new place may be another's old one.
        text = LINK.sub(lambda link: self._links.get(link_label(link[0]), link[0]), text)
        if not isinstance(self._citations, InlineCitations):  # whose links to documents are all in its list
            # Line by line, or all that lies between two code blocks would pass for a code span.
            return "\n".join(map(self._with_new_labels, text.split("\n")))
        describe, address = self._citations.describe_source, self._citations.links.to_source
        for old, new in ((old.locator, new.locator) for old, new in self._moves):
            if not old.traits.in_repository and old.source != new.source:
                text = text.replace(describe(old), describe(new)).replace(f"]({address(old)}", f"]({address(new)}")
        return text

    def _with_new_labels(self, line: str) -> str:
        pieces, position = [], 0
        for found in citations_in(line):
            if mark := MARK.fullmatch(found[0]):
                labels = [self._labels.get(label, label) for label in labels_in(mark)]
                pieces += [line[position : found.start()], f"[{', '.join(labels)}]"]
                position = found.end()
        return "".join([*pieces, line[position:]])
