"""A quote as HTML, marked in its surroundings."""

import re
import textwrap

from markupsafe import Markup

from nightdesk.evidence.quotes import Evidence, locate
from nightdesk.evidence.sources import Locator
from nightdesk.room.render.code import highlighted_lines, lexer_named, lexer_of_file
from nightdesk.text import printable

LINES_AROUND = 3
CHARACTERS_AROUND = 260
_RULE = re.compile(r"[-|: ]+")
_BAR = re.compile(r"(?<!\\)\|")


def quote_in_surroundings(evidence: Evidence) -> Markup:
    if evidence.quote.lstrip().startswith("|") and not evidence.locator.traits.is_code:
        return _table(evidence)
    before, after = _surroundings(evidence)
    is_commit_message = evidence.locator.traits.is_commit and not evidence.locator.section
    if evidence.locator.traits.is_code and not is_commit_message:
        return _code(evidence, before, after)
    if len(before) > CHARACTERS_AROUND:
        before = "… " + before[-CHARACTERS_AROUND:].split(" ", 1)[-1]
    if len(after) > CHARACTERS_AROUND:
        after = after[:CHARACTERS_AROUND].rsplit(" ", 1)[0] + " …"
    parts = (_unwrapped(part) for part in (before.lstrip(), evidence.quote, after.rstrip()))
    return Markup('<blockquote dir="auto">{}<mark>{}</mark>{}</blockquote>').format(*parts)


def whole_source(evidence: Evidence, now: Locator | None, text: str) -> Markup:
    """A source as it is today. The quote, if it is `now` anywhere, is marked and has the id `quote`."""
    if evidence.locator.traits.is_code and not (now and now.start is None):
        first, last = (now.start or 0, now.end or 0) if now else (0, 0)
        lines = highlighted_lines(printable(text), lexer_of_file((now or evidence.locator).source))
        rows = [
            _line(line, number, quoted=first <= number <= last, is_target=number == first)
            for number, line in enumerate(lines, 1)
        ]
        return Markup('<pre class="lines">{}</pre>').format(Markup("").join(rows))
    span = locate(evidence.model_copy(update={"locator": now}), text) if now else None
    start, end = span or (0, 0)
    parts = (printable(part) for part in (text[:start], text[start:end], text[end:]))
    return Markup('<blockquote dir="auto">{}<mark id="quote">{}</mark>{}</blockquote>').format(*parts)


def _surroundings(evidence: Evidence) -> tuple[str, str]:
    """An evidence file of format 1 has only the passage that the quote was taken from."""
    if evidence.before is not None:
        return evidence.before, evidence.after or ""
    before, found, after = evidence.context.partition(evidence.quote)
    return (before, after) if found else ("", "")


def _unwrapped(text: str) -> str:
    """Lines that were only wrapped are joined. Paragraphs, list items and rows stay apart."""
    unfenced = re.sub(r"(?m)^```\w*$", "", printable(text))
    joined = re.sub(r"(?<=[^\n|])\n(?![\n|*#>-]|\d+\. )", " ", unfenced)
    return re.sub(r"\n{2,}", "\n", joined)


def _code(evidence: Evidence, before: str, after: str) -> Markup:
    """Only the quote is highlighted: its surroundings may begin inside a string, and should stand back anyway."""
    locator = evidence.locator
    above = before.split("\n")[:-1][-LINES_AROUND:]
    below = after.split("\n")[1:][:LINES_AROUND]
    while above and not above[0].strip():
        del above[0]
    while below and not below[-1].strip():
        del below[-1]
    quoted = evidence.quote.split("\n")
    lines = textwrap.dedent(printable("\n".join([*above, *quoted, *below]))).split("\n")
    first, last = len(above), len(above) + len(quoted)
    lexer = lexer_named("diff") if locator.traits.is_commit else lexer_of_file(locator.source)
    coloured = highlighted_lines("\n".join(lines[first:last]), lexer)
    has_numbers = locator.start is not None and not locator.place
    rows = []
    for index, line in enumerate(lines):
        number = (locator.start or 0) + index - first if has_numbers else None
        is_quoted = first <= index < last
        rows.append(_line(coloured[index - first] if is_quoted else line, number, quoted=is_quoted))
    classes = "lines soft" if has_numbers else "lines soft unnumbered"
    return Markup('<pre class="{}">{}</pre>').format(classes, Markup("").join(rows))


def _line(content: str, number: int | None, *, quoted: bool, is_target: bool = False) -> Markup:
    attributes = f' data-n="{number}"' if number else ""
    attributes += ' class="quoted"' if quoted else ""
    attributes += ' id="quote"' if is_target else ""
    return Markup(f"<span{attributes}>{{}}</span>").format(content)


def _table(evidence: Evidence) -> Markup:
    """The quoted rows under their header, and the caption if the passage has one."""
    context = evidence.context if evidence.quote in evidence.context else evidence.quote
    quoted = evidence.quote.split("\n")
    rows, notes = [], []
    for line in context.split("\n"):
        text = printable(line).strip()
        cell = Markup("<td><mark>{}</mark></td>" if line in quoted else "<td>{}</td>")
        if not text.startswith("|"):
            notes.append(Markup("<mark>{}</mark>" if line in quoted and text else "{}").format(text))
        elif not _RULE.fullmatch(text):
            cells = (cell.format(each.strip().replace("\\|", "|")) for each in _BAR.split(text.strip("|")))
            rows.append(Markup("<tr>{}</tr>").format(Markup("").join(cells)))
    return Markup('<div class="table" tabindex="0"><table>{}</table></div><blockquote>{}</blockquote>').format(
        Markup("").join(rows), Markup(" ").join(notes)
    )
