"""Reads a scanned page with Tesseract. It runs in the process of `pdf_glyphs`."""

import os
import shutil
import subprocess
from functools import cache
from itertools import groupby
from typing import Any, NamedTuple

_SECONDS_A_PAGE = 45
_DOTS_AN_INCH = 300
_LONGEST_SIDE = 4_200  # pixels
_MOST_LANGUAGES = 5
_LEAST_CONFIDENCE = 50


class ScannedWord(NamedTuple):
    text: str
    left: float
    right: float
    paragraph: tuple[str, str]
    line: str
    confidence: float


def has_tesseract() -> bool:
    return shutil.which("tesseract") is not None


def is_scan(page: Any, characters: int) -> bool:
    """Whether a page has no more text than a stamp, but a picture that may be of text, or letters drawn as shapes."""
    import pypdfium2.raw as raw

    if characters > 100:
        return False
    if not characters and raw.FPDFPage_CountObjects(page.raw) > 200:
        return True
    bounds = (image.get_bounds() for image in page.get_objects(filter=[raw.FPDF_PAGEOBJ_IMAGE]))
    covered = sum((right - left) * (top - bottom) for left, bottom, right, top in bounds)
    return bool(covered > (0.5 if characters else 0.1) * page.get_width() * page.get_height())


def read_scan(page: Any) -> list[list[list[ScannedWord]]]:
    """A page's paragraphs, as lines of words. Those read with low confidence, as in a photograph, are left out."""
    scale = min(_DOTS_AN_INCH / 72, _LONGEST_SIDE / max(page.get_size()))
    bitmap = page.render(scale=scale, grayscale=True)
    picture = b"P5 %d %d 255\n" % (bitmap.stride, bitmap.height) + bytes(bitmap.buffer)
    table = _tesseract("stdin", "stdout", "--dpi", str(round(72 * scale)), *_languages(), "tsv", picture=picture)
    words = []
    for row in table.split("\n")[1:]:
        fields = row.split("\t")
        if len(fields) == 12 and fields[11].strip():
            _, _, block, paragraph, line, _, left, _, width, _, confidence, text = fields
            start, end = int(left) / scale, (int(left) + int(width)) / scale
            words.append(ScannedWord(text.strip(), start, end, (block, paragraph), line, float(confidence)))
    paragraphs = []
    for _, group in groupby(words, key=lambda word: word.paragraph):
        own = list(group)
        if sum(word.confidence for word in own) >= _LEAST_CONFIDENCE * len(own):
            paragraphs.append([list(line) for _, line in groupby(own, key=lambda word: word.line)])
    return paragraphs


@cache
def _languages() -> list[str]:
    """The option that names the installed languages. If they are many, it would be too slow: English alone is used."""
    installed = [name for name in _tesseract("--list-langs").splitlines()[1:] if name not in ("osd", "snum", "equ")]
    return ["-l", "+".join(installed)] if 0 < len(installed) <= _MOST_LANGUAGES else []


def _tesseract(*arguments: str, picture: bytes = b"") -> str:
    environment = os.environ | {"OMP_THREAD_LIMIT": "1"}  # its threads spin, and are slower together
    done = subprocess.run(
        ["tesseract", *arguments],
        input=picture,
        capture_output=True,
        env=environment,
        timeout=_SECONDS_A_PAGE,
        check=True,
    )
    return done.stdout.decode(errors="replace")
