"""`nightdesk locate`: ranked code passages, with no model and no Prefect."""

import logging
import sys
from functools import partial
from pathlib import Path
from typing import NamedTuple

import click

from nightdesk.cli.output import columns, common_options, current_root, given_path, show
from nightdesk.cli.progress import progress
from nightdesk.code.index.contents import cell_at
from nightdesk.code.index.index import CodeIndex, Snapshot
from nightdesk.code.index.ranking import rank
from nightdesk.code.index.repository import Repository
from nightdesk.decoding import decode_text
from nightdesk.errors import InputError
from nightdesk.settings.places import home_dir
from nightdesk.text import one_line

log = logging.getLogger(__name__)

_MOST_NAMED = 10
_REPO = "A folder, a git URL or a link from your browser. Repeat it for several. Default: the project."


class Located(NamedTuple):
    path: str
    start: int
    end: int
    symbol: str | None
    score: float
    cell: int | None
    """In a notebook, whose lines are counted over its cells alone."""
    repo: str | None
    """The repository's name, if there are several."""


@click.command()
@click.argument("question")
@click.option("--repo", "repos", metavar="PATH_OR_GIT_URL", multiple=True, help=_REPO)
@click.option("-k", "limit", type=click.IntRange(min=1), default=10, show_default=True, help="Passages a question.")
@common_options
def locate(question: str, repos: tuple[str, ...], limit: int) -> None:
    """Rank code passages for QUESTION, with no model. A name alone gives its definition first.

    With `-`, read one question a line from stdin.
    """
    if not question.strip():
        raise InputError('The question is empty. Try: nightdesk locate "Where are routes registered?"')
    roots = [_folder(repo) for repo in repos if repo] or [current_root()]
    indexes = [_open(root, is_one_of_several=len(roots) > 1) for root in dict.fromkeys(roots)]
    is_batch = question == "-"
    lines = decode_text(sys.stdin.buffer.read(), "Standard input").splitlines() if is_batch else [question]
    for asked in filter(None, map(str.strip, lines)):
        found = [each for index in indexes for each in index.use(partial(_located, question=asked, limit=limit))]
        found = sorted(found, key=lambda each: -each.score)[:limit]
        table = columns([_row(each) for each in found]) or "Nothing in the repository matches."
        show({"question": asked, "passages": list(map(_entry, found))}, f"{asked}\n{table}\n" if is_batch else table)


def _folder(written: str) -> Path:
    if not given_path(written).exists():
        from nightdesk.code.index.clone import checkout, is_git_url

        if is_git_url(written):
            return checkout(written, home_dir())
    return given_path(written)


def _open(root: Path, *, is_one_of_several: bool) -> CodeIndex:
    """Bring a repository's index up to date, and name what is not in it."""
    index = CodeIndex(Repository(root, home_dir(), root.resolve().name if is_one_of_several else None), home_dir())
    with progress("Indexing the repository"):
        unread = list(index.use(Snapshot.unread).items())
    for path, reason in unread[:_MOST_NAMED]:
        log.warning("%s was not read: %s.", one_line(path), reason)
    if len(unread) > _MOST_NAMED:
        log.warning("%d more files were not read.", len(unread) - _MOST_NAMED)
    return index


def _located(index: Snapshot, question: str, limit: int) -> list[Located]:
    found = []
    for file, (start, end, owner), score in rank(index, question, limit):
        symbol, cell = owner.symbol if owner else None, cell_at(file.path, index.lines(file.path), start)
        found.append(Located(file.path, start, end, symbol, round(score, 3), cell, index.repository.name))
    return found


def _entry(found: Located) -> dict[str, object]:
    return {key: value for key, value in found._asdict().items() if value is not None or key == "symbol"}


def _row(found: Located) -> tuple[str, str, str]:
    path = f"{found.repo}/{found.path}" if found.repo else found.path
    place = f"{path}, cell {found.cell}" if found.cell else f"{path}:{found.start}-{found.end}"
    return f"{found.score:5.2f}", place, found.symbol or ""
