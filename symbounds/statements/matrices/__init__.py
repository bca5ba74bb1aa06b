"""Symmetric positive definite matrices in a statement, and the statements about numbers that they come to."""
