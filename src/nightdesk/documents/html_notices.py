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


def drop_script_notices(page: Element) -> bool:
    """Empties "Please enable JavaScript" and "Loading...", and says whether there were any.

    A long `noscript` stays, as some forums put the whole thread there. So does a long page that is about JavaScript.
    """
    found = False
    for element in list(page.iter("noscript")):
        text = one_line(" ".join(element.xpath(".//text()[not(ancestor::style)]")))
        if text and len(text) < _LONGEST_NOTICE:
            element.clear(keep_tail=True)
            found = True
    if page.find(".//script") is None or page.xpath(f"count({_SHOWN_TEXT}[normalize-space()])") > 40:
        return found
    texts = page.xpath(_SHOWN_TEXT)
    if len(one_line(" ".join(texts))) < _SHORT_PAGE:
        for text in texts:
            if _NOTICE.search(one_line(text)):
                setattr(text.getparent(), "tail" if text.is_tail else "text", "")
                found = True
    return found
