"""Ids, titles and BibTeX: what tells one paper from another."""
