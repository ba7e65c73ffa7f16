"""Ranks papers by how much they are about what a project and its library are about."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

import Stemmer

from nightdesk.language.terms import STOP_WORDS
from nightdesk.papers.metadata import titles
from nightdesk.papers.metadata.paper import Paper

_TITLE_WEIGHT = 3
_REASONS = 4
_UNINFORMATIVE = re.compile(
    r"\w|\d+|not|however|via|using|towards?|need|new|novel|"
    r"us(?:e|ed|es)|based|cases?|paper|abstract|stud(?:y|ies)|approach(?:es)?|methods?|results?|"
    r"(?:propos|introduc|demonstrat)e[sd]?|(?:show|present)s?"
)

Vector = dict[str, float]


@dataclass(frozen=True)
class Affinity:
    paper: Paper
    score: float
    terms: list[str]
    """The words that it shares with the interests and that weighed most."""
    nearest: Paper | None
    """The interest that it is most like."""


def rank_by_affinity(interests: Sequence[Paper], candidates: Sequence[Paper], limit: int) -> list[Affinity]:
    """TF-IDF likeness to the mean of the interests, less that of the candidates (Rocchio), best first.

    Taking the candidates' mean away leaves what sets the library apart within its field.
    """
    spellings: dict[str, str] = {}
    counts = [_counts(paper, spellings) for paper in (*interests, *candidates)]
    papers_with = Counter(term for count in counts for term in count)
    vectors = [_vector(count, papers_with, len(counts)) for count in counts]
    interest_vectors, candidate_vectors = vectors[: len(interests)], vectors[len(interests) :]
    profile = _profile(interest_vectors, candidate_vectors)
    scores = [_dot(vector, profile) for vector in candidate_vectors]
    ranked = []
    for at in sorted(range(len(candidates)), key=lambda at: -scores[at])[:limit]:
        likeness = [_dot(candidate_vectors[at], vector) for vector in interest_vectors]
        nearest = interests[likeness.index(max(likeness))] if any(likeness) else None
        terms = [spellings[term] for term in _top_terms(candidate_vectors[at], profile)]
        ranked.append(Affinity(candidates[at], scores[at], terms, nearest))
    return ranked


def _profile(interests: Sequence[Vector], candidates: Sequence[Vector]) -> Vector:
    """The terms that set the interests apart. One that several of them share is a theme, and weighs more."""
    usual = _mean(candidates)
    shared_by = Counter(term for vector in interests for term in vector)
    profile = {}
    for term, weight in _mean(interests).items():
        above_usual = weight - usual.get(term, 0) / 2
        if above_usual > 0:
            profile[term] = above_usual * math.sqrt(shared_by[term])
    return profile


def _counts(paper: Paper, spellings: dict[str, str]) -> Counter[str]:
    """How often each stem, and each pair of neighbouring stems, occurs. `spellings` gains a spelling of each."""
    counts: Counter[str] = Counter()
    stemmer = Stemmer.Stemmer("english")
    for text, weight in ((paper.title, _TITLE_WEIGHT), (paper.abstract, 1)):
        words = titles.words(text)
        terms = [
            (stem, word) if _is_informative(word) else None
            for stem, word in zip(stemmer.stemWords(words), words, strict=True)
        ]
        pairs = [(f"{one[0]} {other[0]}", f"{one[1]} {other[1]}") for one, other in pairwise(terms) if one and other]
        for term, spelling in [*filter(None, terms), *pairs]:
            counts[term] += weight
            spellings.setdefault(term, spelling)
    return counts


@lru_cache(maxsize=50_000)
def _is_informative(word: str) -> bool:
    return word not in STOP_WORDS and not _UNINFORMATIVE.fullmatch(word)


def _vector(counts: Counter[str], papers_with: Counter[str], papers: int) -> Vector:
    vector = {
        term: (1 + math.log(count)) * math.log((papers + 1) / papers_with[term])
        for term, count in counts.items()
        if papers_with[term] > 1
    }
    length = math.hypot(*vector.values()) or 1
    return {term: weight / length for term, weight in vector.items()}


def _mean(vectors: Sequence[Vector]) -> Vector:
    total: Vector = {}
    for vector in vectors:
        for term, weight in vector.items():
            total[term] = total.get(term, 0) + weight / len(vectors)
    return total


def _dot(vector: Vector, other: Vector) -> float:
    return sum(weight * other.get(term, 0) for term, weight in vector.items())


def _top_terms(vector: Vector, profile: Vector) -> list[str]:
    """The terms that weigh most, with no word twice: "memory" says nothing new beside "episodic memory"."""
    chosen: list[str] = []
    for term in sorted(vector.keys() & profile.keys(), key=lambda term: (-vector[term] * profile[term], term)):
        used_words = set(" ".join(chosen).split())
        if len(chosen) < _REASONS and used_words.isdisjoint(term.split()):
            chosen.append(term)
    return chosen
