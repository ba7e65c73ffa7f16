"""Places a flowchart in rows, from the top down.

Boxes take the even rows and labels the odd ones. An arrow has a place in every row that it passes, so it never
runs through a box or a label.
"""

import textwrap
import unicodedata
from collections import defaultdict
from dataclasses import dataclass, field
from graphlib import TopologicalSorter
from itertools import pairwise
from statistics import mean

from nightdesk.room.render.flowchart import Arrow, Flowchart

LINE_HEIGHT = 16
_BOX_CHARACTER, _LABEL_CHARACTER = 7.6, 6.4
_GAP_ACROSS, _GAP_DOWN, _MARGIN = 18, 20, 6
_SWEEPS = 6


@dataclass(eq=False)
class Spot:
    """The room that a box, a label or a passing arrow takes in its row. `x` and `y` are its centre."""

    row: int
    lines: list[str]
    width: float
    height: float
    x: float = 0
    y: float = 0
    above: list["Spot"] = field(default_factory=list, repr=False)
    below: list["Spot"] = field(default_factory=list, repr=False)


@dataclass(frozen=True)
class Route:
    arrow: Arrow
    spots: list[Spot]
    """From the upper box to the lower. The second one holds the label."""
    points_up: bool


@dataclass(frozen=True)
class Drawing:
    boxes: list[Spot]
    routes: list[Route]
    width: float
    height: float


def lay_out(chart: Flowchart) -> Drawing:
    levels = _levels(chart)
    boxes = {node: _box(name, 2 * levels[node]) for node, name in chart.names.items()}
    routes = [_route(arrow, boxes[arrow.start], boxes[arrow.end]) for arrow in chart.arrows]
    spots = list(dict.fromkeys(spot for route in routes for spot in route.spots))
    rows = [[spot for spot in spots if spot.row == row] for row in range(max(spot.row for spot in spots) + 1)]
    _place_across(rows)
    height = _place_down(rows)
    shift = _MARGIN - min(spot.x - spot.width / 2 for spot in spots)
    for spot in spots:
        spot.x += shift
    return Drawing(list(boxes.values()), routes, max(spot.x + spot.width / 2 for spot in spots) + _MARGIN, height)


def _levels(chart: Flowchart) -> dict[str, int]:
    """Each box lies below all that point to it. An arrow that would close a cycle has no say."""
    before: dict[str, set[str]] = {node: set() for node in chart.names}
    ancestors = {node: {node} for node in chart.names}
    for arrow in chart.arrows:
        start, end = arrow.start, arrow.end
        if end in ancestors[start]:
            continue
        before[end].add(start)
        for found in ancestors.values():
            if end in found:
                found |= ancestors[start]
    order = list(TopologicalSorter(before).static_order())
    levels: dict[str, int] = {}
    after = defaultdict(list)
    for node in order:
        levels[node] = max((levels[earlier] + 1 for earlier in before[node]), default=0)
        for earlier in before[node]:
            after[earlier].append(node)
    for node in order:  # a box that nothing points to comes down to what it points at
        if after[node] and not before[node]:
            levels[node] = min(levels[later] for later in after[node]) - 1
    return levels


def _box(name: str, row: int) -> Spot:
    lines = textwrap.wrap(name, 28) or [""]
    return Spot(row, lines, _columns(lines) * _BOX_CHARACTER + 24, len(lines) * LINE_HEIGHT + 18)


def _route(arrow: Arrow, start: Spot, end: Spot) -> Route:
    upper, lower = (start, end) if start.row <= end.row else (end, start)
    lines = textwrap.wrap(arrow.label, 18)
    label = Spot(upper.row + 1, lines, _columns(lines) * _LABEL_CHARACTER + 8, len(lines) * LINE_HEIGHT)
    passing = [Spot(row, [], 4, 0) for row in range(upper.row + 2, lower.row)]
    spots = [upper, label, *passing, lower]
    for first, second in pairwise(spots):
        if first.row < second.row:  # else the arrow is a loop, back to its own box
            first.below.append(second)
            second.above.append(first)
    return Route(arrow, spots, points_up=upper is not start)


def _columns(lines: list[str]) -> int:
    """How wide the widest line is. A CJK character takes two columns."""
    widths = [sum(2 if unicodedata.east_asian_width(each) in "WF" else 1 for each in line) for line in lines]
    return max(widths, default=0)


def _place_across(rows: list[list[Spot]]) -> None:
    """Sweeps down and up, and moves each spot towards the middle of its neighbours in the row before."""
    for row in rows:
        _pack(row, dict.fromkeys(row, 0))
    for sweep in range(_SWEEPS):
        downwards = sweep % 2 == 0
        for row in rows if downwards else reversed(rows):
            wanted = {}
            for spot in row:
                neighbours = spot.above if downwards else spot.below
                wanted[spot] = mean(each.x for each in neighbours) if neighbours else spot.x
            row.sort(key=wanted.__getitem__)
            _pack(row, wanted)


def _pack(row: list[Spot], wanted: dict[Spot, float]) -> None:
    """As near to `wanted` as they fit: halfway between pushing all overlaps right and pushing them all left."""
    least = [(left.width + right.width) / 2 + _GAP_ACROSS for left, right in pairwise(row)]
    pushed_right = [wanted[spot] for spot in row]
    pushed_left = list(pushed_right)
    for index, distance in enumerate(least):
        pushed_right[index + 1] = max(pushed_right[index + 1], pushed_right[index] + distance)
    for index, distance in reversed(list(enumerate(least))):
        pushed_left[index] = min(pushed_left[index], pushed_left[index + 1] - distance)
    for spot, right, left in zip(row, pushed_right, pushed_left, strict=True):
        spot.x = (right + left) / 2


def _place_down(rows: list[list[Spot]]) -> float:
    """Returns the height of it all."""
    top: float = _MARGIN
    for row in rows:
        height = max((spot.height for spot in row), default=0)
        for spot in row:
            spot.y = top + height / 2
            if not spot.lines:
                spot.height = height
        top += height + _GAP_DOWN
    return top - _GAP_DOWN + _MARGIN
