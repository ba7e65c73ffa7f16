"""Requests in Markdown and plain text: request tables, request lists, and any link to a paper."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from nightdesk.papers.lists import phrases, plain_text
from nightdesk.papers.lists.markdown_spans import (
    Inline,
    ListItem,
    MarkdownBlock,
    MarkdownHeading,
    MarkdownTable,
    blocks,
)
from nightdesk.papers.lists.requests import (
    PaperRequest,
    PaperRequests,
    cited_paper,
    read_priority,
    urls_in,
    words_around_urls,
)
from nightdesk.papers.lists.tables import ListCell, columns_of, read_row
from nightdesk.papers.metadata import ids, titles
from nightdesk.papers.metadata.paper import Paper
from nightdesk.settings.schema import Priority
from nightdesk.text import one_line

_ASKS = re.compile(
    r"\b(?:papers?|articles|literature)\b.{0,25}\b(?:request(?:s|ed)?|(?:to|should|must|for full) (?:be )?"
    r"(?:read|review|acquire|summari[sz]e|fetch|find|get|study|research|investigate))\b"
    r"|\b(?:request(?:ed)?|to read|read these|wanted) papers\b"
)
_LISTS = re.compile(r"\breading (?:list|queue)\b|^(?:to read|read next|(?:further|recommended|suggested) reading)$")


@dataclass(frozen=True)
class HeadingContext:
    """What the headings above a block say about it."""

    level: int = 0
    asks: bool = False
    """Under a heading about papers to request or read."""
    lists_papers: bool = False
    """Directly under such a heading, or one like "Reading list", so even a plain item names a paper."""
    priority: Priority | None = None

    def under(self, heading: str, level: int) -> "HeadingContext":
        words = " ".join(titles.words(heading[:200]))
        priority = _heading_priority(heading)
        if _ASKS.search(words):
            return HeadingContext(level, True, True, priority)
        if priority:
            return replace(self, level=level, priority=priority)
        inherits = self.asks and self.level > 1  # a document's title does not speak for all of its sections
        return HeadingContext(level, inherits, bool(_LISTS.search(words)), self.priority)


def read_markdown(text: str, name: str = "") -> PaperRequests:
    """The requests in Markdown. The file's `name` counts as its first heading, as it does in a notes app."""
    requests = PaperRequests()
    for block, section in _under_headings(text, name):
        if isinstance(block, MarkdownTable):
            _read_table(block, section, requests)
        elif isinstance(block, ListItem):
            _read_item(block, section, requests)
        elif isinstance(block, MarkdownHeading):
            _add(phrases.linked_papers(block.span, titled=True), block.span, section, requests)
        elif not _warn_of_broken_table(block, requests):
            papers = phrases.linked_papers(block, titled=phrases.is_numbered(block), in_prose=True)
            _add(papers, block, section, requests)
    requests.found.sort(key=lambda request: not request.asked)
    return requests


def read_plain_text(text: str) -> PaperRequests:
    """The requests in a text file, in which every line names a paper and `#` begins a comment."""
    requests, among_links = PaperRequests(), bool(plain_text.LINK_OR_ID.search(text))
    for block, section in _under_headings(text, ""):
        found_before = len(requests.found), len(requests.warnings)
        if isinstance(block, MarkdownTable):
            _read_table(block, section, requests)
        elif isinstance(block, ListItem):
            _read_item(block, section, requests)
        if found_before == (len(requests.found), len(requests.warnings)):
            for line in _lines_of(block):
                _read_plain_line(line, section, requests, among_links)
    requests.found = plain_text.pair_titles_with_links(requests.found)
    requests.found.sort(key=lambda request: not request.asked)
    return requests


def _under_headings(text: str, name: str) -> Iterator[tuple[MarkdownBlock, HeadingContext]]:
    """Each block, with what the headings above it say."""
    sections = [replace(HeadingContext().under(name, 0), priority=None)]
    for block in blocks(text):
        heading = _as_heading(block) if isinstance(block, Inline | MarkdownHeading) else None
        if heading:
            while sections[-1].level >= heading.level:
                sections.pop()
            sections.append(sections[-1].under(heading.span.text, heading.level))
        yield heading or block, sections[-1]


def _heading_priority(heading: str) -> Priority | None:
    named = re.search(r"\b([a-z]+)[ -]priority|priority:? (\w+)", heading[:200], re.IGNORECASE)
    if named:
        return read_priority(named[1] or named[2])
    return read_priority(heading) if re.search("[A-Za-z]{3}|[Pp][0-4]", heading) else None


def _as_heading(span: Inline | MarkdownHeading) -> MarkdownHeading | None:
    """The heading itself, or one for a line such as "**High priority**" or "Papers to read:", which acts as one."""
    if isinstance(span, MarkdownHeading):
        return span
    is_label = span.text == span.emphasised or span.text.endswith(":")
    if not is_label or len(span.text) > 60 or span.links or urls_in(span.text):
        return None
    section = HeadingContext().under(span.text, 7)
    return MarkdownHeading(7 if section.lists_papers else 8, span) if section.lists_papers or section.priority else None


def _read_table(table: MarkdownTable, section: HeadingContext, requests: PaperRequests) -> None:
    """Add the requests in a table, whose header may lie under a title row."""
    headers = [[cell.text for cell in row] for row in table.rows[:4]]
    header = max(headers, key=lambda row: len(columns_of(row)))
    columns = columns_of(header)
    of_papers = any("paper" in header[position].lower() for position in columns.get("title", []))
    has_links, has_priority = bool({"url", "arxiv", "doi"} & columns.keys()), "priority" in columns
    every_row_asks = section.lists_papers or [of_papers, has_links, has_priority].count(True) >= 2
    for row in table.rows[headers.index(header) + 1 :] if columns else table.rows:
        linked = [paper for span in row for paper in phrases.linked_papers(span, titled=False)]
        cells, first = [ListCell(span.text, [link.url for link in span.links]) for span in row], len(requests.found)
        named = cells[columns["title"][0]] if "title" in columns else None
        if named and not (named.links or has_links) and len(linked) == 1 and not linked[0].title:
            named.links = linked[0].urls
        if named and (every_row_asks or _names_a_paper(named, linked, of_papers, has_links)):
            read_row(columns, cells, row[0].line, requests)
        for request in requests.found[first:]:
            request.priority = "LOW" if row[columns["title"][0]].struck else request.priority or section.priority
            if phrases.is_label(request.paper.title) and request.paper.url:
                request.paper = request.paper.model_copy(update={"title": ""})
            linked = [paper for paper in linked if not set(paper.urls) & set(request.paper.urls)]
        _add(linked, row[0], section, requests)


def _names_a_paper(title: ListCell, linked: list[Paper], of_papers: bool, has_links: bool) -> bool:
    """Whether a row's title cell names a paper. In a column headed Paper, a title may link anywhere."""
    if any(map(ids.web_url, title.links)):
        return any(map(ids.is_paper_link, title.links)) or (of_papers and len(title.text.split()) > 2)
    return has_links and bool(linked)


def _read_item(item: ListItem, section: HeadingContext, requests: PaperRequests) -> None:
    span = item.span
    if phrases.is_placeholder(span) and not item.children:
        return
    priority = _heading_priority(span.text) if item.children and not span.links and len(span.text.split()) < 4 else None
    details = [child for child in item.children if _is_detail(child.span)]
    others = [child for child in item.children if not _is_detail(child.span)]
    papers = phrases.linked_papers(span, titled=True)
    lists_others = any(
        phrases.linked_papers(child.span, titled=False) for child in others if not phrases.field_name(child.span)
    )
    if priority or (lists_others and not papers):
        for child in item.children:  # the item only groups papers
            _read_item(child, replace(section, priority=priority or section.priority), requests)
        return
    if section.asks and phrases.links_only_in_passing(span):
        for paper in papers:
            requests.add(PaperRequest(paper, span.line))
        span, papers = replace(span, links=[]), []
    facts = [detail.span for detail in details]
    tagged = next(filter(None, map(phrases.tagged_priority, [span, *facts])), None)
    for paper in _item_papers(span, facts, papers, section, tagged is not None):
        requests.add(PaperRequest(paper, span.line, "LOW" if span.struck else tagged or section.priority, section.asks))
    for child in others + [inner for detail in details for inner in detail.children]:
        _read_item(child, HeadingContext(), requests)


def _item_papers(
    span: Inline, facts: list[Inline], linked: list[Paper], section: HeadingContext, tagged: bool
) -> list[Paper]:
    """The paper that an item names, with what its sub-bullets say of it, and any others that it links to."""
    below = [paper for fact in facts for paper in phrases.linked_papers(fact, titled=False)]
    urls = [link.url for each in [span, *facts] for link in phrases.all_links(each)]
    names_one = (section.lists_papers and (section.asks or tagged or not urls)) or (
        section.asks and phrases.opens_emphasised(span)
    )
    if not linked and span.text and (below or names_one) and not any(url.startswith("#") for url in urls):
        linked = [cited_paper(phrases.own_title(span), [] if below else urls[:1])]
    papers = phrases.join_labels([*linked[:1], *below]) + linked[1:]
    year = next((titles.year_in(fact.text) for fact in facts if phrases.field_name(fact) == "year"), None)
    if papers:
        papers[0] = papers[0].filled_from(phrases.credit(span)).filled_from(Paper(year=year))
    return papers


def _is_detail(span: Inline) -> bool:
    """Whether a sub-bullet gives its parent's link, year or priority, rather than another paper."""
    if phrases.field_name(span) in ("year", "priority"):
        return True
    links = phrases.all_links(span)
    bare = all(phrases.is_label(link.text) for link in links) and len(words_around_urls(span.unlinked).split()) <= 2
    return bare and bool(links or phrases.mentioned_ids(span))


def _lines_of(block: MarkdownBlock) -> Iterator[Inline]:
    """A line itself, or the lines of a list item. A heading is a comment, and a table has been read."""
    if isinstance(block, Inline):
        yield block
    elif isinstance(block, ListItem):
        yield block.span
        for child in block.children:
            yield from _lines_of(child)


def _read_plain_line(span: Inline, section: HeadingContext, requests: PaperRequests, among_links: bool) -> None:
    if not titles.words(span.text) or phrases.is_placeholder(span) or _warn_of_broken_table(span, requests):
        return
    papers = plain_text.papers_in_line(span, among_links=among_links)
    if not papers:
        requests.warn(span.line, f'"{one_line(span.text, 50)}" is no paper\'s title, link or id, so it is left out.')
    _add(papers, span, section, requests)


def _warn_of_broken_table(span: Inline, requests: PaperRequests) -> bool:
    """Warn if the line is the header of a request table that Markdown does not take as one."""
    is_header = span.text.count("|") > 1 and {"title", "priority"} <= columns_of(span.text.split("|")).keys()
    if is_header:
        fix = "Put a row of dashes under it, `|---|`, one for each column."
        requests.warn(span.line, f"this is not read as a table. {fix}")
    return is_header


def _add(papers: list[Paper], span: Inline, section: HeadingContext, requests: PaperRequests) -> None:
    for paper in papers:
        requests.add(PaperRequest(paper, span.line, phrases.tagged_priority(span) or section.priority))
