"""Measuring the accuracy of auto-coding on a registry's own reports, and setting its thresholds."""
