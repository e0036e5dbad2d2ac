"""Checks an installation, for IT."""
