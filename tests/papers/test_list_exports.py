"""Reading lists as databases export them, as Obsidian keeps them, and as people type them."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nightdesk.papers.lists.lists import parse_requests, read_requests
from tests.papers.test_lists import read, warnings

PUBMED = """PMID- 31000001
DP  - 2020 Jun 4
TI  - Reed beds as filters of
      farm run-off.
LID - S0000-1111(20)30001-2 [pii]
LID - 10.1000/reed.1 [doi]
AB  - As shown before (doi: 10.1000/other), reeds filter.
FAU - Quill, Ada
AU  - Quill A
FAU - Marsh, Bo
AU  - Marsh B
CIN - Wetl. 2021. doi: 10.1000/comment. PMID: 31000009
JT  - Wetlands

PMID- 31000002
DP  - 2018
TI  - [Peat and its water].
AU  - Reed C
"""
WEB_OF_SCIENCE = """FN Clarivate Analytics Web of Science
VR 1.0
PT J
AU Quill, A
   Marsh, B
AF Quill, Ada
   Marsh, Bo
TI Reed beds as filters of
   farm run-off
SO Wetlands
CR Stone A, 2001, FEN, V1, P1, DOI 10.1000/other
   Stone A, 2002, FEN, V2, P1, DOI 10.1000/another
PY 2020
DI 10.1000/reed.1
ER

PT B
TI Peat and its water
ER

EF
"""
WEB_OF_SCIENCE_TABS = (
    "PT\tAU\tTI\tSO\tCR\tPY\tDI\n"
    "J\tQuill, Ada; Marsh, Bo\tReed beds as filters of farm run-off\tWetlands\t"
    '"Fens" 2001, DOI 10.1000/other\t2020\t10.1000/reed.1\n'
    "B\t\tPeat and its water\t\t\t\t\n"
)
ENDNOTE = """%0 Journal Article
%T Reed beds as filters of farm run-off
%A Quill, Ada
%A Marsh, Bo
%J Wetlands
%D 2020
%R 10.1000/reed.1

%0 Book
%T Peat and its water
"""
SCOPUS = """Scopus
EXPORT DATE: 04 June 2020

@ARTICLE{Fen Trust,The2020,
author={Quill, Ada and Marsh, Bo},
title={Reed beds as filters of farm run-off},
journal={Wetlands},
year={2020},
doi={10.1000/reed.1},
funding_text 1={The trust paid.},
}

@BOOK{, title={Peat and its water}}
"""
EXPORTS = {
    "a.nbib": PUBMED,
    "pubmed.txt": PUBMED,
    "savedrecs.txt": WEB_OF_SCIENCE,
    "tabs.txt": WEB_OF_SCIENCE_TABS,
    "a.enw": ENDNOTE,
    "scopus.bib": SCOPUS,
}
TITLES = ["Reed beds as filters of farm run-off", "Peat and its water"]


@pytest.mark.parametrize("name", EXPORTS)
@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")])
def test_an_export_gives_its_records_and_not_the_works_that_they_cite(tmp_path, name, encoding, newline):
    (tmp_path / name).write_text(EXPORTS[name], encoding=encoding, newline=newline)
    requests = read_requests(tmp_path / name)
    assert [each.paper.title for each in requests.found] == TITLES
    first = requests.found[0].paper
    assert first.authors == ["Ada Quill", "Bo Marsh"]
    assert (first.doi, first.year, first.venue) == ("10.1000/reed.1", 2020, "Wetlands")
    assert requests.warnings == []


SUMMARY_TEXT = """1: Quill A, Marsh B. Reed beds as filters of farm
run-off. Wetlands. 2020 Jun 4;12(1):1-9. doi: 10.1000/reed.1. PMID:
31000001; PMCID: PMC1.

2: Reed C. Peat and its water. Fen. 2018;3:4. PMID: 31000002.
"""
ABSTRACT_TEXT = """1. Wetlands. 2020 Jun 4;12(1):1-9. doi: 10.1000/reed.1.

Reed beds as filters of farm
run-off.

Quill A(1), Marsh B.

Reeds filter.

DOI: 10.1000/reed.1
PMID: 31000001 [Indexed for MEDLINE]

Conflict of interest statement: None.


2. Fen. 2018;3:4.

Peat and its water.

Reed C.

PMID: 31000002
"""


@pytest.mark.parametrize("text", [SUMMARY_TEXT, ABSTRACT_TEXT])
def test_pubmeds_text_exports(text):
    places = ["https://doi.org/10.1000/reed.1", "https://pubmed.ncbi.nlm.nih.gov/31000002/"]
    assert [entry[:2] for entry in read(text, "set.txt")] == list(zip(TITLES, places, strict=True))


def test_obsidians_links_tags_and_task_marks_are_no_part_of_a_title():
    text = """---
tags: [reading]
---
## Papers to read
- [ ] [[Peat and its water]] a classic
- [x] [[lit/quill2020#Notes|Reed beds as filters]] #wetland/fen ✅ 2027-01-02 ^a1b2
- [/] #task Sedges in drought ⏫ 📅 2027-03-01 🔁 every week
- [-] Moss on the move
- [ ] What #MeToo changed in C# forums [due:: 2027-03-01] #priority/low
- [ ] ==Bog oak== [link:: https://arxiv.org/abs/2301.00001]
%%
- [ ] Only an example
%%
"""
    assert read(text) == [
        ("Peat and its water", None, "MEDIUM"),
        ("Reed beds as filters", None, "MEDIUM"),
        ("Sedges in drought", None, "HIGH"),
        ("Moss on the move", None, "LOW"),
        ("What #MeToo changed in C# forums", None, "LOW"),
        ("Bog oak", "2301.00001", "MEDIUM"),
    ]


def test_a_notes_name_is_its_heading():
    assert read("- [[Peat and its water]]\n", "Reading list.md") == [("Peat and its water", None, "LOW")]
    assert read("- [[Peat and its water]]\n", "Shopping.md") == []


def test_no_break_spaces_hide_no_heading_or_item():
    text = "## Papers to read\n- Peat and its water\n"
    assert read(text.replace(" ", "\xa0")) == read(text) != []


@pytest.mark.parametrize(
    "layout",
    ["{}\n{}\n", "{}\n\n\n{}", "1. {}\n2. {}\n", "- {}\n- {}\n", "• {}\n• {}\n", '"{}", "{}"', "[1] {}.\n[2] {}.\n"],
)
def test_bare_titles_in_any_layout(layout):
    assert [entry[0] for entry in read(layout.format(*TITLES), "a.txt")] == TITLES


@pytest.mark.parametrize(
    "layout", ['"{}" "{}"', "['{}', '{}']", "{}|{}", "{}\t{}", "({}) ({})", '- "{}"\n- "{}"', "see {} and {}."]
)
@pytest.mark.parametrize("pair", [("2301.00001", "math/0207249"), ("10.1000/a", "10.1000/b(1)c")])
def test_bare_ids_in_any_layout(layout, pair):
    found = [entry[1].removeprefix("https://doi.org/") for entry in read(layout.format(*pair), "a.txt")]
    assert tuple(found) == pair


def test_a_title_keeps_the_id_beside_it_or_below_it():
    expected = [(TITLES[0], "2301.00001", "LOW"), (TITLES[1], "2301.00002", "LOW")]
    assert read("{} (2301.00001)\n2301.00002 {} # short\n".format(*TITLES), "a.txt") == expected
    assert read("{}\n2301.00001\n\n{}\narxiv.org/abs/2301.00002\n".format(*TITLES), "a.txt") == expected


def test_a_line_that_is_no_title_is_named():
    text = "My papers for June\nPeat and its water\n2301.00001\nread these later\nPMID: 31000002\n"
    assert len(read(text, "a.txt")) == 3
    assert [line for line, _ in warnings(text, "a.txt")] == [1, 4]


PIECES = [
    *"\n\n\n \"'[]|#%-",
    "[[",
    "]]",
    "%%",
    "- [-] ",
    "PMID- 1",
    "PT J\n",
    "%0 B",
    "TI  - ",
    "TI ",
    "1: ",
    "PMID: 1",
]
PIECES += ["Peat ", "2301.00001", "10.1000/a", "📅 2027-01-01", "@misc{a,b,title={", "## Papers to read\n"]


@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join), st.sampled_from(["a.md", "a.txt"]))
def test_every_request_and_warning_has_a_line_of_the_file(text, name):
    requests = parse_requests(text, Path(name))
    lines = [each.line for each in requests.found] + [line for line, _ in requests.warnings]
    assert all(0 < line <= text.count("\n") + 1 for line in lines)
