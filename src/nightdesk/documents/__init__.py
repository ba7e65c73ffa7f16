"""Turns files and pages into text and passages, and ranks them."""
