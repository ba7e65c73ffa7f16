import os
import tempfile
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nightdesk.errors import InputError
from nightdesk.storage.outputs import EditedFile, may_replace, write_output
from nightdesk.text import digest


@pytest.fixture
def path(project):
    return project.root / "out" / "survey.md"


def kept(project):
    return {file.read_bytes() for file in project.root.glob(".nightdesk/replaced/*")}


def test_what_we_wrote_is_replaced(project, path):
    for text in ("first\n", "second\n", "", "third\n"):
        assert may_replace(project, path)
        write_output(project, path, text)
        assert path.read_text() == text
    assert kept(project) == set()
    assert len(list(project.root.glob(".nightdesk/written/*"))) == 1


def test_an_edited_file_is_refused_with_its_name_and_the_fix(project, path):
    write_output(project, path, "first\n")
    path.write_text("first\nMy notes.\n")
    assert not may_replace(project, path)
    with pytest.raises(EditedFile, match=r"^out/survey\.md was edited.*--force"):
        write_output(project, path, "second\n")
    assert path.read_text() == "first\nMy notes.\n"


def test_a_hand_written_file_outside_the_project_is_refused(project, tmp_path):
    (tmp_path / "refs.bib").write_text("@book{mine}")
    with pytest.raises(EditedFile):
        write_output(project, tmp_path / "refs.bib", "@article{ours}")


def test_a_folder_is_refused_even_with_force(project):
    assert not may_replace(project, project.root, force=True)
    with pytest.raises(InputError, match="is a folder"):
        write_output(project, project.root, "text", force=True)


def test_a_bom_and_crlf_are_no_edit(project, path):
    write_output(project, path, "one\ntwo\n")
    path.write_bytes(b"\xef\xbb\xbfone\r\ntwo\r\n")
    assert may_replace(project, path)


def test_a_hash_that_the_caller_kept_stands_in_for_our_note(project):
    path = project.root / "cloned.md"
    path.write_bytes("café\r\n".encode())
    assert not may_replace(project, path)
    assert not may_replace(project, path, written_hash=digest("other\n"))
    assert may_replace(project, path, written_hash=digest("café\n"))


def test_an_edit_that_is_saved_during_the_write_survives(project, path, monkeypatch):
    write_output(project, path, "first\n")
    monkeypatch.setattr(os, "fsync", lambda _: path.write_text("typed just now\n"))
    with pytest.raises(EditedFile):
        write_output(project, path, "second\n")
    assert path.read_text() == "typed just now\n"


@given(st.lists(st.sampled_from(["edit", "write", "force"]), max_size=8))
def test_no_sequence_of_runs_loses_an_edit(project, tmp_path, events):
    project = replace(project, root=Path(tempfile.mkdtemp(dir=tmp_path)))
    path, notes = project.root / "survey.md", []
    for number, event in enumerate(events):
        if event == "edit":
            notes.append(f"note {number}\n".encode())
            with path.open("ab") as file:
                file.write(notes[-1])
        elif may_replace(project, path, force=event == "force"):
            write_output(project, path, f"report {number}\n", force=event == "force")
        else:
            with pytest.raises(EditedFile):
                write_output(project, path, f"report {number}\n")
        assert all(note in b"".join([path.read_bytes(), *kept(project)]) for note in notes)
