"""Patients: their records, the reports that are linked to them, and what a person has decided about them."""
