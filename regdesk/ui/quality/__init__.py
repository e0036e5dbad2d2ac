"""The Quality page, with audit samples, the confidence threshold and the event log."""
