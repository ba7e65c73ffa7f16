"""Turns the bytes of a page or a file into text: HTML, PDF, Markdown or plain text, in its declared encoding."""

import codecs
import re
from pathlib import PurePosixPath

from pydantic import BaseModel

from nightdesk.decoding import decode
from nightdesk.documents.html_text import main_text
from nightdesk.documents.pdf import is_pdf, read_pdf
from nightdesk.errors import InputError
from nightdesk.secrets import without_keys
from nightdesk.text import one_line

MAX_TEXT_BYTES = 8 * 2**20
MAX_PARTS = 100_000
"""Elements of HTML, or lines of text."""

_HTML_SUFFIXES = (".html", ".htm", ".xhtml")
_HTML_START = re.compile(rb"<(?:!doctype html|html|head|body)\b", re.IGNORECASE)
_DECLARED = re.compile(
    rb"""<(?:meta\s[^<>]{0,200}?charset|\?xml\s[^<>]{0,50}?encoding)\s?=\s?["']?([\w.:-]{2,30})""", re.I
)
_BOMS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_AS_BROWSERS_READ = {
    "iso8859-1": "cp1252",
    "ascii": "cp1252",
    "gb2312": "gb18030",
    "gbk": "gb18030",
    "shift_jis": "cp932",
    "euc_kr": "cp949",
}
_LABELS = {"x-sjis": "cp932", "windows-31j": "cp932", "windows-874": "cp874", "x-gbk": "gbk"}
_TITLE = re.compile(r"(?m)^(?:# +|title: +)(.{1,200})$|^(\w.{0,200})\n={3,200}$")


class Extracted(BaseModel, frozen=True):
    title: str
    pages: list[str]
    """One text, unless the source is a PDF."""
    paged: bool = False
    verbatim: bool = False
    """Whether the text is the whole file, line for line."""

    @property
    def text(self) -> str:
        return "\n\n".join(self.pages)


def extract(body: bytes, media_type: str = "", charset: str | None = None, name: str = "The page") -> Extracted:
    """Blocks. Raises InputError for what holds no text. `name` is a URL or a path."""
    if is_pdf_file(body):
        pages = [without_keys(page) for page in read_pdf(body, name)]
        opening = pages[0].strip().replace(":\n\n", ": ", 1).partition("\n\n")[0]
        return Extracted(title=one_line(opening) if len(opening) < 200 else "", pages=pages, paged=True)
    if media_type.startswith(("image/", "audio/", "video/", "font/")):
        raise InputError(f"{name} is {one_line(media_type, 50)}. Only HTML, PDF, Markdown and text are read.")
    as_html = is_html(body, media_type, name)
    title, text = "", as_text(body, charset, name, html=as_html)
    if (text.count("<") - text.count("</") if as_html else text.count("\n")) > MAX_PARTS:
        raise InputError(f"{name} has more than {MAX_PARTS:,} {'elements' if as_html else 'lines'}. Split it.")
    if as_html:
        title, text = main_text(text)
    elif heading := _TITLE.search(text[:1000]):
        title = one_line(heading[1] or heading[2]).strip("\"' #")
    if not text.strip():
        raise InputError(f"{name} has no text{'; it may need JavaScript' if as_html else ''}.")
    return Extracted(title=without_keys(title), pages=[without_keys(text)], verbatim=not as_html)


def is_pdf_file(body: bytes) -> bool:
    """A text that merely mentions `%PDF-` is not one."""
    return is_pdf(body) and (body.lstrip()[:5] == b"%PDF-" or b"%%EOF" in body[-1024:])


def is_html(body: bytes, media_type: str, name: str) -> bool:
    suffix = PurePosixPath(name.partition("?")[0].lower()).suffix
    if "html" in media_type or suffix in _HTML_SUFFIXES:
        return suffix not in (".md", ".txt") or bool(_HTML_START.search(body[:1024]))
    return bool(_HTML_START.match(body[:1024].removeprefix(codecs.BOM_UTF8).lstrip()))


def as_text(body: bytes, charset: str | None, name: str, *, html: bool) -> str:
    """A BOM wins, then the server's word, then the page's own; a declaration that the bytes belie is passed over."""
    if len(body) > MAX_TEXT_BYTES:
        raise InputError(f"{name} is larger than the limit of {MAX_TEXT_BYTES // 2**20} MB for text. Split it.")
    own = _DECLARED.search(body[:4096]) if html else None
    labels = [] if body.startswith(_BOMS) else [charset, own and own[1].decode().lower().replace("utf-16", "utf-8")]
    texts = (_decoded(body, label) for label in labels if label)
    text = next(filter(None, texts), None) or decode(body, name).text
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _decoded(body: bytes, label: str) -> str | None:
    try:
        encoding = codecs.lookup(_LABELS.get(label.lower(), label)).name
        if encoding in ("punycode", "idna", "utf-7") or "escape" in encoding:  # Python's own, not the web's
            return None
        encoding = _AS_BROWSERS_READ.get(encoding, encoding)
        text = body.decode(encoding, errors="replace")
    except (LookupError, ValueError):
        return None
    mostly_right = text.count("\ufffd") * 4 <= len(text) - len(text.encode("ascii", "ignore"))
    # Servers often say Latin-1 by default. `decode` tries UTF-8 first, and then the same.
    return text if mostly_right and encoding != "cp1252" and "\0" not in text[:8192] else None
