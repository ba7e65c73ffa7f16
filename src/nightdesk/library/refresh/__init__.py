"""Mends what went stale in a report."""
