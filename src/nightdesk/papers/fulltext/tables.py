"""Tables as lines of `| cell | cell |`, with one header line that names each column in full."""

import re
from collections.abc import Sequence

_FIGURE = re.compile(r"[-+−–<>≤≥~≈($]{0,3} ?(\d[\d,]*(\.\d+)?|\.\d+) ?(%|[KMBTkx×]|m?s|[GMK]B)?(?![\w-])")
_NOTHING = {"", "-", "–", "—", "−", "--", "/", "n/a", "na"}


def is_figure(cell: str) -> bool:
    """Whether a cell is a measured value, such as `91.0`, `12.5 ± 0.3` or `3.2%`, and not a name."""
    return bool(_FIGURE.match(cell)) and len(re.findall(r"[^\W\d_]", re.sub(r"\\[a-z]+| \(.*", "", cell))) <= 3


def is_blank(cell: str) -> bool:
    return cell.lower() in _NOTHING


def write_table(headers: Sequence[Sequence[str]], rows: Sequence[Sequence[str]]) -> str:
    """The table as lines, without empty rows and columns. A header over several columns must be in each of them."""
    header = [_column_name(headers, number) for number in range(len(headers[0]))]
    used = [number for number in range(len(header)) if any(row[number] for row in rows)]
    lines = [[row[number].replace("|", "∣") for number in used] for row in (header, *filter(any, rows))]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines) if used else ""


def _column_name(headers: Sequence[Sequence[str]], number: int) -> str:
    """A column's name. Lines of one name are joined by spaces, and a name over several columns by a slash."""
    joints: dict[str, str] = {}
    for row in headers:
        neighbours = (*row[max(number - 1, 0) : number], *row[number + 1 : number + 2])
        if row[number]:
            joints[row[number]] = " / " if row[number] in neighbours else " "
    return "".join(text + joint for text, joint in joints.items()).removesuffix(" / ").strip()


def read_table(text: str) -> list[list[str]]:
    return [[cell.strip() for cell in line[1:-1].split("|")] for line in text.split("\n")]
