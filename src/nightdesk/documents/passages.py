"""Cuts a text into passages: a few paragraphs of one section, never across a page, a slide or a cell."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from nightdesk.documents.extracted import Extracted, TextPlace
from nightdesk.documents.ranking import sentences
from nightdesk.evidence.sources import Locator, Passage
from nightdesk.text import one_line

SIZE = 1100
"""Characters. A passage ends at the last paragraph that fits."""

_ROWS = 20

Row = tuple[int, str]
"""A sheet's row: its number and its line."""
Kind = Literal["heading", "text", "code", "table"]

_HEADING = re.compile(r"#{1,6} +\S")
_UNDERLINE = re.compile(r"([=~^*-])\1{2,}")
_FENCE = re.compile(r"`{3,}(?!.*`)|~{3,}(?=\w)")
_SIGNATURE = re.compile(r"([\w.]{2,80})\(.*\)")
_REFERENCE = re.compile(
    r"arXiv preprint|\bCoRR\b|\bIn (?:Proc|Advances|Findings|International)|\b(?:pages|pp\.) \d+–|\d{4};\d"
)
_FIGURE_IN_HEADING = re.compile(r"\w\w \W?v?\d")
_ASIDE = re.compile(r"note|tip|warning|caution|important", re.IGNORECASE)
"""The heading of a box, after which its section goes on."""
_BACK_MATTER = re.compile(r"[\d. ]{0,6}(references|bibliography|works cited|external links)", re.IGNORECASE)


@dataclass(frozen=True)
class TextBlock:
    kind: Kind
    text: str
    start: int
    end: int
    """First and last line, from 1."""


def split_passages(document: Extracted, source: Locator) -> list[Passage]:
    """A document's passages. Lists of references are left out: they match every query and answer none."""
    found: list[Passage] = []
    section, references_level = None, 0
    for number, page in enumerate(document.pages, 1):
        place = document.places[number - 1] if document.places else TextPlace()
        where = {"page": number if document.paged else None, "place": place.name or None, "ocr": place.ocr}
        on_page = source.model_copy(update=where)
        if place.rows:
            found += _sheet_passages(page, place, on_page)
            continue
        if place.name and not place.name.startswith("cell"):  # only a notebook's sections run on
            section, references_level = None, 0
        lines = page.split("\n")
        for group in _groups(blocks(page)):
            first, last = group[0], group[-1]
            if first.kind == "heading" and not (section and _ASIDE.fullmatch(_section_name(first.text))):
                section, level = _section_name(first.text), len(first.text) - len(first.text.lstrip("#")) or 2
                if not 0 < references_level < level:
                    references_level = level if found and _BACK_MATTER.fullmatch(section) else 0
            is_whole_slide = place.name and len(lines) == 1
            is_bare_heading = last.kind == "heading" and not is_whole_slide
            if is_bare_heading or references_level:
                continue
            locator = on_page.model_copy(update={"section": section})
            texts = ["\n".join(lines[first.start - 1 : last.end])]
            if len(texts[0]) > 1.5 * SIZE and first is last:
                texts = list(_cut(first))
            elif document.verbatim and source.traits.is_file:
                locator = locator.model_copy(update={"start": first.start, "end": last.end})
            starts = _entry_starts(group, lines, document.entries, section)
            texts = [text for text in texts if len(_REFERENCE.findall(text)) < 3]
            found += [Passage(locator=locator, text=text, entry_starts=starts) for text in texts]
    return found


def _entry_starts(
    group: list[TextBlock], lines: list[str], entries: dict[int, str], section: str | None
) -> tuple[tuple[int, str], ...]:
    """Where in a passage each entry starts or ends. A heading's figure, such as a version, stays in the name."""
    starts, current = [], ""
    for block in group:
        entry = entries.get(block.start, "")
        if entry != current:
            position = sum(len(line) + 1 for line in lines[group[0].start - 1 : block.start - 1])
            has_figure = block.kind != "heading" and _FIGURE_IN_HEADING.search(section or "")
            starts.append((position, f"{entry} ({section})" if entry and has_figure else entry))
            current = entry
    return tuple(starts)


def _sheet_passages(text: str, place: TextPlace, source: Locator) -> Iterator[Passage]:
    """A few rows each, under the sheet's header. A row that is not in the table, such as a title, stands alone."""
    sheet = f"{place.name}, " if place.name else ""
    for rows in _row_groups(list(zip(place.rows, text.split("\n"), strict=True))):
        numbers, lines = zip(*rows, strict=True)
        first, last = numbers[1] if len(numbers) > 1 else numbers[0], numbers[-1]
        locator = source.model_copy(
            update={"place": sheet + (f"row {last}" if first == last else f"rows {first}-{last}")}
        )
        if len(lines[-1]) > 1.5 * SIZE:  # a cell that holds a long text
            for piece in _packed(lines[-1], sentences(lines[-1])):
                yield Passage(locator=locator, text=piece)
        else:
            yield Passage(locator=locator, text="\n".join(lines), row_numbers=numbers)


def _row_groups(rows: list[Row]) -> Iterator[list[Row]]:
    start = next((n for n, (_, line) in enumerate(rows) if line.startswith("|")), len(rows))
    if start >= len(rows) - 1:  # there is no table
        start = len(rows)
    for row in rows[:start]:
        yield [row]
    group: list[Row] = []
    for row in rows[start + 1 :]:
        if group and (len(group) >= _ROWS or sum(len(line) for _, line in [*group, row]) > SIZE):
            yield [rows[start], *group]
            group = []
        group.append(row)
    if group:
        yield [rows[start], *group]


def blocks(text: str) -> Iterator[TextBlock]:
    """Headings, paragraphs, fenced code and tables, as Markdown marks them."""
    lines, start = text.split("\n"), 0
    while start < len(lines):
        end = start + 1
        if lines[start].strip():
            kind, end = _block_at(lines, start)
            yield TextBlock(kind, "\n".join(lines[start:end]), start + 1, end)
        start = end


def _block_at(lines: list[str], start: int) -> tuple[Kind, int]:
    line, later = lines[start].strip(), range(start + 1, len(lines))
    if fence := _FENCE.match(line[:200]):
        return "code", next((n + 1 for n in later if lines[n].strip().startswith(fence[0])), len(lines))
    if _HEADING.match(lines[start]):
        return "heading", start + 1
    if later and _UNDERLINE.fullmatch(lines[start + 1].rstrip()[:200]):
        return "heading", start + 2
    if line.startswith("|"):
        return "table", next((n for n in later if not lines[n].lstrip().startswith("|")), len(lines))
    ends = (
        n
        for n in later
        if not lines[n].strip() or lines[n].lstrip().startswith(("|", "```")) or _HEADING.match(lines[n])
    )
    return "text", next(ends, len(lines))


def _groups(all_blocks: Iterator[TextBlock]) -> Iterator[list[TextBlock]]:
    group: list[TextBlock] = []
    size = 0
    for block in all_blocks:
        belongs = group and (group[-1].kind == "heading" or group[-1].text.endswith(":"))
        room = 1.5 * SIZE if belongs else SIZE
        if group and (block.kind == "heading" or size + len(block.text) > room or block.start - group[-1].end > 20):
            yield group
            group, size = [], 0
        group.append(block)
        size += len(block.text) + 2
    if group:
        yield group


def _section_name(heading: str) -> str:
    name = one_line(heading.partition("\n")[0][:400].strip("# "))
    signature = _SIGNATURE.search(name) if heading.startswith("######") else None
    return f"{signature[1]}()" if signature else one_line(name, 100)


def _cut(block: TextBlock) -> Iterator[str]:
    """A long block in pieces. Each piece of a table repeats its header, and each piece of code its fences."""
    lines = block.text.split("\n")
    if block.kind == "table":
        yield from (f"{lines[0][:SIZE]}\n{rows}" for rows in _packed("\n".join(lines[1:]), lines[1:]))
    elif block.kind == "code":
        fence = lines[0].strip()[:20]
        inner = lines[1:-1] if lines[-1].strip().startswith(fence[:3]) else lines[1:]
        yield from (f"{fence}\n{code}\n{fence.rstrip(fence.lstrip('`~'))}" for code in _packed("\n".join(inner), inner))
    else:
        yield from _packed(block.text, sentences(block.text))


def _packed(text: str, units: list[str]) -> Iterator[str]:
    """Stretches of `text` that end where one of its units does. Only a unit too long by itself is broken."""
    start = end = 0
    for unit in filter(None, units):
        position = text.index(unit, end)
        if end > start and position + len(unit) - start > SIZE:
            yield text[start:end]
            start = position
        end = position + len(unit)
        while end - start > 1.5 * SIZE:
            space = text.rfind(" ", start + SIZE // 2, start + SIZE)
            cut = space if space > 0 else start + SIZE
            yield text[start:cut]
            start = cut
    if end > start:
        yield text[start:end]
