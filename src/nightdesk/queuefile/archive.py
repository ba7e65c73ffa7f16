"""Moves the queue's Completed lines to `reports/queue-archive.md`."""

from pathlib import Path

from nightdesk.decoding import Decoded, decode
from nightdesk.errors import InputError
from nightdesk.queuefile.edits import edited, newline_of
from nightdesk.queuefile.file import edit_queue
from nightdesk.queuefile.lines import QueueItem, as_typed, can_hold, write_item
from nightdesk.queuefile.parser import COMPLETED, Queue
from nightdesk.settings.project import Project
from nightdesk.storage.files import edit_file

MAX_QUEUE_BYTES = 16 * 2**20
"""Far above what is read, because archiving is the cure for a queue file that is too large."""

_NEW_ARCHIVE = "# Research Queue Archive\n\n"


def archive_path(project: Project) -> Path:
    return project.queue_path.with_name("queue-archive.md")


def archive_completed(project: Project) -> list[QueueItem]:
    """The archive is written first and never takes a line twice, so a crash between the two files loses nothing."""
    moved: list[QueueItem] = []

    def move(file: Decoded, queue: Queue) -> bytes:
        moved[:] = queue.items(COMPLETED)
        lines = [(item, _as_written(item, file, queue)) for item in moved]
        if lines:
            edit_file(project, archive_path(project), lambda data: _appended(data, lines, archive_path(project)))
        return edited(file, queue, remove=moved)

    if project.queue_path.exists():
        if project.queue_path.stat().st_size > MAX_QUEUE_BYTES:
            raise InputError(f"{project.queue_path} is larger than 16 MB. Move its completed lines out in an editor.")
        edit_queue(project, move)
    return moved


def _as_written(item: QueueItem, file: Decoded, queue: Queue) -> str:
    line = queue.lines[item.line - 1]
    return as_typed(line.raw.rstrip("\r\n"), file.encoding).removesuffix(line.open_comment)


def _appended(data: bytes, lines: list[tuple[QueueItem, str]], path: Path) -> bytes:
    archive = decode(data or _NEW_ARCHIVE.encode(), path)
    newline = newline_of(archive.text)
    held = set(archive.text.replace("\r", "\n").split("\n"))
    texts = [text if can_hold(archive.encoding, text) else write_item(item, archive.encoding) for item, text in lines]
    new = "".join(text + newline for text in texts if text not in held)
    gap = newline if new and not archive.text.endswith(("\r", "\n")) else ""
    return archive.encode(archive.text + gap + new)
