"""Turns the rows of a table, from any format, into reports."""
