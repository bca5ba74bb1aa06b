"""Rigorous numbers: exact fractions and Arb balls."""
