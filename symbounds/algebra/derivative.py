"""Derivatives that are remembered."""

from __future__ import annotations

from functools import lru_cache

import sympy as sp
from sympy import Expr, Symbol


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
