"""Numbers in their usual spellings: `1,250.50`, `1.250,5`, `68%` for 0.68, `1.2 million`, `3e-4`, "thirteen"."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache
from itertools import product

_NUMERAL = re.compile(
    r"(?P<digits>(?:[0-9]{1,3}(?:[ '’_][0-9]{3}(?![0-9]))+|[0-9]+|(?<![\w.])(?=\.[0-9]))(?:[.,][0-9]+)*)"
    r"(?:(?:[eE]|\s?(?:[×x*·]|\\times|\\cdot)\s?10\^\{?)(?P<exponent>[-+−]?[0-9]{1,2})(?!\w))?"
)
_GROUPED = r"[1-9][0-9]{{0,2}}(?:{0}[0-9]{{2}})*(?:{0}[0-9]{{3}})+"  # in threes, or in India's twos and a three
_WITH_POINT = re.compile(rf"(?:{_GROUPED.format(',')}|[0-9]*)(?:\.[0-9]+)?")
_WITH_COMMA = re.compile(rf"(?:{_GROUPED.format('[.]')}|[0-9]+)(?:,[0-9]+)?")
_VERSION_ENDING_IN_ZERO = re.compile(r"[1-9]\.[1-3]0")  # 3.10 is not 3.1
_HEXADECIMAL = re.compile(r"\b0x([0-9A-Fa-f]{1,16})\b")
_LONGEST_NUMERAL = 40

_POWERS = {
    -9: r"ns\b|nanosec",
    -6: r"[μu]s\b|microsec",
    -3: r"ms\b|millisec|‰",
    -2: r"\\?%|per ?cent|pour ?cent|por ?c[ie]+nto|(?i:prozent|procent)|cents?\b",
    3: r"[kK][Bb]?\b|(?i:thousand|tausend)|mille\b|mil\b|тыс|千",
    4: r"[万萬만]",
    6: r"M[Bbn]?\b|mn?\b|(?i:mill?ion|mio\b|millon|millón|milh|miljoen)|млн|миллион",
    8: r"[亿億억]",
    9: r"GB?\b|B\b|(?i:bn\b|billion|mill?iard|mrd\b|miljard|bilh)|млрд|миллиард",
    12: r"TB?\b|(?i:trillion)",
}
_UNITS = [(power, re.compile(rf"[ -]?(?:{pattern})")) for power, pattern in _POWERS.items()]
_ILLION = re.compile(r" (?:m|b|tr)illion\b")
_HEDGE = re.compile(
    r"(?:[~≈]|\b(?:about|around|roughly|approximately|approx\.|nearly|almost|some|etwa|rund|ungefähr|ca\.|circa|"
    r"environ|près de|unos|aproximadamente|cerca de|ongeveer|около)|[约約]) ?\**[$€£¥]?$",
    re.IGNORECASE,
)
_COUNTING = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen",
    "zeroth first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth",
    "null eins zwei drei vier fünf sechs sieben acht neun zehn elf zwölf",
    "zéro un deux trois quatre cinq six sept huit neuf dix onze douze",
    "cero uno dos tres cuatro cinco seis siete ocho nueve diez once doce",
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_WORDS = (
    {word: value for words in _COUNTING for value, word in enumerate(words.split())}
    | {word: 10 * value for value, word in enumerate(_TENS.split(), 2)}
    | {"once": 1, "twice": 2, "dozen": 12, "hundred": 100, "thousand": 1000, "million": 10**6, "billion": 10**9}
)


@dataclass(frozen=True)
class Figure:
    """A number as a statement writes it."""

    written: str
    values: tuple[Decimal, ...]
    """Each way of reading its digits, at the precision shown. A version such as 4.1.0 has none."""
    power: int = 0
    """The power of ten that its unit stands for: -2 for a percentage, 6 for "million"."""
    is_illion: bool = False
    is_hedged: bool = False
    """It follows "about" or the like, so it may be rounded."""

    @property
    def scaled(self) -> tuple[Decimal, ...]:
        return tuple(value.scaleb(self.power) for value in self.values)


@dataclass(frozen=True)
class Numbers:
    """All the numbers that some texts hold, however they are read."""

    values: frozenset[Decimal] = frozenset()
    spellings: frozenset[str] = frozenset()
    in_illions: frozenset[Decimal] = frozenset()
    """The 5 of "5 billion", which is no ground for "5 million"."""

    @classmethod
    def of(cls, texts: Iterable[str]) -> "Numbers":
        found = [_numbers_in(text) for text in texts]
        return cls(
            frozenset().union(*(each.values for each in found)),
            frozenset().union(*(each.spellings for each in found)),
            frozenset().union(*(each.in_illions for each in found)),
        )

    def holds(self, figure: Figure) -> bool:
        if not self.values.isdisjoint(figure.scaled):
            return True
        if figure.is_illion and not self.in_illions.isdisjoint(figure.values):
            return False
        if figure.written in self.spellings or not self.values.isdisjoint(figure.values):
            return True
        if not figure.values and "," in figure.written:  # a list, such as 1,2,3
            return self.spellings.issuperset(figure.written.split(","))
        return figure.is_hedged and any(is_rounding(figure, value) for value in self.values)


def figures(text: str) -> list[Figure]:
    """The numbers that a statement gives in digits. Those that end a name, as in `sha256`, are not figures."""
    text = plain_digits(text)
    return [_figure(match, text) for match in _NUMERAL.finditer(text) if not _ends_a_name(text, match.start())]


def is_rounding(figure: Figure, exact: Decimal) -> bool:
    """Whether the figure is the exact value to the precision shown. Final zeros may be rounding too, within 5%."""
    as_decimal = [Decimal(figure.written)] if _VERSION_ENDING_IN_ZERO.fullmatch(figure.written) else []
    for shown in (*figure.values, *figure.scaled, *as_decimal):
        error = abs(shown - abs(exact))
        if error <= _last_place(shown) / 2 and (shown or not exact):
            return True
        if error <= _last_place(shown.normalize()) / 2 and error <= shown / 20 and _last_place(shown) >= 1:
            return True
    return False


def plain_digits(text: str) -> str:
    """The text in ASCII digits and ordinary spaces, with 10⁻³ as 10^-3 and LaTeX's 1{,}000 as 1,000."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", re.sub("[⁻⁰¹²³⁴-⁹]+", r"^\g<0>", text))
        text = re.sub(r"(?![0-9])\d", lambda digit: str(int(digit[0])), text)
    return text.replace("{,}", ",")


def _ends_a_name(text: str, start: int) -> bool:
    """Whether a letter stands before the digits at `start`, other than a lone one as in `v2` or `x3`."""
    before = text[max(0, start - 2) : start]
    return bool(re.fullmatch(r"[A-Za-z_]", before[-1:])) and not re.search(r"\b[vVx]$", before)


def _last_place(value: Decimal) -> Decimal:
    return Decimal(1).scaleb(int(value.as_tuple().exponent))


def _figure(match: re.Match[str], text: str) -> Figure:
    digits, start, end = match["digits"], match.start(), match.end()
    power = next((power for power, unit in _UNITS if unit.match(text, end)), 0)
    values = tuple(_readings(digits))
    if match["exponent"]:
        values = tuple(value.scaleb(int(match["exponent"].replace("−", "-"))) for value in values)
    if _VERSION_ENDING_IN_ZERO.fullmatch(match[0]) and not power and not re.search("[$€£]", text[start - 1 : end + 2]):
        values = ()
    is_hedged = bool(_HEDGE.search(text[max(0, start - 24) : start]))
    return Figure(match[0], values, power, bool(_ILLION.match(text, end)), is_hedged)


def _readings(digits: str) -> Iterator[Decimal]:
    """`1,250` is 1250 in English and 1.25 in German, and nothing in the number itself says which is meant."""
    digits = re.sub(r"[ '’_]", "", digits)
    if not 0 < len(digits) <= _LONGEST_NUMERAL:
        return
    if _WITH_POINT.fullmatch(digits):
        yield Decimal(digits.replace(",", ""))
    # Nobody writes 5,000 for five, so final zeros rule out a decimal comma.
    if _WITH_COMMA.fullmatch(digits) and not re.fullmatch(r"[0-9]+|[1-9][0-9]{0,2},[0-9]{2}0", digits):
        yield Decimal(digits.replace(".", "").replace(",", "."))


@lru_cache(maxsize=512)
def _numbers_in(text: str) -> Numbers:
    text = plain_digits(text)
    values, spellings, in_illions = set(_spelled_out(text)), set(_versions_in_parts(text)), set[Decimal]()
    values.update(Decimal(int(digits, 16)) for digits in _HEXADECIMAL.findall(text))
    for match in _NUMERAL.finditer(text):
        figure = _figure(match, text)
        values.update(figure.values, figure.scaled)
        spellings.add(figure.written)
        if figure.is_illion:
            in_illions.update(figure.values)
        for part in _parts(match["digits"], is_one_number=bool(figure.values)):
            spellings.add(part)
            if not _VERSION_ENDING_IN_ZERO.fullmatch(part):
                values.update(_readings(part))
    return Numbers(frozenset(values), frozenset(spellings), frozenset(in_illions))


def _parts(digits: str, *, is_one_number: bool) -> list[str]:
    """What else the digits may be: neighbours in `[1,2]` or in a table's `12 345`, or the 4.1 of version 4.1.0."""
    if " " in digits:
        return digits.split()
    if "," in digits and not (is_one_number and _WITH_POINT.fullmatch(digits)):
        return digits.split(",")
    return [".".join(digits.split(".")[:2])] if digits.count(".") > 1 and not is_one_number else []


def _versions_in_parts(text: str) -> Iterator[str]:
    """The 1.2.0 of `MAJOR 1`, `MINOR 2` and `PATCH 0`. A commit that changes a part has both versions."""
    parts = [re.findall(rf"(?i){name}\w{{0,10}}[ \t:=]+([0-9]+)", text)[:3] for name in ("major", "minor", "patch")]
    for major, minor, patch in product(*parts):
        yield from (f"{major}.{minor}", f"{major}.{minor}.{patch}")


def _spelled_out(text: str) -> Iterator[Decimal]:
    """Numbers in words, with pairs such as "twenty-five" and "two million"."""
    previous = 0
    for word in re.findall(r"[^\W\d_]+", text.lower()):
        value = _WORDS.get(word)
        if value is not None:
            yield Decimal(value)
            if previous and value >= 100:
                yield Decimal(previous * value)
            elif previous >= 20:
                yield Decimal(previous + value)
        previous = value or 0
