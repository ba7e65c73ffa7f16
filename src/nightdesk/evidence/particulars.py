"""Finds a statement's particulars (URLs, quotations, names, dates and numbers) that nothing bears out."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import partial
from http import HTTPStatus

from nightdesk.evidence import names
from nightdesk.evidence.dates import has_date, take_dates
from nightdesk.evidence.numbers import Numbers, figures, is_rounding, plain_digits


@dataclass(frozen=True)
class Grounds:
    """What a statement may draw on."""

    passages: Sequence[str]
    """Where its numbers must be."""
    sources: Callable[[], Iterable[str]]
    """Where its other particulars may be too. It reads them one at a time, as they may be many and long."""
    results: Sequence[Decimal] = ()
    """The exact values of calculations, which it may round."""
    may_name_new_things: bool = False
    names_in_use: Sequence[str] = ()
    """Where its names may be too: the report's other quotes, and its own code."""

    def have(self, occurs: Callable[[str], bool]) -> bool:
        return any(map(occurs, self.passages)) or any(map(occurs, self.sources()))

    def lack(self, tokens: Iterable[str], occurs: Callable[[str, str], bool]) -> Iterator[str]:
        for token in dict.fromkeys(tokens):
            if not self.have(partial(occurs, token)):
                yield token


def unfounded(text: str, grounds: Grounds) -> Iterator[str]:
    """A reason for each particular of the text that its grounds lack, with how to mend it."""
    text = plain_digits(text)
    for url in grounds.lack(names.URL.findall(text), names.has_url):
        yield f"the URL {url} is not in the cited source: leave it out, as code writes the links"
    text = names.URL.sub(" ", text)

    for quotation in grounds.lack(names.quotations(names.CODE_SPAN.sub("…", text)), names.has_quotation):
        yield f'the quotation "{quotation}" is not in the cited source: copy it exactly, or drop the quotation marks'

    for prefix in grounds.lack(names.HASH.findall(text), names.has_hash):
        yield f"the hash {prefix} is not in the cited source: cite that commit"
    text = names.HASH.sub(" ", text)
    text = _without(r"\b[0-9]{7,12}\b", text, lambda digits: grounds.have(partial(_starts_a_hash, digits)))

    if not grounds.may_name_new_things:
        prose = names.CODE_SPAN.sub("…", text)
        missing = [
            *grounds.lack(names.identifiers(text), names.has_identifier),
            *grounds.lack(names.bare_names(prose), _has_bare_name),
        ]
        for name in dict.fromkeys(missing):
            if any(names.has_identifier(name, text) for text in grounds.names_in_use):
                continue
            yield (
                f"the name `{name}` is not in the cited source: cite evidence that has it, cite a search if you "
                "mean that it is absent, or mark it as an example or an inference if it is your own"
            )
    yield from _unfounded_figures(text, grounds)


def _unfounded_figures(text: str, grounds: Grounds) -> Iterator[str]:
    text = _without(names.PAPER_ID, text, lambda id: grounds.have(partial(names.has_paper_id, id)))
    text = _without(names.CALL_OR_FILE, text, lambda name: grounds.have(lambda source: name in source))
    text = _without(names.NUMBERED_NAME, text, lambda name: _is_known_name(name, grounds))
    text = _without(names.ENCODING, text, lambda name: _is_known_name(name.upper(), grounds))
    text = _without(names.HTTP_STATUS, text, lambda status: _is_known_status(status, grounds))
    text = _without(names.BARE_STATUS, text, lambda code: _is_status_in_passages(code, grounds))
    numbers = Numbers.of(grounds.passages)
    dates, text = take_dates(text)
    for date in dates:
        is_number = date.month is None and (Decimal(date.year or 0) in (*numbers.values, *grounds.results))
        if not is_number and not grounds.have(partial(has_date, date)):
            yield f"the date {date.written} is not in the cited source: cite evidence that gives it, or leave it out"
    for figure in dict.fromkeys(figures(text)):
        if not numbers.holds(figure) and not any(is_rounding(figure, result) for result in grounds.results):
            yield (
                f"the number {figure.written} is not in the cited passage: cite a quote that has it, give the "
                "calculation that yields it, list it as an assumption if you chose it, or leave it out"
            )


def _without(pattern: str | re.Pattern[str], text: str, is_name: Callable[[str], bool]) -> str:
    """The text without the matches whose digits are part of a name, as in `0001_initial.py`, and so no quantity."""
    return re.sub(pattern, lambda match: " " if is_name(match[0]) else match[0], text)


def _starts_a_hash(digits: str, source: str) -> bool:
    return bool(re.search(rf"\b(?=[0-9a-f]{{40}}){digits}", source))


def _has_bare_name(name: str, source: str) -> bool:
    is_numbered = names.NUMBERED_NAME.fullmatch(name)
    return names.has_name(name, source) or bool(is_numbered and names.has_numbered_name(name, source))


def _is_known_status(status: str, grounds: Grounds) -> bool:
    return grounds.may_name_new_things or grounds.have(partial(_names_status, HTTPStatus(int(status[:3]))))


def _is_status_in_passages(code: str, grounds: Grounds) -> bool:
    return any(_names_status(HTTPStatus(int(code)), passage) for passage in grounds.passages)


def _names_status(status: HTTPStatus, source: str) -> bool:
    """Code often has a status by name alone, as in `StatusNotFound` or `NOT_FOUND`. One word alone proves nothing."""
    words = status.phrase.split()
    return bool(re.search("[ _.]?".join(words if len(words) > 1 else ["status", *words]), source, re.IGNORECASE))


def _is_known_name(name: str, grounds: Grounds) -> bool:
    if grounds.have(partial(names.has_numbered_name, name)):
        return True
    if not names.is_vocabulary(name):
        return False
    return grounds.may_name_new_things or not any(names.has_sibling(name, passage) for passage in grounds.passages)
