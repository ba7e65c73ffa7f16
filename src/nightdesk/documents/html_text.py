"""A page's main text, with headings, lists, code and tables marked as in Markdown.

trafilatura decides what is main text. The words are then taken from the page itself, because trafilatura's own
output runs nested code into one line, and what it passes over inside the main text is taken back.
"""

import copy
import logging
import re
import warnings
from collections.abc import Sequence

import lxml.html
from lxml import etree

from nightdesk.decoding import Unreadable
from nightdesk.documents.extracted import MAX_PARTS, Extracted
from nightdesk.documents.html_blocks import WORD, BlockReader, Element, PageBlock
from nightdesk.documents.html_entries import entry_names
from nightdesk.documents.html_notices import drop_script_notices
from nightdesk.documents.html_region import with_passed_over
from nightdesk.documents.html_replies import is_thread, replies_in
from nightdesk.text import count, one_line

_UNSEEN = ("script", "style", "template", "svg", "select", "button", "textarea", "iframe", "head")
_PERMALINKS = ("¶", "#", "§", "🔗", "[source]", "[edit]", "edit")
_CHARACTER_CODE = re.compile(r"&#(?:[xX][0-9a-fA-F]+|[0-9]+);?")
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_RAISED = re.compile(r"(?=.*\d)[-−+\w(][-−+*/.,\w() ]{0,19}|[knxyN]")
"""A figure, a sum or a variable. Not the `st` of 1st, a trade mark, or a footnote's mark that has its brackets."""
_VERSION = re.compile(r"\d\.\d|\bv\d|\d (?:documentation|manual)", re.IGNORECASE)
_SHARE_IN_MAIN_TEXT = 0.6
_WIDEST_ROW = 500
_MOST_WAITING = 30
_SHELL = 300  # characters: no more than a frame that scripts are to fill

logging.getLogger("trafilatura").setLevel(logging.CRITICAL)  # we report an empty page ourselves
warnings.filterwarnings("ignore", "SOCKS support in urllib3")  # for its downloader, which we do not use


def read_html(html: str, name: str, *, as_released: bool = False) -> Extracted:
    """A page's title, main text and links. Raises Unreadable for one that only scripts fill.

    `as_released` gives the text that release 0.1 did, to check its citations.
    """
    import trafilatura

    if html.count("<") - html.count("</") > MAX_PARTS:
        raise Unreadable(name, f"has more than {MAX_PARTS:,} elements", "Split it.")
    page = _parse(html)
    if page is None:
        return Extracted(title="", pages=[])
    title, has_scripts = _title(page), page.find(".//script") is not None
    had_notice = drop_script_notices(page)
    _tidy(page)
    if not as_released:
        _mark_raised_and_lowered(page)
    chosen = trafilatura.extract(_with_plain_tables(page), fast=True, include_comments=False) or ""
    etree.strip_elements(page, *_UNSEEN, with_tail=False)
    _drop_navigation(page)
    every_block = BlockReader(page, set() if as_released else replies_in(page)).blocks
    blocks = _main_blocks(every_block, chosen)
    if len(_joined(blocks)) < len(chosen) / 2:  # it found the text somewhere else, such as in JSON-LD
        blocks = [PageBlock("text", line) for line in map(one_line, chosen.split("\n")) if line]
    elif not as_released:
        blocks = with_passed_over(blocks, every_block)
    replies, gaps = _replies_to(blocks, every_block), []
    if is_thread(len(_joined(blocks)), len(_joined(replies))):
        blocks = _in_order(blocks + replies, every_block)
    elif replies:
        gaps.append(f"the readers' comments below its text were not read ({count(len(replies), 'paragraph')})")
    text = _joined(blocks)
    says_nothing = not any(block.is_statement for block in blocks) and len(text) < _SHELL
    if (had_notice and says_nothing) or (has_scripts and all(b.kind == "heading" or b.text == title for b in blocks)):
        raise Unreadable(name, "needs JavaScript to show its text", "Print it to a PDF in a browser, and name that.")
    if had_notice and has_scripts and len(text) < _SHELL:
        gaps.append("it has little text without JavaScript")
    links = [link for block in blocks for link in block.links]
    return Extracted(title=title, pages=[text], links=links, entries=_entries(blocks, page), gaps=gaps)


def _entries(blocks: list[PageBlock], page: Element) -> dict[int, str]:
    """The name of each block's entry, by the block's first line once they are joined."""
    names, entries, line = entry_names(page), {}, 1
    for block in blocks:
        if name := names.get(block.element):
            entries[line] = name
        line += block.text.count("\n") + 2
    return entries


def _joined(blocks: list[PageBlock]) -> str:
    return "\n\n".join(block.text for block in blocks)


def _replies_to(main: list[PageBlock], every_block: list[PageBlock]) -> list[PageBlock]:
    """The replies that are missing from the main text, as trafilatura takes them for comments."""
    known = {block.text for block in main}
    return [block for block in every_block if block.in_reply and block.is_statement and block.text not in known]


def _in_order(blocks: list[PageBlock], every_block: list[PageBlock]) -> list[PageBlock]:
    order = {id(block): number for number, block in enumerate(every_block)}
    return sorted(blocks, key=lambda block: order.get(id(block), -1))


def _with_plain_tables(page: Element) -> Element:
    """A copy for trafilatura, which repeats a cell that spans many times over, and is quadratic in a row's cells."""
    plain = copy.deepcopy(page)
    etree.strip_attributes(plain, "colspan", "rowspan")
    for row in list(plain.iter("tr", "table", "thead", "tbody", "tfoot")):
        for cell in list(row.iterchildren("td", "th"))[_WIDEST_ROW:]:
            cell.tag = "span"
    return plain


def rough_text(html: str) -> str:
    """All text but that of links, many times faster: enough to tell which pages deserve `read_html`."""
    page = _parse(html)
    if page is None:
        return ""
    etree.strip_elements(page, "script", "style", "nav", "a", with_tail=False)
    return str(page.text_content())


def without_control_codes(html: str) -> str:
    """Blanks control characters, also as `&#1;`. lxml parses them, but then refuses to move their text."""
    html = _CHARACTER_CODE.sub(lambda code: " " if _is_control(code[0]) else code[0], html)
    return _NOT_XML.sub(" ", html)


def _is_control(code: str) -> bool:
    digits = code[2:].rstrip(";").lower()
    significant = digits.lstrip("x").lstrip("0")[:8] or "0"
    return bool(_NOT_XML.match(chr(min(int(significant, 16 if "x" in digits else 10), 0x10000))))


def _parse(html: str) -> Element | None:
    parser = lxml.html.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, collect_ids=False)
    html = without_control_codes(html)
    return etree.fromstring(html.encode(errors="replace"), parser) if html.strip() else None


def _title(page: Element) -> str:
    """The main heading, if the title confirms it: a title often carries the site's name too.

    That stays if it has a version, which is often the only word on what edition the page is of.
    """
    shared_as = page.xpath("string(//meta[@property='og:title']/@content)")
    title = one_line(shared_as or page.findtext(".//title") or "")
    headings = [one_line(heading.text_content()).rstrip("¶# ") for heading in page.findall(".//h1")[:5]]
    confirmed = [heading for heading in headings if _confirms(title, heading)]
    heading = max(confirmed, key=len, default="")
    whole_title = one_line(page.findtext(".//title") or "")
    if _VERSION.search(whole_title.replace(heading or title, "")):
        return one_line(whole_title, 200)
    return one_line(heading or title, 200)


def _confirms(title: str, heading: str) -> bool:
    """Whether the heading opens the title or is most of it. With no title, any heading will do."""
    return not title or title.startswith(heading) or (heading in title and 2 * len(heading) > len(title))


def _tidy(page: Element) -> None:
    """Empties permalinks and hidden text, and gives each formula as its TeX."""
    for element in list(page.iter("a", "math")) + page.xpath("//body//*[@hidden]"):
        if element.tag == "math" and (tex := element.get("alttext")):
            element.clear(keep_tail=True)
            element.tag, element.text = "span", tex.replace("\\displaystyle", "")
        elif element.tag == "a" and element.text_content().strip() in _PERMALINKS and element.get("href"):
            if element.text != "edit" or "action=edit" in element.get("href"):
                element.clear(keep_tail=True)
        elif element.get("hidden") in ("", "hidden") and not element.get("id"):  # one with an id may be a tab
            element.clear(keep_tail=True)


def _mark_raised_and_lowered(page: Element) -> None:
    """Writes `2^32`, `10^(n-1)`, `101_2` and a footnote's `[3]`, as digits that run together are another figure."""
    for element in list(page.iter("sup", "sub")):
        text, previous = one_line(element.text_content()), element.getprevious()
        before = element.getparent().text if previous is None else previous.tail or previous.text_content()
        last = (before or " ")[-1]
        is_footnote = element.find(".//a") is not None or (element.getparent().tag == "a" and not before)
        stands_apart = last.isspace() and not is_footnote
        if not _RAISED.fullmatch(text) or stands_apart or (element.tag == "sub" and not last.isdigit()):
            continue
        sign = "^" if element.tag == "sup" else "_"
        element.clear(keep_tail=True)
        if is_footnote or last in ".,;:":
            element.text = f"[{text}]"
        else:
            element.text = f"{sign}{text}" if text.lstrip("-−").isalnum() else f"{sign}({text})"


def _drop_navigation(page: Element) -> None:
    """Empties menus. A table of contents has the words of the headings, and so would pass for main text."""
    for menu in page.xpath("//nav[not(.//h1)] | //*[@role='navigation'][not(.//h1)]"):
        menu.clear(keep_tail=True)
    for link in page.xpath("//li/a[starts-with(@href, '#')] | //li/p/a[starts-with(@href, '#')]"):
        if link.getprevious() is None and not f"{link.getparent().text or ''}{link.tail or ''}".strip():
            link.clear(keep_tail=True)


def _main_blocks(blocks: list[PageBlock], chosen: str) -> list[PageBlock]:
    """The blocks whose words were chosen, with the code, tables and headings that lie between them."""
    runs = set(_word_runs(WORD.findall(chosen)))
    lines = {tuple(WORD.findall(line)) for line in chosen.split("\n")} - {()}
    kept: list[PageBlock] = []
    waiting: list[PageBlock] = []
    inside = False
    for block in blocks:
        own = _word_runs(block.words)
        if own:
            is_chosen = sum(run in runs for run in own) >= _SHARE_IN_MAIN_TEXT * len(own)
        else:
            is_chosen = inside and block.words in lines
        if is_chosen:
            kept += [*waiting, block]
            waiting, inside = [], True
        elif block.kind == "heading":
            waiting = [*waiting[-_MOST_WAITING:], block] if inside else [block]
        elif block.kind != "text":
            if inside:
                waiting.append(block)
        elif own or block.text.startswith("- "):
            waiting = [held for held in waiting[-_MOST_WAITING:] if held.kind == "code" or held.words in lines]
            inside = False
    return kept


def _word_runs(words: Sequence[str]) -> list[tuple[str, ...]]:
    """Each three words in a row. In scripts without spaces a "word" is a clause, and stands alone."""
    clauses = [(word,) for word in words if len(word) > 5 and word[0] > "\u0e00"]
    return [*zip(words, words[1:], words[2:], strict=False), *clauses]
