import codecs
import os

import pytest

from nightdesk.code.index.contents import MAX_FILE_BYTES
from nightdesk.code.index.repository import Repository
from nightdesk.errors import InputError
from tests.code.repositories import committed, git, write

NEVER_LISTED = [
    *(".env", ".env.local", "deploy/PROD.ENV", "server.key", "id_rsa", ".npmrc", "secrets.yaml", "logo.png"),
    *("agents/sessions/s/spec.md", ".nightdesk/previous/x", "reports/queue.md", "reports/meta/daily_spend.json"),
    *("docs/answer.md", "docs/answer.evidence.json", "docs/answer.trace.json"),
]


@pytest.mark.parametrize("make", [write, committed])
def test_secrets_binaries_and_our_own_output_are_never_listed(root, make):
    allowed = ["docs/guide.md", "env.py", "keys.py", "reports/sales.py", "secrets.py"]
    repository = Repository(make(root, dict.fromkeys(NEVER_LISTED + allowed, "text")))
    assert repository.files() == allowed
    assert [path for path in NEVER_LISTED if repository.read(path)] == []


def test_git_view_is_tracked_files_and_untracked_ones_that_are_not_ignored(root):
    committed(root, {".gitignore": "*.log\n", "kept.log": "a", "gone.py": "a", "naïve name.py": "a"})
    write(root, {"new.py": "a", "new.log": "a", "node_modules/x/index.js": "a"})
    (root / "gone.py").unlink()
    repository = Repository(root)
    assert repository.files() == [".gitignore", "kept.log", "naïve name.py", "new.py"]
    assert repository.commit == git(root, "rev-parse", "HEAD")


def test_a_plain_folder_skips_environments_and_what_it_ignores(root):
    write(root, {"a.py": "a", "py311/pyvenv.cfg": "a", "py311/lib/b.py": "a", "node_modules/c.js": "a"})
    write(root, {".gitignore": "out/\n*.log\n!\n", "out/d.py": "a", "sub/.gitignore": "!e.log\n", "sub/e.log": "a"})
    assert Repository(root).files() == [".gitignore", "a.py", "sub/.gitignore", "sub/e.log"]


def test_the_home_is_left_out_when_it_lies_inside(root):
    write(root, {"a.py": "a", "state/server/password": "hunter2"})
    assert Repository(root, root / "state").files() == ["a.py"]


def test_git_index_version_4(root):
    git(committed(root, {".gitignore": "*.py", "a.py": "a"}), "update-index", "--index-version", "4")
    assert "a.py" in Repository(root).files()


def test_a_repository_with_no_commits(root):
    git(write(root, {"a.py": "a"}), "init", "-q")
    assert (Repository(root).files(), Repository(root).commit) == (["a.py"], None)


def test_git_is_not_installed(root, monkeypatch):
    committed(root, {"a.py": "a"})
    monkeypatch.setenv("PATH", "")
    assert (Repository(root).files(), Repository(root).commit) == (["a.py"], None)


def test_a_worktree(root, tmp_path):
    git(committed(root, {"a.py": "a"}), "worktree", "add", "-q", tmp_path / "other")
    repository = Repository(tmp_path / "other")
    assert (repository.files(), repository.commit) == (["a.py"], git(root, "rev-parse", "HEAD"))


def test_submodules_are_read_through_their_own_git(root, tmp_path):
    library = committed(tmp_path / "library", {"lib.py": "a", ".gitignore": "*.log"})
    git(committed(root, {"a.py": "a"}), "submodule", "add", "-q", library, "library")
    write(root, {"library/build.log": "a"})
    assert Repository(root).files() == [".gitmodules", "a.py", "library/.gitignore", "library/lib.py"]
    git(root, "submodule", "deinit", "-q", "-f", "library")
    assert Repository(root).files() == [".gitmodules", "a.py"]
    assert Repository(root).left_out() == {"library/": "it is a submodule that is not checked out"}


@pytest.mark.parametrize(
    ("remote", "link"),
    [
        ("git@github.com:me/shop.git", "https://github.com/me/shop/blob/{}/lib/a%20b.py#L{{start}}-L{{end}}"),
        ("https://me:pw@gitlab.com/a/b/shop", "https://gitlab.com/a/b/shop/-/blob/{}/lib/a%20b.py#L{{start}}-{{end}}"),
    ],
)
def test_a_file_has_a_permalink_if_it_is_pushed_and_unchanged(root, remote, link):
    git(committed(root, {"lib/a b.py": "a", "lib/edited.py": "a"}), "remote", "add", "origin", remote)
    assert Repository(root / "lib").permalink("a b.py") is None
    git(root, "update-ref", "refs/remotes/origin/main", "HEAD")
    write(root, {"lib/edited.py": "b"})
    repository = Repository(root / "lib")
    assert repository.permalink("a b.py") == link.format(repository.commit)
    assert repository.permalink("edited.py") is None


def test_a_folder_that_its_enclosing_repository_ignores_is_a_plain_one(root):
    write(committed(root, {".gitignore": "deps/"}), {"deps/flask/app.py": "a"})
    repository = Repository(root / "deps" / "flask")
    assert (repository.files(), repository.commit) == (["app.py"], None)


def test_links_reach_only_what_may_be_read(root, tmp_path):
    outside = write(tmp_path / "outside", {"a.py": "private"})
    committed(root, {"real.py": "public", ".env": "private", "moved/a.py": "public"})
    (root / "moved" / "a.py").unlink()
    (root / "moved").rmdir()
    links = {"out.py": outside / "a.py", "moved": outside, "env.txt": ".env", "alias.py": "real.py", "loop": "loop"}
    for name, target in links.items():
        (root / name).symlink_to(target)
    repository = Repository(root)
    assert repository.files() == ["real.py"]
    assert [repository.read(path) for path in ("out.py", "moved/a.py", "env.txt", "loop")] == [None] * 4
    assert repository.read("alias.py") == "public"


@pytest.mark.parametrize(
    "data",
    [
        "# café\r\nx = 1\r\n".encode("latin-1"),
        "# café\rx = 1\r".encode("utf-8-sig"),
        codecs.BOM_UTF16_LE + "# café\r\nx = 1\r\n".encode("utf-16-le"),
    ],
)
def test_source_reads_the_same_however_it_was_saved(root, data):
    assert Repository(write(root, {"a.py": data})).read("a.py") == "# café\nx = 1\n"


def test_contents_that_are_not_read(root):
    key = '{"private_key": "-----BEGIN PRIVATE KEY-----\\n' + "A" * 64 + '"}'
    write(root, {"blob": b"\x7fELF\0\0", "account.json": key, "huge.txt": b"a" * (MAX_FILE_BYTES + 1)})
    os.mkfifo(root / "pipe")
    assert [Repository(root).read(path) for path in ("blob", "account.json", "huge.txt", "pipe")] == [None] * 4


def test_a_key_of_ours_pasted_into_source_is_not_passed_on(root, monkeypatch):
    monkeypatch.setenv("TAVILY_API_KEY", "a-pasted-key")
    assert Repository(write(root, {"a.py": "KEY = 'a-pasted-key'"})).read("a.py") == "KEY = '[key removed]'"


def test_a_missing_folder_is_named(root):
    with pytest.raises(InputError, match="nowhere is not a folder"):
        Repository(root / "nowhere").files()
