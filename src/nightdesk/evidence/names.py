"""The names, addresses and quotations in a statement, and whether a source has them."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from http import HTTPStatus

from nightdesk.evidence.quotes import find_quote

URL = re.compile(r"(?:\b[a-z]{2,10}://|\bwww\.)[^\s<>\"`)\]]*[^\s<>\"`)\].,;:!?'’”*]", re.IGNORECASE)
CODE_SPAN = re.compile(r"`([^`]+)`")
CALL_OR_FILE = re.compile(r"(?<![\w./-])[\w./-]+?(?:\(\)|\.(?:py|[jt]sx?|go|rs|java|md|toml|ya?ml|json|cfg|ini)\b)")
HASH = re.compile(r"\b(?=[0-9a-f]*[a-f])(?=[0-9a-f]*[0-9])(?![0-9]+e[0-9]+\b)[0-9a-f]{7,64}\b")
PAPER_ID = re.compile(r"(?<![\w.])(?:[0-9]{2}(?:0[1-9]|1[0-2])\.[0-9]{4,5}(?![0-9])|10\.[0-9]{4,9}/[\w./-]*\w)")
"""An arXiv id or a DOI."""
NUMBERED_NAME = re.compile(r"(?<![\w.])([A-Z][A-Za-z]*[A-Z][a-z]*|[A-Z][a-z]+|x)[-/]?([0-9]+(?:\.[0-9]+)*)(?![0-9])")
"""Such as HTTP/2, GPT-4 and IPv6, whose digits are not a quantity."""
ENCODING = re.compile(r"\b(?:utf|latin|sha)-[0-9]+\b")
"""The numbered names that code writes in lower case."""
HTTP_STATUS = re.compile(
    "|".join(rf"\b{status.value} (?:{status.phrase}|response|status)\b" for status in HTTPStatus), re.IGNORECASE
)
"""Such as 404 Not Found or a 504 response, which is a name too."""
BARE_STATUS = re.compile(
    rf"(?<![\w.,])(?:{'|'.join(str(status.value) for status in HTTPStatus if status % 100)})(?![.,]?\d| ?%)"
)
"""A number that may be a status, if its passage names that. A round one is too often something else."""

_QUOTATION = re.compile(r"\"([^\"]+)\"|„([^„“”]+)[“”]|“([^“”]+)”|«([^«»]+)»|「([^「」]+)」")
_COMMENT_MARGIN = re.compile(r"\n[ \t]*(?://[/!]?|#+:?|\*|--)[ \t]")
_SUBSCRIPTED = re.compile(r"\b([A-Za-z]{1,20})_\{(?:\\[a-z]+\{)?(\w+)\}+")  # LaTeX's d_{k} or d_{\text{model}}
_WORD = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_LOOKS_LIKE_A_NAME = re.compile(r"\w*(?:[a-z][A-Z]|[^\W_]_|_[^\W_]|[A-Za-z]\d)\w*")
_VOCABULARY = re.compile(
    r"ipv[46]|http(?:1|10|11|2|3)|tls1[0-3]|utf(?:8|16|32)|latin1|sha(?:1|256|512)|md5|base64|oauth2?|x86|arm64|"
    r"html5|iso8601|[kmgt]ib|[kmgt]b|[kmg]hz|[kmg]wh|co2|phd|(?:java|type)script|(?:mac|i)os|iphone|git(?:hub|lab)|"
    r"(?:postgre|my|no)sql|graphql|grpc|websockets?|openssl|powershell|pypi|pytorch|numpy|latex|arxiv|youtube|"
    r"wifi|[dl]?dos|[sip]aas|devops"
)
"""Names of the common language, which a statement may use for what its source shows without naming it."""


def quotations(prose: str) -> Iterator[str]:
    """What is in quotation marks. Under four words, it is more often a term than a claim about wording."""
    for match in _QUOTATION.finditer(prose):
        for piece in re.split(r"…|\.\.\.|\[[^\]]{0,40}\]", "".join(filter(None, match.groups()))):
            piece = piece.strip(" .,;:")
            if len(piece.split()) >= 4 or len(re.findall("[\u3040-\u9fff]", piece)) >= 10:
                yield piece


def identifiers(text: str) -> Iterator[str]:
    """The words of code spans, calls and file names. A single letter is a formula's variable, and no name."""
    for code in [*CODE_SPAN.findall(text), *CALL_OR_FILE.findall(CODE_SPAN.sub(" ", text))]:
        yield from (word for word in re.findall(r"\w+", code) if _WORD.fullmatch(word) and len(word) > 1)


def bare_names(prose: str) -> Iterator[str]:
    """Words outside code spans that are spelled as only names are: `save_model`, PoolManager, ResNet50."""
    for word in re.findall(r"(?<![0-9])[A-Za-z_][A-Za-z0-9_]*", prose):
        is_version = re.fullmatch(r"[vVx][0-9]+", word)
        if len(word) < 200 and _LOOKS_LIKE_A_NAME.fullmatch(word) and not is_version and not is_vocabulary(word):
            yield word


def is_vocabulary(name: str) -> bool:
    return bool(_VOCABULARY.fullmatch(re.sub(r"[-/.]", "", name.lower())))


def has_url(url: str, source: str) -> bool:
    return bool(re.search(re.escape(url.rstrip("/")) + r"(?![\w-]|/\w|\.\w)", source))


def has_quotation(quotation: str, source: str) -> bool:
    """A title in quotation marks is a name, which a source may give in parts. Anything else must be word for word."""
    words = re.findall(r"[^\W_]+", quotation)
    if quotation[0].isupper() and all(not word.islower() or len(word) <= 3 for word in words):
        return all(word.lower() in source.lower() for word in words)
    quotation, source = quotation.lower(), source.lower()
    if find_quote(quotation, source):
        return True
    without_margins = _COMMENT_MARGIN.sub(" ", source)
    return without_margins != source and find_quote(quotation, without_margins) is not None


def has_paper_id(id: str, source: str) -> bool:
    return id in PAPER_ID.findall(source)


def has_hash(prefix: str, source: str) -> bool:
    return bool(re.search(rf"\b{prefix}", source))


def has_identifier(identifier: str, source: str) -> bool:
    return identifier in _words(source)


def has_name(name: str, source: str) -> bool:
    """Prose says "WebSocket" and "SHA256" of code that says `websocket` and `hashlib.sha256`."""
    if name in _words(source):
        return True
    return "_" not in name and name[0].isupper() and name.lower() in _lowered_words(source)


def has_numbered_name(name: str, source: str) -> bool:
    """However its parts are joined: HTTP/2 is in `HTTP2Connection`, in `http2.py` and in "HTTP 2"."""
    stem, number = _stem_and_number(name)
    digits = r"[._]?".join(number.split("."))
    return bool(re.search(rf"{stem}[-/_ ‑–]?v?{digits}(?![0-9]|\.[1-9])", source, re.IGNORECASE))


def has_sibling(name: str, text: str) -> bool:
    """Whether the text has the same name with any number, as "SHA-256" is to "SHA-512"."""
    return bool(re.search(rf"{_stem_and_number(name)[0]}[-/_]?[0-9]", text, re.IGNORECASE))


def _stem_and_number(name: str) -> tuple[str, str]:
    stem = name.rstrip("0123456789.")
    return stem.rstrip("-/"), name[len(stem) :]


@lru_cache(maxsize=32)
def _words(source: str) -> frozenset[str]:
    """The source's words, with each name's plural and unhyphenated form, since prose says "APIKeys" and "GPT4"."""
    plain = unicodedata.normalize("NFKC", source)
    words = {*_WORD.findall(plain), *_WORD.findall(re.sub(r"(?<=\w)[-\u00ad]\s*(?=\w)", "", plain))}
    words.update(_WORD.findall(plain.replace("\\_", "_")))  # as LaTeX and Markdown escape it
    words.update(f"{name}_{subscript}" for name, subscript in _SUBSCRIPTED.findall(plain))
    plurals = {f"{word}s" for word in words if word != word.lower() and "_" not in word}
    return frozenset(words | plurals)


@lru_cache(maxsize=32)
def _lowered_words(source: str) -> frozenset[str]:
    return frozenset(word.lower() for word in _words(source))
