"""Patients' lists, the registry's coded tumors, and erasure."""
