"""The programming languages that are parsed. Each is one TOML file here: a tree-sitter grammar and two queries.

To add one, install its grammar, copy the file of a similar language, and raise the index's VERSION.
"""

import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Literal


@dataclass(frozen=True, eq=False)
class Language:
    grammar: str
    """The function that gives it, as `module:function`."""
    suffixes: list[str]
    family: str
    """Languages of one family can call each other."""

    definitions: str
    """A query. Each pattern captures a `@name` and the whole definition as its kind (see `Definition.kind`); the first
    pattern to capture a name wins. `@owner` is the type of a method that stands outside it. A `@comment` or an
    `@annotation` directly above a definition belongs to it."""
    references: str
    """A query. `@name` is any identifier, `@member` one that follows a `@receiver`, and `@label` one that refers to
    nothing. A name is called if it ends a `@callee`, and inherited from if it ends a `@base`. `@variable` is a local
    name, with its `@type` if that is written. An import is a `@module`, with an `@imported` name and an `@alias`."""

    scope: Literal["file", "folder", "repository"] = "file"
    """Where a top-level name can be used without importing it."""
    implicit_self: bool = False
    """Whether a method can call another by its bare name."""
    implicit_interfaces: bool = False
    """Whether a type has an interface without naming it."""
    package_file: str = ""
    """The file that stands for its folder in an import."""
    manifest: str = ""
    manifest_name: str = ""
    """A regular expression for the name, in `manifest`, by which the repository imports itself."""
    macros: str = ""
    """A regular expression for words that the grammar would trip over. They are blanked out before parsing."""


def language_of(path: str) -> Language | None:
    _, dot, suffix = path.rpartition(".")
    return _by_suffix().get(suffix.lower()) if dot else None


@cache
def _by_suffix() -> dict[str, Language]:
    languages = [Language(**_settings(file.stem)) for file in Path(__file__).parent.glob("*.toml")]
    return {suffix: language for language in languages for suffix in language.suffixes}


@cache
def _settings(name: str) -> dict[str, Any]:
    """A language's file. One that `extends` another takes its settings, and adds to its queries."""
    settings = tomllib.loads(Path(__file__).with_name(f"{name}.toml").read_text(encoding="utf-8"))
    if "extends" not in settings:
        return settings
    parent = _settings(settings.pop("extends"))
    for query in ("definitions", "references"):
        settings[query] = settings.get(query, "") + parent[query]
    return parent | settings
