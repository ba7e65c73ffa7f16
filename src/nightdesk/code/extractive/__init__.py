"""The brief on a codebase that needs no model."""
