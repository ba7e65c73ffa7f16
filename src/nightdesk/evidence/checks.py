"""The checks that need no model. They show that a claim's particulars are in its sources, not that it follows."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping
from decimal import Decimal
from functools import lru_cache

from nightdesk.evidence.claims import Claim
from nightdesk.evidence.quotes import Evidence, find_quote
from nightdesk.evidence.sources import Locator

LONGEST_CLAIM = 4000

_URL = re.compile(r"(?:\b[a-z]{2,10}://|\bwww\.)[^\s<>\"`)\]]*[^\s<>\"`)\].,;:!?'’”]", re.IGNORECASE)
_CODE_SPAN = re.compile(r"`([^`]+)`")
_QUOTATION = re.compile(r"\"([^\"]+)\"|“([^“”]+)”")
_WORD = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_BARE_IDENTIFIER = re.compile(r"\w*(?:[a-z][A-Z]|[^\W_]_|_[^\W_]|[A-Za-z]\d)\w*")
_CALL_OR_FILE = re.compile(r"(?<![\w./-])[\w./-]+?(?:\(\)|\.(?:py|[jt]sx?|go|rs|java|md|toml|ya?ml|json|cfg|ini)\b)")
_NUMBER = re.compile(r"(?<![A-Za-z0-9_.])(?:[0-9]{1,3}(?:,[0-9]{3})+(?![0-9])|[0-9]+)(?:\.[0-9]+)*|(?<![\w.])\.[0-9]+")
_ANY_NUMBER = re.compile(r"[0-9]+(?:\.[0-9]+)*")
_MONTHS = "January February March April May June July August September October November December".split()  # noqa: SIM905
_MONTH = "|".join(f"{month[:3]}(?:{month[3:]}|\\.)?" for month in _MONTHS)
_DAY = r"[0-3]?[0-9](?:st|nd|rd|th)?"
_YEAR = r"(?:1[5-9]|20)[0-9]{2}"
_DATE = re.compile(
    rf"\b(?:{_YEAR}-[01][0-9]-[0-3][0-9]|{_DAY} (?:of )?(?:{_MONTH})(?![a-z])|(?:{_MONTH}) {_DAY}(?![0-9.]?[0-9])"
    rf"|(?:{_MONTH})(?=,? {_YEAR})|(?<![$.,]){_YEAR}(?:[–/][0-9]{{2}}\b)?"
    r"(?![.,]?[0-9]| ?%| (?:ms|bytes|tokens|times|seconds)\b))"
)
_SMALL = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth"
_NUMBER_WORDS = (
    {word: value for value, word in enumerate(f"{_SMALL} seventeen eighteen nineteen".split())}
    | {word: 10 * value for value, word in enumerate(_TENS.split(), 2)}
    | {word: value for value, word in enumerate(_ORDINALS.split(), 1)}
    | {"twice": 2, "dozen": 12, "hundred": 100, "thousand": 1000}
)


def check_claim(claim: Claim, evidence: Mapping[str, Evidence], source_text: Callable[[Locator], str]) -> str | None:
    """Why the claim may not be in a report, or None. A label that cites nothing is checked against all evidence."""
    if unknown := [cited for cited in claim.cites if cited not in evidence]:
        return f"it cites {unknown[0][:20]}, which is not the id of any evidence"
    if not claim.cites and not claim.is_label:
        return "it cites no evidence"
    if not claim.text.strip() and claim.kind != "excerpt":
        return "it is empty"
    if len(claim.text) > LONGEST_CLAIM:
        return f"it is longer than {LONGEST_CLAIM} characters"
    cited = [evidence[cited] for cited in claim.cites] or list(evidence.values())
    passages = [text for each in cited for text in (each.quote, each.context, *_headings(each.locator))]
    names = [name for each in cited for name in _names(each.locator)]
    wholes = dict.fromkeys(source_text(each.locator) for each in cited)
    return check_text(claim.text, passages, [*passages, *names, *wholes])


def check_text(text: str, passages: Iterable[str], sources: list[str]) -> str | None:
    """Numbers must occur in the passages; URLs, quotations, identifiers and dates anywhere in the sources."""
    urls, text = _URL.findall(_plain(text)), _URL.sub(" ", _plain(text))
    prose = _CODE_SPAN.sub("…", text)
    particulars: list[tuple[str, Iterable[str], Callable[[str, str], bool]]] = [
        ("the URL {}", urls, _has_url),
        ('the quotation "{}"', _quotations(prose), _has_quotation),
        ("the name `{}`", _identifiers(text, prose), _has_identifier),
        ("the name `{}`", _bare_names(prose), _has_name),
        ("the date {}", _DATE.findall(prose), _has_date),
    ]
    for description, tokens, occurs in particulars:
        for token in tokens:
            if not any(occurs(token, source) for source in sources):
                return f"{description.format(token)} is not in the cited source"
    known = {number for passage in passages for number in _numbers(passage)}
    for number in _NUMBER.findall(_DATE.sub(" ", _without_paths(text, sources))):
        if _value(number) not in known:
            return f"the number {number} is not in the cited passage"
    return None


def without_urls(text: str) -> str:
    """For a model's words that are shown but are not claims, such as its plan: no one has checked their links."""
    return _URL.sub("(link removed)", text)


def _headings(locator: Locator) -> list[str]:
    """A passage is read under them: "it is faster" on a page titled "New in 3.11" is about 3.11."""
    return [heading for heading in (locator.title, locator.section) if heading]


def _names(locator: Locator) -> list[str]:
    return [name for name in (locator.source, locator.url, locator.symbol) if name]


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text)


def _quotations(prose: str) -> Iterator[str]:
    """Shorter ones are more often a term in scare quotes than a claim about wording."""
    for match in _QUOTATION.finditer(prose):
        pieces = re.split(r"…|\.\.\.|\[[^\]]{0,40}\]", match[1] or match[2])
        yield from (piece.strip(" .,;:") for piece in pieces if len(piece.strip(" .,;:").split()) >= 4)


def _identifiers(text: str, prose: str) -> Iterator[str]:
    for code in [*_CODE_SPAN.findall(text), *_CALL_OR_FILE.findall(prose)]:
        yield from (word for word in re.findall(r"\w+", code) if _WORD.fullmatch(word))


def _bare_names(prose: str) -> Iterator[str]:
    return (word for word in _WORD.findall(prose) if len(word) < 200 and _BARE_IDENTIFIER.fullmatch(word))


def _without_paths(text: str, sources: list[str]) -> str:
    """Digits in a file's name, such as `0001_initial.py`, are not a quantity."""
    return _CALL_OR_FILE.sub(lambda match: " " if any(match[0] in source for source in sources) else match[0], text)


@lru_cache(maxsize=256)
def _words(source: str) -> frozenset[str]:
    """With each word's plural and unhyphenated form, since prose says "APIKeys" and "GPT4"."""
    plain = _plain(source)
    words = {*_WORD.findall(plain), *_WORD.findall(re.sub(r"(?<=\w)[-\u00ad]\s*(?=\w)", "", plain))}
    return frozenset(words | {f"{word}s" for word in words if word != word.lower() and "_" not in word})


@lru_cache(maxsize=256)
def _numbers(text: str) -> frozenset[str]:
    """Every way of reading the text's numbers: `1,000`, `1_000`, `[1,2]`, `v2.5`, "thirteen"."""
    text = _plain(text)
    ungrouped = re.sub(r"(?<=[0-9])(?:_|[, ]|\{,\})(?=[0-9]{3}(?![0-9]))", "", text)
    written = {*_NUMBER.findall(text), *_ANY_NUMBER.findall(text), *_ANY_NUMBER.findall(ungrouped)}
    spelled = {str(_NUMBER_WORDS[word]) for word in re.findall("[a-z]+", text.lower()) if word in _NUMBER_WORDS}
    return frozenset({*map(_value, written), *spelled})


def _value(number: str) -> str:
    """`5.0` is `5`, but the version `3.10` is not `3.1`."""
    number = number.replace(",", "")
    return format(Decimal(number.partition(".")[0] or 0), "f") + _fraction(number)


def _fraction(number: str) -> str:
    fraction = number.partition(".")[2]
    return f".{fraction}" if fraction.strip("0") else ""


def _has_url(url: str, source: str) -> bool:
    return bool(re.search(re.escape(url.rstrip("/")) + r"(?![\w-]|/\w|\.\w)", source))


def _has_quotation(quotation: str, source: str) -> bool:
    """A title in quotation marks is a name, which a source may give in parts. Anything else must be word for word."""
    words = re.findall(r"[^\W_]+", quotation)
    if all(not word.islower() or len(word) <= 3 for word in words) and quotation[0].isupper():
        return all(word.lower() in source.lower() for word in words)
    return find_quote(quotation.lower(), source.lower()) is not None


def _has_identifier(identifier: str, source: str) -> bool:
    return identifier in _words(source)


def _has_name(name: str, source: str) -> bool:
    """Prose says "WebSocket" and "SHA256" of code that says `websocket` and `hashlib.sha256`."""
    is_proper_noun = name[0].isupper() and "_" not in name
    return name in _words(source) or (is_proper_noun and not _words(source).isdisjoint([name.lower(), name.upper()]))


def _has_date(date: str, source: str) -> bool:
    """The month may be spelled out or a number, and stand before or after the day."""
    if year := re.fullmatch(rf"({_YEAR})(?:[–/][0-9]{{2}})?", date):  # a season, 2018–19, goes by its start
        return year[1] in source or f"{int(year[1]):,}" in source  # it may be a plain number, such as 2,000
    if iso := re.fullmatch(r"([0-9]{4})-([0-9]{2})-([0-9]{2})", date):
        name = _MONTHS[(int(iso[2]) - 1) % 12]
        return date in source or (iso[1] in source and _has_date(f"{name} {iso[3]}", source))
    month, name = next((number, name[:3]) for number, name in enumerate(_MONTHS, 1) if name[:3] in date)
    if not (digits := re.search("[0-9]+", date)):
        return bool(re.search(rf"(?i:\b{name})|[0-9][-/.]{month:02}[-/.][0-9]", source))
    day, word = f"0?{int(digits[0])}(?:st|nd|rd|th)?", rf"{name}[a-z]*\.?"
    forms = rf"{word},?\s+{day}|{day}\.?[\s-]+(?:of\s+)?{word}|0?{month}[-/.]{day}|{day}[-/.]0?{month}"
    return bool(re.search(rf"(?<![0-9])(?:{forms})(?![0-9])", source, re.IGNORECASE))
