"""Finds the replies in a forum's thread, by the names that forum software gives their elements."""

import re

from nightdesk.documents.html_blocks import Element

_REPLY = re.compile(
    r"(?:\w+[-_]{1,2}){0,2}(?:(?:comment|reply|answer)(?:[-_]{0,2}(?:body|text|content|item))?"
    r"|(?:post|message)[-_]{0,2}(?:body|text|message|usercontent))|comtr|commtext|(?:forum|topic|thread|crawler)[-_]?post"
)
_AMBIGUOUS = re.compile(r"post|message|msg")
"""On a blog these are the article and its teasers, so they count only in a run."""
_MICRODATA = re.compile(r"schema\.org/(?:Comment|Answer)$")
_CONTAINERS = ("div", "li", "article", "section", "tr", "td", "blockquote", "dd", "p")
_ARTICLE = 2_000  # characters


def replies_in(page: Element) -> set[Element]:
    """The elements that each hold a reply."""
    replies, posts = set(), []
    for element in page.iter(*_CONTAINERS):
        names = [*element.get("class", "").lower().split(), re.sub(r"[-_]?\d+$", "", element.get("id", "").lower())]
        if any(map(_REPLY.fullmatch, names)) or _MICRODATA.search(element.get("itemtype", "")):
            replies.add(element)
        elif any(map(_AMBIGUOUS.fullmatch, names)) and not element.xpath(".//h2/a | .//h4/a | .//a/h2 | .//a/h3"):
            posts.append(element)
    return replies.union(posts) if len(posts) > 1 else replies


def is_thread(main_length: int, replies_length: int) -> bool:
    """Whether the replies are what a page is for, and not remarks below an article."""
    return main_length < _ARTICLE or replies_length > main_length
