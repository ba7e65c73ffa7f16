"""Two cheap signs that a claim is not what its quotes say. They can be wrong, so they only send a claim back."""

import re
from collections.abc import Mapping

from nightdesk.evidence.claims import Claim
from nightdesk.evidence.quotes import Evidence
from nightdesk.language.negation import negations_in, without_negations
from nightdesk.language.terms import ENGLISH, language_of, terms

_NEGATION_IN_CODE = re.compile(r"!|\b(?:unless|else|except|raise|false|nil|null)\b", re.IGNORECASE)
_PREPOSITIONS = ("without", "ohne", "sans", "sin", "без")  # as in "with or without", these seldom reverse a claim
_FEWEST_WORDS = 4
_LEAST_SHARED, _MOSTLY_SHARED = 0.25, 0.6


def doubt(claim: Claim, evidence: Mapping[str, Evidence]) -> str | None:
    """Why a quoted fact looks unlike its quotes, and how to mend it. None if it does not, or is in another language."""
    cited = [evidence[id] for id in claim.cites if id in evidence]
    if claim.basis != "quote" or claim.kind not in ("text", "bullet", "step") or not cited:
        return None
    said, quoted = _in_words(claim.wording), _in_words(" ".join(each.quote for each in cited))
    language = _language(said)
    if not language or any(_source_language(each) != language for each in cited):
        return None

    stems = set(terms(without_negations(said, language), language))
    if len(stems) < _FEWEST_WORDS:
        return None
    titles = _in_words(" ".join(f"{each.locator.title or ''} {each.locator.symbol or ''}" for each in cited))
    shared = len(stems.intersection(terms(f"{quoted} {titles}", language))) / len(stems)
    quotes_prose = any(map(_is_prose, cited))  # a true claim describes code or a table in other words
    if not shared or (quotes_prose and shared < _LEAST_SHARED):
        return "few of its words are in its quotes: quote the passage that says it, or keep closer to this one"

    negations = [word for word in negations_in(said, language) if word not in _PREPOSITIONS]
    code = " ".join(each.quote for each in cited if each.locator.traits.is_code)
    is_negated = negations_in(quoted, language) or _NEGATION_IN_CODE.search(code)
    if negations and not is_negated and shared >= _MOSTLY_SHARED:
        return f'it says "{negations[0]}" where its quotes have no negation: say what they say, or cite a search'
    return None


def _is_prose(evidence: Evidence) -> bool:
    return not (evidence.locator.traits.is_code or evidence.quote.lstrip().startswith("|"))


def _in_words(text: str) -> str:
    """Lower-case words with a space between, with identifiers split into theirs."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text)
    return " ".join(re.findall(r"[^\W_]+(?:['’]t\b)?", spaced.lower()))


def _language(text: str) -> str:
    """The language, or "" if we cannot tell. Another script may hold a few English words, and is not English."""
    is_latin = sum(character < "\u0250" for character in text) >= 0.9 * len(text)
    return language_of(text, default="") if is_latin else ""


def _source_language(evidence: Evidence) -> str:
    if evidence.locator.traits.is_code and evidence.quote.isascii():
        return language_of(evidence.quote, default=ENGLISH)
    return _language(evidence.context or evidence.quote)
