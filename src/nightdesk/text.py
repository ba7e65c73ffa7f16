"""Names made from text, and text made safe for a terminal or a Markdown file."""

import hashlib
import re
import unicodedata
from urllib.parse import quote

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_CODE_SPAN = re.compile(r"(`[^`]+`)")
_MARKUP = re.compile(r"[\\`*\[\]]|(?<![^\W_])_|_(?![^\W_])|~(?=~)")
_ENTITY = re.compile(r"&(?=#?\w{1,32};)")
_BLOCK_START = re.compile(r"^(\d{1,9})?((?(1)[.)](?= |$)|[#>+=|~-]))")


def digest(*parts: str, length: int = 16) -> str:
    return hashlib.sha256("\0".join(parts).encode(errors="replace")).hexdigest()[:length]


def slug(text: str, limit: int, separator: str = "-", fallback: str = "untitled") -> str:
    """Lower-case letters and digits of any script, safe as part of a file name, and never empty."""
    words = re.findall(r"[^\W_]+", unicodedata.normalize("NFC", text).lower())
    name = separator.join(words)[:limit]
    name = name.encode()[:150].decode(errors="ignore")  # file names are limited in bytes
    return name.strip(separator) or fallback


def printable(text: str) -> str:
    """Drop control codes, which could drive a terminal or reorder a line. Tabs and newlines stay."""
    return _CONTROL.sub("", text)


def one_line(text: str, limit: int | None = None) -> str:
    spaced = " ".join(text.split())  # first, as some control codes are white space and part two words
    line = " ".join(printable(spaced).split())
    return line if limit is None or len(line) <= limit else line[: limit - 1].rstrip() + "…"


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def inline(text: str) -> str:
    """One line of Markdown that shows `text` as it is. Only `code spans` keep their meaning."""
    return _BLOCK_START.sub(r"\1\\\2", _escape_around_code(text))


def cell(text: str) -> str:
    """As `inline`, for a table cell."""
    return _escape_around_code(text).replace("|", "\\|")


def _escape_around_code(text: str) -> str:
    pieces = _CODE_SPAN.split(one_line(text))
    for index, piece in enumerate(pieces):
        touches_span = index > 1 and not pieces[index - 1]  # its backtick would merge with the last one
        if index % 2 == 0 or touches_span:
            pieces[index] = _escape(piece)
    return "".join(pieces)


def _escape(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", _ENTITY.sub("&amp;", text)).replace("<", "&lt;").replace("\\`", "&#96;")


def code_span(text: str) -> str:
    """`text` on one line as code, whatever backticks it holds."""
    line = one_line(text)
    ticks = "`" * (max(map(len, re.findall("`+", line)), default=0) + 1)
    return f"{ticks} {line} {ticks}" if "`" in line or not line else f"`{line}`"


def fenced(text: str, language: str = "") -> str:
    """A code block that nothing in `text` can close."""
    body = printable(text).strip("\n")
    fence = "`" * max(3, max(map(len, re.findall("`+", body)), default=0) + 1)
    return f"{fence}{language}\n{body}\n{fence}"


def link(label: str, target: str) -> str:
    """A link to an http(s) URL or a relative path. Any other scheme is shown as text."""
    if re.match(r"[^/#?]*:", target) and not re.match(r"https?://", target, re.IGNORECASE):
        return inline(label)
    return f"[{_escape_around_code(label)}]({escaped_address(target)})"


def escaped_address(target: str) -> str:
    """An address with nothing in it that could end a Markdown link."""
    return quote(target, safe="/:#?&=%+@,;~", errors="replace")
