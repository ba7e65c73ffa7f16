"""One search over reports, summaries and papers: by keywords, and by meaning where embeddings are installed."""

import json
import logging
import re
import sqlite3
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from nightdesk.documents.ranking import sentences
from nightdesk.errors import InputError
from nightdesk.language.terms import ENGLISH, language_of, question_terms, terms
from nightdesk.library.find.embeddings import NoEmbeddings, load_embedder
from nightdesk.library.find.index import FILE_NAME, JOINED, opened, to_embed, update
from nightdesk.library.find.sources import Kind, sources_of
from nightdesk.report.labels import MARK
from nightdesk.settings.project import Project
from nightdesk.text import count, one_line

log = logging.getLogger(__name__)

Embed = Callable[[str], Any]
KINDS: tuple[Kind, ...] = ("report", "summary", "paper")
MAX_QUERY = 2_000
EMBED_SECONDS = 15
"""How long one search spends on passages that have no vector yet."""
_MAX_WORDS = 64
_PASSAGES_A_COMMIT = 20
_CANDIDATES = 1_000
_RELATED = 0.3  # the least cosine at which a passage with none of the query's words is shown
_NAMED_WEIGHT, _MENTION_WEIGHT = 0.25, 0.2
_CITATION_MARK = re.compile(rf"(?m)^{MARK.pattern}: .*| \((?:cf\. )?(?:{MARK.pattern}[,; ]*)+\)| {MARK.pattern}")
_LINK = re.compile(r"\[((?:\\.|[^\[\]\\]){0,300})\]\([^()\s]{0,1000}\)")


class LibraryHit(BaseModel):
    """A report, summary or paper, by its best passage."""

    kind: Kind
    title: str
    path: str
    """Relative to the project, or absolute in another library. For a paper that is not a file here, its address."""
    line: int | None
    section: str | None
    page: int | None
    excerpt: str
    score: float
    library: str | None
    """The other project's root, if it is not this project's."""


class FindResult(BaseModel):
    hits: list[LibraryHit]
    searched: int
    """Files."""
    embeddings: bool
    notes: list[str]


def find(
    project: Project,
    text: str,
    limit: int = 10,
    *,
    kinds: Sequence[Kind] = KINDS,
    embeddings: bool = True,
    reindex: bool = False,
) -> FindResult:
    """Brings the index up to date and searches it. It blocks. `reindex` builds the whole index afresh."""
    if len(text) > MAX_QUERY:
        raise InputError(f"The text to find is longer than {MAX_QUERY:,} characters. Give a few words or a question.")
    sources, notes, embed = sources_of(project), [], None
    if not sources:
        return FindResult(hits=[], searched=0, embeddings=False, notes=[])
    try:
        embed = load_embedder(project.home, retry=reindex) if embeddings else None
    except NoEmbeddings as error:
        notes.append(f"Searched by keywords only. {error}")
    path = project.state_dir() / FILE_NAME
    if reindex:
        path.unlink(missing_ok=True)

    def attempt() -> FindResult:
        with opened(path) as db:
            update(db, sources)
            searcher = Searcher(db, project.root, embed)
            if embed and (waiting := searcher.embed_new(text, None if reindex else EMBED_SECONDS)):
                notes.append(
                    f"{count(waiting, 'passage')} can be found only by keywords so far. "
                    "Each search embeds more, and --reindex does them all."
                )
            hits = searcher.search(text, limit, kinds or KINDS)
        return FindResult(hits=hits, searched=len(sources), embeddings=bool(embed), notes=notes)

    try:
        return attempt()
    except sqlite3.DatabaseError:
        log.warning("%s is damaged, so it is built again.", path)
        path.unlink(missing_ok=True)
        return attempt()


@dataclass
class _NamedHit:
    hit: LibraryHit
    """Its excerpt is the whole passage."""
    name: str
    """The terms of its title, up to any subtitle."""


class Searcher:
    def __init__(self, db: sqlite3.Connection, root: Path, embed: Embed | None) -> None:
        self._db, self._root, self._embed = db, root, embed

    def embed_new(self, query: str = "", seconds: float | None = None) -> int:
        """Embeds the query's keyword matches first, and papers last. Gives how many are left when time is up."""
        assert self._embed
        rows = self._db.execute(
            f"SELECT p.id, p.hash, e.title, p.section, p.text FROM {JOINED} "
            "WHERE p.hash NOT IN (SELECT hash FROM vectors) ORDER BY f.kind = 'paper', p.id"
        ).fetchall()
        if len(rows) > 100:
            log.info("Embedding %s.", count(len(rows), "new passage"))
        first = dict(list(self._by_keywords(query, KINDS).items())[:100]) if rows else {}
        rows.sort(key=lambda row: -first.get(row[0], 0))
        started = time.monotonic()
        for done in range(0, len(rows), _PASSAGES_A_COMMIT):
            if done and seconds is not None and time.monotonic() - started > seconds:
                return len(rows) - done
            batch = []
            for _, text_hash, title, section, text in rows[done : done + _PASSAGES_A_COMMIT]:
                vector = self._embed(to_embed(title, section, text))
                batch.append((text_hash, vector.astype("<f2").tobytes()))
            with self._db:
                self._db.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", batch)
        return 0

    def search(self, query: str, limit: int, kinds: Sequence[Kind] = KINDS) -> list[LibraryHit]:
        scores = self._by_keywords(query, kinds)
        if self._embed and query.strip():
            scores = self._fused(scores, self._embed(query), kinds)
        candidates = self._best_of_each(scores)
        _weigh_names(candidates, query)
        hits = sorted((candidate.hit for candidate in candidates), key=lambda hit: -hit.score)[:limit]
        return [
            hit.model_copy(update={"excerpt": _excerpt(hit.excerpt, query), "score": round(hit.score, 4)})
            for hit in hits
        ]

    def _by_keywords(self, query: str, kinds: Sequence[Kind]) -> dict[int, float]:
        """BM25 by passage, best first, as a share of the best."""
        expression = _match_expression(query)
        if not expression:
            return {}
        rows = self._db.execute(
            f"SELECT p.id, bm25(words, 2, 1.5, 1) AS score FROM words JOIN {JOINED} WHERE p.id = words.rowid "
            "AND words MATCH ? AND f.kind IN (SELECT value FROM json_each(?)) ORDER BY score LIMIT ?",
            (expression, json.dumps(kinds), _CANDIDATES),
        ).fetchall()
        return {number: score / rows[0][1] for number, score in rows}

    def _fused(self, keywords: dict[int, float], query: Any, kinds: Sequence[Kind]) -> dict[int, float]:
        """The mean of the two scores, each as a share of its best. With no vector yet, keywords stand for both."""
        import numpy as np

        rows = self._db.execute(
            f"SELECT p.id, v.vector FROM {JOINED} JOIN vectors v ON v.hash = p.hash "
            "WHERE f.kind IN (SELECT value FROM json_each(?))",
            (json.dumps(kinds),),
        )
        cosines: dict[int, float] = {}
        while batch := rows.fetchmany(5_000):
            vectors = np.frombuffer(b"".join(vector for _, vector in batch), "<f2").reshape(len(batch), -1)
            for (number, _), cosine in zip(batch, (vectors.astype(np.float32) @ query).tolist(), strict=True):
                if cosine >= _RELATED or number in keywords:
                    cosines[number] = max(cosine, 0)
        best = max([_RELATED, *cosines.values()])
        meaning = keywords | {number: cosine / best for number, cosine in cosines.items()}
        return {number: (keywords.get(number, 0) + score) / 2 for number, score in meaning.items()}

    def _best_of_each(self, scores: dict[int, float]) -> list[_NamedHit]:
        """Each file or paper by its best passage. A paper that is both in the registry and held comes once."""
        best = sorted(scores, key=lambda number: -scores[number])[:_CANDIDATES]
        rows = self._db.execute(
            f"SELECT p.id, f.kind, e.title, f.path, f.root, e.address, p.line, p.section, p.page, p.text FROM {JOINED} "
            "WHERE p.id IN (SELECT value FROM json_each(?))",
            (json.dumps(best),),
        )
        found: dict[str, _NamedHit] = {}
        for number, kind, title, path, root, address, *passage in sorted(rows, key=lambda row: -scores[row[0]]):
            key = (" ".join(terms(title)) or title) if kind == "paper" else path
            if key not in found:
                library = None if Path(root) == self._root else root
                shown = self._shown_path(root, address or path)
                details = dict(zip(("line", "section", "page", "excerpt"), passage, strict=True))
                hit = LibraryHit(kind=kind, title=title, path=shown, library=library, score=scores[number], **details)
                found[key] = _NamedHit(hit, " ".join(terms(re.split(r": | \(", title, maxsplit=1)[0])))
        return list(found.values())

    def _shown_path(self, root: str, place: str) -> str:
        """A URL as it is, a file of this project relative to it, and a file of another library in full."""
        if "://" in place:
            return place
        path = Path(root, place)
        is_ours = Path(root) == self._root and path.is_relative_to(root)
        return (path.relative_to(root) if is_ours else path).as_posix()


def _match_expression(query: str) -> str:
    """The query for FTS5. Two words in the query's order count once more.

    The index holds English stems, so the stems of another language are looked for as prefixes too.
    """
    language = language_of(query)
    prefixes = []
    if language != ENGLISH:
        prefixes = [f'"{stem}"*' for stem in question_terms(query, language)[:_MAX_WORDS] if len(stem) > 3]
        query = " ".join(word for word in query.split() if terms(word, language))
    words = question_terms(query)[:_MAX_WORDS]
    phrases = [f'"{phrase}"' for phrase in (*words, *map(" ".join, pairwise(words)))]
    return " OR ".join(dict.fromkeys(phrases + prefixes))


def _weigh_names(candidates: list[_NamedHit], query: str) -> None:
    """Lifts what the query names by its title, and then what the best passages name."""
    asked = f" {' '.join(terms(query))} "
    for candidate in candidates:
        if candidate.name and f" {candidate.name} " in asked:
            candidate.hit.score *= 1 + _NAMED_WEIGHT
    leaders = sorted(candidates, key=lambda candidate: -candidate.hit.score)[:2]
    mentions = [(leader.name, leader.hit.score, f" {' '.join(terms(leader.hit.excerpt))} ") for leader in leaders]
    for candidate in candidates:
        for name, score, text in mentions:
            if candidate.name and candidate.name not in name and f" {candidate.name} " in text:
                if candidate.hit.score < (1 - _MENTION_WEIGHT) * score:  # a mention never lifts it past the leader
                    candidate.hit.score += _MENTION_WEIGHT * score
                break


def _excerpt(text: str, query: str) -> str:
    """A passage's plain text, from the sentence that has most of the query's words."""
    text = _CITATION_MARK.sub("", _LINK.sub(r"\1", text))
    lines = [line for line in text.split("\n") if not re.match(r"#+ |```|[-|: ]+$", line)]
    language = language_of(query)
    found, asked = sentences("\n".join(lines)) or [text], set(question_terms(query, language))
    best = max(range(len(found)), key=lambda number: len(asked.intersection(terms(found[number], language))))
    return one_line(re.sub(r"\*\*|\\(?=\W)|^[->] ", "", " ".join(found[best : best + 3])), 240)
