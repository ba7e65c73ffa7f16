from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nightdesk.room.render.diagram import draw
from nightdesk.room.render.flowchart import MAX_ARROWS, parse_flowchart
from nightdesk.room.render.flowchart_layout import lay_out
from tests.room.samples import parsed

ARROWS = st.lists(
    st.tuples(st.integers(0, 7), st.integers(0, 7), st.text("ab 日", max_size=30)), min_size=1, max_size=14
)


def chart_of(arrows):
    lines = [f'n{start}["box {start}"] -->|"{label}"| n{end}["box {end}"]' for start, end, label in arrows]
    return parse_flowchart("\n".join(["flowchart TD", *lines]))


@given(ARROWS)
def test_any_flowchart_is_drawn_whole_with_nothing_overlapping(arrows):
    chart = chart_of(arrows)
    drawing = lay_out(chart)
    spots = {spot for route in drawing.routes for spot in route.spots}
    for spot in spots:
        assert 0 <= spot.x - spot.width / 2 < spot.x + spot.width / 2 <= drawing.width
        assert 0 <= spot.y - spot.height / 2 <= spot.y + spot.height / 2 <= drawing.height
    for one, other in combinations(spots, 2):
        apart_across = abs(one.x - other.x) >= (one.width + other.width) / 2
        assert apart_across or abs(one.y - other.y) >= (one.height + other.height) / 2
    svg = parsed(str(draw(chart, {})))
    assert len(svg.find_class("arrow")) == len(arrows)
    assert len(svg.find_class("box")) == len(chart.names)


def test_only_the_arrow_that_closes_a_cycle_points_up():
    routes = lay_out(chart_of([(0, 1, ""), (1, 2, ""), (2, 0, "")])).routes
    assert [route.points_up for route in routes] == [False, False, True]


def test_escaped_characters_and_hand_written_arrows_are_read():
    chart = parse_flowchart('graph LR\n  a["x #60; y#9999999;"] -.-> b[Plain]\n  b --> c\n')
    assert chart.names == {"a": "x < y ", "b": "Plain", "c": "c"}
    assert [arrow.dashed for arrow in chart.arrows] == [True, False]


@pytest.mark.parametrize("body", ["", "a --> b\nsubgraph x", "a --> b --> c", "a --> b\n" * (MAX_ARROWS + 1)])
def test_what_cannot_be_drawn_whole_is_not_drawn(body):
    assert parse_flowchart(f"flowchart TD\n{body}") is None
