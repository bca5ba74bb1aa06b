"""Formulas and results as plain text and as LaTeX."""
