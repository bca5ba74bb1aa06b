"""Coefficients of the expansions that do not follow from derivatives."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache

import sympy as sp
from sympy import Expr, Rational, S, log


def far_form(e: Expr) -> tuple[Expr, Callable[[int], Expr]]:
    """For a large argument `x`, by Euler and Maclaurin: the first terms, and the coefficients of `x**-k`."""
    (x,) = e.args
    if isinstance(e, sp.harmonic):
        return log(x) + S.EulerGamma + 1 / (2 * x), lambda k: -sp.bernoulli(k) / k if k > 1 else S.Zero
    first = (x - S.Half) * log(x) - x + log(2 * sp.pi) / 2
    return first, lambda k: sp.bernoulli(k + 1) / (k * (k + 1)) if k else S.Zero


@cache
def branch_term(k: int) -> tuple[Rational, Rational]:
    """The coefficient of `(2 + 2 e z)**(k/2)` in `W_0(z)`, and the helper term of its recurrence."""
    if k < 2:
        return ((S(-1), S(2)), (S(1), S(-1)))[k]
    helper = sum((branch_term(j)[0] * branch_term(k + 1 - j)[0] for j in range(2, k)), S.Zero)
    (older, older_helper), (old, _) = branch_term(k - 2), branch_term(k - 1)
    return Rational(k - 1, k + 1) * (older / 2 + older_helper / 4) - helper / 2 - old / (k + 1), helper
