"""The repositories that the code benchmarks ask about, each fetched once."""

import shutil
import subprocess
import tempfile
from pathlib import Path

from benchmarks.figures import CACHE, unpacked_wheel
from nightdesk.text import slug


def repository(source, data):
    """The folder of `pypi:httpx==0.28.1`, `npm:immer@10.1.1`, `debian:php-monolog` (Debian 12) or `data:FILE`."""
    kind, _, name = source.partition(":")
    folder = CACHE / "repositories" / slug(source, 60)
    if not folder.is_dir():
        with tempfile.TemporaryDirectory() as work:
            unpacked = Path(work) / "unpacked"
            unpack(kind, name, data, Path(work), unpacked)
            folder.parent.mkdir(parents=True, exist_ok=True)
            shutil.move(unpacked, folder)
    return folder


def unpack(kind, name, data, work, target):
    def run(*command):
        subprocess.run(command, cwd=work, check=True, capture_output=True)

    def untar(archive):
        target.mkdir()
        run("tar", "xzf", archive, "-C", target, "--strip-components=1")

    if kind == "pypi":
        shutil.copytree(unpacked_wheel(name), target)
    elif kind == "npm":
        run("npm", "pack", name)
        untar(next(work.glob("*.tgz")))
    elif kind == "debian":
        run("apt-get", "download", name)
        run("dpkg-deb", "-x", next(work.glob("*.deb")), target)
    elif name.endswith(".bundle"):
        run("git", "clone", (data / "repos" / name).resolve(strict=True), target)
    else:
        untar((data / "repos" / name).resolve(strict=True))
