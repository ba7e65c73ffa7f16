"""`nightdesk locate`: ranked code passages, with no model and no Prefect."""

import sys
from functools import partial
from pathlib import Path

import click

from nightdesk.cli.output import DIRECTORY, columns, common_options, given_path, show
from nightdesk.code.index.index import CodeIndex
from nightdesk.code.index.ranking import CodeHit, rank
from nightdesk.code.index.repository import Repository
from nightdesk.decoding import decode
from nightdesk.errors import InputError
from nightdesk.settings.places import find_root, home_dir


@click.command()
@click.argument("question")
@click.option("--repo", metavar="PATH_OR_GIT_URL", help="The repository. Default: the project.")
@click.option("-k", "limit", type=click.IntRange(min=1), default=10, show_default=True, help="Passages a question.")
@common_options
@click.pass_context
def locate(ctx: click.Context, question: str, repo: str | None, limit: int) -> None:
    """Rank code passages for QUESTION, with no model. With `-`, read one question a line from stdin."""
    if not question.strip():
        raise InputError('The question is empty. Try: nightdesk locate "Where are routes registered?"')
    root = _repository(repo) if repo else ctx.meta.get(DIRECTORY) or find_root(Path.cwd())
    index = CodeIndex(Repository(root, home_dir()), home_dir())
    many = question == "-"
    for line in decode(sys.stdin.buffer.read(), "Standard input").text.splitlines() if many else [question]:
        if asked := line.strip():
            hits = index.use(partial(rank, question=asked, limit=limit))
            table = columns([_row(hit) for hit in hits]) or "Nothing in the repository matches."
            show({"question": asked, "passages": list(map(_entry, hits))}, f"{asked}\n{table}\n" if many else table)


def _repository(written: str) -> Path:
    if not given_path(written).exists():
        from nightdesk.code.index.clone import checkout, is_git_url

        if is_git_url(written):
            return checkout(written, home_dir())
    return given_path(written)


def _entry(hit: CodeHit) -> dict[str, object]:
    start, end, owner = hit.span
    symbol = owner.symbol if owner else None
    return {"path": hit.file.path, "start": start, "end": end, "symbol": symbol, "score": round(hit.score, 3)}


def _row(hit: CodeHit) -> tuple[str, str, str]:
    start, end, owner = hit.span
    return f"{hit.score:5.2f}", f"{hit.file.path}:{start}-{end}", owner.symbol if owner else ""
