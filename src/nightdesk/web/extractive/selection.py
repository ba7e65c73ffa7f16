"""Decides which quotations go under which heading of a brief. Nothing is said twice."""

import re
from collections import Counter
from collections.abc import Callable, Sequence

from nightdesk.documents.ranking import sentences
from nightdesk.web.extractive.quotations import Quotation
from nightdesk.web.modes import Mode
from nightdesk.web.sources.variety import DuplicateFilter

Test = Callable[[Quotation], object]

_DISPUTES = re.compile(
    r"\b(?:contrary to (?:popular|common|what|claims|earlier|previous|expectations|the (?:claim|belief|usual))|"
    r"a myth|misconception|(?:no|little) evidence|disputed?|contradicts?|refuted?|debunked|critics|"
    r"s[ck]eptics|disagrees?|overstated|exaggerated|(?:failed to|could not) (?:replicate|reproduce|confirm))\b",
    re.IGNORECASE,
)
_ADVISES = re.compile(
    r"\b(?:recommend(?:s|ed)?|preferr?(?:ed|able)|best practice|advis(?:e|ed|able)|(?:you|users|one) should|"
    r"(?:make|be) sure|(?:better|best) to)\b|^(?:avoid|prefer|never|always|do not|don.t)\b",
    re.IGNORECASE,
)
_QUALIFIES = re.compile(
    r"\b(?:limitations?|drawbacks?|caveats?|downsides?|disadvantages?|pitfalls?|deprecated|not supported|"
    r"not guaranteed|no guarantee|not (?:yet )?clear|unclear|only works)\b",
    re.IGNORECASE,
)
_REWORDING = 0.55


class Selection:
    """`rankings` has each facet's candidates, best first. The facets take turns."""

    def __init__(self, rankings: Sequence[list[Quotation]], mode: Mode) -> None:
        self._rankings, self._mode = [ranking for ranking in rankings if ranking], mode
        self._words_left = mode.words
        self._taken: list[Quotation] = []
        self._sentences: set[str] = set()
        self._duplicates = DuplicateFilter(_REWORDING)
        self._by_source: Counter[str] = Counter()
        self._by_passage: Counter[str] = Counter()

    def sections(self) -> dict[str, list[Quotation]]:
        if self._mode.name == "quick":
            answer = self._take(6, 0.55, _is_prose)
            answer += self._take(3 - len(answer), 0.4, _is_prose)  # one lucky sentence should not be the whole answer
            answer += self._take(1, 1, lambda q: q.kind in ("code", "table"))
            return {"Answer": answer or self._take(1, 0, lambda _: True)}
        deep, size = self._mode.name == "deep", max(3, 2 * len(self._rankings))
        summary = self._take(size, 0.7, lambda q: _is_prose(q) and not _is_contrary(q, self._taken))
        summary = summary or self._take(size, 0.3, _is_prose) or self._take(1, 0, lambda _: True)
        contrary = self._take(4, 0.35, lambda q: _is_prose(q) and _is_contrary(q, summary))
        advice = self._take(6 if deep else 4, 0.4, lambda q: _is_prose(q) and _ADVISES.search(q.text))
        limits = self._take(5 if deep else 3, 0.4, lambda q: _is_prose(q) and _QUALIFIES.search(q.text))
        findings = self._take(10 if deep else 6, 0.55, _is_prose)
        examples = self._take(4 if deep else 2, 0.55, lambda q: q.kind in ("code", "table"))
        details = self._take(30 if deep else 10, 0.35 if deep else 0.45, lambda q: q.kind == "paragraph")
        return {
            "Summary": summary,
            "Key findings": findings,
            "Details": details + examples,
            "Recommendations": advice,
            "Contrary evidence": contrary,
            "Limits and gaps": limits,
        }

    def _take(self, most: int, share_of_best: float, suits: Test) -> list[Quotation]:
        queues = [[q for q in ranking if q.score >= share_of_best * ranking[0].score] for ranking in self._rankings]
        taken: list[Quotation] = []
        while any(queues) and len(taken) < most:
            for queue in queues:
                if len(taken) < most and (next_best := self._pop(queue, suits)):
                    taken.append(next_best)
        return taken

    def _pop(self, queue: list[Quotation], suits: Test) -> Quotation | None:
        queue.sort(key=self._worth)
        while queue:
            if suits(candidate := queue.pop()) and self._admit(candidate):
                return candidate
        return None

    def _worth(self, quotation: Quotation) -> float:
        """A little less for each quotation that its source and passage have already given."""
        passage = quotation.passage
        return quotation.score * 0.97 ** self._by_source[passage.locator.source] * 0.93 ** self._by_passage[passage.id]

    def _admit(self, quotation: Quotation) -> bool:
        source, own = quotation.passage.locator.source, set(sentences(quotation.text))
        has_room = source in self._by_source or len(self._by_source) < self._mode.sources
        if not has_room or quotation.words > self._words_left or own & self._sentences:
            return False
        if not self._duplicates.admit(quotation.text) and not _is_first_denial(quotation, self._taken):
            return False
        self._taken.append(quotation)
        self._words_left -= quotation.words
        self._sentences |= own
        self._by_source[source] += 1
        self._by_passage[quotation.passage.id] += 1
        return True


def _is_prose(quotation: Quotation) -> bool:
    return quotation.kind in ("sentences", "list")


def _is_contrary(quotation: Quotation, said: list[Quotation]) -> bool:
    return bool(_DISPUTES.search(quotation.text)) or _is_first_denial(quotation, said)


def _is_first_denial(quotation: Quotation, said: list[Quotation]) -> bool:
    """Whether other sources say much the same, and all of them with the opposite sign."""
    source = quotation.passage.locator.source
    others = [theirs for other in said if other.passage.locator.source != source for theirs in other.statements]
    agreements = [
        ours.negated == theirs.negated
        for ours in quotation.statements
        for theirs in others
        if len(ours.terms & theirs.terms) >= max(3, 0.7 * len(ours.terms | theirs.terms))
    ]
    return bool(agreements) and not any(agreements)
