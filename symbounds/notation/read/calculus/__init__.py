"""Expectations, informations, vectors, suprema and integrals, and the declarations that they need."""
