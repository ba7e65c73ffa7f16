"""Edits to the text of a JSON object that leave every other character as it was."""

import json
import re
import textwrap

_SPACE = re.compile(r"[ \t\r\n]*")
_decode = json.JSONDecoder().raw_decode


def set_member(text: str, key: str, value: object) -> str:
    """`text` must be a valid JSON object."""
    spans = _value_spans(text)
    if key in spans:
        start, end = spans[key]
        return text[:start] + _styled(value, text, depth=1).lstrip() + text[end:]
    return _appended(text, text.rindex("}"), f"{json.dumps(key)}: {_styled(value, text, depth=1).lstrip()}", depth=1)


def append_to_member(text: str, key: str, item: object) -> str:
    """The member must be a list, null or missing."""
    if not json.loads(text).get(key):
        return set_member(text, key, [item])
    return _appended(text, _value_spans(text)[key][1] - 1, _styled(item, text, depth=2).lstrip(), depth=2)


def _value_spans(text: str) -> dict[str, tuple[int, int]]:
    def past_space(position: int) -> int:
        match = _SPACE.match(text, position)
        return match.end() if match else position

    spans, position = {}, past_space(text.index("{") + 1)
    while text[position] != "}":
        key, position = _decode(text, position)
        start = past_space(past_space(position) + 1)
        _, end = _decode(text, start)
        spans[key] = start, end
        position = past_space(end)
        position = past_space(position + 1) if text[position] == "," else position
    return spans


def _appended(text: str, closing: int, addition: str, depth: int) -> str:
    before = text[:closing].rstrip()
    indent, newline = _style(text)
    comma = "" if before.endswith(("{", "[")) else ","
    gap = newline + indent * depth if indent else " "
    return f"{before}{comma}{gap}{addition}{text[len(before) :]}"


def _styled(value: object, text: str, depth: int) -> str:
    indent, newline = _style(text)
    return textwrap.indent(json.dumps(value, indent=indent or None), indent * depth).replace("\n", newline)


def _style(text: str) -> tuple[str, str]:
    indented = re.search(r"\n([ \t]+)\"", text)
    return indented[1] if indented else "", "\r\n" if "\r\n" in text else "\n"
