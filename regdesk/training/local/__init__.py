"""Teaches a model from a registry's own codes and labels."""
