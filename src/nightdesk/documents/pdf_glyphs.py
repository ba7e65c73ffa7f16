"""Turns a PDF's glyphs into lines of words. Run as a program: a PDF on stdin, JSON on stdout.

pdfium is not thread-safe, and a bad file can hang it or fill memory, so it gets a process of its own.
"""

import ctypes
import json
import math
import re
import subprocess
import sys
import time
import unicodedata
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any, NamedTuple

from nightdesk.documents import pdf_ocr

MAX_PAGES = 500
MAX_SCANNED_PAGES = 50
OCR_SECONDS = 120
_SCANNED_SIZE = 10.0
MAX_CHARACTERS = 3_000_000
MAX_MEMORY = 2 * 2**30
_MAX_SHAPES = 3_000
_BOLD = re.compile(rb"bold|black|medi|demi|cmbx|cmb10|sfbx|[-.]b$|TB$", re.IGNORECASE)
_ACCENTS = dict(zip("´`¨ˆ˜ˇ˘˚˙˝¸", "\u0301\u0300\u0308\u0302\u0303\u030c\u0306\u030a\u0307\u030b\u0327", strict=True))
_LIGATURES = str.maketrans({"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl", "\x02": "-", "\xad": "-"})
_UNSEEN = {*map(chr, range(32)), "\ufffe", "\uffff"} - {"\x02"}  # pdfium gives a hyphen that ends a line as \x02
_LARGE_SIGNS = dict(zip("PXQYRZS[T\\pqrs", "∑∑∏∏∫∫⋃⋃⋂⋂√√√√", strict=True))
"""TeX's font of large signs, CMEX, has them in the places of letters."""
_LOOSE_ACCENT = re.compile(f"([{''.join(_ACCENTS).replace('`', '')}])([A-Za-zı])")


class Word(NamedTuple):
    text: str
    """A superscript starts with `^`, so that a footnote mark never joins a number."""
    left: float
    right: float
    bold: bool


class PdfLine(NamedTuple):
    words: list[Word]
    y: float
    """The baseline, down from the top of the page."""
    size: float
    upright: bool

    @property
    def text(self) -> str:
        return " ".join(word.text for word in self.words)

    @property
    def left(self) -> float:
        return self.words[0].left

    @property
    def right(self) -> float:
        return self.words[-1].right


class Rule(NamedTuple):
    """A horizontal line, as tables have."""

    left: float
    right: float
    y: float


class _Glyph(NamedTuple):
    """`start` and `end` run along the text and `base` across it, whichever way the text is turned."""

    character: str
    spaced: bool
    start: float
    end: float
    base: float
    size: float
    bold: bool
    turned_at: tuple[float, float] | None
    """Its place on the page, if it is not upright."""


def _glyphs(page: Any, signs: dict[str, str]) -> Iterator[_Glyph]:
    import pypdfium2.raw as raw

    text, top = page.get_textpage(), page.get_height()
    handle, box, matrix, font = text.raw, raw.FS_RECTF(), raw.FS_MATRIX(), ctypes.create_string_buffer(128)
    x, y, spaced = ctypes.c_double(), ctypes.c_double(), False
    styles: dict[bytes, tuple[float, bool, float, bool]] = {}
    for index in range(min(text.count_chars(), MAX_CHARACTERS)):
        character = chr(min(raw.FPDFText_GetUnicode(handle, index), sys.maxunicode))
        if character.isspace() or character in _UNSEEN:
            spaced = spaced or character == " "
            continue
        run = bytes(raw.FPDFText_GetTextObject(handle, index))
        if run not in styles:
            raw.FPDFText_GetMatrix(handle, index, matrix)
            raw.FPDFText_GetFontInfo(handle, index, font, len(font), None)
            size = abs(raw.FPDFText_GetFontSize(handle, index)) * math.hypot(matrix.c, matrix.d)
            angle = math.atan2(matrix.b, matrix.a)
            styles[run] = (size or 1, bool(_BOLD.search(font.value)), angle, b"cmex" in font.value.lower())
        size, bold, angle, is_sign = styles[run]
        if is_sign:
            character = signs.get(character, character)
        raw.FPDFText_GetLooseCharBox(handle, index, box)
        raw.FPDFText_GetCharOrigin(handle, index, x, y)
        if abs(angle) < 0.1:
            yield _Glyph(character, spaced, box.left, box.right, top - y.value, size, bold, None)
        else:
            along = x.value * math.cos(angle) + y.value * math.sin(angle)
            across = x.value * math.sin(angle) - y.value * math.cos(angle)
            yield _Glyph(character, spaced, along, along + size, across, size, bold, (x.value, top - y.value))
        spaced = False


def _lines(page: Any, signs: dict[str, str]) -> Iterator[PdfLine]:
    run: list[_Glyph] = []
    main = None  # the run's largest glyph, whose baseline is the line's
    for glyph in _glyphs(page, signs):
        if main and not _same_line(main, run[-1], glyph):
            yield _line(run)
            run, main = [], None
        run.append(glyph)
        main = glyph if main is None or glyph.size > main.size * 1.1 else main
    if run:
        yield _line(run)


def _same_line(main: _Glyph, last: _Glyph, glyph: _Glyph) -> bool:
    size = max(main.size, glyph.size)
    reach = 0.6 if abs(main.size - glyph.size) > 0.1 * size or glyph.start - last.end < size / 2 else 0.3
    level = abs(glyph.base - main.base) < reach * size
    return level and bool(glyph.turned_at) == bool(main.turned_at) and glyph.start > last.start - 2.5 * size


def _line(run: list[_Glyph]) -> PdfLine:
    sizes = Counter(round(glyph.size, 1) for glyph in run)
    size = max(sizes, key=lambda size: (sizes[size] * size**3, size))
    if len(letters := [glyph for glyph in run if glyph.character.isalpha()]) > 3 and all(
        glyph.character.isupper() for glyph in letters
    ):  # small capitals
        size = max(round(glyph.size, 1) for glyph in letters)
    base = Counter(round(glyph.base, 1) for glyph in run if round(glyph.size, 1) == size).most_common(1)[0][0]
    groups: list[list[_Glyph]] = []
    for glyph in run:
        gap = glyph.start - groups[-1][-1].end if groups else size
        if glyph.spaced or gap > 0.2 * size:
            groups.append([])
        groups[-1].append(glyph)
    words = [Word(_spell(group, base, size), group[0].start, group[-1].end, group[0].bold) for group in groups]
    if not run[0].turned_at:
        return PdfLine(words, base, size, True)
    x, y = run[0].turned_at
    return PdfLine([Word(" ".join(word.text for word in words), x - size / 2, x + size / 2, False)], y, size, False)


def _spell(glyphs: list[_Glyph], base: float, size: float) -> str:
    text, was_raised = "", False
    for glyph in glyphs:
        raised = glyph.size < 0.9 * size and glyph.base < base - 0.2 * size
        if raised != was_raised:
            text += "^" if raised else " " * glyph.character.isalnum()
        text, was_raised = text + glyph.character, raised
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "ignore").translate(_LIGATURES)
    text = _LOOSE_ACCENT.sub(lambda found: found[2].replace("ı", "i") + _ACCENTS[found[1]], text)
    return unicodedata.normalize("NFC", text)


def _rules(page: Any) -> Iterator[Rule]:
    import pypdfium2.raw as raw

    for shape in islice(page.get_objects(max_depth=1), _MAX_SHAPES):
        if shape.type == raw.FPDF_PAGEOBJ_PATH:
            left, bottom, right, top = shape.get_bounds()
            if top - bottom < 2.5 and right - left > 10:
                yield Rule(left, right, page.get_height() - top)


def _scanned_lines(page: Any) -> list[PdfLine]:
    """A scan's lines, set evenly in one size: Tesseract knows the paragraphs better than their boxes would tell."""
    lines, y = [], 0.0
    for paragraph in pdf_ocr.read_scan(page):
        y += 2 * _SCANNED_SIZE
        for words in paragraph:
            y += 1.2 * _SCANNED_SIZE
            lines.append(PdfLine([Word(w.text, w.left, w.right, False) for w in words], y, _SCANNED_SIZE, True))
    return lines


def _length(lines: list[PdfLine]) -> int:
    return sum(len(line.text) for line in lines)


def _read(data: bytes, as_released: bool) -> dict[str, object]:
    import pypdfium2

    pages, characters, scans = [], 0, 0
    unread: list[int] = []
    recognised: list[int] = []
    ocr = pdf_ocr.has_tesseract() and not as_released
    deadline = time.monotonic() + OCR_SECONDS
    pdf = pypdfium2.PdfDocument(data)
    for number in range(1, min(len(pdf), MAX_PAGES) + 1):
        if characters > MAX_CHARACTERS:
            break
        page = pdf[number - 1]
        lines = [line for line in _lines(page, {} if as_released else _LARGE_SIGNS) if line.text.strip()]
        if pdf_ocr.is_scan(page, _length(lines)):
            unread.append(number)
            scans += 1
            if ocr and scans <= MAX_SCANNED_PAGES and time.monotonic() < deadline:
                with suppress(OSError, subprocess.SubprocessError):  # the page is then reported as not read
                    scanned = _scanned_lines(page)
                    unread.remove(number)
                    if _length(scanned) > 2 * _length(lines):  # else it is a picture, with a title that we have
                        lines = scanned
                        recognised.append(number)
        pages.append([lines, list(_rules(page)), page.get_width()])
        characters += _length(lines)
        page.close()
    properties = pdf.get_metadata_dict(skip_empty=True)
    return {"pages": pages, "length": len(pdf), "properties": properties, "unread": unread, "recognised": recognised}


if __name__ == "__main__":
    with suppress(ImportError, ValueError, OSError):  # not every system has this limit
        import resource

        resource.setrlimit(resource.RLIMIT_AS, (MAX_MEMORY, MAX_MEMORY))
    sys.stdout.write(json.dumps(_read(sys.stdin.buffer.read(), as_released="--as-released" in sys.argv)))
