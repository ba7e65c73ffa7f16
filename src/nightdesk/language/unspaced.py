"""Terms of Chinese, Japanese, Korean and the other scripts whose words no space bounds: pairs of characters."""

from itertools import pairwise

import regex

from nightdesk.language import function_words

SCRIPTS = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ー"


def _any_of(words: str) -> str:
    return "|".join(sorted(words.split(), key=len, reverse=True))


_RUN = regex.compile(r"(\p{Hiragana}+)|(\p{Hangul}+)|([\p{Katakana}ー]+|[^\p{Hiragana}\p{Hangul}\p{Katakana}ー]+)")
_HAN = regex.compile(r"\p{Han}")
_KANA = regex.compile(r"[\p{Hiragana}\p{Katakana}]")
_JAPANESE = regex.compile(_any_of(function_words.JAPANESE))
_CHINESE = regex.compile(f"{_any_of(function_words.CHINESE)}|[{function_words.CHINESE_PARTICLES}]")
_KOREAN = frozenset(function_words.KOREAN.split())
_KOREAN_ENDING = regex.compile(
    rf"(?<=..)(?:{_any_of(function_words.KOREAN_ENDINGS)}){{1,3}}$|(?<=^.)(?:[은는을를]|에서|까지|부터|으로)$|^.?(?:나요|습니까|습니다|니까|니다)$"
)


def character_pairs(text: str) -> list[str]:
    """The terms of a stretch with no spaces. No pair spans two scripts, and grammatical endings give none."""
    found: list[str] = []
    for hiragana, hangul, other in _RUN.findall(text):
        if hiragana:
            found += _hiragana_pairs(hiragana)
        elif hangul:
            stem = _KOREAN_ENDING.sub("", hangul)
            if stem and stem not in _KOREAN and hangul not in _KOREAN:
                found += _pairs(stem)
        else:
            found += _pairs(other)
    return found


def characters(text: str) -> list[str]:
    """The Chinese characters in a stretch. A question may use one alone, as a word, where a source has it in a pair."""
    return _HAN.findall(text) if len(text) > 1 else []


def _hiragana_pairs(run: str) -> list[str]:
    """Hiragana mostly spells particles and endings. What is left of a run without those may be a word."""
    pieces = [piece.strip(function_words.JAPANESE_PARTICLES) for piece in _JAPANESE.split(run)]
    return [pair for piece in pieces if len(piece) > 2 for pair in _pairs(piece)]


def _pairs(run: str) -> list[str]:
    return [first + second for first, second in pairwise(run)] or [run]


def without_function_words(question: str) -> str:
    """A Chinese or Japanese question with spaces for its function words, so that no pair spans one.

    Sources keep theirs, since a character that is a particle in one place is part of a word in another.
    """
    if _KANA.search(question):
        return _JAPANESE.sub(" ", question)
    return _CHINESE.sub(" ", question)
