"""Each point is evaluated as cheaply as its error bound allows.

1. In float64, a block of points at a time.
2. What is left, in `longdouble`, trying other forms wherever digits are lost.
3. What is still left, one point at a time in Arb, with rising precision.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

import mpmath
import numpy as np
from sympy import Basic, Expr, IndexedBase, Product, Sum

from symbounds.algebra.sums.largest import Largest
from symbounds.errors import DomainError, InputError
from symbounds.notation.write.text import text
from symbounds.numeric.arrays import plain, precise
from symbounds.numeric.arrays.floats import Approx
from symbounds.numeric.arrays.inputs import exactly
from symbounds.numeric.arrays.rewrite import logarithm
from symbounds.numeric.arrays.walk import BLOCK, Frame, Truth, free
from symbounds.results import Case

# The bounds on relative error that the first two tiers must reach.
_FIRST, _SECOND = 1e-13, 9e-13

# Fewer points than this are quicker in Arb than a search for other forms is, unless there are sums.
_FEW = 24

Arrays = Mapping[Basic, np.ndarray]


def evaluate(branches: Sequence[Case], fixed: Arrays, points: Arrays, size: int) -> np.ndarray:
    """At each point, the value of the first branch whose conditions hold. `points` are flat arrays."""
    out = np.empty(size)
    root = Frame(fixed, accurate=_lenient)
    with np.errstate(all="ignore"):
        if plain.evaluate(branches[0], root, points, _FIRST, out):
            return out
        for start in range(0, size, BLOCK):
            block = {x: array[start : start + BLOCK] for x, array in points.items()}
            _block(branches, Frame(block, root), out[start : start + BLOCK])
    return out


def _block(branches: Sequence[Case], frame: Frame, out: np.ndarray) -> None:
    left, doubtful = np.True_, np.False_
    for branch in branches:
        yes, no = _all_hold(frame, branch)
        if (left & yes).all():
            np.add(_accurate(branch.value, frame), 0.0, out=out)  # Adding 0 turns -0 into 0.
            return
        taken = np.flatnonzero(np.broadcast_to(left & yes, out.shape))
        if len(taken):
            some = Frame({x: array[taken] for x, array in frame.given.items()}, frame.parent)
            out[taken] = _accurate(branch.value, some) + 0.0
        left, doubtful = left & no, doubtful | left & ~yes & ~no
    for place in np.flatnonzero(np.broadcast_to(left | doubtful, out.shape)):
        point = {**frame.parent.given, **{x: array[place] for x, array in frame.given.items()}}  # type: ignore[union-attr]
        out[place] = precise.double(*_branch_at(branches, point, readings=(False, True)))


def _all_hold(frame: Frame, branch: Case) -> Truth:
    yes, no = np.True_, np.False_
    for condition in branch.conditions:
        truth = frame.truth(condition)
        yes, no = yes & truth.yes, no | truth.no
    return Truth(yes, no)


def _branch_at(
    branches: Sequence[Case], given: Mapping[Basic, Any], readings: Sequence[bool]
) -> tuple[Expr, dict]:
    """The value that applies, and the point. `0.1 + 0.9 <= 1` fails in binary, so decimals get a turn."""
    for as_decimal in readings:
        point = {x: exactly(value, as_decimal) for x, value in given.items()}
        _refuse_nan(point)
        for branch in branches:
            if all(precise.holds(condition, point) for condition in branch.conditions):
                return branch.value, point
    failed = next(c for c in branches[0].conditions if not precise.holds(c, point))
    raise DomainError(f"The result needs {text(failed)}, which fails at {precise.describe(failed, given)}.")


def _refuse_nan(point: Mapping[Basic, Any]) -> None:
    for x, value in point.items():
        if not isinstance(x, IndexedBase) and value != value:
            raise InputError(f"{x.name} holds nan, where a number is needed.")


def _lenient(expression: Expr, frame: Frame) -> np.ndarray:
    return _accurate(expression, frame, strict=False)


def _accurate(expression: Expr, frame: Frame, strict: bool = True) -> np.ndarray:
    """The values in the frame. Unless `strict`, an undefined one is nan and not an error."""
    values, good = _accepted(frame.value(expression), _FIRST)
    if good.all():
        return values
    shape = frame.shape(expression)
    values = np.array(np.broadcast_to(values, shape))
    flat, bad = values.reshape(-1), np.flatnonzero(np.broadcast_to(~good, shape))
    given = frame.variables(expression)
    fixed = {x: a for x, a in given.items() if isinstance(x, IndexedBase) or not np.ndim(a)}
    points = {x: np.broadcast_to(a, shape).flat[bad] for x, a in given.items() if x not in fixed}
    left = np.arange(len(bad))
    crowd = 1 if _is_costly(expression) else _FEW
    if len(bad) >= crowd:
        root = Frame(fixed, dtype=np.longdouble, tries=2, crowd=crowd, accurate=_lenient)
        careful = Frame(points, root)
        flat[bad], good = _accepted(careful.value(expression), _SECOND)
        for sign in (1, -1):
            if np.count_nonzero(overflowed := ~good & (flat[bad] == sign * np.inf)) >= _FEW:
                size = careful.value(logarithm(sign * expression))
                good = good | overflowed & size.within(0.01) & (size.x > 750)
        left = left[np.broadcast_to(~good, left.shape)]
    for place in left:
        point = {x: exactly(a, False) for x, a in fixed.items()} | {x: a[place] for x, a in points.items()}
        if strict:
            _refuse_nan(point)
            flat[bad[place]] = precise.double(expression, point)
        else:
            flat[bad[place]] = precise.double_or_nan(expression, point)
    return values


@lru_cache(maxsize=256)
def _is_costly(expression: Expr) -> bool:
    return expression.has(Sum, Product, Largest)


def _accepted(result: Approx, tolerance: float) -> tuple[np.ndarray, Any]:
    """The values as doubles, and where they are good: accurate, or surely too small for a double to be."""
    good = result.within(tolerance)
    values = result.x.astype(np.float64, copy=False)
    if good.all():
        return values, good
    size = np.abs(result.x)
    vanishes = size * (1 + result.error) <= 2e-323
    return np.where(vanishes, 0.0, values), good | vanishes | (size * result.error <= 1e-323)


def evaluate_digits(
    branches: Sequence[Case], fixed: Arrays, points: Arrays, size: int, digits: int
) -> np.ndarray:
    """The same, as `mpmath.mpf` with that many correct digits. A float is the decimal that it spells."""
    out = np.empty(size, dtype=object)
    common = {x: exactly(array, True) for x, array in fixed.items()}
    for place in range(size):
        given = {x: array[place] for x, array in points.items()}
        value, point = _branch_at(branches, common | given, readings=(True,))
        try:
            found = precise.digits(value, point, digits + 2)
            out[place] = mpmath.mp.make_mpf(found._mpf_) if found.is_Float else mpmath.mpf(float(found))
        except DomainError:
            # Arb has no 1/0 or log(0), which floats settle as infinite.
            arrays = {
                x: np.asarray(a)
                for x, a in {**fixed, **given}.items()
                if getattr(x, "label", x) in free(value)
            }
            with np.errstate(all="ignore"):
                pole = Frame(arrays, accurate=_lenient).value(value)
            if not (math.isinf(pole.x) and pole.within(_FIRST)):
                raise
            out[place] = mpmath.mpf(float(pole.x))
    return out
