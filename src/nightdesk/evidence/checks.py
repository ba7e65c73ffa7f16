"""The checks that need no model. They show that a claim's particulars are in its sources, not that it follows."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from decimal import Decimal
from functools import cached_property
from itertools import islice

from nightdesk.evidence.calculations import BadCalculation, Worked, work_out
from nightdesk.evidence.claims import Claim, parse_edge
from nightdesk.evidence.names import CODE_SPAN, URL
from nightdesk.evidence.numbers import Figure, Numbers, is_rounding, plain_digits
from nightdesk.evidence.particulars import Grounds, unfounded
from nightdesk.evidence.quotes import Evidence, locate
from nightdesk.evidence.sources import Locator

SourceText = Callable[[Locator], str]

LONGEST_CLAIM = 4000
LONGEST_SKETCH = 60  # lines
LONGEST_ASSUMPTION = 120
_MOST_REASONS = 3
_COMMENT = re.compile(r"(?:^|\s)(?:#|//|--) (.*)", re.MULTILINE)
_PLACEHOLDER_URL = re.compile(
    r"(?:\w+://|(?=www\.))"
    r"(?:(?:[\w-]+\.)*example\.(?:com|org|net)|(?:[\w-]+\.)+(?:example|test|invalid)|[\w-]+|127\.0\.0\.1)"
    r"(?::[^/@]*)?(?:/.*)?"
)
"""The hosts that are nobody's: those reserved for examples, and bare names such as `localhost` or `my-proxy`."""
_ID_IN_PATH = re.compile(r"""([`"' ]/(?:[A-Za-z][\w-]*/)+)[0-9]+(?=[/`"'])""")
_ASSUMED_FIGURE = re.compile(r"\S*\d(?:\S| (?=\d))*(?: \S+)?")
_NUMBERED_HEADING = re.compile(r"^(?:[^\W\d]+ )?[0-9]{1,2}[.:)] ")
_BOLD_NUMBER = re.compile(r"^\*\*[0-9]{1,2}[.)] ")  # of a step that is written as a paragraph
_VERSION_HEADING = re.compile(
    r"^(?! *\* +(?!v?[0-9]))"  # not a list's item, unless that starts with the version
    r"[#= \[*]*(?:[^\W\d][\w’'-]* ){0,4}v?[0-9]+\.[0-9][^\n]{0,60}$",
    re.MULTILINE,
)


def check_claims(
    claims: Mapping[int, Claim], evidence: Mapping[str, Evidence], source_text: SourceText, question: str = ""
) -> dict[int, str]:
    """Why each failing claim of a draft may not be in the report, by its number. The rest pass without them."""
    reasons: dict[int, str] = {}
    while True:
        standing = {number: claim for number, claim in claims.items() if number not in reasons}
        checks = DraftChecks(standing.values(), evidence, source_text, question)
        found = {number: reason for number, claim in standing.items() if (reason := checks.fault(claim))}
        if not found:
            return reasons
        cause = "it rests on another statement that failed, and without that one " if reasons else ""
        reasons |= {number: cause + reason for number, reason in found.items()}


def check_claim(
    claim: Claim, evidence: Mapping[str, Evidence], source_text: SourceText, question: str = ""
) -> str | None:
    """Why a claim that stands alone may not be in a report, or None."""
    return DraftChecks([claim], evidence, source_text, question).fault(claim)


def without_urls(text: str) -> str:
    """For a model's words that are shown but are not claims, such as its plan: no one has checked their links."""
    return URL.sub("(link removed)", text)


class DraftChecks:
    """Checks a claim as one of several, since figures pass from one statement to another."""

    def __init__(
        self, claims: Collection[Claim], evidence: Mapping[str, Evidence], source_text: SourceText, question: str
    ) -> None:
        self._claims, self._evidence, self._source_text, self._question = claims, evidence, source_text, question

    def fault(self, claim: Claim) -> str | None:
        """Why the claim may not be in the report, and how to mend it. None if it may."""
        if reason := self._fault_of_citations(claim) or _fault_of_form(claim):
            return reason
        try:
            worked = self._work_out(claim, self._results, self._assumptions)
        except BadCalculation as error:
            return str(error)
        grounds = self._grounds(claim, worked)
        text = _checked_text(claim)
        return "; ".join(islice(unfounded(text, grounds), _MOST_REASONS)) or None

    def _fault_of_citations(self, claim: Claim) -> str | None:
        for id in [*claim.cites, *claim.placed_ids]:
            if id not in self._evidence or id not in claim.cites:
                return f"it cites {id[:80]}, which is not the id of any evidence, or lines that were read of one file"
            if (search := self._evidence[id].search) and search.cut_short:
                return (
                    f"the search {id} was cut short, so it cannot show what is absent: cite a narrower one, or quotes"
                )
        if not claim.cites and (claim.kind == "excerpt" or (claim.basis == "quote" and not claim.is_label)):
            return "it cites no evidence: cite the quotes that show it, or mark it as inference if it is your reasoning"
        return None

    def _grounds(self, claim: Claim, worked: list[Worked]) -> Grounds:
        """A fact may draw on what it cites. Reasoning and headings may draw on the whole draft."""
        cited = self._cited([claim])
        passages = [self._question, *self._passages(cited)]
        passages += [f"{operand:f}" for each in worked for operand in each.operands]
        if claim.basis in ("quote", "search") and not claim.is_label:
            return Grounds(passages, lambda: self._sources(cited), self._firm_results, names_in_use=self._names_in_use)

        # An assumption gives a figure and its unit. It cannot vouch for an address or a quotation.
        passages += _ASSUMED_FIGURE.findall(URL.sub(" ", "\n".join([*claim.assumptions, *self._assumptions])))
        results = [*self._results, *(each.value for each in worked)]
        if claim.basis == "calculation":
            return Grounds(passages, lambda: self._sources(cited), results, names_in_use=self._names_in_use)

        passages += self._all_passages
        if claim.is_label:
            passages += [each.wording for each in self._claims if not each.is_label and each.kind != "sketch"]
        else:
            passages += ["0 1", *self._facts]
        if claim.kind == "sketch":  # a comment may speak of the code's own numbers
            passages.append(URL.sub(" ", _COMMENT.sub("", claim.text)))
        return Grounds(passages, lambda: self._sources([*cited, *self._all_evidence]), results, not claim.is_label)

    def _work_out(self, claim: Claim, results: list[Decimal], assumptions: list[str] | None) -> list[Worked]:
        """Recompute a claim's calculations and trace their inputs. With `assumptions` None, none may be used."""
        if not claim.calculations:
            return []
        assumed = [] if assumptions is None else [*assumptions, *claim.assumptions]
        known = Numbers.of([self._question, *self._passages(self._cited([claim])), *self._quotes, *assumed])
        worked: list[Worked] = []
        for calculation in claim.calculations:
            this, earlier = work_out(calculation), [*results, *(each.value for each in worked)]
            for value in this.inputs:
                figure = Figure(f"{value:f}", (value,))
                # A quoted 2.30 might be a version, so it is known only by its spelling.
                is_quoted = known.holds(figure) or (value == round(value, 1) and f"{value:.2f}" in known.spellings)
                if not is_quoted and not any(is_rounding(figure, result) for result in earlier):
                    raise BadCalculation(
                        f"the input {figure.written} of `{calculation.expression}` is not in a cited quote, the "
                        "question or another calculation: cite its source, or list it as an assumption"
                    )
            worked.append(this)
        return worked

    def _derive(self, assumptions: list[str] | None) -> list[Decimal]:
        """The values of all calculations that hold. One may use another's, in any order, but not in a circle."""
        results: list[Decimal] = []
        waiting = [claim for claim in self._claims if claim.calculations]
        while True:
            still_waiting = []
            for claim in waiting:
                try:
                    results += [each.value for each in self._work_out(claim, results, assumptions)]
                except BadCalculation:
                    still_waiting.append(claim)
            if len(still_waiting) == len(waiting):
                return results
            waiting = still_waiting

    @cached_property
    def _results(self) -> list[Decimal]:
        return self._derive(self._assumptions)

    @cached_property
    def _firm_results(self) -> list[Decimal]:
        """The results that rest on no assumption. Only these may be stated as fact."""
        return self._derive(None)

    @cached_property
    def _assumptions(self) -> list[str]:
        return [assumption for claim in self._claims for assumption in claim.assumptions]

    @cached_property
    def _quotes(self) -> list[str]:
        return [each.quote for each in self._cited(self._claims)]

    @cached_property
    def _all_evidence(self) -> list[Evidence]:
        return self._cited(self._claims) or list(self._evidence.values())

    @cached_property
    def _all_passages(self) -> list[str]:
        return list(self._passages(self._all_evidence))

    @cached_property
    def _names_in_use(self) -> list[str]:
        """A fact may speak of the report's own examples, so their names count too."""
        sketches = [claim.text for claim in self._claims if claim.kind == "sketch"]
        return [*self._quotes, *sketches, *(plain_digits(name) for claim in self._claims for name in claim.examples)]

    @cached_property
    def _facts(self) -> list[str]:
        return [claim.wording for claim in self._claims if claim.basis != "reasoning" and not claim.is_label]

    def _cited(self, claims: Iterable[Claim]) -> list[Evidence]:
        ids = dict.fromkeys(id for claim in claims for id in claim.cites)
        return [self._evidence[id] for id in ids if id in self._evidence]

    def _passages(self, cited: list[Evidence]) -> Iterator[str]:
        """Each quote with its passage and headings: "it is faster" under "New in 3.11" is about 3.11."""
        for each in cited:
            locator = each.locator
            yield from filter(None, [each.quote, each.context, locator.title, locator.section, locator.place])
            if not each.search:
                yield _version_above(each, self._source_text(locator))

    def _sources(self, cited: list[Evidence]) -> Iterator[str]:
        for locator in (each.locator for each in cited):
            about = [locator.name, locator.source, locator.url, locator.symbol, locator.commit, locator.date]
            yield from filter(None, about)
        read = {(each.locator.source, each.locator.content_hash): each.locator for each in cited if not each.search}
        yield from map(self._source_text, read.values())


def _fault_of_form(claim: Claim) -> str | None:
    if not claim.wording.strip() and claim.kind != "excerpt":
        return "it is empty"
    if len(claim.text) > LONGEST_CLAIM:
        return f"it is longer than {LONGEST_CLAIM} characters: split it"
    if claim.kind == "sketch" and claim.text.strip().count("\n") >= LONGEST_SKETCH:
        return f"a sketch may have {LONGEST_SKETCH} lines: shorten it"
    if claim.kind == "edge" and not parse_edge(claim.wording):
        return "an edge must read `A -> B: label`"
    if claim.assumptions and claim.basis in ("quote", "search"):
        return "a fact cannot rest on an assumption: mark it as inference, or give its calculation"
    if (claim.is_label or claim.kind == "edge") and (claim.assumptions or claim.calculations):
        return "a heading or an edge has no room for assumptions or calculations: move them to a statement"
    if any(len(each) > LONGEST_ASSUMPTION for each in claim.assumptions):
        return "an assumption must be a figure and a few words, such as `100 KB a page`"
    return None


def _checked_text(claim: Claim) -> str:
    """The words of a claim that state something. A sketch's code does not, but its comments and addresses do."""
    if claim.kind == "sketch":
        urls = [url for url in URL.findall(claim.text) if not _PLACEHOLDER_URL.fullmatch(url)]
        words = "\n".join([*urls, *(URL.sub(" ", comment) for comment in _COMMENT.findall(claim.text))])
    elif claim.kind == "heading":
        words = _NUMBERED_HEADING.sub("", claim.wording)
    else:
        words = CODE_SPAN.sub(lambda code: _without_placeholders(code[0]), _BOLD_NUMBER.sub("", claim.wording))
    return "\n".join([words, *claim.assumptions])


def _without_placeholders(code: str) -> str:
    """In code, such an address is an example's input and not a reference, and the 42 of `/users/42` is no quantity."""
    code = URL.sub(lambda url: "…" if _PLACEHOLDER_URL.fullmatch(url[0]) else url[0], code)
    return code if URL.search(code) else _ID_IN_PATH.sub(r"\1…", code)


def _version_above(evidence: Evidence, source_text: str) -> str:
    """The nearest heading above the quote that names a version, as a changelog's do, or ""."""
    span = locate(evidence, source_text)
    headings = _VERSION_HEADING.findall(source_text, 0, span[0]) if span else []
    return headings[-1] if headings else ""
