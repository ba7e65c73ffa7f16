"""Turns code and questions into the same search terms."""

import re
import threading
from collections import Counter
from functools import lru_cache

import Stemmer

WORD = re.compile(r"\w+")
_PART = re.compile(r"[A-Z]+s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+|\d+")
_UNSPACED = re.compile("[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]")  # Japanese, Chinese, Korean
_LONGEST_WORD = 80
_STOP_WORDS = """
    a about above across after again against all also am among an and another any are as at be because been before being
    below between both but by can cannot could did do does doing done during each either else for from had has have
    having he her here his how i if in into is it its itself just may me might more most much must my no nor not of off
    on once one only onto or other our out over own rather s same shall she should since so some such t than that the
    their them then there these they this those though through thus to too under until up upon us versus very via vs was
    we were what when where whether which while who whom whose why will with within without would you your
    affect affected code codebase consideration considerations describe exactly explain happen happens involved know
    need please repo show tell use used uses using want way work works
"""
STOP_WORDS = frozenset(_STOP_WORDS.split())
"""Grammar, and the words that frame a question rather than name its subject."""

_per_thread = threading.local()  # a Stemmer must not be shared between threads


def stem(word: str) -> str:
    if not hasattr(_per_thread, "stemmer"):
        _per_thread.stemmer = Stemmer.Stemmer("english", 0)
    return str(_per_thread.stemmer.stemWord(word.lower()))


def parts_of(word: str) -> list[str]:
    """`parseHTTPHeader` as parse, HTTP, Header. Scripts without spaces go by pairs of characters."""
    parts = []
    for part in _PART.findall(word):
        unspaced = len(part) > 2 and _UNSPACED.search(part)
        parts += [part[at : at + 2] for at in range(len(part) - 1)] if unspaced else [part]
    return parts


def joined(*words: str) -> str:
    """The one term that `url_map`, `UrlMap` and "URL maps" share."""
    return stem("".join(words).replace("_", ""))


@lru_cache(maxsize=100_000)
def terms_of(word: str) -> tuple[str, ...]:
    """A word's stemmed parts and, if it has several, the whole."""
    if len(word) > _LONGEST_WORD and not _UNSPACED.search(word):
        return ()
    parts = parts_of(word)
    terms = [stem(part) for part in parts if len(part) > 1]
    return (*terms, joined(word)) if len(parts) > 1 and len(word) <= _LONGEST_WORD else tuple(terms)


def count_terms(text: str) -> Counter[str]:
    return Counter([term for word in WORD.findall(text) for term in terms_of(word)])
