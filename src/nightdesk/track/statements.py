"""Cuts a source into the units that are compared: sentences of prose and lines of code, whatever their layout."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property

from pydantic import BaseModel

from nightdesk.documents.passages import blocks
from nightdesk.documents.ranking import sentences
from nightdesk.evidence.sources import Locator
from nightdesk.language.terms import fold
from nightdesk.text import digest, one_line

_WORD = re.compile(r"\d+(?:[.,:]\d+)*|[^\W_]+|[%$€£¥<>=]")
_CODE_TOKEN = re.compile(r"\w+|[^\w\s'\",;(){}]")  # a formatter changes quotes, commas and brackets
_COMMENT_AFTER_CODE = re.compile(r"\s(?:#|//) [^\"']*$")
_HEADING = re.compile(r"#{1,6} ")
_LIST_MARK = re.compile(r"^\s*(?:[-*+•]|\d{1,3}[.)])\s+")
_STAMP_WORDS = re.compile(
    r"\b(?:updated|modified|edited|reviewed|revised|generated|built|retrieved|accessed|published|posted|copyright|"
    r"aktualisiert|stand:|mise? à jour|actualizad[oa])|©",
    re.IGNORECASE,
)
_DATE = re.compile(r"\b(?:19|20)\d\d\b|\b\d\d?[:/]\d\d?\b|\bago\b|\b(?:to|yester)day\b")
_STAMP_CONTEXT = re.compile(r"\W*(?:(?:this|the|page|site|article|document|was|last|first|zuletzt|dernière)\W+)*", re.I)
_ALIKE = 0.3
_SLACK = 15
"""How far, in statements, one may have slipped from its neighbours and still be found."""


class CodeParts(BaseModel):
    """What a statement of parsed code is made of."""

    tokens: list[str]
    values: list[str] = []
    """Its numbers, strings and truth values."""
    logic: list[str] = []
    """Its keywords, operators and names, but for those of local variables."""
    names: str = ""
    """Its names and strings, in which the question's words are looked for."""
    within: str = ""
    """For a setting, the names of the call, function or mapping that it stands in."""
    is_comment: bool = False
    fingerprint: str = ""
    """It differs between functions, and between repeats in one."""

    @property
    def facts(self) -> Counter[str]:
        return Counter(self.values + self.logic)


class SourceStatement(BaseModel, frozen=True):
    text: str
    locator: Locator
    start: int = 0
    """Where it starts in the text that it was cut from."""
    code: CodeParts | None = None
    relevance: float = 0
    """For parsed code, how well it matches the question, from 0 to 1."""
    definition_relevance: float = 0
    """The same for the name of the function, class or constant that it is in."""
    is_quoted: bool = False
    """For parsed code, whether the answer rests on it."""

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @cached_property
    def tokens(self) -> list[str]:
        if self.code:
            return self.code.tokens
        if self.locator.traits.is_code:
            return _CODE_TOKEN.findall(_COMMENT_AFTER_CODE.sub("", self.text))
        return _WORD.findall(fold(_LIST_MARK.sub("", self.text)))

    @cached_property
    def fingerprint(self) -> str:
        return self.code.fingerprint if self.code else digest(*self.tokens, length=7)

    def likeness(self, other: "SourceStatement") -> float:
        """The share of their words that both have."""
        ours, theirs = set(self.tokens), set(other.tokens)
        return len(ours & theirs) / len(ours | theirs)


def split_statements(text: str, locator: Locator, question: str) -> list[SourceStatement]:
    """The text's statements, each with its lines and heading. Date stamps are left out, unless they are asked for."""
    keeps_stamps = locator.traits.is_code or _STAMP_WORDS.search(question)
    found = []
    position, line = 0, locator.start
    for piece in _pieces(text, locator):
        start = text.index(piece, position)
        if _HEADING.match(piece) and not locator.traits.is_code:
            locator = locator.model_copy(update={"section": one_line(piece.strip("# "), 100)})
        own = locator
        if line is not None:
            line += text.count("\n", position, start)
            own = locator.model_copy(update={"start": line, "end": line + piece.count("\n")})
            line += piece.count("\n")
        position = start + len(piece)
        statement = SourceStatement(text=piece, locator=own, start=start)
        if statement.tokens and (keeps_stamps or not _is_stamp(piece)):
            found.append(statement)
    return found


def spelled(statements: list[SourceStatement]) -> str:
    """Their words in a row, in which to look for another's however the lines are wrapped."""
    return " " + " ".join(token for statement in statements for token in statement.tokens) + " "


def align(old: list[SourceStatement], today: list[SourceStatement]) -> dict[int, int]:
    """Where in today's text each of some consecutive old statements is, if anything there is like it."""
    alike: dict[tuple[int, int], float] = {}
    votes: Counter[int] = Counter()
    for then, before in enumerate(old):
        for now, after in enumerate(today):
            if (likeness := before.likeness(after)) >= _ALIKE:
                alike[then, now] = likeness
                votes[now - then] += round(100 * likeness**2 * len(before.tokens))
    if not votes:
        return {}
    shift = votes.most_common(1)[0][0]
    places = {}
    for then in range(len(old)):
        nearest_first = sorted(
            range(then + shift - _SLACK, then + shift + _SLACK + 1), key=lambda n: abs(n - then - shift)
        )
        candidates = {now: alike[then, now] for now in nearest_first if (then, now) in alike}
        if candidates:
            places[then] = max(candidates, key=candidates.__getitem__)
    return places


def _pieces(text: str, locator: Locator) -> Iterator[str]:
    if locator.traits.is_code:
        yield from (line.strip() for line in text.split("\n"))
        return
    for block in blocks(text):
        if block.kind == "text":
            yield from sentences(block.text)
        else:
            yield from (line.strip() for line in block.text.split("\n"))


def _is_stamp(text: str) -> bool:
    """Whether it is such as "Last updated 3 March 2026", and not "The price was updated in 2026"."""
    opening = _STAMP_CONTEXT.match(text)
    starts_so = _STAMP_WORDS.match(text, opening.end() if opening else 0) or "©" in text
    return bool(starts_so and len(text) < 120 and _DATE.search(text))
