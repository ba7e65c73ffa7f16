"""From a fresh clone to the README's first report, beside the first release. Each starts with no cache and no home."""

import os
import subprocess
import tempfile
import time
from pathlib import Path

from benchmarks.startup import ratio

CHECKOUT = Path(__file__).parents[1]
FIRST_RELEASE = "6ba5859"
QUESTION = "How does the ledger reserve money for a call?"


def seconds_to_first_report(commit):
    with tempfile.TemporaryDirectory() as folder:
        clone = Path(folder) / "nightdesk"
        subprocess.run(["git", "clone", "--quiet", CHECKOUT, clone], check=True)
        subprocess.run(["git", "checkout", "--quiet", commit], cwd=clone, check=True)
        places = {"NIGHTDESK_HOME": "home", "PIP_CACHE_DIR": "pip", "UV_CACHE_DIR": "uv"}
        environment = os.environ | {name: str(Path(folder) / place) for name, place in places.items()}
        environment.pop("ANTHROPIC_API_KEY", None)
        options = {"cwd": clone, "env": environment, "capture_output": True}
        started = time.perf_counter()
        try:
            subprocess.run(["scripts/nightdesk", "code", QUESTION], check=True, **options)
            return time.perf_counter() - started
        finally:
            subprocess.run(["scripts/nightdesk", "down"], **options)


def run(data):
    now, before = seconds_to_first_report("HEAD"), seconds_to_first_report(FIRST_RELEASE)
    return [ratio(f"a fresh clone to its first report / the same at {FIRST_RELEASE}", now, before, 0.5)]
