"""Who calls whom, traced through names, imports and written types, with no type checker."""
