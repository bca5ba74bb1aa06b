"""Real functions on exact fractions, Arb balls and the two infinities."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from functools import reduce
from typing import Any

import sympy as sp
from flint import arb, fmpq, fmpz
from sympy import Basic, S

MOST_BITS = 1 << 16  # of an exact power, and of the working precision

# An `fmpq`, a finite `arb`, or the float `inf` or `-inf`.
Value = Any


class Unknown(Exception):
    """The value is undefined or not real, or this precision cannot tell."""


def compare(a: Value, b: Value) -> int | None:
    """The sign of `a - b`, or `None` if the balls overlap."""
    if isinstance(a, float) or isinstance(b, float):
        a, b = (x if isinstance(x, float) else 0.0 for x in (a, b))
    elif isinstance(a, arb) or isinstance(b, arb):
        a, b = a - b, 0
    return 1 if a > b else -1 if a < b else 0 if a == b else None


def sign_of(a: Value, b: Value = 0) -> int:
    sign = compare(a, b)
    if sign is None:
        raise Unknown
    return sign


def whole(x: Value) -> int:
    if not isinstance(x, fmpq) or x.q != 1:
        raise Unknown
    return int(x.p)


def settled(x: Value) -> Value:
    """A finite ball, as a fraction if it is a modest exact number."""
    if not isinstance(x, arb):
        return x
    if not x.is_finite():
        raise Unknown
    return x.fmpq() if x.is_exact() and abs(x.man_exp()[1]) < 4096 else x


def add(terms: list[Value]) -> Value:
    infinite = {term for term in terms if isinstance(term, float)}
    if len(infinite) > 1:
        raise Unknown
    return infinite.pop() if infinite else sum(sorted(terms, key=_inexact), fmpq(0))


def multiply(factors: list[Value]) -> Value:
    if not any(isinstance(factor, float) for factor in factors):
        return reduce(operator.mul, sorted(factors, key=_inexact), fmpq(1))
    sign = math.prod(map(sign_of, factors))
    if sign == 0:
        raise Unknown
    return sign * math.inf


def _inexact(x: Value) -> bool:
    return isinstance(x, arb)


def _power(base: Value, exponent: Value) -> Value:
    if isinstance(exponent, float) or (isinstance(base, float) and base < 0):
        raise Unknown
    if isinstance(base, float):
        return (fmpq(1), math.inf, fmpq(0))[sign_of(exponent)]
    if isinstance(base, fmpq) and base == 0:
        if sign_of(exponent) < 0:
            raise Unknown
        return fmpq(int(sign_of(exponent) == 0))
    if isinstance(exponent, fmpq):
        if isinstance(base, fmpq) and exponent.q < 64 and (base > 0 or exponent.q == 1):
            root = (
                fmpq(base.p.root(int(exponent.q)), base.q.root(int(exponent.q))) if exponent.q > 1 else base
            )
            if root ** int(exponent.q) == base and root.height_bits() * abs(exponent.p) <= MOST_BITS:
                return root ** int(exponent.p)
        if exponent.q == 1:
            return _whole_power(arb(base), exponent.p)
    if not base > 0:
        raise Unknown
    return arb(base) ** arb(exponent)


def _whole_power(base: arb, n: fmpz) -> arb:
    if base < 0:
        return (-1 if n % 2 else 1) * (-base) ** n
    if base > 0 or n <= 0:
        return base**n
    reach = base.abs_upper() ** n
    return reach.union(-reach if n % 2 else arb(0))


def _floor(x: Value) -> Value:
    return fmpq(x.floor()) if isinstance(x, fmpq) else x.floor()


def _extreme(sign: int, values: tuple[Value, ...]) -> Value:
    def better(a: Value, b: Value) -> Value:
        order = compare(a, b)
        if order is None:
            return arb(a).max(arb(b)) if sign > 0 else arb(a).min(arb(b))
        return a if order == sign else b

    return reduce(better, values)


def _gamma(x: Value) -> Value:
    if isinstance(x, fmpq) and x.q == 1 and 0 < x < 2000:
        return fmpq(fmpz.fac_ui(int(x.p) - 1))
    return arb(x).gamma()


def _binomial(n: Value, k: Value) -> Value:
    if isinstance(k, fmpq) and k.q == 1:
        natural = isinstance(n, fmpq) and n.q == 1 and n >= 0
        k = min(k, n - k) if natural else k
        if k < 0:
            return fmpq(0)
        if k <= 2000:
            return multiply([(n - j) / (j + 1) for j in range(int(k.p))])
    return arb(n + 1).gamma() * arb(k + 1).rgamma() * arb(n - k + 1).rgamma()


def _on_ball(name: str) -> Callable[[Value], Value]:
    return lambda x: getattr(arb(x), name)()


_SAME_NAME = (
    "exp log sin cos tan cot sec csc sinc asin acos atan sinh cosh tanh coth sech csch asinh acosh atanh"
)
FUNCTIONS: dict[Any, Callable[..., Value]] = {
    **{getattr(sp, name): _on_ball(name) for name in _SAME_NAME.split()},
    **{getattr(sp, name): _on_ball(name) for name in ("erf", "erfc", "erfi", "erfinv", "erfcinv")},
    sp.log: lambda x, base=None: arb(x).log() / (1 if base is None else arb(base).log()),
    sp.loggamma: _on_ball("lgamma"),
    sp.zeta: lambda s, a=1: arb(s).zeta(arb(a)),
    sp.Ei: _on_ball("ei"),
    sp.gamma: _gamma,
    sp.factorial: lambda n: _gamma(n + 1),
    sp.binomial: _binomial,
    sp.beta: lambda a, b: _gamma(a) * _gamma(b) / arb(_gamma(a + b)),
    sp.RisingFactorial: lambda x, n: arb(x).rising(arb(n)),
    sp.FallingFactorial: lambda x, n: arb(x - n + 1).rising(arb(n)),
    sp.polygamma: lambda n, x: (
        arb(x).digamma()
        if whole(n) == 0
        else (-1) ** (int(n.p) + 1) * _gamma(n + 1) * arb(n + 1).zeta(arb(x))
    ),
    sp.harmonic: lambda n, m=1: (
        arb(n + 1).digamma() + arb.const_euler() if m == 1 else arb(m).zeta() - arb(m).zeta(arb(n + 1))
    ),
    sp.uppergamma: lambda s, x: arb(x).gamma_upper(arb(s)),
    sp.lowergamma: lambda s, x: arb(x).gamma_lower(arb(s)),
    sp.expint: lambda s, x: arb(x).expint(arb(s)),
    sp.besseli: lambda n, x: arb(x).bessel_i(arb(n)),
    sp.besselj: lambda n, x: arb(x).bessel_j(arb(n)),
    sp.besselk: lambda n, x: arb(x).bessel_k(arb(n)),
    sp.floor: _floor,
    sp.ceiling: lambda x: -_floor(-x),
    sp.frac: lambda x: x - _floor(x),
    sp.Mod: lambda a, b: a - b * _floor(a * _power(b, fmpq(-1))),
    sp.KroneckerDelta: lambda a, b: fmpq(int(sign_of(a, b) == 0)),
    sp.Heaviside: lambda x, middle: (middle, fmpq(1), fmpq(0))[sign_of(x)],
    sp.re: lambda x: x,
    sp.im: lambda x: fmpq(0),
    sp.conjugate: lambda x: x,
    sp.UnevaluatedExpr: lambda x: x,
}
# These take infinite arguments too.
EXTENDED: dict[Any, Any] = {
    sp.Add: lambda *terms: add(list(terms)),
    sp.Mul: lambda *factors: multiply(list(factors)),
    sp.Pow: _power,
    sp.Abs: abs,
    sp.sign: lambda x: fmpq(sign_of(x)),
    sp.Max: lambda *values: _extreme(1, values),
    sp.Min: lambda *values: _extreme(-1, values),
}
AT_INFINITY = {(sp.exp, math.inf): math.inf, (sp.exp, -math.inf): fmpq(0), (sp.log, math.inf): math.inf}
CONSTANTS: dict[Basic, Callable[[], Value]] = {
    S.Pi: arb.pi,
    S.Exp1: arb.const_e,
    S.EulerGamma: arb.const_euler,
    S.Catalan: arb.const_catalan,
    S.GoldenRatio: lambda: (1 + arb(5).sqrt()) / 2,
    S.Infinity: lambda: math.inf,
    S.NegativeInfinity: lambda: -math.inf,
}
