"""A web page's or a document's text, and its passages."""

from nightdesk.documents.extract import extract
from nightdesk.documents.html_text import rough_text
from nightdesk.documents.passages import SIZE, split_passages
from nightdesk.documents.ranking import rank, sentences
from nightdesk.evidence.sources import Locator
from tests.fuzz.targets import squeezed

_PROSE = "Owls hunt at dusk, e.g. over fields. Dr. Lee counted 12.5 of them an hour! "
SEEDS = [
    f"""<!doctype html><html><head><meta charset="shift_jis"><title>Owls - Site</title></head><body>
<nav><a href="/">Home</a></nav><main><h1>Owls<a>¶</a></h1><p>{_PROSE * 3}<code>a`b</code><sup>2</sup></p>
<ol><li>One<ul><li>Two</ul></ol><dl><dt>f(x)<dd>Runs</dl><pre>x = 1\n```</pre><math alttext="x^2"></math>
<table><caption>T</caption><tr><th colspan=2>A|B<tr><td rowspan=2>1<td>2<tr><td>3</table></main>""".encode(),
    f"# Owls\n\nAs follows:\n\n| a | b |\n|---|---|\n| 1 | 2 |\n\n```py\nx\n```\n\nPart\n====\n{_PROSE}".encode(),
    f"{_PROSE * 23}\n## References\nIn Proc. Night".encode(),
    ("| a | b |\n" + "| owls | 12 |\n" * 125).encode(),
    ("~~~py\n" + "hunt(at='dusk')\n" * 110).encode(),
]
WORDS = ["<html>", "<table>", "<tr>", "<td ", "colspan=", "rowspan=", "<li>", "<pre>", "<h2>", "<br>", " hidden",
         "<blockquote>", "charset=", "utf-16", "rot13", "&#0;", "&#x1;", "```", "\n\n", "###### ", "。"]  # fmt: skip


def check(data):
    if data.lstrip().startswith(b"%PDF-") or b"%%EOF" in data:  # the `papers` target reads PDFs
        return
    rough_text(data.decode(errors="replace"))
    document = extract(data)
    assert squeezed("".join(sentences(document.text))) == squeezed(document.text)
    passages = split_passages(document, Locator(kind="file", source="page", content_hash=""))
    lines = document.text.split("\n")
    for passage in passages:
        assert len(passage.text) <= 4 * SIZE
        assert all(line in document.text for line in passage.text.split("\n")), "a passage is not verbatim"
        if passage.locator.start:
            assert passage.text == "\n".join(lines[passage.locator.start - 1 : passage.locator.end])
    assert len(rank(document.text[-50:], passages)) <= len(passages)
