"""The functions of a statement on fractions, Arb balls and the two infinities, for `meaning.py` alone.

They repeat some of `numeric/balls/` on purpose: the kernel uses that, and this must be a second opinion.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import reduce
from threading import RLock
from typing import Any

from flint import arb, fmpq, fmpz

# Arb's precision is one setting for the whole process.
LOCK = RLock()

# An `fmpq`, a finite `arb`, or the float `inf` or `-inf`.
Real = Any

_MOST_BITS = 1 << 16  # of an exact power
_LONGEST_PRODUCT = 2000


class Unsettled(Exception):
    """There is no value to be had at this precision, or from this model."""


class Undefined(Unsettled):
    """It is certain that there is no value."""


def require(holds: bool) -> None:
    if not holds:
        raise Undefined


def order(a: Real, b: Real = 0) -> int:
    """The sign of `a - b`."""
    if isinstance(a, float) or isinstance(b, float):
        a, b = (x if isinstance(x, float) else 0.0 for x in (a, b))
    elif isinstance(a, arb) or isinstance(b, arb):
        a, b = a - b, 0
    if not (a > b or a < b or a == b):
        raise Unsettled
    return int(a > b) - int(a < b)


def is_whole(x: Real) -> bool:
    if isinstance(x, arb) and x.contains_integer():
        raise Unsettled
    return isinstance(x, fmpq) and x.q == 1


def checked(x: Real) -> Real:
    """A ball must be finite, and is a fraction if it is a modest exact number."""
    if not isinstance(x, arb):
        return fmpq(x) if isinstance(x, int | fmpz) else x
    if not x.is_finite():
        raise Unsettled
    return x.fmpq() if x.is_exact() and abs(x.man_exp()[1]) < 4096 else x


def add(*terms: Real) -> Real:
    infinite = {x for x in terms if isinstance(x, float)}
    require(len(infinite) < 2)
    return infinite.pop() if infinite else sum(sorted(terms, key=lambda x: isinstance(x, arb)), fmpq(0))


def multiply(*factors: Real) -> Real:
    if not any(isinstance(x, float) for x in factors):
        return math.prod(sorted(factors, key=lambda x: isinstance(x, arb)), start=fmpq(1))
    require(all(map(order, factors)))
    return math.prod(map(order, factors)) * math.inf


def power(base: Real, exponent: Real) -> Real:
    if isinstance(exponent, float) or (isinstance(base, float) and base < 0):
        raise Unsettled
    if isinstance(base, float):
        return (1, math.inf, 0)[order(exponent)]
    if isinstance(exponent, fmpq) and exponent in (0, 1, 2):  # These need no sign.
        return multiply(*[base] * int(exponent.p))
    if order(base) == 0:
        require(order(exponent) >= 0)
        return int(order(exponent) == 0)
    if base < 0:
        require(is_whole(exponent))
        return (-1 if exponent.p % 2 else 1) * power(-base, exponent)
    if isinstance(base, fmpq) and isinstance(exponent, fmpq) and exponent.q < 64:
        root = fmpq(base.p.root(int(exponent.q)), base.q.root(int(exponent.q)))
        if root ** int(exponent.q) == base and root.height_bits() * abs(exponent.p) <= _MOST_BITS:
            return root ** int(exponent.p)
    return arb(base) ** arb(exponent)


def _reciprocal(x: Real) -> Real:
    require(order(x) != 0)
    return 0 if isinstance(x, float) else 1 / x


def _log(x: Real, base: Real | None = None) -> Real:
    require(order(x) > 0)
    value = x if isinstance(x, float) else checked(arb(x).log())
    return value if base is None else multiply(value, checked(_reciprocal(_log(base))))


def _floor(x: Real) -> Real:
    return checked(x.floor())


def _extreme(side: int, values: tuple[Real, ...]) -> Real:
    def better(a: Real, b: Real) -> Real:
        try:
            return a if order(a, b) == side else b
        except Unsettled:
            return arb(a).max(arb(b)) if side > 0 else arb(a).min(arb(b))

    return reduce(better, values)


def _gamma(x: Real) -> Real:
    if order(x) <= 0:  # Between its poles it has values, which text does not admit and SymPy does.
        raise Undefined if is_whole(x) else Unsettled
    exact = isinstance(x, fmpq) and x.q == 1 and x < _LONGEST_PRODUCT
    return fmpq(fmpz.fac_ui(int(x.p) - 1)) if exact else arb(x).gamma()


def _binomial(n: Real, k: Real) -> Real:
    if isinstance(k, fmpq) and k.q == 1:
        k = min(k, n - k) if isinstance(n, fmpq) and n.q == 1 and n >= 0 else k
        if k <= _LONGEST_PRODUCT:
            return 0 if k < 0 else multiply(*((n - j) / (j + 1) for j in range(int(k.p))))
    return arb(n + 1).gamma() * arb(k + 1).rgamma() * arb(n - k + 1).rgamma()


def _harmonic(n: Real) -> Real:
    if isinstance(n, fmpq) and n.q == 1 and 0 <= n < _LONGEST_PRODUCT:
        return fmpq.harmonic(int(n.p))
    return arb(n + 1).digamma() + arb.const_euler()


def _lambert(x: Real, branch: Real) -> Real:
    require(order(x, -arb(-1).exp()) > 0 and (branch == 0 or order(x) < 0))
    return arb(x).lambertw(int(branch.p))


def _on_balls(name: str, inside: Callable[[Real], bool] = lambda x: True) -> Callable[[Real], Real]:
    def function(x: Real) -> Real:
        require(inside(x))
        return getattr(arb(x), name)()

    return function


# These take infinite operands too.
EXTENDED: dict[str, Callable[..., Real]] = {
    "add": add,
    "mul": multiply,
    "neg": lambda x: -x,
    "reciprocal": _reciprocal,
    "pow": power,
    "sqrt": lambda x: power(x, fmpq(1, 2)),
    "exp": lambda x: (x if x > 0 else 0) if isinstance(x, float) else arb(x).exp(),
    "log": _log,
    "abs": abs,
    "sign": order,
    "max": lambda *values: _extreme(1, values),
    "min": lambda *values: _extreme(-1, values),
}
FUNCTIONS: dict[str, Callable[..., Real]] = {
    **EXTENDED,
    **{
        name: _on_balls(name)
        for name in ["sinh", "cosh", "tanh", "sech", "asinh", "sin", "cos", "tan", "atan", "erf", "erfc"]
    },
    **{name: _on_balls(name, lambda x: order(x) != 0) for name in ("coth", "csch", "cot")},
    **{name: _on_balls(name, lambda x: order(abs(x), 1) <= 0) for name in ("asin", "acos")},
    "atanh": _on_balls("atanh", lambda x: order(abs(x), 1) < 0),
    "acosh": _on_balls("acosh", lambda x: order(x, 1) >= 0),
    "loggamma": _on_balls("lgamma", lambda x: order(x) > 0),
    "gamma": _gamma,
    "factorial": lambda n: _gamma(n + 1),
    "binomial": _binomial,
    "harmonic": _harmonic,
    "lambertw": _lambert,
    "floor": _floor,
    "ceiling": lambda x: -_floor(-x),
    "mod": lambda a, b: a - b * _floor(a * _reciprocal(b)),
    "delta": lambda a, b: int(order(a, b) == 0),
    "pi": arb.pi,
    "e": arb.const_e,
    "oo": lambda: math.inf,
}
