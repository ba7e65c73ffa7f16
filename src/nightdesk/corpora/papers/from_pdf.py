"""A PDF as a paper: its byline, sections, paragraphs, tables and references."""

import re
from collections.abc import Iterator
from itertools import groupby, takewhile

from nightdesk.corpora.papers.byline import from_stamps, institutions_in, read_byline
from nightdesk.corpora.papers.document import Document, Kind, Outline, abstract_of, role_of
from nightdesk.corpora.papers.pdf_tables import cells, is_data_row, pdf_table
from nightdesk.corpora.pdf import Layout, Page, paragraphs, read_layout
from nightdesk.corpora.pdf_glyphs import Line
from nightdesk.scholar.paper import Paper
from nightdesk.text import one_line

_CAPTION = re.compile(r"(?i:(table|figure|fig\.?)) ?[A-Z]?[\dIVX]{1,4}(\.\d+)?( ?[:.|]|$| (?=[A-Z][a-z]+ ))")
_NUMBERED = re.compile(r"(\d{1,2}|[A-H]|[IVX]{1,4})((?:\.\d{1,2}){0,3})\.? [A-Z“\"]")
_ABSTRACT = re.compile(r"(?i:a ?b ?s ?t ?r ?a ?c ?t)\b[\s.:—–-]*")
_STANDARD = re.compile(
    r"references|bibliography|acknowledge?ments?|introduction|conclusions?|(materials and )?methods|results|discussion"
    r"|limitations|related work|appendix",
    re.IGNORECASE,
)
_FOOTER = re.compile(r"proceedings|conference|journal|copyright|©|doi\b|published|accepted", re.IGNORECASE)
_MINOR_WORDS = {"a", "an", "and", "as", "at", "by", "for", "from", "in", "of", "on", "or", "the", "to", "via", "with"}


def paper_from_pdf(data: bytes, name: object = "The PDF") -> Document:
    layout = read_layout(data, name)
    reader = _Reader(layout)
    paper = reader.take_front()
    for number, page in enumerate(layout.pages, 1):
        reader.read_page(page, number)
    blocks = reader.outline.blocks
    cut = [f"Only the first {len(layout.pages)} of {layout.length} pages were read."] * (
        len(layout.pages) < layout.length
    )
    paper = paper.model_copy(update={"abstract": abstract_of(blocks)})
    return Document(paper=paper, blocks=blocks, coverage="pdf", problems=cut)


class _Reader:
    def __init__(self, layout: Layout) -> None:
        self.layout, self.body = layout, layout.body_size
        self.outline = Outline()
        self.unfinished: int | None = None
        """The block that stopped in mid-sentence at the foot of a column."""
        words = [word.text.strip(".,:;()") for page in layout.pages for line in page.lines if not line.text.isupper()
                 for word in line.words[1:]]  # fmt: skip
        self.spellings = {word.lower(): word for word in words if word[1:] != word[1:].lower()}
        for word in set(words):
            self.spellings.pop(word, None)
        self.numbered = any(
            _NUMBERED.match(line.text) and role_of(line.text) == "introduction"
            for page in layout.pages[:3]
            for line in page.lines
        )

    def take_front(self) -> Paper:
        """Reads the title and byline, and takes them off the first page."""
        page = next(page for page in self.layout.pages if page.lines)
        lines, stated = page.lines, self.layout.properties
        worded = [line for line in lines[:40] if line.upright and re.search(r"[^\W\d]{2}", line.text)] or lines
        top = max(worded, key=lambda line: (round(line.size), -line.y))
        start = next(n for n, line in enumerate(lines) if line is top)
        heading = [top, *takewhile(lambda line: abs(line.size - top.size) < 0.3, lines[start + 1 : start + 4])]
        heading = heading if top.size > self.body + 0.5 else [top]
        byline = list(takewhile(lambda line: not self._starts_body(line), lines[start + len(heading) :]))
        page.lines = lines[start + len(heading) + len(byline) :] if len(byline) < 80 else lines
        authors, places = read_byline(
            [
                ("\t".join(cell.text for cell in cells(line, 0.8)), (round(line.size), line.words[0].bold))
                for line in byline
            ]
        )
        notes = [
            self.layout.join(line.text for line in group)
            for group in paragraphs(page.lines)
            if group[0].size < self.body - 0.5 and len(group) < 9 and group[0].y > 0.75 * max(line.y for line in lines)
        ]
        places = places or [place for note in notes if note[0] == "^" for place in institutions_in(note, sure=False)]
        title = self._cased(re.sub(r"\^\S*$", "", self.layout.join(line.text for line in heading)))
        if _letters(stated.get("Title", "")) == _letters(title) and not stated.get("Title", "A").isupper():
            title = stated["Title"]
        stamps = [*page.margins, *(line.text for line in lines[:start]), *filter(_FOOTER.search, notes)]
        found = Paper(title=one_line(title, 500), authors=authors, institutions=list(dict.fromkeys(places)))
        return found.filled_from(from_stamps(stamps))

    def _starts_body(self, line: Line) -> bool:
        plain = sum(word.text.isalpha() and word.text.islower() and len(word.text) > 3 for word in line.words)
        is_prose = plain > 4 and line.text[0].isalpha() and "@" not in line.text
        return is_prose or bool(_ABSTRACT.match(line.text)) or role_of(line.text) == "introduction"

    def _cased(self, text: str) -> str:
        """A heading in capitals, as the paper spells its words elsewhere."""
        if not text.isupper():
            return text
        words = re.split(r"([^\W\d_]+(?:['’]S)?)", text)
        for number in range(1, len(words), 2):
            word = words[number].lower()
            if word in _MINOR_WORDS and number > 1 and ":" not in words[number - 1]:
                words[number] = word
            elif not re.fullmatch("[ivx]+", word):
                words[number] = self.spellings.get(word, word.capitalize())
        return "".join(words)

    def read_page(self, page: Page, number: int) -> None:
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

    def _split(self, group: list[Line]) -> Iterator[list[Line]]:
        """Parts a heading, a caption or a table's rows from the lines that they were set close to."""
        start = 0
        for index in range(1, len(group)):
            last, line = group[index - 1], group[index]
            after_heading = index == start + 1 and not line.words[0].bold and self._level([last]) is not None
            captioned = _CAPTION.match(line.text) and (len(cells(last)) > 1 or last.right < line.right - 30)
            after_caption = _CAPTION.match(group[start].text) and len(cells(line, 1.3)) > 1
            if (
                (after_heading and (last.right < line.right - 30 or _NUMBERED.match(last.text)))
                or captioned
                or after_caption
            ):
                yield group[start:index]
                start = index
        yield group[start:]

    def _tables(self, groups: list[list[Line]]) -> dict[int, list[int]]:
        """For each table's caption, the groups that hold its rows. They lie just before it or just after."""
        tables: dict[int, list[int]] = {}
        taken: set[int] = set()

        def is_free_row(index: int) -> bool:
            group = groups[index]
            if index in taken or _CAPTION.match(group[0].text):
                return False
            if any(len(cells(line, 1.2)) > 1 for line in group) and not _NUMBERED.match(group[0].text):
                return True
            if any(map(is_data_row, group)):
                return True
            words = max(len(line.words) for line in group)
            return words < 7 and group[-1].text[-1] != "." and self._level(group, strict=True) is None

        for index, group in enumerate(groups):
            if (caption := _CAPTION.match(group[0].text)) and caption[1].lower() == "table":
                before = _near(groups, group, takewhile(is_free_row, range(index - 1, -1, -1)))[::-1]
                after = _near(groups, group, takewhile(is_free_row, range(index + 1, len(groups))))
                sides = [side for side in (before, after) if sum(len(groups[n]) for n in side) > 1]
                if sides:
                    tables[index] = min(
                        sides, key=lambda side: _distance(group, [ln for n in side for ln in groups[n]])
                    )
                    taken.update(tables[index])
        return tables

    def _read_group(self, group: list[Line], text: str, page: int) -> None:
        outline = self.outline
        if page < 3 and (abstract := _ABSTRACT.match(text)) and not abstract_of(outline.blocks):
            outline.enter("Abstract", 1)
            outline.add("text", text[abstract.end() :], page=page)
        elif (level := self._level(group)) is not None:
            outline.enter(self._cased(text), level)
            self.unfinished = None
        elif outline.in_references:
            self._add_references(group, page)
        elif (kind := self._kind(group, text)) == "text":
            self._add_prose(group, text, page)
        else:
            outline.add(kind, text, page=page)

    def _level(self, group: list[Line], strict: bool = False) -> int | None:
        """How deep a heading is, or None if the lines are not one."""
        text, size = " ".join(line.text for line in group), group[0].size
        if len(group) > 2 or len(text) > 120 or size < self.body - 1.1 or not re.search(r"[^\W\d]{3}", text):
            return None
        if len(cells(group[0], 2.2)) > 1 or _CAPTION.match(text) or text[-1] in ",;" or "=" in text:
            return None
        bold = all(word.bold for line in group for word in line.words[-1:]) and group[0].words[0].bold
        marked = bold or size > self.body + 0.9 or text.isupper()
        if number := _NUMBERED.match(text):
            lettered = number[1].isalpha() and not number[2] and not re.fullmatch("[IVX]+", number[1])
            plain = (
                (number[2] or (text[1] == "." and lettered)) and len(group) == 1 and len(text) < 60 and text[-1] != "."
            )
            if (marked and (text[-1] != "." or size > self.body)) or (plain and not self.outline.in_references):
                past_body = self.outline.appendix or self.outline.in_references
                return 1 + number[2].count(".") + (lettered and not past_body)
        if marked and _STANDARD.fullmatch(text):
            return 1 if not self.numbered or size > self.body + 0.9 or role_of(text) == "appendix" else 4
        if not text[0].isupper() or text[-1] in ".:" or size < self.body - 0.1 or (strict and size < self.body + 0.5):
            return None
        if size > self.body + 1 and (bold or not self.numbered):
            return 1
        return (4 if self.numbered else 2) if bold and len(group) == 1 else None

    def _kind(self, group: list[Line], text: str) -> Kind:
        if _CAPTION.match(text):
            return "caption"
        blocks = self.outline.blocks
        words = sum(word.isalpha() and len(word) > 1 for word in text.split())
        if text[0] == "^" or words < len(text.split()) / 2:
            return "aside"
        opens_abstract = self.outline.section == "Abstract" and (not blocks or blocks[-1].section != "Abstract")
        if abs(group[0].size - self.body) > 0.5 and not opens_abstract and (blocks or len(group) < 4):
            return "aside"
        return "text" if words > 3 or text[-1] in ".:" else "aside"

    def _add_prose(self, group: list[Line], text: str, page: int) -> None:
        outline, blocks = self.outline, self.outline.blocks
        if self.unfinished is not None and not group[0].words[0].bold and text[0] not in "•◦":
            joined = self.layout.join([blocks[self.unfinished].text, text])
            blocks[self.unfinished] = blocks[self.unfinished].model_copy(update={"text": joined})
            self.unfinished = None if _is_finished(joined) or len(joined) > 5_000 else self.unfinished
            return
        if outline.section is None and page == 1 and len(group) > 3:
            outline.enter("Abstract", 1)  # one that has no heading
        run_in = " ".join(word.text for word in takewhile(lambda word: word.bold, group[0].words))
        if 2 < len(run_in) < len(group[0].text) and run_in[0].isupper() and text[len(run_in) + 1].isupper():
            outline.enter(run_in.rstrip(".:"), 5)
            text = text[len(run_in) + 1 :]
        outline.add("text", text, page=page)
        self.unfinished = None if _is_finished(text) else len(blocks) - 1

    def _add_references(self, group: list[Line], page: int) -> None:
        """An entry starts at a number, or where a line hangs out to the left."""
        margin, entries = min(line.left for line in group), 0
        hanging = any(line.left > margin + 3 for line in group)
        numbers = [entries := entries + (hanging and line.left < margin + 3) for line in group]
        for _, lines in groupby(zip(numbers, group, strict=True), key=lambda pair: pair[0]):
            self.outline.add("reference", self.layout.join(line.text for _, line in lines), page=page)


def _near(groups: list[list[Line]], caption: list[Line], indexes: Iterator[int]) -> list[int]:
    """As many of the groups as follow on from the caption, and from each other, with no wide gap."""
    near, lines = [], list(caption)
    for index in indexes:
        if _distance(lines, groups[index]) > 4 * caption[0].size or len(near) > 200:
            break
        near.append(index)
        lines += groups[index]
    return near


def _distance(one: list[Line], other: list[Line]) -> float:
    a, b = [line.y for line in one], [line.y for line in other]
    apart = min(line.left for line in other) > max(line.right for line in one) + 150
    return 1e9 if apart else max(min(a) - max(b), min(b) - max(a), 0)


def _is_finished(text: str) -> bool:
    return bool(re.search(r"[.?!:][”’\")]*(\^\S+)?$", text[-20:]))


def _letters(text: str) -> str:
    return re.sub(r"\W", "", text.casefold())
