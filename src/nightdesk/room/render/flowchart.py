"""Reads the simple Mermaid flowcharts that reports hold: boxes, and arrows with labels."""

import re
import sys
from dataclasses import dataclass, field

MAX_ARROWS = 60

_HEADER = re.compile(r"(?:flowchart|graph)(?: (?:TD|TB|LR))?;?")
_TEXT = r'"[^"]*"|[^"\[\]|]*'
_NODE = rf"(\w+)(?:\[({_TEXT})\])?"
_ARROW = re.compile(rf"{_NODE} *(-->|-\.->) *(?:\|({_TEXT})\|)? *{_NODE};?")
_ENTITY = re.compile(r"#(\d{1,7});")


@dataclass(frozen=True)
class Arrow:
    start: str
    end: str
    label: str
    dashed: bool
    line: str
    """As it was written."""


@dataclass
class Flowchart:
    names: dict[str, str] = field(default_factory=dict)
    """What each box says, by its id."""
    arrows: list[Arrow] = field(default_factory=list)


def parse_flowchart(source: str) -> Flowchart | None:
    """None if it is too large or holds anything else, since a drawing that left a line out would mislead."""
    lines = [line.strip() for line in source.splitlines() if line.strip()]
    if not 2 <= len(lines) <= MAX_ARROWS + 1 or not _HEADER.fullmatch(lines[0]):
        return None
    chart = Flowchart()
    for line in lines[1:]:
        match = _ARROW.fullmatch(line) if len(line) < 2_000 else None
        if not match:
            return None
        start, start_name, shaft, label, end, end_name = match.groups()
        for node, name in ((start, start_name), (end, end_name)):
            chart.names[node] = _unescaped(name) if name else chart.names.get(node, node)
        chart.arrows.append(Arrow(start, end, _unescaped(label or ""), shaft != "-->", line))
    return chart


def _unescaped(text: str) -> str:
    def character(match: re.Match[str]) -> str:
        found = chr(min(int(match[1]), sys.maxunicode))
        return found if found.isprintable() else " "

    return _ENTITY.sub(character, text.strip('"'))
