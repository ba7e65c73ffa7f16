"""Changes to a queue file's bytes. Each adds and removes whole lines, and leaves every other byte as it was."""

import re
from collections.abc import Sequence

from nightdesk.decoding import Decoded
from nightdesk.queuefile.lines import QueueItem, fitted, write_item
from nightdesk.queuefile.parser import Queue, is_plain_text


def edited(
    file: Decoded, queue: Queue, *, remove: Sequence[QueueItem] = (), add: Sequence[QueueItem] = (), to: str = ""
) -> bytes:
    """The file without the lines of `remove`, and with `add` at the end of the section `to`, made if it is missing."""
    raws = [line.raw for line in queue.lines]
    newline = newline_of(file.text)
    for item in remove:
        first = item.line - 1
        raws[first : first + item.line_count] = [""] * item.line_count
        raws[first] = _left_behind(queue, item, file.encoding)
    if not add:
        return file.encode("".join(raws))
    new = [write_item(item, file.encoding) for item in add]
    if section := queue.sections.get(to):
        position = next((line for line in reversed(section.lines) if not line.is_filler), section.heading).number
    else:
        position = len(raws)
        new = ["", f"## {to}", *new] if raws and raws[-1].strip() else [f"## {to}", *new]
    above = "".join(raws[:position])
    if above and not _line_end(above):
        above += newline
    return file.encode(above + "".join(text + newline for text in new) + "".join(raws[position:]))


def newline_of(text: str) -> str:
    return first[0] if (first := re.search(r"\r\n|\r|\n", text)) else "\n"


def _left_behind(queue: Queue, item: QueueItem, encoding: str) -> str:
    """Return what must stand in place of a removed item, which is usually nothing.

    If the line opened a comment, that opening stays. If the line below could join the one above, a blank line
    stays.
    """
    above, line = queue.lines[item.line - 2 : item.line]  # at least a heading is above an item
    if line.open_comment:
        return fitted(line.open_comment, encoding) + _line_end(line.raw)
    after = item.line - 1 + item.line_count
    if after == len(queue.lines):
        return ""
    below = queue.lines[after]
    is_split_crlf = above.raw.endswith("\r") and below.raw == "\n"
    if is_split_crlf or (above.number in queue.open_ends and is_plain_text(below)):
        return _line_end(above.raw)  # any other could join a CR above it, as one line end
    return ""


def _line_end(text: str) -> str:
    for ending in ("\r\n", "\r", "\n"):
        if text.endswith(ending):
            return ending
    return ""
