"""Requests in a reference manager's files: BibTeX and RIS."""

import logging
import re
from functools import cache
from itertools import count, pairwise
from typing import Any

from nightdesk.papers.lists.requests import PaperRequest, PaperRequests, cited_paper, given_name_first, read_priority
from nightdesk.papers.metadata import ids, titles
from nightdesk.text import one_line

_MAX_FIELD = 20_000
_BIBTEX_KEY = re.compile(r"(@[a-zA-Z]{3,20}[ \t]{0,8}\{)[^={}@\n]{0,300},(?=\s{0,100}[\w -]{1,40}=)")
_BIBTEX_PLACES = ("doi", "eprint", "arxiv", "arxivid", "url", "pdf", "ee", "howpublished")
_BIBTEX_NOTES = ("journal", "journaltitle", "booktitle", "volume", "number", "note", "pages", "publisher")
_RIS_TAG = re.compile(r"^[ \t]{0,8}([A-Za-z][A-Za-z0-9])[ \t\xa0]{1,8}[-–—](?:[ \t\xa0]{1,8}|$)", re.MULTILINE)


def read_bibtex(text: str) -> PaperRequests:
    from bibtexparser.entrypoint import parse_string

    logging.getLogger("bibtexparser").setLevel(logging.ERROR)  # we report its failed blocks ourselves
    library: Any = parse_string(_with_valid_keys(text))
    requests, entries = PaperRequests(), list(library.entries)
    lines = text.split("\n") if library.failed_blocks else []
    for block in library.failed_blocks:
        if hasattr(block.ignore_error_block, "fields"):  # only a key or a field is repeated
            entries.append(block.ignore_error_block)
        else:
            opening = one_line(lines[block.start_line][:200], 50)
            requests.warn(
                block.start_line + 1, f"{opening} is not valid BibTeX, so it is left out. Check its braces and commas."
            )
    for entry in sorted(entries, key=lambda entry: entry.start_line):
        fields = {field.key.lower(): _unwrapped(str(field.value)[:_MAX_FIELD]) for field in entry.fields}
        requests.add(_bibtex_request(fields, entry.start_line + 1))
    return requests


def _with_valid_keys(text: str) -> str:
    """The text with each entry's key replaced. Scopus puts commas and spaces in keys, and we have no use for them."""
    numbers = count(1)
    return _BIBTEX_KEY.sub(lambda opening: f"{opening[1]}key{next(numbers)},", text)


def _unwrapped(value: str) -> str:
    """A field's value without its quotes, which the entries that bibtexparser sets aside still have."""
    return value[1:-1] if len(value) > 1 and value[0] == value[-1] == '"' else value


def _bibtex_request(fields: dict[str, str], line: int) -> PaperRequest:
    places = [re.sub(r"\\url|[\\{}]", "", fields.get(name, "")) for name in _BIBTEX_PLACES]
    places += ids.arxiv_ids(" ".join(fields.get(name, "") for name in _BIBTEX_NOTES))
    names = re.split(r" and ", one_line(fields.get("author", "")), flags=re.IGNORECASE)
    authors = [given_name_first(_from_latex(name)) for name in names if name.strip("{}") != "others"]
    if 0 < len(authors) < len(names):
        authors[-1] += " et al."
    year = titles.year_in(fields.get("year") or fields.get("date", ""))
    venue = _from_latex(fields.get("journal") or fields.get("journaltitle") or fields.get("booktitle", ""))
    paper = cited_paper(_from_latex(fields.get("title", "")), places, authors, year)
    return PaperRequest(
        paper.model_copy(update={"venue": venue or None}), line, read_priority(fields.get("priority", ""))
    )


def _from_latex(value: str) -> str:
    value = value[: titles.MAX_TITLE]
    if "\\" in value:
        try:
            return one_line(_latex().latex_to_text(re.sub(r"(?<!\\)([%&])", r"\\\1", value)))
        except Exception:  # pylatexenc fails in many ways on macros that lack their arguments
            value = re.sub(r"\\[a-zA-Z]*", "", value)
    return one_line(re.sub(r"[{}]", "", value).replace("~", " "))


@cache
def _latex() -> Any:
    from pylatexenc import latex2text

    logging.getLogger("pylatexenc").setLevel(logging.ERROR)
    symbols = {"textbraceleft": "{", "textbraceright": "}", "textasciicircum": "^", "textasciitilde": "~"}
    symbols |= {"LaTeX": "LaTeX", "TeX": "TeX", "textless": "<", "textgreater": ">", "textunderscore": "_"}
    context = latex2text.get_default_latex_context_db()
    context.add_context_category("ours", [latex2text.MacroTextSpec(*pair) for pair in symbols.items()], prepend=True)
    return latex2text.LatexNodes2Text(latex_context=context)


def read_ris(text: str) -> PaperRequests:
    """The requests in RIS. Each record is read alone, so that it has a line number and a missing `ER` loses nothing."""
    text = _RIS_TAG.sub(lambda tag: f"{tag[1].upper()}  - ", text)
    starts = [match.start() for match in re.finditer("^TY  - ", text, re.MULTILINE)]
    requests, line = PaperRequests(), 1
    for start, end in pairwise([0, *starts, len(text)]):
        record, _, after = text[start:end].partition("\nER  - ")
        if record.startswith("TY  - "):
            requests.add(_ris_request(_ris_fields(record), line))
        else:
            after = record
        if re.search("^T[I1]  - ", after, re.MULTILINE):
            requests.warn(line, "a record after this line does not begin with `TY  - `, so it is left out.")
        line += text.count("\n", start, end)
    return requests


def _ris_fields(record: str) -> dict[str, list[str]]:
    import rispy

    tags = {tag: tag for tag in _RIS_TAG.findall(record)} | {"ER": "ER", "UK": "UK"}
    unwrapped = re.sub(r"\n(?![A-Z][A-Z0-9]  - )", " ", record)
    [entry] = rispy.loads(f"{unwrapped}\nER  - \n", mapping=tags, list_tags=[tag for tag in tags if tag != "TY"])
    return {
        tag: [one_line(value[:_MAX_FIELD]) for value in values]
        for tag, values in entry.items()
        if isinstance(values, list)
    }


def _ris_request(fields: dict[str, list[str]], line: int) -> PaperRequest:
    def values(*tags: str) -> list[str]:
        return [value for tag in tags for value in fields.get(tag, []) if value]

    def first(*tags: str) -> str:
        return next(iter(values(*tags)), "")

    places = [
        *values("DO", "UR", "L1", "L2", "LK"),
        *ids.arxiv_ids(" ".join(values("JO", "JF", "T2", "AN", "M1", "VL"))),
    ]
    authors = map(given_name_first, values("AU", "A1"))
    paper = cited_paper(first("TI", "T1", "CT", "BT", "ST"), places, authors, titles.year_in(first("PY", "Y1", "DA")))
    return PaperRequest(paper.model_copy(update={"venue": first("JF", "T2", "JO") or None}), line)
