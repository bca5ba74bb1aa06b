"""Lambert's W near its branch point, from `u` and not from `-exp(-1-u)`, which rounds `u` away."""

from __future__ import annotations

from fractions import Fraction
from functools import cache
from typing import Any

import numpy as np

# The series in sqrt(2u) has radius sqrt(4 pi); these terms reach 1e-17 up to the switch.
_SWITCH, _TERMS = 0.25, 21


def lambert_gap(u: Any, branch: int) -> Any:
    """`1 + W(-exp(-1-u))` for `u >= 0`, on branch 0 or -1. With `x` its negative, `x - log(1+x) = u`."""
    shape, u = np.shape(u), np.ravel(u)
    far = _far_upper if branch else _far_lower
    near = u < _SWITCH
    inside, outside = np.flatnonzero(near), np.flatnonzero(~near)
    gap = np.empty_like(u)
    gap[inside] = _series(u[inside], branch)
    gap[outside] = far(u[outside])
    return gap.reshape(shape)


@cache
def _coefficients() -> tuple[float, ...]:
    """Of `x` in powers of `p = sqrt(2u)`, from the differential equation `x x' = p (1 + x)`."""
    a = [Fraction(0), Fraction(1)]
    for n in range(2, _TERMS + 1):
        a.append((a[n - 1] - sum(k * a[k] * a[n + 1 - k] for k in range(2, n))) / (n + 1))
    return tuple(map(float, a[1:]))


def _series(u: Any, branch: int) -> Any:
    p = np.sqrt(2 * u)
    if not branch:
        p *= -1
    total = np.zeros_like(p)
    for coefficient in reversed(_coefficients()):
        total -= coefficient
        total *= p
    return total + 0.0


def _far_upper(u: Any) -> Any:
    """`y = 1 + x` solves `y - log y = 1 + u`. One fixed-point step, then one of fifth order."""
    v = np.minimum(u, 1e30)  # Beyond this, x - u is below the last digit.
    logarithm = np.log(1 + v + np.sqrt(2 * v))
    y = 1 + v + logarithm
    y -= (np.sqrt(2 * v) - logarithm) / (y - 1)
    for _ in range(2):
        y = _refine(y, 1 + v + np.log(y) - y)
    return np.where(u > v, -u, 1 - y)


def _far_lower(u: Any) -> Any:
    v = np.minimum(u, 50)  # Beyond this, 1 + W rounds to 1.
    z = np.exp(-1 - v)
    root = np.sqrt(2 - 2 * np.e * z)
    y = z * np.e / (1 + 1 / (1 / root + (1 / (np.e - 1) - np.sqrt(0.5))))
    for _ in range(2):
        y = _refine(y, np.log(y / z) - y)
    return 1 - y


def _refine(y: Any, residual: Any) -> Any:
    """A Halley step towards `residual = c + log y - y = 0`."""
    slope = y - 1
    return y + y * residual * slope / (slope * slope + 0.5 * residual)
