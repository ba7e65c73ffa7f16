"""Reading lists in Markdown, CSV, BibTeX and RIS, the ids in them, and the marks that we put in them."""

from pathlib import Path

from nightdesk.decoding import decode
from nightdesk.papers.lists.lists import parse_requests
from nightdesk.papers.metadata import bibtex, ids
from nightdesk.papers.registry.file import Record
from nightdesk.papers.registry.intake import merge
from nightdesk.papers.registry.marks import mark_source
from nightdesk.papers.registry.records import fields_of, placeholder_title
from tests.fuzz.targets import is_within, project_with

NAMES = ["list.md", "list.csv", "list.txt", "list.html"]
SEEDS = [
    b"""\0## Papers to request

| Paper | Authors | Year | Priority | URL |
|---|---|---|---|---|
| **Owls at Dusk** (Lee, 2021) | A. Lee | 2021 | HIGH | [pdf](https://arxiv.org/pdf/2101.00001v2.pdf) |

### Reading list (low priority)
1. "Moths and Lamps: A Survey" - Kim et al., 2019. doi:10.1000/moth.1
   - URL: <https://example.org/moths.pdf>
- [ ] [Bats][b] arXiv:math/0207249

[b]: https://openreview.net/forum?id=abc
""",
    b'\1My list\nTitle;Authors;Year;DOI;arXiv\n"Owls; at Dusk";Lee, A.;2021;10.1000/owl;2101.0001\n',
    b'\2@string{j = "Night"}\n@article{k, title={{O}wls \\& M\\"oths $x^2$}, author={Lee, A. and others},\n'
    b" journal=j, year=2021, eprint={2101.00001}}\n",
    b"\2TY  - JOUR\nTI  - Owls\nAU  - Lee, A.\nPY  - 2021/01\nDO  - 10.1000/owl\nUR  - https://example.org/1\nER  - \n",
    b"\2# links\n2101.00001\nwww.example.org/owls.pdf\n",
    b'\3<ul><li><a href="https://arxiv.org/abs/2101.00001">Owls at Dusk</a></li></ul>',
]
WORDS = ["|---|", "## ", "Priority", "Title", "et al.", "(2020)", "https://", "arxiv.org/abs/", "10.1101/", "%2F",
         "sep=,\n", "@misc{a,", "crossref=", "\\href{", "\\frac", "TY  - ", "ER  - ", "<br>", "~~", "```"]  # fmt: skip


def check(data):
    path, content = Path(NAMES[sum(data[:1]) % len(NAMES)]), data[1:]
    text = decode(content).text.replace("\r\n", "\n").replace("\r", "\n")
    for read in (ids.arxiv_id, ids.doi, ids.web_url):
        found = read(text)
        assert read is ids.doi or found is None or read(found) == found
    ids.url_key(text)
    requests = parse_requests(text, path)
    assert all(1 <= request.line <= text.count("\n") + 1 for request in requests.found)
    assert len(merge(requests.found)) <= len(requests.found)
    for request in requests.found[:1]:
        assert request.paper.title or request.paper.url
        assert len(parse_requests(bibtex.entry(request.paper), Path("again.bib")).found) <= 1
        if path.suffix == ".md":
            _check_mark(content, request.paper)


def _check_mark(content, paper):
    title = paper.title or placeholder_title(paper)
    record = Record("p", title, urls=paper.urls, source_doc="list.md", summary_path="s.md", **fields_of(paper))
    with project_with({"list.md": content}) as project:
        mark_source(project, record)
        marked = (project.root / "list.md").read_bytes()
        assert is_within(content, marked)
        mark_source(project, record)
        assert (project.root / "list.md").read_bytes() == marked
