"""The Import page, and the step that confirms a file's columns."""
