import json
import os
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nightdesk.library.find import embeddings, search
from nightdesk.library.find import index as search_index
from nightdesk.library.find.search import find
from nightdesk.papers.fulltext import held
from nightdesk.papers.fulltext.from_html import paper_from_html
from tests.papers.fulltext.papers import LANTERN, TITLE, as_html, as_pdf

FILES = {
    "reports/locks.md": "# File locks\n\nHi.\n\n## Writers\n\nSQLite lets one [writer](a) hold the lock at a time.\n",
    "reports/queue.md": '- [ ] --quick "SQLite writer questions"\n',
    "reports/cjk.md": "# 缓存\n\n分布式缓存的淘汰策略。\n",
    "agents/sessions/s1/research/r1/report.md": "# Routing\n\nThe router uses chain-of-thought prompts in C++.\n",
    "docs/research/paper-summaries/cars-summary.md": "# Cars\n\nAn automobile needs fuel.\n",
}


def write(root, files):
    for name, content in files.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        os.utime(path, (1e9, 1e9))  # long settled


@pytest.fixture(autouse=True)
def library(root):
    write(root, FILES)


@pytest.mark.parametrize("heading", ["Methodology", "Research Methodology"])
def test_our_reports_methodology_is_not_searched(project, root, heading):
    write(root, {"reports/a.md": f"# A\n\nYes.\n\n## {heading}\n\nOne subagent.\n", "reports/a.evidence.json": "{}"})
    assert find(project, "subagent", embeddings=False).hits == []


@pytest.fixture
def embedded(monkeypatch):
    """An embedder that knows one pair of synonyms. It lists the texts that it was given."""
    texts = []

    def embed(text):
        texts.append(text)
        return np.array([1, 0] if "automobile" in text or "vehicle" in text else [0, 1], dtype=np.float32)

    monkeypatch.setattr(search, "load_embedder", lambda home, retry: embed)
    return texts


def paths(project, text, **options):
    return [hit.path for hit in find(project, text, **{"embeddings": False} | options).hits]


def test_a_hit_gives_its_place_and_the_sentence_that_matched(cli):
    ran = cli("find", "sqlite", "writers", "--keywords")
    assert ran.out.split("\n") == [
        "File locks (report)",
        "  reports/locks.md:5, §Writers",
        "  SQLite lets one writer hold the lock at a time.",
        "",
    ]
    [hit] = cli("find", "fuel", "--keywords", "--json").json()["hits"]
    assert (hit["kind"], hit["title"], hit["line"], hit["library"]) == ("summary", "Cars", 1, None)


@pytest.mark.parametrize(("text", "name"), [("chain-of-thought", "report"), ("c++", "report"), ("淘汰策略", "cjk")])
def test_punctuation_and_any_script_are_searched_as_text(project, text, name):
    [path] = paths(project, text)
    assert path.endswith(f"/{name}.md")


@given(text=st.text(max_size=30) | st.sampled_from(['"', "a AND", "NEAR(", "title:x", "*", "x^"]))
def test_no_text_is_a_query_error(project, text):
    assert find(project, text, embeddings=False).searched == 4


def test_papers_are_found_by_their_full_text_and_come_once(project, root):
    held.keep(project, paper_from_html(as_html()).model_copy(update={"origin": LANTERN.url}))
    records = [
        {"id": "a", "title": "Lamp", "publishedTitle": TITLE, "status": "complete", "urls": [LANTERN.url]},
        {"Id": "b", "Title": "Heron", "Status": "Pending", "url": "https://example.org/h"},
    ]
    write(root, {"docs/research/papers.jsonl": "\n".join([*map(json.dumps, records), "{torn"])})
    [hit] = find(project, "distributed caches future", embeddings=False).hits
    assert (hit.kind, hit.path, hit.section) == ("paper", LANTERN.url, "4 Limitations")
    assert paths(project, "Lantern") == [LANTERN.url]
    assert paths(project, "Heron") == ["https://example.org/h"]
    assert paths(project, "Heron", kinds=["report"]) == []


def test_a_file_that_cannot_be_read_is_named_and_the_rest_are_searched(cli, root):
    write(root, {"docs/research/good.pdf": as_pdf(), "docs/research/bad.pdf": b"%PDF-1.4", "reports/nul.md": b"\0"})
    ran = cli("find", "unequal size", "--keywords", "--json")
    assert [(hit["path"], hit["page"]) for hit in ran.json()["hits"]] == [("docs/research/good.pdf", 2)]
    assert "bad.pdf is corrupt" in ran.err
    assert "nul.md holds NUL bytes" in ran.err


def test_only_what_changed_is_read_and_embedded_again(project, root, embedded, monkeypatch):
    find(project, "lock")
    read, entries_of = [], search_index.entries_of
    monkeypatch.setattr(search_index, "entries_of", lambda source: read.append(source.path.name) or entries_of(source))
    embedded.clear()
    write(root, {"reports/locks.md": FILES["reports/locks.md"].replace("SQLite", "DuckDB")})
    (root / "reports" / "cjk.md").unlink()
    assert paths(project, "DuckDB", embeddings=True)[0] == "reports/locks.md"
    assert read == ["locks.md"]
    assert ["DuckDB" in text for text in embedded] == [True, True]  # the changed passage, and the query
    assert paths(project, "SQLite") == paths(project, "缓存") == []


def test_embeddings_find_what_shares_no_word(project, embedded):
    assert paths(project, "vehicle") == []
    assert paths(project, "vehicle", embeddings=True) == ["docs/research/paper-summaries/cars-summary.md"]


def test_a_large_library_is_embedded_over_several_searches(project, root, embedded, monkeypatch):
    monkeypatch.setattr(search, "EMBED_SECONDS", 0)
    write(root, {f"reports/note{n}.md": f"Note number {n}." for n in range(40)})
    found = find(project, "fuel")
    assert found.hits[0].title == "Cars"
    assert "can be found only by keywords so far" in found.notes[0]
    assert find(project, "fuel", reindex=True).notes == []


def test_without_the_model_it_searches_by_keywords_and_does_not_retry_every_time(cli, monkeypatch):
    attempts = []

    def offline(*arguments, **options):
        attempts.append(arguments)
        raise OSError("no network")

    monkeypatch.setattr("huggingface_hub.hf_hub_download", offline)
    for _ in range(2):
        ran = cli("find", "fuel", "--json")
        assert (ran.code, len(ran.json()["hits"]), ran.json()["embeddings"]) == (0, 1, False)
        assert "Searched by keywords only. Xenova/all-MiniLM-L6-v2 could not be downloaded" in ran.err
    assert len(attempts) == 1


def test_a_damaged_model_or_a_missing_extra_is_a_note(project, home, monkeypatch):
    write(embeddings.model_folder(home), dict.fromkeys(embeddings.FILES, "torn"))
    assert "cannot be loaded" in find(project, "fuel").notes[0]
    monkeypatch.setattr(embeddings, "find_spec", lambda name: None)
    assert "install nightdesk[embeddings]" in find(project, "fuel").notes[0]


def test_another_library_is_searched_and_left_untouched(cli, root, tmp_path):
    other = tmp_path / "other"
    write(other, {"nightdesk.yaml": "summary_output_dir: notes", "notes/tides.md": "# Tides\n\nThe moon pulls."})
    write(root, {"nightdesk.yaml": "libraries: [../other, ../gone]"})
    before = {path: path.stat().st_mtime_ns for path in (other, *other.rglob("*"))}
    ran = cli("find", "moon", "--keywords", "--json")
    [hit] = ran.json()["hits"]
    assert (hit["path"], hit["library"]) == (str(other / "notes" / "tides.md"), str(other))
    assert "gone does not exist" in ran.err
    assert {path: path.stat().st_mtime_ns for path in (other, *other.rglob("*"))} == before


def test_a_link_out_of_the_project_is_not_followed(project, root, tmp_path):
    (tmp_path / "private.txt").write_text("The password is swordfish.")
    (root / "reports" / "link.md").symlink_to(tmp_path / "private.txt")
    assert paths(project, "swordfish") == []


def test_a_damaged_index_is_built_again(project):
    (project.state_dir() / search_index.FILE_NAME).write_bytes(b"not a database" * 100)
    assert paths(project, "router") == ["agents/sessions/s1/research/r1/report.md"]


def test_it_never_imports_prefect(root):
    script = "import sys; from nightdesk.cli.main import main; main(sys.argv[1:], standalone_mode=False)"
    command = [sys.executable, "-c", f"{script}; assert 'prefect' not in sys.modules", "-C", root, "find", "fuel"]
    assert (
        "Cars (summary)" in subprocess.run([*command, "--keywords"], capture_output=True, text=True, check=True).stdout
    )


@pytest.mark.parametrize(
    ("question", "text"),
    [
        ("Wie lange dauern die Lieferungen?", "Eine Lieferung braucht zwei Tage."),
        ("Где посылки?", "Посылка лежит на почте."),
        ("请问退款需要多长时间？", "退款在三天内到账。"),
    ],
)
def test_a_whole_question_in_another_language_finds_other_forms_of_its_words(project, root, question, text):
    write(
        root, {"reports/right.md": f"# A\n\n{text}\n", "reports/wrong.md": "# B\n\nWie die Zeit vergeht. Где? 需要\n"}
    )
    assert [hit.path for hit in find(project, question, embeddings=False).hits] == ["reports/right.md"]
