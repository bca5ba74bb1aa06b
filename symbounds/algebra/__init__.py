"""Assumptions, sums, tidy forms and special functions."""

from symbounds.algebra.sums import folding

folding.mend()
