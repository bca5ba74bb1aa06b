"""The inverse dual of a finite law's CGF, evaluated from the law itself.

A bound on a finite problem may hold hundreds of these. Differentiating each symbolically, as the general
`InverseDual` does, takes a hundred times longer than using the moments of the tilted law.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache
from typing import Any

from sympy import Add, Expr, S, Symbol, exp, log

from symbounds.functions.implicit.duals import InverseDual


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
