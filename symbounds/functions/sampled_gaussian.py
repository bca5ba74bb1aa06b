"""The CGF of the privacy loss of Gaussian noise on a Poisson sample."""

from __future__ import annotations

import math
from typing import Any

from sympy import Expr, Ge, Gt, Le, S, exp, log

from symbounds.algebra.conditions import Conditions
from symbounds.algebra.special import Evaluate
from symbounds.functions.evalf import Evaluable

MOST_TERMS, MOST_BITS = 20_000, 2500


class sampled_cgf(Evaluable):
    """`sampled_cgf(q, mu, lam)` is `log E (1 - q + q exp(mu Z - mu^2/2))^(1 + lam)`, for `Z ~ N(0, 1)`."""

    nargs = 3
    is_real = True
    continuous_in = (0, 1, 2)

    @classmethod
    def eval(cls, q: Expr, mu: Expr, lam: Expr) -> Expr | None:
        if q == 0 or mu == 0 or lam == 0:
            return S.Zero
        if q == 1:
            return mu**2 * lam * (lam + 1) / 2
        return log(1 + q**2 * (exp(mu**2) - 1)) if lam == 1 else None

    def _domain(self) -> Conditions:
        q, mu, lam = self.args
        return Gt(q, 0), Le(q, 1), Gt(mu, 0), Ge(lam, 0)

    def _facts(self) -> Conditions:
        _, mu, lam = self.args
        return Ge(self, 0, evaluate=False), Le(self, mu**2 * lam * (lam + 1) / 2, evaluate=False)

    def _ball(self, evaluate: Evaluate, precision: int) -> Any:
        from flint import arb

        q, mu, lam = map(evaluate, self.args)
        if not (0 < q <= 1 and mu > 0 and lam >= 0 and (mu + lam).is_finite()):
            return arb.nan()
        if lam.is_integer() and lam < MOST_TERMS:
            return _by_binomials(q, mu, int(lam.unique_fmpz()) + 1).log()
        return _by_quadrature(q, mu, lam + 1, precision).log() if precision <= MOST_BITS else arb.nan()

    def _typeset(self, printer: Any) -> str:
        return rf"\psi_{{\mathrm{{SG}}}}\left({', '.join(map(printer._print, self.args))}\right)"


def _by_binomials(q: Any, mu: Any, order: int) -> Any:
    """The likelihood ratio's `k`-th moment is `exp(k (k-1) mu^2 / 2)`. The sum is in Horner's form."""
    growth = (mu**2).exp()
    total = term = ratio = growth**0
    for k in range(order):
        term *= q * ratio * (order - k) / (k + 1)
        total = total * (1 - q) + term
        ratio *= growth
    return total


def _by_quadrature(q: Any, mu: Any, order: Any, precision: int) -> Any:
    """Arb's rigorous integral over the two bumps, at 0 and at `order mu`, and a bound on the tails."""
    from flint import acb, arb

    if not order * mu < 10**7:
        return arb.nan()
    rate, rest, slope, shift, power = map(acb, (q, 1 - q, mu, mu**2 / 2, order))

    def integrand(z: Any, analytic: bool) -> Any:
        # Each form keeps its bump free of cancellation.
        loss = slope * z - shift
        if loss.real.mid() < 0:
            return (power * (rest + rate * loss.exp()).log(analytic) - z * z / 2).exp()
        away = z - power * slope
        return (power * (rate + rest * (-loss).exp()).log(analytic) - away * away / 2 + top).exp()

    top = order * (order - 1) * mu**2 / 2
    reach = arb(math.ceil(math.sqrt(1.4 * precision - 2 * float(order * q.log()))))
    least = (top + order * q.log()).exp().max(1).mid()
    end = (order * mu + reach).upper()
    inside = acb.integral(integrand, -reach, end, abs_tol=least * arb(2) ** (8 - precision)).real
    # The power's base is at most 1 on the left, and at most the likelihood ratio on the right.
    tails = (1 + top.exp()) * (reach / arb(2).sqrt()).erfc() / 2
    return inside / (2 * arb.pi()).sqrt() + tails.union(0)
