"""Decides whether a search hit is the paper that was asked for. A wrong paper is worse than none."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

import Stemmer
from rapidfuzz import fuzz
from rapidfuzz.distance import Indel

from nightdesk.papers.metadata import titles
from nightdesk.papers.metadata.paper import Paper, family_name

CANDIDATES = 5
_REVISED_SUBTITLE = 0.75
"""The share of words that a subtitle keeps when its authors revise it."""
_NEAR = 85
_CHANGES_THE_MEANING = re.compile(
    r"no|not|non|t|never|without|cannot|un\w+|\d+|[ivx]{1,4}|part|revisited|reply|comments?"
)
_SENTENCE_WORDS = {"is", "are", "can", "do", "does", "you", "we"}


class TitleMatch(IntEnum):
    NONE = 0
    CLOSE = 1
    """Its short name, a revised subtitle, or nearly its title with the same authors and year."""
    SAME = 2


@dataclass(frozen=True)
class MatchResult:
    paper: Paper | None
    candidates: list[Paper]
    """The likeliest hits, if none was accepted."""
    tied: bool = False
    """Several fit equally well, so looking further cannot help."""


def choose(wanted: Paper, hits: Sequence[Paper]) -> MatchResult:
    """The one hit that is surely the wanted paper, else the likeliest candidates."""
    fits = [(_fit(wanted, hit), hit) for hit in _distinct(hits)]
    best = max((fit for fit, _ in fits), default=TitleMatch.NONE)
    if best is TitleMatch.NONE:
        return MatchResult(None, likeliest(wanted.title, hits))
    best_hits = [hit for fit, hit in fits if fit is best]
    if wanted.year:
        best_hits = [hit for hit in best_hits if hit.year == wanted.year] or best_hits
    return MatchResult(best_hits[0], []) if len(best_hits) == 1 else MatchResult(None, best_hits, tied=True)


def likeliest(title: str, hits: Sequence[Paper]) -> list[Paper]:
    cited = " ".join(titles.words(title))

    def likeness(hit: Paper) -> float:
        found = " ".join(titles.words(hit.title))
        same_name = _name(hit.title) and _name(hit.title) == _name(title)
        return max(fuzz.ratio(cited, found), 0.9 * fuzz.token_set_ratio(cited, found), 95 if same_name else 0)

    return [hit for hit in sorted(_distinct(hits), key=likeness, reverse=True)[:CANDIDATES] if likeness(hit) >= 50]


def reads_as_topic(query: str) -> bool:
    """Whether it is a few keywords, as "LLM agent memory" is. Capitals, a colon or a sentence make it a title."""
    words = query.split()
    capitalised = any(re.fullmatch(r"[A-Z][a-z-]+", word) for word in words)
    return 1 < len(words) <= 8 and not (capitalised or ":" in query or _SENTENCE_WORDS.intersection(words))


def choose_for_topic(wanted: Paper, hits: Sequence[Paper]) -> Paper | None:
    """Of the hits that mention every word, the first of those with the most words in their title."""
    asked = set(_stems(wanted.title))
    hits = [hit for hit in hits if wanted.year in (None, hit.year) and _share_an_author(wanted, hit) is not False]
    about = [hit for hit in hits if not hit.withdrawn and asked <= set(_stems(f"{hit.title} {hit.abstract}"))]
    return max(about, key=lambda hit: len(asked & set(_stems(hit.title))), default=None)


def is_near(title: str, other: str) -> bool:
    return fuzz.ratio(titles.key(title), titles.key(other)) >= _NEAR


def could_be(title: str, found: Paper) -> bool:
    """Whether a title that came with a link has anything to do with what the link leads to."""
    asked = set(titles.keywords(title))
    there = set(titles.keywords(f"{found.title} {found.abstract}"))
    return not found.title or len(asked) < 3 or len(asked & there) * 3 > len(asked)


def contradicts(wanted: Paper, known: Paper) -> bool:
    return _share_an_author(wanted, known) is False or _years_agree(wanted, known) is False


def _years_agree(one: Paper, other: Paper) -> bool | None:
    """Whether the years are at most one apart, as a preprint's and the print's often are. None if one is unknown."""
    return abs(one.year - other.year) <= 1 if one.year and other.year else None


def _fit(wanted: Paper, hit: Paper) -> TitleMatch:
    same_authors = _share_an_author(wanted, hit)
    years_agree = _years_agree(wanted, hit)
    length = len(wanted.title.split())
    if same_authors is False or not titles.key(hit.title):
        return TitleMatch.NONE
    if titles.key(wanted.title) == titles.key(hit.title):
        if years_agree is False and length <= 3 and not same_authors:
            return TitleMatch.NONE
        return TitleMatch.SAME if length > 1 else TitleMatch.CLOSE  # one word may as well be another paper's short name
    if years_agree is False:
        return TitleMatch.NONE
    if titles.key(wanted.title) in (titles.key(titles.head_and_rest(hit.title)[0]), _name(hit.title)):
        return TitleMatch.CLOSE
    confirmed = same_authors and years_agree and (is_near(wanted.title, hit.title) or _begins(hit.title, wanted.title))
    retitled = _is_revision(wanted.title, hit.title) or _gained_a_name(wanted.title, hit.title)
    same_meaning = _meaning_changers(wanted.title) == _meaning_changers(hit.title)
    return TitleMatch.CLOSE if (confirmed or retitled) and same_meaning else TitleMatch.NONE


def _is_revision(cited: str, found: str) -> bool:
    """Whether the titles have the same one-word name before the colon, and much the same words after it."""
    (name, subtitle), (found_name, found_subtitle) = titles.head_and_rest(cited), titles.head_and_rest(found)
    if len(name.split()) != 1 or titles.key(name) != titles.key(found_name):
        return False
    kept = Indel.normalized_similarity(_stems(subtitle), _stems(found_subtitle))
    return kept >= _REVISED_SUBTITLE or _begins(found_subtitle, subtitle)


def _gained_a_name(one: str, other: str) -> bool:
    """Whether one title is the other behind a name, as in "ChatDev: Communicative Agents for ..."."""
    for named, plain in ((one, other), (other, one)):
        name, subtitle = titles.head_and_rest(named)
        distinctive = len(set(titles.keywords(plain)) - {"large", "language", "models", "survey"}) >= 4
        if len(name.split()) == 1 and not name.istitle() and distinctive and titles.key(subtitle) == titles.key(plain):
            return True
    return False


def _begins(whole: str, start: str) -> bool:
    stems = _stems(start)
    return len(stems) >= 3 and _stems(whole)[: len(stems)] == stems


def _meaning_changers(title: str) -> set[str]:
    return {word for word in titles.words(title) if _CHANGES_THE_MEANING.fullmatch(word)}


def _name(title: str) -> str:
    return titles.key(titles.short_name(title) or "")


def _stems(text: str) -> list[str]:
    return list(Stemmer.Stemmer("english").stemWords(titles.keywords(text)))


def _share_an_author(one: Paper, other: Paper) -> bool | None:
    """Whether the papers have a family name in common. None if either names no author."""
    asked = {word for author in one.authors for word in titles.words(author.partition(" et al")[0]) if len(word) > 1}
    names = {word for author in other.authors for word in titles.words(family_name(author))}
    return bool(asked & names) if asked and names else None


def _distinct(hits: Sequence[Paper]) -> list[Paper]:
    """The hits, with a paper that is listed twice, as a preprint and in print, merged into one."""
    papers: dict[tuple[str, str], Paper] = {}
    for hit in sorted(hits, key=lambda hit: hit.withdrawn):
        who = family_name(hit.authors[0]).casefold() if hit.authors else hit.url or ""
        identity = titles.key(hit.title), who
        if identity in papers:  # a withdrawn copy does not make the one that stands withdrawn
            papers[identity] = papers[identity].filled_from(hit.model_copy(update={"withdrawn": False}))
        else:
            papers[identity] = hit
    return list(papers.values())
