"""Bounds that hold for every model."""
