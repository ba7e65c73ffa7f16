"""Keeps one source, or one text in many copies, from crowding out the rest."""

import threading
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise
from typing import TypeVar
from urllib.parse import parse_qsl, urlencode, urlsplit

from nightdesk.evidence.sources import Passage
from nightdesk.language.terms import terms

Item = TypeVar("Item")

_SAME_TEXT = 0.75
_TRACKING = ("utm_", "fbclid", "gclid", "mc_cid", "mc_eid", "ref_src")
_HOST_PREFIXES = ("www", "m", "mobile", "amp")
_SUFFIX_LABELS = ("co", "com", "org", "net", "ac", "gov", "edu", "github", "gitlab", "blogspot", "readthedocs")


def page_key(url: str) -> str:
    """The same for addresses that differ only in scheme, fragment, tracking, a last slash or a mobile host."""
    try:
        parts = urlsplit(url.strip())
    except ValueError:
        return url
    labels = parts.netloc.lower().split(".")
    subdomains = [label for label in labels[:-2] if label not in _HOST_PREFIXES]
    host = ".".join([*subdomains, *labels[-2:]])
    query = [pair for pair in parse_qsl(parts.query, keep_blank_values=True) if not pair[0].startswith(_TRACKING)]
    return f"{host}{parts.path.rstrip('/')}?{urlencode(query)}"


def site_of(url: str) -> str:
    """Roughly who publishes a page: `docs.python.org` and `www.python.org` are one site."""
    host = page_key(url).partition("/")[0].partition("?")[0]
    labels = host.split(".")
    if labels[-1][:1].isdigit():
        return host
    return ".".join(labels[-3:] if len(labels) > 2 and labels[-2] in _SUFFIX_LABELS else labels[-2:])


def spread(items: Sequence[Item], group: Callable[[Item], str], share: int) -> list[Item]:
    """The same items, but each group's first `share` come before any group's next."""
    seen: Counter[str] = Counter()
    rounds = []
    for item in items:
        rounds.append(seen[group(item)] // share)
        seen[group(item)] += 1
    return [item for _, item in sorted(zip(rounds, items, strict=True), key=lambda pair: pair[0])]


class DuplicateFilter:
    """Tells a new text from a copy or a light rewording of an earlier one. A copy with another figure is new."""

    def __init__(self, threshold: float = _SAME_TEXT) -> None:
        self._threshold, self._lock = threshold, threading.Lock()
        self._seen: list[tuple[frozenset[object], frozenset[str]]] = []

    def admit(self, text: str) -> bool:
        """Whether the text is new. If so, it is remembered."""
        words = terms(text)
        word_pairs: frozenset[object] = frozenset(pairwise(words)) or frozenset(words)
        figures = frozenset(word for word in words if word[0].isdigit())
        with self._lock:
            for earlier_pairs, earlier_figures in self._seen:
                if len(word_pairs & earlier_pairs) >= self._threshold * len(word_pairs) and figures <= earlier_figures:
                    return False
            self._seen.append((word_pairs, figures))
        return True


def varied(ranked: Iterable[Passage], limit: int) -> list[Passage]:
    """The best passages without near-duplicates. Each further one from a source must be a little better to get in."""
    taken: Counter[str] = Counter()
    discounted = []
    for passage in ranked:
        discounted.append((passage.score * 0.9 ** taken[passage.locator.source], passage))
        taken[passage.locator.source] += 1
    duplicates = DuplicateFilter()
    chosen: list[Passage] = []
    for _, passage in sorted(discounted, key=lambda pair: (-pair[0], pair[1].locator.source)):
        if len(chosen) == limit:
            break
        if duplicates.admit(passage.text):
            chosen.append(passage)
    return chosen
