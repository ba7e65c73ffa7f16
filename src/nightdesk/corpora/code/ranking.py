"""Ranks a repository's spans for a question: BM25 over spans and files, with names counting for more."""

import math
from collections import defaultdict
from typing import NamedTuple

from nightdesk.corpora.code.index import File, Snapshot
from nightdesk.corpora.code.splitting import Span
from nightdesk.corpora.code.terms import STOP_WORDS, WORD, terms_of


class Hit(NamedTuple):
    file: File
    span: Span
    score: float


def rank(index: Snapshot, question: str, limit: int) -> list[Hit]:
    terms = {term for word in WORD.findall(question) if word.lower() not in STOP_WORDS for term in terms_of(word)}
    total = sum(file.spans for file in index.files.values())
    average = sum(file.length for file in index.files.values()) / max(total, 1)
    scores: defaultdict[tuple[File, int], float] = defaultdict(float)
    for term in sorted(terms):
        found = [(file, *counts) for file, spans in index.postings(term) for counts in spans]
        rarity = math.log(1 + (total - len(found) + 0.5) / (len(found) + 0.5))
        for file, number, in_text, in_name, length in found:
            weight = in_text / (0.25 + 0.75 * length / average) + 3 * in_name
            scores[file, number] += rarity * weight / (weight + 1.2)
    best = sorted(scores, key=lambda key: -scores[key])[:limit]
    return [Hit(file, index.span(file, number), scores[file, number]) for file, number in best]
