"""Measurements of quality, speed and cost. Run them with `python -m benchmarks`."""
