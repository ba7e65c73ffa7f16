"""A literature review: a table with a row for each paper, and a synthesis of it."""
