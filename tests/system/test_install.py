import ast
import re
import sys
import tomllib
import zipfile
from importlib.metadata import packages_distributions

import pytest

from tests.support.processes import plant_impostors
from tests.system.install import install, run
from tests.system.machine import Machine, services, write_sources

pytestmark = [pytest.mark.slow, pytest.mark.timeout(900)]
PREFECT_FOLDERS = ("flows", "tasks", "blocks", "deployments")


def test_the_wheel_holds_every_source_file_and_nothing_outside_the_package(repository, wheel):
    listed = run("git", "ls-files", "src", *PREFECT_FOLDERS, cwd=repository).splitlines()
    files = [name for name in listed if (repository / name).is_file() and not name.endswith(".service")]
    expected = {name.removeprefix("src/") if name.startswith("src/") else f"nightdesk/{name}" for name in files}
    assert {name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name} == expected


def test_every_library_that_the_wheel_imports_is_declared(repository, wheel):
    """The other tests here borrow the developer's libraries, so they would not miss one."""

    def plain(name):
        return re.match(r"[\w.-]+", name)[0].lower().replace("_", "-")

    project = tomllib.loads((repository / "pyproject.toml").read_text())["project"]
    extras = [each for extra, names in project["optional-dependencies"].items() if extra != "dev" for each in names]
    declared = set(map(plain, project["dependencies"] + extras)) | {"pydantic-core"}  # part of pydantic
    archive, imported = zipfile.ZipFile(wheel), set()
    for name in filter(lambda name: name.endswith(".py"), archive.namelist()):
        for node in ast.walk(ast.parse(archive.read(name))):
            imported |= {alias.name for alias in node.names} if isinstance(node, ast.Import) else set()
            imported |= {node.module} if isinstance(node, ast.ImportFrom) else set()
    libraries = {name.partition(".")[0] for name in imported} - sys.stdlib_module_names - {"nightdesk"}
    providers = packages_distributions()
    assert len(libraries) > 10
    assert {name for name in libraries if not declared & set(map(plain, providers.get(name, [])))} == set()


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_installed_outside_the_checkout_it_researches_a_project(source, programs, repository, tmp_path, prefect_server):
    if source == "git":
        programs = install(f"git+{repository.as_uri()}", tmp_path / "installed")
    root = write_sources(tmp_path / "shop")
    imported = plant_impostors(root)
    with services() as doubles:
        machine = Machine(programs, tmp_path / "home", root, doubles, **prefect_server.settings)
        for writer in ("extractive", "claude"):
            result = machine.nightdesk("code", "How does routing work?", "--writer", writer)
            assert (result["status"], result["writer"]) == ("complete", writer)
            assert "shop/routing.py#L" in (root / result["report"]).read_text()
        assert result["cost_usd"] == pytest.approx(float(doubles.model.bill))
    assert not imported.exists()
