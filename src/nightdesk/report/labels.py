"""What a mark calls its source, and how to find marks in a report.

Code goes by its file and lines, a commit by its hash, and a paper, page or document by its section or table and page,
since their readers take those in at a glance. Everything else has a number.
"""

import re
from collections.abc import Collection
from pathlib import PurePosixPath
from urllib.parse import urlsplit

from nightdesk.evidence.quotes import Evidence
from nightdesk.evidence.sources import Locator
from nightdesk.text import inline, one_line

_SHORT = r"(?:\d{1,5}|[0-9a-f]{8}|[\w.@/+\\-]{1,300}:\d{1,7}(?:-\d{1,7})?)"
_IN_PAPER = r"(?:[\w .…-]{1,40}, )?(?:§|(?:Table|Figure|p\.) \d)[\w ,.…-]{0,60}"
LABEL = rf"(?:{_IN_PAPER}|{_SHORT})"
MARK = re.compile(rf"(?<!\\)\[({_IN_PAPER}|{_SHORT}(?:, {_SHORT})*)\](?!\()")
REASONING = "cf."
"""Stands before the citations of reasoning, which rests on its sources but is not stated in them."""

_NUMBER = re.compile(r"((?:Table )?\d{1,2}(?:\.\d{1,2})*)(?=\.? )")
_APPENDIX = re.compile(r"[A-Z](?:\.\d{1,2})*(?=\.? )")
_OPTION = re.compile(r"(?:-\w.*?)?(--\w[\w-]*)")  # of `-d <depth>, --depth <depth>`, the long name is enough
_CAPTION = re.compile(r"^\W{0,3}((?:Table|Figure) \d{1,3})[:.]", re.MULTILINE)
_LONGEST_NAME, _LONGEST_ORIGIN = 28, 39


def labels_in(mark: re.Match[str]) -> list[str]:
    """The labels of a match of MARK."""
    return [mark[1]] if re.fullmatch(_IN_PAPER, mark[1]) else mark[1].split(", ")


def code_label(evidence: Evidence, cited: Collection[Evidence]) -> str:
    """Such as `pool.py:12-20` or a commit's hash. "" if the place cannot be said so shortly.

    A file has as many of its folders as tell it from the others that are cited.
    """
    locator = evidence.locator
    if locator.traits.is_commit:
        label = locator.name
    else:
        others = {f"/{each.locator.name}" for each in cited if each.locator.name != locator.name}
        *folders, short = locator.name.split("/")
        while folders and any(other.endswith(f"/{short}") for other in others):
            short = f"{folders.pop()}/{short}"
        label = inline(short + locator.label.removeprefix(locator.name))
    return label if re.fullmatch(_SHORT, label) else ""


def paper_label(evidence: Evidence, cited: Collection[Evidence]) -> str:
    """Such as `Toolformer, Table 2, p. 5`. The paper is named only if others are cited too."""
    locator = evidence.locator
    place = [_caption(evidence) or _section(locator.section or ""), _pages(locator)]
    papers = [each for each in cited if each.locator.traits.is_paper]
    others = {_title(each.locator) for each in papers if each.locator.source != locator.source}
    name = _title(locator) if others else ""
    if name in others:
        name = _plain(locator.source)
    label = ", ".join(filter(None, [name, *place]))
    return label if re.fullmatch(_IN_PAPER, label) else ""


def document_label(evidence: Evidence, cited: Collection[Evidence]) -> str:
    """Such as `git-clone, §--depth` or `sqlite.org, §2.1`. "" if it has no section or page, or no name of its own."""
    locator = evidence.locator
    if locator.start is not None or locator.place:  # lines, slides and rows are given in the list of sources
        return ""
    others = [each.locator for each in cited if each.locator.traits.is_document]
    others = [each for each in others if each.source != locator.source]
    own_names = (name_of(locator) for name_of in (_origin, _title) if name_of(locator) not in map(name_of, others))
    name, section = next(filter(None, own_names), ""), _heading(locator.section or "")
    chapter = _NUMBER.match(locator.title or "")
    if chapter and f"{section}.".startswith(f"§{chapter[0]}.") and name:  # a manual's numbers run through its pages
        return section
    label = ", ".join(filter(None, [name, section, _pages(locator)]))
    return label if name and re.fullmatch(_IN_PAPER, label) else ""


def _origin(locator: Locator) -> str:
    if locator.traits.is_page:
        return _plain((urlsplit(locator.source).hostname or "").removeprefix("www."), _LONGEST_ORIGIN)
    return _plain(PurePosixPath(locator.source).stem, _LONGEST_ORIGIN)


def _title(locator: Locator) -> str:
    return _plain((locator.title or locator.source).partition(":")[0])


def _pages(locator: Locator) -> str:
    last = f"-{locator.last_page}" if locator.last_page else ""
    return f"p. {locator.page}{last}" if locator.page else ""


def _caption(evidence: Evidence) -> str:
    """The table or figure that the quote is part of."""
    is_row = evidence.quote.lstrip().startswith("|")
    found = _CAPTION.search(evidence.context) if is_row else _CAPTION.match(evidence.context)
    return found[1] if found else ""


def _section(heading: str) -> str:
    """Of a paper, whose appendices have letters."""
    appendix = _APPENDIX.match(heading)
    return f"§{appendix[0]}" if appendix else _heading(heading)


def _heading(heading: str) -> str:
    """Its number, or the option or setting that it documents, or else its first words."""
    short = _NUMBER.match(heading) or _OPTION.match(heading)
    name = _plain(short[1] if short else heading.partition(" (")[0])
    return f"§{name}" if name else ""


def _plain(words: str, longest: int = _LONGEST_NAME) -> str:
    """Without what has a meaning in Markdown, and cut after a whole word if it is long."""
    words = one_line(re.sub(r"[^\w .-]|(?<![^\W_])_|_(?![^\W_])", " ", words))
    if len(words) <= longest:
        return words
    return words[:longest].rsplit(" ", 1)[0] + "…"
