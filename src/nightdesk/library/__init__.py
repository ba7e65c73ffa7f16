"""Finished reports: listing, searching and re-checking them."""
