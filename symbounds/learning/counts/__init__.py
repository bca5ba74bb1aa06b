"""Finite data of any size, where the rules use only counts."""
