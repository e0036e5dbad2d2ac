"""Metrics, thresholds and audit statistics."""
