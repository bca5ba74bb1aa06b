"""Derivatives that are remembered, and factoring that declines work which would not end.

SymPy reads `exp(123*x/1000)` as a power 123, so a harmless formula can be a polynomial of enormous degree.
"""

from __future__ import annotations

from functools import lru_cache

import sympy as sp
from sympy import Basic, Expr, Symbol

_HIGHEST_DEGREE, _MOST_OPERATIONS = 64, 600


@lru_cache(maxsize=4096)
def _degree(e: Basic) -> int:
    if isinstance(e, sp.exp) or e.is_Pow:
        base, power = e.as_base_exp()
        times = sum(abs(term.as_coeff_Mul(rational=True)[0].p) for term in sp.Add.make_args(power))
        return times * max(_degree(base), 1)
    if e.is_Add or e.is_Mul:
        return (max if e.is_Add else sum)(map(_degree, e.args))
    return max([int(not e.is_Rational), *map(_degree, e.args)])


def is_costly(e: Expr) -> bool:
    return _degree(e) > _HIGHEST_DEGREE or sp.count_ops(e) > _MOST_OPERATIONS


@lru_cache(maxsize=4096)
def derivative(e: Expr, x: Symbol, order: int = 1) -> Expr:
    """As `diff`, without its simplifying and its tests for 0, which take most of its time on a long sum."""
    if order != 1:
        return derivative(derivative(e, x, order - 1), x) if order else e
    if e.is_Add:
        return sp.Add(*(derivative(term, x) for term in e.args))
    if e.is_Mul:
        varying = [place for place, part in enumerate(e.args) if part.has(x)]
        return sp.Add(*(sp.Mul(*e.args[:j], derivative(e.args[j], x), *e.args[j + 1 :]) for j in varying))
    if isinstance(e, sp.exp | sp.log):
        return derivative(e.args[0], x) * e.fdiff()
    if e.is_Pow and e.exp.is_Integer:
        return e.exp * e.base ** (e.exp - 1) * derivative(e.base, x)
    return e.diff(x)


def factor(e: Expr) -> Expr:
    return e if is_costly(e) else sp.factor(e)


def cancel(e: Expr) -> Expr:
    return e if is_costly(e) else sp.cancel(e)
