"""Codebase research: the job, its sessions and its index."""
