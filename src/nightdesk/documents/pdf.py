"""The lines of a PDF: in reading order, without running heads and line numbers, and with broken words joined."""

import json
import re
import subprocess
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

from nightdesk.decoding import Unreadable
from nightdesk.documents import pdf_glyphs, pdf_ocr
from nightdesk.documents.pdf_glyphs import PdfLine, Rule, Word
from nightdesk.documents.pdf_line_numbers import without_line_numbers

MAX_BYTES = 50 * 2**20
MAX_PAGES = pdf_glyphs.MAX_PAGES
MAX_SECONDS = 180
_BULLET = re.compile(r"[•◦▪●] ?|\[\d{1,3}\] [A-Z]")


@dataclass
class PdfPage:
    lines: list[PdfLine]
    rules: list[Rule]
    margins: list[str]
    """Running heads, page numbers and stamps."""
    ocr: bool = False


@dataclass
class PdfLayout:
    pages: list[PdfPage]
    properties: dict[str, str]
    gaps: list[str]
    """Which pages were not read, and why."""

    @cached_property
    def body_size(self) -> float:
        return Counter(line.size for line in self._lines() for _ in line.words).most_common(1)[0][0]

    @cached_property
    def _vocabulary(self) -> set[str]:
        """Words, hyphenated pairs and their first halves that stand whole somewhere, away from a line's ends."""
        found: set[str] = set()
        for line in self._lines():
            for word in line.words[1 : -1 if line.text.endswith("-") else None]:
                parts = word.text.lower().strip('.,;:()“”"').split("-")
                found.update(parts, map("-".join, pairwise(parts)), (f"{part}-" for part in parts[:-1]))
        return found

    def _lines(self) -> Iterator[PdfLine]:
        return (line for page in self.pages for line in page.lines)

    def join(self, lines: Iterable[str]) -> str:
        """Lines as one. The rest of the document tells a broken word from a hyphenated one."""
        pieces: list[str] = []
        for line in lines:
            if pieces and (broken := re.search(r"(\w+)-$", pieces[-1][-40:])):
                head, tail = broken[1].lower(), re.split(r"\W", line, maxsplit=1)[0]
                if tail in ("and", "or") and head + tail not in self._vocabulary and head in self._vocabulary:
                    pieces.append(" ")  # "zero- and few-shot"
                elif self._is_one_word(head, tail):
                    pieces[-1] = pieces[-1][:-1]
            elif pieces:
                pieces.append(" ")
            pieces.append(line)
        return "".join(pieces).replace(". . .", "…")

    def _is_one_word(self, head: str, tail: str) -> bool:
        known, whole = self._vocabulary, head + tail.lower()
        if f"{head}-{tail.lower()}" in known and (whole not in known or not tail.islower()):
            return False
        if whole in known:
            return True
        is_compound = len(head) > 3 and (f"{head}-" in known or (len(tail) > 3 and head in known and tail in known))
        return whole.isalpha() and tail.islower() and not is_compound


def is_pdf(data: bytes) -> bool:
    return b"%PDF-" in data[:1024]


def read_layout(data: bytes, name: object = "The PDF", *, as_released: bool = False) -> PdfLayout:
    """Lines with their places. Raises Unreadable. `as_released` gives them as release 0.1 did, for its citations."""
    read = _run_reader(data, name, ["--as-released"] if as_released else [])
    pages = []
    for number, (raw_lines, rules, width) in enumerate(read["pages"], 1):
        lines = [PdfLine([Word(*word) for word in words], *rest) for words, *rest in raw_lines]
        if not as_released:
            lines = without_line_numbers(lines)
        lines = _untangle_columns(lines, width)
        pages.append(PdfPage(lines, [Rule(*rule) for rule in rules], [], ocr=number in read["recognised"]))
    _move_margins(pages)
    if not any(character.isalpha() for page in pages for line in page.lines for character in line.text):
        if pdf_ocr.has_tesseract():
            raise Unreadable(
                name, "has no text, so it is probably a scan that OCR cannot make out", "Get another copy."
            )
        raise Unreadable(name, "has no text, so it is probably a scan", "Install Tesseract to have it read.")
    gaps = [_unread_scans(read["unread"])] if read["unread"] else []
    if len(pages) < read["length"]:
        gaps.append(f"only the first {len(pages)} of {read['length']} pages were read")
    return PdfLayout(pages, read["properties"], gaps)


def _run_reader(data: bytes, name: object, options: list[str]) -> Any:
    if len(data) > MAX_BYTES:
        raise Unreadable(name, f"is larger than the limit of {MAX_BYTES // 2**20} MB", "Split it or compress it.")
    command = [sys.executable, "-P", "-m", pdf_glyphs.__name__, *options]
    try:
        done = subprocess.run(command, input=data, capture_output=True, timeout=MAX_SECONDS, check=True)
    except subprocess.TimeoutExpired:
        raise Unreadable(name, f"could not be read in {MAX_SECONDS} s", "Get another copy.") from None
    except subprocess.CalledProcessError as error:
        problem = "needs a password" if b"Incorrect password" in error.stderr else "is corrupt"
        raise Unreadable(name, problem, "Get another copy.") from None
    return json.loads(done.stdout)


def _unread_scans(numbers: list[int]) -> str:
    which = f"page {numbers[0]} is a scan"
    if len(numbers) > 1:
        which = f"{len(numbers)} pages, from page {numbers[0]} on, are scans"
    if not pdf_ocr.has_tesseract():
        return f"{which}, and Tesseract is not installed"
    limits = f"{pdf_glyphs.MAX_SCANNED_PAGES} pages and {pdf_glyphs.OCR_SECONDS} s a file"
    return f"{which} that OCR did not read: it failed, or was past its limit of {limits}"


def paragraphs(lines: Sequence[PdfLine]) -> list[list[PdfLine]]:
    steps = Counter(round((b.y - a.y) / b.size, 1) for a, b in pairwise(lines) if 0.9 < (b.y - a.y) / b.size < 2.6)
    leading = steps.most_common(1)[0][0] if steps.total() > 2 else 1.3
    groups: list[list[PdfLine]] = []
    for line in lines:
        if not groups or _starts_paragraph(groups[-1], line, leading):
            groups.append([])
        groups[-1].append(line)
    return groups


def _starts_paragraph(group: list[PdfLine], line: PdfLine, leading: float) -> bool:
    last = group[-1]
    step = (line.y - last.y) / line.size
    if abs(line.size - last.size) > 0.06 * line.size or _BULLET.match(line.text):
        return True
    runs_on = last.text[-1] not in ".?!:" and line.text[0].islower() and abs(line.left - last.left) < line.size
    if not -0.5 < step < (max(leading + 0.25, 2.1) if runs_on else leading + 0.25):
        return True
    if all(word.bold for word in last.words) and not line.words[0].bold and last.right < line.right - 3 * line.size:
        return True
    indented = line.left - last.left > 0.7 * line.size and len(group) > 1
    short = last.right < max(line.right, group[0].right) - 6 * line.size
    return last.text[-1] in ".?!:" and (indented or short)


def _untangle_columns(lines: list[PdfLine], width: float) -> list[PdfLine]:
    """Most files give one column and then the next. Some draw each line across both, and those are split here."""

    def gutter(line: PdfLine) -> int | None:
        for index, (a, b) in enumerate(pairwise(line.words), 1):
            if b.left - a.right > line.size and a.right < 0.52 * width and 0.48 * width < b.left < 0.58 * width:
                return index
        return None

    def is_prose(words: list[Word]) -> bool:
        return sum(word.text.isalpha() for word in words) > 3 and all(b.left - a.right < 9 for a, b in pairwise(words))

    cuts = [gutter(line) for line in lines]
    across = []
    for number, (line, cut) in enumerate(zip(lines, cuts, strict=True)):
        if cut and is_prose(line.words[:cut]) and is_prose(line.words[cut:]):
            across.append(number)
    if len(across) < max(3, len(lines) / 3):
        return lines
    first, halves = across[0], []
    for line, cut in zip(lines[first:], cuts[first:], strict=True):
        if cut:
            halves += [line._replace(words=line.words[:cut]), line._replace(words=line.words[cut:])]
        else:
            halves.append(line)
    return lines[:first] + sorted(halves, key=lambda line: line.left > 0.48 * width)


def _move_margins(pages: list[PdfPage]) -> None:
    """A line at a page's top or foot is a margin if it is the page's number or recurs there, numbers aside."""

    def shape(line: PdfLine) -> tuple[str, int]:
        return re.sub(r"\d+", "0", line.text), round(line.y / 4)

    edges = []
    for page in pages:
        levels = sorted({round(line.y) for line in page.lines if line.upright})
        edges.append([line for line in page.lines if len(levels) > 2 and round(line.y) in (levels[0], levels[-1])])
    seen = Counter(key for lines in edges for key in set(map(shape, lines)))
    for number, (page, lines) in enumerate(zip(pages, edges, strict=True), 1):
        running = {
            id(line)
            for line in lines
            if line.text == str(number) or seen[shape(line)] >= max(min(3, len(pages)), len(pages) / 4, 2)
        }
        running |= {id(line) for line in page.lines if not line.upright and line.text.startswith("arXiv:")}
        page.margins = [line.text for line in page.lines if id(line) in running]
        page.lines = [line for line in page.lines if id(line) not in running]
