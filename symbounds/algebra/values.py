"""Python values as exact SymPy ones, without ever reading a string."""

from __future__ import annotations

import math
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from numbers import Integral, Real
from numbers import Rational as Ratio
from typing import Any

from sympy import (
    Basic,
    Float,
    Indexed,
    IndexedBase,
    Integer,
    MatrixSymbol,
    Product,
    Rational,
    Sum,
    Symbol,
    log,
    oo,
)

from symbounds.errors import InputError


def exact(value: object) -> Basic:
    """A number or an expression, with each decimal read as the fraction that it spells."""
    if isinstance(value, Basic):
        decimals = value.atoms(Float)
        return value.xreplace({x: _spelled(x) for x in decimals}) if decimals else value
    if isinstance(value, bool):
        raise InputError(f"Expected a number or an expression, but got {value}.")
    if isinstance(value, Integral):
        return Integer(int(value))
    if isinstance(value, Ratio):
        return Rational(value.numerator, value.denominator)
    if isinstance(value, Real | Decimal):
        if math.isnan(value):
            raise InputError("Expected a number, but got nan.")
        return (oo if float(value) > 0 else -oo) if math.isinf(value) else Rational(str(value))
    raise InputError(f"Expected a number or a SymPy expression, but got {type(value).__name__}.")


def _spelled(decimal: Float) -> Rational:
    is_double = decimal._prec <= 53 and 1e-300 < abs(decimal) < 1e300
    return Rational(repr(float(decimal)) if is_double else str(decimal))


@lru_cache(maxsize=4096)
def intended(x: float) -> Fraction | None:
    """The fraction that a float stands for, as with 0.1, `1/3` or `1 - 0.9`; `None` for one like `exp(1)`."""
    if not math.isfinite(x):
        return None
    if float(f"{x:.12g}") == x:
        return Fraction(f"{x:.12g}")
    simple = Fraction(x).limit_denominator(10**5)
    return simple if math.isclose(simple, x, rel_tol=1e-13) else None


def as_meant(value: Any) -> Any:
    """With natural logarithms, and each float as the fraction that it stands for.

    SymPy rounds `0.5 * x / 3` before we see it.
    """
    if isinstance(value, float):
        value = Float(value) if math.isfinite(value) else value
    if not isinstance(value, Basic):
        return value
    fractions = {
        x: intended(float(x)) for x in value.atoms(Float) if x._prec <= 53 and 1e-300 < abs(x) < 1e300
    }
    value = natural_logs(value)
    return value.xreplace({x: exact(fraction) for x, fraction in fractions.items() if fraction is not None})


def natural_logs(expression: Any) -> Any:
    """With each `log(x, base)` that was left standing as a quotient: our algebra knows only `log(x)`."""
    if not any(len(x.args) > 1 for x in expression.atoms(log)):
        return expression
    return expression.replace(log, lambda x, *base: log(x) / log(*base) if base else log(x))


def variables(*expressions: Basic) -> set[Symbol | IndexedBase]:
    """The free symbols, indexed bases and matrix symbols of the expressions."""
    return set().union(*map(_variables, expressions))


@lru_cache(maxsize=16384)
def _variables(expression: Basic) -> frozenset[Symbol | IndexedBase]:
    """Remembered part by part: SymPy's `free_symbols` rebuilds every sum each time that it is asked."""
    if isinstance(expression, Symbol | IndexedBase):
        return frozenset([expression])
    if isinstance(expression, MatrixSymbol):
        return _variables(expression.rows) | {expression}
    if isinstance(expression, Sum | Product):
        found = _variables(expression.function)
        for index, *ends in expression.limits:
            found = (found - {index}).union(*map(_variables, ends))
        return found
    found = frozenset().union(*map(_variables, expression.args))
    owner = next(kind for kind in type(expression).__mro__ if "free_symbols" in vars(kind))
    if owner in (Basic, Indexed):
        return found
    free = expression.free_symbols  # It binds something, in its own way.
    return frozenset(x for x in found if x in free or isinstance(x, IndexedBase))
