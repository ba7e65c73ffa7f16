import asyncio

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nightdesk.code.corpus import CodeCorpus
from nightdesk.code.history.changes import Change, change_named
from nightdesk.code.history.diffs import FileDiff
from nightdesk.code.recheck import commit_text, search_again
from nightdesk.errors import InputError
from nightdesk.evidence.checks import check_claim
from nightdesk.evidence.claims import Claim
from nightdesk.evidence.quotes import cite
from nightdesk.text import digest
from tests.code.repositories import LIMITS, call, committed, git, with_history, write

SECRET = "hunter2"


@pytest.fixture
def opened(root, home):
    """The repository as a new run would find it."""
    with_history(root)
    return lambda folder=root: CodeCorpus(folder, home)


def subjects(reading):
    return [match.split(" ", 2)[2] for match in reading.searches[0].matches]


def everything_in(reading):
    return reading.model_dump_json()


def test_a_search_of_the_changes_gives_the_first_commit_with_its_reason_and_hunk(opened):
    reading = call(opened(), "git_search", text="MAX_RETRIES")
    assert subjects(reading) == ["Allow five retries", "Limit retries"]
    message, hunk = reading.passages[:2]
    assert "A dead server kept the till waiting for ever." in message.text
    assert "First tag with it: v1.0" in message.text
    assert (hunk.locator.section, "+MAX_RETRIES = 3" in hunk.text) == ("limits.py", True)


def test_a_statement_that_cites_only_a_diff_may_give_its_commits_date(opened, root):
    *_, hunk = call(opened(), "git_show", revision="v1.0").passages
    evidence, date = cite(hunk), git(root, "log", "-1", "--format=%as", "v1.0")

    def fault(text):
        return check_claim(Claim(text=text, cites=[evidence.id]), {evidence.id: evidence}, lambda _: hunk.text)

    assert fault(f"The limit came on {date}.") is None
    assert "the date" in fault("The limit came on 2001-02-03.")


def test_a_commit_says_when_it_was_written_committed_and_released(opened, root, monkeypatch):
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2031-02-03T12:00Z")
    git(root, "commit", "--allow-empty", "-m", "Late", "--date=2030-01-02T12:00Z")
    untagged = call(opened(), "git_show", revision="HEAD").passages[0].text
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2032-03-04T12:00Z")
    git(root, "tag", "-m", "Two", "v2.0")
    late, earlier = (call(opened(), "git_show", revision=each).passages[0].text for each in ("HEAD", "v1.0"))
    assert late == f"First tag with it: v2.0, of 2032-03-04\n{untagged}"  # so a quote of the whole still stands
    assert "Date: 2030-01-02\nAuthor: Test\nCommitted: 2031-02-03\n" in late
    assert "Committed" not in earlier


def test_messages_can_be_searched_and_text_is_never_a_pattern(opened):
    assert subjects(call(opened(), "git_search", text="DEAD SERVER", where="messages")) == ["Limit retries"]
    assert subjects(call(opened(), "git_search", text="retry(tries):")) == ["Limit retries"]
    assert subjects(call(opened(), "git_search", text="MAX.RETRIES")) == []


def test_the_history_of_some_lines_allows_for_uncommitted_edits(opened, root):
    write(root, {"limits.py": "import os\n\n" + (root / "limits.py").read_text()})
    assert subjects(call(opened(), "git_log", path="limits.py", start=6, end=7)) == ["Limit retries"]
    assert "lines 1: " in call(opened(), "git_blame", path="limits.py", start=3, end=7).note
    with pytest.raises(InputError, match="are in no commit"):
        call(opened(), "git_blame", path="limits.py", start=1, end=1)


def test_a_search_of_the_history_is_run_again_where_its_lines_have_gone(opened, root):
    (search,) = call(opened(), "git_log", path="limits.py", start=4, end=5).searches
    assert search.pattern == "git log -L4,5:limits.py"
    committed(root, {"limits.py": "import os\n\n" + (root / "limits.py").read_text()}, "Import")
    assert search_again(opened().repository, search).matches == search.matches
    committed(root, {"limits.py": (root / "limits.py").read_text().replace("<", "<=")}, "Try once more")
    assert search_again(opened().repository, search).count == search.count + 1


def test_every_passage_of_a_commit_is_read_again_as_it_was(opened, root):
    passages = call(opened(), "git_show", revision="v1.0").passages
    assert [passage.locator.section for passage in passages] == [None, "limits.py"]
    git(root, "config", "diff.context", "0")
    for passage in passages:
        text = commit_text(opened().repository, passage.locator)
        assert passage.text in text
        assert digest(text) == passage.locator.content_hash
        assert asyncio.run(opened().full_text(passage.locator)) == text
    gone = passages[0].locator.model_copy(update={"source": "0" * 40})
    assert commit_text(opened().repository, gone) == ""


def test_secrets_stay_unread_in_history(opened, root):
    key = f"-----BEGIN PRIVATE KEY-----\n{'A' * 64}\n" + "B\n" * 9 + "{}\n"
    committed(root, {".env": f"PASSWORD={SECRET}", "local.py": SECRET, "deploy.txt": key.format("old")}, "Oops")
    git(root, "rm", "-q", ".env", "local.py")
    committed(root, {".gitignore": "local.py", "deploy.txt": key.format(SECRET)}, "Undo")
    for revision in ("HEAD", "HEAD~1", "v1.0..HEAD~1", "HEAD~1..worktree"):
        reading = call(opened(), "git_show", revision=revision)
        assert SECRET not in everything_in(reading)
        assert {each.source for each in reading.unread} == {".env", "local.py", "deploy.txt"}
    assert not any(SECRET in passage.text for passage in call(opened(), "git_search", text="hunter").passages)
    assert call(opened(), "git_search", text="PASSWORD=h").searches[0].count == 0


@pytest.mark.parametrize("revision", ["nope", "--output=x", "HEAD:limits.py", "^HEAD", "HEAD\0", "nope..HEAD"])
def test_a_bad_revision_is_named(opened, revision):
    with pytest.raises(InputError, match="There is no revision"):
        call(opened(), "git_show", revision=revision)


@pytest.mark.parametrize("has_git", [True, False])
def test_with_no_commits_there_is_no_history(root, home, has_git):
    write(root, LIMITS)
    if has_git:
        git(root, "init", "-q")
    with pytest.raises(InputError, match="has no history"):
        call(CodeCorpus(root, home), "git_log")


def test_a_shallow_clone_says_so_and_blames_nothing_on_its_last_commit(opened, root, tmp_path):
    git(tmp_path, "clone", "-q", "--depth=1", root.as_uri(), "shallow")
    corpus = opened(tmp_path / "shallow")
    reading = call(corpus, "git_search", text="MAX_RETRIES")
    assert reading.searches[0].cut_short
    assert "git fetch --unshallow" in reading.note
    assert [passage.locator.section for passage in call(corpus, "git_show", revision="HEAD").passages] == [None]
    with pytest.raises(InputError, match="shallow clone"):
        change_named(corpus.history, "HEAD~1")


def test_a_binary_or_huge_diff_is_named_and_not_read(opened, root):
    committed(root, {"blob.dat": b"\0\1", "long.txt": "a\n" * 20_001, "wide.js": "x" * 5_000})
    reading = call(opened(), "git_show", revision="HEAD")
    assert {each.source: each.reason[:16] for each in reading.unread} == {
        "blob.dat": "it is binary, or",
        "long.txt": "it has more than",
    }
    assert "+[a line of 5,000 characters]" in reading.passages[-1].text


def test_a_folder_of_a_repository_has_only_its_own_history(opened, root):
    committed(root, {"till/pay.py": "MAX_RETRIES = 1", "other.py": "a"}, "Add a till")
    assert subjects(call(opened(root / "till"), "git_search", text="MAX_RETRIES")) == ["Add a till"]
    assert subjects(call(opened(root / "till"), "git_log", path="pay.py", start=1)) == ["Add a till"]
    assert call(opened(root / "till"), "git_show", revision="HEAD").passages[1].locator.section == "pay.py"


def test_a_revision_means_all_since_it_and_else_its_own_change(opened, root):
    def files(written):
        history = opened().history
        return {path: file.status for path, file in Change(history, change_named(history, written)).files.items()}

    assert files("HEAD") == {"limits.py": "changed"}
    git(root, "branch", "base")
    committed(root, {"a.py": "a"})
    write(root, {"new.py": "a", "README.md": b"# Till\r\n"})
    (root / "limits.py").unlink()
    assert files("HEAD") == {"limits.py": "deleted", "new.py": "added"}
    assert files("base") == {"a.py": "added", "limits.py": "deleted", "new.py": "added"}
    assert files("base..HEAD") == files("HEAD...HEAD") | files("HEAD^!") == {"a.py": "added"}


VERSIONS = st.lists(st.sampled_from(["a", "b", "c", "", "+d", "@@"]), max_size=20)


@given(VERSIONS, VERSIONS)
def test_the_hunks_turn_the_old_version_into_the_new(old, new):
    diff = FileDiff("".join(f"{line}\n" for line in old), "".join(f"{line}\n" for line in new))
    removed = {number for hunk in diff.hunks for number in hunk.removed}
    patched = [line for number, line in enumerate(old, 1) if number not in removed]
    for hunk in diff.hunks:
        added = [line[1:] for line in hunk.lines if line.startswith("+")]
        for number, line in zip(hunk.added, added, strict=True):
            patched.insert(number - 1, line)
    assert patched == new
