"""Takes back the parts of a page's main text that trafilatura passes over.

It judges each element alone, so it drops some that are short or hold links: an entry in a reference, an option's name,
a "Warning", a footnote. Here they are judged by where they stand.
"""

import re
from collections import Counter
from itertools import islice

from nightdesk.documents.html_blocks import Element, PageBlock

_SHARE_CHOSEN = 0.5
"""An element is part of the main text if this much of its text was chosen."""
_LONGEST_LEAD = 6
"""Blocks from the title to the first that was chosen."""
_SHORTEST_LEAD = 5
"""Words. Less is a date or a name."""
_MOST_WRAPPERS = 12
_ADVERTISEMENT = re.compile(r"advertisement\W*", re.IGNORECASE)
_FURNITURE_TAGS = ("footer", "form")
_FURNITURE_CLASS = re.compile(
    r"(?<![a-z])(?:nav|menu|footer|breadcrumb|share|sharing|social|related|recommend|promo|sponsor|advert"
    r"|newsletter|subscri|signup|cookie|consent|byline|widget|banner|(?:ads?|tags?|toc|meta|author|button|btn)(?![a-z]))"
)
_NOTE_CLASS = re.compile(r"(?<![a-z])(?:footnotes?|note|admonition|warning|caution|tip)(?![a-z])")


def with_passed_over(chosen: list[PageBlock], every_block: list[PageBlock]) -> list[PageBlock]:
    """The chosen blocks and the others that belong to the main text, in the page's order."""
    if not chosen:
        return []
    chosen_ids = set(map(id, chosen))
    positions = [position for position, block in enumerate(every_block) if id(block) in chosen_ids]
    first, last = positions[0], positions[-1]
    lead = _lead(every_block, first)
    entries = [block for block in every_block if id(block) not in chosen_ids and _is_in_reference(block)]
    main_elements = _mostly_chosen(chosen + entries, every_block)  # in a reference, most entries may be passed over

    kept = []
    for position, block in enumerate(every_block):
        if id(block) in chosen_ids:
            kept.append(block)
            continue
        wrappers = _wrappers(block, main_elements)
        if wrappers is None or block.in_reply or _is_furniture(block, wrappers):
            continue
        is_lead = position in lead and (block.kind != "text" or len(block.words) >= _SHORTEST_LEAD)
        is_entry = _is_in_reference(block) or _is_entry(wrappers)
        if first < position < last or is_lead or is_entry or _closes_a_section(block, wrappers):
            kept.append(block)
    return kept


def _lead(blocks: list[PageBlock], first: int) -> range:
    """The positions from the page's title to the first chosen block, if the title is close above it."""
    for position in reversed(range(max(first - _LONGEST_LEAD, 0), first + 1)):
        if blocks[position].kind == "heading" and blocks[position].text.startswith("# "):
            return range(position, first)
    return range(0)


def _mostly_chosen(chosen: list[PageBlock], every_block: list[PageBlock]) -> set[Element]:
    whole_lengths = _lengths(every_block)
    return {element for element, length in _lengths(chosen).items() if length >= _SHARE_CHOSEN * whole_lengths[element]}


def _lengths(blocks: list[PageBlock]) -> Counter[Element]:
    """How many characters of these blocks each element holds."""
    lengths: Counter[Element] = Counter()
    for block in blocks:
        lengths[block.element] += len(block.text)
    for element in reversed(list(blocks[0].element.getroottree().iter())):  # children before their parents
        if lengths[element] and element.getparent() is not None:
            lengths[element.getparent()] += lengths[element]
    return lengths


def _wrappers(block: PageBlock, main_elements: set[Element]) -> list[Element] | None:
    """The elements that part a block from the main text round it, from the inside out. None if that is not near."""
    wrappers: list[Element] = []
    element = block.element
    while element not in main_elements:
        if element is None or len(wrappers) == _MOST_WRAPPERS:
            return None
        wrappers.append(element)
        element = element.getparent()
    return wrappers


def _is_entry(wrappers: list[Element]) -> bool:
    """Whether it is a term, its definition or a note. These often open or close a page, and menus are not made so."""
    return any(element.tag in ("dt", "dd") or _is_note(element) for element in wrappers)


def _is_in_reference(block: PageBlock) -> bool:
    """Whether it is part of a definition whose term can be linked to, as in an API's reference."""
    for element in (block.element, *islice(block.element.iterancestors(), 2)):
        term = element.getprevious() if element.tag == "dd" else element
        if term is not None and term.tag == "dt" and term.get("id"):
            return True
    return False


def _closes_a_section(block: PageBlock, wrappers: list[Element]) -> bool:
    """Whether it is a statement in a `section` of the main text. What ends a mere `div` is often the site's."""
    return block.is_statement and bool(wrappers) and wrappers[-1].getparent().tag == "section"


def _is_furniture(block: PageBlock, wrappers: list[Element]) -> bool:
    """Whether it is the site's and not the text's: a menu's entry, an advertisement, buttons for sharing."""
    is_in_own_list = any(element.tag in ("ul", "ol") for element in wrappers)
    is_only_a_link = any(block.text == f"- {link.label}" for link in block.links)
    if (is_in_own_list and is_only_a_link) or _ADVERTISEMENT.fullmatch(block.text):
        return True
    return any(map(_is_marked_as_furniture, wrappers))


def _is_marked_as_furniture(element: Element) -> bool:
    if _is_note(element):
        return False
    return element.tag in _FURNITURE_TAGS or bool(_FURNITURE_CLASS.search(element.get("class", "").lower()))


def _is_note(element: Element) -> bool:
    return bool(_NOTE_CLASS.search(element.get("class", "").lower()))
