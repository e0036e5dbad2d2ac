"""The registry's own codes: its tumors and their groups, and how they label reports for training."""
