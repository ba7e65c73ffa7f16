"""What a question is about, and the parts of it that each need an answer, found with no model."""

import re
from dataclasses import dataclass

from nightdesk.documents.ranking import terms
from nightdesk.web.sources.framing import URL, without_framing

MOST = 4

_ASKING = frozenset(
    terms(
        """best better between compare comparison describe differ difference different exactly explain get good happen
        know main make many mean need one people please really say someone tell thing use used versus vs way work"""
    )
)
_UNSPACED_ASKING = re.compile("为什么|什么|什麼|如何|怎么样?|怎样|哪些|是否|[的吗呢是]|ですか|ますか|とは|[のはをがに]")
_MEASURE = re.compile(r"\bhow (?:long|often|old|far|big|large)\b", re.IGNORECASE)
_JOINT = re.compile(
    r"(?<=[?;]) |(?<=[？；])|,? and (?=(?:how|what|why|when|which|who|where|does|do|is|are|can|should) )", re.IGNORECASE
)
_POINTS_BACK = re.compile(r"\b(?:it|its|they|them|their|this|that|these|those|so|he|she|his|her)\b", re.IGNORECASE)
_NAME = re.compile(r"\w[A-Z_]| [A-Z]\w|\w\.\w")
_COMPARES = re.compile(r"\b(?:differ\w*|compar\w*|versus|vs|better|faster|trade-?offs?)\b", re.IGNORECASE)
_SIDE = r"([\w.+#()-]{1,40})"
_PAIR = re.compile(rf"(?<!\S){_SIDE} (?:and|or|vs\.?|versus|differs? from|compares? (?:to|with)) {_SIDE}")


@dataclass(frozen=True)
class Facet:
    text: str
    side: str = ""
    other_side: str = ""
    """In a comparison: what this facet is about, and what that is compared with."""


def topic_terms(question: str) -> frozenset[str]:
    """Without the words that merely ask, unless there are no others."""
    asked = frozenset(terms(_UNSPACED_ASKING.sub(" ", _MEASURE.sub(" ", URL.sub(" ", question)))))
    return asked - _ASKING or asked


def keywords(question: str) -> str:
    """The words that say what a question is about, as they were written."""
    words = [word.strip('?,;:!"“”？()') for word in URL.sub(" ", without_framing(question)).split()]
    return " ".join(word for word in words if set(terms(word)) - _ASKING) or question


def facets(question: str) -> list[Facet]:
    """Two questions in one give one each; a comparison gives one for each side; any other stays whole."""
    asked = without_framing(" ".join(question.split()))
    first, *others = [part for part in _JOINT.split(asked) if terms(part)] or [question]
    if others:
        return [Facet(first), *(Facet(_completed(part, first)) for part in others)][:MOST]
    for pair in _PAIR.finditer(first) if _COMPARES.search(first) else ():
        if all(set(terms(side)) - _ASKING - {"pros", "con"} for side in pair.groups()):
            before, after = first[: pair.start()], first[pair.end() :]
            return [Facet(before + side + after, side, other) for side, other in (pair.groups(), pair.groups()[::-1])]
    return [Facet(first)]


def _completed(part: str, first: str) -> str:
    """A later part often leaves its subject, or what it asks about another subject, to the first."""
    if not _POINTS_BACK.search(part) and len(topic_terms(part)) > 2:
        return part
    words = keywords(first).split()
    names = [word for word in words if _NAME.search(f" {word}")]
    has_own_subject = _NAME.search(part) and not _POINTS_BACK.search(part)
    carried = [word for word in words if word not in names] if has_own_subject else names or words
    return f"{part} ({' '.join(carried)})" if carried else part
