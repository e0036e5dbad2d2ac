"""Reads the files that registries have."""
