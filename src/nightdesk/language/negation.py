"""The words that deny what a sentence says."""

import re

_WORDS = {
    "english": r"not(?!\s+only\b) no never none neither nor cannot nothing nobody without \w+n['’]t",
    "german": "nicht kein keine keinen keiner keinem keines nie niemals nichts ohne weder",
    "french": "ne pas jamais aucun aucune rien sans ni",
    "spanish": "no nunca jamás ningún ninguna nada sin ni",
}
"""Patterns, by language, since one language's negation is another's noun, as the Spanish "sin" is."""
_IN_OTHER_SCRIPTS = "не нет никогда без"
"""Russian. None can be taken for a word of those languages."""


def negations_in(text: str, language: str) -> list[str]:
    """In lower case, in order."""
    return [word.lower() for word in _pattern(language).findall(text)]


def without_negations(text: str, language: str) -> str:
    return _pattern(language).sub(" ", text)


def _pattern(language: str) -> re.Pattern[str]:
    words = f"{_WORDS.get(language, '')} {_IN_OTHER_SCRIPTS}".split()
    return re.compile(rf"\b(?:{'|'.join(words)})\b", re.IGNORECASE)
