"""Highlighted code."""

from functools import lru_cache
from itertools import groupby
from pathlib import PurePosixPath

from markupsafe import Markup, escape
from pygments.lexer import Lexer
from pygments.lexers import get_lexer_by_name, get_lexer_for_filename
from pygments.token import Comment, Generic, Keyword, Name, Number, Operator, String, _TokenType, is_token_subtype
from pygments.util import ClassNotFound

MAX_HIGHLIGHTED = 100_000
"""Characters. Longer code is shown plain, as some lexers are slow."""
_CLASSES: tuple[tuple[_TokenType, str], ...] = (
    (Comment, "c"),
    (String, "s"),
    (Number, "n"),
    (Keyword, "k"),
    (Operator.Word, "k"),
    (Name.Function, "f"),
    (Name.Class, "f"),
    (Name.Decorator, "f"),
    (Name.Tag, "k"),
    (Generic.Inserted, "s"),
    (Generic.Deleted, "k"),
)


@lru_cache(maxsize=64)
def lexer_named(language: str) -> Lexer:
    try:
        return get_lexer_by_name(language)
    except ClassNotFound:
        return get_lexer_by_name("text")


def lexer_of_file(path: str) -> Lexer:
    file = PurePosixPath(path)
    return _lexer_of_name(f"file{file.suffix}" if file.suffix else file.name)


@lru_cache(maxsize=64)
def _lexer_of_name(name: str) -> Lexer:
    try:
        return get_lexer_for_filename(name)
    except ClassNotFound:
        return lexer_named("text")


def highlighted_lines(code: str, lexer: Lexer) -> list[Markup]:
    """HTML for each line of the code. No element spans two lines, so any of them can be shown alone."""
    if len(code) > MAX_HIGHLIGHTED:
        return [escape(line) for line in code.split("\n")]
    lines = [""]
    tokens = lexer.get_tokens_unprocessed(f"{code}\n")
    for css_class, run in groupby(tokens, lambda token: _class_of(token[1])):
        first, *later = "".join(text for _, _, text in run).split("\n")
        lines[-1] += _coloured(first, css_class)
        lines += [_coloured(text, css_class) for text in later]
    return [Markup(line) for line in lines[:-1]]


@lru_cache
def _class_of(kind: _TokenType) -> str:
    return next((css_class for family, css_class in _CLASSES if is_token_subtype(kind, family)), "")


def _coloured(text: str, css_class: str) -> str:
    return f'<i class="{css_class}">{escape(text)}</i>' if css_class and text.strip() else str(escape(text))
