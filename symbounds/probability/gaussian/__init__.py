"""Jointly Gaussian vectors."""
