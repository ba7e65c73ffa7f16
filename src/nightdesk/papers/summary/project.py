"""The user's project, as a summary's Relevance section knows it."""

import re
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

from markdown_it import MarkdownIt

from nightdesk.decoding import read_text
from nightdesk.errors import InputError
from nightdesk.settings.project import Project
from nightdesk.text import one_line

_MAX_BYTES = 2 * 2**20


def describe_project(project: Project) -> tuple[str, str]:
    """Its name and description: from the settings, else its README, else its folder."""
    heading, paragraph = _from_readme(project.root)
    name = project.config.name or heading or project.root.name
    return one_line(name, 80), one_line(project.config.description or paragraph, 500)


def _from_readme(root: Path) -> tuple[str, str]:
    """Its title, if that is a name, and its first paragraph of prose."""
    heading = ""
    for opening, content in pairwise(MarkdownIt().parse(_readme_opening(root))):
        parts = [part for part in content.children or [] if part.type in ("text", "code_inline", "softbreak")]
        words = one_line("".join(part.content or " " for part in parts))
        if opening.type == "heading_open" and opening.tag == "h1" and not heading:
            heading = re.split(r": | [-–—] ", words, maxsplit=1)[0]
        elif opening.type == "paragraph_open" and len(words.split()) > 4 and not words.startswith(("..", "|")):
            return _as_name(heading), words
    return _as_name(heading), ""


def _readme_opening(root: Path) -> str:
    """The start of the README with the shortest name. One that links out of the project is not read."""
    for path in sorted(root.glob("[Rr][Ee][Aa][Dd][Mm][Ee]*"), key=lambda path: len(path.name)):
        with suppress(InputError):
            if path.resolve().is_relative_to(root) and (text := read_text(path, _MAX_BYTES)):
                return text[:10_000]
    return ""


def _as_name(heading: str) -> str:
    return heading if len(heading.split()) <= 3 and heading.lower() not in ("readme", "about", "overview") else ""
