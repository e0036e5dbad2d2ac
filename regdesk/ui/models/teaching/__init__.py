"""The wizard that teaches a new model."""
