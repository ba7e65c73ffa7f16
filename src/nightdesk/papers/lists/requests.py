"""A request for a paper, and the small readings that every kind of list shares."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field

from nightdesk.papers.metadata import ids, titles
from nightdesk.papers.metadata.paper import Paper
from nightdesk.settings.schema import Priority
from nightdesk.text import one_line

_MAX_URLS = 4
_ODD_SPACE = re.compile("[\xa0\u2000-\u200a\u202f\u205f\u3000]")
_URL = re.compile(
    r"""(?:https?://|(?<![\w./@-])(?:www\.|(?:[a-z0-9-]{1,63}\.){1,4}(?:org|com|net|edu|io|ai|cc|gov|press)/))[^\s<>"|]+""",
    re.IGNORECASE,
)
_PRIORITIES: dict[Priority, str] = {
    "HIGH": r"high(?:er|est)?|hi|h|top|critical|urgent|must read|p?[01]",
    "MEDIUM": r"medium|med|mid|m|moderate|normal|p?2",
    "LOW": r"low(?:er|est)?|lo|l|optional|p?[34]",
}


@dataclass
class PaperRequest:
    paper: Paper
    line: int = 0
    priority: Priority | None = None
    """As the file gives it."""
    asked: bool = False
    """Asked for in a request table or list, as opposed to merely listed."""


@dataclass
class PaperRequests:
    """What one file asks for."""

    found: list[PaperRequest] = field(default_factory=list)
    warnings: list[tuple[int, str]] = field(default_factory=list)

    def warn(self, line: int, message: str) -> None:
        self.warnings.append((line, message))

    def add(self, request: PaperRequest) -> None:
        """Keep the request if it says which paper it means."""
        paper = request.paper
        if titles.is_only_credit(paper.title):
            if not paper.url:
                self.warn(request.line, f'"{paper.title}" gives only author and year. Add its title or a link.')
                return
            request.paper = paper = paper.model_copy(update={"title": ""})
        if titles.key(paper.title) or paper.url:
            self.found.append(request)
        else:
            self.warn(request.line, "this entry has no title, link or id, so it is left out. Add one.")


def cited_paper(title: str, places: Iterable[str] = (), authors: Iterable[str] = (), year: int | None = None) -> Paper:
    """A paper as a list gives it. `places` are URLs, ids, or notes that may hold either, the surest first."""
    places = [place for place in places if place]
    title = unicodedata.normalize("NFC", title)  # macOS writes an accent as a character of its own
    title, credit, credited_year = (title, None, None) if titles.is_only_credit(title) else titles.split_credit(title)
    arxiv_id = next(filter(None, map(ids.arxiv_id, places)), None)
    urls = list(dict.fromkeys(url for place in places for url in urls_in(place)))
    doi = next(filter(None, map(ids.doi, places)), None)
    paper = Paper(
        title=title,
        authors=list(filter(None, map(one_line, authors))) or ([credit] if credit else []),
        year=year or credited_year,
        arxiv_id=arxiv_id,
        doi=doi,
        urls=sorted(urls, key=lambda url: not ids.is_paper_link(url))[:_MAX_URLS],
    )
    return paper if urls or not paper.url else paper.model_copy(update={"urls": [paper.url]})


def with_plain_spaces(text: str) -> str:
    """The text with ordinary spaces for the no-break and other kinds that come with pasted text."""
    return _ODD_SPACE.sub(" ", text).replace("\u200b", "").replace("\ufeff", "")


def urls_in(text: str) -> list[str]:
    if " " not in text.strip() and (whole := ids.web_url(ids.trimmed(text.strip()))):
        return [whole]
    return [url for found in _URL.findall(text) if (url := ids.web_url(ids.trimmed(found[: ids.MAX_URL + 1])))]


def words_around_urls(text: str) -> str:
    """The text with a space for each address, also one written without `https://`, as lists often have them."""
    return _URL.sub(" ", text)


def read_priority(text: str) -> Priority | None:
    """The priority that a cell or tag such as "HIGH", "🔴 High (core)" or "P2" stands for."""
    plain = " ".join(
        word for word in titles.words(text[:200].partition("(")[0] or text[:200]) if word not in ("priority", "very")
    )
    return next((name for name, spelling in _PRIORITIES.items() if re.fullmatch(spelling, plain)), None)


def given_name_first(name: str) -> str:
    """Turn "Shinn, Noah" into "Noah Shinn"."""
    family, *others = [part.strip() for part in name.split(",")]
    return one_line(" ".join([*others[-1:], family, *others[:-1]]))
