"""Keeps the fuzz targets working, without atheris."""

from importlib import import_module

import pytest

from tests.fuzz.targets import NAMES


@pytest.mark.parametrize("name", NAMES)
def test_every_seed_is_read_and_keeps_its_targets_invariants(name):
    target = import_module(f"tests.fuzz.targets.{name}")
    for seed in target.SEEDS:
        target.check(seed)
