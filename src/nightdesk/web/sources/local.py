"""Local documents: which files may be read, and which of many are worth extracting for a query."""

import hashlib
import logging
import os
import string
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

from nightdesk.decoding import read_bytes
from nightdesk.documents.extract import Extracted, as_text, extract, is_html, is_pdf_file
from nightdesk.documents.html_text import rough_text
from nightdesk.documents.paths import THIRD_PARTY_FOLDERS, holds_private_key, is_excluded, is_report
from nightdesk.documents.pdf import MAX_BYTES
from nightdesk.documents.ranking import fold, rarity, saturation, terms
from nightdesk.errors import InputError, SetupError
from nightdesk.settings.project import Project
from nightdesk.storage.files import write_file
from nightdesk.text import count

log = logging.getLogger(__name__)

MAX_FILES = 20_000
MAX_TOTAL_BYTES = 2**30

_SUFFIXES = (
    ".html",
    ".htm",
    ".xhtml",
    ".pdf",
    ".md",
    ".markdown",
    ".mdx",
    ".txt",
    ".text",
    ".rst",
    ".adoc",
    ".org",
    ".tex",
)
_BARE_NAMES = ("readme", "changelog", "changes", "news", "faq", "notes")
_SPHINX_COPIES = ("_sources", "_static")
_KINDS = "HTML, PDF, Markdown and text"
_WINDOW = 2500
_SEPARATORS = (string.punctuation.replace("+", "").replace("#", "") + string.whitespace).encode()
_AS_SPACES = bytes.maketrans(_SEPARATORS, b" " * len(_SEPARATORS))


def list_documents(project: Project, sources: Sequence[str]) -> list[Path]:
    """The files that these files and folders stand for. Raises InputError for a source that gives none."""
    found: dict[Path, int] = {}
    total = 0
    for source in sources:
        for path in _documents_of(project, project.root / Path(source).expanduser()):
            if path not in found:
                found[path] = path.stat().st_size
                total += found[path]
            if len(found) > MAX_FILES or total > MAX_TOTAL_BYTES:
                raise InputError(
                    f"{source} takes the sources past {MAX_FILES:,} documents or 1 GB. Name a smaller folder."
                )
    return list(found)


def _documents_of(project: Project, given: Path) -> Iterator[Path]:
    if not os.path.exists(given):  # noqa: PTH110 (Path.exists raises for a name that is too long)
        raise InputError(
            f"The source {given} does not exist. Give a file, a folder, or a URL that starts with https://."
        )
    if not given.is_dir():
        _refuse_unless_document(given)
        yield given.resolve()
        return
    empty = True
    for path in _walk(given.resolve(), project.home):
        empty = False
        yield path
    if empty:
        raise InputError(f"The source {given} holds no documents. {_KINDS} files are read, but not hidden ones.")


def _walk(root: Path, home: Path) -> Iterator[Path]:
    """The documents under a folder. Links that lead out of it are not followed."""
    for folder, subfolders, names in os.walk(root):
        here = Path(folder)
        unwanted = (*THIRD_PARTY_FOLDERS, *(_SPHINX_COPIES if "searchindex.js" in names else ()))
        subfolders[:] = sorted(s for s in subfolders if s[0] != "." and s not in unwanted and here / s != home)
        for name in sorted(names):
            if name[0] != "." and (name.lower().endswith(_SUFFIXES) or name.lower() in _BARE_NAMES):
                path = Path(os.path.realpath(here / name))
                if path.is_relative_to(root) and _is_document(path):
                    yield path


def _is_document(path: Path) -> bool:
    judged_as = path.with_suffix(".md") if path.suffix.lower() == ".pdf" else path  # to a repository it is a binary
    return path.is_file() and not is_report(str(path)) and not is_excluded(judged_as.as_posix())


def _refuse_unless_document(path: Path) -> None:
    if not (_is_document(path) and _is_document(path.resolve())):
        raise InputError(f"{path} is not read: it is a key file, a binary or nightdesk's own output. {_KINDS} are.")


def read_document(project: Project, path: Path) -> Extracted:
    """A file's text. Blocks, and raises InputError for a file that cannot or may not be read."""
    _refuse_unless_document(path)
    name, body = project.relative(path), read_bytes(path, MAX_BYTES)
    document = _cached_pdf(project, body, name) if is_pdf_file(body) else extract(body, name=name)
    if holds_private_key(document.text):
        raise InputError(f"{name} holds a private key, so it is not read.")
    if document.verbatim and not document.title:  # a note's file name is often its only heading
        return document.model_copy(update={"title": path.name})
    return document


def _cached_pdf(project: Project, body: bytes, name: str) -> Extracted:
    """A PDF's text, cached for the next question, as extracting it is slow."""
    kept = project.home / "cache" / "pdf-text" / f"{version('nightdesk')}-{hashlib.sha256(body).hexdigest()}.json"
    with suppress(OSError, ValueError):
        return Extracted.model_validate_json(kept.read_bytes())
    document = extract(body, name=name)
    with suppress(SetupError):
        write_file(kept, document.model_dump_json())
    return document


class FileFilter:
    """Picks the files worth extracting for a query, by counting its stems in their raw text, which is far cheaper."""

    def __init__(self, project: Project, paths: Sequence[Path]) -> None:
        self._project = project
        self.problems: list[str] = []
        if len(paths) > 100:
            log.info("Skimming %s", count(len(paths), "document"))
        with ThreadPoolExecutor(min(4, os.cpu_count() or 1)) as pool:
            self._windows = [
                (path, words[start : start + _WINDOW + 30])
                for path, words in zip(paths, pool.map(self._words, paths), strict=True)
                for start in range(0, len(words), _WINDOW)
            ]

    def _words(self, path: Path) -> bytes:
        try:
            name, body = self._project.relative(path), read_bytes(path, MAX_BYTES)
            if is_pdf_file(body):
                text = read_document(self._project, path).text
            elif is_html(body, "", name):
                text = rough_text(as_text(body, None, name, html=True))
            else:
                text = as_text(body, None, name, html=False)
        except InputError as error:
            self.problems.append(str(error))
            return b""
        return b" " + b" ".join(_as_words(fold(f"{path.stem} {text}")).split())

    def promising(self, query: str, limit: int) -> list[Path]:
        """The files whose best few windows score highest."""
        scores = [0.0] * len(self._windows)
        for term in dict.fromkeys(terms(query)):
            start = _start_of(term)
            counts = [window.count(start) for _, window in self._windows]
            weight = rarity(len(counts) - counts.count(0), len(counts))
            for number, occurrences in enumerate(counts):
                if occurrences:
                    scores[number] += weight * saturation(occurrences, 1)
        by_file: dict[Path, list[float]] = {}
        for (path, _), score in zip(self._windows, scores, strict=True):
            if score:
                by_file.setdefault(path, []).append(score)
        return sorted(by_file, key=lambda path: -_file_score(by_file[path]))[:limit]


def _file_score(window_scores: list[float]) -> float:
    """The best three windows, each counting a quarter as much as the one before."""
    best = sorted(window_scores, reverse=True)[:3]
    return sum(score / 4**rank for rank, score in enumerate(best))


def _as_words(text: str) -> bytes:
    return text.encode(errors="replace").translate(_AS_SPACES)


def _start_of(term: str) -> bytes:
    """How the words with this stem begin: `librari` stands for library, `write` for writing."""
    if not term.isascii():
        return _as_words(term)
    if len(term) < 3:  # too short to be a stem, so it must be a whole word
        return b" " + _as_words(term) + b" "
    return b" " + _as_words(term.rstrip("ie") if len(term) > 4 else term)
