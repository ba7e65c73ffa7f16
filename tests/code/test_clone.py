import shutil

import pytest

from nightdesk.code.corpus import CodeCorpus
from nightdesk.code.index.clone import checkout, is_git_url, without_credentials
from nightdesk.errors import InputError, NightdeskError
from tests.code.repositories import call, committed, git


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


def test_the_history_is_fetched_when_it_is_needed_and_then_kept(remote, home):
    git(remote, "tag", "v1", "HEAD~1")
    git(remote, "branch", "old", "HEAD~1")
    corpus = CodeCorpus(checkout(remote.as_uri(), home), home)
    reading = call(corpus, "git_log")
    assert (reading.searches[0].count, reading.searches[0].cut_short) == (2, False)
    assert "First tag with it: v1" in reading.passages[0].text
    assert call(corpus, "git_show", revision="old..HEAD").passages
    committed(remote, {"a.py": "three"})
    assert git(checkout(remote.as_uri(), home), "rev-list", "--count", "HEAD") == "3"


@pytest.mark.parametrize("view", ["tree/fix/tax/lib", "-/blob/fix/tax/lib/tax.py?plain=1#L3", "tree/{commit}/lib/"])
def test_a_link_from_a_browser_gives_that_folder_of_that_revision(remote, home, view):
    git(remote, "checkout", "-q", "-b", "fix/tax")
    commit = git(committed(remote, {"lib/tax.py": "a"}), "rev-parse", "HEAD")
    git(remote, "checkout", "-q", "-")
    folder = checkout(f"{remote.as_uri()}/{view.format(commit=commit)}", home)
    assert [path.name for path in folder.iterdir()] == ["tax.py"]


@pytest.mark.parametrize(("view", "message"), [("tree/gone/lib", "no branch or tag gone"), ("tree/v1/..", "leads to")])
def test_a_link_that_leads_nowhere_is_refused(remote, home, view, message):
    git(remote, "tag", "v1")
    with pytest.raises(InputError, match=message):
        checkout(f"{remote.as_uri()}/{view}", home)


def test_submodules_on_the_same_host_are_read_and_others_are_named(remote, home, tmp_path, cli):
    library = committed(tmp_path / "library", {"lib.py": "def weigh(): ..."})
    for name, url in {"near": "../library", "far": "ext::far", "lost": "../lost"}.items():
        git(remote, "submodule", "add", "-q", library, name)
        git(remote, "config", "-f", ".gitmodules", f"submodule.{name}.url", url)
    git(remote, "commit", "-qam", "Add libraries")
    ran = cli("locate", "weigh", "--repo", remote.as_uri())
    assert "near/lib.py" in ran.out
    assert "far/ was not read: it is a submodule" in ran.err
    assert "Cannot fetch the submodule lost" in ran.err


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
