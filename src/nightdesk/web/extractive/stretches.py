"""The stretches of a text that can be quoted alone: whole sentences, paragraphs, short lists, code and tables."""

import re
from collections.abc import Iterator
from typing import Literal

from nightdesk.documents.passages import TextBlock, blocks
from nightdesk.documents.ranking import sentences
from nightdesk.evidence.sources import Passage
from nightdesk.text import one_line

Kind = Literal["sentences", "paragraph", "list", "code", "table"]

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
_SHORT_LIST = 500
_FRONT_MATTER = re.compile(r"---\n\w+:")


def stretches(passage: Passage) -> Iterator[tuple[Kind, str]]:
    """Each is verbatim. They may overlap."""
    are_notes = passage.locator.start is not None  # on a page, what lacks a full stop is mostly a menu or a caption
    lines, previous = passage.text.split("\n"), None
    for block in blocks(passage.text):
        if are_notes and _is_jotted_list(block):
            first = previous if previous and previous.kind == "text" and previous.text.endswith(":") else block
            yield "list", "\n".join(lines[first.start - 1 : block.end])
        else:
            yield from _stretches_of(block, are_notes)
        previous = block


def _is_jotted_list(block: TextBlock) -> bool:
    """Items that are not sentences, or are steps, make sense only together."""
    lines = block.text.split("\n")
    items = [line.strip() for line in lines if _ITEM.match(line.lstrip()) and not line.startswith(">")]
    if block.kind != "text" or len(items) < 2 or len(block.text) > _SHORT_LIST or "](" in block.text:
        return False
    return items[0][0].isdigit() or not any(map(_WHOLE.search, lines))


def _stretches_of(block: TextBlock, are_notes: bool) -> Iterator[tuple[Kind, str]]:
    if block.kind == "code" or block.kind == "table":
        if 2 <= block.text.count("\n") <= 30:
            yield block.kind, block.text
    elif block.kind == "text":
        text = block.text
        if _FRONT_MATTER.match(text):
            text = text.partition("\n---")[2]
        for run in _runs_of_sentences(text, are_notes):
            whole = text[run[0][0] : run[-1][1]]
            if len(whole.encode()) > 60:
                yield "paragraph", whole
            if len(whole.encode()) <= _SHORT_PARAGRAPH:
                yield "sentences", whole
            else:
                yield from (("sentences", piece) for piece in _with_neighbours(text, run))


def _runs_of_sentences(paragraph: str, are_notes: bool) -> list[list[tuple[int, int]]]:
    """Where the whole sentences lie. A fragment, boilerplate or a list's marker parts one run from the next."""
    runs: list[list[tuple[int, int]]] = [[]]
    end = 0
    for piece in sentences(paragraph):
        end = paragraph.index(piece, end) + len(piece)
        sentence = _ITEM.sub("", piece)
        is_item = sentence != piece
        is_whole = _is_whole(one_line(sentence), is_item=is_item, are_notes=are_notes)
        if is_item or not is_whole:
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


def _is_whole(sentence: str, *, is_item: bool, are_notes: bool) -> bool:
    """A list item, or any line of someone's notes, is often a statement with no full stop."""
    fewest_words = 3 if is_item and are_notes else 6
    is_statement = (is_item or are_notes) and len(sentence.split()) >= fewest_words and sentence[-1] not in ":?,"
    if not (is_statement or _WHOLE.search(sentence)) or len(sentence.encode()) < 15 or len(sentence) > 600:
        return False
    letters = sum(character.isalnum() or character == " " or character > "\u0300" for character in sentence)
    return letters >= 0.8 * len(sentence) and not _BOILERPLATE.search(sentence)


def readability(kind: Kind, text: str) -> float:
    """Less for what makes no sense out of its place or says little, and for what matches by its length alone."""
    if kind in ("list", "code", "table"):
        return 1
    first_word = text.split(maxsplit=1)[0]
    adrift = _LEANS_BACK.match(text) or (first_word.isalpha() and first_word.islower()) or not _WHOLE.search(text)
    size, usual = len(text.encode()), 600 if kind == "paragraph" else 300
    fitness: float = min(1, (usual / size) ** 0.3, (size / 90) ** 0.5)
    return fitness * (0.7 if adrift else 1) * (0.8 if _POINTS_AWAY.search(text) else 1)
