"""Sees a sheet as a table: finds its header, and gives the rows below it."""
