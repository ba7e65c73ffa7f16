"""Titles as people cite them: their words, their short names, and the authors that trail them."""

import re
import unicodedata

from nightdesk.text import one_line

MAX_TITLE = 1000

_FILLER = re.compile(
    "a|an|and|andnot|are|as|at|be|by|can|do|does|for|from|how|in|into|is|it|its|of|on|or|that|the|their|through|to|"
    "towards?|using|via|we|what|when|with"
)
_FORMATTING = re.compile(r"\\(?:text|math)[a-z]{2,6}|\\(?:emph|underline|mbox|bf|it|rm)\b|</?(?:i|b|em|sub|sup|scp)>")
_ACCENT = re.compile("[\u0300-\u036f]")
_HEAD = re.compile(r"(.{1,80}?)(?: ?[:：] ?| (?:--?|–|—) |—|--)(.+)")
_ACRONYM = re.compile(r" \(((?=\S*[A-Z]\S*[A-Z])[\w.+-]{2,20})\)$")
_SURNAME = r"(?:(?:van|von|de[lnr]?|di|da|le) ){0,2}[^\W\d_a-z][\w'’-]{0,30}"
_INITIALS = r"(?:[^\W\d_a-z]\.[ -]?){1,3}"
_PERSON = rf"(?:{_INITIALS})?{_SURNAME}"
_GROUP = rf"{_PERSON}(?: {_SURNAME})?,? et\.? al\.?"
_CREDIT = rf"{_GROUP}|{_INITIALS}{_SURNAME}(?:(?:, | and | & ){_PERSON}){{0,5}}"
_YEAR = r"(?:1[6-9]|20)\d\d"
_TRAILING_CREDIT = re.compile(rf"(?: [–—-]{{1,2}} | by |, | ?—)(?P<who>{_CREDIT})(?:,? \(?(?P<year>{_YEAR})\)?)?$")
_BRACKETED = re.compile(rf" ?[(\[](?P<note>[^()\[\]]{{0,80}}?(?:(?P<year>\b{_YEAR})[a-z]?|et al\.?))[)\]]$")
_LEADING_CREDIT = re.compile(rf"{_CREDIT}|{_PERSON} (?:and|&) {_PERSON}(?=, )")
_ONLY_CREDIT = re.compile(rf"(?:{_GROUP}),? ?\(?(?:{_YEAR}[a-z]?)?\)?|{_PERSON}(?: (?:and|&) {_PERSON})?, {_YEAR}")


def words(text: str) -> list[str]:
    """The text's words in lower case, without accents, punctuation or formatting."""
    plain = _ACCENT.sub("", unicodedata.normalize("NFKD", _FORMATTING.sub("", text).replace("&", " and ")))
    return re.findall(r"[^\W_]+", unicodedata.normalize("NFC", plain).casefold())


def keywords(text: str) -> list[str]:
    return list(dict.fromkeys(word for word in words(text) if not _FILLER.fullmatch(word)))


def key(title: str) -> str:
    """A normalised title, which two spellings of it share. A plus stays, since "UNet++" is not "UNet"."""
    title = _ACRONYM.sub("", split_credit(title)[0])
    return "".join(words(title.replace("+", " plus ")))


def head_and_rest(title: str) -> tuple[str, str]:
    """What stands before and after the colon. Both are empty if there is none."""
    match = _HEAD.fullmatch(title)
    return (match[1], match[2]) if match else ("", "")


def acronym(title: str) -> str | None:
    """The "TRM" of "Recursive Reasoning with Tiny Networks (TRM)"."""
    match = _ACRONYM.search(title)
    return match[1] if match else None


def short_name(title: str) -> str | None:
    """What people call the paper, such as "A-Mem", if its title says."""
    title = split_credit(title)[0]
    head = head_and_rest(title)[0]
    return acronym(title) or (head if 0 < len(head.split()) <= 4 and words(head) else None)


def shortened(title: str, longest: int) -> str:
    """The title on one line, cut after a whole word if it is too long."""
    line = one_line(title)
    if len(line) <= longest:
        return line
    whole_words = line[:longest].rpartition(" ")[0].rstrip(",:;")
    return f"{whole_words}…" if whole_words else one_line(line, longest)


def split_credit(cited: str) -> tuple[str, str | None, int | None]:
    """Title, authors and year of "Title – I. Liao et al." or "Title (Xu et al., 2025)"."""
    title, who, year = one_line(cited, MAX_TITLE), None, None
    tail = max(len(title) - 160, 0)
    if match := _TRAILING_CREDIT.search(title, tail):
        title, who, year = title[: match.start()], match["who"], match["year"]
    elif (match := _BRACKETED.search(title, tail)) and match.start():
        credit = _LEADING_CREDIT.match(match["note"])
        title, who, year = title[: match.start()], credit[0] if credit else None, match["year"]
    return title, who, int(year) if year else None


def is_only_credit(cited: str) -> bool:
    """Whether it is like "Yuan et al. 2023", which names no paper."""
    return bool(_ONLY_CREDIT.fullmatch(cited[:200]))


def year_in(text: str) -> int | None:
    match = re.search(rf"(?<!\d){_YEAR}(?!\d)", text)
    return int(match[0]) if match else None
