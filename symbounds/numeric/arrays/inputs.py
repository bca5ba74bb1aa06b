"""A caller's numbers as arrays. They are kept as given, so that high precision starts from exact values."""

from __future__ import annotations

import math
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from numbers import Integral
from typing import Any

import numpy as np
from sympy import Expr, Float, Rational

from symbounds.algebra.table import Table
from symbounds.errors import InputError
from symbounds.numeric.arrays.floats import LARGEST_WHOLE, Approx, unit
from symbounds.numeric.balls import evaluate as balls


def read(name: str, value: Any, ragged: bool = False) -> np.ndarray:
    """An array of integers, of floats, or of exact Python numbers. Ragged rows are padded with nan."""
    if type(value) is float or (type(value) is int and abs(value) < LARGEST_WHOLE):
        return np.asarray(value)
    if np.ma.is_masked(value):
        raise InputError(f"{name} has masked entries: fill them, or leave them out.")
    try:
        array = np.asarray(value)
    except ValueError:
        if not ragged:
            raise InputError(f"The rows of {name} differ in length.") from None
        rows = [read(name, row, ragged) for row in value]
        if len({row.ndim for row in rows}) > 1:
            raise InputError(f"{name} mixes numbers and rows.") from None
        array = np.full((len(rows), *np.max([row.shape for row in rows], axis=0)), np.nan, dtype=object)
        for place, row in enumerate(rows):
            array[place][tuple(slice(length) for length in row.shape)] = row
    if array.dtype.kind == "f" and isinstance(value, list | tuple) and np.any(np.abs(array) >= LARGEST_WHOLE):
        array = np.asarray(value, dtype=object)  # NumPy may have rounded integers among the floats.
    if array.dtype.kind == "O":
        return np.array([_number(name, item) for item in array.flat], dtype=object).reshape(array.shape)
    if array.dtype.kind not in "iuf":
        found = {"b": "booleans", "c": "complex numbers"}.get(array.dtype.kind, "text")
        raise InputError(f"{name} must be a real number or an array of them, but it holds {found}.")
    return array


def _number(name: str, item: Any) -> Any:
    item = item.item() if isinstance(item, np.generic) else item
    if isinstance(item, float | Fraction | Integral) and not isinstance(item, bool):
        return item
    if isinstance(item, Rational):
        return Fraction(item.p, item.q)
    if isinstance(item, Decimal) or hasattr(item, "_mpf_"):
        number = Float(item) if isinstance(item, Decimal) else Float._new(item._mpf_, max(item._mpf_[3], 1))
        if not number.is_finite:
            return float(item)
        if number == 0 or abs(number._mpf_[2]) < 10**6:
            return Fraction(item) if isinstance(item, Decimal) else _number(name, Rational(number))
    if isinstance(item, Expr) and item.is_number and item.is_extended_real:
        return float(item) if item.is_infinite else item
    raise InputError(f"{name} must be a real number or an array of them, but it holds {type(item).__name__}.")


def as_approx(array: Any, dtype: Any) -> Approx:
    if not array.ndim and type(item := array.item()) in (int, float) and abs(item) < LARGEST_WHOLE:
        return Approx(dtype(item), 0.0, float(abs(item)) if item % 1 == 0 else math.inf)
    if array.dtype.kind == "O":
        pairs = np.array([_rounded(item) for item in array.flat]).reshape((*array.shape, 2))
        result = Approx(pairs[..., 0].astype(dtype), pairs[..., 1])
        if array.ndim == 0 or not result.error.any():
            result.error = float(np.max(result.error, initial=0))
    else:
        result = Approx(array.astype(dtype, copy=False))
        if array.dtype.kind == "f" and array.dtype.itemsize > result.x.dtype.itemsize:
            result.error = np.where(result.x == array, 0, np.inf)
    x = result.x
    if not result.exact or not x.size:
        return result
    if array.dtype.kind in "iu":
        # One pass bounds the size to within a factor of 2, and finds any minus sign.
        bits = int(np.bitwise_or.reduce(array, axis=None))
        result.unsigned = bits >= 0
        size = float(bits if 0 <= bits < 1 << 20 else max(-result.low, result.high))
        if size >= LARGEST_WHOLE and size * unit(x) > 1 - 1e-9:
            result.error = unit(x)
            return result
        result.whole = size
    elif x.flat[0].is_integer() and x.flat[-1].is_integer() and (np.rint(x) == x).all():
        result.whole = float(max(-result.low, result.high))
    return result


def _rounded(item: Any) -> tuple[float, float]:
    """The nearest double, and its relative error."""
    try:
        x = float(balls.digits(item, {}, 20) if isinstance(item, Expr) else item)
    except OverflowError:
        return math.nan, math.inf
    if not isinstance(item, Expr) and x == item:
        return x, 0.0
    return (x, 2.0**-52) if 1e-300 < abs(x) < math.inf else (math.nan, math.inf)


@lru_cache(maxsize=64)
def table_values(table: Table, dtype: Any) -> Approx:
    return as_approx(read(table.name, np.array(table.values, dtype=object)), dtype)


def exactly(array: Any, as_decimal: bool) -> Any:
    """Numbers for Arb. A float is its binary value, or the decimal that it spells."""
    if np.ndim(array):
        return [exactly(item, as_decimal) for item in array] if as_decimal else array
    item = array[()] if isinstance(array, np.ndarray) else array
    if as_decimal and isinstance(item, float | np.floating) and math.isfinite(item):
        return Fraction(str(item))
    return item
