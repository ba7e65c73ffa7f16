"""The cells of a Jupyter notebook, without images."""

import json
import re
from dataclasses import dataclass
from typing import Any, Literal

from nightdesk.decoding import Unreadable

_EMBEDDED_DATA = re.compile(r"data:[\w/+.-]{1,60};base64,[A-Za-z0-9+/=]+")
_COLOUR_CODE = re.compile(r"\x1b\[[\d;]*m")
_LONGEST_OUTPUT = 4_000


@dataclass(frozen=True)
class NotebookCell:
    number: int
    """From 1, counting every cell."""
    kind: Literal["code", "markdown"]
    source: str
    output: str = ""
    """The start of what it printed or returned as text."""
    is_output_cut: bool = False


@dataclass(frozen=True)
class Notebook:
    language: str
    cells: list[NotebookCell]
    """Those that are not empty."""


def read_notebook(text: str, name: object = "The notebook") -> Notebook:
    """Raises Unreadable for what is no notebook."""
    try:
        notebook = json.loads(text)
        metadata = notebook.get("metadata") or {}
        language = metadata.get("kernelspec", {}).get("language") or metadata.get("language_info", {}).get("name")
        raw_cells = notebook["worksheets"][0]["cells"] if "worksheets" in notebook else notebook["cells"]
        cells = [_cell(number, raw) for number, raw in enumerate(raw_cells, 1)]
    except json.JSONDecodeError as error:
        raise Unreadable(name, f"is not valid JSON at line {error.lineno}", "Save it again from Jupyter.") from None
    except (AttributeError, LookupError, TypeError, ValueError, RecursionError):
        raise Unreadable(name, "is not laid out as a notebook", "Save it again from Jupyter.") from None
    return Notebook(str(language or "python").lower(), [cell for cell in cells if cell.source.strip()])


def _cell(number: int, raw: dict[str, Any]) -> NotebookCell:
    source = _text(raw.get("source") or raw.get("input"))  # `input` and `worksheets` are of format 3
    if raw.get("cell_type") != "code":
        return NotebookCell(number, "markdown", source)
    outputs = [_text(each.get("text") or each.get("data", {}).get("text/plain")) for each in raw.get("outputs") or []]
    shown = "\n".join(output for output in outputs if output and not output.startswith("<"))  # not `<Figure ...>`
    is_cut = len(shown) > _LONGEST_OUTPUT
    if is_cut:
        shown = shown[:_LONGEST_OUTPUT].rpartition("\n")[0]
    return NotebookCell(number, "code", source, _COLOUR_CODE.sub("", shown), is_cut)


def _text(lines: str | list[str] | None) -> str:
    text = "".join(lines or "").replace("\r\n", "\n").rstrip()
    return _EMBEDDED_DATA.sub("", text).encode(errors="replace").decode()
