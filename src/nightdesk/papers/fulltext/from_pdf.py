"""A PDF as a paper: its sections, paragraphs, tables and references."""

import re
from collections.abc import Iterator
from itertools import takewhile

from nightdesk.documents.pdf import PdfLayout, PdfPage, paragraphs, read_layout
from nightdesk.documents.pdf_glyphs import PdfLine
from nightdesk.papers.fulltext.document import Document, HeadingPath, Kind, abstract_of
from nightdesk.papers.fulltext.pdf_front import take_front
from nightdesk.papers.fulltext.pdf_headings import ABSTRACT, CAPTION, NUMBERED, Headings, run_in_heading
from nightdesk.papers.fulltext.pdf_tables import cells, is_data_row, pdf_table

Group = list[PdfLine]
_MAX_TABLE_GROUPS = 120
_MAX_PARAGRAPH = 5_000


def paper_from_pdf(data: bytes, name: object = "The PDF") -> Document:
    layout = read_layout(data, name)
    headings = Headings(layout)
    paper = take_front(layout, headings)
    reader = _PaperReader(layout, headings)
    for number, page in enumerate(layout.pages, 1):
        reader.read_page(page, number)
    blocks = reader.outline.blocks
    problems = [f"{gap[0].upper()}{gap[1:]}." for gap in layout.gaps]
    paper = paper.model_copy(update={"abstract": abstract_of(blocks)})
    return Document(paper=paper, blocks=blocks, coverage="pdf", problems=reader.outline.problems or problems)


class _PaperReader:
    def __init__(self, layout: PdfLayout, headings: Headings) -> None:
        self.layout, self.headings, self.outline = layout, headings, HeadingPath()
        self.unfinished: int | None = None
        """The block that stopped in mid-sentence, at the foot of a column or before a figure."""

    def read_page(self, page: PdfPage, number: int) -> None:
        groups = [part for group in paragraphs(page.lines) for part in self._split(group)]
        tables = self._tables(groups)
        in_tables = {index for members in tables.values() for index in members}
        for index, group in enumerate(groups):
            text = self.layout.join(line.text for line in group)
            if index in tables:
                lines = [line for member in tables[index] for line in groups[member]]
                table = pdf_table(lines, page.rules)
                plain = "\n".join(line.text for line in lines)
                self.outline.add("table" if table else "aside", table or plain, text, number)
            elif index not in in_tables and group[0].upright:
                self._read_group(group, text, number)

    def _split(self, group: Group) -> Iterator[Group]:
        """Parts a heading, a caption or a table's rows from the lines that they were set close to."""
        start = 0
        for index in range(1, len(group)):
            last, line = group[index - 1], group[index]
            short = last.right < line.right - 30
            heads = index == start + 1 and not line.words[0].bold and (short or NUMBERED.match(last.text))
            opens_caption = CAPTION.match(line.text) and (short or len(cells(last)) > 1)
            ends_caption = CAPTION.match(group[start].text) and len(cells(line, 1.3)) > 1
            if opens_caption or ends_caption or (heads and self.headings.level([last])):
                yield group[start:index]
                start = index
        yield group[start:]

    def _tables(self, groups: list[Group]) -> dict[int, list[int]]:
        """For each table's caption, the groups that hold its rows. They lie just before it or just after."""
        tables: dict[int, list[int]] = {}
        free = {index for index, group in enumerate(groups) if self._may_be_rows(group)}
        for index, group in enumerate(groups):
            if (caption := CAPTION.match(group[0].text)) and caption[1].lower() == "table":
                before = _near(groups, group, takewhile(free.__contains__, range(index - 1, -1, -1)))[::-1]
                after = _near(groups, group, takewhile(free.__contains__, range(index + 1, len(groups))))
                sides = [(side, [line for member in side for line in groups[member]]) for side in (before, after)]
                if ranked := sorted((_distance(group, lines), side) for side, lines in sides if len(lines) > 1):
                    tables[index] = ranked[0][1]
                    free.difference_update(tables[index])
        return tables

    def _may_be_rows(self, group: Group) -> bool:
        first = group[0]
        if CAPTION.match(first.text):
            return False
        spread = any(len(cells(line, 1.2)) > 1 for line in group) and not NUMBERED.match(first.text)
        if spread or any(map(is_data_row, group)):
            return True
        stands_out = NUMBERED.match(first.text) or first.size > self.layout.body_size + 0.5 or first.text.isupper()
        brief = all(len(line.words) < 7 for line in group) and group[-1].text[-1] != "."
        return brief and not (stands_out and self.headings.level(group))

    def _read_group(self, group: Group, text: str, page: int) -> None:
        outline = self.outline
        if page < 3 and (abstract := ABSTRACT.match(text)) and not abstract_of(outline.blocks):
            outline.enter("Abstract", 1)
            outline.add("text", text[abstract.end() :], page=page)
        elif level := self.headings.level(group, outline.appendix or outline.in_references):
            outline.enter(self.headings.cased(text), level)
            self.unfinished = None
        elif outline.in_references:
            for entry in _entries(group):
                self._add_reference(self.layout.join(line.text for line in entry), page)
        elif (kind := self._kind(group, text)) == "text":
            self._add_prose(group, text, page)
        elif kind == "caption" or not self._is_label(group, text):
            outline.add(kind, text, page=page)

    def _is_label(self, group: Group, text: str) -> bool:
        """Whether it is a label in a figure: an axis's ticks, or type too small for even a footnote."""
        return group[0].size < 0.65 * self.layout.body_size or len(text) < 25 or not any(map(str.isalpha, text))

    def _kind(self, group: Group, text: str) -> Kind:
        if CAPTION.match(text):
            return "caption"
        blocks, words = self.outline.blocks, text.split()
        plain = sum(word.strip(".,;:()").replace("-", "").isalpha() and len(word) > 1 for word in words)
        if (
            text[0] == "^"
            or plain < len(words) / 2
            or re.match(r"(Keywords|Index Terms|Algorithm \d+:? [A-Z]\w*)\b", text)
        ):
            return "aside"
        opens_abstract = self.outline.section == "Abstract" and (not blocks or blocks[-1].section != "Abstract")
        if abs(group[0].size - self.layout.body_size) > 0.5 and not opens_abstract and (blocks or len(group) < 4):
            return "aside"
        return "text" if plain > 3 or text[-1] in ".:" or len(text) > 20 * len(words) else "aside"

    def _add_prose(self, group: Group, text: str, page: int) -> None:
        outline, blocks = self.outline, self.outline.blocks
        if self.unfinished is not None and not group[0].words[0].bold and text[0] not in "•◦":
            ended_in_formula = blocks[self.unfinished].text[-1] == "," and blocks[-1].kind == "aside"
            if not (ended_in_formula and text[0].isupper()):
                self._continue(self.unfinished, text)
                return
        if outline.section is None and page == 1 and len(group) > 3:
            outline.enter("Abstract", 1)  # one that has no heading
        if heading := run_in_heading(group[0]):
            outline.enter(heading.rstrip(".:"), 5)
            text = text[len(heading) + 1 :]
        outline.add("text", text, page=page)
        self.unfinished = None if _is_finished(text) else len(blocks) - 1

    def _add_reference(self, text: str, page: int) -> None:
        if self.unfinished is not None and text[0].islower():
            self._continue(self.unfinished, text)
        else:
            self.outline.add("reference", text, page=page)
            self.unfinished = None if _is_finished(text) else len(self.outline.blocks) - 1

    def _continue(self, number: int, text: str) -> None:
        blocks = self.outline.blocks
        joined = self.layout.join([blocks[number].text, text])
        blocks[number] = blocks[number].model_copy(update={"text": joined})
        self.unfinished = None if _is_finished(joined) or len(joined) > _MAX_PARAGRAPH else number


def _entries(group: Group) -> list[Group]:
    """Parts references that have no space between them. Each starts where a line hangs out to the left."""
    margin = min(line.left for line in group) + 3
    hanging = any(line.left > margin for line in group)
    entries: list[Group] = []
    for line in group:
        if not entries or (hanging and line.left < margin):
            entries.append([])
        entries[-1].append(line)
    return entries


def _near(groups: list[Group], caption: Group, indexes: Iterator[int]) -> list[int]:
    """As many of the groups as follow on from the caption, and from each other, with no wide gap."""
    near: list[int] = []
    lines = list(caption)
    for index in indexes:
        if _distance(lines, groups[index]) > 5 * caption[0].size or len(near) > _MAX_TABLE_GROUPS:
            break
        near.append(index)
        lines += groups[index]
    return near


def _distance(one: Group, other: Group) -> float:
    """The gap between two groups of lines, up or down the page."""
    first, second = [line.y for line in one], [line.y for line in other]
    return max(min(first) - max(second), min(second) - max(first), 0)


def _is_finished(text: str) -> bool:
    return bool(re.search(r"[.?!:][”’\")]*(\^\S+)?$", text[-20:])) and not text.endswith((" al.", "e.g.", "i.e."))
