"""Cuts the lead's Markdown into statements. Marks in square brackets say what each one rests on."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from nightdesk.engine.citing import ID
from nightdesk.engine.reply_schemas import Wording
from nightdesk.evidence.claims import Calculation, Claim, Kind, is_search_id, parse_edge
from nightdesk.evidence.names import CODE_SPAN
from nightdesk.text import one_line

# Without these rules, HTML and link definitions are paragraphs like any other, so none is lost.
_PARSER = MarkdownIt("commonmark").enable("table").disable(["html_block", "reference", "inline"])
_CODE = r"(?s:```.*?```)|`[^`\n]*`"
_BASIS = rf"\+? ?(?:(?:{ID}|inference|excerpt)\b[,;: ]*)+"
_MARK = re.compile(
    rf"{_CODE}| ?(?:\[(?P<basis>{_BASIS}(?:\] ?\[{_BASIS})*)\]"
    r"|\[calc:? (?P<expression>[^\[\]=≈]*)[=≈](?P<result>[^\[\]]*)\]"
    r"|\[assume:? (?P<assumed>[^\[\]]*)\])"
)
_ROW = re.compile(r"^ *\|.*", re.MULTILINE)
_BAR = re.compile(r"(?<!\\)\|")
_LINE_END = re.compile(r"\r\n?|\n")
_QUIET = re.compile(rf"\[\+ ?(?={ID})")
_STOP = re.compile(r"[.!?:](?:\*\*|[\"”)])?(?= |$)|[。！？]")
_ENDS_IN_STOP = re.compile(r"[.!?。！？](?:\*\*|[\"”)])?$")
_MOST_SHOWN = 2
_DIAGRAM = "diagram"


@dataclass
class Written:
    shape: Claim
    """Its kind and its place, without words."""
    wording: Wording


def read_manuscript(markdown: str, outline: Collection[str] = ()) -> list[Written]:
    """The statements in their order. A heading of the `outline` starts a section, whatever its level.

    What cites nothing is the writer's reasoning, unless nothing does: then the citations were forgotten.
    """
    markdown = _ROW.sub(_escape_bars_in_code, markdown)
    nodes = SyntaxTreeNode(_PARSER.parse(markdown)).children
    if nodes and nodes[0].tag == "h1" and _text(nodes[0]) not in outline:  # the report has its own title
        nodes = nodes[1:]
    statements = _Manuscript(nodes, _LINE_END.split(markdown), outline).statements
    if any(each.wording.cites for each in statements):
        for each in statements:
            if not (each.wording.cites or each.shape.is_label):
                each.wording.inference = True
    return statements


class _Manuscript:
    def __init__(self, nodes: list[SyntaxTreeNode], lines: list[str], outline: Collection[str]) -> None:
        self.statements: list[Written] = []
        self._lines, self._outline = lines, outline
        self._section, self._sequence = "", 0
        self._top_heading = min((node.tag for node in nodes if node.type == "heading"), default="")
        for node in nodes:
            self._read(node)

    def _read(self, node: SyntaxTreeNode, kind: Kind = "text") -> None:
        match node.type:
            case "heading":
                self._heading(_wording(_text(node)).text, node.tag)
            case "paragraph":
                is_quotation = node.parent is not None and node.parent.type == "blockquote"
                self._paragraph(_in_quotation_marks(_text(node)) if is_quotation else _text(node), kind)
            case "bullet_list" | "ordered_list":
                if node.type == "ordered_list" and node.attrs.get("start", 1) == 1:
                    self._sequence += 1
                for item in node.children:
                    self._read(item, "step" if node.type == "ordered_list" else "bullet")
            case "list_item" | "blockquote":
                for number, child in enumerate(node.children):
                    self._read(child, "text" if number else kind)
            case "table":
                self._table(node)
            case "fence" | "code_block":
                self._code(node.content.rstrip(), language=next(iter(node.info.split()), "text"))

    def _add(self, kind: Kind, wording: Wording, *, continues: bool = False, language: str = "") -> None:
        shape = Claim(section=self._section, kind=kind, continues=continues, language=language, sequence=self._sequence)
        self.statements.append(Written(shape, wording))

    def _heading(self, text: str, tag: str) -> None:
        if tag == self._top_heading or text in self._outline:
            self._section = text
        else:
            self._add("heading", Wording(text=text))

    def _paragraph(self, text: str, kind: Kind) -> None:
        pieces: list[str] = []
        for piece in _cut_after_marks(text):
            if pieces and "excerpt" in _bases(piece) and pieces[-1].endswith(":"):
                pieces[-1] += f" {piece}"  # a caption starts a paragraph, so it must start a sentence
            elif pieces and _bases(piece).startswith("+") and not re.search("inference|excerpt", _bases(pieces[-1])):
                pieces[-1] += f" {piece}"  # it shows no citation of its own, so it must stand under one
            elif _bases(piece).startswith("+"):
                pieces.append(_QUIET.sub("[", piece, count=1))  # with none to stand under, it is shown
            else:
                pieces.append(piece)
        for number, sentences in enumerate(pieces):
            if "excerpt" in _bases(sentences) and kind == "text":  # a list has no room for one, and only cites it
                self._add("excerpt", _wording(sentences))
            else:
                self._add("text" if number else kind, _wording(sentences), continues=number > 0)

    def _table(self, table: SyntaxTreeNode) -> None:
        """A row rests on what the paragraph above the table cites, besides its own citations."""
        above = self._cited_above()
        header, *rows = [row for part in table.children for row in part.children]
        self._add("columns", Wording(text=_wording(" | ".join(map(_text, header.children))).text))
        for row in map(self._whole_row, rows):
            self._add("row", _wording(f"| {row} |" if row.startswith(" | ") else row, above))

    def _whole_row(self, row: SyntaxTreeNode) -> str:
        """With the cells beyond the header's last, which Markdown drops."""
        kept = [_text(cell) for cell in row.children]
        line = self._lines[row.map[0]] if row.map else ""
        written = _BAR.split(line.lstrip("> \t").removeprefix("|"))
        return " | ".join([*kept, *filter(None, map(one_line, written[len(kept) :]))])

    def _code(self, code: str, language: str) -> None:
        lines = [line for line in code.splitlines() if line.strip()]
        if language == _DIAGRAM and all(map(parse_edge, lines)):
            above = self._cited_above()
            for line in lines:
                self._add("edge", _wording(line, above))
        elif lines:
            self._add("sketch", Wording(text=code), language="text" if language == _DIAGRAM else language)

    def _cited_above(self) -> list[str]:
        """The ids of the facts in the last paragraph, if that is the last thing in this section."""
        ids: list[str] = []
        for written in reversed(self.statements):
            if written.shape.section != self._section or written.shape.kind != "text":
                break
            ids += [] if written.wording.inference else written.wording.cites
            if not written.shape.continues:
                break
        return ids


def _escape_bars_in_code(row: re.Match[str]) -> str:
    """Markdown ends a cell at a bar even in backticks."""
    return CODE_SPAN.sub(lambda code: _BAR.sub(r"\\|", code[0]), row[0])


def _in_quotation_marks(marked: str) -> str:
    """A block quote would otherwise read as the writer's own words. A callout, which starts in bold, is just that."""
    words = _MARK.sub(lambda mark: "" if mark["basis"] else mark[0], marked).strip()
    if not words or re.match(r"[\"“„«「]|\*\*", words):
        return marked
    return " ".join([f"“{words}”", *(f"[{mark['basis']}]" for mark in _MARK.finditer(marked) if mark["basis"])])


def _text(node: SyntaxTreeNode) -> str:
    return one_line(" ".join(child.content for child in node.children))


def _bases(marked: str) -> str:
    """What its marks say, other than sums and assumptions."""
    return " ".join(_without_ids(mark["basis"]) for mark in _MARK.finditer(marked) if mark["basis"])


def _without_ids(basis: str) -> str:
    """So that `inference.py:3` is not taken for the word."""
    return re.sub(ID, "…", basis)


def _cut_after_marks(paragraph: str) -> Iterator[str]:
    """A citation or `[inference]` speaks for the sentences since the last one, up to the end of its own."""
    masked = _MARK.sub(lambda found: found[0] if found["basis"] else "_" * len(found[0]), paragraph)
    start = 0
    for mark in _MARK.finditer(masked):
        if not mark["basis"] or mark.start() < start:
            continue
        if _ENDS_IN_STOP.search(masked, start, mark.start()) and masked[mark.end() :].startswith(" "):
            end = mark.end()
        else:
            stops = (stop.end() for stop in _STOP.finditer(masked, mark.end()))
            end = next((at for at in stops if masked.count("**", start, at) % 2 == 0), len(masked))
        yield paragraph[start:end].strip()
        start = end
    if rest := paragraph[start:].strip():
        yield rest


def _wording(marked: str, inherited: Sequence[str] = ()) -> Wording:
    """Take the marks out of the text. Of several ids in one mark, the first that can be opened stays to be shown."""
    wording = Wording(text="")

    def take(mark: re.Match[str]) -> str:
        if mark["basis"]:
            placed = []
            for group in re.split(r"\] ?\[", mark["basis"]):
                ids = re.findall(rf"(?:{ID})\b", group)
                if "excerpt" in _without_ids(group):
                    wording.cites = ids + wording.cites  # an excerpt shows the first
                else:
                    wording.cites += ids
                if ids and not group.startswith("+"):
                    placed.append(min(ids, key=is_search_id))
            wording.inference |= "inference" in _without_ids(mark["basis"])
            shown = [id for id in placed if not is_search_id(id)] or placed
            return f" [{', '.join(shown[:_MOST_SHOWN])}]" if shown else ""
        if mark["expression"] is not None:
            wording.calculations.append(
                Calculation(expression=mark["expression"].strip(), result=mark["result"].strip())
            )
        elif mark["assumed"] is not None:
            wording.assumptions.append(mark["assumed"].strip())
        else:
            return mark[0]
        return ""

    wording.text = _MARK.sub(take, marked).strip()
    if wording.assumptions:
        wording.inference = True
    if not wording.inference:
        wording.cites += inherited
    return wording
