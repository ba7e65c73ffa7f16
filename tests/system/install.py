"""Installs nightdesk outside the checkout, with no network."""

import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

CHECKOUT = Path(__file__).parents[2]
PIP = [sys.executable, "-m", "pip", "--disable-pip-version-check", "--no-cache-dir"]
OFFLINE = ["--quiet", "--no-deps", "--no-index", "--no-build-isolation"]


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def commit_copy(repository):
    """A repository with the working tree as its one commit, so that what is not yet committed is tested too."""
    listed = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=CHECKOUT)
    for name in filter(None, listed.split("\0")):
        if (CHECKOUT / name).exists():
            (repository / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(CHECKOUT / name, repository / name, follow_symlinks=False)
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.org", "-c", "commit.gpgsign=false"]
    for arguments in (["init"], ["add", "."], ["commit", "-m", "Copy"]):
        run(*git, *arguments, cwd=repository)
    return repository


def install(requirement, folder):
    """Returns the new environment's `bin`. It borrows our libraries, but not our editable nightdesk."""
    venv.create(folder, symlinks=True)
    [packages] = folder.glob("lib/python*/site-packages")
    (packages / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    run(*PIP, "--python", folder / "bin/python", "install", *OFFLINE, "--ignore-installed", requirement, cwd=folder)
    launcher = Path(sysconfig.get_path("scripts"), "prefect").read_text().partition("\n")[2]
    (folder / "bin/prefect").write_text(f"#!{folder}/bin/python\n{launcher}")
    (folder / "bin/prefect").chmod(0o755)
    where = run(folder / "bin/python", "-c", "import nightdesk.flows as f; print(f.__file__)", cwd=folder)
    assert where.startswith(str(packages))
    return folder / "bin"
