"""Decides whether a repository has anything to say about a question. Ranking alone always finds something."""

from collections.abc import Sequence
from enum import Enum

from nightdesk.code.index.index import Snapshot
from nightdesk.code.index.query import GENERIC, CodeQuery, parse_query
from nightdesk.code.index.ranking import CodeHit, rarity
from nightdesk.code.index.repository import Repository
from nightdesk.code.index.terms import count_terms, terms_of
from nightdesk.code.languages import language_of

_HITS = 10
_HEAVIEST = 4  # so that one word which the authors never wrote does not outweigh all the rest
_SHORT = 6  # words; a longer question is partly paraphrase, so less of it must match
_GOOD, _WEAK = 0.68, 0.4  # shares of the question's weight


class Fit(Enum):
    GOOD = "good"
    WEAK = "weak"
    NONE = "none"


def fit_of(index: Snapshot, query: CodeQuery, hits: Sequence[CodeHit]) -> Fit:
    """How well the best hits fit a question, by the largest share of its rarer words that one of them holds.

    Less will do if the best hit is the very function that the question uses as a name. Any plain word is not enough
    for that, as most repositories have some function called `record` or `flush`.
    """
    share = _best_share(index, query, hits)
    best = hits[0].span.owner if hits else None
    best_function = best.name if best and best.kind == "function" else None
    if share >= _GOOD or (share >= _WEAK and best_function in query.names + query.likely_names):
        return Fit.GOOD
    names_the_best = best_function in query.words
    if share >= _WEAK or names_the_best or any(index.defined(name) for name in query.names):
        return Fit.WEAK
    return Fit.NONE


def unknown_words(index: Snapshot, query: CodeQuery) -> list[str]:
    """The words of the question that no file or path holds."""
    return [word for word in query.words if not _spans_holding(index, word, query)]


def caution(index: Snapshot, question: str, hits: Sequence[CodeHit]) -> str:
    """What a model must be told of hits that fit the question badly. They stay, as it may be a paraphrase."""
    query = parse_query(question)
    if not hits or fit_of(index, query, hits) is not Fit.NONE:
        return ""
    unknown = ", ".join(unknown_words(index, query)[:8])
    absent = f" No file holds these words: {unknown}." if unknown else ""
    return f"These hits are weak: the repository may have nothing on this, or use other words.{absent}"


def might_answer(repository: Repository, unread_path: str, query: CodeQuery) -> bool:
    """Whether something that is not read is the project's own code, or is named after a word of the question."""
    is_code = unread_path.endswith("/") or language_of(unread_path) is not None
    is_named = not query.weights.keys().isdisjoint(count_terms(unread_path.rstrip("/").rpartition("/")[2]))
    return is_named or (is_code and repository.role(unread_path) == "source")


def _best_share(index: Snapshot, query: CodeQuery, hits: Sequence[CodeHit]) -> float:
    total = sum(file.spans for file in index.files.values())
    weights = {}
    for word in query.words:
        if terms_of(word)[-1] not in GENERIC or len(query.words) == 1:
            weights[word] = min(_HEAVIEST, rarity(max(1, _spans_holding(index, word, query)), total))
    best = 0.0
    for hit in hits[:_HITS]:
        best = max(best, sum(weights.get(word, 0) for word in _words_in(index, hit, query)))
    needed = sum(weights.values()) * min(1, _SHORT / max(1, len(weights)))
    return best / needed if needed else 0


def _words_in(index: Snapshot, hit: CodeHit, query: CodeQuery) -> list[str]:
    """The words of the question that a hit's lines, name or path hold."""
    lines = index.lines(hit.file.path)[hit.span.start - 1 : hit.span.end]
    held = count_terms("\n".join([hit.file.path, hit.span.owner.symbol if hit.span.owner else "", *lines]))
    return [word for word in query.words if not _whole_forms(word, query).isdisjoint(held)]


def _whole_forms(word: str, query: CodeQuery) -> set[str]:
    """The terms that stand for all of a word: `retry_policy` is not found merely because "retry" is."""
    return query.words[word] - set(terms_of(word)[:-1])


def _spans_holding(index: Snapshot, word: str, query: CodeQuery) -> int:
    forms = _whole_forms(word, query)
    return max(index.spans_holding(term) or len(index.by_path_term.get(term, [])) for term in forms)
