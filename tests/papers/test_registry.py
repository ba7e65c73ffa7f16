import errno
import json
import os
import re
import shutil
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nightdesk.papers.registry.commits import commit_files
from nightdesk.papers.registry.file import read_registry, update_record
from nightdesk.papers.registry.marks import mark_source
from nightdesk.papers.registry.task_file import close_task
from nightdesk.storage.jsonl import JsonLines
from tests.papers.samples import table
from tests.support.shared_data import DATA, needs_data

NOTEBOOK = ("Notebook: Notes for Agents", "arxiv.org/abs/2301.00001", "HIGH")
SLATE = ("Slate", "(need to find)", "LOW")
RECORD = b'{"id": "x", "title": "Caf\xc3\xa9", "status": "pending", "theirs": [1.50]}'


def test_an_import_registers_papers_opens_tasks_and_can_be_repeated(cli, files):
    theirs = b'{ "id": "bd-1",  "title": "Theirs" }\r\n'
    files.write(files.task_file, theirs)
    document = files.ask_for(NOTEBOOK, SLATE, ("", "https://arxiv.org/pdf/2301.00001v2", "LOW"))
    assert (
        "Found 2 papers: 2 new, 0 already known. Merged 1 duplicate" in cli("papers", "from-reflection", document).out
    )
    record, task = files.records()[0], files.tasks()[1]
    assert record["id"] == "paper-notebook-notes-for-agents-2023"
    assert (record["priority"], record["status"], record["sourceDoc"]) == (
        "HIGH",
        "pending",
        "docs/research/analysis/wanted.md",
    )
    assert None not in record.values()
    assert re.fullmatch("oa-[0-9a-f]{6}", record["taskId"])
    assert (task["id"], task["title"], task["priority"], task["status"]) == (
        record["taskId"],
        f"Research: {NOTEBOOK[0]}",
        1,
        "open",
    )
    assert files.task_file.read_bytes().startswith(theirs)
    before = files.snapshot()
    assert cli("papers", "from-reflection", document, "--json").json()["known"] == 2
    assert files.snapshot() == before


def test_a_dry_run_calls_any_models_writer_the_model_writer(cli, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "sk-ant-never-used")
    assert "with the model writer" in cli("papers", "auto", "--dry-run").out


def test_a_long_list_opens_no_tasks_and_namesakes_get_their_own_ids(cli, files):
    path = files.write("list.md", "".join(f"- [One Title](https://arxiv.org/abs/2301.{n:05})\n" for n in range(51)))
    cli("papers", "from-reflection", path, "--priority", "medium")
    assert [record["id"] for record in files.records()][:2] == ["paper-one-title", "paper-one-title-2"]
    assert len({record["id"] for record in files.records()}) == 51
    assert {record["priority"] for record in files.records()} == {"MEDIUM"}
    assert files.tasks() == []


def test_a_crash_between_tasks_and_registry_doubles_no_task(cli, files):
    cli("papers", "from-reflection", files.ask_for(NOTEBOOK))
    files.registry.unlink()
    cli("papers", "from-reflection", files.ask_for(NOTEBOOK))
    assert [task["id"] for task in files.tasks()] == [files.records()[0]["taskId"]]


def test_a_link_added_to_the_document_revives_a_failed_paper(cli, files):
    cli("papers", "from-reflection", files.ask_for(SLATE))
    files.rewrite(files.registry, status="failed", error="Not found")
    cli("papers", "from-reflection", files.ask_for(("Slate", "arxiv.org/abs/2301.00002", "LOW")))
    [record] = files.records()
    assert (record["status"], record["urls"], "error" in record) == (
        "pending",
        ["https://arxiv.org/abs/2301.00002"],
        False,
    )


def test_a_torn_last_line_is_kept_and_reported_and_harms_no_other(cli, files):
    torn = RECORD + b'\n{"id": "y", "title": "Caf\xc3'
    files.write(files.registry, torn)
    files.write(files.task_file, b'{"id": "bd-1", "tit')
    ran = cli("papers", "from-reflection", files.ask_for(NOTEBOOK))
    assert "papers.jsonl, line 2" in ran.err
    assert "tasks.jsonl, line 1" in ran.err
    assert files.registry.read_bytes().startswith(torn + b"\n{")
    assert [record["title"] for record in cli("papers", "list", "--json").json()] == ["Café", NOTEBOOK[0]]


def test_a_full_disk_leaves_every_record(cli, files, monkeypatch):
    cli("papers", "from-reflection", files.ask_for(NOTEBOOK))
    document = files.ask_for(SLATE)
    before = files.snapshot()

    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    ran = cli("papers", "from-reflection", document)
    assert (ran.code, "No space left" in ran.err) == (1, True)
    assert files.snapshot() == before


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_an_update_keeps_the_encoding_and_the_keys_of_others(project, files, encoding):
    other = '{"ID":"y","Title":"T","Status":"Complete","priority":"high","year":"2020","urls":"a.org/1","error":null}'
    files.write(files.registry, f"{RECORD.decode()}\r\n{other}\r\n".encode(encoding))
    first, second = read_registry(project).records
    assert (second.status, second.priority, second.year, second.urls) == ("complete", "HIGH", 2020, ["a.org/1"])
    update_record(project, first, status="failed")
    changed, kept, _ = files.registry.read_bytes().decode(encoding).split("\r\n")
    assert kept == other
    assert json.loads(changed).items() >= {"title": "Café", "status": "failed", "theirs": [1.5]}.items()


@pytest.mark.parametrize("indent", [None, 2])
def test_a_registry_saved_as_one_json_document_is_refused(cli, files, indent):
    files.write(files.registry, json.dumps([json.loads(RECORD)], indent=indent))
    ran = cli("papers", "status")
    assert (ran.code, "one object a line" in ran.err) == (2, True)


def test_an_import_that_would_pass_the_limit_changes_nothing(cli, files, monkeypatch):
    monkeypatch.setattr("nightdesk.storage.jsonl.MAX_LINES", 2)
    files.write(files.registry, RECORD)
    ran = cli("papers", "from-reflection", files.ask_for(NOTEBOOK, SLATE))
    assert (ran.code, "at most 2 lines" in ran.err, files.registry.read_bytes()) == (2, True, RECORD)


LINES = st.lists(
    st.sampled_from([RECORD, b"", b" x", b'{"a":', b"-\xff"]).flatmap(
        lambda line: st.sampled_from([line + b"\n", line + b"\r\n"])
    )
)


@given(LINES, st.text())
def test_changing_one_line_changes_no_other_byte(before, title):
    lines = JsonLines(b"".join([*before, RECORD + b"\n", *before]), "a file")
    assert bytes(lines) == b"".join([*before, RECORD + b"\n", *before])
    [line] = [line for line in lines if line.number == len(before) + 1]
    lines.replace(line, {"title": title})
    assert bytes(lines) == b"".join([*before, line.raw, *before])
    assert (line.read(), len(line.raw.decode().splitlines())) == ({"title": title}, 1)


def test_closing_a_task_is_safe_to_repeat(cli, project, files):
    cli("papers", "from-reflection", files.ask_for(NOTEBOOK, SLATE))
    for _ in range(2):
        close_task(project, files.tasks()[0]["id"], "a.md", "abc")
    closed, other = files.tasks()
    assert (closed["status"], closed["closeReason"], closed["commits"]) == (
        "closed",
        "Summary created at a.md",
        ["abc"],
    )
    assert other["status"] == "open"


def test_status_and_list_filter_and_import_nothing_heavy(cli, files):
    cli("papers", "from-reflection", files.ask_for(NOTEBOOK, SLATE))
    assert cli("papers", "status", "--json").json().items() >= {"total": 2, "pending": 2, "failed": 0}.items()
    for filters in (["--priority", "low"], ["SLATE", "--status", "pending"]):
        assert [record["title"] for record in cli("papers", "list", "--json", *filters).json()] == ["Slate"]
    for command in ("status", "list"):
        run = [sys.executable, "-X", "importtime", "-m", "nightdesk", "-C", files.root, "papers", command]
        imported = subprocess.run(run, capture_output=True, text=True, check=True).stderr
        assert not re.search(r"\| +(prefect|sqlalchemy|httpx|markdown_it)\b", imported)


@pytest.mark.parametrize("name", ["out.bib", "out.ris", "out.csv"])
def test_an_export_reads_back_the_same(cli, files, name):
    title = "=1+1 & {Naïve} 100% \\input_x ~ ER - #1"
    record = {"id": "x", "title": title, "authors": "Ada Quill, Bo Marsh", "year": 2023, "status": "pending"}
    files.write(files.registry, json.dumps(record | {"urls": ["https://arxiv.org/abs/2301.00010"]}))
    cli("papers", "export", "-o", name)
    assert not re.search(r'(^|,)"?=', (files.root / name).read_text(encoding="utf-8-sig"), re.MULTILINE)
    files.registry.unlink()
    cli("papers", "from-reflection", name)
    assert (
        files.records()[0].items()
        >= {"title": title, "authors": "Ada Quill, Bo Marsh", "year": 2023, "arxivId": "2301.00010"}.items()
    )


@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp1252"])
def test_a_finished_paper_is_marked_once_and_still_known(cli, project, files, encoding):
    text = f"## Papers to read\n- **Notebook** (HIGH) - café\n- Slate\n\n{table(NOTEBOOK)}".replace("\n", "\r\n")
    document = files.write("docs/a.md", text.encode(encoding))
    cli("papers", "from-reflection", document)
    record = update_record(project, read_registry(project).records[0], summary_path="docs/s/n.md")
    for _ in range(2):
        mark_source(project, record)
    mark = f" {'✓' if encoding != 'cp1252' else '&check;'} [summary](s/n.md)"
    assert document.read_bytes() == text.replace("café", f"café{mark}").replace("HIGH |", f"HIGH{mark} |").encode(
        encoding
    )
    assert cli("papers", "from-reflection", document, "--json").json().items() >= {"new": 0, "warnings": []}.items()


@pytest.mark.parametrize("history", [False, True])
def test_a_commit_holds_our_files_only_also_with_index_version_4(project, files, history):
    files.start_git()
    if history:
        files.git("commit", "--allow-empty", "-m", "First")
    files.git("add", files.write("staged.txt", "half done"))
    files.git("update-index", "--index-version", "4")
    ours = [files.write("s/记忆 [1].md", "summary")]
    commit = commit_files(project, ours, "Add it")
    assert files.git("show", "--name-only", "-z", "--format=", commit) == "s/记忆 [1].md\0"
    assert files.git("status", "--porcelain") == "A  staged.txt\n"
    assert commit_files(project, ours, "Add it") == commit


def test_a_commit_that_git_refuses_leaves_the_index_as_it_was(project, files, caplog):
    files.start_git()
    files.write(".git/hooks/pre-commit", "#!/bin/sh\necho not today >&2; exit 1").chmod(0o755)
    assert commit_files(project, [files.write("a.md", "summary")], "Add it") is None
    assert "not today" in caplog.text
    assert files.git("status", "--porcelain") == "?? a.md\n"


@needs_data
def test_a_real_project_opens_and_keeps_its_bytes(cli, files):
    shutil.copytree(DATA / "real/openagents", files.root, dirs_exist_ok=True, copy_function=shutil.copyfile)
    before = files.snapshot()
    assert cli("papers", "status", "--json").json().items() >= {"total": 10, "complete": 7, "pending": 3}.items()
    for document in (files.root / "docs/research/analysis").iterdir():
        assert cli("papers", "from-reflection", document, "--json").json()["new"] == 0
    assert files.snapshot() == before
    files.registry.unlink()
    said = cli("papers", "from-reflection", "docs/research/analysis/related-work-reflection.md", "--json").json()
    assert [record["priority"] for record in files.records()] == 4 * ["HIGH"] + 3 * ["MEDIUM"]
    assert len(said["warnings"]) == 2
    assert files.task_file.read_bytes().startswith(before[files.task_file])


def test_an_export_replaces_its_own_file_but_not_one_that_the_user_wrote(cli, files):
    files.write(files.registry, '{"id": "a", "title": "Notes", "status": "pending"}\n')
    mine = files.write("refs.bib", "@misc{mine, title={Mine}}\n")
    refused = cli("papers", "export", "-o", "refs.bib")
    assert (refused.code, "--force" in refused.err, "Mine" in mine.read_text()) == (2, True, True)
    assert cli("papers", "export", "-o", "refs.bib", "--force").code == 0
    assert cli("papers", "export", "-o", "refs.bib", "volcano").code == 0
