"""Turns the rows of a table or a DataFrame into reports, joining the rows that are lines of one."""
