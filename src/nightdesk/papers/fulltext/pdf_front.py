"""The top of a PDF's first page: title, byline and stamps."""

import re
from itertools import takewhile

from nightdesk.documents.pdf import PdfLayout, paragraphs
from nightdesk.documents.pdf_glyphs import PdfLine
from nightdesk.papers.fulltext.byline import from_stamps, institutions_in, read_byline
from nightdesk.papers.fulltext.document import role_of
from nightdesk.papers.fulltext.pdf_headings import ABSTRACT, Headings
from nightdesk.papers.fulltext.pdf_tables import cells
from nightdesk.papers.metadata.paper import Paper
from nightdesk.text import one_line

_FOOTER = re.compile(r"proceedings|conference|journal|copyright|©|doi\b|published|accepted", re.IGNORECASE)
_MAX_BYLINE = 150


def take_front(layout: PdfLayout, headings: Headings) -> Paper:
    """Reads the title and byline, and takes them off the page."""
    page = next(page for page in layout.pages if page.lines)
    lines = page.lines
    worded = [n for n, line in enumerate(lines[:40]) if line.upright and re.search(r"[^\W\d]{2}", line.text)] or [0]
    start = max(worded, key=lambda n: (round(lines[n].size), -lines[n].y))
    size = lines[start].size
    more = lines[start + 1 : start + 4] if size > layout.body_size + 0.5 else []
    end = start + 1 + len(list(takewhile(lambda line: abs(line.size - size) < 0.3 and not _starts_body(line), more)))
    byline = list(takewhile(lambda line: not _starts_body(line), lines[end:]))
    if len(byline) > _MAX_BYLINE or byline == lines[end:]:  # no body was recognised, so this may be it
        byline = byline[:10]
    else:
        page.lines = lines[end + len(byline) :]
    authors, places = read_byline(
        [("\t".join(cell.text for cell in cells(line, 0.8)), (round(line.size), line.words[0].bold)) for line in byline]
    )
    notes = _footnotes(layout, lines)
    places = places or [place for note in notes if note[0] == "^" for place in institutions_in(note, sure=False)]
    title = headings.cased(re.sub(r"\^\S{0,9}$", "", layout.join(line.text for line in lines[start:end])))
    stated = layout.properties.get("Title", "")
    title = stated if _letters(stated) == _letters(title) and not stated.isupper() else title
    stamps = [*page.margins, *(line.text for line in lines[:start]), *filter(_FOOTER.search, notes)]
    found = Paper(title=one_line(title, 500), authors=authors, institutions=list(dict.fromkeys(places)))
    return found.filled_from(from_stamps(stamps))


def _starts_body(line: PdfLine) -> bool:
    plain = sum(word.text.isalpha() and word.text.islower() and len(word.text) > 3 for word in line.words)
    is_prose = plain > 4 and line.text[0].isalpha() and "@" not in line.text and not line.words[0].bold
    is_heading = len(line.words) < 4 and role_of(line.text) == "introduction"
    return is_prose or is_heading or bool(ABSTRACT.match(line.text))


def _footnotes(layout: PdfLayout, lines: list[PdfLine]) -> list[str]:
    low = 0.75 * max(line.y for line in lines)
    return [
        layout.join(line.text for line in group)
        for group in paragraphs(lines)
        if group[0].size < layout.body_size - 0.5 and len(group) < 9 and group[0].y > low
    ]


def _letters(text: str) -> str:
    return re.sub(r"\W", "", text.casefold())
