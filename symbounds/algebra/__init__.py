"""Assumptions, sums, tidy forms and special functions."""

from symbounds.algebra import folding

folding.mend()
