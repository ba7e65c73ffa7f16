"""Names the entries of a long page, such as an option or a method, so that a citation says more than "OPTIONS"."""

import re
from collections import Counter

from lxml import etree

from nightdesk.documents.html_blocks import Element
from nightdesk.text import one_line

_LONGEST_NAME = 80
_ENDS_AN_ENTRY = ("h1", "h2", "h3", "h4", "h5", "h6", "hr")
_PART = re.compile(
    r"(?:note|tip|warning|caution|important|example|parameter|return|see also)s?|.*:|[–—].*|[\W\d]*", re.I
)
"""What announces a part of an entry, or is a signature or a mark."""


def entry_names(page: Element) -> dict[Element, str]:
    """The name of the entry that each element is in: a definition's term, or a bold paragraph above it."""
    terms, bold_titles = _terms(page), _bold_titles(page)
    names = {}
    open_terms: list[str] = []
    title, titled = "", None
    for event, element in etree.iterwalk(page, events=("start", "end")):
        if event == "end":
            if element in terms:
                open_terms.pop()
            if element is titled:
                title = ""
            continue
        if element in terms:
            open_terms.append(terms[element])
        elif element in bold_titles:
            title, titled = bold_titles[element], element.getparent()
        elif element.tag in _ENDS_AN_ENTRY:
            title = ""
        names[element] = open_terms[-1] if open_terms else title
    return names


def _terms(page: Element) -> dict[Element, str]:
    """The name for each `dt` and `dd`. One that several entries share tells none of them apart, and is left out."""
    definitions = [(_name_of(parts), parts) for parts in _definitions(page)]
    uses = Counter(name for name, _ in definitions)
    terms = {}
    for name, parts in definitions:
        is_telling = uses[name] == 1 and _is_a_name(name)
        if is_telling or parts[0].get("id"):  # the second is a heading already, so no outer entry may name it
            terms.update(dict.fromkeys(parts, name if is_telling else ""))
    return terms


def _definitions(page: Element) -> list[list[Element]]:
    """Each run of terms, with the descriptions that follow it."""
    definitions: list[list[Element]] = []
    latest: dict[Element, list[Element]] = {}
    for element in page.iter("dt", "dd"):
        parent = element.getparent()
        if element.tag == "dt" and (parent not in latest or latest[parent][-1].tag == "dd"):
            latest[parent] = []
            definitions.append(latest[parent])
        if parent in latest:
            latest[parent].append(element)
    return definitions


def _name_of(parts: list[Element]) -> str:
    """As in `--squash, --no-squash`. Of a term that is a heading, only an id like `queue.Queue.put` says more."""
    written = ", ".join(one_line(part.text_content(), _LONGEST_NAME) for part in parts[:4] if part.tag == "dt")
    if not parts[0].get("id"):
        return one_line(written, _LONGEST_NAME)
    *owners, own = parts[0].get("id").split(".")
    if owners and own.isidentifier() and own in written and not any(part.get("id") for part in parts[1:]):
        return f"{owners[-1]}.{own}" + ("()" if f"{own}(" in written else "")
    return ""


def _bold_titles(page: Element) -> dict[Element, str]:
    """The paragraphs that are wholly emphasised, up to any semicolon. Each ends the entry before it.

    One that is long, is a sentence or recurs has no name. A question, as in an FAQ, is a name.
    """
    titles = {}
    for paragraph in page.xpath("//p[*[1][self::b or self::strong]][not(text()[normalize-space()])]"):
        title = one_line(paragraph.text_content()).partition(";")[0]
        is_emphasised = all(child.tag in ("b", "strong", "i", "em", "br") for child in paragraph)
        if is_emphasised and not _PART.fullmatch(title):
            titles[paragraph] = title if len(title) <= _LONGEST_NAME and _is_a_name(title) else ""
    uses = Counter(titles.values())
    return {paragraph: title if uses[title] == 1 else "" for paragraph, title in titles.items()}


def _is_a_name(words: str) -> bool:
    return not (_PART.fullmatch(words) or words.endswith((".", "!")))
