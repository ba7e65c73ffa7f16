"""Ranks a repository's spans for a question. docs/code-index.md explains each step."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from heapq import nlargest
from typing import NamedTuple

from nightdesk.code.index.index import File, Snapshot
from nightdesk.code.index.query import CodeQuery, parse_query
from nightdesk.code.index.references import files_mentioning
from nightdesk.code.index.splitting import Span
from nightdesk.code.index.terms import WORD, parts_of, stem, terms_of

_SATURATION = 1.5  # BM25's k1
_LENGTH_PENALTY = 0.75  # BM25's b
_NAME_COUNTS_AS = 3  # mentions in the text
_SHORTEST_SPAN = 20  # terms; BM25 would favour a one-line fragment over any real definition

# What each signal adds, where the best span's own words score 1.
_FILE = 0.6
_PATH = 0.2
_NAME_MATCHED = 0.15
_NAME_ASKED = 0.4

_LINK = 0.4  # of its gap to the best span
_LEADERS = 3
_NEXT_IN_FILE = 0.85
_CANDIDATES = 300
_ROLES = {"source": 1, "docs": 0.75, "test": 0.7, "example": 0.7, "config": 0.6, "vendored": 0.5}
_KINDS = {"variable": 0.8, "impl": 0.4, "declaration": 0.4}
_MEMBER = 0.9  # a name with no type before it more likely means a function than a method
_LONE_NAME = re.compile(r"`?[#$]?(\w+(?:(?:\.|::|#)\w+)*)[?!=]?(?:\(\))?`?")
_ROLE_ASKED_FOR = 0.9
_ASKS_FOR = {"test": "test tests", "docs": "docs readme", "example": "example", "config": "config yaml toml ci docker"}


class CodeHit(NamedTuple):
    file: File
    span: Span
    score: float


def rank(index: Snapshot, question: str, limit: int) -> list[CodeHit]:
    """The best spans first. A score means something only beside the others for the same question."""
    query = parse_query(question)
    hits = _spread_over_files(scored(index, query, max(limit, _CANDIDATES)))
    if name := _LONE_NAME.fullmatch(question.strip()):
        hits = _definitions_first(index, name[1], hits)
    return hits[:limit]


def _definitions_first(index: Snapshot, written: str, hits: list[CodeHit]) -> list[CodeHit]:
    """For a question that is only a name, put the spans that define it above all others."""
    *owners, name = WORD.findall(written)
    scores = {(hit.file, hit.span): hit.score for hit in hits}
    best = hits[0].score if hits else 1
    for file, definition in index.defined(name):
        span = index.span_at(file, definition.line)
        if span and definition.kind != "section":
            weight = _ROLES[file.role] * _KINDS.get(definition.kind, 1)
            if owners and definition.owner.endswith(owners[-1]):
                weight *= 2
            elif not owners and definition.owner:
                weight *= _MEMBER
            scores[file, span] = max(scores.get((file, span), 0), best * (1 + weight))
    return _best_first([CodeHit(file, span, score) for (file, span), score in scores.items()])


def scored(index: Snapshot, query: CodeQuery, limit: int = _CANDIDATES) -> list[CodeHit]:
    """The best spans first, even if one file fills the list."""
    hits = _best_first([_raise_for_name(hit, query) for hit in _by_words(index, query, limit)])
    closeness = _linked_files(index, hits[:_LEADERS])
    raised = []
    for hit in hits:
        gap = hits[0].score - hit.score
        raised.append(hit._replace(score=hit.score + _LINK * closeness[hit.file] * gap))
    return _best_first(raised)


def rarity(holding: int, total: int) -> float:
    """BM25's weight for a term that `holding` of `total` documents hold."""
    return math.log(1 + (total - holding + 0.5) / (holding + 0.5))


def _by_words(index: Snapshot, query: CodeQuery, limit: int) -> list[CodeHit]:
    """The best spans by the sum of three scores: the span's, its whole file's and its path's."""
    of_span, of_file = _bm25(index, query)
    if not of_span:
        return []
    of_path, role_weights = _by_path(index, query), _role_weights(query)
    best_span, best_file, best_path = max(of_span.values()), max(of_file.values()), max(of_path.values(), default=1)
    totals = []
    for (file, number), score in of_span.items():
        context = _FILE * of_file[file] / best_file + _PATH * of_path.get(file, 0) / best_path
        totals.append(((score / best_span + context) * role_weights[file.role], file, number))
    best = nlargest(limit, totals, key=lambda total: (total[0], total[1].path, -total[2]))
    return [CodeHit(file, index.span(file, number), score) for score, file, number in best]


def _bm25(index: Snapshot, query: CodeQuery) -> tuple[dict[tuple[File, int], float], dict[File, float]]:
    """The scores of the spans, by file and number, and those of whole files."""
    files = index.files.values()
    span_count = sum(file.spans for file in files)
    term_count = sum(file.length for file in files) or 1
    of_span: defaultdict[tuple[File, int], float] = defaultdict(float)
    of_file: defaultdict[File, float] = defaultdict(float)
    for term, weight in query.weights.items():
        by_file = list(index.postings(term))
        span_weight = weight * rarity(sum(len(postings) for _, postings in by_file), span_count)
        file_weight = weight * rarity(len(by_file), len(files))
        for file, postings in by_file:
            in_file = 0
            for posting in postings:
                named = _NAME_COUNTS_AS if posting.in_name else 0
                relative_size = max(posting.span_length, _SHORTEST_SPAN) * span_count / term_count
                of_span[file, posting.span] += span_weight * _saturated(posting.in_text, relative_size, named)
                in_file += posting.in_text + named
            of_file[file] += file_weight * _saturated(in_file, file.length * len(files) / term_count)
    return of_span, of_file


def _saturated(occurrences: int, relative_size: float, named: int = 0) -> float:
    weight = occurrences / (1 - _LENGTH_PENALTY + _LENGTH_PENALTY * relative_size) + named
    return weight / (weight + _SATURATION)


def _by_path(index: Snapshot, query: CodeQuery) -> dict[File, float]:
    scores: defaultdict[File, float] = defaultdict(float)
    for term, weight in query.weights.items():
        holding = index.by_path_term.get(term, [])
        for file in holding:
            scores[file] += weight * rarity(len(holding), len(index.files))
    return scores


def _role_weights(query: CodeQuery) -> dict[str, float]:
    """Source comes first, unless the question asks for tests, documents or the like."""
    weights = dict(_ROLES)
    for role, words in _ASKS_FOR.items():
        if any(stem(word) in query.weights for word in words.split()):
            weights[role] = _ROLE_ASKED_FOR
    return weights


def _raise_for_name(hit: CodeHit, query: CodeQuery) -> CodeHit:
    """Raise a definition by the share of its name that the question holds, and more if it is written as code."""
    owner = hit.span.owner
    if owner is None:
        return hit
    parts = parts_of(owner.name) or [""]
    bonus = _NAME_MATCHED * sum(query.weights.get(stem(part), 0) for part in parts) / len(parts)
    if owner.name in query.names:
        bonus += _NAME_ASKED
    elif set(owner.symbol.split(".")) & set(query.names):  # a member of a type that was asked for
        bonus += _NAME_ASKED / 2
    return hit._replace(score=hit.score * (1 + bonus))


def _linked_files(index: Snapshot, leaders: list[CodeHit]) -> defaultdict[File, float]:
    """How closely each file is linked to the best hits, from 0 to 1. A link that many files share counts for less."""
    closeness: defaultdict[File, float] = defaultdict(float)
    for leader in leaders:
        for files in _links_of(index, leader):
            for file in files:
                closeness[file] = max(closeness[file], leader.score / leaders[0].score / math.sqrt(len(files)))
    return closeness


def _links_of(index: Snapshot, hit: CodeHit) -> Iterator[set[File]]:
    """The files that define each name which a hit uses, then those that mention each name which it defines."""
    start, end, owner = hit.span
    used = set(WORD.findall("\n".join(index.lines(hit.file.path)[start - 1 : end])))
    for name in filter(_is_distinctive, used):
        definers = {file for file, _ in index.defined(name)}
        if len(definers) <= 2 and hit.file not in definers:
            yield definers
    for name in filter(_is_distinctive, owner.symbol.split(".") if owner else []):
        yield set(files_mentioning(index, name)) - {hit.file}


def _is_distinctive(name: str) -> bool:
    return len(terms_of(name)) > 1 or name[:1].isupper()


def _spread_over_files(hits: list[CodeHit]) -> list[CodeHit]:
    """Lower the score of each further span of a file, so that one file does not fill the list."""
    seen: Counter[File] = Counter()
    spread = []
    for hit in hits:
        spread.append(hit._replace(score=hit.score * _NEXT_IN_FILE ** seen[hit.file]))
        seen[hit.file] += 1
    return _best_first(spread)


def _best_first(hits: list[CodeHit]) -> list[CodeHit]:
    return sorted(hits, key=lambda hit: (-hit.score, hit.file.path, hit.span.start))
