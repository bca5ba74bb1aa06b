"""Sums, products and maxima over ranges of symbolic length."""
