"""The inverse dual of a finite law's CGF, evaluated from the law itself.

A bound on a finite problem may hold hundreds of these. Differentiating each symbolically, as the general
`InverseDual` does, takes a hundred times longer than using the moments of the tilted law.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache
from typing import Any

from mpmath.libmp import prec_to_dps
from sympy import Add, Expr, Lambda, Max, S, Symbol, exp, log

from symbounds.errors import DomainError
from symbounds.functions.implicit.duals import BOUND, InverseDual
from symbounds.numeric.balls.evaluate import ball, digits
from symbounds.probability.finite.information import centred_cgf, mean_of
from symbounds.probability.finite.laws import Law


def inverse_dual(law: Law, u: Expr) -> Expr:
    """The inverse dual of the centred CGF of a law in SymPy's terms.

    From `u = -log P(largest value)` on, it is the distance from the mean to that value.
    """
    if len(law) == 1 or u == 0:
        return S.Zero
    if all(x.is_number for x in (u, *law, *law.values())) and Max(*law) in law:
        edge = log(law[Max(*law)])
        excess = ball(u + edge, {}, 128)
        if excess >= 0 or (excess.contains(0) and u + edge.expand(factor=True) == 0):
            return Max(*law) - mean_of(law)
    return FiniteInverseDual(Lambda(BOUND, centred_cgf(law, BOUND)), u, S.Zero, S.Infinity)


class FiniteInverseDual(InverseDual):
    """`InverseDual` of `psi(lam) = log(sum of p exp(v lam)) + m lam`, over all `lam > 0`."""

    def _ball(self, evaluate: Callable[..., Any], precision: int) -> Any:
        from flint import arb

        from symbounds.functions.crossing import bracket

        form, u = _form(self.psi, self.lam), evaluate(self.args[1])
        if form is None or self.args[2:] != (0, S.Infinity) or not (u.is_finite() and u > 0):
            return super()._ball(evaluate, precision)
        law = [(evaluate(p), evaluate(v)) for p, v in form[0]]
        if not all(p >= 0 and v.is_finite() for p, v in law):
            return super()._ball(evaluate, precision)
        top = max(v.mid() for _, v in law)
        law = [(p, v - top) for p, v in law]

        def tilted(lam: arb) -> tuple[arb, arb, arb]:
            """`lam psi' - psi`, and the mean and variance of the law tilted by `lam`."""
            weights = [(p * (lam * v).exp(), v) for p, v in law]
            total = sum((w for w, _ in weights), arb(0))
            mean = sum(w * v for w, v in weights) / total
            spread = sum(w * (v - mean) * (v - mean) for w, v in weights) / total
            return lam * mean - total.log(), mean, spread

        low, high = bracket(
            lambda x: tilted(x)[0] - u, lambda x: x * tilted(x)[2], arb(0), arb("inf"), precision
        )
        if low is None:
            return arb.nan()
        # psi lies above its tangent at `low`, and touches it there.
        level, mean, _ = tilted(low)
        inverse = (1 / low).union(1 / high if high.is_finite() else arb(0))
        return mean + top + evaluate(form[1]) + (u - level) * inverse

    def _eval_evalf(self, prec: int) -> Expr | None:
        try:
            return digits(self, {}, prec_to_dps(prec) + 2) if self.is_number else None
        except DomainError:
            return None


@lru_cache(maxsize=1024)
def _form(psi: Expr, lam: Symbol) -> tuple[list[tuple[Expr, Expr]], Expr] | None:
    """The pairs `(p, v)` and the slope `m`, unless a substitution has changed the form of psi."""
    logs = [term for term in Add.make_args(psi) if isinstance(term, log) and term.has(lam)]
    if len(logs) != 1:
        return None
    pairs = []
    for term in Add.make_args(logs[0].args[0]):
        p, power = term.as_independent(lam, as_Add=False)
        if power != 1 and not isinstance(power, exp):
            return None
        pairs.append((p, S.Zero if power == 1 else power.args[0] / lam))
    slope = Add(*(term / lam for term in Add.make_args(psi - logs[0]) if term != 0))
    return None if slope.has(lam) or any(v.has(lam) for _, v in pairs) else (pairs, slope)
