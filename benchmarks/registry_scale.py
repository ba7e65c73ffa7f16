"""How importing and listing grow from a registry of 1,000 papers to one of 10,000. Start-up time is left out."""

import cProfile
import tempfile
import time
from pathlib import Path

from click.testing import CliRunner

from benchmarks.figures import Figure
from nightdesk.cli.main import main

REPEATS = 3


def reading_list(size):
    """Every tenth paper has the same title, which is the worst case for identity and for ids."""
    titles = ("Editorial" if n % 10 == 0 else f"Method{n}: A Study of Subject {n}" for n in range(size))
    return "".join(f"- [{title}](https://arxiv.org/abs/2401.{n:05})\n" for n, title in enumerate(titles))


def seconds(size):
    """The processor time of each command, on a new project."""
    commands = {
        "import": ["from-reflection", "list.md"],
        "import again": ["from-reflection", "list.md"],
        "list": ["list"],
    }
    times = {}
    with tempfile.TemporaryDirectory() as root:
        (Path(root) / "list.md").write_text(reading_list(size))
        for name, command in commands.items():
            start = time.process_time()
            ran = CliRunner().invoke(main, ["-C", root, "papers", *command], catch_exceptions=False)
            times[name] = time.process_time() - start
        assert len(ran.stdout.splitlines()) == size + 1, ran.output
    return times


def calls(size):
    """The work of all three commands in function calls, which a busy machine does not blur."""
    with cProfile.Profile() as profile:
        seconds(size)
    return sum(entry.callcount for entry in profile.getstats())


def run(data):
    seconds(10)  # so that imports are paid for
    rounds = [(seconds(1_000), seconds(10_000)) for _ in range(REPEATS)]
    figures = []
    for name in rounds[0][0]:
        small, large = (min(times[name] for times in side) for side in zip(*rounds, strict=True))
        note = f"{small:.2f} s and {large:.2f} s, best of {REPEATS}"
        figures.append(Figure(f"{name}: 10,000 papers / 1,000", large / small, at_most=12, note=note))
    return [*figures, Figure("function calls: 10,000 papers / 1,000", calls(10_000) / calls(1_000), at_most=12)]
