"""Turns the ids that the lead cites into evidence."""

import re
from collections.abc import Iterable, Mapping

from nightdesk.engine.lookups import find_quote_in
from nightdesk.engine.reply_schemas import NewQuote, Wording
from nightdesk.evidence.claims import LABELS, MARKED, PROSE, Claim, ids_in, with_mark
from nightdesk.evidence.quotes import Evidence, cite, cite_lines
from nightdesk.evidence.sources import Passage

_PLACE = r"(?=[\w.@/+-]{0,200}[^\W\d])[\w.@][\w.@/+-]{2,200}:\d{1,7}(?:[-–]\d{1,7})?"
ID = rf"{_PLACE}|[es][0-9a-f]{{7}}|p[0-9a-f]{{8}}|q\d{{1,3}}"
"""What the lead may cite: lines of a file, evidence or a search, a passage, or a quote of its own."""
_MARK = re.compile(rf"(`[^`]*`)| ?[\[(]((?:{ID})(?:[,; ]+(?:{ID}))*)[\])]")
"""A group of ids in brackets, or else a code span, in which `a[q1]` is code."""


class CitedIds:
    """The lead may cite a reader's evidence, a search, a quote of its own, a whole passage, or lines of one."""

    def __init__(self, passages: Iterable[Passage], searches: Mapping[str, Evidence], quotes: list[NewQuote]) -> None:
        self._passages = {passage.id: passage for passage in passages}
        self._citable = dict(searches)
        self.evidence: dict[str, Evidence] = {}
        """What the statements so far have cited, besides the readers' evidence."""
        self.misquoted: dict[str, str] = {}
        for quote in quotes:
            named = quote.passage.strip()
            if found := searches.get(named) or find_quote_in(self._passages.values(), named, quote.quote):
                self._citable[quote.id.strip()] = found
            else:
                self.misquoted[quote.id.strip()] = named

    def claim(self, wording: Wording, shape: Claim) -> Claim:
        """The statement with real evidence ids, in the form and place of `shape`.

        An id that stands for nothing is left in `cites`, for the checks.
        """
        kind = shape.kind
        cites = [each for id in wording.cites for each in self._resolve(id.strip("[] "))]

        def place(mark: re.Match[str]) -> str:
            if mark[1]:
                return mark[0]
            resolved = [self._resolve(id) for id in re.findall(ID, mark[2])]
            if mark[0].endswith(")") and re.fullmatch(_PLACE, mark[2]) and not _is_evidence(resolved[0][0]):
                return mark[0]  # such as (localhost:8080)
            cites.extend(id for ids in resolved for id in ids)
            real = [id for id in dict.fromkeys(ids[0] for ids in resolved) if _is_evidence(id)]
            return f" [{', '.join(real)}]" if real and kind in MARKED else ""

        text = wording.text if kind == "sketch" else _MARK.sub(place, wording.text).strip()
        real = [id for id in cites if _is_evidence(id)]
        if real and kind in PROSE and not wording.inference:
            text = with_mark(text, real[0])  # the others are for the checks, and would crowd the text
        return Claim(
            section=shape.section,
            kind=kind,
            text=text,
            # A label's citations are not shown, and must not let a refresh take a table's header away.
            cites=[] if kind in LABELS else list(dict.fromkeys(cites)),
            inference=wording.inference,
            calculations=wording.calculations,
            assumptions=wording.assumptions,
            examples=wording.examples,
            language=shape.language if kind == "sketch" else "",
            continues=shape.continues,
            sequence=shape.sequence,
        )

    def _resolve(self, id: str) -> list[str]:
        """The evidence that it stands for, of which the first is shown."""
        if re.fullmatch(_PLACE, id):
            found = self._at(id)
        else:
            only = cite(self._passages[id]) if id in self._passages else self._citable.get(id)
            found = [only] if only else []
        self.evidence |= {each.id: each for each in found}
        return [each.id for each in found] or [id]

    def _at(self, place: str) -> list[Evidence]:
        """Those lines, from as few passages as hold them. None if its short name fits several files that have them."""
        name, _, span = place.rpartition(":")
        numbers = [int(number) for number in re.findall(r"\d+", span)]
        wanted = range(min(numbers), max(numbers) + 1)
        held = {
            passage: lines
            for passage in self._passages.values()
            if f"/{passage.locator.name}".endswith(f"/{name}") and (lines := _lines_held(passage, wanted))
        }
        if exact := {passage: lines for passage, lines in held.items() if passage.locator.name == name}:
            held = exact
        if len({passage.locator.name for passage in held}) > 1:
            return []
        found, covered = [], set[int]()
        for passage, lines in sorted(held.items(), key=lambda pair: (-len(pair[1]), -len(pair[0].text))):
            if not covered.issuperset(lines):
                covered.update(lines)
                found.append(cite_lines(passage, lines[0], lines[-1]))
        return found


def _lines_held(passage: Passage, wanted: range) -> list[int]:
    """The numbers of the wanted lines that the passage has, and that are not blank."""
    if passage.locator.start is None:
        return []
    lines = enumerate(passage.text.split("\n"), passage.locator.start)
    return [number for number, line in lines if number in wanted and line.strip()]


def joined_by_citation(claims: list[Claim]) -> list[Claim]:
    """Facts that follow each other in a paragraph and show the same citation become one, which shows it once."""
    joined: list[Claim] = []
    for claim in claims:
        if not (joined and claim.continues and _cite_alike(joined[-1], claim)):
            joined.append(claim)
            continue
        last = joined[-1]
        last.text = f"{last.text} {claim.text}"
        last.cites = list(dict.fromkeys([*last.cites, *claim.cites]))
        last.calculations = [*last.calculations, *claim.calculations]
    return joined


def _cite_alike(first: Claim, second: Claim) -> bool:
    are_facts = not (first.is_reasoning or second.is_reasoning)
    in_one_paragraph = first.kind in PROSE and first.section == second.section
    return are_facts and in_one_paragraph and bool(first.placed_ids) and first.placed_ids == second.placed_ids


def _is_evidence(id: str) -> bool:
    return ids_in(id) == [id]
