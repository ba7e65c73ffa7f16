"""Splits text into terms: the stems of the words that carry meaning.

A word in Cyrillic, Greek or another script of its own is stemmed by that script. Which stemmer fits a word in Latin
script depends on the language, so texts that are to be compared must be given the same one: the question's.
"""

import unicodedata
from functools import lru_cache

import regex
import Stemmer

from nightdesk.language import function_words, unspaced

ENGLISH = "english"
STOP_WORDS = frozenset(function_words.ENGLISH.split())

_WORD = regex.compile(
    rf"(?V1)([{unspaced.SCRIPTS}]+)"
    rf"|(\d++(?:\.\d++)++|[cf]#|c\+\+|[[\p{{L}}\p{{M}}\p{{N}}]--[{unspaced.SCRIPTS}]]+)"
)
_LETTERS = regex.compile(r"\p{L}+")
_ACCENT = regex.compile("[\u0300-\u036f\u00ad]")
_HIRAGANA = regex.compile(r"\p{Hiragana}")
_LONGEST_WORD = 60
_STEMMER_OF_SCRIPT = {
    "CYRILLIC": "russian",
    "GREEK": "greek",
    "ARABIC": "arabic",
    "ARMENIAN": "armenian",
    "DEVANAGARI": "hindi",
    "TAMIL": "tamil",
}
_FUNCTION_WORDS = {name: frozenset(words.split()) for name, words in function_words.IN_LATIN_SCRIPT.items()}
_IN_OTHER_SCRIPTS = frozenset(function_words.IN_OTHER_SCRIPTS.casefold().split())


def fold(text: str) -> str:
    """The text without letter case, accents or ligatures."""
    if text.isascii():
        return text.lower()
    return unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFKD", text))).casefold()


def language_of(text: str, default: str = ENGLISH) -> str:
    """The language in Latin script whose function words the text has most of. Bare keywords give the default."""
    written = _LETTERS.findall(unicodedata.normalize("NFC", text[:5_000]))
    words = [word.lower() for word in written if len(word) == 1 or not word.isupper()]  # MIT is no German word
    counts = {name: sum(word in known for word in words) for name, known in _FUNCTION_WORDS.items()}
    best = max(counts, key=lambda name: (counts[name], name == default))
    needed = 2 if text.isascii() and best != ENGLISH else 1  # one short word may as well be a name
    return best if counts[best] >= needed else default


def terms(text: str, language: str = ENGLISH) -> list[str]:
    """The stems of a text's words, in order, without function words. Scripts without spaces give character pairs."""
    found: list[str] = []
    for stretch, word in _WORD.findall(_lower_case(text)):
        if stretch:
            found += unspaced.character_pairs(stretch) + unspaced.characters(stretch)
        elif term := _term(word[:_LONGEST_WORD], language):
            found.append(term)
    return found


def question_terms(question: str, language: str = ENGLISH) -> list[str]:
    """The terms to look for in the `terms` of sources. They differ from those only in Chinese and Japanese."""
    found: list[str] = []
    for stretch, word in _WORD.findall(_lower_case(unspaced.without_function_words(question))):
        found += unspaced.character_pairs(stretch) if stretch else terms(word, language)
    without_hiragana = [term for term in found if not _HIRAGANA.match(term)]  # which is mostly inflection
    return without_hiragana if len(without_hiragana) > 1 else found or terms(question, language)


def _lower_case(text: str) -> str:
    """Accents stay, as the stemmers need them."""
    if text.isascii():
        return text.lower()
    return unicodedata.normalize("NFKC", text).replace("\u00ad", "").replace("İ", "i").casefold()


@lru_cache(maxsize=2**17)
def _term(word: str, language: str) -> str:
    """A word's stem without accents, or "" for a function word."""
    if word in _FUNCTION_WORDS[language] or word in _IN_OTHER_SCRIPTS:
        return ""
    script = unicodedata.name(word[0], "").partition(" ")[0]
    algorithm = _STEMMER_OF_SCRIPT.get(script, language)
    stemmer = Stemmer.Stemmer(algorithm, 0)  # a stemmer may not be shared between threads
    return fold(stemmer.stemWord(fold(word) if algorithm == ENGLISH else word))
