"""The functions that a text may call: how to build each, and where it is real and defined."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import sympy as sp
from sympy import And, Expr, Ge, Gt, Le, Lt, Ne, Or
from sympy.logic.boolalg import Boolean

from symbounds.algebra.conditions import is_whole
from symbounds.algebra.norm import sqnorm
from symbounds.errors import InputError
from symbounds.notation.read import guarded


class Function(NamedTuple):
    build: Callable[..., Expr]
    needs: Callable[..., list[Boolean]] = lambda *_: []
    arity: range = range(1, 2)


def relation(kind: Any, left: Expr, right: Any = 0) -> Boolean:
    """The relation as written, unless it is between rational numbers."""
    right = sp.Integer(right) if isinstance(right, int) else right
    if right == 0 and left.is_Mul:
        left = sp.Mul(*(factor for factor in left.args if not factor.is_positive))
    return kind(left, right, evaluate=bool(left.is_Number and right.is_Number))


def nonzero(x: Expr) -> list[Boolean]:
    bases = (f.base if f.is_Pow and f.exp.is_Rational else f for f in sp.Mul.make_args(x))
    return [relation(Ne, base) for base in bases]


def power_needs(base: Expr, exponent: Expr) -> list[Boolean]:
    """A negative base needs a whole exponent, and 0 needs one that is not negative."""
    if base.is_positive:
        return []
    if exponent.is_integer:
        if exponent.is_nonnegative:
            return []
        return nonzero(base) if exponent.is_negative else [Or(relation(Ne, base), relation(Ge, exponent))]
    if exponent.is_number:
        return [relation(Ge if exponent.is_positive else Gt, base)]
    at_zero = And(relation(Ge, base), relation(Ge, exponent))
    whole = And(is_whole(exponent), Or(relation(Ne, base), relation(Ge, exponent)))
    return [Or(relation(Gt, base), at_zero, whole)]


def finite_needs(parts: list[Expr], whole: Expr) -> list[Boolean]:
    """SymPy cancels cases as if they were finite, so those that may cancel need to be."""
    found = [
        cases
        for part in (parts if len(parts) > 1 else ())
        for cases in part.atoms(sp.Piecewise)
        if cases.has(sp.oo, -sp.oo)
    ]
    return [
        kind(cases, end, evaluate=False)
        for cases in dict.fromkeys(found)
        for kind, end in ((Lt, sp.oo), (Gt, -sp.oo))
        if cases.has(end) and (found.count(cases) > 1 or not whole.has(cases))
    ]


def _log(x: Expr, base: Expr | None = None) -> Expr:
    return sp.log(x) if base is None else sp.log(x, base)


def _log_needs(x: Expr, base: Expr | None = None) -> list[Boolean]:
    return [relation(Gt, x)] + ([] if base is None else [relation(Gt, base), relation(Ne, base, 1)])


def _is_odd_root_of_negative(x: Expr, degree: Expr) -> bool:
    return bool(degree.is_odd and x.is_negative)


def _root(x: Expr, degree: Expr) -> Expr:
    return -_root(-x, degree) if _is_odd_root_of_negative(x, degree) else guarded.power(x, 1 / degree)


def _root_needs(x: Expr, degree: Expr) -> list[Boolean]:
    return nonzero(degree) + ([] if _is_odd_root_of_negative(x, degree) else power_needs(x, 1 / degree))


def _lambert(x: Expr, branch: Expr = sp.S.Zero) -> Expr:
    if branch not in (0, -1):
        raise InputError("Only the branches 0 and -1 of Lambert's W are real.")
    return sp.LambertW(x, branch)


def _lambert_needs(x: Expr, branch: Expr = sp.S.Zero) -> list[Boolean]:
    return [relation(Ge, x, -sp.exp(-1))] + [relation(Lt, x)] * (branch == -1)


def _positive(x: Expr) -> list[Boolean]:
    return [relation(Gt, x)]


def _within_one(x: Expr) -> list[Boolean]:
    return [relation(Ge, x, -1), relation(Le, x, 1)]


def _growing(function: Any, largest: int = guarded.LARGEST_ARGUMENT) -> Callable[..., Expr]:
    return lambda *arguments: function(*(guarded.moderate(x, largest) for x in arguments))


def _extreme(function: Any) -> Callable[..., Expr]:
    # SymPy compares every pair of arguments, which is slow, and near a tie it can be wrong.
    return lambda *xs: function(*xs, evaluate=all(x.is_Number for x in xs))


_TWO, _ONE_OR_TWO, _MANY = range(2, 3), range(1, 3), range(2, 101)
_SPELLINGS = {
    "log ln": Function(_log, _log_needs, _ONE_OR_TWO),
    "log2": Function(lambda x: sp.log(x, 2), _positive),
    "log10": Function(lambda x: sp.log(x, 10), _positive),
    "log1p": Function(lambda x: sp.log(1 + x), lambda x: _positive(1 + x)),
    "exp": Function(lambda x: guarded.power(sp.E, x)),
    "expm1": Function(lambda x: guarded.power(sp.E, x) - 1),
    "pow Pow": Function(guarded.power, power_needs, _TWO),
    "Rational": Function(lambda a, b: a / b, lambda a, b: nonzero(b), _TWO),
    "sqrt": Function(lambda x: guarded.power(x, sp.S.Half), lambda x: [relation(Ge, x)]),
    "cbrt": Function(lambda x: _root(x, sp.Integer(3)), lambda x: _root_needs(x, sp.Integer(3))),
    "root": Function(_root, _root_needs, _TWO),
    "abs Abs": Function(guarded.stepwise(sp.Abs)),
    "sign sgn": Function(guarded.stepwise(sp.sign)),
    "min Min": Function(_extreme(sp.Min), arity=_MANY),
    "max Max": Function(_extreme(sp.Max), arity=_MANY),
    "floor": Function(guarded.stepwise(sp.floor)),
    "ceil ceiling": Function(guarded.stepwise(sp.ceiling)),
    "sinh": Function(_growing(sp.sinh)),
    "cosh": Function(_growing(sp.cosh)),
    "tanh": Function(_growing(sp.tanh)),
    "sech": Function(_growing(sp.sech)),
    "coth": Function(_growing(sp.coth), nonzero),
    "csch": Function(_growing(sp.csch), nonzero),
    "asinh arsinh arcsinh": Function(sp.asinh),
    "acosh arcosh arccosh": Function(sp.acosh, lambda x: [relation(Ge, x, 1)]),
    "atanh artanh arctanh": Function(sp.atanh, lambda x: [relation(Gt, x, -1), relation(Lt, x, 1)]),
    "sin": Function(_growing(sp.sin)),
    "cos": Function(_growing(sp.cos)),
    "tan": Function(_growing(sp.tan), lambda x: nonzero(_growing(sp.cos)(x))),
    "cot": Function(_growing(sp.cot), lambda x: nonzero(_growing(sp.sin)(x))),
    "asin arcsin": Function(sp.asin, _within_one),
    "acos arccos": Function(sp.acos, _within_one),
    "atan arctan": Function(sp.atan),
    "erf": Function(_growing(sp.erf)),
    "erfc": Function(_growing(sp.erfc)),
    "LambertW lambertw": Function(_lambert, _lambert_needs, _ONE_OR_TWO),
    "factorial": Function(_growing(sp.factorial, guarded.LARGEST_FACTORIAL), lambda x: [relation(Gt, x, -1)]),
    "gamma": Function(_growing(sp.gamma, guarded.LARGEST_FACTORIAL), _positive),
    "loggamma lgamma": Function(_growing(sp.loggamma, guarded.LARGEST_FACTORIAL), _positive),
    "harmonic": Function(_growing(sp.harmonic, guarded.LARGEST_FACTORIAL), lambda x: [relation(Gt, x, -1)]),
    "binomial binom": Function(guarded.binomial, arity=_TWO),
    "KroneckerDelta": Function(sp.KroneckerDelta, arity=_TWO),
    "sqnorm": Function(sqnorm),
}
FUNCTIONS = {name: function for names, function in _SPELLINGS.items() for name in names.split()}


def evident_needs(expression: Expr) -> set[Boolean]:
    """The needs that can still be read off the expression, after SymPy has cancelled what it can."""
    needs = [need for power in expression.atoms(sp.Pow) for need in power_needs(*power.args)]
    for call in expression.atoms(sp.Function):
        if type(call).__name__ in FUNCTIONS:
            needs += FUNCTIONS[type(call).__name__].needs(*call.args)
    return set(needs)
