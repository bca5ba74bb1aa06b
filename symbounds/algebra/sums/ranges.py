"""The range of a sum or a product.

A sum whose upper limit is below its lower one is empty, and 0. A sum over `i != k` is written
`Sum(term * (1 - KroneckerDelta(i, k)), (i, 1, K))`.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

from sympy import Basic, Dummy, Expr, Ge, KroneckerDelta, Le, Product, S, Sum, Symbol, log

from symbounds.algebra.conditions import Conditions, merge

Limit = tuple[Symbol, Expr, Expr]
NOT_FINITE = (S.Infinity, S.NegativeInfinity, S.ComplexInfinity, S.NaN)


def sum_over(term: Expr, limits: Sequence[Limit]) -> Expr:
    """The sum over nested ranges, outermost first. With none it is the term."""
    return Sum(term, *reversed(limits)) if limits else term


def sum_except(term: Expr, limit: Limit, skipped: Expr) -> Expr:
    """The sum of `term` over the range, leaving out the index `skipped`."""
    return Sum(term * (1 - KroneckerDelta(limit[0], skipped)), limit)


def peel(total: Sum | Product) -> tuple[Expr, Limit]:
    """The summand and the limit of the outermost of nested sums, or of nested products."""
    *inner, outer = total.limits
    return (total.func(total.function, *inner) if inner else total.function), tuple(outer)


@lru_cache(maxsize=16384)
def has_sum(expression: Basic) -> bool:
    """Whether it holds a sum or a product. Unlike `has`, it looks at a repeated part once."""
    return isinstance(expression, Sum | Product) or any(map(has_sum, expression.args))


def through_parts(walk: Callable[..., Basic], expression: Basic, *context: Any) -> Basic:
    """Carry a walk over sums through an expression that is no sum itself. One with none inside is kept."""
    if not has_sum(expression):
        return expression
    return with_parts(expression, [walk(part, *context) for part in expression.args])


def with_parts(expression: Basic, parts: Sequence[Basic]) -> Basic:
    """Built anew, unless nothing has changed."""
    if tuple(parts) == expression.args:
        return expression
    return log_of(*parts) if isinstance(expression, log) and len(parts) == 1 else expression.func(*parts)


def log_of(x: Expr) -> Expr:
    """SymPy has no rule for the logarithm of symbolic terms added up, and is slow to find that out."""
    return log(x, evaluate=not (x.is_Add and not x.is_number and not x.has(S.ImaginaryUnit, *NOT_FINITE)))


def fresh_index(lower: Expr = S.One) -> Dummy:
    """A new bound index, whose flags claim no more than its range gives."""
    return Dummy("j", integer=True, positive=True) if lower.is_positive else Dummy("j", integer=True)


def in_range(index: Expr, lower: Expr, upper: Expr) -> Conditions:
    """The conditions `lower <= index <= upper`, less those that the flags settle as true."""
    # SymPy is slow to find that it cannot order two unrelated counts.
    is_open = index != upper and all(x.is_Symbol or x.is_Indexed for x in (index, upper))
    is_open = is_open and index.is_positive and upper.is_positive
    is_above = lower is S.One and index.is_Symbol and index.is_integer and index.is_positive
    return merge([is_above or Ge(index, lower), Le(index, upper, evaluate=not is_open)])
