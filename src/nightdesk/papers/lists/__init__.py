"""Reads the papers that a file asks for."""
