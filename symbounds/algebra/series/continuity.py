"""Whether putting a value in gives the limit there. SymPy reads `0 * f(oo)` as 0, and `0**0` as 1."""

from __future__ import annotations

from collections.abc import Sequence

from sympy import AccumBounds, Basic, Expr, Piecewise, Product, S, Sum, Symbol, oo

from symbounds.algebra.rounding import JUMPS
from symbounds.algebra.substitute import substitute
from symbounds.algebra.values import variables


def is_undefined(value: Basic) -> bool:
    return value.has(S.NaN, S.ComplexInfinity, AccumBounds)


def is_indeterminate(operation: Basic, limits: Sequence[Expr]) -> bool:
    """Whether the limits of an operation's arguments leave its own open."""
    infinite = [x for x in limits if x.has(oo, -oo)]
    if operation.is_Add:
        return len(infinite) > 1 and set(infinite) not in ({oo}, {-oo})
    if operation.is_Pow:
        base, exponent = limits
        return (exponent == 0 and (base == 0 or base in infinite)) or (base == 1 and exponent in infinite)
    return bool(operation.is_Mul and infinite and S.Zero in limits)


def is_continuous(expression: Basic, x: Symbol, at: Expr) -> bool:
    """Whether a formula or a condition evidently tends to its value at the point, which may be `oo`."""

    def put(part: Basic) -> Basic:
        return substitute(part, {x: at})

    if x not in variables(expression):
        return True
    if isinstance(expression, Piecewise):
        for value, condition in expression.args:
            if not is_continuous(condition, x, at):
                return False
            if (holds := put(condition)) is not S.false and not is_continuous(value, x, at):
                return False
            if holds is S.true:
                break
        return not is_undefined(put(expression))
    if isinstance(expression, Sum | Product) and x in variables(*expression.limits):
        return False
    if not all(is_continuous(part, x, at) for part in expression.args):
        return False
    if expression.is_Relational:
        gap = put(expression.lhs) - put(expression.rhs)
        return bool(gap.is_extended_nonzero or (gap.has(oo, -oo) and not is_undefined(gap)))
    if isinstance(expression, JUMPS) and not put(expression.args[0]).is_infinite:
        return False
    is_arithmetic = expression.is_Add or expression.is_Mul or expression.is_Pow
    if is_arithmetic and is_indeterminate(expression, list(map(put, expression.args))):
        return False
    return not is_undefined(put(expression))
