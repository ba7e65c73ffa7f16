"""Sources, quotes and claims, and the checks that need no model. Nothing here reads or writes a file."""
