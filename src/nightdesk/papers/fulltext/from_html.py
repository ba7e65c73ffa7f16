"""A web page as a paper: arXiv's HTML in full, and any other page by its meta tags and main text."""

import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import urljoin

import lxml.etree
import lxml.html

from nightdesk.documents.extract import as_text
from nightdesk.documents.html_tables import PlacedCell, expand, read_cell
from nightdesk.documents.html_text import without_control_codes
from nightdesk.errors import InputError
from nightdesk.papers.fulltext.byline import from_stamps, institutions_in, read_byline
from nightdesk.papers.fulltext.document import Document, HeadingPath, Kind, abstract_of
from nightdesk.papers.fulltext.tables import is_figure, write_table
from nightdesk.papers.metadata.paper import Paper
from nightdesk.text import one_line, printable

Element = Any
MAX_TAGS = 500_000
_MAX_ROWS, _MAX_COLUMNS, _MAX_HEADER_ROWS = 500, 40, 4
_UNREAD = {"head", "script", "style", "nav", "button", "noscript", "template", "form", "footer", "ltx_ERROR", "ltx_TOC",
           "ltx_note", "ltx_tag_item", "ltx_listing_data", "ltx_dates", "ltx_pagination", "ltx_phantom"}  # fmt: skip
_PARTED = {"br", "p", "div", "td", "th", "tr", "li", "ltx_p", "ltx_td", "ltx_bibblock"}
_PLAIN_TEX = {r"\pm": "±", r"\times": "×", r"\%": "%", r"\cdot": "·", r"\sim": "~", r"\approx": "≈", "{,}": ",",
              r"\uparrow": "↑", r"\downarrow": "↓", r"\rightarrow": "→", r"\to": "→", r"\,": " "}  # fmt: skip
_TEX_TOKEN = re.compile(r"\\[a-zA-Z]+|\\.|\{,\}")
_FORMULAS = {"ltx_equation", "ltx_equationgroup"}
_TABLES = ".//table | .//*[contains(@class, 'ltx_tabular')]"
_FULL_PAGE_SECTIONS = {"introduction", "method", "results", "conclusion"}


def paper_from_html(data: bytes, name: object = "The page", url: str = "") -> Document:
    root = _parse(data, name)
    stated = _from_meta_tags(root, url)
    article = next(iter(root.find_class("ltx_document")), None)
    if article is None:
        return _from_page(root, stated)
    stamps = root.xpath("//base/@href | //meta[@property='og:url']/@content | //title/text()")
    stamps += [element.text_content() for element in root.xpath("//*[@id='watermark-tr']")]
    ids = from_stamps([*stamps, url])
    stated = stated.filled_from(ids) if ids.arxiv_id else stated
    paper = _take_front(article).filled_from(stated)
    _number_citations(article)
    outline = HeadingPath()
    _walk(article, outline)
    paper = paper.filled_from(Paper(abstract=abstract_of(outline.blocks)))
    return Document(paper=paper, blocks=outline.blocks, coverage="html", problems=outline.problems)


def _parse(data: bytes, name: object) -> Element:
    text = without_control_codes(printable(as_text(data, None, str(name), html=True)))
    if text.count("<") > MAX_TAGS:
        raise InputError(f"{name} has more than {MAX_TAGS:,} tags. Give the paper as a PDF.")
    if not re.search(r"<(html|body|head|article|meta|p|div|h1)\b", text[:100_000], re.IGNORECASE):
        raise InputError(f"{name} is neither a PDF nor a web page. Give the paper as one of those.")
    try:
        return lxml.html.document_fromstring(text.encode(), lxml.html.HTMLParser(encoding="utf-8"))
    except lxml.etree.ParserError:
        raise InputError(f"{name} holds no text. Save the page again.") from None


def _from_meta_tags(root: Element, url: str) -> Paper:
    tags: dict[str, list[str]] = {}
    for tag in root.iter("meta"):
        if content := one_line(tag.get("content", "")):
            tags.setdefault((tag.get("name") or tag.get("property") or "").lower(), []).append(content)

    def first(*names: str) -> str:
        return next((tags[name][0] for name in names if name in tags), "")

    authors = tags.get("citation_author") or tags.get("dc.creator") or first("citation_authors").split(";")
    year = re.search(r"\b(19|20)\d\d", first("citation_publication_date", "citation_date", "citation_year", "dc.date"))
    ids = from_stamps([f"arXiv:{first('citation_arxiv_id')}", f"doi:{first('citation_doi', 'dc.identifier')}"])
    try:
        pdf_url = urljoin(url, first("citation_pdf_url")) if "citation_pdf_url" in tags else None
    except ValueError:
        pdf_url = None
    places = [place for text in tags.get("citation_author_institution", []) for place in institutions_in(text)]
    return Paper(
        title=first("citation_title", "dc.title", "og:title"),
        authors=[" ".join(reversed(name.strip().split(", ", 1))) for name in authors if name.strip()],
        institutions=list(dict.fromkeys(places)),
        year=int(year[0]) if year else None,
        venue=first("citation_journal_title", "citation_conference_title") or None,
        abstract=first("citation_abstract", "dc.description"),
        pdf_url=pdf_url,
    ).filled_from(ids)


def _from_page(root: Element, stated: Paper) -> Document:
    heading = next((text for element in root.xpath("//h1 | //title")[::-1] if (text := _text(element))), "")
    marked = root.xpath("//body//*[contains(translate(concat(@class, @id), 'A', 'a'), 'abstract')]")
    abstract = next((text for element in marked[:20] if 100 < len(text := _text(element)) < 5_000), "")
    paper = stated.filled_from(Paper(title=heading, abstract=re.sub(r"^Abstract\W*", "", abstract)))
    main = max(root.xpath("//article | //main")[:20], key=lambda element: len(element.text_content()), default=root)
    outline = HeadingPath()
    for title in main.xpath(".//h1"):
        title.drop_tree()
    _walk(main, outline)
    blocks = [block for block in outline.blocks if block.kind != "text" or len(block.text.split()) > 8]
    whole = len({block.role for block in blocks} & _FULL_PAGE_SECTIONS) > 2
    return Document(paper=paper, blocks=blocks, coverage="html" if whole else "page", problems=outline.problems)


def _take_front(article: Element) -> Paper:
    """Reads the title and byline, and takes them out of the article."""
    titles, lines, places = article.find_class("ltx_title_document"), [], []
    for byline in article.find_class("ltx_authors")[:1]:
        for element in byline.find_class("ltx_role_affiliation"):
            places += [place for line in _byline(element).split("\n") for place in institutions_in(line)]
        for element in byline.find_class("ltx_personname"):
            lines += [(line, None) for line in _byline(element).split("\n")]
        _drop(byline)
    authors, listed = read_byline(lines)
    title = _text(titles[0]) if titles else ""
    for element in titles:
        _drop(element)
    return Paper(title=title, authors=authors, institutions=list(dict.fromkeys(listed + places)))


def _drop(element: Element) -> None:
    if element.getparent() is not None:  # on a broken page it may be the root, or both title and byline
        element.drop_tree()


def _number_citations(article: Element) -> None:
    """Cites numbered references by their numbers, where LaTeXML has left their BibTeX keys."""
    labels = ((item.get("id"), re.match(r"[\[(](\d+)[\])]", _text(item))) for item in article.find_class("ltx_bibitem"))
    numbers = {f"#{name}": label[1] for name, label in labels if label}
    for citation in list(article.iter("cite")):
        cited = [numbers.get(link.get("href"), "") for link in citation.iter("a")]
        if cited and all(cited) and not re.search(rf"(?<!\w){cited[0]}(?!\w)", citation.text_content()):
            citation.clear(keep_tail=True)
            citation.text = f"[{', '.join(cited)}]"


def _byline(element: Element) -> str:
    """Its text as `read_byline` takes it: in lines, with tabs for wide gaps and `^` for footnote marks."""
    for mark in list(element.iter("sup", "math")):
        mark.clear(keep_tail=True)
        mark.tag, mark.text = "span", "^ "
    for line_end in element.iter("br"):
        line_end.tail = "\ue000" + (line_end.tail or "")
    text = re.sub(r"[\u2002\u2003\xa0]{2,}|\u2003", "\t", "".join(_pieces(element)).replace("\n", " "))
    return re.sub(r"\ue000|&(?=\w)", "\n", text)  # LaTeXML leaves `&` for the `\And` between authors


def _names(element: Element) -> set[str]:
    """Its tag and its classes. Comments count as unread."""
    return {element.tag, *element.get("class", "").split()} if isinstance(element.tag, str) else {"script"}


def _walk(element: Element, outline: HeadingPath, kind: Kind = "text") -> None:
    table_caption = element.find("figcaption") if element.tag == "figure" and element.xpath(_TABLES) else None
    for child in (child for child in element if not outline.problems and not _names(child) & _UNREAD):
        names = _names(child)
        if re.fullmatch("h[1-6]", child.tag):
            _add_heading(child, outline)
        elif "ltx_bibitem" in names:
            outline.add("reference", _text(child))
        elif names & {"figcaption", "ltx_caption"}:
            outline.add("caption", _text(child) if child is not table_caption else "")
        elif names & _FORMULAS:
            if not outline.extend(_text(child)):
                outline.add("aside", _text(child))
        elif names & {"ltx_listing", "pre", "svg"}:
            outline.add("aside", _text(child))
        elif names & {"table", "ltx_tabular"}:
            _add_table(child, outline)
        elif names & {"p", "ltx_p", "li"} and not child.xpath(f".//p | {_TABLES}"):
            _add_paragraph(child, outline, kind)
        else:
            _walk(child, outline, "aside" if names & {"figure", "blockquote", "aside"} else kind)


def _add_paragraph(element: Element, outline: HeadingPath, kind: Kind) -> None:
    """A sentence that goes on after a displayed formula stays one."""
    text, before = _text(element), element.getprevious()
    goes_on = before is not None and _names(before) & _FORMULAS and text[:1].islower()
    if not (goes_on and outline.extend(text)):
        outline.add(kind, text)
    for note in element.find_class("ltx_note_content"):
        outline.add("aside", _text(note))


def _add_heading(element: Element, outline: HeadingPath) -> None:
    names = _names(element)
    if not names & {"ltx_title_theorem", "ltx_title_proof"} and (heading := _text(element)):
        outline.appendix |= "ltx_title_appendix" in names
        outline.enter(heading.rstrip(".:")[:200], 1 if "ltx_title_abstract" in names else int(element.tag[1]))


def _text(element: Element) -> str:
    return one_line("".join(_pieces(element)))


def _pieces(element: Element) -> Iterator[str]:
    yield element.text or ""
    for child in element:
        names = _names(child)
        if "math" in names:
            yield _maths(child.get("alttext") or child.text_content())
        elif not names & _UNREAD:
            gap = " " if names & _PARTED else ""
            yield "^" if "sup" in names else gap
            yield from _pieces(child)
            yield gap
        yield child.tail or ""


def _maths(tex: str) -> str:
    """TeX between dollar signs, but a plain number as itself."""
    tex = re.sub(r"%\n|\\displaystyle", "", tex)
    plain = re.sub(r"\\(?:mathbf|textbf|bm|boldsymbol|underline|text)\{([\d.,]+)\}", r"\1", tex)
    plain = _TEX_TOKEN.sub(lambda token: _PLAIN_TEX.get(token[0], token[0]), plain)
    plain = re.sub(r"(?<=10\^)\{(-?\d+)\}", r"\1", plain)
    return plain if re.fullmatch(r"[-+\d\s.,±×%·~≈↑↓→<>/^]*", plain) else f"${tex}$"


def _add_table(table: Element, outline: HeadingPath) -> None:
    captions = table.xpath("caption[1] | ancestor::figure/figcaption[1]")
    caption = one_line(" ".join(map(_text, captions)), 1_500)
    rows = _parts(table, {"tr", "ltx_tr"})[:_MAX_ROWS]
    grid, depth = _grid(rows)
    if len(grid) > depth and len(grid[0]) > 1:
        outline.add("table", write_table(grid[:depth], grid[depth:]), caption)
    else:
        outline.add("aside", _text(table), caption)


def _parts(element: Element, wanted: set[str]) -> list[Element]:
    """The outermost descendants of a kind, so that a table inside a cell stays in its cell."""
    found = []
    for child in element:
        if _names(child) & wanted:
            found.append(child)
        elif "script" not in _names(child):
            found += _parts(child, wanted)
    return found


def _grid(rows: list[Element]) -> tuple[list[list[str]], int]:
    """The cells' texts, with each spanning cell written out, and how many of the rows are the header."""
    elements = [_parts(row, {"td", "th", "ltx_td"})[:_MAX_COLUMNS] for row in rows]
    places = expand([[read_cell(cell, _text(cell), _MAX_ROWS) for cell in row] for row in elements], _MAX_COLUMNS)
    depth = _depth_by_spans(places)
    width = max((max(row, default=0) + 1 for row in places), default=0)
    grid = [[""] * width for _ in places]
    for number, row in enumerate(places):
        for column, placed in row.items():
            if column == placed.column or placed.row < depth:  # only a header is repeated across
                grid[number][column] = placed.cell.text
    in_head = sum(row.getparent().tag == "thead" for row in rows)
    first_figures = next((n for n, row in enumerate(grid) if n and row[0] and any(map(is_figure, row[1:]))), len(grid))
    depth = max(min(depth, first_figures), in_head)
    deepest = min(first_figures, _MAX_HEADER_ROWS)
    while depth < deepest < len(grid) and not grid[depth][0] and not any(map(is_figure, grid[depth])):
        depth += 1  # a header's second line
    return grid, depth


def _depth_by_spans(places: list[dict[int, PlacedCell]]) -> int:
    """The header's rows. It goes as deep as its cells reach, and a cell over several columns has a row below it."""
    depth = 1
    for number, row in enumerate(places[: _MAX_HEADER_ROWS - 1]):
        own = [placed for column, placed in row.items() if (placed.row, placed.column) == (number, column)]
        filled = sum(bool(placed.cell.text) for placed in own)
        for placed in own:
            is_lone_label = placed.column == 0 and filled == 1
            if number < depth and filled and not is_lone_label:
                heads_columns = placed.cell.across > 1 and placed.column > 0
                depth = max(depth, number + max(placed.cell.down, 2 if heads_columns else 1))
    return min(depth, _MAX_HEADER_ROWS)
