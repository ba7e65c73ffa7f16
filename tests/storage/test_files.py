from pathlib import Path

import pytest

from nightdesk.errors import SetupError
from nightdesk.storage import files


def hold_open(monkeypatch, times):
    """As on Windows, replacing a file fails while another program has it open."""
    replace, refusals = Path.replace, iter(range(times))

    def refusing(staged, path):
        if next(refusals, None) is not None:
            raise PermissionError(13, "Access is denied")
        return replace(staged, path)

    monkeypatch.setattr(Path, "replace", refusing)


def test_a_file_that_is_held_open_for_a_moment_is_still_replaced(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "_REPLACE_SECONDS", 60)
    hold_open(monkeypatch, 2)
    files.write_file(tmp_path / "a.md", "new")
    assert (tmp_path / "a.md").read_text() == "new"


def test_a_file_that_stays_open_is_named_with_the_fix(tmp_path, monkeypatch):
    hold_open(monkeypatch, 1000)
    with pytest.raises(SetupError, match=r"a\.md.*close any program that has it open"):
        files.write_file(tmp_path / "a.md", "new")
