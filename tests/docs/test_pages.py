import re
import runpy
from itertools import pairwise
from urllib.parse import unquote, urlsplit

import pytest

from tests.docs.manual import PAGES, README, ROOT, parse


def links(page):
    """Where each relative link and image leads, as a path and an anchor."""
    for token in parse(page):
        for child in token.children or []:
            target = urlsplit(child.attrGet("href") or child.attrGet("src") or "")
            if not target.scheme and (target.path or target.fragment):
                path = page.parent / unquote(target.path) if target.path else page
                yield path.resolve(), target.fragment


def anchors(page):
    """The anchors that GitHub gives the page's headings."""
    headings = [text.content for opening, text in pairwise(parse(page)) if opening.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def broken_links(page):
    return [
        f"{path.name}#{anchor}"
        for path, anchor in links(page)
        if not path.exists() or (anchor and anchor not in anchors(path))
    ]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    assert broken_links(page) == []


def test_a_missing_file_or_heading_is_found(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("# A `good` one\n\n[a](#a-good-one) [b](page.md#bad)\n\n| x |\n|---|\n| ![c](gone.png) |\n")
    assert broken_links(page) == ["page.md#bad", "gone.png#"]


def test_the_readme_links_to_every_page():
    linked = {path for path, _ in links(README)}
    assert [page.name for page in PAGES if page != README and page.resolve() not in linked] == []


def test_the_generated_references_are_current():
    pages = runpy.run_path(str(ROOT / "scripts/reference.py"))["pages"]()
    outdated = [path.name for path, text in pages.items() if path.read_text(encoding="utf-8") != text]
    assert outdated == [], "Run `python scripts/reference.py`."
