"""Removes what a page shows in place of its text until its scripts have run."""

import re

from nightdesk.documents.html_blocks import Element
from nightdesk.text import one_line

_NOTICE = re.compile(
    r"(?:enabl|requir|need|turn|disabl|support|without|a[ck]tiv|habilit).{0,60}(?:java ?script|\bJS\b|\bscripts\b)"
    r"|java ?script.{0,60}(?:enabl|requir|turn|disabl|available|a[ck]tiv|有効)|^(?:loading|please wait)\b.{0,30}$",
    re.IGNORECASE,
)
_LONGEST_NOTICE = 400
_SHORT_PAGE = 800
_SHOWN_TEXT = "//body//text()[not(ancestor::script or ancestor::style or ancestor::template or ancestor::a)]"
_PARAGRAPHS = "//body/descendant-or-self::*[not(self::script or self::style or .//p or .//div or .//h1)]"


def drop_script_notices(page: Element) -> bool:
    """Empties "Please enable JavaScript" and "Loading...", and says whether there were any.

    A long `noscript` stays, as some forums put the whole thread there. So does a long page that is about JavaScript.
    """
    found = False
    for element in list(page.iter("noscript")):
        text = _shown_text(element)
        if text and len(text) < _LONGEST_NOTICE:
            element.clear(keep_tail=True)
            found = True
    if page.find(".//script") is None or page.xpath(f"count({_SHOWN_TEXT}[normalize-space()])") > 40:
        return found
    if len(one_line(" ".join(page.xpath(_SHOWN_TEXT)))) < _SHORT_PAGE:
        for element in page.xpath(_PARAGRAPHS):
            text = _shown_text(element)
            if len(text) < _LONGEST_NOTICE and _NOTICE.search(text):
                element.clear(keep_tail=True)
                found = True
    return found


def _shown_text(element: Element) -> str:
    return one_line(" ".join(element.xpath(".//text()[not(ancestor::script or ancestor::style)]")))
