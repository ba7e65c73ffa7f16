"""Picks the files of a large folder that are worth extracting for a query."""

import logging
import os
import string
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from nightdesk.decoding import read_bytes
from nightdesk.documents.extract import skim
from nightdesk.documents.pdf import MAX_BYTES
from nightdesk.documents.ranking import rarity, saturation
from nightdesk.errors import InputError
from nightdesk.evidence.sources import Unread
from nightdesk.language.terms import fold, language_of, question_terms
from nightdesk.settings.project import Project
from nightdesk.text import count
from nightdesk.web.sources.local import read_document, unread_file

log = logging.getLogger(__name__)

_WINDOW = 2500
_SEPARATORS = (string.punctuation.replace("+", "").replace("#", "") + string.whitespace).encode()
_AS_SPACES = bytes.maketrans(_SEPARATORS, b" " * len(_SEPARATORS))


class FileFilter:
    """Counts a query's stems in each file's raw words, which is far cheaper than extracting and indexing them all."""

    def __init__(self, project: Project, files: Mapping[str, Path]) -> None:
        self._project = project
        self.unread: list[Unread] = []
        self._windows: list[tuple[str, bytes]] = []
        if len(files) > 100:
            log.info("Skimming %s", count(len(files), "document"))
        with ThreadPoolExecutor(min(4, os.cpu_count() or 1)) as pool:
            for source, words in zip(files, pool.map(self._words, files, files.values()), strict=True):
                for start in range(0, len(words), _WINDOW):
                    self._windows.append((source, words[start : start + _WINDOW + 30]))  # so that no word is cut
        self.unread.sort(key=lambda each: each.source)

    def promising(self, query: str, limit: int) -> list[str]:
        """The files whose best few windows score highest."""
        scores = [0.0] * len(self._windows)
        for term in dict.fromkeys(question_terms(query, language_of(query))):
            start = _start_of(term)
            counts = [window.count(start) for _, window in self._windows]
            weight = rarity(len(counts) - counts.count(0), len(counts))
            for number, occurrences in enumerate(counts):
                if occurrences:
                    scores[number] += weight * saturation(occurrences, 1)
        by_file: dict[str, list[float]] = {}
        for (source, _), score in zip(self._windows, scores, strict=True):
            if score:
                by_file.setdefault(source, []).append(score)
        return sorted(by_file, key=lambda source: -_file_score(by_file[source]))[:limit]

    def _words(self, source: str, path: Path) -> bytes:
        try:
            text = skim(read_bytes(path, MAX_BYTES), source)
            if text is None:
                document = read_document(self._project, path)
                text = document.text
                self.unread += [Unread(source=source, reason=gap, might_answer=True) for gap in document.gaps]
        except InputError as error:
            self.unread.append(unread_file(source, error))
            return b""
        return b" " + b" ".join(_as_words(fold(f"{path.stem} {text}")).split())


def _file_score(window_scores: list[float]) -> float:
    """The best three windows, each counting a quarter as much as the one before."""
    best = sorted(window_scores, reverse=True)[:3]
    return sum(score / 4.0**rank for rank, score in enumerate(best))


def _as_words(text: str) -> bytes:
    return text.encode(errors="replace").translate(_AS_SPACES)


def _start_of(term: str) -> bytes:
    """How the words with this stem begin: `librari` stands for library, `write` for writing."""
    if not term.isascii():
        return _as_words(term)
    if len(term) < 3:  # too short to be a stem, so it must be a whole word
        return b" " + _as_words(term) + b" "
    return b" " + _as_words(term.rstrip("ie") if len(term) > 4 else term)
