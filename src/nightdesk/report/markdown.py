"""Claims as Markdown. Code writes every citation and excerpt; a model's text is only ever escaped."""

import re
import textwrap
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import groupby, pairwise

from nightdesk.evidence.claims import PLACED_IDS, PROSE, Claim, ids_in, parse_edge
from nightdesk.report.citations import Citations
from nightdesk.report.evidence_file import WrittenClaim
from nightdesk.report.excerpts import block_quote, code_block
from nightdesk.text import cell, digest, fenced, inline

UNTESTED = "untested"
"""Follows the language of a sketch's code block."""
_CODE_OR_BOLD = re.compile(r"`[^`]+`|(?<![A-Za-z0-9*])\*\*(?![\s*])((?:`[^`]+`|[^`*])+?)(?<!\s)\*\*(?![A-Za-z0-9*])")
_SAID_BEFORE_ITS_MARK = re.compile(r"\(((?:Table|Figure) \d+)\) (?=\(\[\1[,\]])")
# Private-use characters hold the places of our own markup while the text round them is escaped.
_BOLD_START, _BOLD_END, _MARK = "\ue000", "\ue001", "\ue002"


def write_claim(claim: Claim, citations: Citations, *, is_marked: bool = True) -> WrittenClaim:
    """The claim with the Markdown that stands for it alone, without a list marker."""
    fields = claim.model_dump(include=set(Claim.model_fields))
    if not is_marked:
        claim = claim.model_copy(update={"text": claim.wording, "cites": []})
    return WrittenClaim(**fields, markdown=_markdown(claim, citations))


def render_section(claims: list[WrittenClaim], level: int, columns: list[str], citations: Citations) -> Iterator[str]:
    """The blocks of Markdown under a heading of that level. `columns` heads a table that has no header of its own."""
    steps: Counter[int] = Counter()
    for kind, run in groupby(_joined(claims), lambda claim: "row" if claim.kind == "columns" else claim.kind):
        group = list(run)
        texts = [claim.markdown for claim in group]
        match kind:
            case "heading":
                steps.clear()
                yield from (f"{'#' * (level + 1)} {text}" for text in texts)
            case "bullet":
                yield "\n".join(_item("-", text) for text in texts)
            case "step":
                items = []
                for claim in group:
                    steps[claim.sequence] += 1
                    items.append(_item(f"{steps[claim.sequence]}.", claim.markdown))
                yield "\n".join(items)
            case "row":
                yield from _tables(group, columns)
            case "edge":
                yield "\n".join(["```mermaid", "flowchart TD", *(f"    {text}" for text in texts), "```"])
                yield diagram_citation(group, citations)
            case _:
                yield from texts


def sketch_note(claim: Claim) -> str:
    """The word after a sketch's language, which marks the block as the writer's own."""
    return "sketch" if claim.is_drawing else UNTESTED


def heading_text(words: str) -> str:
    """A heading's words as Markdown. No list can start inside a heading, so `1.` needs no escape there."""
    return re.sub(r"^(\d+)\\(?=[.)])", r"\1", inline(words.replace("**", "")))


def diagram_citation(edges: list[WrittenClaim], citations: Citations) -> str:
    """The line under a diagram, which cites for all of its edges."""
    mark = citations.mark(id for edge in edges for id in edge.cites)
    return f"*{inline(citations.words.sources)}:* {mark}" if mark else ""


def without_idle_labels(claims: list[Claim]) -> list[Claim]:
    """Drop the headings and table headers whose claims were all removed."""
    kept: list[Claim] = []
    for claim in reversed(claims):
        following = kept[-1].kind if kept else None
        is_idle_header = claim.kind == "columns" and following != "row"
        is_idle_heading = claim.kind == "heading" and following in (None, "heading")
        if not (is_idle_header or is_idle_heading):
            kept.append(claim)
    return kept[::-1]


def cells(text: str) -> list[str]:
    """Split on the bars that are outside code spans."""
    found = [""]
    for piece in re.split(r"(`[^`]*`|\|)", text.strip().removesuffix("|")):
        if piece == "|":
            found.append("")
        else:
            found[-1] += piece
    is_framed = len(found) > 1 and not found[0] and text.rstrip().endswith("|")
    return [each.strip() for each in (found[1:] if is_framed else found)]


def table(header: list[str], rows: list[str]) -> str:
    return "\n".join([table_row([cell(text) for text in header]), table_row(["---"] * len(header)), *rows])


def table_row(texts: list[str]) -> str:
    return f"| {' | '.join(texts)} |"


def _joined(claims: list[WrittenClaim]) -> list[WrittenClaim]:
    """Each paragraph or list item as one. Its statements keep a line each, by which they are found again."""
    joined: list[WrittenClaim] = []
    for claim in claims:
        if claim.continues and joined and joined[-1].kind in PROSE:
            joined[-1] = joined[-1].model_copy(update={"markdown": f"{joined[-1].markdown}\n{claim.markdown}"})
        else:
            joined.append(claim)
    return joined


def _item(marker: str, markdown: str) -> str:
    indent = " " * (len(marker) + 1)
    return f"{marker} " + markdown.replace("\n", f"\n{indent}")


def _markdown(claim: Claim, citations: Citations) -> str:
    match claim.kind:
        case "heading":
            return heading_text(claim.wording)
        case "columns":
            return table_row([cell(text) for text in _header(claim)])
        case "row":
            *first, last = cells(claim.text)
            written = [_escaped(text, cell, claim, citations) for text in first]
            return table_row([*written, _statement(last, cell, claim, citations)])
        case "cell":
            return f"{_statement(claim.text, cell, claim, citations)} {citations.pages(claim.cites)}".strip()
        case "edge":
            return _edge(claim)
        case "excerpt":
            return _excerpt(claim, citations)
        case "sketch":
            language = re.sub(r"[^\w+#-]", "", claim.language)[:20] or "text"
            return fenced(textwrap.dedent(claim.wording), f"{language} {sketch_note(claim)}")
    return _statement(claim.text, inline, claim, citations)


def _statement(text: str, escape: Callable[[str], str], claim: Claim, citations: Citations) -> str:
    """The text with its marks: where it has placed them, or else after it."""
    markdown = _escaped(text, escape, claim, citations)
    if claim.is_reasoning:
        markdown = citations.as_reasoning(markdown)
    unplaced = [] if claim.placed_ids else claim.cites
    return f"{markdown} {citations.mark(unplaced, is_reasoning=claim.is_reasoning)}".strip()


def _escaped(text: str, escape: Callable[[str], str], claim: Claim, citations: Citations) -> str:
    """The text as it is, but for its **bold**, its `code`, and a mark where it has placed ids."""
    text = re.sub(f"[{_BOLD_START}{_BOLD_END}{_MARK}]", "", text)
    text = _without_repeated_marks(text, citations)
    is_hedged = claim.is_reasoning and claim.kind != "row"  # a cell has no room for more than the place
    marks = iter([citations.mark(ids_in(ids), is_reasoning=is_hedged) for ids in PLACED_IDS.findall(text)])
    text = PLACED_IDS.sub(f" {_MARK}", text)
    text = _CODE_OR_BOLD.sub(lambda found: f"{_BOLD_START}{found[1]}{_BOLD_END}" if found[1] else found[0], text)
    markdown = escape(text)
    # A space keeps a mark from becoming a link, and lets bold end before a letter in a script without spaces.
    markdown = re.sub(rf"{_MARK}(?=\()|^{_MARK}(?=:)|(?<=\W){_BOLD_END}(?=\w)", r"\g<0> ", markdown)
    markdown = _SAID_BEFORE_ITS_MARK.sub("", re.sub(_MARK, lambda _: next(marks), markdown))
    return markdown.replace(_BOLD_START, "**").replace(_BOLD_END, "**")


def _without_repeated_marks(text: str, citations: Citations) -> str:
    """Of several marks in a row that say the same, only the last is needed."""
    placed = [(found, citations.mark(ids_in(found[0]))) for found in PLACED_IDS.finditer(text)]
    for (found, mark), (_, following) in reversed(list(pairwise(placed))):
        if mark == following:
            text = text[: found.start()] + text[found.end() :]
    return text


def _header(claim: Claim) -> list[str]:
    return cells(claim.wording.replace("**", ""))


def _tables(claims: list[WrittenClaim], columns: list[str]) -> Iterator[str]:
    tables: list[tuple[list[str], list[WrittenClaim]]] = []
    for claim in claims:
        if claim.kind == "columns":
            tables.append((_header(claim), []))
        elif tables:
            tables[-1][1].append(claim)
        else:
            tables.append((columns, [claim]))
    for header, rows in tables:
        width = max([len(header), *(len(cells(row.text)) for row in rows)])  # a short header would hide cells
        yield table(header + [""] * (width - len(header)), [row.markdown for row in rows])


def _edge(claim: Claim) -> str:
    start, end, label = parse_edge(claim.wording) or ("", "", "")
    arrow = "-.->" if claim.inference else "-->"
    return f"{_node(start)} {arrow}{f'|{_mermaid_text(label)}|' if label else ''} {_node(end)}"


def _node(name: str) -> str:
    return f"n{digest(name, length=5)}[{_mermaid_text(name)}]"


def _mermaid_text(text: str) -> str:
    return '"' + re.sub(r"[^\w .,()/:+'-]", lambda match: f"#{ord(match[0])};", text) + '"'


def _excerpt(claim: Claim, citations: Citations) -> str:
    ids = list(dict.fromkeys(claim.cites))
    shown, mark = citations.evidence[ids[0]], citations.excerpt_mark(ids)
    caption_only = claim.model_copy(update={"text": claim.wording, "cites": []})
    is_bare = not (claim.wording.strip() or claim.assumptions or claim.calculations)
    caption = "" if is_bare else _statement(claim.wording, inline, caption_only, citations)
    if block := code_block(shown):
        if not caption and shown.locator.traits.is_code:
            mark = citations.location(shown)
        return f"{caption} {mark}".strip() + f"\n\n{block}"
    return f"{caption}\n\n".lstrip() + block_quote(shown.quote, mark)
