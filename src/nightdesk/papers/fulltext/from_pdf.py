"""A PDF as a paper: its sections, paragraphs, tables and references."""

import re
from collections.abc import Iterator

from nightdesk.documents.pdf import PdfLayout, PdfPage, paragraphs, read_layout
from nightdesk.papers.fulltext.document import MAX_PARAGRAPH, Document, HeadingPath, Kind, abstract_of, as_problem
from nightdesk.papers.fulltext.pdf_formulas import formula_length, write_formula
from nightdesk.papers.fulltext.pdf_front import take_front
from nightdesk.papers.fulltext.pdf_headings import ABSTRACT, CAPTION, NUMBERED, Headings, run_in_heading
from nightdesk.papers.fulltext.pdf_table_areas import Group, completed, lines_of, table_areas
from nightdesk.papers.fulltext.pdf_tables import cells, pdf_table


def paper_from_pdf(data: bytes, name: object = "The PDF", *, as_released: bool = False) -> Document:
    """It blocks, and raises Unreadable. `as_released` gives the text that release 0.1 did, to check its citations."""
    layout = read_layout(data, name, as_released=as_released)
    headings = Headings(layout)
    paper = take_front(layout, headings)
    reader = _PaperReader(layout, headings, as_released)
    for number, page in enumerate(layout.pages, 1):
        reader.read_page(page, number)
    scanned = {number for number, page in enumerate(layout.pages, 1) if page.ocr}
    blocks = [block.model_copy(update={"ocr": block.page in scanned}) for block in reader.outline.blocks]
    problems = list(map(as_problem, layout.gaps))
    paper = paper.model_copy(update={"abstract": abstract_of(blocks)})
    return Document(paper=paper, blocks=blocks, coverage="pdf", problems=reader.outline.problems or problems)


class _PaperReader:
    def __init__(self, layout: PdfLayout, headings: Headings, as_released: bool) -> None:
        self.layout, self.headings, self.outline = layout, headings, HeadingPath()
        self.as_released = as_released
        self.unfinished: int | None = None
        """The block that stopped in mid-sentence, at the foot of a column or before a figure."""
        self.after_formula = False

    def read_page(self, page: PdfPage, number: int) -> None:
        groups = [part for group in paragraphs(page.lines) for part in self._split(group)]
        tables = table_areas(groups, self.headings, self.layout.body_size)
        if not self.as_released:
            tables = completed(tables, groups, page.rules, self.layout.body_size)
        done = {index for members in tables.values() for index in members}
        for index, group in enumerate(groups):
            text = self.layout.join(line.text for line in group)
            if index in tables:
                lines = lines_of(groups, tables[index])
                table = pdf_table(lines, page.rules)
                plain = "\n".join(line.text for line in lines)
                self.outline.add("table" if table else "aside", table or plain, text, number)
            elif index in done or not group[0].upright:
                continue
            elif pieces := self._formula_at(index, groups, done):
                self._add_formula(write_formula(lines_of(groups, pieces)), number)
                done.update(pieces)
            else:
                self._read_group(group, text, number)

    def _formula_at(self, index: int, groups: list[Group], done: set[int]) -> list[int]:
        """The groups of the displayed formula that starts here, if one does."""
        if self.as_released or self.outline.in_references:
            return []
        end = min((other for other in done if other > index), default=len(groups))
        return list(range(index, index + formula_length(groups[index:end], self.layout.body_size)))

    def _add_formula(self, formula: str, page: int) -> None:
        """It becomes part of the paragraph that leads up to it."""
        if self.unfinished is not None:
            self._continue(self.unfinished, formula, page)
        elif self.outline.extend(formula):
            self.unfinished = len(self.outline.blocks) - 1
        else:
            self.outline.add("aside", formula, page=page)
        self.after_formula = True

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

    def _read_group(self, group: Group, text: str, page: int) -> None:
        outline = self.outline
        if page < 3 and (abstract := ABSTRACT.match(text)) and not abstract_of(outline.blocks):
            outline.enter("Abstract", 1)
            outline.add("text", text[abstract.end() :], page=page)
        elif level := self.headings.level(group, outline.appendix or outline.in_references):
            outline.enter(self.headings.cased(text), level)
            self.unfinished = None
        elif outline.in_references and (self.as_released or not CAPTION.match(text)):  # figures may follow them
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
        after_formula, self.after_formula = self.after_formula, False
        if self.unfinished is not None and not group[0].words[0].bold and text[0] not in "•◦":
            ended_in_formula = after_formula or (blocks[self.unfinished].text[-1] == "," and blocks[-1].kind == "aside")
            if not (ended_in_formula and text[0].isupper()):
                self._continue(self.unfinished, text, page)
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
            self._continue(self.unfinished, text, page)
        else:
            self.outline.add("reference", text, page=page)
            self.unfinished = None if _is_finished(text) else len(self.outline.blocks) - 1

    def _continue(self, number: int, text: str, page: int) -> None:
        block = self.outline.blocks[number]
        joined, page_starts = self.layout.join([block.text, text]), block.page_starts
        last_page = page_starts[-1][1] if page_starts else block.page
        if page != last_page and not self.as_released:
            page_starts += ((len(joined) - len(text), page),)
        self.outline.blocks[number] = block.model_copy(update={"text": joined, "page_starts": page_starts})
        self.unfinished = None if _is_finished(joined) or len(joined) > MAX_PARAGRAPH else number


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


def _is_finished(text: str) -> bool:
    return bool(re.search(r"[.?!:][”’\")]*(\^\S+)?$", text[-20:])) and not text.endswith((" al.", "e.g.", "i.e."))
