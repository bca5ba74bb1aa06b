"""The implicit duals on arrays: a quick search in plain floats, then Newton's steps on accurate values.

A dual's value is stationary in lam, so seven digits of lam give fourteen of the value.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from symbounds.functions.implicit.curves import Curve, curve_of

_SEARCH_STEPS, _POLISH_STEPS = 80, 8
_TOLERANCE = 2e-14

# A difference is trusted while it is at least this share of its terms.
_KEPT = 1 / 32


def on_arrays(function: Any, evaluate: Callable[..., Any], optimum: bool) -> np.ndarray:
    """The function's values, or its optimal lam; `nan` at a point that needs more than double precision."""
    with np.errstate(all="ignore"):
        curve, inverse = curve_of(function.args[0], function.args[2]), function.inverse
        argument = function.args[1] - (0 if inverse else curve.tangent)
        y, start, end, *constants = (
            np.asarray(evaluate(e), float) for e in (argument, *function.args[2:], *curve.constants)
        )

        def accurate(lam: Any) -> tuple[Any, Any, Any]:
            return curve.accurate(lam, constants, evaluate)

        floor = evaluate(curve.first_level[inverse])
        lam, settled = _first_guess(curve, evaluate, constants, (y, start, end), inverse)
        todo = np.flatnonzero(~settled & (y > floor) & (y < np.inf))
        if todo.size:
            arrays = (y, floor, start, end, *constants)
            given = [np.broadcast_to(x, lam.shape).ravel()[todo] if np.ndim(x) else x for x in arrays]
            lam.flat[todo] = _search(curve, lam.flat[todo], given, inverse)
        found = np.where(
            (y == 0) & curve.from_origin, 0.0, _polish(accurate, (lam, y, start, end), inverse, optimum)
        )
        if optimum or not inverse or curve.tangent == 0:
            return found
        total = found + evaluate(curve.tangent)
        return np.where(np.abs(total) < _KEPT * found, np.nan, total)


def _first_guess(
    curve: Curve, evaluate: Callable[..., Any], constants: list[Any], arrays: tuple[Any, ...], inverse: bool
) -> tuple[np.ndarray, Any]:
    """A guess, and where it is good already. Near 0, one value of psi'' stands in for its integral."""
    (y, start, end), bend = arrays, evaluate(curve.first_bend)
    shape = np.broadcast_shapes(*(np.shape(x) for x in (*arrays, *constants)))

    def solved(curvature: Any) -> Any:
        return np.sqrt(2 * y / curvature) if inverse else y / curvature

    def inside(x: Any) -> Any:
        usable = (x > start) & (x < end)
        return np.broadcast_to(np.where(usable, x, np.minimum(start + 1, (start + end) / 2)), shape)

    rough = solved(bend)
    nearby = curve.bend(inside(rough * (2 / 3 if inverse else 1 / 2)), constants, evaluate)
    change = np.abs(nearby / bend - 1)
    guess = inside(np.where(change < 0.7, solved(nearby), np.minimum(rough, 8 / curve.spread(constants))))
    return guess.copy(), np.broadcast_to((change < 2e-4) & (start == 0) & (rough < end / 2), shape)


def _search(curve: Curve, lam: np.ndarray, given: list[Any], inverse: bool) -> np.ndarray:
    """Newton's method on the logarithms of both sides, kept inside a shrinking bracket."""
    found, places = lam.copy(), np.arange(lam.size)
    low, high = (np.broadcast_to(x, lam.shape) for x in given[2:4])
    for _ in range(_SEARCH_STEPS):
        y, floor, start, end, *constants = given
        psi, slope, bend = curve.plain(lam, constants)
        level, growth = (lam * slope - psi, lam * bend) if inverse else (slope, bend)
        below = level < y
        low, high = np.where(below, lam, low), np.where(below, high, lam)
        rise, run = level - floor, lam - start
        step = np.log((y - floor) / rise) * rise / (growth * run)
        lam = start + run * np.exp(np.minimum(step, 1))
        done = np.abs(step) * (1 + rise / (growth * run)) < 1e-3
        astray = np.flatnonzero(~((lam >= low) & (lam <= high) & (lam < end)))
        if astray.size:
            a, b = low[astray], high[astray]
            middle = np.where((b > 4 * a) & (a > 0), np.sqrt(a * b), (a + b) / 2)
            lam[astray], done[astray] = np.where(np.isinf(b), 4 * a, middle), b - a < 1e-15 * a
        # Where the level has flattened out below y, the optimum is at infinity and floats can say no more.
        flat = below & (growth * run < 1e-12 * rise)
        found[places] = np.where(flat, np.nan, lam)
        left = np.flatnonzero(~(done | flat))
        if not left.size:
            break
        if left.size < lam.size:
            lam, low, high, places = lam[left], low[left], high[left], places[left]
            given = [x[left] if np.ndim(x) else x for x in given]
    return found


def _polish(accurate: Callable[..., Any], arrays: tuple[Any, ...], inverse: bool, optimum: bool) -> Any:
    """The optimal lam or the value, `nan` where it has not converged."""
    lam, y, start, end = arrays
    lost = np.isnan(lam) | ~(y != 0)
    if lost.any():
        lam = np.where(lost, np.minimum(start + 1, (start + end) / 2), lam)
    for _ in range(_POLISH_STEPS):
        psi, slope, bend = accurate(lam)
        gap = y - (lam * slope - psi if inverse else slope)
        step = np.clip(
            gap / (lam * bend if inverse else bend), (start - lam) / 2, np.minimum(lam, (end - lam) * 0.9)
        )
        stiffness = np.abs(slope / (lam * bend))
        reach = np.abs(step) / np.minimum(lam - start, end - lam)
        if optimum:
            result, good, steady = lam + step, reach < 1e-8, _KEPT * stiffness < 1
        else:
            if inverse:
                value, gain = (y + psi) / lam, -gap * step / (2 * lam * lam)
                steady = _KEPT * np.abs(psi) < np.abs(y + psi)
            else:
                value, gain = lam * y - psi, gap * step / 2
                steady = _KEPT * np.abs(psi) < value
            # The gain is right to third order in the step, so long as psi'' hardly changes over it.
            share = np.minimum(1, 64 * reach * (1 + stiffness))
            result, good = value + gain, np.abs(gain) * share <= _TOLERANCE * np.abs(value)
        if (good | lost | ~(reach < 0.5)).all():
            break
        lam = np.where(np.isfinite(step) & ~lost, lam + step, lam)
    return np.where(good & steady & ~lost, result, np.nan)
