"""Whole commands, beside what Prefect alone takes. Each figure is a ratio of medians of alternating runs."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from benchmarks.figures import Figure
from nightdesk.server.connect import variables
from nightdesk.server.local import LocalServer
from tests.support.model import ModelServer
from tests.support.web import Web

ROUNDS = 7
EMPTY_FLOW = "from prefect import flow\n@flow\ndef empty(): pass\nempty()"
READ_ONLY = (["queue", "status"], ["papers", "status"], ["budget"], ["--help"])


def medians(commands, **options):
    def timed(command):
        started = time.perf_counter()
        subprocess.run(command, check=True, capture_output=True, **options)
        return time.perf_counter() - started

    _, *rounds = [[timed(command) for command in commands] for _ in range(1 + ROUNDS)]
    return [median(times) for times in zip(*rounds, strict=True)]


def ratio(name, ours, theirs, at_most):
    return Figure(name, ours / theirs, at_most=at_most, note=f"{ours:.2f} s against {theirs:.2f} s")


def run(data):
    nightdesk = [str(Path(sys.executable).with_name("nightdesk"))]
    with tempfile.TemporaryDirectory() as folder, Web() as web, ModelServer() as model:
        server = LocalServer(Path(os.environ["NIGHTDESK_HOME"]))
        try:
            environment = os.environ | web.variables() | model.variables | variables(server.ensure())
            options = {"cwd": folder, "env": environment}
            subprocess.run([*nightdesk, "queue", "add", "A question?"], check=True, capture_output=True, **options)
            quick = [*nightdesk, "web", "--quick", "--fresh", "How does SQLite handle concurrent writes?"]
            empty, ours = medians([[sys.executable, "-c", EMPTY_FLOW], quick], **options)
        finally:
            server.stop()
        imported, *reading = medians(
            [[sys.executable, "-c", "import prefect"], *(nightdesk + words for words in READ_ONLY)], **options
        )
    return [
        *(
            ratio(f"{' '.join(words)} / import prefect", seconds, imported, 0.333)
            for words, seconds in zip(READ_ONLY, reading, strict=True)
        ),
        ratio("one quick run / a script with one empty flow", ours, empty, 2),
    ]
