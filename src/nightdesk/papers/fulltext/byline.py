"""Authors, institutions, year and ids, from the top of a paper."""

import re
from collections.abc import Hashable, Sequence

from nightdesk.papers.metadata.paper import Paper
from nightdesk.text import one_line

_PLACE = re.compile(
    r"\b(univ|institu|istitu|college|school|d[eé]partment|dept\b|facult|laborat|labs?\b|cent(er|re)\b|academy|research"
    r"|hospital|foundation|corporation|technolog|polytech|politec|[eé]cole|hochschule|sciences?\b|group\b|inc\b|ltd\b"
    r"|llc\b|gmbh|google|deepmind|microsoft|meta\b|facebook|amazon|apple\b|nvidia|openai|anthropic|alibaba|tencent"
    r"|baidu|huawei|bytedance|salesforce|adobe|hugging ?face|carnegie mellon|stanford|berkeley|tech\b|independent\b)"
    r"|(?-i:\b(AI|MIT|ETH|EPFL|IBM|CNRS|UC[A-Z]*|NYU|CMU|KAIST)\b)",
    re.IGNORECASE,
)
_DEPARTMENT = re.compile(
    r"(school|d[eé]partment|dept|faculty|division|college|institute|center|centre) ?\.? ?(of|for)\b", re.IGNORECASE
)
_NOT_A_BYLINE = re.compile(
    r"@|https?:|www\.|\b(equal|contribut|correspond|work (was )?(done|performed)|preprint|copyright|received|accepted"
    r"|keywords|project (page|lead)|anonymous)|\b(19|20)\d\d\b",
    re.IGNORECASE,
)
_MARK = re.compile(r"\^\S*|[*∗†‡§¶⋆♠♣♦♡♢⋄✉]+")
_SMALL_WORDS = {
    "van",
    "von",
    "der",
    "den",
    "de",
    "del",
    "della",
    "di",
    "da",
    "dos",
    "du",
    "la",
    "le",
    "bin",
    "al",
    "ter",
}
_ARXIV_ID = r"(\d{4}\.\d{4,5}|[a-z-]{4,10}(?:\.[A-Z]{2})?/\d{7})(v\d+)?"
_DOI = re.compile(r"(?:doi\.org/|doi: ?)(10\.\d{4,9}/[^\s\"<>]{1,100}[\w)])", re.IGNORECASE)
_MAX_LINES, _MAX_LINE = 200, 5_000


def read_byline(lines: Sequence[tuple[str, Hashable]]) -> tuple[list[str], list[str]]:
    """Authors and institutions. Each line comes with its style, and has tabs for wide gaps and `^` before marks."""
    authors: list[str] = []
    places: list[str] = []
    author_style = None
    for line, style in lines[:_MAX_LINES]:
        for part in map(str.strip, line[:_MAX_LINE].split("\t")):
            names = [name for name in map(_tidy, re.split(r"[,;&·•]|\band\b|\^\S*", part)) if name]
            named = [name for name in names if _is_name(name)]
            styled = not authors or (style == author_style and not part.startswith("^"))
            if named and styled and _is_name(names[0]) and (len(named) > 2 or not _PLACE.search(part)):
                author_style = style
                authors += [name.title() if name.isupper() else name for name in named]
            elif authors:
                places += institutions_in(part)
    return list(dict.fromkeys(authors)), list(dict.fromkeys(_without_departments(places)))


def institutions_in(text: str, sure: bool = True) -> list[str]:
    """The institutions in a line, without departments and towns. If `sure`, any short name counts as one."""
    found = []
    for part in _MARK.split(re.sub(r"\^\S{0,20} ", "* ", text[:_MAX_LINE])):
        pieces = [piece for piece in map(_tidy, re.split("[,;]", part)) if piece and not _NOT_A_BYLINE.search(piece)]
        named = [piece for piece in pieces if _PLACE.search(piece) and piece[0].isupper() and len(piece.split()) < 12]
        found += _without_departments(named)
        is_short_name = len(pieces) == 1 and len(part.split()) < 5 and pieces[0][0].isupper()
        if sure and is_short_name and not named and not _NOT_A_BYLINE.search(part):
            found += pieces
    return found


def _without_departments(places: list[str]) -> list[str]:
    return [place for place in places if "univ" in place.lower() or not _DEPARTMENT.match(place)] or places


def _tidy(text: str) -> str:
    return re.sub(r"^[\d\s&]+|(?<=[^\W\d])\d[\d,]{0,9}$", "", one_line(_MARK.sub("", text))).strip(" .,:()")


def _is_name(text: str) -> bool:
    words = [word for word in text.split() if word not in _SMALL_WORDS]
    spelled = all(word[0].isupper() and re.sub(r"[-.'’]", "", word).isalpha() for word in words)
    return 2 <= len(words) <= 5 and spelled and not _PLACE.search(text) and not _NOT_A_BYLINE.search(text)


def from_stamps(stamps: Sequence[str]) -> Paper:
    """What a paper's margins, footers or addresses say of the paper itself."""
    text = "\n".join(one_line(stamp, 500) for stamp in stamps)
    arxiv = re.search(rf"(?:arXiv: ?|arxiv\.org/(?:abs|html|pdf)/|^/html/|^\[){_ARXIV_ID}", text, re.MULTILINE)
    venue = re.search(r"(?:Published as a \w+ paper at|Accepted (?:at|to)|To appear in) (.{3,80}?)\.?$", text, re.M)
    doi, year = _DOI.search(text), re.search(r"(?<![\d./–-])(19[5-9]\d|20[0-4]\d)(?![\d/–-]|\.\d)", text)
    stated_year = int(year[1]) if year else None
    return Paper(
        arxiv_id=arxiv[1] if arxiv else None,
        version=arxiv[2] if arxiv else None,
        doi=doi[1].lower() if doi else None,
        venue=venue[1] if venue else None,
        year=_year_of(arxiv[1]) if arxiv else stated_year,
    )


def _year_of(arxiv_id: str) -> int:
    year = int(arxiv_id.rpartition("/")[2][:2])
    return year + (1900 if year > 90 else 2000)
