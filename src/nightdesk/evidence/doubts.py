"""Two cheap signs that a claim is not what its quotes say. They can be wrong, so they only send a claim back."""

import re
from collections.abc import Mapping

from nightdesk.evidence.claims import Claim
from nightdesk.evidence.quotes import Evidence

# For each language: its commonest small words, by which it is recognised, and its words of negation.
_LANGUAGES = {
    "en": (
        "the a an and or of to in on at for from by with as is are was were be been it its this that these which who "
        "he she his her they their has have had will can also but when if than then into after",
        "not no never none neither nor cannot nothing nobody without",
    ),
    "de": (
        "der die das den dem des ein eine einer und oder von zu im mit für auf ist sind war wird werden es sich bei in",
        "nicht kein keine keinen keiner keinem nie niemals nichts ohne weder",
    ),
    "fr": (
        "le la les un une des du de et ou est sont dans pour par sur avec que qui il elle au aux ce cette en",
        "ne pas jamais aucun aucune rien sans ni",
    ),
    "es": (
        "el la los las un una de del y o es son en para por con que se su al lo como",
        "no nunca jamás ningún ninguna nada sin ni",
    ),
}
_SMALL_WORDS = {language: set(words.split()) for language, (words, _) in _LANGUAGES.items()}
_NEGATIONS = {language: set(words.split()) for language, (_, words) in _LANGUAGES.items()}
_NEGATION_IN_CODE = re.compile(r"!|\b(?:unless|else|except|raise|false|nil|null)\b", re.IGNORECASE)
_STEM = 5  # letters: enough to tell words apart, and few enough to forgive their endings in any of these languages
_FEWEST_WORDS = 4
_LEAST_SHARED, _MOSTLY_SHARED = 0.25, 0.6


def doubt(claim: Claim, evidence: Mapping[str, Evidence]) -> str | None:
    """Why a quoted fact looks unlike its quotes, and how to mend it. None if it does not, or is in another language."""
    cited = [evidence[id] for id in claim.cites if id in evidence]
    if claim.basis != "quote" or claim.kind not in ("text", "bullet", "step") or not cited:
        return None
    language = _language(_words(claim.wording))
    if language is None or any(_language_of(each) != language for each in cited):
        return None

    said = _words(claim.wording)
    quoted = _words(" ".join(each.quote for each in cited))
    titles = _words(" ".join(f"{each.locator.title or ''} {each.locator.symbol or ''}" for each in cited))
    stems = {word[:_STEM] for word in said if word not in _SMALL_WORDS[language] | _NEGATIONS[language]}
    if len(stems) < _FEWEST_WORDS:
        return None
    shared = len(stems & {word[:_STEM] for word in [*quoted, *titles]}) / len(stems)
    if shared < _LEAST_SHARED:
        return (
            "few of its words are in its quotes: quote the passage that says it, or keep closer to what this one says"
        )

    negations = [word for word in said if word in _NEGATIONS[language]]
    is_negated = not _NEGATIONS[language].isdisjoint(quoted) or any(
        each.locator.traits.is_code and _NEGATION_IN_CODE.search(each.quote) for each in cited
    )
    if negations and not is_negated and shared >= _MOSTLY_SHARED:
        return f'it says "{negations[0]}" where its quotes have no negation: say what they say, or cite a search'
    return None


def _words(text: str) -> list[str]:
    """In lower case, with identifiers split into their words, and "isn't" as "is not"."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", re.sub(r"n['’]t\b", " not", text))
    return re.findall(r"[^\W_]+", spaced.lower())


def _language(words: list[str]) -> str | None:
    """The language whose small words are commonest here, if they are as common as in prose."""
    counts = {language: sum(word in small for word in words) for language, small in _SMALL_WORDS.items()}
    best = max(counts, key=counts.__getitem__)
    return best if counts[best] >= max(1, len(words) / 8) else None


def _language_of(evidence: Evidence) -> str | None:
    language = _language(_words(evidence.context or evidence.quote))
    is_english_code = evidence.locator.traits.is_code and evidence.quote.isascii()
    return language or ("en" if is_english_code else None)
