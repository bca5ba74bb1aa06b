"""One point in high precision: Arb where it knows the functions, and mpmath for the rest."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from fractions import Fraction
from functools import lru_cache
from typing import Any

import numpy as np
from flint import arb, fmpq
from sympy import (
    And,
    Basic,
    Eq,
    Expr,
    Float,
    Function,
    IndexedBase,
    Integral,
    LambertW,
    Mul,
    Ne,
    Piecewise,
    Pow,
    Product,
    S,
    Sum,
    erfc,
    log,
)
from sympy.core.evalf import PrecisionExhausted
from sympy.logic.boolalg import Boolean

from symbounds.algebra.rounding import JUMPS
from symbounds.algebra.special import Enclosable
from symbounds.algebra.substitute import substitute
from symbounds.algebra.table import Entry
from symbounds.algebra.values import variables
from symbounds.errors import DomainError
from symbounds.notation.write.text import text
from symbounds.numeric.arrays.primitives import Erfc
from symbounds.numeric.arrays.rewrite import cancel_anchors, tails
from symbounds.numeric.balls import evaluate as balls
from symbounds.numeric.balls.functions import EXTENDED, FUNCTIONS

Point = Mapping[Basic, Any]
_PRECISIONS = (128, 512, 2048)


class _ByEvalf(Enclosable, Expr):
    """A part that Arb does not know. Its ball rests on mpmath's accuracy, so it is no proof."""

    is_commutative = True

    def _ball(self, evaluate: Callable[[Expr], arb], precision: int) -> arb:
        part = self.args[0]
        places = int(precision / 3.3) + 5
        inputs = {x: evaluate(x) for x in part.free_symbols}
        numbers = {x: balls.rational(v) for x, v in inputs.items() if v.is_finite()}
        try:
            found = part.xreplace(numbers).evalf(places, strict=True) if precision <= 4096 else S.NaN
        except (PrecisionExhausted, ValueError, ZeroDivisionError):
            return arb.nan()
        if not (found.is_Float or found == 0):
            return arb.nan()
        return arb(Float(found, places)) * arb(1, arb(2) ** (16 - precision))


class _AtAJump(Enclosable, Expr):
    """A floor or the like. No ball settles it exactly at a jump, as in `ceiling(log2(4))`."""

    is_commutative = True

    def _ball(self, evaluate: Callable[[Expr], arb], precision: int) -> arb:
        jump = self.args[0]
        found = evaluate(jump.func(*map(_for_arb, jump.args), evaluate=False))
        inputs = {x: evaluate(x) for x in jump.free_symbols if x.is_Symbol}
        if found.rad() < 0.25 or precision < _PRECISIONS[1] or not all(x.is_exact() for x in inputs.values()):
            return found
        value = substitute(jump, {x: balls.rational(v) for x, v in inputs.items()})
        return found if value.has(jump.func) else evaluate(value)


@lru_cache(maxsize=1024)
def _for_arb(expression: Basic) -> Basic:
    if expression.is_Add:
        expression = cancel_anchors(expression, tails)
    kind = type(expression)
    if isinstance(expression, Enclosable) or not expression.args:
        return expression
    if kind in JUMPS and any(part.has(Function, Pow) for part in expression.args):
        return _AtAJump(expression)
    known = kind in FUNCTIONS or kind in EXTENDED or kind in (LambertW, Piecewise)
    if isinstance(expression, Function | Integral) and not known:
        return _ByEvalf(expression)
    parts = tuple(map(_for_arb, expression.args))
    if kind is erfc:
        return Erfc(*parts)
    if expression.is_Mul:
        parts = tuple(_unless_weightless(f, parts) if isinstance(f, log) else f for f in parts)
    return expression if parts == expression.args else expression.func(*parts)


def _unless_weightless(logarithm: log, factors: tuple[Expr, ...]) -> Expr:
    """`x log(x/y)` is 0 at `x = 0`, as in an entropy."""
    top, bottom = logarithm.args[0].as_numer_denom()
    for x in Mul.make_args(top):
        if x.free_symbols and (x in factors or -x in factors):
            return Piecewise((0, And(Eq(x, 0), Ne(bottom, 0))), (logarithm, True))
    return logarithm


def holds(condition: Boolean, point: Point) -> bool:
    found = (balls.truth(_for_arb(condition), point, precision) for precision in _PRECISIONS)
    return next((truth for truth in found if truth is not None), False)


def double_or_nan(expression: Expr, point: Point) -> float:
    for precision in _PRECISIONS:
        found = balls.value(_for_arb(expression), point, precision)
        if isinstance(found, float):
            return found
        if isinstance(found, fmpq):
            try:
                return float(Fraction(int(found.p), int(found.q)))
            except OverflowError:
                return math.inf if found > 0 else -math.inf
        if found is not None and (found.rel_accuracy_bits() >= 55 or found.rad() < arb(2) ** -1080):
            return float(found) + 0.0
    return math.nan


def double(expression: Expr, point: Point) -> float:
    found = double_or_nan(expression, point)
    return float(digits(expression, point, 17)) if math.isnan(found) else found


def digits(expression: Expr, point: Point, count: int) -> Expr:
    try:
        return balls.digits(_for_arb(expression), point, count)
    except DomainError:
        part = _at_fault(expression, point)
        where = describe(part, point)
        if balls.value(_for_arb(part), point, _PRECISIONS[-1]) is not None:
            raise DomainError(f"{text(part)} cannot be evaluated accurately at {where}.") from None
        hint = ""
        if part.has(IndexedBase, Entry, Sum, Product):
            hint = " Limits and indices must be integers, and an array needs an entry for each index from 1."
        raise DomainError(f"{text(part)} is not defined, or not real, at {where}.{hint}") from None


def _at_fault(expression: Expr, point: Point) -> Expr:
    """The smallest part with no value."""
    parts = (
        expression.args
        if expression.is_Add or expression.is_Mul or expression.is_Pow or type(expression) in FUNCTIONS
        else ()
    )
    if isinstance(expression, Piecewise):
        parts = tuple(value for value, condition in expression.args if holds(condition, point))[:1]
    for part in parts:
        if balls.value(_for_arb(part), point, _PRECISIONS[-1]) is None:
            return _at_fault(part, point)
    return expression


def describe(expression: Basic, point: Point) -> str:
    """The values that the expression depends on, as in "n = 1, d = 2"."""
    shown = sorted((x.name, point[x]) for x in variables(expression) if x in point and not x.is_Dummy)
    words = [f"{name} of length {len(v)}" if np.ndim(v) else f"{name} = {v}" for name, v in shown]
    return ", ".join(words) or "the point"
