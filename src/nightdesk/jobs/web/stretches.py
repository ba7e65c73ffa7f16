"""The stretches of a text that can be quoted alone: whole sentences, paragraphs, code and tables."""

import re
from collections.abc import Iterator
from typing import Literal

from nightdesk.corpora.ranking import sentences
from nightdesk.corpora.web.passages import Block
from nightdesk.text import one_line

Kind = Literal["sentences", "paragraph", "code", "table"]

_ITEM = re.compile(r"^(?:(?:[-*+•>]|\d{1,3}[.)])\s+)+")
_WHOLE = re.compile(r"[.!。！।][\"'”’)」*_]{0,3}(?:\[\w{1,3}\]){0,5}$")
_LEANS_BACK = re.compile(
    r"(?:This|These|That|Those|It|Its|They|Their|He|She|His|Her|Such|Both|But|And|So|Also|However|Otherwise|Instead|"
    r"Thus|Therefore|Hence|Then|Here|Yet|Similarly|Likewise|Conversely|For example|For instance|As a result|"
    r"Still|Next|Finally|Furthermore|Moreover|More (?:concretely|specifically)|At the same time|"
    r"In (?:this|that|other|contrast|particular)|On the other hand|The (?:latter|former|same))\b"
    r"(?! (?:module|function|method|class|paper|work|is (?:possible|recommended|important|often|not|also)))"
)
_BOILERPLATE = re.compile(
    r"we use cookies|uses cookies|all rights reserved|subscribe to our|sign up (?:for|to) our|our newsletter|"
    r"click here|affiliate link|follow us on|enable javascript|©|\b(?:previous|prior) instructions|"
    r"^(?:see|read more)\b|^(?:source code|availability|photo|image|credit):|^\(?contributed by|^\.\. |"
    r"^(?:changed|new) in version [\d.]+\.$|^(?:this|the following) (?:section|chapter|page|table|example)s? ",
    re.IGNORECASE,
)
_POINTS_AWAY = re.compile(r"\b(?:above|below|as follows|Table \d|Figure \d|[Ss]ection \d)")
_SHORT_PARAGRAPH = 380


def stretches(block: Block) -> Iterator[tuple[Kind, str]]:
    """Each is verbatim. They may overlap."""
    if block.kind == "code" or block.kind == "table":
        if 2 <= block.text.count("\n") <= 30:
            yield block.kind, block.text
    elif block.kind == "text":
        for run in _runs_of_sentences(block.text):
            whole = block.text[run[0][0] : run[-1][1]]
            if len(whole.encode()) > 60:
                yield "paragraph", whole
            if len(whole.encode()) <= _SHORT_PARAGRAPH:
                yield "sentences", whole
            else:
                yield from (("sentences", text) for text in _with_neighbours(block.text, run))


def _runs_of_sentences(paragraph: str) -> list[list[tuple[int, int]]]:
    """Where the whole sentences lie. A fragment, boilerplate or a list's marker parts one run from the next."""
    runs: list[list[tuple[int, int]]] = [[]]
    end = 0
    for piece in sentences(paragraph):
        end = paragraph.index(piece, end) + len(piece)
        sentence = _ITEM.sub("", piece)
        is_whole = _is_whole(one_line(sentence), is_item=sentence != piece)
        if sentence != piece or not is_whole:
            runs.append([])
        if is_whole:
            runs[-1].append((end - len(sentence), end))
    return list(filter(None, runs))


def _with_neighbours(paragraph: str, run: list[tuple[int, int]]) -> Iterator[str]:
    """Each sentence, with the one that it leans on, and the next if that leans on it or there is room."""
    leans = [bool(_LEANS_BACK.match(paragraph, start)) for start, _ in run]
    for number, (start, end) in enumerate(run):
        if number and leans[number]:
            start = run[number - 1][0]
        if number + 1 < len(run) and run[number + 1][1] - start < (450 if leans[number + 1] else 260):
            end = run[number + 1][1]
        yield paragraph[start:end]


def _is_whole(sentence: str, *, is_item: bool) -> bool:
    """In notes, a list item is often a statement with no full stop."""
    is_statement = is_item and len(sentence.split()) >= 6 and sentence[-1] not in ":?,"
    if not (is_statement or _WHOLE.search(sentence)) or len(sentence.encode()) < 15 or len(sentence) > 600:
        return False
    letters = sum(character.isalnum() or character == " " or character > "\u0300" for character in sentence)
    return letters >= 0.8 * len(sentence) and not _BOILERPLATE.search(sentence)


def readability(kind: Kind, text: str) -> float:
    """Less for what makes no sense out of its place or says little, and for what matches by its length alone."""
    if kind in ("code", "table"):
        return 1
    first_word = text.split(maxsplit=1)[0]
    adrift = _LEANS_BACK.match(text) or (first_word.isalpha() and first_word.islower()) or not _WHOLE.search(text)
    size, usual = len(text.encode()), 600 if kind == "paragraph" else 300
    fitness: float = min(1, (usual / size) ** 0.3, (size / 90) ** 0.5)
    return fitness * (0.7 if adrift else 1) * (0.8 if _POINTS_AWAY.search(text) else 1)
