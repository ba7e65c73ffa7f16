"""Turns bytes into text. frostwork tells the encoding as Firefox does: a byte-order mark, else UTF-8, else a guess."""

import codecs
from dataclasses import dataclass
from pathlib import Path

from frostwork import encoding as charsets

from nightdesk.errors import InputError

_WESTERN_SITE = "http://example.uk/"
"""The guess takes a site's country as a hint. With none, a lone £ in Windows-1252 is read as the Polish Ł."""
_UTF32_MARKS = {codecs.BOM_UTF32_LE: ("utf-32-le", 4), codecs.BOM_UTF32_BE: ("utf-32-be", 4)}
"""Browsers do not know these two."""


class Unreadable(InputError):
    """A file or a page that gives no text. `problem` is said of it, as in `needs a password`."""

    def __init__(self, name: object, problem: str, advice: str = "") -> None:
        super().__init__(f"{name} {problem}. {advice}".strip())
        self.reason = f"it {problem}"


@dataclass(frozen=True)
class Decoded:
    """A file's text, with its line ends as they were, and what it takes to write the same bytes back."""

    text: str
    encoding: str = "utf-8"
    bom: bytes = b""

    def encode(self, text: str) -> bytes:
        return self.bom + text.encode(self.encoding)


def decode_text(data: bytes, name: object = "The file", declared: str | None = None) -> str:
    """The text of what is only read, with every line end as a newline. Binary data is refused.

    `declared` is the encoding that a page or its server names.
    """
    return _decode(data, name, declared).text.replace("\r\n", "\n").replace("\r", "\n")


def decode(data: bytes, name: object = "The file") -> Decoded:
    """The text of a file that may be edited: encoding it gives the very same bytes. Binary data is refused."""
    decoded = _decode(data, name)
    if decoded.bom + decoded.text.encode(decoded.encoding, errors="replace") == data:
        return decoded
    if decoded.bom:
        line = decoded.text.partition("\ufffd")[0].count("\n") + 1
        raise InputError(f"{name}, line {line}: not valid {decoded.encoding}. Save it again as UTF-8.")
    return Decoded(data.decode("latin-1"), "latin-1")  # its lines differ in encoding, and this one keeps any byte


def _decode(data: bytes, name: object, declared: str | None = None) -> Decoded:
    if marked := _UTF32_MARKS.get(data[:4]) or charsets.bom_encoding(data):
        label, start = marked
    else:
        whole = data + b"\n"  # else a last é in Windows-1252 passes for UTF-8 that was cut short
        label, start = declared or charsets.autodetect_encoding(whole, url=_WESTERN_SITE), 0
    encoding = charsets.codec_name(label) or label
    encoding = "gb18030" if encoding == "gbk" else encoding  # on the web the two are one; Python's GBK has less
    text = data[start:].decode(encoding, errors="replace")
    if "\0" in text[:8192]:
        raise Unreadable(name, "holds NUL bytes, so it is binary, or UTF-16 without a BOM", "Save it as UTF-8 text.")
    return Decoded(text, encoding, data[:start])


def read_bytes(path: Path, limit: int, advice: str = "Split it into smaller files.") -> bytes:
    """A file's bytes; one past `limit` is refused without being read whole."""
    try:
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path and its permissions.") from None
    if len(data) > limit:
        size = f"{limit / 2**20:g} MB" if limit >= 2**20 else f"{limit / 2**10:g} KB"
        raise Unreadable(path, f"is larger than the limit of {size}", advice)
    return data


def read_text(path: Path, limit: int) -> str:
    """A file's text with every line end as a newline, for files that are only read."""
    return decode_text(read_bytes(path, limit), path)
