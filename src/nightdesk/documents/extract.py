"""Turns the bytes of a page or a file into text, whatever its type. Each type's library is imported when needed."""

import re

from frostwork import encoding as charsets

from nightdesk.decoding import Unreadable, decode_text
from nightdesk.documents.extracted import MAX_PARTS, MAX_TEXT_BYTES, Extracted, PageLink, TextPlace
from nightdesk.documents.formats import READABLE, format_of
from nightdesk.documents.html_text import read_html, rough_text
from nightdesk.documents.notebooks import read_notebook
from nightdesk.documents.pdf_text import read_pdf
from nightdesk.documents.sheets import read_csv
from nightdesk.secrets import without_keys
from nightdesk.text import fenced, one_line

EDITION = 9
"""Raise it with any change to what is extracted, as caches of extracted text are named by it."""

_MAX_LINKS = 300
_TITLE = re.compile(r"(?m)^(?:# +|title: +)(.{1,200})$|^(\w.{0,200})\n={3,200}$")
_LINK = re.compile(r"(?<!!)\[([^\[\]\n]{1,200})\]\(([^()\s]{1,2000})\)|(https?://[^\s<>\"()\[\]]{1,2000})")


def extract(body: bytes, media_type: str = "", charset: str | None = None, name: str = "The page") -> Extracted:
    """The text of a page or a file. `name` is its URL or path. It blocks, and raises Unreadable if there is none."""
    document = _read(body, media_type, charset, name)
    if not document.text.strip():
        raise Unreadable(name, f"gives no text, as {document.gaps[0]}" if document.gaps else "has no text")
    if len(document.text) > MAX_TEXT_BYTES:
        raise Unreadable(name, f"has more than {MAX_TEXT_BYTES:,} characters of text", "Split it.")
    first_links: dict[str, PageLink] = {}
    for label, href in document.links:
        if len(first_links) < _MAX_LINKS and not href.startswith(("#", "javascript:", "mailto:", "data:")):
            first_links.setdefault(href, PageLink(without_keys(label), without_keys(href)))
    return document.model_copy(
        update={
            "title": without_keys(document.title),
            "pages": [without_keys(page) for page in document.pages],
            "entries": {line: without_keys(entry) for line, entry in document.entries.items()},
            "links": list(first_links.values()),
        }
    )


def skim(body: bytes, name: str) -> str | None:
    """A file's words, many times faster than `extract`: enough to rank it. None if its type has no such shortcut."""
    format = format_of(body, name=name)
    if format == "html":
        return rough_text(as_text(body, None, name, html=True))
    return as_text(body, None, name, html=False) if format in ("text", "csv") else None


def _read(body: bytes, media_type: str, charset: str | None, name: str) -> Extracted:
    format = format_of(body, media_type, name)
    if format == "pdf":
        return read_pdf(body, name)
    if format == "office":
        from nightdesk.documents.office import read_office

        return _titled(read_office(body, name))
    if format == "notebook":
        return _titled(_from_notebook(decode_text(body, name), name))
    if media_type.startswith(("image/", "audio/", "video/", "font/")):
        raise Unreadable(name, f"is {one_line(media_type, 50)}", f"Only {READABLE} are read.")
    text = as_text(body, charset, name, html=format == "html")
    if format == "csv":
        return read_csv(text, name)
    if format == "html":
        return read_html(text, name)
    if text.count("\n") > MAX_PARTS:
        raise Unreadable(name, f"has more than {MAX_PARTS:,} lines", "Split it.")
    links = [PageLink(label, href or bare.rstrip(".,;:!?'`")) for label, href, bare in _LINK.findall(text)]
    return _titled(Extracted(title="", pages=[text], verbatim=True, links=links))


def _titled(document: Extracted) -> Extracted:
    """The document with its top heading as its title, if it has one near its start."""
    heading = _TITLE.search(document.pages[0][:1000]) if document.pages else None
    if not heading:
        return document
    return document.model_copy(update={"title": one_line(heading[1] or heading[2]).strip("\"' #")})


def _from_notebook(text: str, name: str) -> Extracted:
    notebook = read_notebook(text, name)
    language = re.sub(r"[^\w+#-]", "", notebook.language)
    pages = []
    for cell in notebook.cells:
        page = fenced(cell.source, language) if cell.kind == "code" else cell.source
        pages.append(f"{page}\n\n{fenced(cell.output, 'output')}" if cell.output else page)
    places = [TextPlace(name=f"cell {cell.number}") for cell in notebook.cells]
    cut = ", ".join(str(cell.number) for cell in notebook.cells if cell.is_output_cut)
    gaps = [f"only the start of a long output was read (cell {one_line(cut, 60)})"] if cut else []
    return Extracted(title="", pages=pages, places=places, gaps=gaps)


def as_text(body: bytes, charset: str | None, name: str, *, html: bool) -> str:
    """The bytes as text, in the encoding that the server or the page declares, if that is more than a default."""
    if len(body) > MAX_TEXT_BYTES:
        raise Unreadable(name, f"is larger than the limit of {MAX_TEXT_BYTES // 2**20} MB for text", "Split it.")
    served = charsets.resolve_label(charset or "")
    stated = charsets.declared_encoding(body) if html else None
    # Servers say Latin-1 of any page, and a saved file keeps its "UTF-8" whatever an editor writes it in.
    defaults = ("windows-1252",) if "://" in name else ("windows-1252", "UTF-8")
    declared = [label for label in (served, stated) if label and label not in defaults]
    return decode_text(body, name, declared[0] if declared else None)
