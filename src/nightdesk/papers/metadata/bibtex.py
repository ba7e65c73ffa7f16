"""A BibTeX entry from metadata. Text stays text: nothing in a title can close the entry or run as LaTeX."""

import re
import unicodedata
from urllib.parse import quote

from nightdesk.papers.metadata.paper import Paper, family_name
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
_VENUE_FIELDS = {"misc": "howpublished", "inproceedings": "booktitle", "article": "journal"}
_KINDS = [  # the first that matches the venue
    ("misc", r"(?i)^(?:\w{0,7}rxiv|corr|ssrn|preprint)\b"),
    ("inproceedings", r"(?i)conference|\bconf\b|workshop|symposium|meeting|congress"),
    ("article", r"(?i)journal|transactions|national academy|royal society|^proceedings of the ieee\W*(?:\d|vol|$)"),
    ("article", r"\b(?:JMLR|TMLR|TACL|T?PAMI|JAIR|IJCV|CACM|PNAS|JHEP|JCAP|MNRAS|JAMA|BMJ|NEJM)\b"),
    ("inproceedings", r"(?i)proceedings|\bproc\b|neural information processing sys|computer vision and pattern rec"),
    ("inproceedings", r"(?i)(?:chapter|findings) of the association|robotics: science and systems"),
    (
        "inproceedings",
        r"\b(?:NeurIPS|NIPS|ICLR|ICML|COLM|AAAI|IJCAI|(?:NA|E)?ACL|EMNLP|COLING|CVPR|[IE]CCV|KDD|SIGIR)(?![A-Za-z])",
    ),
    ("inproceedings", r"^[A-Z][a-z]{0,4}[A-Z][A-Za-z-]{1,12} ?(?:['’]\d\d|(?:19|20)\d\d)$"),  # as in "OSDI '24"
]


def kind_of(paper: Paper) -> str:
    """BibTeX's entry type, as far as the venue's name tells."""
    if not paper.venue:
        return "misc"
    return next((kind for kind, pattern in _KINDS if re.search(pattern, paper.venue)), "article")


def cited_year(paper: Paper) -> int | None:
    """The year to cite. A preprint of 2017 that appeared at "ICLR 2018" is cited by the later year."""
    if kind_of(paper) != "inproceedings" or not paper.year:
        return paper.year
    named = map(int, re.findall(r"(?<![\d–-])\d{4}(?![\d–-])", paper.venue or ""))
    return next((year for year in named if 0 <= year - paper.year <= 3), paper.year)


def entry(paper: Paper, key: str | None = None) -> str:
    kind = kind_of(paper)
    fields = {
        "title": paper.title and "{" + _text(paper.title) + "}",  # the inner braces keep its capitals
        "author": " and ".join(map(_author, paper.authors)),
        _VENUE_FIELDS[kind]: _text(paper.venue or ""),
        "year": str(cited_year(paper) or ""),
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
    year = cited_year(paper) or ""
    return f"{author[:20]}{year}{word[:20]}" if author else f"{word[:20]}{year}"


def _ascii(word: str) -> str:
    return re.sub("[^a-z0-9]", "", unicodedata.normalize("NFKD", word).lower())


def _text(text: str) -> str:
    return re.sub(r"@(?=\w*\s*\()", "{@}", one_line(text).translate(_ESCAPES))  # `@name(` would open an entry


def _author(name: str) -> str:
    """An author's name for BibTeX, in braces if BibTeX would otherwise split it in two."""
    if name.endswith(" et al."):
        return f"{_author(name.removesuffix(' et al.'))} and others"
    whole = name.count(",") > 1 or re.search(r"\band\b", name, re.IGNORECASE)
    return "{" + _text(name) + "}" if whole else _text(name)


def _verbatim(value: str | None) -> str:
    return quote(value or "", safe="/:#?&=%+,;~()<>[]", errors="replace")
