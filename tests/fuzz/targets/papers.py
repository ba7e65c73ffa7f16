"""A paper's HTML, and the layout of its PDF.

Mutated PDF bytes would test only pdfium, so an input that starts with `@` is a drawing, and the PDF is made from it.
A line of it is `x y size text`, with `*` before bold text and `/` before turned text. No text is a rule.
"""

import json
import re
import subprocess
from unittest import mock

from nightdesk.documents import pdf, pdf_glyphs
from nightdesk.papers.fulltext.document import Document
from nightdesk.papers.fulltext.passages import pieces_of
from nightdesk.papers.fulltext.reading import parse
from tests.fuzz.targets import squeezed
from tests.support.pdfs import Stroke, Text, make_pdf

SEEDS = [
    b"""<html><base href="/html/2101.00001v2/"><article class="ltx_document"><h1 class="ltx_title_document">Owls</h1>
<div class="ltx_authors"><span class="ltx_personname">Ann Lee<sup>1</sup>, Bo Kim<br>Night University</span></div>
<div class="ltx_abstract"><p class="ltx_p">We count owls.</p></div><section><h2 class="ltx_title">1 Results</h2>
<p class="ltx_p">We saw <math alttext="3\\pm 1"></math> <cite><a href="#b1">Lee</a></cite>.</p>
<figure class="ltx_table"><figcaption>Table 1: Owls</figcaption><table class="ltx_tabular"><thead><tr>
<th colspan="2">Kind</thead><tr><td rowspan="2">Barn<td>1.5<tr><td>2</table></figure></section>
<section class="ltx_bibliography"><li id="b1" class="ltx_bibitem">Lee. Owls.</li></section></article>""",
    b"""<html><meta name="citation_title" content="Owls"><meta name="citation_author" content="Lee, Ann">
<meta name="citation_pdf_url" content="/a.pdf"><main><h1>Owls</h1><h2>Methods</h2>
<p>We sat in a field at dusk and counted every owl that flew by.</p></main>""",
    b"""@
20 500 18 /arXiv:2101.00001v2 [cs.CL] 1 Jan 2021
200 70 17 *Owls at Dusk
200 100 11 Ann Lee, Bo Kim
200 112 9 Night University
72 150 12 *Abstract
72 170 10 We count the owls that hunt over the fields at dusk and com-
72 182 10 pare them with bats.
72 220 12 *1 Results
72 240 9 Table 1: Owls seen.
72 250 300
72 262 9 Kind
200 262 9 Count
72 274 9 Barn
200 274 9 12.5
72 286 9 Tawny
200 286 9 3.0
72 290 300
300 760 10 1
@
72 70 12 *References
72 90 10 [1] A. Lee. Owls. 2020.
72 120 12 *A Proofs
""",
]
WORDS = ["<table>", "<tr>", "<td>", "colspan=", "rowspan=", "ltx_role_affiliation", "ltx_equation", "ltx_appendix",
         "ltx_note", "ltx_tr", "ltx_td", "<h3>", "&#1;", "Figure 1: ", "Table 2. ", "2.1 ", "\n@\n", "*"]  # fmt: skip

_DRAWN = re.compile(r"^(-?\d{1,4}) (-?\d{1,4}) (-?\d{1,3}(?:\.\d{1,3})?) ?([*/]?)(.*)", re.MULTILINE | re.ASCII)


def check(data):
    if data.startswith(b"@"):
        data = make_pdf([list(_drawing(page)) for page in data[1:].decode("latin-1").split("\n@")[:20]])
    elif pdf.is_pdf(data):
        return
    with mock.patch.object(pdf.subprocess, "run", _read_here):
        document = parse(data)
    assert Document.model_validate_json(document.model_dump_json()).text == document.text
    whole = squeezed(document.text)
    for piece in pieces_of(document):
        assert all(squeezed(line) in whole for line in piece.passage.text.split("\n")), "a passage is not verbatim"


def _drawing(page):
    for x, y, size, style, text in _DRAWN.findall(page):
        if text:
            yield Text(text, int(x), int(y), float(size), bold=style == "*", turned=style == "/")
        else:
            yield Stroke(int(x), float(size), int(y))


def _read_here(command, input, **_):
    """In place of the reader's own process, where coverage is not seen and a fault of ours reads as a corrupt file."""
    return subprocess.CompletedProcess(command, 0, json.dumps(pdf_glyphs._read(input, as_released=False)))
