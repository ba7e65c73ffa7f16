"""A report's Markdown as HTML. Raw HTML stays text, no image is loaded, and no dead link is kept."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.renderer import RendererHTML
from markdown_it.token import Token
from markupsafe import Markup, escape

from nightdesk.report.markdown import UNTESTED
from nightdesk.room.render.code import highlighted_lines, lexer_named
from nightdesk.room.render.diagram import draw
from nightdesk.room.render.flowchart import parse_flowchart
from nightdesk.text import printable, slug

WEB_ADDRESS = re.compile(r"https?://", re.IGNORECASE)
_CODE_SPAN = re.compile(r"`([^`]+)`")


@dataclass(frozen=True)
class Targets:
    """Where a report's links lead."""

    local: Callable[[str], str | None] = lambda href: None
    """The address that stands for a link to a file, if there is one."""
    marks: Mapping[str, str] = field(default_factory=dict)
    """The CSS classes of each citation mark, by its address."""
    arrows: Mapping[str, str] = field(default_factory=dict)
    """The address of each arrow of a diagram, by its line."""


@dataclass(frozen=True)
class Prose:
    html: Markup
    outline: list[tuple[str, str]]
    """The id and the text of each section's heading."""
    has_title: bool
    most_columns: int


class _Renderer(RendererHTML):
    def fence(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        code = tokens[idx].content.removesuffix("\n")
        language, _, note = tokens[idx].info.strip().partition(" ")
        if language == "mermaid" and (chart := parse_flowchart(code)):
            return str(draw(chart, env["arrows"]))
        lines = "\n".join(highlighted_lines(code, lexer_named(language)))
        label = '<p class="untested">Untested</p>' if note == UNTESTED else ""
        return f'{label}<pre tabindex="0"><code>{lines}</code></pre>\n'

    def image(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        return str(escape(f"[image: {tokens[idx].content}]"))

    def table_open(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        return '<div class="table" tabindex="0"><table>\n'

    def table_close(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        return "</table></div>\n"


_PARSER = MarkdownIt("commonmark", {"html": False}, renderer_cls=_Renderer).enable(["table", "strikethrough"])


def render_markdown(markdown: str, targets: Targets, *, endnotes: Sequence[str] = (), ids: str = "h") -> Prose:
    """Sections from the first heading named in `endnotes` on are set small. Headings' ids start with `ids`."""
    tokens = _PARSER.parse(printable(markdown))
    headings = dict(_name_headings(tokens, endnotes, ids))
    most_columns = columns = 0
    for token in tokens:
        if token.children:
            _resolve_links(token.children, targets, set(headings), ids)
        if style := token.attrs.pop("style", None):  # a cell's alignment, which the content policy would refuse
            token.attrSet("class", str(style).replace("text-align:", "align-"))
        if token.type == "th_open":
            columns += 1
        elif token.type == "thead_close":
            most_columns, columns = max(most_columns, columns), 0
    html = _PARSER.renderer.render(tokens, _PARSER.options, {"arrows": targets.arrows})
    outline = [(name, text) for name, (tag, text) in headings.items() if tag == "h2"]
    return Prose(Markup(html), outline, any(tag == "h1" for tag, _ in headings.values()), most_columns)


def with_code_spans(text: str | None) -> Markup:
    """A line of plain text, in which only `code spans` have a meaning."""
    return Markup(_CODE_SPAN.sub(r"<code>\1</code>", str(escape(printable(text or "")))))


def _name_headings(tokens: list[Token], endnotes: Sequence[str], ids: str) -> Iterator[tuple[str, tuple[str, str]]]:
    """Give each heading an id, and yield that with its tag and text."""
    uses: dict[str, int] = {}
    for number, token in enumerate(tokens):
        if token.type == "heading_open":
            words = tokens[number + 1].children or []
            text = "".join(child.content for child in words)
            name = f"{ids}-{slug(text, 60)}"
            uses[name] = uses.get(name, 0) + 1
            name += f"--{uses[name]}" if uses[name] > 1 else ""
            token.attrSet("id", name)
            if token.tag == "h2" and text in endnotes:
                token.attrSet("class", "endnotes")
            yield name, (token.tag, text)


def _resolve_links(tokens: list[Token], targets: Targets, headings: set[str], ids: str) -> None:
    """A link that leads nowhere loses its tags, and keeps its words."""
    is_dead = False
    for token in tokens:
        if token.type == "link_open":
            href = str(token.attrs["href"])
            if href in targets.marks:
                token.attrs = {"href": href, "class": targets.marks[href], "data-cites": ""}
            elif WEB_ADDRESS.match(href):
                token.attrs = {"href": href, "rel": "noreferrer"}
            elif href.startswith("#"):
                token.attrs = {"href": f"#{ids}-{href[1:]}"} if f"{ids}-{href[1:]}" in headings else {}
            else:
                address = targets.local(href)
                token.attrs = {"href": address} if address else {}
            is_dead = not token.attrs
        if token.type in ("link_open", "link_close"):
            token.hidden = is_dead
