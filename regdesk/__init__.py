"""Sorts pathology reports by tumor group and spots metastasis, offline."""

__version__ = "0.3.0"
