"""What Poisson sampling makes of a mechanism, for neighbours that differ by adding or removing an entry."""

from __future__ import annotations

from sympy import Expr, Min, S, exp, log, oo

from symbounds.functions.sampled_gaussian import sampled_cgf
from symbounds.privacy import events
from symbounds.privacy.spending import Spending

AMPLIFICATION = "amplification by Poisson sampling for add/remove neighbours"
WORSE_DIRECTION = "the fact that a sampled Gaussian's Renyi divergence is larger from the mixture than to it"


def amplified(part: events.Laplace | events.Approximate, rate: Expr) -> events.Approximate:
    """With the entry, the output's law is `(1 - rate) Q + rate P`, and `P <= e^epsilon Q + delta`."""
    delta = part.delta if isinstance(part, events.Approximate) else S.Zero
    return events.Approximate(log(1 + rate * (exp(part.epsilon) - 1)), rate * delta)


def sampled_gaussian(mu: Expr, rate: Expr, lam: Expr) -> Spending:
    """KL is convex, and at most the divergence of order 2. High orders gain nothing, so neither does rho."""
    kl = Min(rate * mu**2 / 2, log(1 + rate**2 * (exp(mu**2) - 1)), evaluate=False)
    return Spending(sampled_cgf(rate, mu, lam), kl, oo, mu**2 / 2, kl)
