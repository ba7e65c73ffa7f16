"""Reads the queue file's text: its budget, sections and items, and what to warn of."""

import re
from dataclasses import dataclass, field, replace
from decimal import Decimal

from nightdesk.decoding import Decoded
from nightdesk.queuefile.budget import BudgetLine, read_budget_line
from nightdesk.queuefile.lines import BLANK, NotAnItem, QueueItem, may_go_on, read_item, starts_like_item, visible
from nightdesk.queuefile.markdown import Notice, QueueLine, read_lines

QUEUED, COMPLETED, FAILED = "Queued", "Completed", "Failed"

_HEADING = re.compile(r"(#{1,6})(?:\s|$|(?=queued|completed|failed))", re.IGNORECASE)
_SECTION_NAME = re.compile(r"[\W_]*+(queued|completed|failed)(?![^\W_])", re.IGNORECASE)
_NEW_BLOCK = re.compile(r"(?:[-*+]|\d{1,9}[.)])(?:\s|$)|[>|]")
_MOST_WRAPPED_LINES = 100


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
    budget_line: BudgetLine = field(default_factory=BudgetLine)
    warnings: list[Notice] = field(default_factory=list)
    open_ends: set[int] = field(default_factory=set)
    """The lines that end an item with no closing quote. Text right below one would join its question."""

    @property
    def budget(self) -> Decimal | None:
        return self.budget_line.amount

    def items(self, section: str = QUEUED) -> list[QueueItem]:
        return self.sections[section].items if section in self.sections else []

    def find(self, wanted: QueueItem) -> QueueItem | None:
        """The first waiting item that asks the same, wherever it now stands."""
        return next((item for item in self.items() if item.identity == wanted.identity), None)

    def warn(self, line: QueueLine, message: str) -> None:
        self.warnings.append(Notice(line.number, message))


def parse_queue(file: Decoded) -> Queue:
    lines, warnings = read_lines(file)
    queue = Queue(lines, warnings=warnings)
    queue.budget_line = read_budget_line(lines, outside_sections=_find_sections(queue))
    queue.warnings += queue.budget_line.warnings
    for name, section in queue.sections.items():
        _read_items(queue, name, section)
    queue.warnings.sort()
    return queue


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
            section = None
            if level:
                under_other_heading = level > 1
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


def _read_items(queue: Queue, name: str, section: QueueSection) -> None:
    position = 0
    while position < len(section.lines):
        line = section.lines[position]
        lines = [line]
        if name == QUEUED and may_go_on(line.text):
            lines = _item_lines(section.lines, position)
            if may_go_on(_joined(lines)):
                queue.open_ends.add(lines[-1].number)
        position += len(lines)
        if line.is_filler or not visible(line.text) or _heading(line)[0]:
            continue
        try:
            section.items.append(_in_its_place(_read_wrapped(lines), name))
        except NotAnItem as reason:
            is_unticked = starts_like_item(line.text) and "[ ]" in visible(line.text)[:15]
            if name == QUEUED or is_unticked:  # elsewhere the user may write anything
                queue.warn(line, f"Skipped: {reason}.")


def _item_lines(lines: list[QueueLine], start: int) -> list[QueueLine]:
    """The line at `start`, and those below onto which its question is wrapped."""
    taken = [lines[start]]
    for below in lines[start + 1 : start + _MOST_WRAPPED_LINES]:
        if not (is_plain_text(below) and may_go_on(_joined(taken))):
            break
        taken.append(below)
    return taken


def is_plain_text(line: QueueLine) -> bool:
    """Whether the line begins nothing of its own, so that Markdown shows it as more of an item above it."""
    text = visible(line.text)
    if not text or line.is_filler:
        return False
    return not (starts_like_item(text) or _NEW_BLOCK.match(text) or _heading(line)[0])


def _joined(lines: list[QueueLine]) -> str:
    first, *rest = lines
    if not rest:
        return first.text
    return " ".join([first.text.rstrip(BLANK), *(line.text.strip(BLANK) for line in rest)])


def _read_wrapped(lines: list[QueueLine]) -> QueueItem:
    if len(lines) > 1 and any(line.has_comment for line in lines):  # moving it would lose the comment
        raise NotAnItem("it goes on in the next line, and has a comment; put it all on one")
    item = read_item(_joined(lines), lines[0].number, lines[0].note)
    return replace(item, line_count=len(lines))


def _in_its_place(item: QueueItem, section: str) -> QueueItem:
    if section != QUEUED and item.marker == " ":
        raise NotAnItem(f"it is under {section}; move it under ## Queued")
    if section == QUEUED and item.marker in "xX":
        raise NotAnItem(f"it is already ticked [{item.marker}]; clear the box to run it, or move it to Completed")
    if section == QUEUED and item.marker != " ":
        raise NotAnItem(f"it has the marker [{item.marker}]; a waiting item has [ ]")
    return item
