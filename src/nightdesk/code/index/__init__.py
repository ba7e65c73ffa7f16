"""A repository as a corpus: its files, definitions, ranking and the readers' tools."""
