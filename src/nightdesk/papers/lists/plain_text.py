"""Requests in the lines of a plain text file: titles, ids and links, one or several to a line."""

import re
from dataclasses import replace

from nightdesk.papers.lists import phrases
from nightdesk.papers.lists.markdown_spans import Inline, MarkdownLink
from nightdesk.papers.lists.requests import PaperRequest, cited_paper, urls_in, words_around_urls
from nightdesk.papers.metadata import ids, titles
from nightdesk.papers.metadata.paper import Paper

LINK_OR_ID = re.compile(r"https?://|\d{4}\.\d{4}|\b10\.\d{4,9}/")

_LONGEST_TITLE = 40
"""In words. A longer line is prose."""
_BARE_ID = re.compile(
    r"""(?<![\w./-])(?:(?:arxiv|doi): ?)?"""
    r"""(?:10\.\d{4,9}/[^\s,|"'”]{1,200}|(?:\d{4}\.|[a-z.-]{2,20}/)\d{4,7}(?:v\d+)?\b(?:\.pdf)?)""",
    re.IGNORECASE,
)
_QUOTED = re.compile(r"""["“]([^"“”]{1,1000})["”]""")
_PUBMED_ID = re.compile(r"\bPMID:? ?(\d{1,9})\b|^(\d{7,8})$", re.IGNORECASE)
_LIST_HEADING = re.compile(
    r"(?:\w+ ){0,3}(?:papers|titles?|references|bibliography|reading list|to read)(?: (?:for|on|about|from|\d+)\b.*)?"
    r"|(?:exported|export date|generated|total|page \d)\b.*"
)


def papers_in_line(span: Inline, *, among_links: bool) -> list[Paper]:
    """The papers that a line names. `among_links` says that the file gives links or ids for other papers."""
    span = replace(span, text=_without_comment(span.text), unlinked=_without_comment(span.unlinked))
    if linked := phrases.linked_papers(_with_ids_as_links(span), titled=True):
        return linked
    if pubmed_ids := _PUBMED_ID.findall(span.text):
        return [cited_paper("", [ids.pubmed_url(marked or bare)]) for marked, bare in pubmed_ids]
    if urls := urls_in(span.text):
        return [cited_paper(phrases.own_title(span), urls[:1])] if ids.url_key(urls[0]) else []
    quoted = _QUOTED.findall(span.text)
    if len(quoted) > 1 and not titles.words(_QUOTED.sub("", span.text)):
        return [cited_paper(title) for title in quoted]
    title = phrases.own_title(span)
    if _is_title(title, span.text, among_links):
        return [cited_paper(title).filled_from(phrases.credit(span))]
    return []


def pair_titles_with_links(requests: list[PaperRequest]) -> list[PaperRequest]:
    """Join each title to the link on the line below it, if the whole file is laid out in such pairs.

    Otherwise they stay apart, since the link may be to another paper. A look-up finds those that are the same.
    """
    pairs = list(zip(requests[::2], requests[1::2], strict=False))
    if len(pairs) < 2 or len(requests) % 2:
        return requests
    for title, link in pairs:
        if title.paper.url or link.paper.title or link.line != title.line + 1:
            return requests
    return [replace(title, paper=title.paper.filled_from(link.paper)) for title, link in pairs]


def _without_comment(text: str) -> str:
    return text.partition(" # ")[0]


def _with_ids_as_links(span: Inline) -> Inline:
    """The line with each bare arXiv id or DOI taken as a link, wherever it stands and whatever quotes it."""
    found = [word for word in _BARE_ID.findall(words_around_urls(span.unlinked)) if ids.arxiv_id(word) or ids.doi(word)]
    text, unlinked = span.text, span.unlinked
    for word in found:
        text, unlinked = text.replace(word, ""), unlinked.replace(word, "")
    links = [MarkdownLink("", ids.trimmed(word)) for word in found]
    return replace(span, text=text, unlinked=unlinked, links=[*span.links, *links])


def _is_title(title: str, line: str, among_links: bool) -> bool:
    words = titles.words(title)
    if not re.search(r"[^\W\d_]", title) or len(words) > _LONGEST_TITLE or line.endswith(":"):
        return False
    if among_links and title.islower():  # a note, such as "read these later"
        return False
    return not (len(words) <= 8 and _LIST_HEADING.fullmatch(" ".join(words)))
