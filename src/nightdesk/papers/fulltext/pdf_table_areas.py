"""Finds the lines of a page that belong to each table's caption: its header and its rows."""

from collections.abc import Iterator
from itertools import takewhile

from nightdesk.documents.pdf_glyphs import PdfLine, Rule
from nightdesk.papers.fulltext.pdf_headings import CAPTION, NUMBERED, Headings
from nightdesk.papers.fulltext.pdf_tables import cells, is_data_row

Group = list[PdfLine]
Areas = dict[int, list[int]]
"""For each caption, the groups that hold its table, all by their positions among the page's groups."""

_MAX_GROUPS = 120
_SAME_WIDTH = 10  # points


def table_areas(groups: list[Group], headings: Headings, body_size: float) -> Areas:
    """The groups that look like rows and lie just before or just after a table's caption."""
    areas: Areas = {}
    free = {index for index, group in enumerate(groups) if _may_be_rows(group, headings, body_size)}
    for index in _captions(groups):
        caption = groups[index]
        before = _near(groups, caption, takewhile(free.__contains__, range(index - 1, -1, -1)))[::-1]
        after = _near(groups, caption, takewhile(free.__contains__, range(index + 1, len(groups))))
        sides = [side for side in (before, after) if len(lines_of(groups, side)) > 1]
        if sides:
            areas[index] = min(sides, key=lambda side: _distance(caption, lines_of(groups, side)))
            free.difference_update(areas[index])
    return areas


def completed(areas: Areas, groups: list[Group], rules: list[Rule], body_size: float) -> Areas:
    """The areas with the parts that do not look like rows: whatever else a table's rules enclose, and its header."""
    whole = dict(areas)
    for index in _captions(groups):
        own = whole.get(index, [])
        taken = {member for caption, members in whole.items() if caption != index for member in members}
        for enclosed in _ruled_areas(groups, groups[index], rules, body_size):
            if set(enclosed) > set(own) and taken.isdisjoint(enclosed):
                own = enclosed
                break
        if own and own[0] > 0 and own[0] - 1 not in taken and _is_header(groups[own[0] - 1], groups[own[0]]):
            own = [own[0] - 1, *own]
        if own:
            whole[index] = own
    return whole


def lines_of(groups: list[Group], members: list[int]) -> Group:
    return [line for member in members for line in groups[member]]


def _captions(groups: list[Group]) -> Iterator[int]:
    for index, group in enumerate(groups):
        caption = CAPTION.match(group[0].text)
        if caption and caption[1].lower() == "table":
            yield index


def _may_be_rows(group: Group, headings: Headings, body_size: float) -> bool:
    first = group[0]
    if CAPTION.match(first.text):
        return False
    spread = any(len(cells(line, 1.2)) > 1 for line in group) and not NUMBERED.match(first.text)
    if spread or any(map(is_data_row, group)):
        return True
    stands_out = NUMBERED.match(first.text) or first.size > body_size + 0.5 or first.text.isupper()
    brief = all(len(line.words) < 7 for line in group) and group[-1].text[-1] != "."
    return brief and not (stands_out and headings.level(group))


def _near(groups: list[Group], caption: Group, indexes: Iterator[int]) -> list[int]:
    """As many of the groups as follow on from the caption, and from each other, with no wide gap."""
    near: list[int] = []
    lines = list(caption)
    for index in indexes:
        if _distance(lines, groups[index]) > 5 * caption[0].size or len(near) > _MAX_GROUPS:
            break
        near.append(index)
        lines += groups[index]
    return near


def _distance(one: Group, other: Group) -> float:
    """The gap between two groups of lines, up or down the page."""
    first, second = [line.y for line in one], [line.y for line in other]
    return max(min(first) - max(second), min(second) - max(first), 0)


def _is_header(group: Group, rows: Group) -> bool:
    """Whether a line or two, in cells that may be set close, stand right above rows that open with figures."""
    is_close = 0 < rows[0].y - group[-1].y < 2.5 * rows[0].size
    in_cells = len(group) < 3 and len(cells(group[-1])) > 1 and group[-1].text[-1] not in ".:"
    return is_close and in_cells and is_data_row(rows[0]) and not CAPTION.match(group[0].text)


def _ruled_areas(groups: list[Group], caption: Group, rules: list[Rule], body_size: float) -> Iterator[list[int]]:
    """The groups between the rules of one width that follow on from a caption: upwards, and then downwards."""
    beside = [rule for rule in rules if rule.left < caption[0].right and rule.right > caption[0].left]
    above = sorted((rule for rule in beside if rule.y < caption[0].y), key=lambda rule: -rule.y)
    below = sorted((rule for rule in beside if rule.y > caption[-1].y), key=lambda rule: rule.y)
    for side, edge in ((above, caption[0].y), (below, caption[-1].y)):
        if not side or abs(side[0].y - edge) > 3 * body_size:
            continue
        first = side[0]
        enclosed: list[int] = []
        for rule in side[1:_MAX_GROUPS]:
            if abs(rule.left - first.left) < _SAME_WIDTH and abs(rule.right - first.right) < _SAME_WIDTH:
                between = _between(groups, first, rule)
                if any(_is_outside_tables(groups[member], body_size) for member in between):
                    break
                enclosed = between
        yield enclosed


def _between(groups: list[Group], one: Rule, other: Rule) -> list[int]:
    top, bottom = sorted((one.y, other.y))
    return [
        index
        for index, group in enumerate(groups)
        if top < group[0].y < bottom and group[0].left < one.right and group[0].right > one.left
    ]


def _is_outside_tables(group: Group, body_size: float) -> bool:
    """Whether it is a caption, a heading or a paragraph of the body, and so parts one table from the next."""
    size = group[0].size
    is_paragraph = abs(size - body_size) < 0.3 and len(group) > 1 and all(len(cells(line, 1.2)) < 2 for line in group)
    return is_paragraph or size > body_size + 0.5 or bool(CAPTION.match(group[0].text))
