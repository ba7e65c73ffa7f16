"""Reads text files as people really save them."""

import codecs
from dataclasses import dataclass
from pathlib import Path

from nightdesk.errors import InputError

_BOMS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)


@dataclass(frozen=True)
class Decoded:
    """A file's text, with its line ends as they were, and what it takes to write the same bytes back."""

    text: str
    encoding: str = "utf-8"
    bom: bytes = b""

    def encode(self, text: str) -> bytes:
        return self.bom + text.encode(self.encoding)


def decode(data: bytes, name: object = "The file") -> Decoded:
    """UTF-8, UTF-16 or UTF-32 by its BOM; else UTF-8; else Windows-1252. Binary data is refused."""
    decoded = _decode(data, name)
    if "\0" in decoded.text[:8192]:
        raise InputError(f"{name} holds NUL bytes, so it is binary, or UTF-16 without a BOM. Save it as UTF-8 text.")
    return decoded


def _decode(data: bytes, name: object) -> Decoded:
    for bom, encoding in _BOMS:
        if data.startswith(bom):
            body = data[len(bom) :]
            try:
                return Decoded(body.decode(encoding), encoding, bom)
            except UnicodeDecodeError as error:
                line = body[: error.start].decode(encoding, errors="replace").count("\n") + 1
                raise InputError(f"{name}, line {line}: not valid {encoding}. Save it again as UTF-8.") from None
    for encoding in ("utf-8", "cp1252"):
        try:
            return Decoded(data.decode(encoding), encoding)
        except UnicodeDecodeError:
            continue
    return Decoded(data.decode("latin-1"), "latin-1")


def read_bytes(path: Path, limit: int, advice: str = "Split it into smaller files.") -> bytes:
    """A file's bytes; one past `limit` is refused without being read whole."""
    try:
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path and its permissions.") from None
    if len(data) > limit:
        size = f"{limit / 2**20:g} MB" if limit >= 2**20 else f"{limit / 2**10:g} KB"
        raise InputError(f"{path} is larger than the limit of {size}. {advice}")
    return data


def read_text(path: Path, limit: int) -> str:
    """A file's text with every line end as a newline, for files that are only read."""
    return decode(read_bytes(path, limit), path).text.replace("\r\n", "\n").replace("\r", "\n")
