"""Files at and past each limit, in a process with 1 GB of memory and a minute of CPU."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.fuzz.limits import PAST, READERS, UNCOUNTED

pytestmark = pytest.mark.slow

SHAPES = [(name, shape) for name, reader in READERS.items() for shape in reader.shapes]
TOO_MANY = [
    (name, shape + UNCOUNTED) for name, shape in SHAPES if shape != "cells" and READERS[name].shapes[shape].most
]


def outcome(reader, shape):
    command = [sys.executable, "-m", "tests.fuzz.limits", reader, shape]
    done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr or "it ran out of CPU time"
    return done.stdout.splitlines()[0]


@pytest.mark.parametrize(("reader", "shape"), SHAPES)
def test_the_worst_file_within_a_limit_is_read_or_refused_by_name(reader, shape):
    said = outcome(reader, shape)
    assert said == "read" or Path(READERS[reader].file).name in said


@pytest.mark.parametrize(("reader", "shape"), [(name, PAST) for name in READERS] + TOO_MANY)
def test_a_file_past_a_limit_is_refused(reader, shape):
    said = outcome(reader, shape)
    assert any(words in said for words in ("limit", "more than", "at most"))
