"""Series for the implicit duals, by reverting the equation that their optimum solves."""

from __future__ import annotations

from itertools import pairwise
from typing import Any

import sympy as sp
from sympy import Dummy, Expr, Poly, S, Symbol, oo

from symbounds.algebra.series.expansion import LOG, SMALL, Expander, NoExpansion, Series, Signs, TooShort


def revert(level: Expr, value: Expr, lam: Symbol, y: Expr, count: int) -> list[Expr]:
    """The first `count + 1` terms of `value` where `level = y`, for polynomials in a small `lam > 0`.

    With `level = l0 + c lam**m phi(lam)` and `t = ((y - l0)/c)**(1/m)`, Lagrange's formula gives the
    coefficient of `t**k` as that of `lam**(k-1)` in `value' phi**(-k/m) / k`.
    """
    first, *rest = reversed(Poly(level, lam).all_coeffs())
    m = next(k for k, c in enumerate(rest, 1) if c != 0)
    scale = sp.factor(rest[m - 1])
    phi = [sp.cancel(c / scale) for c in rest[m - 1 :]] + [S.Zero] * count
    outer = list(reversed(Poly(value, lam).all_coeffs())) + [S.Zero] * count
    terms = [outer[0]]
    for k in range(1, count + 1):
        power, exponent = [S.One], S(-k) / m
        for j in range(1, k):
            own = sum((exponent * i - j + i) * phi[i] * power[j - i] for i in range(1, j + 1))
            power.append(sp.cancel(own / j))
        whole, rest_of_power = divmod(-k, m)
        coefficient = sum(j * outer[j] * power[k - j] for j in range(1, k + 1)) * scale**whole / k
        terms.append(sp.factor(coefficient) * scale ** (S(rest_of_power) / m) * (y - first) ** (S(k) / m))
    return terms


def expand_implicit(function: Any, expander: Expander) -> Series:
    """The series of an implicit dual, whose `y` and whose psi may both depend on the small quantity."""
    psi, y = function.psi, function.args[1]
    target = expander.expand(y)
    level = sum((c for e, c in target.terms if e == 0), S.Zero)
    if not psi.has(SMALL, LOG) and target.order == 0 and not level.has(LOG):
        at_rest = function.func(function.args[0], level, *function.args[2:])
        if function.inverse or sp.cancel(function.level.subs(function.lam, 0) - level) != 0:
            x = Dummy(positive=True)
            general = function.func(function.args[0], x, *function.args[2:])
            return expander.taylor(
                lambda k: general.diff(x, k).subs(x, level) / sp.factorial(k) if k else at_rest,
                expander.expand(y - level),
            )
    # A short series shows at little cost whether the terms fall, which a long one takes minutes to.
    for count in (2, expander.size + 2):
        constant, *parts = map(expander.expand, function.near_start(count, _Eventually(expander)))
        parts = [part for part in parts if part.terms or part.error is not oo]
        if any(a.terms and b.terms and expander.compare(a.order, b.order) >= 0 for a, b in pairwise(parts)):
            raise NoExpansion("The optimal lambda does not become small there, so there is no series in it.")
    if len(parts) < 2 or any(expander.compare(a.order, b.order) >= 0 for a, b in pairwise(parts)):
        raise TooShort("Too many terms cancel.")
    return expander.add(constant, *parts[:-1], Series((), parts[-1].order))


class _Eventually(Signs):
    """Signs of expressions in the small quantity, once it is small enough."""

    def __init__(self, expander: Expander) -> None:
        self.expander = expander

    def sign(self, constant: Expr) -> int:
        return self.expander.sign(self.expander.expand(constant))
