"""Derivation files and their claims."""
