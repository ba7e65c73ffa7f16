"""Everything that is kept: the ledger and the user's files."""
