"""A BibTeX entry from metadata. Text stays text: nothing in a title can close the entry or run as LaTeX."""

import re
import unicodedata
from urllib.parse import quote

from nightdesk.scholar.paper import Paper, family_name
from nightdesk.text import digest, one_line

_ESCAPES = str.maketrans(
    {character: "\\" + character for character in "&%$#_"}
    | {
        "\\": r"\textbackslash{}",
        "{": r"\textbraceleft{}",  # BibTeX counts even an escaped brace
        "}": r"\textbraceright{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
    }
)
_NOT_A_KEYWORD = {"a", "an", "the", "on", "of", "in", "is", "are", "to", "towards", "toward"}
_PROCEEDINGS = re.compile(r"proceedings|conference|workshop|symposium|meeting|advances in neural", re.IGNORECASE)


def entry(paper: Paper, key: str | None = None) -> str:
    kind, venue_field = "misc", "howpublished"
    if paper.venue and not paper.venue.lower().startswith("arxiv"):
        kind, venue_field = (
            ("inproceedings", "booktitle") if _PROCEEDINGS.search(paper.venue) else ("article", "journal")
        )
    fields = {
        "title": paper.title and "{" + _text(paper.title) + "}",  # the inner braces keep its capitals
        "author": " and ".join(map(_author, paper.authors)),
        venue_field: _text(paper.venue or ""),
        "year": str(paper.year or ""),
        "eprint": _verbatim(paper.arxiv_id),
        "archivePrefix": paper.arxiv_id and "arXiv",
        "primaryClass": paper.arxiv_id and paper.categories and _verbatim(paper.categories[0]),
        "doi": _verbatim(paper.doi),
        "url": _verbatim(paper.url),
        "note": paper.withdrawn and "Withdrawn",
    }
    lines = "".join(f"  {name} = {{{value}}},\n" for name, value in fields.items() if value)
    return f"@{kind}{{{key or citation_key(paper)},\n{lines}}}"


def citation_key(paper: Paper) -> str:
    """Such as `shinn2023reflexion`."""
    author = _ascii(family_name(paper.authors[0])) if paper.authors else ""
    word = next((word for word in map(_ascii, paper.title.split()) if word and word not in _NOT_A_KEYWORD), "")
    if not author and not word:
        return "paper" + digest(paper.title, paper.url or "", length=6)
    return f"{author[:20]}{paper.year or ''}{word[:20]}" if author else f"{word[:20]}{paper.year or ''}"


def _ascii(word: str) -> str:
    return re.sub("[^a-z0-9]", "", unicodedata.normalize("NFKD", word).lower())


def _text(text: str) -> str:
    return re.sub(r"@(?=\w*\s*\()", "{@}", one_line(text).translate(_ESCAPES))  # `@name(` would open an entry


def _author(name: str) -> str:
    """Braces make one name of what BibTeX would split."""
    if name.endswith(" et al."):
        return f"{_author(name.removesuffix(' et al.'))} and others"
    whole = name.count(",") > 1 or re.search(r"\band\b", name, re.IGNORECASE)
    return "{" + _text(name) + "}" if whole else _text(name)


def _verbatim(value: str | None) -> str:
    return quote(value or "", safe="/:#?&=%+,;~()<>[]", errors="replace")
