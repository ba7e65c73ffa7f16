"""What users of a release rely on. These tests use only the command line and public names, and are never loosened.

`v1/` was written by the first release itself, through `record.py`. A later release adds a folder of its own.
"""
