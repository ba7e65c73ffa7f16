import shutil
import subprocess
from decimal import Decimal

import pytest

from nightdesk.errors import OverBudget
from nightdesk.ledger.identity import identify
from nightdesk.ledger.investigations import Investigations
from nightdesk.ledger.journal import Journal
from nightdesk.ledger.ledger import Ledger
from nightdesk.ledger.spend_file import sync_spend_file
from nightdesk.settings.project import load_project
from nightdesk.storage.database import charges
from tests.queuefile.files import queue_text, save

COST = Decimal("0.033")


def work(root):
    """What a paid run leaves behind."""
    project = load_project(root)
    record = Investigations(project).begin("key", "code", "Why?")
    Ledger(project).reserve(COST, "a call")
    sync_spend_file(project)
    return record


def spent(root, **scope):
    sync_spend_file(load_project(root))
    return Ledger(load_project(root)).spend(**scope).spent


def identity(root):
    return identify(load_project(root))


def git(root, *arguments):
    author = ["-c", "user.name=Test", "-c", "user.email=test@example.org"]
    subprocess.run(["git", *author, *map(str, arguments)], cwd=root, check=True, capture_output=True)


def commit_all(root):
    git(root, "init")
    git(root, "add", ".")
    git(root, "commit", "-m", "All")


def test_a_renamed_folder_keeps_its_spend_and_history(root):
    record, before = work(root), identity(root)
    renamed = root.rename(root.with_name("renamed"))
    assert identity(renamed) == before
    assert spent(renamed) == COST
    assert Investigations(load_project(renamed)).since(0) == [record]


def test_journalled_paths_follow_the_folder(root, project):
    journal = Journal(Ledger(project).database, work(root).id)
    journal.put("inside", str, str(root / "reports" / "a.md"))
    journal.put("beside", str, f"{root}-other/a.md")
    renamed = root.rename(root.with_name("renamed"))
    identity(renamed)
    assert journal.get("inside", str) == str(renamed / "reports" / "a.md")
    assert journal.get("beside", str) == f"{root}-other/a.md"


def test_a_new_project_at_the_old_path_is_another(root):
    work(root)
    renamed = root.rename(root.with_name("renamed"))
    assert spent(renamed) == COST
    root.mkdir()
    assert spent(root) == 0
    assert spent(renamed) == COST


def test_two_folders_can_swap_places(root, tmp_path):
    other = tmp_path / "other"
    other.mkdir()
    work(root), work(other)
    before = identity(root), identity(other)
    root.rename(tmp_path / "aside"), other.rename(root), (tmp_path / "aside").rename(other)
    assert (identity(other), identity(root)) == before


def test_a_copy_is_another_project_and_its_spend_file_is_not_counted_again(root):
    work(root)
    copy = shutil.copytree(root, root.with_name("copy"))
    assert identity(copy).folder != identity(root).folder
    assert spent(copy) == 0
    assert spent(root) == spent(root, all_projects=True) == COST


def test_deleting_our_folder_frees_no_money(root):
    work(root)
    shutil.rmtree(root / ".nightdesk")
    shutil.rmtree(root / "reports")
    assert spent(root) == COST


def test_looking_at_a_project_writes_nothing_in_it(cli, root):
    assert cli("budget").code == 0
    assert list(root.iterdir()) == []


@pytest.mark.parametrize("subfolder", [".", "service"])
def test_worktrees_count_spend_once_and_share_the_cap(root, tmp_path, subfolder):
    (root / subfolder).mkdir(exist_ok=True)
    save(root / subfolder, queue_text(budget="$0.10"))
    work(root / subfolder)
    commit_all(root)
    for name in "abc":
        git(root, "worktree", "add", tmp_path / name)
    trees = [tmp_path / name / subfolder for name in "abc"]
    assert [spent(tree, all_projects=True) for tree in trees] == [COST] * 3
    assert len({identity(tree).folder for tree in trees}) == 3
    Ledger(load_project(trees[0])).reserve(Decimal("0.06"), "a call")
    with pytest.raises(OverBudget):
        Ledger(load_project(trees[1])).reserve(Decimal("0.01"), "a call")


def test_what_the_first_release_charged_to_a_worktree_joins_the_shared_account(root, project, tmp_path):
    work(root)
    commit_all(root)
    git(root, "worktree", "add", tmp_path / "tree")
    with Ledger(project).database.writing() as connection:
        connection.execute(charges.update().values(project=str(tmp_path / "tree")))
    assert spent(tmp_path / "tree") == spent(root) == COST
