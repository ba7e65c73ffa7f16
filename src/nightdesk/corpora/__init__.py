"""What can be researched. A corpus can survey, search and read."""
