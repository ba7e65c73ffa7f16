"""Reads a question as weighted search terms."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from nightdesk.code.index.terms import UNSPACED, WORD, joined, parts_of, stem, terms_of

MAX_CHARACTERS = 2_000
"""Of a question; the rest plays no part in ranking."""

_GRAMMAR = """
    a about above across after again against all also am among an and another any are as at be because been before being
    below between both but by can cannot could did do does doing done during each either else for from had has have
    having he her here his how i if in into is it its itself just may me might more most much must my no nor not of off
    on once one only onto or other our out over own rather s same shall she should since so some such t than that the
    their them then there these they this those though through thus to too under until up upon us versus very via vs was
    we were what when where whether which while who whom whose why will with within without would you your
"""
_FRAMING = """
    actually affect affected architectural architecture codebase consideration considerations describe exactly explain
    happen happens hood internally involved know mechanism mechanisms need overall overview please purpose really
    let lets relationship still tell use used uses using want way work works
"""
_STOP_WORDS = frozenset((_GRAMMAR + _FRAMING).split())
_PLAINLY_ENGLISH = re.compile(r"\b(how|what|where|why|when|which|the|does)\b", re.IGNORECASE)
_PARTICLES = ("up", "down", "in", "out", "off", "over")
_FRAME = re.compile(
    r"^\s*(?:how (?:do|can|would|should) (?:i|we|you)|show me how to|before i|what(?:'s| is) involved in"
    r"|what would (?:be affected|break) if(?: i| we)?|what do i need to know(?: before| about| to)?(?: i\b)?"
    r"|what(?:'s| is) the pattern for|what are the considerations for)"
    r"(?: (?:add|creat|implement|chang|modif|renam|mak|writ(?=\w+ (?:an?|my)\b))\w*"
    r"(?: (?:an?|my own)\b(?: new| custom)?| the (?:signature|behaviou?r|name|return type) of)?)?"
    r"|\bhow many(?: times)?\b(?!-)"
    r"|\b(?:structured|implemented|organi[sz]ed|handled)(?=\??$)"
    r"|\b(?:in )?(?:this|the|our) (?:code|project|repo|repository)(?=\??$| do\b| work\b)",
    re.IGNORECASE,
)
GENERIC = frozenset(map(stem, ("class", "code", "function", "method", "module", "object", "system", "logic")))
_DOTTED = re.compile(r"\b\w\w+(?:(?:\.|::|#)\w\w+)+")
_WRITTEN_AS_CODE = re.compile(rf"`[^`]+`|\b\w+\(\)|{_DOTTED.pattern}")
_LIKELY_NAME = re.compile(r"(?<=\w )[A-Z]\w+|(?<=\bdoes )\w+")
_OTHER_FORMS = """
    application:app argument:arg asynchronous:async attribute:attr authentication:auth authorization:auth command:cmd
    configuration:config configuration:conf connection:conn context:ctx database:db dependency:dep dictionary:dict
    dimension:dim directory:dir document:doc environment:env equality:eq error:err error:exception expression:expr
    exception:exc extension:ext identifier:id image:img
    information:info initialization:init internationalization:i18n library:lib
    message:msg number:num option:opt package:pkg parameter:param pointer:ptr reference:ref repository:repo
    representation:repr request:req response:resp source:src specification:spec string:str synchronization:sync
    temporary:tmp temporary:temp transaction:tx utility:util variable:var
"""
_IMPLIED = 0.5
"""The weight of another form of a question's word, and of a generic word such as "class"."""


class CodeQuery(NamedTuple):
    words: dict[str, set[str]]
    """Each word of the question's subject, with the terms that may stand for it."""
    weights: dict[str, float]
    """By term."""
    names: list[str]
    """The words that are written as code: `quoted`, dotted.name, called(), snake_case or camelCase."""
    qualified_names: list[str]
    """The same, but with `dotted.name` as one."""
    likely_names: list[str]
    """Plain words that stand where a name would: with a capital inside the sentence, or bare after "does"."""


def parse_query(question: str) -> CodeQuery:
    question = unicodedata.normalize("NFC", question[:MAX_CHARACTERS])
    question = " ".join(question.replace("’", "'").split())
    quoted = _words_written_as_code(question)
    words = _subject_words(question, quoted)

    weights = dict.fromkeys(sorted(set().union(*words.values())), _IMPLIED)
    for word in words:
        for term in terms_of(word):
            if term not in GENERIC:
                weights[term] = 1.0

    names = []
    for word in words:
        is_compound = "_" in word or len(parts_of(word)) > 1
        is_lone_capital = len(words) == 1 and word[0].isupper()  # "How does Subscriber work?"
        if word in quoted or is_compound or is_lone_capital:
            names.append(word)
    dotted = _DOTTED.findall(question)
    alone = [name for name in names if not any(name in WORD.findall(each) for each in dotted)]
    return CodeQuery(words, weights, names, [*dotted, *alone], _LIKELY_NAME.findall(question))


def _words_written_as_code(question: str) -> set[str]:
    words = set()
    for match in _WRITTEN_AS_CODE.finditer(question):
        words.update(WORD.findall(match[0]))
    return words


def _subject_words(question: str, quoted: set[str]) -> dict[str, set[str]]:
    """The words that say what the question is about, each with the terms that may stand for it."""
    written = _content_words(_FRAME.sub(" ", question), quoted)
    words = {}
    for word in written:
        is_subject = word in quoted or len(written) == 1 or word.lower() not in _STOP_WORDS
        if is_subject and terms_of(word):
            words[word] = {*terms_of(word), *_other_forms(word)}
    for first, second in pairwise(written):
        if first in words and second in words:  # "URL map" may be `url_map`
            words[first].add(joined(first, second))
            words[second].add(joined(first, second))
        elif first in words and second in _PARTICLES:  # "times out" may be `timeout`
            words[first].add(joined(stem(first), second))
    return words


def _content_words(question: str, quoted: set[str]) -> list[str]:
    """The words of a question, less the function words of any language but English.

    Chinese, Japanese and Korean give pairs of characters, as the index holds them.
    """
    written = WORD.findall(question)
    if question.isascii() and (len(written) < 3 or _PLAINLY_ENGLISH.search(question)):
        return written
    from nightdesk.language.terms import ENGLISH, language_of, question_terms  # slow to import

    language, words = language_of(question), []
    for word in written:
        if UNSPACED.search(word):
            words += question_terms(word)
        elif word in quoted or (language == ENGLISH and word.isascii()) or question_terms(word, language):
            words.append(word)
    return words


def _other_forms(word: str) -> Iterator[str]:
    """The forms of a word that the stemmer keeps apart: `ctx` for "context", and `Router` for "routing"."""
    if len(word) > 5 and word.endswith(("ing", "ed")):
        yield stem(word.removesuffix("ing").removesuffix("ed") + "er")
    for pair in _OTHER_FORMS.split():
        forms = [stem(form) for form in pair.split(":")]
        if stem(word) in forms:
            yield from forms
