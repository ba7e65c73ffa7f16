"""The format of `reports/queue.md`, which also holds the project's daily cap."""
