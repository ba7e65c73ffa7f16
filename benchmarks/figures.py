"""What a benchmark reports, and the downloads that benchmarks share."""

import json
import subprocess
import sys
import zipfile
from dataclasses import dataclass
from pathlib import Path

import platformdirs

CACHE = Path(platformdirs.user_cache_dir("nightdesk-benchmarks"))


@dataclass(frozen=True)
class Figure:
    name: str
    value: float
    at_least: float | None = None
    at_most: float | None = None
    note: str = ""

    @property
    def verdict(self):
        if self.at_least is not None:
            return f"target ≥ {self.at_least:g}: {'met' if self.value >= self.at_least else 'MISSED'}"
        if self.at_most is not None:
            return f"target ≤ {self.at_most:g}: {'met' if self.value <= self.at_most else 'MISSED'}"
        return ""


def read_jsonl(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").split("\n") if line.strip()]


def unpacked_wheel(requirement):
    """The folder of a wheel such as `flask==3.1.1`, downloaded once."""
    folder = CACHE / requirement.replace("==", "-")
    if not folder.is_dir():
        download = CACHE / "wheels" / folder.name
        pip = [sys.executable, "-m", "pip", "download", "-q", "--no-deps", "--only-binary=:all:"]
        subprocess.run([*pip, "-d", download, requirement], check=True)
        with zipfile.ZipFile(next(download.glob("*.whl"))) as wheel:
            wheel.extractall(download / "unpacked")
        (download / "unpacked").rename(folder)
    return folder


def peer_python(requirement):
    """The interpreter of an environment that holds another tool, such as `aider-chat==0.86.2`. It is made once."""
    folder = CACHE / f"{requirement.replace('==', '-')}-env"
    python, finished = folder / "bin" / "python", folder / "finished"
    if not finished.exists():
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run([python, "-m", "pip", "install", "-q", requirement], check=True)
        finished.touch()
    return python
