"""Short numbered marks in the text, and the list of sources that they stand for."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from nightdesk.evidence.calculations import show_calculation
from nightdesk.evidence.claims import Claim
from nightdesk.evidence.quotes import Evidence
from nightdesk.evidence.sources import Locator, Search
from nightdesk.report.addresses import Links, outside_address
from nightdesk.report.evidence_file import SourceEntry
from nightdesk.report.words import Words
from nightdesk.text import code_span, inline, link, one_line

MARK = re.compile(r"(?<!\\)\[(\d{1,5}(?:, \d{1,5})*)\](?!\()")
REASONING_MARK = "†"
_QUOTE_SHOWN = 320  # characters
_MATCHES_SHOWN = 5


@dataclass
class Citations:
    """Numbers each location as it is first cited. Quotes from one location share its number."""

    links: Links
    evidence: Mapping[str, Evidence]
    words: Words = field(default_factory=Words)
    entries: list[SourceEntry] = field(default_factory=list)

    def mark(self, ids: Iterable[str], working_of: Claim | None = None) -> str:
        """Such as `[1, 4]`, or "" if there is nothing to cite. A claim's sums and assumptions share one number."""
        numbers = {self._number_of_evidence(id) for id in ids}
        if working_of and (working_of.calculations or working_of.assumptions):
            numbers.add(self._number_of_working(working_of))
        return f"[{', '.join(map(str, sorted(numbers)))}]" if numbers else ""

    def location(self, evidence: Evidence) -> str:
        """A link that says where the quote is, such as `app.py:10-24`."""
        return _link_or_text(evidence.locator.label, self.links.to_quote(evidence))

    def excerpt_mark(self, ids: Sequence[str]) -> str:
        """An excerpt of code says where it is from, as its reader will want to open the file."""
        shown = self.evidence[ids[0]]
        if not shown.locator.traits.is_code:
            return self.mark(ids)
        return f"({self.location(shown)}) {self.mark(ids[1:])}".strip()

    def as_reasoning(self, markdown: str) -> str:
        return markdown + REASONING_MARK

    def listed(self, claims: Iterable[Claim]) -> list[SourceEntry]:
        """The entries, each with its line of Markdown. Only a document's first entry gives its full details."""
        entries, seen, shown = [], set(), self._shown(claims)
        for entry in self.entries:
            cited = [self.evidence[id] for id in entry.cites]
            if not cited:
                line = self._describe_working(entry)
            elif cited[0].search:
                line = self._describe_search(cited[0].search)
            elif cited[0].locator.traits.in_repository:
                line = self._describe_code(cited[0])
            else:
                line = self._describe_document(cited, shown, is_first=cited[0].locator.source not in seen)
                seen.add(cited[0].locator.source)
            entries.append(entry.model_copy(update={"markdown": f"[{entry.number}] {line}"}))
        return entries

    def _shown(self, claims: Iterable[Claim]) -> set[str]:
        """The ids of the quotes that stand word for word in the text."""
        shown = set()
        for claim in claims:
            if claim.kind == "excerpt":
                shown.add(claim.cites[0])
            shown |= {
                id for id in claim.cites if id in self.evidence and one_line(self.evidence[id].quote) in claim.text
            }
        return shown

    def _number_of_evidence(self, id: str) -> int:
        for entry in self.entries:
            if id in entry.cites:
                return entry.number
        location = _location_key(self.evidence[id])
        for entry in self.entries:
            if entry.cites and _location_key(self.evidence[entry.cites[0]]) == location:
                entry.cites.append(id)
                return entry.number
        return self._add(SourceEntry(number=0, cites=[id]))

    def _number_of_working(self, claim: Claim) -> int:
        for entry in self.entries:
            if entry.calculations == claim.calculations and entry.assumptions == claim.assumptions:
                return entry.number
        return self._add(SourceEntry(number=0, calculations=claim.calculations, assumptions=claim.assumptions))

    def _add(self, entry: SourceEntry) -> int:
        entry.number = self.entries[-1].number + 1 if self.entries else 1
        self.entries.append(entry)
        return entry.number

    def _describe_working(self, entry: SourceEntry) -> str:
        parts = [code_span(show_calculation(each)) for each in entry.calculations]
        if entry.assumptions:
            parts.append(inline(f"{self.words.assumed}: {'; '.join(entry.assumptions)}"))
        return "; ".join(parts)

    def _describe_search(self, search: Search) -> str:
        more = ["…"] if search.count > min(len(search.matches), _MATCHES_SHOWN) else []
        places = ", ".join(
            [*(inline(one_line(each.replace("`", ""), 80)) for each in search.matches[:_MATCHES_SHOWN]), *more]
        )
        return (
            f"{inline(self.words.search)}: {code_span(search.pattern)}, {inline(search.scope)}. "
            f"{inline(self.words.matches)}: {search.count:,}" + (f" ({places})" if search.matches else "")
        )

    def _describe_code(self, evidence: Evidence) -> str:
        locator = evidence.locator
        if locator.traits.is_commit and locator.title:
            return f"{self.location(evidence)}, “{inline(one_line(locator.title, 100))}”"
        return self.location(evidence) + (f", {code_span(locator.symbol)}" if locator.symbol else "")

    def _describe_document(self, cited: list[Evidence], shown: set[str], *, is_first: bool) -> str:
        """Its title and place, then each quote that the text does not show itself."""
        locator = cited[0].locator
        quotes = dict.fromkeys(self._quote(each) for each in cited if each.id not in shown)
        title = one_line(locator.title or locator.source, 150 if is_first else 40)
        if locator.traits.is_file:
            parts = [self.location(cited[0])]
        else:
            address = self.links.to_source(locator) if is_first else None
            if first_shown := next((each for each in cited if each.id in shown), None):
                address = self.links.to_quote(first_shown)
            details = [*(_origin(locator) if is_first else []), *_place(locator)]
            parts = [_link_or_text(title, address), *map(inline, details)]
        if locator.ocr:
            parts.append("OCR")
        return ", ".join(parts) + (f": {' · '.join(quotes)}" if quotes else "")

    def _quote(self, evidence: Evidence) -> str:
        """The quote, cut if it is long. It links to itself on the web, or to its page of a PDF."""
        words = one_line(evidence.quote.replace("`", ""))
        if len(words) > _QUOTE_SHOWN:
            start = words[:_QUOTE_SHOWN]
            words = (start.rpartition(" ")[0] or start) + "…"  # at a space, so that no number is cut
        is_paged = evidence.locator.page and not evidence.locator.traits.is_file
        return _link_or_text(f"“{words}”", self.links.to_quote(evidence) if is_paged else outside_address(evidence))


def _location_key(evidence: Evidence) -> str:
    return evidence.id if evidence.search else evidence.locator.label


def _link_or_text(label: str, address: str | None) -> str:
    return link(label, address) if address else inline(label)


def _origin(locator: Locator) -> list[str]:
    origin = urlsplit(locator.source).hostname if locator.traits.is_page else locator.source
    read_on = locator.fetched_at[:10] if locator.fetched_at else None
    return [each for each in (origin if locator.title else None, read_on) if each]


def _place(locator: Locator) -> list[str]:
    section = f"§{one_line(locator.section, 60)}" if locator.section and locator.section != locator.title else None
    page = f"p. {locator.page}" if locator.page else None
    return [each for each in (section, page, locator.place) if each]
