"""Splits the queue file into lines, and hides what Markdown does not show as text: comments and code fences."""

import re
from dataclasses import dataclass

from nightdesk.decoding import Decoded
from nightdesk.queuefile.lines import as_typed, split_note, starts_like_item, visible

_COMMENT_ENDS = {"<!--": "-->", "%%": "%%"}
"""HTML's comments, and Obsidian's."""

_COMMENT_START = re.compile("|".join(_COMMENT_ENDS))
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_FENCE = re.compile(r"`{3,}+(?=[^`]*$)|~{3,}+")
_RULE = re.compile(r"[-*_=\s]*")


@dataclass(frozen=True)
class QueueLine:
    number: int
    raw: str
    """As in the file, with its line end."""
    text: str
    """Without comments. Empty inside a code fence."""
    note: str = ""
    """The comments at the end of an item's line."""
    open_comment: str = ""
    """The start of a comment that goes on below."""
    ends_comment: bool = False
    """It closes a comment from above. As in Markdown, it is then no heading, so a section never ends in a comment."""
    is_fenced: bool = False

    @property
    def is_filler(self) -> bool:
        """Blank, or a rule."""
        return bool(_RULE.fullmatch(visible(self.raw)))

    @property
    def has_comment(self) -> bool:
        return self.ends_comment or bool(_COMMENT_START.search(self.raw))


@dataclass(frozen=True, order=True)
class Notice:
    line: int
    message: str


def read_lines(file: Decoded) -> tuple[list[QueueLine], list[Notice]]:
    """The lines, and warnings. A comment or fence that is never closed hides nothing, so no item vanishes."""
    raws = _LINE.findall(file.text)
    texts = [as_typed(raw.rstrip("\r\n"), file.encoding) for raw in raws]
    last_comment_end = {start: _last_line_to_close(start, texts) for start in _COMMENT_ENDS}
    longest_fence_below = _longest_closing_fences(texts)
    lines: list[QueueLine] = []
    warnings: list[Notice] = []
    comment = fence = ""
    for number, (raw, text) in enumerate(zip(raws, texts, strict=True), 1):
        if fence:
            lines.append(QueueLine(number, raw, "", is_fenced=True))
            if _closing_fence(text).startswith(fence):
                fence = ""
        elif comment and not _closes_comment(comment, text):
            lines.append(QueueLine(number, raw, ""))
        elif not comment and (opening := _FENCE.match(visible(text))):
            lines.append(QueueLine(number, raw, "", is_fenced=True))
            if longest_fence_below[number][opening[0][0]] >= len(opening[0]):
                fence = opening[0]
            else:
                warnings.append(Notice(number, _never_closed("code fence", opening[0][:10])))
        else:
            line = _read_line(number, raw, text, comment)
            lines.append(line)
            comment = next((start for start in _COMMENT_ENDS if line.open_comment.startswith(start)), "")
            if comment and number >= last_comment_end[comment]:
                warnings.append(Notice(number, _never_closed("comment", _COMMENT_ENDS[comment])))
                comment = ""
    return lines, warnings


def _never_closed(what: str, end: str) -> str:
    return f"This {what} is never closed, so the lines below it count. End it with {end}."


def _read_line(number: int, raw: str, text: str, comment: str) -> QueueLine:
    """`comment` is the opening mark of the comment that this line closes, if it does."""
    if not comment and starts_like_item(text):
        text, note = split_note(text)
        _, opened = _without_comments(note)
        return QueueLine(number, raw, text, note.removesuffix(opened), opened)
    text, opened = _without_comments(comment + text)
    return QueueLine(number, raw, text, open_comment=opened, ends_comment=bool(comment))


def _without_comments(text: str) -> tuple[str, str]:
    """The text outside comments, and the comment left open at its end."""
    kept, position = [], 0
    while start := _COMMENT_START.search(text, position):
        kept.append(text[position : start.start()])
        end_mark = _COMMENT_ENDS[start[0]]
        end = text.find(end_mark, start.start() + 2)
        if end < 0:
            return " ".join(kept), text[start.start() :]
        position = end + len(end_mark)
    return " ".join([*kept, text[position:]]), ""


def _last_line_to_close(comment: str, texts: list[str]) -> int:
    return max((number for number, text in enumerate(texts, 1) if _closes_comment(comment, text)), default=0)


def _closes_comment(comment: str, text: str) -> bool:
    """Whether the line ends a comment from above. A mark in an item's question or in its own comment does not."""
    end_mark = _COMMENT_ENDS[comment]
    if end_mark not in text or not starts_like_item(text):
        return end_mark in text
    item, note = split_note(text)
    after_question = item.rpartition('"')[2]
    if comment == "<!--":
        return end_mark in after_question.partition(comment)[0]
    return end_mark in after_question or _without_comments(note)[1].startswith(comment)


def _closing_fence(text: str) -> str:
    """The line's fence, if it holds nothing else."""
    fence = _FENCE.fullmatch(visible(text))
    return fence[0] if fence else ""


def _longest_closing_fences(texts: list[str]) -> list[dict[str, int]]:
    """For each line number, the length of the longest closing fence of each kind below it."""
    longest = [{"`": 0, "~": 0}]
    for text in reversed(texts):
        below = longest[-1]
        fence = _closing_fence(text)
        longest.append(below | {fence[0]: max(len(fence), below[fence[0]])} if fence else below)
    return longest[::-1]
