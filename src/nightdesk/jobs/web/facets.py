"""Splits a question into the parts that each need an answer, with no model."""

import re

from nightdesk.corpora.ranking import terms

MOST = 4

_JOINT = re.compile(
    r"(?<=[?;]) |(?<=[？；])|,? and (?=(?:how|what|why|when|which|who|where|does|do|is|are|can|should) )", re.IGNORECASE
)
_POINTS_BACK = re.compile(r"\b(?:it|its|they|them|their|this|that|these|those|so|he|she|his|her)\b", re.IGNORECASE)
_NAME = re.compile(r"\w[A-Z_]| [A-Z]\w|\w\.\w")
_COMPARES = re.compile(r"\b(?:differ\w*|compar\w*|versus|vs|better|faster|trade-?offs?)\b", re.IGNORECASE)
_PAIR = re.compile(
    r"(?<!\S)([\w.+#()-]{1,40}) (?:and|or|vs\.?|versus|differs? from|compares? (?:to|with)) ([\w.+#()-]{1,40})"
)


def facets(question: str) -> list[str]:
    """Two questions in one give one each; a comparison gives one for each side; any other stays whole."""
    first, *others = [part for part in _JOINT.split(" ".join(question.split())) if terms(part)] or [question]
    if others:
        return [first, *(part if _stands_alone(part) else f"{first} {part}" for part in others)][:MOST]
    if _COMPARES.search(first):
        for pair in _PAIR.finditer(first):
            if all(
                terms(side) and not _COMPARES.match(side) and side.lower() not in ("pros", "cons")
                for side in pair.groups()
            ):
                return [first[: pair.start()] + side + first[pair.end() :] for side in pair.groups()]
    return [first]


def _stands_alone(part: str) -> bool:
    return not _POINTS_BACK.search(part) and (len(terms(part)) > 2 or bool(_NAME.search(part)))
