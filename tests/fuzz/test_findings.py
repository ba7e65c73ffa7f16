"""Inputs on which a target once failed."""

from importlib import import_module

import pytest

FINDINGS = {
    "a control code in a table": ("pages", b"<html><table><tr><td>a<br>\x1c&#1;&#xFFFE;<td>b<tr><td>c<td>d</table>"),
    "words after our own comment": ("queue", b'## Queued\n- [ ] --quick "&#233;" <!-- escaped --> mine'),
    "a task whose id is a number": ("records", b'\1{"id":7,"title":"Research: Owls","status":"open"}'),
    "a question that would close an open comment": ("queue", b"<!-- a --> <!-- b"),
    "a heading after the end of a comment": ("queue", b"## Queued\n<!-- a\n--># Notes"),
    "a title that is the byline": ("papers", b'<p class="ltx_document"><b class="ltx_title_document ltx_authors">A'),
    "a control code before a block's mark": ("claims", b"\xfe\x04 >"),
    "an item between an open quote and a stray line": ("queue", b'## Queued\n- [ ] --quick "a\n- [ ] --quick b\nc'),
    "a table's cell with no width": (
        "papers",
        b"@\n72 240 9 Table 1: Owls\n200 262 9 Count\n72 274 9 Barn\n200 274 99 12.5\n200 286 9 3.0\n"
        b"72 290 3" + b"\0" * 31 + b"0\x01\x00300 760 0@",
    ),
    "a quote in a moved item's comment": ("queue", b'## Queued\n- [ ] --quick "a" <!-- "b" -->\nc <!-- open'),
    "a rule below an open quote": ("queue", b'## Queued\n- [ ] --quick "a\n***'),
    "a question with both ends of a comment": ("queue", b"-->)<!--"),
    "a CR above a moved item": ("queue", b'## Queued\n- [ ] --quick "a\r- [ ] --quick b\nc'),
    "a CR above a moved item and an LF below": ("queue", b'## Queued\n- [ ] --quick "a\r- [ ] --quick b\n\nc'),
    "our comment inside the user's": (
        "queue",
        b'## Queued\n## Failed <!-- c -->\n- [!] --deep "a" <!--<!-- escaped -->\n- [!] --deep "b"',
    ),
    "a question that starts with an arrow": ("queue", b'## Failed\n- [!] --deep -> a" <!-- b --> ($1.00)'),
    "a reason that reads as UTF-8 once written": (
        "queue",
        b'\xff\n## Queued\n- [ ] --quick "a"\n\xe2\x80\x9c\xe2\x86\x92 b',
    ),
    "a comment that ends in a bracket": ("queue", b'\xff\n## Failed\n- [!] --quick "\xe6\x97\xa5" <!-- a --> b)'),
    "a comment that ends like a cost": ("queue", b'\xff\n## Queued\n- [ ] --quick "&#26085;" <!-- escaped --> ($0.31)'),
    "a control code in a byline": (
        "papers",
        b'<html><p class="ltx_document"><span class="ltx_authors"><span class="ltx_personname">A<sup>1</sup>\x17&#1;',
    ),
}


@pytest.mark.parametrize("name", FINDINGS)
def test_it_keeps_its_targets_invariants(name):
    target, data = FINDINGS[name]
    import_module(f"tests.fuzz.targets.{target}").check(data)
