"""Builds models. The only package that imports torch."""
