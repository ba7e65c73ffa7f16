"""Whether a finished result has reached the command that asked for it.

A command may be killed after its research has ended and before it prints the report's path. Asked again, it should
get that report, not pay for another.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from nightdesk.ledger.journal import Journal

_KEY = "awaits delivery"
_awaited: ContextVar[list[Journal] | None] = ContextVar("awaited results", default=None)


@contextmanager
def awaiting_delivery() -> Iterator[list[Journal]]:
    """Results that are handed over inside this stay undelivered until the list is given to `confirm_delivery`."""
    journals: list[Journal] = []
    token = _awaited.set(journals)
    try:
        yield journals
    finally:
        _awaited.reset(token)


def hand_over(journal: Journal) -> None:
    """Note that the investigation's result is on its way. If no command awaits it, that is its delivery."""
    journals = _awaited.get()
    if journals is None:
        journal.forget([_KEY])
    else:
        journal.put(_KEY, bool, True)
        journals.append(journal)


def confirm_delivery(journals: list[Journal]) -> None:
    for journal in journals:
        journal.forget([_KEY])


def is_undelivered(journal: Journal) -> bool:
    return bool(journal.get(_KEY, bool))
