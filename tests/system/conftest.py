import pytest

from tests.system.desk import NO_SCHEDULES, Desk, services, write_sources
from tests.system.install import OFFLINE, PIP, commit_copy, install, run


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
def new_desk(programs, tmp_path_factory):
    """A project named `shop`, with no schedule on. Nothing is running yet."""
    folder = tmp_path_factory.mktemp("desk")
    root = write_sources(folder / "shop")
    (root / "nightdesk.yaml").write_text(NO_SCHEDULES)
    with services() as doubles:
        desk = Desk(programs, folder / "home", root, doubles)
        try:
            yield desk
        finally:
            desk.down()
