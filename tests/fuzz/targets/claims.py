"""A model's words: its reply, the quotes and claims in it, their Markdown, and their places in a report.

An input is a reply or a claim, a quote and a source, parted by record separators.
"""

from contextlib import suppress
from pathlib import Path
from typing import get_args

from markdown_it import MarkdownIt

from nightdesk.engine import reply_schemas
from nightdesk.engine.manuscript import read_manuscript
from nightdesk.evidence.checks import check_claim
from nightdesk.evidence.claims import Claim, Kind
from nightdesk.evidence.quotes import cite
from nightdesk.evidence.sources import Locator, Passage
from nightdesk.library.verify.claim_places import find_places
from nightdesk.llm.replies import Reply, Unusable
from nightdesk.report.addresses import Links
from nightdesk.report.citations import Citations
from nightdesk.report.markdown import render_section, write_claim
from nightdesk.text import fenced, inline, one_line
from tests.fuzz.targets import fields, squeezed

_SOURCE = "On 3 March 2021 the ﬁeld team's count_owls() saw 1,200 owls in thir-\nteen barns; see https://example.org/a."
SEEDS = [
    f"\0`count_owls` saw 1200 on March 3, 2021 (https://example.org/a).\x1ethe field ... barns\x1e{_SOURCE}".encode(),
    "\5Barn | “a count of 12.5” <b> *x*\x1eBarn | 12.5\x1e| Kind | N |\n| Barn | 12.5 |\n| Tawny | 3 |".encode(),
    b'\6a.py -> f(): "calls"\x1edef f():\x1ex = 1\ndef f():\n    ```\n',
    b"\7![x](http://a) 2021-03-03\x1e>>> print(1)\x1e```\n>>> print(1)\n```",
    b'\1Here: {"notes": "", "report": "Owls [e1234567]."}',
    b"\2## A\n\nOwls [e1234567, q1]. So 2 [calc 1 + 1 = 2].\n\n| a | b |\n|-|-|\n| [assume 3] |\n\n```diagram\na -> b",
]
WORDS = ["\x1e", "`", "``", "\\", "<img ", "<http://a>", "](", "&lt;", "&#96;", "|", " -> ", "…", "Sept", "May 1st",
         "www.", "1. ", "# ", "~~", "__", "\\ud800", "½", "²", "٣", "\u00ad", "\u0301", "\u202e"]  # fmt: skip

_MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])
_ADDRESS = "https://example.org/owls"


def check(data):
    choice, (text, quote, source) = sum(data[:1]), fields(data[1:], 3)
    reply = Reply(label="", model="", system="", sent="", content=[{"type": "text", "text": text}])
    with suppress(Unusable):
        reply.answer(reply_schemas.WriteReply).model_dump_json()
    read_manuscript(text)
    _check_escaping(text)
    place = (
        {"kind": "code", "source": "a.py", "start": 1, "end": 1} if choice & 8 else {"kind": "web", "source": _ADDRESS}
    )
    if evidence := cite(Passage(locator=Locator(content_hash="", **place), text=source), quote):
        assert evidence.quote.strip() and evidence.quote in source
        claim = Claim(kind=get_args(Kind)[choice % 8], text=text, cites=[evidence.id])
        cited = {evidence.id: evidence}
        check_claim(claim, cited, lambda _: source)
        invented = claim.model_copy(update={"text": f"It is 8675309 by now. {text}"})
        assert check_claim(invented, cited, lambda _: source) or not set("8675309") - set(source)
        if text.strip():
            _check_report(claim, cited)


def _check_escaping(text):
    tokens = _MARKDOWN.parse(inline(text))
    assert [token.type for token in tokens] in ([], ["paragraph_open", "inline", "paragraph_close"])
    shown = tokens[1].children if tokens else []
    assert {token.type for token in shown} <= {"text", "code_inline"}
    assert squeezed("".join(token.content for token in shown)).replace("`", "") == squeezed(one_line(text)).replace(
        "`", ""
    )
    assert [token.type for token in _MARKDOWN.parse(fenced(text))] == ["fence"]


def _check_report(claim, cited):
    if not cited.keys() >= set(claim.cites):  # it places an id that does not exist, so it fails the checks
        return
    citations = Citations(Links(Path("/project"), Path("/project")), cited)
    written = [write_claim(claim, citations)]
    markdown = written[0].markdown
    sources = "\n".join(entry.line for entry in citations.described())
    report = "\n\n".join([*render_section(written, 2, ["A"], citations), sources])
    for token in _MARKDOWN.parse(report):
        for each in [token, *(token.children or [])]:
            assert each.type not in ("html_block", "html_inline", "image")
            assert each.type != "link_open" or each.attrs["href"].startswith((_ADDRESS, "a.py#"))
    if markdown.strip():
        assert find_places(written, report)[0].state == "intact"
        assert find_places(written, report.replace(markdown, f"Not so: {markdown} at all"))[0].state != "intact"
