"""Sums, products and maxima over an index, and the entries that they read."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any, Protocol

import numpy as np
from sympy import Basic, Expr, Product, S, Sum

from symbounds.algebra.sums.largest import Largest
from symbounds.algebra.sums.ranges import Limit, peel
from symbounds.numeric.arrays import floats
from symbounds.numeric.arrays.floats import Approx, add, multiply

LONGEST_SUM = 10**9
_MOST_AT_ONCE, _FEWEST_FOR_DOT = 1 << 17, 1 << 14


class Walker(Protocol):
    """What these ask of the frame in which an expression is being evaluated."""

    given: Mapping[Basic, Any]
    runs: dict[Basic, range]
    depth: int
    dtype: Any

    def value(self, expression: Basic) -> Approx: ...

    def shape(self, expression: Basic) -> tuple[int, ...]: ...

    def within(self, given: Mapping[Basic, Any]) -> Walker: ...


def element(frame: Walker, table: Approx, indices: tuple[Expr, ...]) -> Approx:
    run = frame.runs.get(indices[0])
    if run and len(indices) == 1 and table.uniform and run.start >= 1 and run.stop <= len(table.x) + 1:
        entries = table.x[run.start - 1 : run.stop - 1].reshape(frame.given[indices[0]].shape)
        return Approx(entries, table.error, table.whole, table.unsigned)
    places, valid = [], np.True_
    for index, length in zip(map(frame.value, indices), table.x.shape, strict=True):
        if index.whole < math.inf and index.low >= 1 and index.high <= length:
            places.append(index.x.astype(np.intp) - 1)
        else:
            inside = _is_count(index) & (index.x >= 1) & (index.x <= length)
            places.append(np.where(inside, index.x, 1).astype(np.intp) - 1)
            valid = valid & inside
    if not table.x.size:
        return floats.unknown(frame.dtype)
    error = table.error if table.uniform else table.error[tuple(places)]
    result = Approx(table.x[tuple(places)], error if np.ndim(error) else float(error), table.whole)
    return result if valid.all() else floats.choose(valid, result, floats.unknown(frame.dtype))


@lru_cache(maxsize=4)
def _counting(start: int, stop: int) -> np.ndarray:
    return np.arange(start, stop)


def _is_count(a: Approx) -> Any:
    """Where a limit or an index, which has to be an integer, is plainly one."""
    if a.whole < floats.LARGEST_WHOLE:
        return np.True_
    return (a.x == np.rint(a.x)) & (np.abs(a.x) * a.error < 1e-6) & (np.abs(a.x) < floats.LARGEST_WHOLE)


def total(frame: Walker, series: Sum | Product) -> Approx:
    operation, empty = (add, S.Zero) if isinstance(series, Sum) else (multiply, S.One)
    return _over_range(frame, series, *peel(series), operation, frame.value(empty))


def largest(frame: Walker, maximum: Largest) -> Approx:
    function, size = maximum.args
    limit = (function.variables[0], S.One, size)
    return _over_range(frame, maximum, function.expr, limit, floats.larger, frame.value(-S.Infinity))


def _extent(lower: Approx, upper: Approx) -> tuple[Any, Any, Any]:
    """The first index, the number of terms, and where the limits are fit to give them."""
    if not (lower.x.ndim or upper.x.ndim) and lower.whole + upper.whole < LONGEST_SUM:
        return np.int64(lower.x), np.int64(max(upper.x - lower.x + 1, 0)), np.True_
    valid = _is_count(lower) & _is_count(upper) & (upper.x - lower.x < LONGEST_SUM)
    first, count = lower.x, np.maximum(upper.x - lower.x + 1, 0)
    if valid.all():
        valid = np.True_
    else:
        first, count = np.where(valid, first, 0), np.where(valid, count, 0)
    return first.astype(np.int64), count.astype(np.int64), valid


def _over_range(
    frame: Walker, whole: Expr, term: Expr, limit: Limit, operation: Callable[..., Approx], empty: Approx
) -> Approx:
    """The index runs along a new axis, a block at a time. Points with shorter ranges are padded."""
    index, *limits = limit
    first, count, valid = _extent(*map(frame.value, limits))
    shortest, longest = (int(count.min()), int(count.max())) if count.ndim else (int(count),) * 2
    rows = max(_MOST_AT_ONCE // math.prod(frame.shape(whole)), 1) if frame.depth else _MOST_AT_ONCE

    def part(start: int, stop: int) -> Approx:
        if stop - start > rows:
            middle = start + max((stop - start) // rows // 2, 1) * rows
            return operation(part(start, middle), part(middle, stop))
        # The new axis goes before those of every frame, so that values from any of them broadcast.
        axis = (-1,) + (1,) * frame.depth
        ragged = stop > shortest
        if ragged or first.ndim:
            offset = np.arange(start, stop).reshape(axis)
            inner = frame.within(
                {index: first + np.minimum(offset, np.maximum(count - 1, 0) if ragged else stop)}
            )
        else:
            run = range(int(first) + start, int(first) + stop)
            inner = frame.within({index: _counting(run.start, run.stop).reshape(axis)})
            inner.runs[index] = run
            if operation is add and len(run) >= _FEWEST_FOR_DOT and term.is_Mul and len(term.args) == 2:
                a, b = map(inner.value, term.args)
                if a.x.shape == b.x.shape == inner.given[index].shape and (found := floats.dot(a, b)):
                    return found
        terms = inner.value(term)
        if ragged or terms.x.ndim < len(axis) or len(terms.x) < stop - start:
            terms = floats.choose(np.arange(start, stop).reshape(axis) < count, terms, empty)
        return floats.fold(operation, terms)

    result = part(0, longest) if longest else empty
    return result if valid is np.True_ else floats.choose(valid, result, floats.unknown(frame.dtype))
