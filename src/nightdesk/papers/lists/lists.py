"""Reads the papers that a file asks for, whatever its format."""

import re
from pathlib import Path

from nightdesk.decoding import read_text
from nightdesk.errors import InputError
from nightdesk.papers.lists import databases
from nightdesk.papers.lists.markdown import read_markdown, read_plain_text
from nightdesk.papers.lists.references import read_bibtex, read_ris
from nightdesk.papers.lists.requests import PaperRequests, with_plain_spaces
from nightdesk.papers.lists.tables import HEADER_WITHIN, read_csv

MAX_BYTES = 25 * 2**20
MAX_ENTRIES = 50_000
MAX_REFERENCE_LINES = 1_000_000
MAX_MARKDOWN_CHARACTERS = 5 * 2**20
MAX_MARKS = 300_000
MAX_LINE, MAX_COLUMNS = 50_000, 100
MARKDOWN = (".md", ".markdown", ".mdx", ".qmd", ".rmd")

_RIS = re.compile(r"^[ \t]{0,8}TY[ \t\xa0]{1,8}[-–—]\s", re.MULTILINE | re.IGNORECASE)
_BIBTEX = re.compile(r"^[ \t]{0,8}@[a-zA-Z]{3,20}[ \t]{0,8}[{(]", re.MULTILINE)
_BIBTEX_OPENING = re.compile(r"@\w{0,30}[ \t]{0,8}[{(]")
_INLINE_IMAGE = re.compile(r"data:image/[\w+.-]{1,20};base64,[\w+/=]+")
_TABLE_RULE = re.compile(r"\| ?:?-{3}")
_NOT_READ = (".json", ".jsonl", ".xml", ".rdf", ".xlsx", ".xls", ".ods", ".docx", ".rtf")


def read_requests(path: Path) -> PaperRequests:
    suffix = path.suffix.lower()
    if suffix == ".pdf":
        raise InputError(f"{path} is a PDF, not a list of papers. To summarise it, use `nightdesk papers url`.")
    if suffix in _NOT_READ:
        raise InputError(f"{path}: {suffix} files are not read. Export the list as BibTeX, RIS, CSV or Markdown.")
    requests = parse_requests(read_text(path, MAX_BYTES), path)
    _at_most(MAX_ENTRIES, "entries", len(requests.found), path)
    return requests


def parse_requests(text: str, path: Path) -> PaperRequests:
    """The requests in a file's text. Its content decides the format, since reference managers export to .txt."""
    suffix = path.suffix.lower()
    if suffix in MARKDOWN:
        return read_markdown(_within_limits(text, path), path.stem)
    _at_most(MAX_REFERENCE_LINES, "lines", text.count("\n"), path)
    if exported := _read_export(with_plain_spaces(text), path):
        return exported
    if _TABLE_RULE.search(text):
        return read_markdown(_within_limits(text, path))
    _at_most(MAX_ENTRIES, "lines", text.count("\n"), path)
    is_table = suffix in (".csv", ".tsv")
    if table := read_csv(text, str(path), least_columns=1 if is_table else 2):
        return table
    if is_table and re.search("[,;\t]", text):
        cause = f"none of its first {HEADER_WITHIN} rows is a header with a Title, Paper, URL or DOI column"
        raise InputError(f"{path}: {cause}. Add one.")
    text = _within_limits(text, path)
    return read_markdown(text) if suffix in (".html", ".htm") else read_plain_text(text)


def _read_export(text: str, path: Path) -> PaperRequests | None:
    """The requests in a reference manager's or a database's export, or None if the text is none."""
    if records := len(_RIS.findall(text)):
        _at_most(MAX_ENTRIES, "entries", records, path)
        return read_ris(text)
    for layout in databases.TAGGED_FORMATS:
        if records := len(layout.first_line.findall(text)):
            _at_most(MAX_ENTRIES, "entries", records, path)
            return databases.read_tagged(text, layout)
    if _BIBTEX.search(text):
        _at_most(MAX_ENTRIES, "entries", sum(1 for _ in _BIBTEX_OPENING.finditer(text)), path)
        _at_most(MAX_REFERENCE_LINES, "fields", text.count("="), path)
        return read_bibtex(text)
    if databases.PUBMED_CITATION_START.match(text) and (records := len(databases.PUBMED_CITATION_END.findall(text))):
        _at_most(MAX_ENTRIES, "entries", records, path)
        return databases.read_pubmed_citations(text)
    return None


def _at_most(limit: int, things: str, number: int, path: Path) -> None:
    """Refuse a file with too many of something. Tiny entries cost far more to parse than their bytes suggest."""
    if number > limit:
        raise InputError(f"{path} has {number:,} {things}, past the limit of {limit:,}. Split it into smaller files.")


def _within_limits(text: str, path: Path) -> str:
    """Markdown or plain text without its inline images, or an InputError if it is too large to parse quickly."""
    if len(text) > MAX_MARKDOWN_CHARACTERS:
        raise InputError(f"{path} is longer than the limit of 5 MB for Markdown and text. Split it into smaller files.")
    _at_most(MAX_ENTRIES, "lines", text.count("\n"), path)
    text = _INLINE_IMAGE.sub("data:", text)
    _at_most(MAX_MARKS, "Markdown marks (such as | [ *)", sum(map(text.count, "|[*_`<")), path)
    for number, line in enumerate(text.split("\n"), 1):
        if len(line) > MAX_LINE or line.count("|") > MAX_COLUMNS + 1:
            limits = f"{MAX_LINE:,} characters or {MAX_COLUMNS} columns"
            raise InputError(f"{path}, line {number}: it is past the limit of {limits}. Shorten it.")
    return text
