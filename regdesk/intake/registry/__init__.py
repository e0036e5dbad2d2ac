"""Reads the registry's own files: its coded tumors, and its table of tumor groups."""
