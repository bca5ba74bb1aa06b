"""Findings as terminal text, JSON, LaTeX and plots."""
