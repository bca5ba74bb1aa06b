"""Functions of one variable on `Approx` arrays. Any other function is evaluated in high precision."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import numpy as np
import sympy

from symbounds.numeric.arrays import floats
from symbounds.numeric.arrays.floats import SMALL, Approx, Array, bounded, unit
from symbounds.numeric.arrays.lambert import lambert_gap
from symbounds.numeric.arrays.primitives import SERIES, Erfc, Expm1, Log1p, taylor_coefficient

_DOUBLE = 2.0**-53


@dataclass(frozen=True)
class Smooth:
    """A function with a bound on its condition number `|x f'(x) / f(x)|`, as `condition(x, f(x))`.

    - `at_ends`: on any interval, the bound is largest at an end.
    - `at_zero`: the function is analytic at 0, so a tiny argument need not be known well.
    - `roundings`: its own error, in doubles if it has no `longdouble` form.
    """

    function: Callable[[Array], Array]
    condition: Callable[[Array, Array], Any]
    at_ends: bool = True
    at_zero: bool = True
    double_only: bool = False
    roundings: int = 4

    def __call__(self, a: Approx) -> Approx:
        y, lost = floats.watched(self.function, a.x)
        own = self.roundings * (_DOUBLE if self.double_only else unit(y))
        if a.exact:
            result = Approx(y, own)
        elif self.at_ends and a.uniform and (spread := self._worst(a) * a.error) < 256 * unit(y) + 16 * own:
            result = Approx(y, spread + own if a.error < SMALL else math.inf)
        else:
            spread = self.condition(a.x, y) * a.error
            linear = (a.error < SMALL) & (spread < SMALL)
            linear |= self.at_zero & (np.abs(a.x) * (1 + a.error) < SMALL)
            settled = (a.x == 0) & (a.error < np.inf) | np.isinf(a.x) & (a.error < 1)
            result = bounded(y, np.where(settled, 0, np.where(linear, 1.01 * spread, np.inf)) + own)
        return floats.out_of_range(y, result.error, a.x) if lost else result

    def _worst(self, a: Approx) -> float:
        ends = np.array([a.low, a.high])
        values = self.function(ends)
        # Past the edge of the domain the bound means nothing, and the edge itself lies between the ends.
        return math.inf if np.isnan(values).any() else float(np.max(self.condition(ends, values)))


def _special(name: str, *arguments: Any) -> Callable[[Array], Array]:
    """A SciPy function. It has no `longdouble` form and reports no underflow, so both are left to Arb."""

    def function(x: Array) -> Array:
        from scipy import special

        with np.errstate(all="ignore"):
            double = x.astype(np.float64)
            y = getattr(special, name)(double, *arguments)
            faint = (np.abs(y) < 1e-300) & (x != 0) & np.isfinite(x)
            return np.where(faint | (y.imag != 0) | (np.isinf(y) & np.isfinite(x)), np.nan, y.real).astype(
                x.dtype
            )

    return function


def _from_scipy(
    name: str, condition: Callable[[Array, Array], Any], *arguments: Any
) -> Callable[..., Approx]:
    smooth = Smooth(_special(name, *arguments), condition, at_ends=False, double_only=True, roundings=16)
    return lambda a: smooth(Approx(a.x, a.error + _DOUBLE))


def logarithm(a: Approx) -> Approx:
    y = np.log(a.x)
    if a.exact:
        return Approx(y, 2 * unit(y))
    if a.uniform and a.error < SMALL and (a.low > 1.05 or a.high < 0.95):
        nearest = a.low if a.low > 1 else a.high
        return Approx(y, 1.01 * a.error / abs(float(np.log(nearest))) + 2 * unit(y))
    slip = np.where(a.error < 1, -np.log1p(-np.asarray(a.error)), np.inf)
    return floats.from_absolute(y, slip + np.where(np.isinf(y), 0, 2 * unit(y) * np.abs(y)))


def log_gamma(a: Approx) -> Approx:
    """For positive arguments, by Stirling's series, so that it has the precision of any float type."""
    x, one = a.x, a.x.dtype.type(1)
    shifted, product = x, one
    for _ in range(20 if not a.low >= 20 else 0):
        product, shifted = np.where(x < 20, product * shifted, one), shifted + (x < 20)
    main = (shifted - 0.5) * np.log(shifted)
    y = main - shifted + _stirling_rest(shifted) - np.log(product)
    absolute = 4 * unit(y) * (main + np.abs(y) + 40 * (x < 20)) + (1 + x * np.log(2 + x)) * a.error
    return floats.from_absolute(np.where(x > 0, y, np.nan), np.where(a.error < SMALL, absolute, np.inf))


def _stirling_rest(x: Array) -> Array:
    """`loggamma(x) - (x - 1/2) log(x) + x`, for `x >= 20`."""
    one = x.dtype.type(1)
    tail, step = 0 * one, 1 / x / x
    for top, bottom in reversed(_stirling()):
        tail = tail * step + one * top / bottom
    return np.log(8 * np.arctan(one)) / 2 + tail / x


def binomial_mass(n: Approx, k: Approx, p: Approx, q: Approx) -> Approx:
    """`binomial(n, k) p^k q^(n-k)` for `q = 1 - p`, in Loader's saddle-point form.

    No part is large where the mass is not tiny, so the error grows only like `|k - n p|`.
    """
    if not n.whole + k.whole < floats.LARGEST_WHOLE:
        return floats.unknown(n.x.dtype.type)
    u, total = unit(n.x), _factorial_rest(n.x)
    absolute, impossible = 16 * u * (1 + total), (k.x < 0) | (k.x > n.x)
    for count, share in ((k.x, p), (n.x - k.x, q)):
        mean = n.x * share.x
        gap = count - mean
        surprise = np.where(count > 0, count * np.log1p(gap / mean), 0)
        total = total - _factorial_rest(count) - (surprise - gap)
        slip = np.where(share.error < SMALL, 1.01 * share.error + u, np.inf)
        absolute = absolute + np.abs(gap) * (slip + 2 * u) + 3 * u * np.abs(surprise) + mean * slip**2
        impossible = impossible | (count > 0) & (share.x == 0) & (share.error < np.inf)
    mass = floats.exponential(floats.from_absolute(total, absolute))
    mass = floats.choose(impossible, Approx(np.zeros_like(n.x)), mass)
    return floats.choose((n.x >= 0) & (p.x >= 0) & (q.x >= 0), mass, floats.unknown(n.x.dtype.type))


def _factorial_rest(n: Array) -> Array:
    """`log(n!) - n log(n) + n`, for whole numbers."""
    rest = np.log(n) / 2 + _stirling_rest(n)
    return (
        rest
        if n.min() >= 20
        else np.where(n < 20, _first_rests(n.dtype.type)[np.clip(n, 0, 19).astype(np.intp)], rest)
    )


@cache
def _first_rests(dtype: Any) -> Array:
    exact = (sympy.log(sympy.factorial(n) / sympy.Integer(n) ** n) + n for n in range(20))
    return np.array([dtype(str(x.evalf(25))) for x in exact])


@cache
def _stirling() -> list[tuple[int, int]]:
    terms = (sympy.bernoulli(2 * k) / (2 * k * (2 * k - 1)) for k in range(1, 9))
    return [(term.p, term.q) for term in terms]


def _sign(a: Approx) -> Approx:
    return floats.choose(a.within(0.5), Approx(np.sign(a.x), 0.0, 1.0), floats.unknown(a.x.dtype.type))


def _floor(a: Approx) -> Approx:
    if a.exact:
        return Approx(np.floor(a.x))
    slack = np.abs(a.x) * (a.error + 2 * unit(a.x) * (a.error != 0))
    clear = np.floor(a.x - slack) == np.floor(a.x + slack)
    return floats.from_absolute(np.floor(a.x), np.where(clear, 0, slack + 1))


def _mild(x: Array, y: Array) -> float:
    return 1.0


def _steep(x: Array, y: Array) -> Array:
    return 1 + np.abs(x)


def _up_to_one(x: Array, y: Array) -> Array:
    return 1 / (1 - np.abs(x))


def _log1p_condition(x: Array, y: Array) -> Array:
    return 1 / np.minimum(1 + x, 1)


def _gaussian_inverse(x: Array, y: Array) -> Array:
    return np.where(y == 0, np.where(x == 0, 1, np.inf), np.abs(x / y) * np.exp(y * y))


def _lambert_condition(x: Array, y: Array) -> Array:
    # SciPy's own error grows towards the branch point too.
    return np.where(y < -0.99, np.inf, 4 / np.abs(1 + y))


FUNCTIONS: dict[Any, Callable[[Approx], Approx]] = {
    sympy.exp: floats.exponential,
    sympy.log: logarithm,
    sympy.loggamma: log_gamma,
    sympy.gamma: lambda a: floats.exponential(log_gamma(a)),
    sympy.Abs: lambda a: Approx(np.abs(a.x), a.error, a.whole),
    sympy.sign: _sign,
    sympy.floor: _floor,
    sympy.ceiling: lambda a: -_floor(-a),
    Log1p: Smooth(np.log1p, _log1p_condition),
    Expm1: Smooth(np.expm1, lambda x, y: 1 + np.maximum(x, 0)),
    sympy.sinh: Smooth(np.sinh, _steep),
    sympy.cosh: Smooth(np.cosh, lambda x, y: np.abs(x)),
    sympy.tanh: Smooth(np.tanh, _mild),
    sympy.asinh: Smooth(np.arcsinh, _mild),
    sympy.acosh: Smooth(np.arccosh, lambda x, y: 1 + 1 / (x - 1), at_zero=False),
    sympy.atanh: Smooth(np.arctanh, _up_to_one),
    sympy.sin: Smooth(np.sin, lambda x, y: np.abs(x / y), at_ends=False),
    sympy.cos: Smooth(np.cos, lambda x, y: np.abs(x / y), at_ends=False),
    sympy.tan: Smooth(np.tan, lambda x, y: np.abs(x / y + x * y), at_ends=False),
    sympy.asin: Smooth(np.arcsin, _up_to_one),
    sympy.acos: Smooth(np.arccos, _up_to_one),
    sympy.atan: Smooth(np.arctan, _mild),
    sympy.erf: _from_scipy("erf", _mild),
    sympy.erfc: _from_scipy("erfc", lambda x, y: 2 * np.minimum(np.abs(x), 1) + 4 * np.maximum(x, 0) ** 2),
    sympy.erfinv: _from_scipy("erfinv", _gaussian_inverse),
    sympy.erfcinv: _from_scipy("erfcinv", _gaussian_inverse),
    sympy.LambertW: _from_scipy("lambertw", _lambert_condition, 0, 1e-15),
}
FUNCTIONS[Erfc] = FUNCTIONS[sympy.erfc]

LAMBERT_GAP = {
    k: Smooth(partial(lambert_gap, branch=k), _mild, at_zero=False, double_only=True, roundings=12)
    for k in (0, -1)
}


def remainder(a: Approx, name: str, order: int) -> Approx:
    """What the function adds to its first `order` Taylor terms, over `x**order`."""
    coefficients = [floats.constant(c, a.x.dtype.type) for c in _taylor(name, order + 19)]
    function = FUNCTIONS[Log1p if name == "log" else SERIES[name]]
    direct = floats.add(function(a), _horner(coefficients[:order], a), -1)
    direct = floats.divide(direct, floats.whole_power(a, order))
    # Within 1/16 of 0, the terms left out are below the last digit.
    return floats.choose(np.abs(a.x) * (1 + a.error) < 1 / 16, _horner(coefficients[order:], a), direct)


def _horner(coefficients: list[Approx], a: Approx) -> Approx:
    total = coefficients[-1]
    for coefficient in reversed(coefficients[:-1]):
        total = floats.add(coefficient, floats.multiply(total, a))
    return total


@cache
def _taylor(name: str, count: int) -> list[sympy.Expr]:
    return [taylor_coefficient(name, k).evalf(25) for k in range(count)]
