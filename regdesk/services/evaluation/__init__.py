"""Checks models against reports whose right answers are known."""
