"""Assumptions, sums, tidy forms and special functions."""

from symbounds.algebra.sums import folding, numerals

folding.mend()
numerals.mend()
