"""Turns code and questions into the same search terms."""

import re
import threading
from collections import Counter
from functools import lru_cache

import Stemmer

WORD = re.compile(r"\w+")
_PART = re.compile(r"[A-Z]+s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+|\d+")
UNSPACED = re.compile("[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]")  # Japanese, Chinese, Korean
_LONGEST_WORD = 80

_per_thread = threading.local()  # a Stemmer must not be shared between threads


def stem(word: str) -> str:
    if not hasattr(_per_thread, "stemmer"):
        _per_thread.stemmer = Stemmer.Stemmer("english", 0)
    return str(_per_thread.stemmer.stemWord(word.lower()))


def parts_of(word: str) -> list[str]:
    """Split `parseHTTPHeader` into parse, HTTP and Header. Scripts without spaces give pairs of characters."""
    parts = []
    for part in _PART.findall(word):
        if len(part) > 2 and UNSPACED.search(part):
            parts += [part[at : at + 2] for at in range(len(part) - 1)]
        else:
            parts.append(part)
    return parts


def joined(*words: str) -> str:
    """The one term that `url_map`, `UrlMap` and "URL maps" share."""
    return stem("".join(words).replace("_", ""))


@lru_cache(maxsize=100_000)
def terms_of(word: str) -> tuple[str, ...]:
    """A word's stemmed parts and, if it has several, the whole."""
    if len(word) > _LONGEST_WORD and not UNSPACED.search(word):
        return ()
    parts = parts_of(word)
    terms = [stem(part) for part in parts if len(part) > 1]
    if len(parts) > 1 and len(word) <= _LONGEST_WORD:
        terms.append(joined(word))
    return tuple(terms)


def count_terms(text: str) -> Counter[str]:
    return Counter([term for word in WORD.findall(text) for term in terms_of(word)])
