"""Finds the files in which a name is written, through the index."""

from nightdesk.code.index.index import File, Snapshot
from nightdesk.code.index.terms import terms_of

_ROLE_ORDER = ("source", "test", "example", "config", "docs", "vendored")


def files_mentioning(index: Snapshot, name: str) -> list[File]:
    """The files that may hold a name. Source comes first, then tests."""
    terms = terms_of(name.strip("#$?!=~"))
    if not terms:
        return []
    found = [file for file, _ in index.postings(terms[-1])]  # the last term is the whole name
    return sorted(found, key=lambda file: (_ROLE_ORDER.index(file.role), file.path))
