"""Finds where a name is written, through the index."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from nightdesk.code.index.index import File, Snapshot
from nightdesk.code.index.splitting import Span
from nightdesk.code.index.terms import terms_of

_ROLE_ORDER = ("source", "test", "example", "config", "docs", "vendored")


class Mention(NamedTuple):
    file: File
    span: Span
    line: int
    text: str


def files_mentioning(index: Snapshot, name: str) -> list[tuple[File, list[int]]]:
    """The files, and their spans' numbers, that may hold a name. Source comes first, then tests."""
    terms = terms_of(name)
    if not terms:
        return []
    found = []
    for file, postings in index.postings(terms[-1]):  # the last term is the whole name
        found.append((file, [posting.span for posting in postings if posting.in_text]))
    return sorted(found, key=lambda pair: (_ROLE_ORDER.index(pair[0].role), pair[0].path))


def mentions(index: Snapshot, name: str) -> Iterator[Mention]:
    """Each line that holds a name as a whole word, in its exact case."""
    for file, numbers in files_mentioning(index, name):
        yield from mentions_in(index, name, file, numbers)


def mentions_in(index: Snapshot, name: str, file: File, numbers: list[int]) -> Iterator[Mention]:
    word = re.compile(rf"(?<![\w$]){re.escape(name)}(?![\w$])")
    for number in numbers:
        span = index.span(file, number)
        for line, text in enumerate(index.lines(file.path)[span.start - 1 : span.end], span.start):
            if word.search(text):
                yield Mention(file, span, line, text)
