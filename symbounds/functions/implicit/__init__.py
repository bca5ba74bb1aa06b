"""Legendre duals and their inverses that have no closed form."""
