"""Notices when a word of a question stands for several unrelated things in a repository."""

import math
import posixpath
from collections import Counter
from itertools import combinations

from pydantic import BaseModel

from nightdesk.code.index.commentary import signature, summary_of
from nightdesk.code.index.index import File, Snapshot
from nightdesk.code.index.query import parse_query
from nightdesk.code.index.ranking import CodeHit, rank, rarity
from nightdesk.code.index.syntax import Definition
from nightdesk.code.index.terms import WORD, count_terms, joined, parts_of, stem, terms_of
from nightdesk.text import one_line

_MOST_WORDS = 2  # a longer question has said which it means
_STRONG = 0.7  # of the best score
_ALIKE = 0.3  # the cosine of two files' vocabularies


class Meaning(BaseModel, frozen=True):
    label: str
    path: str
    description: str


def meanings(index: Snapshot, question: str) -> list[Meaning]:
    """Find types named after a word of the question, in files that neither use each other nor share a vocabulary."""
    words = parse_query(question).words
    if len(words) > _MOST_WORDS:
        return []
    hits = [hit for hit in rank(index, question, 40) if hit.file.role == "source"]
    files = list(dict.fromkeys(hit.file for hit in hits if _is_strong(index, hit, hits[0], words)))
    for word in words:
        named = {}
        for file in files:
            if definition := _named_after(index, file, word):
                named[file] = definition
        kept = _one_of_each_kind(index, list(named))
        if 2 <= len(kept) <= 4:
            return [_meaning(index, file, named[file]) for file in kept]
    return []


def _is_strong(index: Snapshot, hit: CodeHit, best: CodeHit, words: dict[str, set[str]]) -> bool:
    if hit.score < _STRONG * best.score:
        return False
    held = count_terms("\n".join([hit.file.path, *index.lines(hit.file.path)[hit.span.start - 1 : hit.span.end]]))
    return all(not terms.isdisjoint(held) for terms in words.values())


def _named_after(index: Snapshot, file: File, word: str) -> Definition | None:
    """The type in a file that a word means. "Token" means `Token`, and in tokens.py `ResetToken`; not `TokenError`."""
    file_name = posixpath.splitext(posixpath.basename(file.path))[0]
    names_the_file = terms_of(file_name) == terms_of(word)
    found = []
    for definition in index.outline(file):
        is_named = joined(word) == joined(definition.name) or (names_the_file and _ends_with(definition.name, word))
        if is_named and definition.kind in ("class", "type"):
            found.append(definition)
    return min(found, key=lambda definition: len(definition.name), default=None)


def _ends_with(name: str, word: str) -> bool:
    parts = parts_of(name)
    return bool(parts) and stem(parts[-1]) == stem(word)


def _one_of_each_kind(index: Snapshot, files: list[File]) -> list[File]:
    """The first file of each group of related ones."""
    vocabularies = {file: _vocabulary(index, file) for file in files}
    group = {file: number for number, file in enumerate(files)}
    for one, other in combinations(files, 2):
        cosine = sum(weight * vocabularies[other].get(term, 0) for term, weight in vocabularies[one].items())
        if cosine > _ALIKE or _uses(index, one, other) or _uses(index, other, one):
            low, high = sorted((group[one], group[other]))
            group = {file: low if number == high else number for file, number in group.items()}
    return [files[number] for number in sorted(set(group.values()))]


def _vocabulary(index: Snapshot, file: File) -> dict[str, float]:
    """A unit vector of the file's most telling terms."""
    counts = count_terms("\n".join(index.lines(file.path))).most_common(300)
    weights = Counter({term: math.log1p(n) * rarity(index.files_holding(term), len(index.files)) for term, n in counts})
    length = math.hypot(*weights.values()) or 1
    return {term: weight / length for term, weight in weights.items()}


def _uses(index: Snapshot, user: File, used: File) -> bool:
    """Whether one file writes a name that the other alone defines, or they are siblings in a package below the top."""
    folder = posixpath.dirname(user.path)
    if folder == posixpath.dirname(used.path) and folder.removeprefix("src/").count("/"):
        return True
    own_names = {definition.name for definition in index.outline(user)}
    words = set(WORD.findall("\n".join(index.lines(user.path)))) - own_names
    for definition in index.outline(used):
        is_distinctive = definition.kind == "class" or len(terms_of(definition.symbol)) > 1
        if definition.kind != "variable" and is_distinctive and definition.symbol in words:
            return True
    return False


def _meaning(index: Snapshot, file: File, definition: Definition) -> Meaning:
    lines = index.lines(file.path)
    description = summary_of(lines, definition) or signature(lines, definition)
    return Meaning(label=f"{definition.symbol} in {file.path}", path=file.path, description=one_line(description, 120))
