"""One line of the queue file: how an item is read and written."""

import re
import sys
from dataclasses import dataclass, replace
from decimal import Decimal

from nightdesk.money import dollars
from nightdesk.secrets import scrub
from nightdesk.text import inline, one_line, printable

MODES = ("quick", "standard", "deep")
MAX_QUESTION = 500
MAX_REASON = 100
EXAMPLE = '- [ ] --standard "your question"'

INVISIBLE = "\u200b\u200c\u200d\u200e\u200f\u2060\ufeff"
BLANK = " \t\u00a0\u202f\u3000" + INVISIBLE
ESCAPED = "<!-- escaped -->"
"""Marks a line whose question is spelled with `&#N;` because the file's encoding cannot hold it."""

_GAP = f"[{BLANK}]*+"
_QUOTES = '"“”„‟'
_LIST_MARKER = re.compile(r"[-*+]|[0-9]{1,9}[.)]")
_BOX = re.compile(rf"(?:{_LIST_MARKER.pattern}){_GAP}\[{_GAP}([^\]]?){_GAP}\]{_GAP}")
_MODE = re.compile(rf"(?:[-\u2010-\u2015\u2212]{_GAP}){{1,2}}([^\s{_QUOTES}]*){_GAP}")
_ARROW = re.compile(rf"[{_QUOTES}]{_GAP}(?:→|->){_GAP}")
_OUTCOME = re.compile(rf"[^{_QUOTES}]*+..*?{_ARROW.pattern}")
"""An arrow after a quote that is not the opening one."""
_COST = re.compile(r"\(\$([0-9]{1,9}(?:\.[0-9]{1,9})?)\)$")
_NOTE = re.compile(rf"[{_QUOTES})]{_GAP}(?=<!--|%%)")
_JOB = re.compile(rf"^{_GAP}(code|paper):(?!:){_GAP}", re.IGNORECASE)
_LINE_BREAKS = re.compile("\r\n|[\0\n\r\v\f\x1c-\x1e\x85\u2028\u2029]")
_WITHOUT_INVISIBLE = dict.fromkeys(map(ord, INVISIBLE))

Identity = tuple[str, str]
"""An item's mode and question, by which it is found again wherever its line has moved."""


class NotAnItem(ValueError):
    """Why a line is skipped."""


@dataclass(frozen=True)
class QueueItem:
    mode: str
    question: str
    line: int = 0
    marker: str = " "
    outcome: str = ""
    """The report's path, or why it failed."""
    cost: Decimal | None = None
    note: str = ""
    """The user's comments at the end of the line, which move with it."""
    line_count: int = 1
    """More than one if its question is wrapped."""

    @property
    def identity(self) -> Identity:
        return self.mode, self.question

    @property
    def job(self) -> str:
        """`code` or `paper` if the question starts with that word and a colon, else `web`."""
        return match[1].lower() if (match := _JOB.match(self.question)) else "web"

    @property
    def subject(self) -> str:
        """The question without its job."""
        return _JOB.sub("", self.question)

    @property
    def label(self) -> str:
        return f"{self.mode} “{one_line(self.question, 100)}”"

    def completed(self, report: str, cost: Decimal) -> "QueueItem":
        return replace(self, marker="x", outcome=report, cost=cost)

    def failed(self, message: str, cost: Decimal) -> "QueueItem":
        return replace(self, marker="!", outcome=short_reason(message), cost=cost)

    def queued(self) -> "QueueItem":
        return replace(self, marker=" ", outcome="", cost=None)


def visible(text: str) -> str:
    """The text without invisible characters and outer space, for reading structure from."""
    return text.translate(_WITHOUT_INVISIBLE).strip()


def starts_like_item(text: str) -> bool:
    return bool(_BOX.match(text.lstrip(BLANK)))


def may_go_on(text: str) -> bool:
    """Whether this is an item whose question has no closing quote, so that the next line may hold more of it."""
    box = _BOX.match(text.lstrip(BLANK))
    if not box:
        return False
    rest = text.lstrip(BLANK)[box.end() :].rstrip(BLANK)
    if flag := _MODE.match(rest):
        rest = rest[flag.end() :]
    question = _split_outcome(rest, finished=bool(box[1]))[0]
    if not question.startswith(tuple(_QUOTES)):
        return True
    return sum(map(question.count, _QUOTES)) == 1 or not question.endswith(tuple(_QUOTES))


def split_note(text: str) -> tuple[str, str]:
    """An item's line, and the comments after it. `<!--` or `%%` within the question's quotes belongs to it."""
    trimmed = text.rstrip(BLANK)
    if ("<!--" not in text and "%%" not in text) or trimmed.endswith(tuple(_QUOTES)):
        return text, ""
    ends = [match.end() for match in _NOTE.finditer(text)]
    if _COST.search(trimmed) and _OUTCOME.match(text) and (not ends or _ARROW.search(text, ends[-1])):
        return text, ""
    if ends:
        return text[: ends[-1]], text[ends[-1] :]
    for start, end in (("<!--", "-->"), ("%%", "%%")):  # after a question that has no quotes
        if trimmed.endswith(end) and start in text:
            return text[: text.index(start)], text[text.index(start) :]
    return text, ""


def read_item(text: str, line: int, note: str = "") -> QueueItem:
    """Read a line of any section, whatever its marker. Raises NotAnItem."""
    text = text.lstrip(INVISIBLE).rstrip(BLANK)
    if text[:1].isspace():
        raise NotAnItem("it is indented; start it at column 1")
    if not _LIST_MARKER.match(text):
        raise NotAnItem(f"it has no list marker; write {EXAMPLE}")
    if not (box := _BOX.match(text)):
        raise NotAnItem(f"it has no checkbox; write {EXAMPLE}")
    if not (flag := _MODE.match(text, box.end())):
        raise NotAnItem("it has no mode; put --quick, --standard or --deep before the question")
    mode = visible(flag[1])
    if not mode.isascii() or mode.lower() not in MODES:
        raise NotAnItem(f"invalid mode --{one_line(mode, 30)}; the modes are --quick, --standard and --deep")
    if (second := _MODE.match(text, flag.end())) and second[1].lower() in MODES:
        raise NotAnItem("it has two modes; keep one")
    question, outcome, cost = _split_outcome(text[flag.end() :], finished=bool(box[1]))
    if len(question) > 1 and question[0] in _QUOTES and question[-1] in _QUOTES:
        question = question[1:-1]
    before, escaped, after = note.partition(ESCAPED)
    if escaped and "<!--" not in before.rpartition("-->")[2]:  # inside the user's comment, it is the user's
        question = re.sub(r"&#([0-9]{1,7});", lambda match: chr(min(int(match[1]), sys.maxunicode)), question)
        note = (before + after).strip(BLANK)
        if note and not note.startswith(("<!--", "%%")):  # only a comment can begin a note
            note = f"<!-- --> {note}"
    return QueueItem(mode.lower(), clean_question(question), line, box[1] or " ", outcome, cost, note.strip(BLANK))


def _split_outcome(text: str, finished: bool) -> tuple[str, str, Decimal | None]:
    """Split a line's question from its outcome and cost. A waiting line has them too if it was moved back by hand."""
    cost, arrows = _COST.search(text), list(_ARROW.finditer(text))
    if not arrows or not (cost or finished):
        return text, "", None
    outcome = text[arrows[-1].end() : cost.start() if cost else None].strip()
    return text[: arrows[-1].start() + 1], outcome, Decimal(cost[1]) if cost else None


def clean_question(written: str) -> str:
    if not written:
        raise NotAnItem("the question is empty")
    question = _LINE_BREAKS.sub(" ", written).strip().encode(errors="replace").decode()
    if not visible(printable(question)):
        raise NotAnItem("the question is only whitespace")
    if _JOB.fullmatch(question):
        raise NotAnItem(f"the question is empty after {question}")
    if len(question) > MAX_QUESTION:
        raise NotAnItem(f"the question is {len(question):,} characters long; shorten it to {MAX_QUESTION}")
    return question


def short_reason(message: str) -> str:
    """A failure's last line, without keys, as text that cannot be taken for Markdown or for the line's structure."""
    last_line = (printable(scrub(message)).strip().splitlines() or ["failed"])[-1]
    escaped = inline(re.sub(f"[{_QUOTES}`]", "'", last_line))
    return one_line(escaped.replace("-->", "--&gt;").replace("%%", "&#37;&#37;"), MAX_REASON)


def write_item(item: QueueItem, encoding: str = "utf-8") -> str:
    question, note = item.question, item.note
    if not can_hold(encoding, question):
        question, note = fitted(question.replace("&", "&#38;"), "ascii"), f"{ESCAPED} {note}".strip()
    parts = [f'- [{item.marker}] --{item.mode} "{question}"']
    if item.outcome:
        outcome = item.outcome if can_hold(encoding, item.outcome) else fitted(item.outcome, "ascii")
        parts += ["→" if encoding.startswith("utf") else "->", outcome]
    if item.cost is not None:
        parts.append(f"({dollars(item.cost)})")
    return fitted(" ".join([*parts, note] if note else parts), encoding)


def as_typed(text: str, encoding: str) -> str:
    """Return a line as its writer meant it, in a file that mixes encodings.

    Such a file is decoded in one older encoding, which garbles the lines that another program added in UTF-8.
    """
    if encoding.startswith("utf") or text.isascii():
        return text
    try:
        return text.encode(encoding).decode()
    except UnicodeDecodeError:
        # Latin-1 only stands in for Windows-1252, where that cannot give the same bytes back.
        return text.encode(encoding).decode("cp1252", errors="replace") if encoding == "latin-1" else text


def can_hold(encoding: str, text: str) -> bool:
    return as_typed(fitted(text, encoding), encoding) == text


def fitted(text: str, encoding: str) -> str:
    """Characters that the encoding lacks become `&#N;`, which Markdown shows as the character."""
    return text.encode(encoding, errors="xmlcharrefreplace").decode(encoding)
