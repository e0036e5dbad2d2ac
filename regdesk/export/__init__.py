"""Writes workbooks and CSV files."""
