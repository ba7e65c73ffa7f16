"""`locate` on django's Python files, first and warm, beside aider-chat's repo map; and on ten times that code."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median
from typing import NamedTuple

from benchmarks.figures import Figure, peer_python, unpacked_wheel

PEER = "aider-chat==0.86.2"
QUESTION = "How does URL routing work?"
ROUNDS = 3

# Only aider's RepoMap is imported: not its model client or analytics, which would add to its time and need a network.
REPO_MAP = """
import pathlib, re, sys, types
from aider.io import InputOutput
from aider.repomap import RepoMap
root, question = sys.argv[1:]
model = types.SimpleNamespace(token_count=lambda text: len(text) // 4)
repo_map = RepoMap(root=root, main_model=model, io=InputOutput(pretty=False, fancy_input=False))
files = [str(path) for path in pathlib.Path(root).rglob("*.py")]
assert repo_map.get_repo_map([], files, mentioned_idents=set(re.findall(r"\\w+", question)))
"""

# A child's peak memory starts from its parent's, so the parent is a bare interpreter.
METER = """
import json, resource, subprocess, sys, time
started = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
megabytes = used.ru_maxrss / 2 ** (20 if sys.platform == "darwin" else 10)
print(json.dumps([time.perf_counter() - started, used.ru_utime + used.ru_stime, megabytes]))
"""


class Cost(NamedTuple):
    seconds: float
    cpu: float
    megabytes: float


def run(data):
    django, python = unpacked_wheel("django==5.2.4"), peer_python(PEER)
    with tempfile.TemporaryDirectory() as folder:
        once, tenfold = Path(folder) / "once", Path(folder) / "tenfold"
        for target in (once, *(tenfold / f"copy{number}" for number in range(10))):
            copy_python_files(django, target)
        ours, theirs = locate(once), [python, "-c", REPO_MAP, once, QUESTION]
        rounds = []
        for _ in range(ROUNDS):
            for cache in (*once.glob(".aider*"), *Path(folder).glob("*/.nightdesk")):
                shutil.rmtree(cache)
            rounds.append([measure(command) for command in (ours, theirs, ours, theirs, locate(tenfold))])
    first, peer_first, warm, peer_warm, large = (
        Cost(*map(median, zip(*costs, strict=True))) for costs in zip(*rounds, strict=True)
    )
    memory = f"{first.megabytes:.0f} MB / {peer_first.megabytes:.0f} MB"
    return [
        time_ratio("first locate / aider's cold map: time", first, peer_first, 0.5),
        Figure("first locate / aider's cold map: memory", first.megabytes / peer_first.megabytes, None, 1, memory),
        time_ratio("warm locate / aider's warm map: time", warm, peer_warm, 0.25),
        time_ratio("first locate, ten times the code / once: time", large, first, 12),
        Figure("first locate, ten times the code: memory in GB", large.megabytes / 1024, at_most=1),
    ]


def time_ratio(name, ours, other, target):
    note = f"{ours.seconds:.2f} s / {other.seconds:.2f} s; CPU {ours.cpu:.2f} s / {other.cpu:.2f} s"
    return Figure(name, ours.seconds / other.seconds, at_most=target, note=note)


def locate(root):
    return [sys.executable, "-m", "nightdesk", "locate", QUESTION, "--repo", root]


def measure(command):
    environment = os.environ | {"AIDER_ANALYTICS": "false", "DO_NOT_TRACK": "1"}
    result = subprocess.run([sys.executable, "-S", "-c", METER, *command], env=environment, capture_output=True)
    if result.returncode:
        raise RuntimeError(result.stderr.decode())
    return Cost(*json.loads(result.stdout))


def copy_python_files(source, target):
    for path in source.rglob("*.py"):
        copy = target / path.relative_to(source)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(path, copy)
