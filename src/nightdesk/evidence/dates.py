"""Dates in their usual spellings: `2024-03-03`, `03.03.2024`, "March 3", "3. März", "3 de marzo", "2024年3月3日"."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from nightdesk.evidence.numbers import plain_digits

_ENGLISH = "January February March April May June July August September October November December"
_OTHER_LANGUAGES = (
    "januar februar märz april mai juni juli august september oktober november dezember",
    "janvier février mars avril mai juin juillet août septembre octobre novembre décembre",
    "enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre",
    "gennaio febbraio marzo aprile maggio giugno luglio agosto settembre ottobre novembre dicembre",
    "janeiro fevereiro março abril maio junho julho agosto setembro outubro novembro dezembro",
    "januari februari maart april mei juni juli augustus september oktober november december",
    "stycznia lutego marca kwietnia maja czerwca lipca sierpnia września października listopada grudnia",
    "января февраля марта апреля мая июня июля августа сентября октября ноября декабря",
)
_MONTHS = (
    {name: number for names in (_ENGLISH, *_OTHER_LANGUAGES) for number, name in enumerate(names.lower().split(), 1)}
    | {name[:3]: number for number, name in enumerate(_ENGLISH.lower().split(), 1)}
    | {"sept": 9, "mär": 3, "okt": 10, "dez": 12}
)
_NAME = rf"(?P<name>(?!may\b)(?i:{'|'.join(sorted(_MONTHS, key=len, reverse=True))}))\b\.?"  # not the verb
_DAY = r"(?P<day>3[01]|[12][0-9]|0?[1-9])"
_MONTH = r"(?P<month>1[0-2]|0?[1-9])"
_YEAR = r"(?P<year>(?:1[5-9]|20)[0-9]{2})"
_START, _END = r"(?<![0-9A-Za-z])(?<![0-9][.,])", r"(?![.,]?[0-9])"
_DAY_FIRST = re.compile(rf"{_START}{_DAY}[-/.] ?{_MONTH}[-/.] ?{_YEAR}{_END}")
_MONTH_FIRST = re.compile(rf"{_START}{_MONTH}[-/]{_DAY}[-/]{_YEAR}{_END}")
_FORMS = [
    re.compile(rf"{_START}{_YEAR}[-/.]{_MONTH}[-/.]{_DAY}(?![0-9])"),
    _DAY_FIRST,
    _MONTH_FIRST,
    re.compile(rf"(?:{_YEAR} ?[年년] ?)?(?<![0-9]){_MONTH} ?[月월](?: ?{_DAY} ?[日일])?"),
    re.compile(rf"{_START}{_DAY}(?:st|nd|rd|th|er|\.)?[\s-](?:of |de )?{_NAME}(?:,?[\s-](?:de )?{_YEAR}{_END})?"),
    re.compile(rf"\b{_NAME},?\s{_DAY}(?:st|nd|rd|th)?\b(?!\.?[0-9]| ?%)(?:,?\s{_YEAR}{_END})?"),
    re.compile(rf"\b{_NAME},?\s(?:de |of )?{_YEAR}{_END}"),
]
_LONE_YEAR = re.compile(
    rf"{_START}(?<![$€£]){_YEAR}(?:[–/-][0-9]{{2}}\b)?{_END}(?! ?%| (?:ms|s|bytes|tokens|times|seconds)\b)"
)


@dataclass(frozen=True)
class Date:
    written: str
    year: int | None = None
    month: int | None = None
    day: int | None = None
    may_be_swapped: bool = False
    """03/04/2024 is in March or in April."""

    @property
    def days(self) -> set[tuple[int | None, int | None]]:
        """Each month and day that it may mean."""
        return {(self.month, self.day), (self.day, self.month)} if self.may_be_swapped else {(self.month, self.day)}


def take_dates(text: str) -> tuple[list[Date], str]:
    """The dates and years in a statement, and its text without them."""
    found: list[Date] = []
    for form in (*_FORMS, _LONE_YEAR):
        found += map(_date, form.finditer(text))
        text = form.sub(" … ", text)
    return found, text


def has_date(date: Date, source: str) -> bool:
    """Whether the source gives the date. It may give the year apart, as a page's date does for "on 3 March"."""
    source = plain_digits(source)
    if date.year and str(date.year) not in source and f"{date.year:,}" not in source:  # or a plain number: 2,000
        return False
    if date.month is None:
        return True
    if date.day is None:
        names = "|".join(name for name, number in _MONTHS.items() if number == date.month)
        is_named = re.search(rf"\b(?:{names})\b|{date.year}[-/]{date.month:02}\b", source, re.IGNORECASE)
        return bool(is_named) or any(month == date.month for each in _dates_in(source) for month, _ in each.days)
    years = {each.year for each in _dates_in(source) if each.days & date.days}
    return bool(years) and (date.year is None or date.year in years or None in years)


def _date(match: re.Match[str]) -> Date:
    parts = {name: value for name, value in match.groupdict().items() if value}
    year, month, day = (int(parts[name]) if name in parts else None for name in ("year", "month", "day"))
    if "name" in parts:
        month = _MONTHS.get(parts["name"].lower())
    may_be_swapped = match.re is _DAY_FIRST and "." not in match[0]
    return Date(match[0].strip(" ."), year, month, day, may_be_swapped)


@lru_cache(maxsize=16)
def _dates_in(source: str) -> list[Date]:
    return list(_every_reading(source))


def _every_reading(source: str) -> Iterator[Date]:
    for form in _FORMS:
        yield from map(_date, form.finditer(source))
    # "3-5 March" and "March 3-5" each give two days.
    for match in re.finditer(rf"{_START}{_DAY} ?(?:[-–]|to|and) ?[0-9]{{1,2}} {_NAME}", source):
        yield _date(match)
    for match in re.finditer(rf"\b{_NAME} [0-9]{{1,2}} ?(?:[-–]|to|and) ?{_DAY}\b", source):
        yield _date(match)
