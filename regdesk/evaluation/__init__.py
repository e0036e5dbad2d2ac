"""Measures models against known labels: metrics, tables of results, confidence thresholds and audit statistics."""
