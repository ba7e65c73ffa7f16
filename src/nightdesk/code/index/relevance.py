"""Decides whether a repository has anything to say about a question. Ranking alone always finds something."""

from collections.abc import Sequence

from nightdesk.code.index.index import Snapshot
from nightdesk.code.index.query import GENERIC, CodeQuery, parse_query
from nightdesk.code.index.ranking import CodeHit, rarity
from nightdesk.code.index.terms import count_terms, terms_of

_SHARE = 0.5
_SHORT = 4  # words; a longer question is partly paraphrase, so less of it must match
_HEAVIEST = 5  # so that one word which the authors never wrote does not outweigh all the rest


def unknown_words(index: Snapshot, query: CodeQuery) -> list[str]:
    """The words of the question that no file or path holds."""
    return [word for word in query.words if not _holding(index, word, query)]


def words_in(index: Snapshot, hit: CodeHit, query: CodeQuery) -> list[str]:
    """The words of the question that a hit's lines, name or path hold."""
    lines = index.lines(hit.file.path)[hit.span.start - 1 : hit.span.end]
    held = count_terms("\n".join([hit.file.path, hit.span.owner.symbol if hit.span.owner else "", *lines]))
    return [word for word in query.words if not _whole_forms(word, query).isdisjoint(held)]


def bears_on(index: Snapshot, query: CodeQuery, hits: Sequence[CodeHit]) -> bool:
    """Whether it defines a name that was asked for, or one of the best hits holds enough of the telling words."""
    if any(index.defined(name) for name in query.names):
        return True
    total = sum(file.spans for file in index.files.values())
    heaviest = min(_HEAVIEST, rarity(1, total))
    weights = {
        word: min(heaviest, rarity(_holding(index, word, query), total))
        for word in query.words
        if terms_of(word)[-1] not in GENERIC or len(query.words) == 1
    }
    best = max((sum(weights.get(word, 0) for word in words_in(index, hit, query)) for hit in hits[:20]), default=0)
    share = _SHARE if len(weights) <= _SHORT else _SHARE * _SHORT / len(weights)
    return best > share * sum(weights.values())


def caution(index: Snapshot, question: str, hits: Sequence[CodeHit]) -> str:
    """What a model must be told of hits that do not bear on the question. They stay, as it may be a paraphrase."""
    query = parse_query(question)
    if not hits or bears_on(index, query, hits):
        return ""
    unknown = ", ".join(unknown_words(index, query)[:8])
    absent = f" No file holds these words: {unknown}." if unknown else ""
    return f"These hits are weak: the repository may have nothing on this, or use other words.{absent}"


def _whole_forms(word: str, query: CodeQuery) -> set[str]:
    """`retry_policy` is not found merely because "retry" is."""
    return query.words[word] - set(terms_of(word)[:-1])


def _holding(index: Snapshot, word: str, query: CodeQuery) -> int:
    return max(index.spans_holding(term) or len(index.by_path_term.get(term, [])) for term in _whole_forms(word, query))
