"""Short marks in the text, and the entries that they stand for.

A mark with a name, such as `[pool.py:12]`, is a link by itself. Only the others need a line in the list of sources.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from nightdesk.evidence.claims import Claim
from nightdesk.evidence.quotes import Evidence
from nightdesk.report import source_list
from nightdesk.report.addresses import Links
from nightdesk.report.evidence_file import SourceEntry
from nightdesk.report.labels import REASONING, code_label, document_label, paper_label
from nightdesk.report.source_list import link_or_text
from nightdesk.report.words import Words


@dataclass
class Citations:
    """Labels each location as it is first cited. Quotes from one location share its label."""

    links: Links
    evidence: Mapping[str, Evidence]
    words: Words = field(default_factory=Words)
    entries: list[SourceEntry] = field(default_factory=list)
    claims: Sequence[Claim] = ()
    """All of the report's, since a label must tell its source from the others that they cite."""
    names_documents: bool = False
    """Pages and documents are named in the text, as papers are. A brief of quotations numbers them."""

    @cached_property
    def cited(self) -> list[Evidence]:
        ids = dict.fromkeys(id for claim in self.claims for id in claim.cites)
        return [self.evidence[id] for id in ids if id in self.evidence]

    @cached_property
    def names_papers(self) -> bool:
        """A review's table has no room for names, so its papers get numbers."""
        return not any(claim.kind == "cell" for claim in self.claims)

    def labels(self, ids: Iterable[str]) -> set[str]:
        return {self._entry_of(id).label for id in ids}

    def mark(self, ids: Iterable[str], *, is_reasoning: bool = False) -> str:
        """Such as `([pool.py:12], [pool.py:40])`, `[1, 4]` or `(cf. [1])`. "" if there is nothing to cite."""
        entries = {entry.label: entry for entry in map(self._entry_of, ids)}.values()
        linked = [f"[{entry.label}]" for entry in entries if entry.is_link]
        listed = [entry.label for entry in sorted(entries, key=lambda entry: entry.number) if not entry.is_link]
        marks = [*linked, f"[{', '.join(listed)}]"] if listed else linked
        joined = ("; " if any(", " in mark for mark in linked) else ", ").join(marks)
        if joined and is_reasoning:
            return f"({REASONING} {joined})"
        return f"({joined})" if linked else joined

    def relabel_moved(self) -> dict[str, str]:
        """Name each entry of code for where it is now. Returns the new labels by the old.

        If one moves to the lines that another names, the later entry gets a number.
        """
        labels = {}
        in_code = [each for each in self.entries if self.evidence[each.cites[0]].locator.traits.in_repository]
        named = [(entry, entry.name) for entry in in_code if entry.name]
        for entry, _ in named:
            entry.name = ""
        for entry, old in named:
            self._label(entry)
            labels[old] = entry.label
        return labels

    def location(self, evidence: Evidence) -> str:
        """A link that says where the quote is, such as `app.py:10-24`."""
        return link_or_text(evidence.locator.label, self.links.to_quote(evidence))

    def pages(self, ids: Iterable[str]) -> str:
        """A link to each page that the quotes are on, such as `p. 4`. "" if their source has no pages."""
        on_page = {each.locator.page: each for id in ids if (each := self.evidence[id]).locator.page}
        links = [link_or_text(f"p. {page}", self.links.to_quote(each)) for page, each in on_page.items()]
        return " ".join(links)

    def excerpt_mark(self, ids: Sequence[str]) -> str:
        """An excerpt cites only what it shows. Code says where it is from, as its reader will want to open the file."""
        shown = self.evidence[ids[0]]
        return f"({self.location(shown)})" if shown.locator.traits.is_code else self.mark(ids[:1])

    def as_reasoning(self, markdown: str) -> str:
        """Reasoning is told by its marks, so its words stay as they are."""
        return markdown

    def described(self) -> list[SourceEntry]:
        """The entries, each with its line of Markdown."""
        entries, seen = [], set()
        for entry in self.entries:
            first = self.evidence[entry.cites[0]]
            line = self._describe(entry, is_first=first.locator.source not in seen)
            seen.add(first.locator.source)
            entries.append(entry.model_copy(update={"markdown": line}))
        return entries

    def named_documents(self) -> list[str]:
        """A line of Markdown for each paper, page or document that the marks call by a short name."""
        named = [self.evidence[entry.cites[0]] for entry in self.entries if entry.name]
        return source_list.describe_named([each for each in named if each.locator.traits.is_document], self.links)

    def _describe(self, entry: SourceEntry, *, is_first: bool) -> str:
        cited = [self.evidence[id] for id in entry.cites]
        first = cited[0]
        if entry.is_link:
            return source_list.link_definition(entry.label, first, self.links)
        if first.search:
            line = source_list.describe_search(first.search, self.words)
        elif entry.name and first.locator.traits.is_commit:
            line = source_list.describe_commit(cited)
        elif first.locator.traits.in_repository:
            line = source_list.describe_code(first, self.links)
        else:
            line = source_list.describe_document(first, self.links, is_first=is_first)
        return f"[{entry.label}] {line}"

    def _entry_of(self, id: str) -> SourceEntry:
        for entry in self.entries:
            if id in entry.cites:
                return entry
        location = self._location_key(self.evidence[id])
        for entry in self.entries:
            if self._location_key(self.evidence[entry.cites[0]]) == location:
                entry.cites.append(id)
                return entry
        entry = SourceEntry(cites=[id])
        self._label(entry)
        self.entries.append(entry)
        return entry

    def _label(self, entry: SourceEntry) -> None:
        """Give it a name that means nothing else in this report, or else a number."""
        evidence = self.evidence[entry.cites[0]]
        name = self._name(evidence)
        is_taken = any(each.name.casefold() == name.casefold() for each in self.entries)  # as Markdown compares
        entry.name = "" if is_taken else name
        entry.is_link = bool(entry.name and self.links.to_quote(evidence))
        if not entry.name:
            entry.number = max((each.number for each in self.entries), default=0) + 1

    def _name(self, evidence: Evidence) -> str:
        traits = evidence.locator.traits
        if traits.is_paper and self.names_papers:
            return paper_label(evidence, self.cited)
        if (traits.is_page or traits.is_file) and self.names_documents:
            return document_label(evidence, self.cited)
        return code_label(evidence, self.cited) if traits.in_repository else ""

    def _location_key(self, evidence: Evidence) -> str:
        traits = evidence.locator.traits
        if evidence.search:
            return evidence.id
        name = self._name(evidence) if traits.is_commit or traits.is_document else ""
        return f"{evidence.locator.source} {name}" if name else evidence.locator.label
