"""The registry of papers and their tasks, which other tools share."""
