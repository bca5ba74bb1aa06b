"""Covariance matrices: traces, determinants and eigenvalues, of symbols and of given entries."""
