"""Clients of arXiv, Semantic Scholar, OpenAlex and Crossref."""
