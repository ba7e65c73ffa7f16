import re
from pathlib import Path

from nightdesk.server.catalog import prefect_yaml
from nightdesk.settings.project import load_project


def test_init_creates_the_three_files_and_changes_no_setting(cli, root, project):
    assert cli("init", "--json").json() == {
        "created": ["reports/queue.md", "nightdesk.yaml", "prefect.yaml"],
        "kept": [],
    }
    assert load_project(root).config == project.config
    assert str(root) not in (root / "prefect.yaml").read_text()


def test_the_starter_config_shows_the_real_defaults(cli, root, project):
    cli("init")
    config = root / "nightdesk.yaml"
    config.write_text(re.sub(r"(?m)^# (?= *\w+:)", "", config.read_text()))
    loaded = load_project(root).config
    assert {"writer", "schedules", "paper_cap"} <= loaded.model_fields_set
    assert loaded.model_dump() == project.config.model_dump()


def test_init_never_overwrites(cli, root):
    files = [root / name for name in cli("init", "--claude", "--json").json()["created"]]
    for file in files:
        file.write_text(file.read_text() + "\n# mine\n")
    assert cli("init", "--claude", "--json").json()["created"] == []
    assert len(files) == 5
    assert all(file.read_text().endswith("# mine\n") for file in files)


def test_a_project_with_its_own_prefect_yaml_gets_ours_beside_it(cli, root):
    (root / "prefect.yaml").write_text("name: theirs\n")
    assert "prefect.nightdesk.yaml" in cli("init").out
    assert (root / "prefect.yaml").read_text() == "name: theirs\n"


def test_the_checkouts_prefect_yaml_is_the_one_that_init_writes():
    """To mend it, delete prefect.yaml and copy in the one that `nightdesk init` writes."""
    assert (Path(__file__).parents[2] / "prefect.yaml").read_text() == prefect_yaml()
