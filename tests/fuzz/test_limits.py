"""Files at and past each limit, in a process with 1 GB of memory and a minute of CPU."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import pytest

from tests.fuzz.limits import PAST, READERS, UNCOUNTED, read_in_a_fork

pytestmark = pytest.mark.slow

SHAPES = [(name, shape) for name, reader in READERS.items() for shape in reader.shapes]
TOO_MANY = [
    (name, shape + UNCOUNTED) for name, shape in SHAPES if shape != "cells" and READERS[name].shapes[shape].most
]
SHRUNK = {
    "bibtex": ("deep", "many"),
    "csv": ("many",),
    "dotenv": ("many",),
    "markdown": ("cells", "links", "many"),
    "page": ("many", "one-line"),
    "queue": ("many",),
    "ris": ("many",),
    "text": ("one-line",),
    "yaml": ("many",),
}
"""These take many seconds at full size. An eighth of each file gets an eighth of the time and of the memory."""


@pytest.fixture(scope="module")
def outcome():
    """Each file is read in a fork of one process that has imported the readers, which takes longer than most files."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as parent:
        yield lambda reader, shape, share=1: parent.submit(read_in_a_fork, reader, shape, share).result()


@pytest.mark.parametrize(("reader", "shape"), SHAPES)
def test_the_worst_file_within_a_limit_is_read_or_refused_by_name(outcome, reader, shape):
    said = outcome(reader, shape, share=1 / 8 if shape in SHRUNK.get(reader, ()) else 1)
    assert said == "read" or Path(READERS[reader].file).name in said


@pytest.mark.parametrize(("reader", "shape"), [(name, PAST) for name in READERS] + TOO_MANY)
def test_a_file_past_a_limit_is_refused(outcome, reader, shape):
    said = outcome(reader, shape)
    assert any(words in said for words in ("limit", "more than", "at most"))
