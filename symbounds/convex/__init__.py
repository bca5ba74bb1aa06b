"""Legendre duals, their inverses, envelopes, rates and optima."""

from symbounds.convex.duals import dual, inverse_dual
from symbounds.convex.enclosures import enclose
from symbounds.convex.envelopes import envelope
from symbounds.convex.optima.api import maximize, minimize
from symbounds.convex.rates import rate

__all__ = ["dual", "enclose", "envelope", "inverse_dual", "maximize", "minimize", "rate"]
