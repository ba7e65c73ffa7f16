"""Any PDF as plain text, a page at a time. A paper's sections and tables are found in `papers.fulltext`."""

import re
from itertools import pairwise

from nightdesk.documents.extracted import Extracted, TextPlace
from nightdesk.documents.pdf import PdfLayout, PdfPage, paragraphs, read_layout
from nightdesk.documents.pdf_glyphs import PdfLine
from nightdesk.text import one_line

_TABLE_CAPTION = re.compile(r"(?i:tab(?:le|elle|leau|la)) ?[A-Z]?[\dIVX]{1,4}\b")


def read_pdf(data: bytes, name: object = "The PDF") -> Extracted:
    """A text for each page, with an empty line between paragraphs. It blocks, and is safe in any thread."""
    layout = read_layout(data, name)
    pages = [_page_text(page, layout) for page in layout.pages]
    places = [TextPlace(ocr=page.ocr) for page in layout.pages]
    opening = pages[0].strip().replace(":\n\n", ": ", 1).partition("\n\n")[0]
    title = one_line(opening) if len(opening) < 200 and not places[0].ocr else ""
    return Extracted(title=title, pages=pages, places=places, paged=True, gaps=layout.gaps)


def _page_text(page: PdfPage, layout: PdfLayout) -> str:
    """A table's rows keep their lines, and are one paragraph with its header and caption, so one passage."""
    texts: list[str] = []
    after_rows = after_caption = False
    for group in paragraphs(page.lines):
        is_rows = all(map(_has_columns, group))
        is_caption = bool(_TABLE_CAPTION.match(group[0].text))
        lines = [line.text for line in group]
        text = "\n".join(lines) if is_rows else layout.join(lines)
        if (after_rows and (is_rows or is_caption)) or (after_caption and is_rows):
            texts[-1] += f"\n{text}"
            after_caption = False
        else:
            texts.append(text)
            after_caption = is_caption
        after_rows = is_rows
    return "\n\n".join(texts)


def _has_columns(line: PdfLine) -> bool:
    """Whether it has a wide gap, other than the one after a heading's number or a bullet."""
    wide = [n for n, (a, b) in enumerate(pairwise(line.words)) if b.left - a.right > 1.1 * line.size]
    return bool(wide) and (wide != [0] or any(map(str.isalpha, line.words[0].text[1:])))
