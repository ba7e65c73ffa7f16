"""Finds the passage that shows a version which a statement names but does not cite.

Writers seldom cite one, yet an answer is worth less without it. The judge still says whether it is the right one.
"""

import re
from collections.abc import Iterable, Iterator, Mapping

from nightdesk.evidence.claims import Claim
from nightdesk.evidence.quotes import Evidence

_VERSION = re.compile(r"(?<![\w.])(?:\d+\.\d+\.\d+|[A-Z]\w+ \d+(?:\.\d+)?)(?!\.?\d)")
"""Such as 8.1.7 or PostgreSQL 15. A shorter number is found everywhere, unless its name comes with it."""


def uncited_versions(
    claims: Mapping[int, Claim], faults: Mapping[int, str], read: Iterable[Evidence]
) -> Iterator[tuple[int, Evidence]]:
    """Each statement that should cite more, with the shortest evidence that has a version which was objected to."""
    shortest_first = sorted(read, key=lambda each: len(each.quote))
    numbers = list(claims)
    for number, fault in faults.items():
        # A heading cites nothing, and draws on the statements under it.
        citing = next((each for each in numbers[numbers.index(number) :] if not claims[each].is_label), None)
        for version in _VERSION.findall(claims[number].wording):
            if citing is None or f"the number {version.split()[-1]} " not in fault:
                continue
            pattern = re.compile(rf"(?<![\d.]){re.escape(version)}(?!\d)")
            having = (each for each in shortest_first if pattern.search(f"{each.locator.title} {each.quote}"))
            if evidence := next(having, None):
                yield citing, evidence
