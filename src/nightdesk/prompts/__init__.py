"""Prompts and report templates, as text. A missing variable is an error."""

from functools import cache
from importlib.resources import files

from jinja2 import Environment, StrictUndefined, Template


def read(name: str) -> str:
    return files(__name__).joinpath(name).read_text(encoding="utf-8")


def render(name: str, /, **variables: object) -> str:
    return _template(name).render(**variables).strip()


@cache
def _template(name: str) -> Template:
    return Environment(undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True).from_string(read(name))
