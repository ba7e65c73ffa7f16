"""Ranks a repository's spans for a question. docs/code-index.md explains each step."""

import math
from collections import Counter, defaultdict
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
_ASKS_FOR = {"test": "test tests", "docs": "docs readme", "example": "example", "config": "config yaml toml ci docker"}


class CodeHit(NamedTuple):
    file: File
    span: Span
    score: float


def rank(index: Snapshot, question: str, limit: int) -> list[CodeHit]:
    """The best spans first. A score means something only beside the others for the same question."""
    return _spread(scored(index, parse_query(question), max(limit, _CANDIDATES)))[:limit]


def scored(index: Snapshot, query: CodeQuery, limit: int = _CANDIDATES) -> list[CodeHit]:
    """As `rank`, but one file may fill the list."""
    hits = _best_first([_with_name(hit, query) for hit in _by_words(index, query, limit)])
    links = _linked_files(index, hits[:_LEADERS])
    hits = [hit._replace(score=hit.score + _LINK * links[hit.file] * (hits[0].score - hit.score)) for hit in hits]
    return _best_first(hits)


def rarity(holding: int, total: int) -> float:
    return math.log(1 + (total - holding + 0.5) / (holding + 0.5))


def _by_words(index: Snapshot, query: CodeQuery, limit: int) -> list[CodeHit]:
    """BM25 three times over: of each span, of its whole file and of its path."""
    files = index.files.values()
    span_count, length = sum(file.spans for file in files), sum(file.length for file in files) or 1
    of_span: defaultdict[tuple[File, int], float] = defaultdict(float)
    of_file: defaultdict[File, float] = defaultdict(float)
    for term, weight in query.weights.items():
        postings = list(index.postings(term))
        span_weight = weight * rarity(sum(len(spans) for _, spans in postings), span_count)
        file_weight = weight * rarity(len(postings), len(files))
        for file, spans in postings:
            in_file = 0
            for number, in_text, in_name, size in spans:
                named = _NAME_COUNTS_AS * min(in_name, 1)
                relative_size = max(size, _SHORTEST_SPAN) * span_count / length
                of_span[file, number] += span_weight * _saturated(in_text, relative_size, named)
                in_file += in_text + named
            of_file[file] += file_weight * _saturated(in_file, file.length * len(files) / length)
    if not of_span:
        return []
    of_path, roles = _by_path(index, query), _role_weights(query)
    best_span, best_file, best_path = max(of_span.values()), max(of_file.values()), max(of_path.values(), default=1)
    context = {
        file: _FILE * score / best_file + _PATH * of_path.get(file, 0) / best_path for file, score in of_file.items()
    }
    scores = [
        ((score / best_span + context[file]) * roles[file.role], file, number)
        for (file, number), score in of_span.items()
    ]
    best = nlargest(limit, scores, key=lambda scored: (scored[0], scored[1].path, -scored[2]))
    return [CodeHit(file, index.span(file, number), score) for score, file, number in best]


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
    asked = [role for role, words in _ASKS_FOR.items() if any(stem(word) in query.weights for word in words.split())]
    return _ROLES | dict.fromkeys(asked, 0.9)


def _with_name(hit: CodeHit, query: CodeQuery) -> CodeHit:
    """`route` answers "routing" better than `_method_route` does, and a name that was asked for beats both."""
    if (owner := hit.span.owner) is None:
        return hit
    parts = parts_of(owner.name) or [""]
    matched = sum(query.weights.get(stem(part), 0) for part in parts) / len(parts)
    asked = 1 if owner.name in query.names else 0.5 if set(owner.symbol.split(".")) & set(query.names) else 0
    return hit._replace(score=hit.score * (1 + _NAME_MATCHED * matched + _NAME_ASKED * asked))


def _linked_files(index: Snapshot, leaders: list[CodeHit]) -> defaultdict[File, float]:
    """From 0 to 1: how closely a file defines what the leaders use, or calls, imports or tests what they define."""
    links: defaultdict[File, float] = defaultdict(float)
    for file, (start, end, owner), score in leaders:
        used = set(WORD.findall("\n".join(index.lines(file.path)[start - 1 : end])))
        groups = [{other for other, _ in index.defined(name)} for name in filter(_is_distinctive, used)]
        groups = [group for group in groups if len(group) <= 2 and file not in group]
        for name in filter(_is_distinctive, owner.symbol.split(".") if owner else []):
            groups.append({other for other, _ in files_mentioning(index, name)} - {file})
        for group in groups:
            for other in group:
                links[other] = max(links[other], score / leaders[0].score / math.sqrt(len(group)))
    return links


def _is_distinctive(name: str) -> bool:
    return len(terms_of(name)) > 1 or name[:1].isupper()


def _spread(hits: list[CodeHit]) -> list[CodeHit]:
    """Each further span of a file counts for less, so that one file does not fill the list."""
    seen: Counter[File] = Counter()
    spread = []
    for hit in hits:
        spread.append(hit._replace(score=hit.score * _NEXT_IN_FILE ** seen[hit.file]))
        seen[hit.file] += 1
    return _best_first(spread)


def _best_first(hits: list[CodeHit]) -> list[CodeHit]:
    return sorted(hits, key=lambda hit: (-hit.score, hit.file.path, hit.span.start))
