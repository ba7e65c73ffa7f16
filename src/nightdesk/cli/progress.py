"""Shows that a command is at work during a wait."""

import logging
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from nightdesk.text import one_line

if TYPE_CHECKING:
    from rich.status import Status

log = logging.getLogger(__name__)

PATIENCE_SECONDS = 2


@contextmanager
def progress(what: str) -> Iterator[None]:
    """For work that logs nothing: a spinner on a terminal, and elsewhere one line if the wait is long."""
    timer = threading.Timer(PATIENCE_SECONDS, log.info, ["%s", what], {"extra": {"progress": True}})
    timer.daemon = True
    try:
        with spinner(what):
            timer.start()
            yield
    finally:
        timer.cancel()


@contextmanager
def spinner(what: str) -> Iterator[None]:
    """On a terminal, each line of progress replaces the last, beside a spinner."""
    if not sys.stderr.isatty():
        yield
        return
    from rich.console import Console

    handler = logging.getLogger("nightdesk").handlers[0]
    with Console(stderr=True).status(what) as status:
        diversion = _IntoStatus(status)
        handler.addFilter(diversion)
        try:
            yield
        finally:
            handler.removeFilter(diversion)


class _IntoStatus(logging.Filter):
    """Takes the lines of progress out of the log, and shows them beside the spinner."""

    def __init__(self, status: "Status") -> None:
        super().__init__()
        self._status = status

    def filter(self, record: logging.LogRecord) -> bool:
        from rich.text import Text

        is_progress = getattr(record, "progress", False)
        if is_progress:
            self._status.update(Text(one_line(record.getMessage())))
        return not is_progress
