import json
import shutil
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nightdesk.errors import InputError
from nightdesk.papers.lists.lists import parse_requests, read_requests
from nightdesk.papers.registry.intake import merge
from tests.papers.samples import table
from tests.support.shared_data import DATA, needs_data


def read(text, name="list.md"):
    wanted = merge(parse_requests(text, Path(name)).found)
    return [(each.paper.title, each.paper.arxiv_id or each.paper.url, each.priority("MEDIUM")) for each in wanted]


def warnings(text, name="list.md"):
    return parse_requests(text, Path(name)).warnings


def test_a_request_table_in_any_order_with_notes_for_urls():
    text = """| priority | **URL** | Paper | Year |
|-|-|-|-|
| high | arxiv.org/abs/2301.00001 | Notebook: Notes for Agents – A. Quill et al. | 2023 |
| 🟡 Medium | (need to find) | Forgetting on Purpose | - |
| | - | Third \\| Last | |
"""
    assert read(text) == [
        ("Notebook: Notes for Agents", "2301.00001", "HIGH"),
        ("Forgetting on Purpose", None, "MEDIUM"),
        ("Third | Last", None, "MEDIUM"),
    ]
    assert warnings(text) == []


def test_request_lists():
    text = """## Papers to Request

- **Notebook** (HIGH) - keeps notes, as [Diary](https://arxiv.org/abs/2301.00009) did
- Forgetting on Purpose - why not
- [ ] "Low-Rank Notes in High Places" [low]

### High Priority (soon)

1. **Slate: Wiping Memory** (Quill et al., 2024)
   - arXiv: https://arxiv.org/abs/2401.00002
   - Why: it is short
2. **Yuan et al. 2023** - a curriculum

## Next steps

- **Write the code** (HIGH)
"""
    assert read(text) == [
        ("Diary", "2301.00009", "LOW"),
        ("Notebook", None, "HIGH"),
        ("Forgetting on Purpose", None, "MEDIUM"),
        ("Low-Rank Notes in High Places", None, "LOW"),
        ("Slate: Wiping Memory", "2401.00002", "HIGH"),
    ]
    assert warnings(text) == [(12, '"Yuan et al. 2023" gives only author and year. Add its title or a link.')]


def test_a_reading_list_comes_in_as_low():
    text = """# Awesome notes
<details><summary>Memory</summary>
- **[Notebook: Notes for Agents](https://arxiv.org/abs/2301.00001):** good [[code](https://github.com/a/b)]
</details>

- Slate: Wiping Memory [[paper](https://aclanthology.org/2024.acl-1.5/)] [[pdf](https://arxiv.org/pdf/2401.00002)]
- Forgetting
  - [Forgetting on Purpose](https://doi.org/10.1000/xyz)
  - https://arxiv.org/abs/2301.00003
- [A tool](https://example.org/tool)
- <a href="https://arxiv.org/abs/2301.00004">Notes in HTML</a>

See [this paper](https://arxiv.org/abs/2301.00005) and arxiv.org/abs/2301.00001v2.

| Date | Paper |
|---|---|
| 2020-01 | [Scaling Notes to Many Agents](https://example.org/scaling) |
"""
    assert [entry[:2] for entry in read(text)] == [
        ("Notebook: Notes for Agents", "2301.00001"),
        ("Slate: Wiping Memory", "2401.00002"),
        ("Forgetting on Purpose", "https://doi.org/10.1000/xyz"),
        ("", "2301.00003"),
        ("Notes in HTML", "2301.00004"),
        ("", "2301.00005"),
        ("Scaling Notes to Many Agents", "https://example.org/scaling"),
    ]
    assert {entry[2] for entry in read(text)} == {"LOW"}


def test_references_placeholders_and_struck_entries():
    text = """## Papers to read
- Quill, A., & Marsh, B. (2023). Notebook 2.5: Notes for agents. *Journal of Notes*, 3(1).
- ~~**Slate** (HIGH)~~
- **Diary** (HIGH) - not ~~Slate~~
- None yet.
- TBD

""" + table(("~~Ledger~~", "-", "HIGH"))
    assert [(title, priority) for title, _, priority in read(text)] == [
        ("Notebook 2.5: Notes for agents", "MEDIUM"),
        ("Slate", "LOW"),
        ("Diary", "HIGH"),
        ("Ledger", "LOW"),
    ]
    cited = parse_requests(text, Path("list.md")).found[0].paper
    assert (cited.authors, cited.year) == (["Quill et al."], 2023)


def test_what_requests_nothing():
    text = f"""### Papers Integrated
- **Notebook** (HIGH)
- **Published**: arXiv:2301.00001, January 2023

| Paper | Implementation |
|---|---|
| Notebook | Notes in a file |

```
{table(("Example", "arxiv.org/abs/2301.00002", "HIGH"))}```
<!-- https://arxiv.org/abs/2301.00003 -->
"""
    assert read(text) == []


def test_bare_links_and_ids():
    text = "# old https://arxiv.org/abs/2301.00009\n2301.00001, 2301.00002\nmath/0207249\ndoi: 10.1000/xyz\nlater\n"
    assert [entry[1] for entry in read(text, "links.txt")] == [
        "2301.00001",
        "2301.00002",
        "math/0207249",
        "https://doi.org/10.1000/xyz",
    ]
    assert [line for line, _ in warnings(text, "links.txt")] == [5]


BIBTEX = r"""@string{acl = "Proceedings of ACL"}
@ARTICLE{a, TITLE = {The {Devil} in Na{\"i}ve 100\% Notes}, author = {M{\"u}ller, J. and Bo Marsh and others},
  journal = {arXiv preprint arXiv:2301.00001}, year = 2023, month = jun}
@misc{broken, title = {Never closed,
@inproceedings{a, title = "Same Key", booktitle = acl, doi = {10.1000/x\_y}}
"""
RIS = """Provider: a database
TY  - JOUR
TI  - Notes that run
over two lines
AU  - Quill, Ada
L1  - https://example.org/a.pdf
L1  - https://arxiv.org/abs/2301.00001v3
ER  -

TY - JOUR
T1 – No End Tag
DO - 10.1000/xyz
"""


def test_bibtex_keeps_what_it_can_and_names_the_line_of_the_rest():
    assert read(BIBTEX, "a.bib") == [
        ("The Devil in Naïve 100% Notes", "2301.00001", "LOW"),
        ("Same Key", "https://doi.org/10.1000/x_y", "LOW"),
    ]
    assert parse_requests(BIBTEX, Path("a.bib")).found[0].paper.authors == ["J. Müller", "Bo Marsh et al."]
    assert [line for line, _ in warnings(BIBTEX, "a.bib")] == [4]


def test_ris_with_wrapped_lines_repeated_tags_and_no_end():
    assert read(RIS, "export.txt") == [
        ("Notes that run over two lines", "2301.00001", "LOW"),
        ("No End Tag", "https://doi.org/10.1000/xyz", "LOW"),
    ]


@pytest.mark.parametrize("separator", [",", ";", "\t"])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_csv_however_it_was_saved(tmp_path, separator, encoding):
    rows = [
        ["My papers", "", ""],
        [""],
        ["TITLE", "Publication Year", "url"],
        ['"Café, noté; ""vite"""', "2023.0", "2301.00001"],
    ]
    (tmp_path / "a.csv").write_bytes("\r\n".join(map(separator.join, rows)).encode(encoding))
    requests = read_requests(tmp_path / "a.csv")
    assert [(each.paper.title, each.paper.year, each.paper.arxiv_id) for each in requests.found] == [
        ('Café, noté; "vite"', 2023, "2301.00001")
    ]
    assert requests.warnings == []


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("Notes, Again,2301.00001,HIGH", "more cells than headings"),
        ("Notes,2301.0001,HIGH", "read it as a number"),
        ("Notes,2301.00001,soon", "not HIGH, MEDIUM or LOW"),
    ],
)
def test_a_doubtful_row_is_named(row, cause):
    [(line, message)] = warnings(f"Title,arXiv,Priority\n{row}\n", "a.csv")
    assert (line, cause in message) == (2, True)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", b"Name,When\nNotes,2023\n", "header"),
        ("a.csv", b'Title,URL\n"Notes,2301.00001\nSlate,2301.00002\n', "line 2"),
        ("a.xlsx", b"PK", "Export the list"),
        ("a.md", b"\n" + b"[" * 50_001, "line 2"),
        ("a.csv", b"Title\n" + b"a\n" * 50_000, "50,000"),
        ("a.bib", b"@misc{a}" * 50_001, "50,001 entries"),
        ("a.md", b"a" * (5 * 2**20 + 1), "limit"),
    ],
    ids=["no header", "open quote", "spreadsheet", "long line", "many rows", "many entries", "too long"],
)
def test_a_file_that_cannot_be_read_is_refused_with_the_cause(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=cause):
        read_requests(tmp_path / name)


PIECES = [*"|*[](){}\"',;\n\n-\\<>#@", "## Papers to read\n", "\n- ", "\n  - ", "http://", "arxiv.org/abs/2301.00001"]
PIECES += ["Title,URL\n", "TY  - ", "TI  - ", "UK  - ", "\nER  - ", "@misc{a,title=", table(), "word ", "HIGH", "<!--"]


@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join), st.sampled_from(["a.md", "a.txt", "a.csv"]))
def test_any_text_is_read_or_refused(text, name):
    try:
        requests = parse_requests(text, Path(name))
    except InputError:
        return
    assert all(
        (each.paper.title or each.paper.url) and 0 < each.line <= text.count("\n") + 1 for each in requests.found
    )


@needs_data
def test_real_reading_lists(cli, files):
    for name, expected in json.loads((DATA / "real/lists/EXPECTED.json").read_text()).items():
        shutil.rmtree(files.root / "docs", ignore_errors=True)
        said = cli("papers", "from-reflection", DATA / "real/lists" / name, "--json").json()
        assert len({record["arxivId"] for record in files.records() if "arxivId" in record}) == expected["arxiv_ids"], (
            name
        )
        assert expected["entries"] in (None, said["found"] + said["duplicates"]), name
        assert {record["priority"] for record in files.records()} == {"LOW"}
