"""Requests in Markdown and plain text: request tables, request lists, and any link to a paper."""

import re
from dataclasses import dataclass, replace

from nightdesk.scholar import ids, titles
from nightdesk.scholar.identity import ids_differ
from nightdesk.scholar.markdown_spans import Heading, Item, Link, Span, Table, blocks
from nightdesk.scholar.paper import Paper
from nightdesk.scholar.requests import Request, Requests, cited_paper, read_priority, urls_in, without_urls
from nightdesk.scholar.tables import Cell, columns_of, read_row
from nightdesk.settings.schema import Priority
from nightdesk.text import one_line

_ASKS = re.compile(
    r"\b(?:papers?|articles|literature)\b.{0,25}\b(?:request(?:s|ed)?|(?:to|should|must|for full) (?:be )?"
    r"(?:read|review|acquire|summari[sz]e|fetch|find|get|study|research|investigate))\b"
    r"|\b(?:request(?:ed)?|to read|read these|wanted) papers\b"
)
_LISTS = re.compile(r"\breading (?:list|queue)\b|^(?:to read|read next|(?:further|recommended|suggested) reading)$")
_LABEL = re.compile(
    r"(?:(?:the|this|that|our|a|full|original|see|read|download|research|recent|tech|technical) )*"
    r"(?:papers?|pdf|link|url|here|abs|abstract|html|preprint|arxiv|doi|openreview|source|report|article|study|work|"
    r"\d+|v\d+|)(?: link| page| pdf)?"
)
_FIELD = re.compile(r"([\w -]{1,25}):(?= |$)")
_DESCRIBES = {"published", "venue", "citation", "cited", "version"}
_TAG = re.compile(r"[(\[]([^()\[\]]{1,20})[)\]]|\b(?i:priority):? (\w+)|(?:^|[-–—:,] )(HIGH|MEDIUM|LOW)\b")
_GIVES_REASON = re.compile(r" [-–—]{1,2} | ?— ?")
_LEAD_IN = re.compile(r"^(?:\[[ xX]\] |\[\d{1,4}\] |\d{1,4}[.)] |[•·▪◦] ?)")
_CREDIT = re.compile(r"\([^()]{0,80}\b(?:19|20)\d\d[a-z]?\)")
_PUNCTUATION = " -–—:,;|([<"


@dataclass(frozen=True)
class Section:
    """What the headings above a block say about it."""

    level: int = 0
    asks: bool = False
    """Under a heading about papers to request or read."""
    lists_papers: bool = False
    """Directly under such a heading, or one like "Reading list", so even a plain item names a paper."""
    priority: Priority | None = None

    def under(self, heading: str, level: int) -> "Section":
        words = " ".join(titles.words(heading[:200]))
        priority = _heading_priority(heading)
        if _ASKS.search(words):
            return Section(level, True, True, priority)
        if priority:
            return replace(self, level=level, priority=priority)
        inherits = self.asks and self.level > 1  # a document's title does not speak for all of its sections
        return Section(level, inherits, bool(_LISTS.search(words)), self.priority)


def read_markdown(text: str, *, plain: bool = False) -> Requests:
    """`plain` is for a file of links, in which any address counts and `#` begins a comment."""
    requests, sections = Requests(), [Section()]
    for block in blocks(text):
        if isinstance(block, Table):
            _read_table(block, sections[-1], requests)
        elif isinstance(block, Item):
            _read_item(block, sections[-1], requests)
        elif heading := block if isinstance(block, Heading) else _label_as_heading(block):
            while sections[-1].level >= heading.level:
                sections.pop()
            sections.append(sections[-1].under(heading.span.text, heading.level))
            if not plain:
                _add(_linked_papers(heading.span, titled=True), heading.span, sections[-1], requests)
        elif isinstance(block, Span):
            _read_line(block, sections[-1], requests, plain)
    requests.found.sort(key=lambda request: not request.asked)
    return requests


def _heading_priority(heading: str) -> Priority | None:
    named = re.search(r"\b([a-z]+)[ -]priority|priority:? (\w+)", heading[:200], re.IGNORECASE)
    if named:
        return read_priority(named[1] or named[2])
    return read_priority(heading) if re.search("[A-Za-z]{3}|[Pp][0-4]", heading) else None


def _label_as_heading(span: Span) -> Heading | None:
    """A line such as "**High priority**" or "Papers to read:" heads the list below it."""
    if (
        span.links
        or len(span.text) > 60
        or urls_in(span.text)
        or not (span.text == span.stressed or span.text.endswith(":"))
    ):
        return None
    section = Section().under(span.text, 7)
    return Heading(7 if section.lists_papers else 8, span) if section.lists_papers or section.priority else None


def _read_table(table: Table, section: Section, requests: Requests) -> None:
    at = max(range(min(len(table.rows), 4)), key=lambda at: len(columns_of([cell.text for cell in table.rows[at]])))
    header = [cell.text for cell in table.rows[at]]
    columns = columns_of(header)
    of_papers = any("paper" in header[position].lower() for position in columns.get("title", []))
    links = {"url", "arxiv", "doi"} & columns.keys()
    if "title" in columns and (of_papers or section.lists_papers or (links and "year" in columns)):
        every_row_asks = "priority" in columns or section.lists_papers or bool(of_papers and links)
    else:
        every_row_asks = False
    for row in table.rows[at + 1 :] if columns else table.rows:
        known = len(requests.found)
        cells = [Cell(span.text, [link.url for link in span.links]) for span in row]
        named = [cells[position] for position in columns.get("title", [])]
        linked = [paper for span in row for paper in _linked_papers(span, titled=False)]
        if every_row_asks or (named and len(linked) < 2 and (linked or (of_papers and _links_a_title(named[0])))):
            if not any(cell.links for cell in named) and not links and linked:
                named[0].links = linked[0].urls
            read_row(columns, cells, row[0].line, requests)
        taken = {url for request in requests.found[known:] for url in request.paper.urls}
        for request in requests.found[known:]:
            request.priority = request.priority or section.priority
            if _is_label(request.paper.title) and request.paper.url:
                request.paper = request.paper.model_copy(update={"title": ""})
        _add([paper for paper in linked if not taken.intersection(paper.urls)], row[0], section, requests)


def _links_a_title(cell: Cell) -> bool:
    return any(map(ids.web_url, cell.links)) and len(cell.text.split()) > 2


def _read_item(item: Item, section: Section, requests: Requests) -> None:
    span = item.span
    if item.children and not span.links and (priority := _heading_priority(span.text)) and len(span.text.split()) < 4:
        for child in item.children:
            _read_item(child, replace(section, priority=priority), requests)
        return
    details = [child.span for child in item.children if _is_detail(child.span)]
    others = [child for child in item.children if not _is_detail(child.span)]
    papers = _linked_papers(span, titled=True)
    below = [paper for detail in details for paper in _linked_papers(detail, titled=False)]
    tagged = next(filter(None, map(_tagged_priority, [span, *details])), None)
    links = [link.url for each in [span, *details] for link in _links(each)]
    groups = not papers and any(_linked_papers(child.span, titled=False) for child in others if not _field(child.span))
    stressed = bool(span.stressed) and _LEAD_IN.sub("", span.text).lstrip('"“').startswith(span.stressed)
    names_one = (section.lists_papers and (section.asks or tagged or not links)) or (section.asks and stressed)
    if (
        not papers
        and not groups
        and (below or names_one)
        and span.text
        and not any(url.startswith("#") for url in links)
    ):
        papers = [cited_paper(_title(span), [] if below else links[:1])]
    papers = _joined([*papers[:1], *below]) + papers[1:]
    if papers:
        year = next((titles.year_in(each.text) for each in details if _field(each) == "year"), None)
        papers[0] = papers[0].filled_from(_credit(span)).filled_from(Paper(year=year))
    for paper in papers:
        requests.add(Request(paper, span.line, tagged or section.priority, section.asks))
    deeper = [inner for detail in item.children if _is_detail(detail.span) for inner in detail.children]
    for child in others + deeper:
        _read_item(child, section if groups else Section(), requests)


def _is_detail(span: Span) -> bool:
    """Whether a sub-bullet gives its parent's link, year or priority, rather than another paper."""
    if _field(span) in ("year", "priority"):
        return True
    links = _links(span)
    bare = all(_is_label(link.text) for link in links) and len(without_urls(span.unlinked).split()) <= 2
    return bare and bool(links or _mentioned_ids(span))


def _field(span: Span) -> str | None:
    match = _FIELD.match(span.text)
    return match[1].lower() if match else None


def _read_line(span: Span, section: Section, requests: Requests, plain: bool) -> None:
    papers = _linked_papers(span, titled=plain or bool(_LEAD_IN.match(span.text)), in_prose=not plain)
    if plain and not papers:
        papers = [cited_paper(_title(span), [url]) for url in urls_in(span.text)[:1] if ids.url_key(url)]
    if span.text.count("|") > 1 and {"title", "priority"} <= columns_of(span.text.split("|")).keys():
        requests.warn(
            span.line, "this is not read as a table. Put a row of dashes under it, `|---|`, one for each column."
        )
    elif plain and not papers and span.text:
        requests.warn(span.line, f'"{one_line(span.text, 50)}" has no paper\'s link or id, so it is left out.')
    _add(papers, span, section, requests)


def _add(papers: list[Paper], span: Span, section: Section, requests: Requests) -> None:
    for paper in papers:
        requests.add(Request(paper, span.line, _tagged_priority(span) or section.priority))


def _linked_papers(span: Span, *, titled: bool, in_prose: bool = False) -> list[Paper]:
    """The papers that a span links to. If `titled`, its own words name a paper whose link is only a label."""
    links = [link for link in _links(span) if ids.is_paper_link(link.url)]
    links += [Link("", mention) for mention in _mentioned_ids(span, in_prose)]
    papers = _joined(
        [cited_paper("" if _is_label(link.text) else link.text.strip(_PUNCTUATION), [link.url]) for link in links]
    )
    if titled and len(papers) == 1 and not papers[0].title:
        return [papers[0].filled_from(cited_paper(_title(span)))]
    return papers


def _links(span: Span) -> list[Link]:
    return [*span.links, *(Link("", url) for url in urls_in(span.unlinked))]


def _mentioned_ids(span: Span, in_prose: bool = False) -> list[str]:
    """Ids without a link: those that begin the text and, in a list, those marked "arXiv:" or "doi:"."""
    text, found = without_urls(_LEAD_IN.sub("", span.unlinked)), []
    for word in re.split(r"[\s,;]+", re.sub(r"(?i)\b(arxiv|doi): ", r"\1:", text.strip())):
        if not (ids.arxiv_id(word) or ids.doi(word)):
            break
        found.append(word)
    if not in_prose and _field(span) not in _DESCRIBES:
        found += ids.arxiv_ids(text) + re.findall(r"(?i)\bdoi:? ?(10\.\d{4,9}/\S{1,200})", text)
    return found


def _joined(papers: list[Paper]) -> list[Paper]:
    """A link that is only a label, such as "[pdf]", belongs to the paper before it unless their ids differ."""
    joined: list[Paper] = []
    for paper in papers:
        last = joined[-1] if joined else None
        if last and not paper.title and not ids_differ(last, paper) and len(last.urls) < 4:
            joined[-1] = last.filled_from(paper)
        else:
            joined.append(paper)
    return joined


def _is_label(text: str) -> bool:
    """Whether a link's text says nothing of the title."""
    text = one_line(text, 300)
    return bool(
        _LABEL.fullmatch(" ".join(titles.words(text))) or ids.web_url(text) or ids.arxiv_id(text) or ids.doi(text)
    )


def _title(span: Span) -> str:
    """The title in an item's own words: a link's text, what is in bold or quotes, or all up to the reason."""
    text = _LEAD_IN.sub("", span.text[: titles.MAX_TITLE])
    quoted = re.search(r'["“]([^"”]{12,})["”]', text)
    named = [span.stressed, *(link.text for link in span.links[:1])]
    leading = [name for name in named if not _is_label(name) and not read_priority(name) and 0 <= text.find(name) < 12]
    if leading and not (quoted and titles.is_only_credit(leading[0])):
        title = leading[0]
    elif quoted:
        title = quoted[1]
    else:
        words = one_line(without_urls(_LEAD_IN.sub("", span.unlinked[: titles.MAX_TITLE])))
        words = " ".join(word for word in words.split() if not (ids.arxiv_id(word) or ids.doi(word)))
        title = _GIVES_REASON.split(_untagged(words).lstrip(_PUNCTUATION))[0]
    title = re.sub(r"[(\[<][\s\[\](),|/]{0,20}[)\]>]", "", _untagged(title)).strip(_PUNCTUATION + '"“”')
    return "" if _is_label(title) else one_line(title.removesuffix(".") if not title.endswith("al.") else title)


def _untagged(text: str) -> str:
    return _TAG.sub(lambda tag: "" if _priority_of(tag) else tag[0], text)


def _tagged_priority(span: Span) -> Priority | None:
    """As in "(HIGH)", "[low]" or "Priority: Medium"."""
    return next(filter(None, map(_priority_of, _TAG.finditer(span.unlinked[: titles.MAX_TITLE]))), None)


def _priority_of(tag: re.Match[str]) -> Priority | None:
    written = tag[1] or tag[2] or tag[3]
    in_words = re.search(r"(?i)high|med|low|\bp[0-4]\b", written)  # "(1)" and "(top)" are no priorities
    return read_priority(written) if in_words or tag[2] else None


def _credit(span: Span) -> Paper:
    """The authors and year of "(Xu et al., 2025)"."""
    match = _CREDIT.search(span.unlinked[: titles.MAX_TITLE])
    _, who, year = titles.split_credit(f"Title {match[0]}" if match else "")
    return Paper(authors=[who] if who else [], year=year)
