"""Whether putting a value in gives the limit there. SymPy reads `0 * f(oo)` as 0, and `0**0` as 1.

Nothing counts as continuous unless it is listed here, or says so through `Special._is_continuous`.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import sympy as sp
from sympy import AccumBounds, Basic, Expr, MatrixExpr, Piecewise, Product, S, Sum, Symbol, Tuple, oo
from sympy.functions.elementary.hyperbolic import HyperbolicFunction, InverseHyperbolicFunction

from symbounds.algebra.matrices.functions import quadratic_form
from symbounds.algebra.norm import sqnorm
from symbounds.algebra.rounding import JUMPS
from symbounds.algebra.special import Special
from symbounds.algebra.substitute import substitute
from symbounds.algebra.values import variables
from symbounds.errors import UnsupportedError, brief

# These are continuous wherever SymPy gives them a value, at infinity too.
ELEMENTARY = (sp.log, sp.exp, sp.LambertW, sp.Min, sp.Max, sp.Abs)
_EVERYWHERE = (
    *(*ELEMENTARY, sp.erf, sp.erfc, sp.erfinv, sp.erfcinv, sp.sin, sp.cos, sp.tan, sp.atan, sp.asin, sp.acos),
    *(HyperbolicFunction, InverseHyperbolicFunction, sp.gamma, sp.loggamma, sp.factorial, sp.harmonic),
    *(Symbol, Tuple, sp.Lambda, sp.And, sp.Or, sp.Not, Sum, Product, sp.Trace, sp.Determinant),
)
_WHERE_FINITE = (sp.binomial, sp.polygamma, sp.MatAdd, sp.MatMul, sp.ImmutableMatrix)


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


def require_fixed_sizes(expressions: Iterable[Basic], x: Symbol, dimension: Expr | None) -> None:
    """Refuse a limit in the size of a symbolic matrix or vector: a trace or a norm varies with it."""
    whole = Tuple(*expressions)
    sized = [m for m in whole.atoms(MatrixExpr) if x in variables(S(m.rows))]
    if dimension is not None and x in variables(dimension):
        sized += [norm.args[0] for norm in whole.atoms(sqnorm, quadratic_form)]
    for part in sorted(sized, key=lambda part: (not isinstance(part, sp.MatrixSymbol), str(part))):
        raise UnsupportedError(
            f"{x} is the size of {brief(part)}, which changes with it. First put in its value at every size "
            "with .subs(), such as a multiple of the Identity for a matrix, or a number for a mean."
        )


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
    limits = {place: put(part) for place, part in enumerate(expression.args) if x in variables(part)}
    return _follows_its_arguments(expression, limits) and not is_undefined(put(expression))


def _follows_its_arguments(node: Basic, limits: dict[int, Basic]) -> bool:
    every = [limits.get(place, part) for place, part in enumerate(node.args)]
    if isinstance(node, Special):
        return node._is_continuous(limits)
    if isinstance(node, JUMPS):
        return bool(every[0].is_infinite)
    if isinstance(node, _WHERE_FINITE):
        return not any(part.has(oo, -oo) for part in every)
    if node.is_Matrix:
        return False
    if (isinstance(node, sp.log) or (node.is_Pow and not every[1].is_positive)) and _may_hit_zero(every[0]):
        return False
    if node.is_Add or node.is_Mul or node.is_Pow:
        return not is_indeterminate(node, every)
    return isinstance(node, _EVERYWHERE)


def _may_hit_zero(base: Expr) -> bool:
    """Whether it may be 0 at a count or a schedule that a mean runs over, unseen by any condition."""
    may_vanish = not (base.is_extended_nonzero or base.has(oo, -oo))
    return may_vanish and any(x.is_integer for x in base.atoms(sp.Dummy, Special))
