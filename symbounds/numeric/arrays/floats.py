"""Arrays of floats that carry a bound on their own rounding error.

The bound is one number for a whole array while nothing cancels, overflows or underflows, which costs
almost nothing; otherwise it is one number a point. Callers silence NumPy's warnings.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import cache, cached_property, lru_cache
from typing import Any

import numpy as np

Array = Any  # An ndarray or a NumPy scalar, of float64 or longdouble.
LARGEST_WHOLE = 2.0**53

# Below this relative error, a first-order estimate of how it spreads is as good as a bound.
SMALL = 1e-4


class Approx:
    """Values `x`, each within `error * |x|` of the truth. An error of inf or nan says that nothing is known.

    So a 0 with a finite error is exactly 0. `whole` is finite if all values are exact integers, and then
    bounds their size. `unsigned` says that no value is negative, which spares looking.
    """

    def __init__(self, x: Array, error: Any = 0.0, whole: float = math.inf, unsigned: bool = False) -> None:
        self.x, self.error, self.whole, self.unsigned = x, error, whole, unsigned

    @cached_property
    def low(self) -> Any:
        return self.x.min() if self.x.ndim else self.x

    @cached_property
    def high(self) -> Any:
        return self.x.max() if self.x.ndim else self.x

    @property
    def uniform(self) -> bool:
        return isinstance(self.error, float)

    @property
    def exact(self) -> bool:
        return self.uniform and self.error == 0

    def __neg__(self) -> Approx:
        return Approx(-self.x, self.error, self.whole)

    def within(self, tolerance: float) -> Any:
        """Where the value is known to that relative error: a mask, or one bool for all."""
        if self.uniform and self.error <= tolerance and not np.isnan(self.low):
            return np.True_
        settled = (self.x == 0) & (self.error < np.inf) | np.isinf(self.x) & (self.error < 1)
        return settled | (self.error <= tolerance) & ~np.isnan(self.x)


@cache
def _unit(dtype: np.dtype) -> float:
    return float(np.finfo(dtype).eps) / 2


def unit(x: Array) -> float:
    """The relative error of one rounding."""
    return _unit(x.dtype)


def unknown(dtype: Any) -> Approx:
    return Approx(dtype(np.nan), math.inf)


@lru_cache(maxsize=4096)
def constant(number: Any, dtype: Any) -> Approx:
    """A SymPy number, or a constant such as pi."""
    if number.is_infinite or number == 0:
        return Approx(dtype(float(number)), 0.0, 0.0 if number == 0 else math.inf)
    decimal = number.evalf(25)
    limits = np.finfo(dtype)
    if not limits.minexp < decimal._mpf_[2] + decimal._mpf_[3] < limits.maxexp:
        return unknown(dtype)
    x = dtype(str(decimal))
    exact = number.is_Rational and x.as_integer_ratio() == (number.p, number.q)
    return Approx(x, 0.0 if exact else 1.01 * unit(x), abs(float(x)) if exact and number.q == 1 else math.inf)


def bounded(x: Array, error: Any) -> Approx:
    """Values with an error each, kept as one number when all are small."""
    worst = float(np.max(error))
    return Approx(x, worst if worst <= 64 * unit(x) or np.ndim(error) == 0 else error)


def from_absolute(x: Array, absolute: Array) -> Approx:
    """Values with absolute errors. A doubtful 0 is moved off 0, where a relative error could say nothing."""
    error = absolute / np.abs(x)
    if not np.isfinite(error.max()):
        moved = np.maximum(absolute * 2.0**-20, np.finfo(x.dtype).smallest_subnormal)
        doubtful = (x == 0) & (absolute != 0)
        x, error = (
            np.where(doubtful, moved, x),
            np.where(doubtful, 1 + absolute / moved, np.where(x == 0, 0, error)),
        )
    return bounded(x, error)


def watched(operation: Callable[..., Array], *operands: Array) -> tuple[Array, bool]:
    """The result, and whether any of it overflowed or underflowed."""
    if not (operands[0].ndim or operands[-1].ndim) and 1e-300 < abs(y := operation(*operands)) < 1e300:
        return y, False
    try:
        with np.errstate(over="raise", under="raise"):
            return operation(*operands), False
    except FloatingPointError:
        return operation(*operands), True


def out_of_range(y: Array, error: Any, *operands: Array) -> Approx:
    """Account for overflow and underflow, at the points where no operand is 0 or infinite."""
    ordinary = np.True_
    for x in operands:
        ordinary = ordinary & (x != 0) & np.isfinite(x)
    limits = np.finfo(y.dtype)
    y = np.where(ordinary & (y == 0), np.copysign(limits.smallest_subnormal, y), y)
    lost = np.where(ordinary & (np.abs(y) < limits.tiny), limits.smallest_subnormal / np.abs(y), 0)
    return Approx(y, np.where(ordinary & np.isinf(y), np.inf, error + lost * (1 + error)))


def add(a: Approx, b: Approx, sign: int = 1) -> Approx:
    """`a + sign * b`."""
    y, overflowed = watched(np.add if sign > 0 else np.subtract, a.x, b.x)
    if a.whole + b.whole < LARGEST_WHOLE:
        return Approx(y, 0.0, a.whole + b.whole)
    if not overflowed and a.uniform and b.uniform:
        worst = max(a.error, b.error) if a.error + b.error < math.inf else math.inf
        if worst == 0 or _same_sign(a, b, sign):
            return Approx(y, worst + unit(y))
    spread = [np.abs(v.x) * v.error for v in (a, b) if not v.exact] or [np.zeros_like(y)]
    result = from_absolute(y, sum(spread[1:], spread[0]))
    error = result.error + unit(y)
    if overflowed or not result.uniform or not math.isfinite(error):
        infinite = np.isinf(a.x) | np.isinf(b.x)
        error = np.where(infinite, a.error + b.error, np.where(np.isinf(y), np.inf, error))
        # The errors of operands this small may have underflowed themselves.
        faint = (np.abs(y) < np.finfo(y.dtype).tiny / unit(y)) & ((a.x != 0) | (b.x != 0))
        if faint.any():
            return _faint_sum(result.x, error, faint & (a.error + b.error != 0))
    return Approx(result.x, error if np.ndim(error) else float(error))


def _faint_sum(y: Array, error: Array, faint: Array) -> Approx:
    least = np.finfo(y.dtype).smallest_subnormal
    y = np.where(faint & (y == 0), least, y)
    return Approx(y, np.where(faint, error + least / np.abs(y), error))


def _same_sign(a: Approx, b: Approx, sign: int) -> bool:
    if a.low >= 0 and (b.low >= 0 if sign > 0 else b.high <= 0):
        return True
    return bool(a.high <= 0 and (b.high <= 0 if sign > 0 else b.low >= 0))


def multiply(a: Approx, b: Approx) -> Approx:
    y, lost = watched(np.multiply, a.x, b.x)
    unsigned = a is b or (a.unsigned and b.unsigned)
    if a.whole * b.whole < LARGEST_WHOLE:
        return Approx(y, 0.0, a.whole * b.whole, unsigned)
    error = a.error + b.error + a.error * b.error + unit(y)
    return out_of_range(y, error, a.x, b.x) if lost else Approx(y, error, unsigned=unsigned)


def divide(a: Approx, b: Approx) -> Approx:
    y, lost = watched(np.divide, a.x, b.x)
    if b.uniform:
        error = (a.error + b.error) / (1 - b.error) if b.error < 1 else math.inf
    else:
        error = np.where(b.error < 1, (a.error + b.error) / (1 - b.error), np.inf)
    return out_of_range(y, error + unit(y), a.x, b.x) if lost else Approx(y, error + unit(y))


def square_root(a: Approx) -> Approx:
    y = np.sqrt(a.x)
    if a.uniform and a.error < SMALL:
        return Approx(y, 0.51 * a.error + unit(y))
    return bounded(y, np.where(a.error <= 1, a.error + unit(y), np.inf))


def whole_power(a: Approx, n: int) -> Approx:
    """`a**n` for a small `n >= 1`, by squaring."""
    if n == 1:
        return a
    half = whole_power(a, n // 2)
    square = multiply(half, half)
    return multiply(square, a) if n % 2 else square


def power(base: Approx, exponent: Approx) -> Approx:
    """A negative base needs an exponent that is exactly an integer."""
    y, lost = watched(np.power, base.x, exponent.x)
    if base.whole + exponent.whole < math.inf and exponent.low >= 0 and (size := np.abs(y).max()) < 2.0**40:
        return Approx(np.rint(y), 0.0, float(size) + 1)
    if not lost and base.uniform and exponent.uniform and base.low > 0:
        size = max(-exponent.low, exponent.high)
        logarithm = max(-np.log(base.low), np.log(base.high))
        drift = float(size * (base.error + logarithm * exponent.error))
        if drift < 256 * unit(y) and base.error < SMALL:
            return Approx(y, drift + 2 * unit(y))
    logarithm = np.log(np.abs(base.x))
    slip = np.where(base.error < 1, -np.log1p(-np.asarray(base.error)), np.inf)
    drift = np.abs(exponent.x) * (slip * (1 + exponent.error) + np.abs(logarithm) * exponent.error)
    result = _exponential(y, exponent.x * logarithm, drift, lost)
    special = (base.x == 0) | np.isinf(base.x) | np.isinf(exponent.x) & (np.abs(logarithm) > slip)
    error = np.where(special, np.where(base.error + exponent.error < 1, 0, np.inf), result.error)
    doubtful_sign = (base.x < 0) & (exponent.error != 0) | np.isnan(base.x) | np.isnan(exponent.x)
    return bounded(result.x, np.where(doubtful_sign, np.inf, error))


def exponential(a: Approx) -> Approx:
    y, lost = watched(np.exp, a.x)
    if not lost and a.uniform:
        drift = a.error and float(max(-a.low, a.high) * a.error)
        if drift < 256 * unit(y):
            return Approx(y, drift + 2 * unit(y))
    drift = np.where(np.isinf(a.x) & (a.error < 1), 0, np.abs(a.x) * a.error)
    return _exponential(y, a.x, drift, lost)


def _exponential(y: Array, logarithm: Array, drift: Array, lost: bool) -> Approx:
    """Values whose logarithm is known to within `drift`."""
    error = np.expm1(drift) + 2 * unit(y)
    if not lost:
        return bounded(y, error)
    vanishes = logarithm + drift < np.log(np.finfo(y.dtype).smallest_subnormal)
    return out_of_range(y, np.where(vanishes, 0, error), logarithm)


def choose(mask: Any, a: Approx, b: Approx) -> Approx:
    """`a` where the mask is true, else `b`."""
    x = np.where(mask, a.x, b.x)
    if a.uniform and b.uniform and a.error + b.error <= 256 * unit(x):
        return Approx(x, max(a.error, b.error), max(a.whole, b.whole))
    return bounded(x, np.where(mask, a.error, b.error))


def larger(a: Approx, b: Approx) -> Approx:
    y = np.maximum(a.x, b.x)
    if a.uniform and b.uniform and a.error + b.error < SMALL:
        return Approx(y, max(a.error, b.error), max(a.whole, b.whole))
    gap = add(a, b, -1)
    picked = choose(a.x >= b.x, a, b)
    either = from_absolute(y, np.abs(a.x) * a.error + np.abs(b.x) * b.error)
    return choose(gap.within(0.5), picked, either)


def as_whole(a: Approx) -> Approx:
    """Values that are known to be integers, made exact if their errors allow it."""
    if a.whole < math.inf:
        return a
    size = float(max(-a.low, a.high))
    if size < LARGEST_WHOLE and np.max(np.abs(a.x) * a.error) < 0.25:
        return Approx(np.rint(a.x), 0.0, size + 1)
    return a


def fold(operation: Callable[[Approx, Approx], Approx], a: Approx) -> Approx:
    """Combine along the first axis, in pairs, so that the error grows with the log of the length."""

    def part(rows: int | slice) -> Approx:
        error = a.error if a.uniform else np.broadcast_to(a.error, a.x.shape)[rows]
        return Approx(a.x[rows], error if np.ndim(error) else float(error), a.whole)

    if (
        operation is add
        and a.uniform
        and (a.whole * len(a.x) < LARGEST_WHOLE or a.unsigned or a.low >= 0 or a.high <= 0)
    ):
        total, overflowed = watched(_sum_in_pairs, a.x)
        if a.whole * len(a.x) < LARGEST_WHOLE:
            return Approx(total, 0.0, a.whole * len(a.x))
        if not overflowed:
            return Approx(total, a.error + min(len(a.x), 16 + 2 * len(a.x).bit_length()) * unit(total))
    half, odd = divmod(len(a.x), 2)
    if not half:
        return part(0)
    result = fold(operation, operation(part(slice(half)), part(slice(half, 2 * half))))
    return operation(result, part(-1)) if odd else result


def dot(a: Approx, b: Approx) -> Approx | None:
    """The sum of `a * b` for two long columns, in one pass, if nothing can cancel or go out of range."""
    if not (a.unsigned and b.unsigned and a.uniform and b.uniform) or a.whole * b.whole < LARGEST_WHOLE:
        return None
    # The order of a dot product's additions is unknown, so each takes only a row of 128 terms.
    x, y, odd = a.x.reshape(-1), b.x.reshape(-1), len(a.x) % 128
    total = np.vecdot(x[odd:].reshape(-1, 128), y[odd:].reshape(-1, 128)).sum() + x[:odd] @ y[:odd]
    if not 1e-280 < total < 1e300:
        return None
    roundings = 128 + 16 + 2 * len(x).bit_length()
    return Approx(total.reshape(a.x.shape[1:]), a.error + b.error + a.error * b.error + roundings * unit(x))


def _sum_in_pairs(x: Array) -> Array:
    half, odd = divmod(len(x), 2)
    if len(x) > 128 and x.size == len(x):  # NumPy pairs terms by itself only along a contiguous axis.
        return np.add.reduce(x.reshape(-1), keepdims=True).reshape(x.shape[1:])
    if not half:
        return x[0]
    total = _sum_in_pairs(x[:half] + x[half : 2 * half])
    return total + x[-1] if odd else total
