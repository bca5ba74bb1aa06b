"""Quantities that are sums over the counts of independent finite samples."""
