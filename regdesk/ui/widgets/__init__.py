"""Widgets and layout helpers that several pages use."""
