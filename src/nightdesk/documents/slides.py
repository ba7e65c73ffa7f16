"""PowerPoint decks as text: each slide with its tables, the data of its charts, and the speaker's notes."""

from collections.abc import Iterable, Iterator
from typing import Any, Literal

from nightdesk.documents.extracted import Extracted, TextPlace, table_row
from nightdesk.documents.superscripts import RAISED_FIGURE
from nightdesk.text import one_line

Node = dict[str, Any]
"""A part of office_oxide's tree of a document."""


def from_slides(slides: Iterable[list[str]]) -> Extracted:
    """A text for each slide, given its paragraphs."""
    pages = ["\n\n".join(filter(None, paragraphs)) for paragraphs in slides]
    return Extracted(title="", pages=pages, places=[TextPlace(name=f"slide {n}") for n in range(1, len(pages) + 1)])


def read_powerpoint(body: bytes, format: Literal["pptx", "ppt"]) -> Extracted:
    import office_oxide

    with office_oxide.Document.from_bytes(body, format) as deck:
        slides = deck.to_ir()["sections"]
    return from_slides(list(_paragraphs(slide["elements"] + slide.get("speaker_notes", []))) for slide in slides)


def _paragraphs(nodes: list[Node]) -> Iterator[str]:
    for node in nodes:
        kind = node.get("type")
        if kind == "heading" and (title := node_words(node)):
            yield f"## {title}"
        elif kind == "paragraph":
            yield node_words(node)
        elif kind == "list":
            yield "\n".join(_items(node))
        elif kind == "table":
            yield "\n".join(table_row([node_words(cell) for cell in row["cells"]]) for row in node["rows"])
        elif isinstance(node.get("content"), list):
            yield from _paragraphs(node["content"])


def _items(bullets: Node) -> Iterator[str]:
    for item in bullets["items"]:
        if words := node_words(item):
            yield f"- {words}"
        if item.get("nested"):
            yield from _items(item["nested"])


def node_words(node: Node) -> str:
    """All the text in a node, as one line."""
    pieces, was_raised = [], False
    for child in node.get("content", []):
        is_raised = child.get("vertical_align") == "superscript"
        if is_raised and not was_raised and RAISED_FIGURE.match(child.get("text", "")):
            pieces.append("^")
        was_raised = is_raised
        if child.get("type") == "text":
            pieces.append(child["text"])
        else:
            pieces.append(f" {' '.join(_paragraphs([child]))} ")
    return one_line("".join(pieces))
