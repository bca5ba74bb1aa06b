"""The inverse dual of a finite law's CGF, evaluated from the law itself.

A bound on a finite problem may hold hundreds of these. Differentiating each symbolically, as the general
`InverseDual` does, takes a hundred times longer than using the moments of the tilted law.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

from sympy import Add, Expr, S, Symbol, exp, log

from symbounds.functions.implicit.duals import InverseDual

# Pairs of balls: a probability and a value.
Law = Sequence[tuple[Any, Any]]


class FiniteInverseDual(InverseDual):
    """`InverseDual` over all `lam > 0` of `log(sum of p exp(v lam)) + m lam`, or of an average of such."""

    def _ball(self, evaluate: Callable[..., Any], precision: int) -> Any:
        form, u = _form(self.psi, self.lam), evaluate(self.args[1])
        if form is None or self.args[2:] != (0, S.Infinity) or not (u.is_finite() and u > 0):
            return super()._ball(evaluate, precision)
        laws = [(evaluate(share), [(evaluate(p), evaluate(v)) for p, v in pairs]) for share, pairs in form[0]]
        if not all(p >= 0 and v.is_finite() for _, law in laws for p, v in law):
            return super()._ball(evaluate, precision)
        return by_tilting(laws, u, precision) + evaluate(form[1])


def by_tilting(laws: Sequence[tuple[Any, Law]], u: Any, precision: int) -> Any:
    """The inverse dual at `u > 0` of the sum of `share * log E exp(lam v)` over the laws, or `nan`."""
    from flint import arb

    from symbounds.functions.crossing import bracket

    tops = [max(v.mid() for _, v in law) for _, law in laws]
    shifted = [(share, [(p, v - top) for p, v in law]) for (share, law), top in zip(laws, tops, strict=True)]

    @lru_cache(maxsize=1)
    def tilted(mantissa: Any, exponent: Any) -> list[Any]:
        parts = ([share * x for x in _tilt(law, arb((mantissa, exponent)))] for share, law in shifted)
        return [sum(column, arb(0)) for column in zip(*parts, strict=True)]

    low, high = bracket(
        lambda x: tilted(*x.man_exp())[0] - u,
        lambda x: x * tilted(*x.man_exp())[2],
        arb(0),
        arb("inf"),
        precision,
    )
    if low is None:
        return arb.nan()
    # psi lies above its tangent at `low`, and touches it there.
    level, mean, _ = tilted(*low.man_exp())
    inverse = (1 / low).union(1 / high if high.is_finite() else arb(0))
    return mean + sum(share * top for (share, _), top in zip(laws, tops, strict=True)) + (u - level) * inverse


def _tilt(law: Law, lam: Any) -> tuple[Any, Any, Any]:
    """`lam psi' - psi`, and the mean and variance of the law tilted by `lam`."""
    weights = [(p * (lam * v).exp(), v) for p, v in law]
    total: Any = sum(w for w, _ in weights)
    mean = sum(w * v for w, v in weights) / total
    return lam * mean - total.log(), mean, sum(w * (v - mean) * (v - mean) for w, v in weights) / total


@lru_cache(maxsize=1024)
def _form(psi: Expr, lam: Symbol) -> tuple[list[tuple[Expr, list[tuple[Expr, Expr]]]], Expr] | None:
    """Each law's share and pairs `(p, v)`, and the slope `m`, unless a substitution has changed the form."""
    laws, slope = [], S.Zero
    for part in Add.make_args(psi):
        share, logarithm = part.as_coeff_Mul()
        if not (share > 0 and isinstance(logarithm, log) and logarithm.has(lam)):
            slope += part / lam
            continue
        pairs = []
        for term in Add.make_args(logarithm.args[0]):
            p, power = term.as_independent(lam, as_Add=False)
            if power != 1 and not isinstance(power, exp):
                return None
            pairs.append((p, S.Zero if power == 1 else power.args[0] / lam))
        laws.append((share, pairs))
    if not laws or slope.has(lam) or any(v.has(lam) for _, pairs in laws for _, v in pairs):
        return None
    return laws, slope
