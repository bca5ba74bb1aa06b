"""Keeps SymPy from estimating a long sum whose terms are not smooth.

To compare a sum with a number, SymPy adds terms until one is small, and takes an integral for the rest. The
early terms of an unrolled recurrence are the small ones, so it would find 0. Any `subs` compares, in a user's
hands as well, so SymPy itself is mended.
"""

from __future__ import annotations

from typing import Any

from sympy import Add, Expr, KroneckerDelta, Piecewise, S, Sum

from symbounds.algebra.substitute import substitute
from symbounds.algebra.sums.lucas import Lucas, lucas_sum
from symbounds.errors import LimitError

MOST_TERMS = 20_000

_estimated = Sum.euler_maclaurin


def _added_up(total: Sum, *arguments: Any, **options: Any) -> tuple[Expr, Expr]:
    term, (index, lower, upper) = total.function, total.limits[0]
    is_plain = len(total.limits) == 1 and lower.is_Integer and upper.is_Integer and lower <= upper
    if not (is_plain and term.has(Lucas, Piecewise, KroneckerDelta)):
        return _estimated(total, *arguments, **options)
    if closed := lucas_sum(term, (index, lower, upper), 2):
        return closed[0], S.Zero
    if upper - lower < MOST_TERMS:
        return Add(*(substitute(term, {index: S(j)}) for j in range(lower, upper + 1))), S.Zero
    if term.has(Lucas):
        raise LimitError(f"A sum of {upper - lower + 1} terms has no closed form, and is past {MOST_TERMS}.")
    return _estimated(total, *arguments, **options)


def mend() -> None:
    """Such a sum is then added up exactly."""
    Sum.euler_maclaurin = _added_up
