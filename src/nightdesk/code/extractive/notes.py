"""The single statements that a brief is made of, each with the lines that show it."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple, TypeVar

from nightdesk.code.extractive.study import Study
from nightdesk.code.index.commentary import Remark, comments, documentation, header_end
from nightdesk.code.index.graph import Edge, Symbol
from nightdesk.code.index.ranking import CodeHit
from nightdesk.evidence.claims import Kind
from nightdesk.evidence.quotes import Evidence, cite_span

Item = TypeVar("Item")
Key = TypeVar("Key")

EXCERPT_LINES = 24
_SHORT_HEAD = 12  # lines of signature and docstring that an excerpt can afford
_ROLE = re.compile(r"(?::\w+){1,2}:`[~!.]*([^`<]+?)(?: ?<[^`]*>)?`")
_LINKED = re.compile(r"\{@(?:link|code) ([^{}\s]+)[^{}]*\}|\[`([^`\]]+)`\]")
_TRAILING_COMMENT = re.compile(r"  (#|//) .*")
_SENTENCE_END = re.compile(r"(?<!\be\.g)(?<!\bi\.e)[.!?](?= [A-Z`]|$)")
_EXAMPLE_LEAD = re.compile(r"```|>>> |\.\. (code|code-block|sourcecode)::|@example|^[^.].*::$")


class Note(NamedTuple):
    kind: Kind
    text: str
    evidence: Sequence[Evidence] = ()
    guessed: bool = False


def heading(text: str) -> Note:
    return Note("heading", text)


def code(text: str, limit: int = 110) -> str:
    """A code span, cut between words if it is long."""
    line = " ".join(_TRAILING_COMMENT.sub("", text[:2_000]).replace("`", "'").split())
    line = re.sub(r",? (?=\))|(?<=\() ", "", line) + ("…)" if line.endswith("(") else "")
    return f"`{line}`" if len(line) <= limit else f"`{line[:limit].rpartition(' ')[0]} …`"


def listing(names: Iterable[str], most: int = 6) -> str:
    spans = [code(name) for name in dict.fromkeys(names)]
    spans[most:] = ["others"] if len(spans) > most else []
    return " and ".join(filter(None, [", ".join(spans[:-1]), *spans[-1:]]))


def prose(text: str, limit: int = 420) -> str:
    """Documentation without its markup, cut after a sentence if it is long."""
    text = _LINKED.sub(lambda match: f"`{match[1] or match[2]}`", _ROLE.sub(r"`\1`", text[:2_000]))
    text = re.sub(
        r"(?<![\w*])\*{1,2}(\w[^*`]*)\*{1,2}(?![\w*])", r"\1", re.sub(r"</?(span|p|em|b|br)\b[^<>]*>", "", text)
    )
    text = text.replace("``", "`").strip()
    if text.endswith(":"):  # it leads into a list or an example, which is not quoted
        text = text.rpartition(". ")[0].rstrip(".") + "." if ". " in text else text.rstrip(":") + "."
    if len(text) <= limit:
        return text
    ends = [match.end() for match in _SENTENCE_END.finditer(text)]
    fitting = max((end for end in ends if end <= limit), default=ends[0] if ends and ends[0] < 2 * limit else 0)
    return text[:fitting] or f"{text[:limit].rpartition(' ')[0]} …"


def grouped(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    groups: dict[Key, list[Item]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups


def cell(text: str) -> str:
    return text.replace("|", "¦")


class Quoter:
    """Turns what a study found into notes."""

    def __init__(self, study: Study) -> None:
        self.study, self.graph = study, study.graph

    def lines(self, path: str, start: int, end: int | None = None, symbol: Symbol | None = None) -> list[Evidence]:
        """Evidence for these lines; none if they are blank or too long to quote."""
        passages = self.graph.program(path).passages(start, end or start, symbol.name if symbol else None)
        return [cite_span(passage, 0, len(passage.text)) for passage in passages[:1]]

    def line(self, path: str, number: int) -> str:
        return "".join(self.graph.program(path).lines[number - 1 : number]).strip()

    def where(self, symbol: Symbol) -> list[Evidence]:
        """Its signature."""
        end = header_end(self.graph.program(symbol.path).lines, symbol.definition)
        return self.lines(symbol.path, symbol.definition.line, end, symbol)

    def signature(self, symbol: Symbol, limit: int = 170) -> str:
        text = " ".join(_TRAILING_COMMENT.sub("", each.quote) for each in self.where(symbol))
        return code(text.rstrip(" {:"), limit)

    def described(self, symbol: Symbol, limit: int = 420) -> tuple[str, list[Evidence]]:
        """What its documentation says first, if anything, and evidence that covers that and its name."""
        if not (summary := self.study.summary(symbol)):
            return "", self.where(symbol)
        line = symbol.definition.line
        start, end = (line, summary.end) if line <= summary.start < line + 60 else (summary.start, summary.end)
        return prose(summary.text, limit), self.lines(symbol.path, start, end, symbol)

    def introduction(self, symbol: Symbol, kind: Kind = "bullet", limit: int = 420) -> Note:
        said, evidence = self.described(symbol, limit)
        return Note(kind, f"{code(symbol.name)}: {said or self._sketch(symbol)}", evidence)

    def link(self, link: Edge, kind: Kind = "bullet") -> Note:
        """Who uses what, and the line where it does."""
        user = code(link.user.name if link.user else link.path)
        shown = "" if link.verb in ("extends", "overrides") else f": {code(self.line(link.path, link.line))}"
        return Note(kind, f"{user} {link.verb} {code(link.used.name)}{shown}", self.both_ends(link), link.guessed)

    def both_ends(self, link: Edge) -> list[Evidence]:
        """The line that makes the link and, if its file does not spell out the target's name, the target too."""
        text = self.graph.program(link.path).text
        spelt = all(re.search(rf"\b{re.escape(part)}\b", text) for part in link.used.name.split("."))
        return self.lines(link.path, link.line, symbol=link.user) + ([] if spelt else self.where(link.used))

    def excerpt(self, symbol: Symbol, caption: str = "", around: int | None = None) -> Note:
        """All of a short definition; else the stretch of its code that bears most on the question, or is `around`."""
        lines, end, body = self.graph.program(symbol.path).lines, symbol.definition.end, self.study.body_start(symbol)
        top = self._top(symbol)
        if body > end or (end - top < EXCERPT_LINES and body - top <= _SHORT_HEAD):
            return self._stretch(symbol, top, caption)
        first = top if body - top < 4 else body
        depth = min((indent(line) for line in lines[body - 1 : end - 1] if line.strip()), default=0)
        starts = [first, *(at for at in range(body + 1, end - 8) if _opens(lines, at, depth))][:200]
        if around:
            starts = [at for at in starts if 0 <= around - at < EXCERPT_LINES - 4][-1:] or [around]
        start = max(starts, key=lambda at: self._interest(lines[at - 1 : at + EXCERPT_LINES - 1], at == first))
        return self._stretch(symbol, start, caption)

    def opening(self, symbol: Symbol) -> Note:
        """A definition from its decorators on, unless its docstring would fill the excerpt."""
        top = self._top(symbol)
        return (
            self._stretch(symbol, top) if self.study.body_start(symbol) - top <= _SHORT_HEAD else self.excerpt(symbol)
        )

    def hit(self, hit: CodeHit, caption: str = "") -> Note:
        """A ranked span that is no definition, such as a document's section, from where it turns to the question."""
        lines, (start, end, _) = self.graph.program(hit.file.path).lines, hit.span
        if end - start >= EXCERPT_LINES:
            best = max(range(start, end + 1), key=lambda at: self.study.mentions_question(self.line(hit.file.path, at)))
            start = start if best - start < EXCERPT_LINES / 2 else best - 2
        return Note("excerpt", caption, self.lines(hit.file.path, start, _natural_end(lines, start, end)))

    def example(self, symbol: Symbol) -> Note | None:
        """The first example in its documentation."""
        found, lines = symbol.definition, self.graph.program(symbol.path).lines
        last = min(self.study.body_start(symbol) - 1, len(lines))
        written = [(at, lines[at - 1].strip().lstrip("*/!").strip()) for at in range(found.start, last + 1)]
        lead, text = next(((at, text) for at, text in written if _EXAMPLE_LEAD.search(text)), (0, ""))
        start = next((at for at, below in written if at >= lead + (">>>" not in text) and below), 0)
        if not (lead and start) or text.startswith(("..", ":")) != ("code" in text and text.startswith("..")):
            return None
        end = start
        for at, below in written[start - found.start + 1 :]:
            dedented = below and indent(lines[at - 1]) < indent(lines[start - 1])
            if dedented or below.startswith(("```", '"""')) or at == found.line or (">>>" in text and not below):
                break
            end = at
        caption = f"From the documentation of {code(symbol.name)}:"
        return Note("excerpt", caption, self.lines(symbol.path, start, min(end, start + EXCERPT_LINES), symbol))

    def remarks(self, symbol: Symbol, about: re.Pattern[str]) -> Iterator[Note]:
        """The comments in it, and the later paragraphs of its documentation, that match."""
        lines, found = self.graph.program(symbol.path).lines, symbol.definition
        inside = comments(symbol.path, lines, found.line + 1, found.end) if found.kind == "function" else []
        for remark in [*documentation(symbol.path, lines, found)[1:], *inside]:
            if about.search(prose(remark.text)) and len(remark.text.split()) >= 5:
                yield self.remark(symbol, remark)

    def remark(self, symbol: Symbol, remark: Remark) -> Note:
        evidence = self.lines(symbol.path, remark.start, remark.end, symbol)
        return Note("bullet", f"In {code(symbol.name)}: {prose(remark.text)}", evidence)

    def _top(self, symbol: Symbol) -> int:
        above = range(symbol.definition.line - 1, symbol.definition.start - 1, -1)
        decorators = takewhile(lambda at: self.line(symbol.path, at).startswith(("@", "#[")), above)
        return min(decorators, default=symbol.definition.line)

    def _stretch(self, symbol: Symbol, start: int, caption: str = "") -> Note:
        end = _natural_end(self.graph.program(symbol.path).lines, start, symbol.definition.end)
        return Note("excerpt", caption, self.lines(symbol.path, start, end, symbol))

    def _sketch(self, symbol: Symbol) -> str:
        """What can be said of something undocumented."""
        if symbol.definition.kind == "class" and (methods := self.study.main_methods(symbol)):
            return f"{self.signature(symbol)}, with {listing((each.definition.name for each in methods), 4)}."
        calls = [link.used.definition.name for link in self.study.dependencies(symbol) if link.verb == "calls"]
        written = self.graph.program(symbol.path).text  # an import may have renamed one
        if calls := [name for name in calls if name in written]:
            return f"calls {listing(calls, 5)}."
        return self.signature(symbol, 110)

    def _interest(self, lines: Sequence[str], is_opening: bool) -> float:
        text = "\n".join(lines)
        calls_the_focus = sum(f"{symbol.definition.name}(" in text for symbol in self.study.focus)
        return (
            sum(map(self.study.mentions_question, lines)) * (1.5 if is_opening else 1)
            + is_opening
            + 8 * calls_the_focus
        )


def indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _opens(lines: Sequence[str], number: int, depth: int) -> bool:
    """Whether a paragraph of code, not nested deeply, starts at this line."""
    return bool(lines[number - 1].strip()) and not lines[number - 2].strip() and indent(lines[number - 1]) <= depth + 4


def _natural_end(lines: Sequence[str], start: int, end: int) -> int:
    """`end` if it is near; else the last blank line within an excerpt's length."""
    if end - start < EXCERPT_LINES + 6:
        return end
    longest = start + EXCERPT_LINES
    return next((at for at in range(longest, start + 10, -1) if not "".join(lines[at - 1 : at]).strip()), longest)
