"""Reads the queue file's text: its budget, sections and items, and what to warn of."""

import re
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import zip_longest

from nightdesk.decoding import Decoded
from nightdesk.money import CENT, dollars, parse_dollars
from nightdesk.queuefile.lines import (
    NotAnItem,
    QueueItem,
    as_typed,
    leaves_quote_open,
    read_item,
    split_note,
    starts_like_item,
    visible,
)

QUEUED, COMPLETED, FAILED = "Queued", "Completed", "Failed"
MAX_BUDGET = Decimal(50)

_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_HEADING = re.compile(r"(#{1,6})(?:\s|$|(?=queued|completed|failed))", re.IGNORECASE)
_SECTION_NAME = re.compile(r"[\W_]*+(queued|completed|failed)(?![^\W_])", re.IGNORECASE)
_BUDGET = re.compile(r"[-*_`>\s]*+(?:daily )?budget[*_`\s]*+[:：=](.*)", re.IGNORECASE)
_AFTER_AMOUNT = re.compile(r"(?:/ ?|per |a )day$|\s#.*", re.IGNORECASE)
_RULE = re.compile(r"[-*_=\s]*")


@dataclass(frozen=True)
class QueueLine:
    number: int
    raw: str
    """As in the file, with its line end."""
    text: str
    """Without comments."""
    note: str = ""
    open_comment: str = ""
    """The start of a comment that goes on below."""
    ends_comment: bool = False
    """It closes a comment from above. As in Markdown, it is then no heading, so a section never ends in a comment."""

    @property
    def is_filler(self) -> bool:
        return bool(_RULE.fullmatch(visible(self.raw)))


@dataclass(frozen=True, order=True)
class Notice:
    line: int
    message: str


@dataclass
class QueueSection:
    heading: QueueLine
    level: int
    lines: list[QueueLine] = field(default_factory=list)
    items: list[QueueItem] = field(default_factory=list)


@dataclass
class Queue:
    lines: list[QueueLine] = field(default_factory=list)
    sections: dict[str, QueueSection] = field(default_factory=dict)
    budget: Decimal | None = None
    budget_fault: Notice | None = None
    """Why a budget line that is there cannot be used."""
    warnings: list[Notice] = field(default_factory=list)

    def items(self, section: str = QUEUED) -> list[QueueItem]:
        return self.sections[section].items if section in self.sections else []

    def find(self, wanted: QueueItem) -> QueueItem | None:
        """The first waiting item that asks the same, wherever it now stands."""
        return next((item for item in self.items() if item.identity == wanted.identity), None)

    def warn(self, line: QueueLine, message: str) -> None:
        self.warnings.append(Notice(line.number, message))


def parse_queue(file: Decoded) -> Queue:
    queue = Queue()
    _read_lines(queue, file)
    outside = _find_sections(queue)
    _read_budget(queue, outside)
    for name, section in queue.sections.items():
        _read_items(queue, name, section)
    queue.warnings.sort()
    return queue


def _read_lines(queue: Queue, file: Decoded) -> None:
    raws = _LINE.findall(file.text)
    texts = [as_typed(raw.rstrip("\r\n"), file.encoding) for raw in raws]
    last_close = max((number for number, text in enumerate(texts, 1) if _closes_comment(text)), default=0)
    in_comment = False
    for number, (raw, text) in enumerate(zip(raws, texts, strict=True), 1):
        if not in_comment and starts_like_item(text):
            text, note = split_note(text)
            _, opened = _without_comments(note)
            line = QueueLine(number, raw, text, note.removesuffix(opened), opened)
        elif in_comment and not _closes_comment(text):
            line, opened = QueueLine(number, raw, ""), "<!--"
        else:
            text, opened = _without_comments("<!--" + text if in_comment else text)
            line = QueueLine(number, raw, text, open_comment=opened, ends_comment=in_comment)
        queue.lines.append(line)
        in_comment = bool(opened) and number < last_close
        if opened and not in_comment:
            queue.warn(line, "This comment is never closed, so the lines below it count. End it with -->.")


def _closes_comment(text: str) -> bool:
    """Whether the line ends a comment from above. A `-->` in an item's question or own comment does not."""
    if "-->" in text and starts_like_item(text):
        return "-->" in split_note(text)[0].rpartition('"')[2].partition("<!--")[0]
    return "-->" in text


def _without_comments(text: str) -> tuple[str, str]:
    """The text outside comments, and the comment left open at its end."""
    kept, position = [], 0
    while (start := text.find("<!--", position)) >= 0:
        kept.append(text[position:start])
        if (end := text.find("-->", start + 2)) < 0:
            return " ".join(kept), text[start:]
        position = end + 3
    return " ".join([*kept, text[position:]]), ""


def _heading(line: QueueLine) -> tuple[int, str]:
    """A heading's level, 0 for any other line, and the section that it names, if any."""
    if "#" not in line.text or line.ends_comment or not (heading := _HEADING.match(text := visible(line.text))):
        return 0, ""
    level, name = len(heading[1]), _SECTION_NAME.match(text)
    return level, name[1].capitalize() if name and level > 1 else ""


def _find_sections(queue: Queue) -> list[QueueLine]:
    """Gives each section its lines, and returns the lines outside them."""
    headings = [_heading(line) for line in queue.lines]
    proper = {name for level, name in headings if level == 2}
    has_queued = any(name == QUEUED for _, name in headings)  # if not, `## Queue` or `## To do` was meant to be it
    outside: list[QueueLine] = []
    section, under_other_heading = None, False
    for line, (level, name) in zip(queue.lines, headings, strict=True):
        is_subheading = level > 2 and name in proper and (under_other_heading or (section and level > section.level))
        if name and not is_subheading:
            section = _open_section(queue, line, level, name)
        elif section and not 0 < level <= section.level:
            section.lines.append(line)
        else:
            section, under_other_heading = None, level > 1 if level else under_other_heading
            outside.append(line)
            if starts_like_item(line.text) and not (under_other_heading and has_queued):
                queue.warn(line, "Skipped: it is outside the sections; move it under ## Queued.")
    return outside


def _open_section(queue: Queue, line: QueueLine, level: int, name: str) -> QueueSection:
    section = QueueSection(line, level)
    first = queue.sections.setdefault(name, section)
    if first is not section:
        queue.warn(line, f"A second {name} section is ignored; the one at line {first.heading.number} counts.")
    elif level != 2:
        queue.warn(line, f"The {name} heading has {'#' * level}; write it as ## {name}.")
    return section


def _read_budget(queue: Queue, outside: list[QueueLine]) -> None:
    found = [(line, match[1]) for line in outside if (match := _BUDGET.match(visible(line.text)))]
    if not found:
        if misplaced := next((line for line in queue.lines if _BUDGET.match(visible(line.text))), None):
            queue.budget_fault = Notice(misplaced.number, "The budget is inside a section. Move it to the top.")
        return
    (first, written), *others = found
    for line, _ in others:
        queue.warn(line, f"A second budget is ignored; the one at line {first.number} counts.")
    try:
        amount = parse_dollars(_AFTER_AMOUNT.sub("", written.strip()).replace("\\$", "$").strip("*_`\"'“” \t"))
    except ValueError as error:
        queue.budget_fault = Notice(first.number, f"The budget {error}.")
        return
    if CENT <= amount <= MAX_BUDGET:
        queue.budget = amount
    else:
        allowed = f"{dollars(CENT)} to {dollars(MAX_BUDGET)}"
        queue.budget_fault = Notice(first.number, f"The budget ${amount} is out of range. Write one from {allowed}.")


def _read_items(queue: Queue, name: str, section: QueueSection) -> None:
    for line, below in zip_longest(section.lines, section.lines[1:]):
        if line.is_filler or not visible(line.text) or _heading(line)[0]:
            continue
        try:
            item = _in_its_place(read_item(line.text, line.number, line.note), name)
            if name == QUEUED and below and is_wrapped(line.text, below.text):
                raise NotAnItem("its question goes on in the next line; put it all on one")
            section.items.append(item)
        except NotAnItem as reason:
            if name == QUEUED or visible(line.text).startswith("- [ ]"):  # elsewhere the user may write anything
                queue.warn(line, f"Skipped: {reason}.")


def is_wrapped(text: str, below: str) -> bool:
    """Whether an item's question goes on in the line below. Half a question must not be paid for."""
    return leaves_quote_open(text) and not (_RULE.fullmatch(visible(below)) or visible(below).startswith(("-", "#")))


def _in_its_place(item: QueueItem, section: str) -> QueueItem:
    if section != QUEUED and item.marker == " ":
        raise NotAnItem(f"it is under {section}; move it under ## Queued")
    if section == QUEUED and item.marker in "xX":
        raise NotAnItem(f"it is already ticked [{item.marker}]; clear the box to run it, or move it to Completed")
    if section == QUEUED and item.marker != " ":
        raise NotAnItem(f"it has the marker [{item.marker}]; a waiting item has [ ]")
    return item
