"""Keeps SymPy from estimating a finite sum.

To compare a sum with a number, SymPy adds terms until one is small, and takes an integral for the rest. The
early terms of an unrolled recurrence or a binomial law are the small ones, so it would find 0. Any `subs`
compares, in a user's hands as well, so SymPy itself is mended.
"""

from __future__ import annotations

from functools import lru_cache
from typing import Any

from sympy import Add, Expr, S, Sum

from symbounds.algebra.substitute import substitute
from symbounds.algebra.sums.lucas import Lucas, lucas_sum
from symbounds.errors import LimitError

MOST_TERMS = 20_000

_estimated = Sum.euler_maclaurin


def _for_evalf(total: Sum, *arguments: Any, **options: Any) -> tuple[Expr, Expr]:
    """`evalf` is the caller that passes `eps`. It leaves the sum as it stands on `NotImplementedError`."""
    term, (index, lower, upper) = total.function, total.limits[0]
    is_plain = len(total.limits) == 1 and lower.is_Integer and upper.is_Integer and lower <= upper
    if not (is_plain and options.get("eps")) or total.free_symbols:
        return _estimated(total, *arguments, **options)
    if term.has(Lucas) and (closed := lucas_sum(term, (index, lower, upper), 2)):
        return closed[0], S.Zero
    if upper - lower < MOST_TERMS:
        return _added_up(total), S.Zero
    if term.has(Lucas):
        raise LimitError(f"A sum of {upper - lower + 1} terms has no closed form, and is past {MOST_TERMS}.")
    if not term.is_algebraic_expr(index):
        raise NotImplementedError
    return _estimated(total, *arguments, **options)


@lru_cache(maxsize=64)
def _added_up(total: Sum) -> Expr:
    index, lower, upper = total.limits[0]
    return Add(*(substitute(total.function, {index: S(j)}) for j in range(lower, upper + 1)))


def mend() -> None:
    """Such a sum is then added up exactly, or left alone."""
    Sum.euler_maclaurin = _for_evalf
