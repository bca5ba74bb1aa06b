"""The functions that a text may call, and the term that each stands for."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from symbounds.convert.build import build
from symbounds.errors import InputError
from symbounds.statements.terms import Term, call, number, quotient


class Function(NamedTuple):
    term: Callable[..., Term]
    arity: range = range(1, 2)


def _root(x: Term, degree: Term) -> Term:
    if build(degree).is_odd and build(x).is_negative:
        return call("neg", _root(call("neg", x), degree))
    return call("pow", x, call("reciprocal", degree))


def _lambert(x: Term, branch: Term | None = None) -> Term:
    if branch is not None and build(branch) not in (0, -1):
        raise InputError("Only the branches 0 and -1 of Lambert's W are real.")
    return call("lambertw", x, 0 if branch is None else int(build(branch)))


_ONE, _TWO, _ONE_OR_TWO, _MANY = range(1, 2), range(2, 3), range(1, 3), range(2, 101)
# The first of each group of spellings is the operation.
_OPERATIONS = {
    _ONE: """exp, sqrt, abs Abs, sign sgn, floor, ceiling ceil, sinh, cosh, tanh, sech, coth, csch,
    asinh arsinh arcsinh, acosh arcosh arccosh, atanh artanh arctanh, sin, cos, tan, cot, asin arcsin,
    acos arccos, atan arctan, erf, erfc, factorial, gamma, loggamma lgamma, harmonic, sqnorm""",
    _TWO: "pow Pow, binomial binom",
    _ONE_OR_TWO: "log ln",
    _MANY: "min Min, max Max",
}
FUNCTIONS = {
    name: Function(partial(call, names.split()[0]), arity)
    for arity, groups in _OPERATIONS.items()
    for names in groups.split(",")
    for name in names.split()
} | {
    "log2": Function(lambda x: call("log", x, 2)),
    "log10": Function(lambda x: call("log", x, 10)),
    "log1p": Function(lambda x: call("log", call("add", 1, x))),
    "expm1": Function(lambda x: call("add", call("exp", x), call("neg", 1))),
    "Rational": Function(quotient, _TWO),
    "cbrt": Function(lambda x: _root(x, number(3))),
    "root": Function(_root, _TWO),
    "Mod": Function(partial(call, "mod"), _TWO),
    "KroneckerDelta": Function(partial(call, "delta"), _TWO),
    **dict.fromkeys(["LambertW", "lambertw"], Function(_lambert, _ONE_OR_TWO)),
}
