"""Builds the bundled starter model from public real reports and the written ones."""
