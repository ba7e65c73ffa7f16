"""What stands below a report for each mark: the address that makes it a link, or a line in the list of sources."""

from collections.abc import Iterable
from urllib.parse import urlsplit

from nightdesk.evidence.quotes import Evidence
from nightdesk.evidence.sources import Locator, Search
from nightdesk.report.addresses import Links
from nightdesk.report.words import Words
from nightdesk.text import code_span, escaped_address, inline, link, one_line

_MOST_MATCHES_LISTED = 5
_OPENING_CHARACTERS = 60


def link_definition(label: str, evidence: Evidence, links: Links) -> str:
    """Markdown shows no such line, and makes each `[label]` a link."""
    return f"[{label}]: {escaped_address(links.to_quote(evidence) or '')}"


def describe_search(search: Search, words: Words) -> str:
    """Its matches are listed if they are few, as when it shows that there are only these."""
    places = ", ".join(inline(one_line(each.replace("`", ""), 80)) for each in search.matches)
    is_listed = 0 < search.count == len(search.matches) <= _MOST_MATCHES_LISTED
    return (
        f"{inline(words.search)}: {code_span(search.pattern)}, {inline(search.scope)}. "
        f"{inline(words.matches)}: {search.count:,}" + (f" ({places})" if is_listed else "")
    )


def describe_commit(cited: list[Evidence]) -> str:
    """What follows a commit's hash: its subject, and the files whose changes are quoted."""
    title = cited[0].locator.title
    commit = f"commit “{inline(one_line(title, 100))}”" if title else "commit"
    files = dict.fromkeys(inline(each.locator.section) for each in cited if each.locator.section)
    return ", ".join([commit, *files])


def describe_code(evidence: Evidence, links: Links) -> str:
    locator = evidence.locator
    location = link_or_text(locator.label, links.to_quote(evidence))
    if locator.traits.is_commit and locator.title:
        return f"{location}, “{inline(one_line(locator.title, 100))}”"
    return location + (f", {code_span(locator.symbol)}" if locator.symbol else "")


def describe_document(evidence: Evidence, links: Links, *, is_first: bool) -> str:
    """Its name, which links to the quoted words, and the place. Only its first entry says where it is from."""
    locator, address = evidence.locator, links.to_quote(evidence)
    if locator.traits.is_file:
        parts = [link_or_text(locator.label, address)]
    else:
        title = one_line(locator.title or locator.source, 150 if is_first else 40)
        details = [*(_origin(locator) if is_first else []), *_place(locator)]
        parts = [link_or_text(title, address), *map(inline, details)]
    if locator.ocr:
        parts.append("OCR")
    is_located = _place(locator) or locator.start is not None
    return ", ".join(parts) + ("" if is_located else f": {_opening(evidence)}")


def describe_named(cited: Iterable[Evidence], links: Links) -> list[str]:
    """A line for each paper, page or document, since the marks give only its short name."""
    lines = []
    for locator in {each.locator.source: each.locator for each in cited}.values():
        title = link_or_text(one_line(locator.title or locator.source, 150), links.to_source(locator))
        lines.append(", ".join([title, *map(inline, _origin(locator)), *(["OCR"] if locator.ocr else [])]))
    return lines


def link_or_text(label: str, address: str | None) -> str:
    return link(label, address) if address else inline(label)


def _opening(evidence: Evidence) -> str:
    """The quote's first words, by which to find it in a document that has no headings or pages."""
    words = evidence.quote.replace("`", "").replace("|", " ")
    return f"“{inline(one_line(words, _OPENING_CHARACTERS))}”"


def _origin(locator: Locator) -> list[str]:
    origin = urlsplit(locator.source).hostname if locator.traits.is_page else locator.source + (locator.version or "")
    read_on = f"read {locator.fetched_at[:10]}" if locator.fetched_at else None
    return [each for each in (origin if locator.title else None, read_on) if each]


def _place(locator: Locator) -> list[str]:
    section = f"§{one_line(locator.section, 60)}" if locator.section and locator.section != locator.title else None
    page = f"p. {locator.page}" if locator.page else None
    return [each for each in (section, page, locator.place) if each]
