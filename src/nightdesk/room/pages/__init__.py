"""The pages of the reading room. Each module has the routes of one subject."""
