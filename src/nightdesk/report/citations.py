"""Short marks in the text, and the list of sources that they stand for.

Code is marked with its file and lines, and a commit with its hash, since engineers read those at a glance.
Everything else is marked with a number.
"""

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

LABEL = r"(?:\d{1,5}|[0-9a-f]{8}|[\w.@/+\\-]{1,300}:\d{1,7}(?:-\d{1,7})?)"
MARK = re.compile(rf"(?<!\\)\[({LABEL}(?:, {LABEL})*)\](?!\()")
REASONING_MARK = "†"
_LONGEST_QUOTE = 200  # characters
_MATCHES_SHOWN = 5


@dataclass
class Citations:
    """Labels each location as it is first cited. Quotes from one location share its label."""

    links: Links
    evidence: Mapping[str, Evidence]
    words: Words = field(default_factory=Words)
    entries: list[SourceEntry] = field(default_factory=list)

    def mark(self, ids: Iterable[str], working_of: Claim | None = None) -> str:
        """Such as `[pool.py:12, 4]`, or "" if there is nothing to cite. A claim's working has one number."""
        entries = [self._entry_of_evidence(id) for id in ids]
        if working_of and working_of.calculations:
            entries.append(self._entry_of_working(working_of))
        labels = dict.fromkeys(entry.label for entry in sorted(entries, key=lambda entry: entry.number))
        return f"[{', '.join(labels)}]" if labels else ""

    def relabel_moved(self) -> dict[str, str]:
        """Name each entry for where its code is now. Returns the new labels by the old.

        If one moves to the lines that another names, the later entry gets a number.
        """
        labels = {}
        named = [(entry, entry.name) for entry in self.entries if entry.name]
        for entry, _ in named:
            entry.name = ""
        for entry, old in named:
            entry.name = self._free_name(self.evidence[entry.cites[0]])
            if not entry.name:
                entry.number = self._next_number()
            labels[old] = entry.label
        return labels

    def location(self, evidence: Evidence) -> str:
        """A link that says where the quote is, such as `app.py:10-24`."""
        return _link_or_text(evidence.locator.label, self.links.to_quote(evidence))

    def pages(self, ids: Iterable[str]) -> str:
        """A link to each page that the quotes are on, such as `p. 4`. "" if their source has no pages."""
        on_page = {each.locator.page: each for id in ids if (each := self.evidence[id]).locator.page}
        links = [_link_or_text(f"p. {page}", self.links.to_quote(each)) for page, each in on_page.items()]
        return " ".join(links)

    def excerpt_mark(self, ids: Sequence[str]) -> str:
        """An excerpt of code says where it is from, as its reader will want to open the file."""
        shown = self.evidence[ids[0]]
        if not shown.locator.traits.is_code:
            return self.mark(ids)
        return f"({self.location(shown)}) {self.mark(ids[1:])}".strip()

    def as_reasoning(self, markdown: str) -> str:
        return markdown + REASONING_MARK

    def listed(self, written: Iterable[Claim]) -> list[SourceEntry]:
        """The entries, each with its line of Markdown. Only a document's first entry gives its full details."""
        claims, entries, seen = list(written), [], set()
        for entry in self.entries:
            cited = [self.evidence[id] for id in entry.cites]
            lead = f"[{entry.label}]"
            if not cited:
                line = self._describe_working(entry)
            elif cited[0].search:
                line = self._describe_search(cited[0].search)
            elif entry.name and cited[0].locator.traits.is_commit:
                address = self.links.to_quote(cited[0])
                lead = link(entry.name, address) if address else lead
                line = _describe_commit(cited)
            elif cited[0].locator.traits.in_repository:
                line = self._describe_code(cited[0])
                if entry.name and re.match(rf"\[{LABEL}\]\(", line):  # its link says the name already
                    lead = ""
            else:
                line = self._describe_document(cited, claims, is_first=cited[0].locator.source not in seen)
                seen.add(cited[0].locator.source)
            entries.append(entry.model_copy(update={"markdown": f"{lead} {line}".lstrip()}))
        return entries

    def _shown(self, claims: list[Claim], cited: list[Evidence]) -> set[str]:
        """The ids of those of the quotes that stand word for word in the text."""
        shown = set()
        for each in cited:
            for claim in (claim for claim in claims if each.id in claim.cites):
                is_excerpt = claim.kind == "excerpt" and claim.cites[0] == each.id
                if is_excerpt or one_line(each.quote) in claim.text:
                    shown.add(each.id)
        return shown

    def _entry_of_evidence(self, id: str) -> SourceEntry:
        for entry in self.entries:
            if id in entry.cites:
                return entry
        location = _location_key(self.evidence[id])
        for entry in self.entries:
            if entry.cites and _location_key(self.evidence[entry.cites[0]]) == location:
                entry.cites.append(id)
                return entry
        return self._add(SourceEntry(name=self._free_name(self.evidence[id]), cites=[id]))

    def _entry_of_working(self, claim: Claim) -> SourceEntry:
        for entry in self.entries:
            if entry.calculations == claim.calculations and entry.assumptions == claim.assumptions:
                return entry
        return self._add(SourceEntry(calculations=claim.calculations, assumptions=claim.assumptions))

    def _add(self, entry: SourceEntry) -> SourceEntry:
        if not entry.name:
            entry.number = self._next_number()
        self.entries.append(entry)
        return entry

    def _next_number(self) -> int:
        return max((entry.number for entry in self.entries), default=0) + 1

    def _free_name(self, evidence: Evidence) -> str:
        """The shortest name for code or a commit that means nothing else in this report, or "" if there is none."""
        locator = evidence.locator
        if evidence.search or not locator.traits.in_repository:
            return ""
        if locator.traits.is_commit:
            name = locator.name
        else:
            file = locator.name.rpartition("/")[2]
            namesakes = {each.locator.name for each in self.evidence.values() if each.locator.name.endswith(f"/{file}")}
            name = inline(locator.label if namesakes - {locator.name} else locator.label.rpartition("/")[2])
        is_taken = any(entry.name == name for entry in self.entries)
        return name if re.fullmatch(LABEL, name) and not is_taken else ""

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

    def _describe_document(self, cited: list[Evidence], claims: list[Claim], *, is_first: bool) -> str:
        """Its title and place, and one short quote. A longer one is only linked: cut, it would miss its fact."""
        locator, shown = cited[0].locator, self._shown(claims, cited)
        quote = next((each for each in cited if each.id not in shown and _is_short_prose(each.quote)), None)
        title = one_line(locator.title or locator.source, 150 if is_first else 40)
        if locator.traits.is_file:
            parts = [self.location(cited[0])]
        else:
            unquoted = next((each for each in cited if each is not quote), None)
            address = self.links.to_source(locator) if is_first else None
            address = self.links.to_quote(unquoted) if unquoted else address
            details = [*(_origin(locator) if is_first else []), *_place(locator)]
            parts = [_link_or_text(title, address), *map(inline, details)]
        if locator.ocr:
            parts.append("OCR")
        return ", ".join(parts) + (f": {self._quote(quote)}" if quote else "")

    def _quote(self, evidence: Evidence) -> str:
        """The quote, which links to itself on the web, or to its page of a PDF."""
        words = one_line(evidence.quote.replace("`", ""))
        is_paged = evidence.locator.page and not evidence.locator.traits.is_file
        return _link_or_text(f"“{words}”", self.links.to_quote(evidence) if is_paged else outside_address(evidence))


def _is_short_prose(quote: str) -> bool:
    return len(quote) <= _LONGEST_QUOTE and not quote.lstrip().startswith("|")


def _location_key(evidence: Evidence) -> str:
    if evidence.search:
        return evidence.id
    locator = evidence.locator
    return locator.name if locator.traits.is_commit and re.fullmatch(LABEL, locator.name) else locator.label


def _describe_commit(cited: list[Evidence]) -> str:
    """What follows a commit's hash: its subject, and the files whose changes are quoted."""
    title = cited[0].locator.title
    commit = f"commit “{inline(one_line(title, 100))}”" if title else "commit"
    files = dict.fromkeys(inline(each.locator.section) for each in cited if each.locator.section)
    return ", ".join([commit, *files])


def _link_or_text(label: str, address: str | None) -> str:
    return link(label, address) if address else inline(label)


def _origin(locator: Locator) -> list[str]:
    origin = urlsplit(locator.source).hostname if locator.traits.is_page else locator.source
    read_on = f"read {locator.fetched_at[:10]}" if locator.fetched_at else None
    return [each for each in (origin if locator.title else None, read_on) if each]


def _place(locator: Locator) -> list[str]:
    section = f"§{one_line(locator.section, 60)}" if locator.section and locator.section != locator.title else None
    page = f"p. {locator.page}" if locator.page else None
    return [each for each in (section, page, locator.place) if each]
