"""Expansions and limits."""
