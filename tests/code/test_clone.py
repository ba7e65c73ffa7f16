import shutil

import pytest

from nightdesk.code.index.clone import checkout, is_git_url, without_credentials
from nightdesk.errors import InputError, NightdeskError
from tests.code.repositories import committed, git


@pytest.fixture
def remote(tmp_path):
    return committed(committed(tmp_path / "shop", {"a.py": "one"}), {"a.py": "def two(): ..."})


def test_a_clone_is_shallow_and_is_updated_on_reuse(remote, home):
    folder = checkout(remote.as_uri(), home)
    assert folder.is_relative_to(home)
    assert git(folder, "rev-list", "--count", "HEAD") == "1"
    committed(remote, {"a.py": "three"})
    assert checkout(remote.as_uri(), home) == folder
    assert (folder / "a.py").read_text() == "three"


def test_an_earlier_clone_serves_when_the_remote_is_gone(remote, home, cli):
    checkout(remote.as_uri(), home)
    shutil.rmtree(remote)
    ran = cli("locate", "two", "--repo", remote.as_uri())
    assert "a.py:1-1" in ran.out
    assert "The earlier clone is used" in ran.err


def test_submodules_are_not_fetched(remote, home, tmp_path):
    git(remote, "submodule", "add", "-q", committed(tmp_path / "library", {"lib.py": "a"}), "library")
    git(remote, "commit", "-q", "-m", "Add a library")
    assert list((checkout(remote.as_uri(), home) / "library").iterdir()) == []


def test_a_failure_shows_no_credentials_and_leaves_none_on_disk(home, tmp_path):
    with pytest.raises(NightdeskError, match="Cannot clone file://me@") as raised:
        checkout(f"file://me:hunter2@localhost{tmp_path}/missing", home)
    assert "hunter2" not in str(raised.value)
    assert not [path for path in home.rglob("*") if path.is_file() and b"hunter2" in path.read_bytes()]


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("https://token@example.invalid/a.git", "https://example.invalid/a.git"),
        ("git+https://me:p@ss@example.invalid/a", "https://example.invalid/a"),
        ("ssh://git@example.invalid/a", "ssh://git@example.invalid/a"),
        ("git@example.invalid:a/b.git", "git@example.invalid:a/b.git"),
    ],
)
def test_urls_are_known_and_shown_without_credentials(url, shown):
    assert is_git_url(url)
    assert without_credentials(url) == shown


@pytest.mark.parametrize("text", ["../shop", "C:\\shop", "ext::true", "--upload-pack=true", "ssh://-x/a"])
def test_anything_else_is_not_handed_to_git(text, home):
    with pytest.raises(InputError, match="not a git URL"):
        checkout(text, home)
