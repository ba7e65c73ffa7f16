"""A flowchart as SVG, which needs no script and takes the page's colours."""

from collections.abc import Mapping
from itertools import pairwise

from markupsafe import Markup

from nightdesk.room.render.flowchart import Flowchart
from nightdesk.room.render.flowchart_layout import LINE_HEIGHT, Route, Spot, lay_out

Point = tuple[float, float]
_HEAD = 7


def draw(chart: Flowchart, links: Mapping[str, str]) -> Markup:
    """`links` gives where an arrow leads when it is chosen, by the arrow's line in the source."""
    drawing = lay_out(chart)
    parts = [_arrow(route, links.get(route.arrow.line)) for route in drawing.routes]
    parts += [Markup('<g class="box">{}</g>').format(_labelled(box)) for box in drawing.boxes]
    spoken = "; ".join(f"{chart.names[arrow.start]} to {chart.names[arrow.end]}" for arrow in chart.arrows)
    return Markup(
        '<figure class="diagram"><svg viewBox="0 0 {0:.0f} {1:.0f}" width="{0:.0f}" height="{1:.0f}" role="group" '
        'aria-label="Diagram: {2}">{3}</svg></figure>\n'
    ).format(drawing.width, drawing.height, spoken, Markup("").join(parts))


def _arrow(route: Route, link: str | None) -> Markup:
    points = _points(route)
    tip_x, tip_y = points[-1]
    base_y = tip_y + _HEAD if points[-2][1] > tip_y else tip_y - _HEAD
    points[-1] = (tip_x, base_y)
    path = f"M{points[0][0]:.0f} {points[0][1]:.0f}"
    for (x1, y1), (x2, y2) in pairwise(points):
        middle = (y1 + y2) / 2
        path += f"C{x1:.0f} {middle:.0f} {x2:.0f} {middle:.0f} {x2:.0f} {y2:.0f}"
    head = f"M{tip_x:.0f} {tip_y:.0f}L{tip_x - 4:.0f} {base_y:.0f}h8z"
    label = _labelled(route.spots[1]) if route.arrow.label else ""
    shapes = Markup('<g class="{}"><path class="shaft" d="{}"/><path class="head" d="{}"/>{}</g>').format(
        "arrow dashed" if route.arrow.dashed else "arrow", path, head, label
    )
    return Markup('<a data-cites href="{}">{}</a>').format(link, shapes) if link else shapes


def _points(route: Route) -> list[Point]:
    """From the arrow's start to its tip."""
    upper, *between, lower = route.spots
    if upper is lower:
        label, bottom = between[0], upper.y + upper.height / 2
        return [(upper.x - 9, bottom), (label.x - 9, label.y), (label.x + 9, label.y), (upper.x + 9, bottom)]
    points = [(_port(upper, between[0]), upper.y + upper.height / 2)]
    for spot in between:
        points += [(spot.x, spot.y - spot.height / 2), (spot.x, spot.y + spot.height / 2)]
    points.append((_port(lower, between[-1]), lower.y - lower.height / 2))
    return points[::-1] if route.points_up else points


def _port(box: Spot, towards: Spot) -> float:
    """Where an arrow meets a box: off centre on the side that it comes from, so that arrows stay apart."""
    reach = box.width / 2 - 10
    return box.x + max(-reach, min(reach, (towards.x - box.x) / 3))


def _labelled(spot: Spot) -> Markup:
    left, top = spot.x - spot.width / 2, spot.y - spot.height / 2
    shapes = Markup('<rect x="{:.0f}" y="{:.0f}" width="{:.0f}" height="{:.0f}" rx="7"/>').format(
        left, top, spot.width, spot.height
    )
    first_baseline = spot.y - (len(spot.lines) - 1) * LINE_HEIGHT / 2 + 4
    for number, line in enumerate(spot.lines):
        baseline = first_baseline + number * LINE_HEIGHT
        shapes += Markup('<text x="{:.0f}" y="{:.0f}">{}</text>').format(spot.x, baseline, line)
    return shapes
