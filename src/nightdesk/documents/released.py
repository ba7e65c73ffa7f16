"""Sources as release 0.1 read them, so that the evidence that it stored can still be checked.

It read CSV files and notebooks as plain text, kept the line numbers in a PDF's margin, read no scans, passed over
a page's replies and some of its short parts, and ran a page's superscripts into the line.
"""

from contextlib import suppress

from nightdesk.decoding import Unreadable
from nightdesk.documents.extract import as_text, extract
from nightdesk.documents.formats import format_of
from nightdesk.documents.html_text import read_html
from nightdesk.documents.pdf import paragraphs, read_layout
from nightdesk.evidence.sources import Locator
from nightdesk.secrets import without_keys
from nightdesk.text import digest


def text_as_cited(locator: Locator, body: bytes, media_type: str = "", charset: str | None = None) -> str:
    """A source's text today, read in the way that it was when it was cited. It blocks, and raises Unreadable."""
    name = locator.source
    format = format_of(body, media_type, name)
    if format in ("csv", "notebook") and locator.place is None:
        return without_keys(as_text(body, charset, name, html=False))
    text = extract(body, media_type, charset, name).text
    if format in ("pdf", "html") and digest(text) != locator.content_hash:
        with suppress(Unreadable):
            earlier = _released_pdf_text(body, name) if format == "pdf" else _released_page_text(body, charset, name)
            if digest(earlier) == locator.content_hash:
                return earlier
    return text


def _released_page_text(body: bytes, charset: str | None, name: str) -> str:
    return without_keys(read_html(as_text(body, charset, name, html=True), name, as_released=True).text)


def _released_pdf_text(body: bytes, name: str) -> str:
    layout = read_layout(body, name, as_released=True)
    pages = []
    for page in layout.pages:
        texts = [layout.join(line.text for line in group) for group in paragraphs(page.lines)]
        pages.append("\n\n".join(texts))
    return without_keys("\n\n".join(pages))
