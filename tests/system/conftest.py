import pytest

from tests.system.install import OFFLINE, PIP, commit_copy, install, run
from tests.system.machine import NO_SCHEDULES, Machine, services, write_sources

LONGEST_FIRST = (
    "system/test_deployments.py",
    "system/test_several_machines.py",
    "system/test_ui.py",
    "queue/test_run.py",
    "server/test_local_server.py",
    "docs/test_commands.py",
    "room/test_browser.py",
    "fuzz/test_limits.py",
    "system/test_install.py",
    "system/test_unattended_files.py",
)


def pytest_collection_modifyitems(items):
    """Workers take files in this order. A long file that began last would keep the run going on one worker."""

    def rank(item):
        name = f"{item.path.parent.name}/{item.path.name}"
        return LONGEST_FIRST.index(name) if name in LONGEST_FIRST else len(LONGEST_FIRST)

    items.sort(key=rank)


@pytest.fixture(scope="session")
def repository(tmp_path_factory):
    return commit_copy(tmp_path_factory.mktemp("repository"))


@pytest.fixture(scope="session")
def wheel(repository, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    run(*PIP, "wheel", *OFFLINE, "--wheel-dir", folder, repository)
    return next(folder.glob("*.whl"))


@pytest.fixture(scope="session")
def programs(wheel, tmp_path_factory):
    """The `bin` of an environment that has the wheel."""
    return install(wheel, tmp_path_factory.mktemp("installed"))


@pytest.fixture(scope="module")
def new_machine(programs, tmp_path_factory):
    """A project named `shop`, with no schedule on. Nothing is running yet."""
    folder = tmp_path_factory.mktemp("machine")
    root = write_sources(folder / "shop")
    (root / "nightdesk.yaml").write_text(NO_SCHEDULES)
    with services() as doubles:
        machine = Machine(programs, folder / "home", root, doubles)
        try:
            yield machine
        finally:
            machine.down()
