"""A minimum in one unknown with no closed form, held as the duals hold theirs.

It needs an interval of feasible points on which the objective is strictly convex and its slope changes sign,
and outside which no feasible point does better. Or it is the one point of an interval at which a monotone
constraint begins to hold, where the objective only rises from there.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import sympy as sp
from sympy import Basic, Dummy, Expr, Ge, Gt, Lt, Rational, S, oo
from sympy.core.function import Application
from sympy.functions.elementary.hyperbolic import HyperbolicFunction
from sympy.logic.boolalg import Boolean

from symbounds.algebra.derivative import derivative
from symbounds.algebra.substitute import substitute
from symbounds.convex.optima.candidates import SMALL
from symbounds.convex.optima.ends import limit_of
from symbounds.convex.optima.program import Answer, Program, needs
from symbounds.convex.optima.roots import roots
from symbounds.functions.implicit.duals import BOUND
from symbounds.functions.implicit.minima import Infimum, Root
from symbounds.results import Step

_Y = Dummy("y", real=True)
_SMOOTH = (sp.exp, sp.log, HyperbolicFunction, sp.sin, sp.cos, sp.atan, sp.asinh, sp.erf, sp.erfc)


def implicit(program: Program, pivots: list[Boolean]) -> Answer | None:
    """The minimum as an `Infimum`, or at a `Root`. `pivots` gains the signs that are left open."""
    f, x = program.objective, program.unknowns[0]
    if len(program.unknowns) > 1 or x.is_integer or not f.has(x):
        return None
    for low, high, inner in _intervals(program):
        span = _Span(program, low, high)
        answer = span.is_smooth(f) and (_within(span, inner, pivots) or _at_an_edge(span, pivots))
        if answer:
            return answer
    return None


@dataclass(frozen=True)
class _Span:
    """An open interval of the unknown."""

    program: Program
    low: Expr
    high: Expr

    @property
    def ends(self) -> list[tuple[Expr, int]]:
        """The finite ones, each with the direction that leads inside."""
        return [(end, side) for end, side in ((self.low, 1), (self.high, -1)) if end not in (oo, -oo)]

    def freed(self, e: Basic) -> Any:
        """With the unknown stripped of its flags, which are among the things to prove."""
        return substitute(e, {self.program.unknowns[0]: _Y})

    def shows(self, *claims: Boolean) -> bool:
        inside = tuple(Gt(side * _Y, side * end, evaluate=False) for end, side in self.ends)
        return all(self.program.shows(claim, inside) for claim in claims)

    def is_smooth(self, e: Expr) -> bool:
        g = self.freed(e)
        if any(part.has(_Y) and not isinstance(part, _SMOOTH) for part in g.atoms(Application)):
            return False
        is_empty = len(self.ends) == 2 and not self.program.shows(Lt(self.low, self.high, evaluate=False))
        return not is_empty and self.shows(*needs(g, smooth=True), Ge(g, g, evaluate=False))

    def crosses(self, g: Expr, pivots: list[Boolean]) -> bool:
        """Whether `g` rises strictly, from below 0 to above it."""
        if not self.shows(Gt(derivative(g, _Y), 0, evaluate=False)):
            return False
        for end, side in ((self.low, 1), (self.high, -1)):
            near = -side / SMALL if end in (oo, -oo) else end + side * SMALL
            inward = limit_of(side * g.xreplace({_Y: near}), self.program, pivots)
            if inward is None or not self.program.shows(falls := Lt(inward, 0)):
                pivots += [] if inward is None else [falls]
                return False
        return True

    def on_positives(self) -> tuple[Expr, int, tuple[Expr, Expr]]:
        """`origin + side*lam` runs over the interval as a positive `lam` runs between the two limits."""
        low, high = self.low, self.high
        origin, side = (
            (S.Zero, 1) if low.is_nonnegative else (S.Zero, -1) if high.is_nonpositive else self.ends[0]
        )
        start, end = (side * (point - origin) for point in (low, high)[::side])
        return origin, side, (start, end)


def _intervals(program: Program) -> Iterator[tuple[Expr, Expr, Expr | None]]:
    """Ends to try, and perhaps a good point between them."""
    (x,) = program.unknowns
    edges = dict.fromkeys(r for c in program.constraints if c.is_Relational for r in roots(c.lhs - c.rhs, x))
    lows = [r for r in edges if program.shows(Ge(x, r, evaluate=False), program.constraints)]
    highs = [r for r in edges if program.shows(Ge(r, x, evaluate=False), program.constraints)]
    for low in lows or [-oo]:
        for high in highs or [oo]:
            yield from [(low, high, None)] if lows or highs else [(S.Zero, oo, None), (-oo, S.Zero, None)]
    if (best := _lowest(program)) is not None:
        for share in (2, 8, 64):
            reach = abs(best) / share
            yield Rational(f"{best - reach:.3g}"), Rational(f"{best + reach:.3g}"), Rational(f"{best:.5g}")


def _lowest(program: Program) -> float | None:
    """The best point of a grid in floating point, if the program has no parameters."""
    import numpy as np

    (x,) = program.unknowns
    parts = (program.objective, *program.constraints)
    if any(part.free_symbols - {x} or part.has(sp.Lambda, sp.Sum, sp.Contains) for part in parts):
        return None
    sizes = np.geomspace(1e-9, 1e9, 40_001)
    grid = np.concatenate([-sizes, sizes])
    try:
        with np.errstate(all="ignore"):
            values, *tests = sp.lambdify(x, parts, ["scipy", "numpy"], dummify=True)(grid)
    except (NameError, TypeError, NotImplementedError):  # A function that NumPy lacks.
        return None
    for test in (np.isfinite(values), *tests):
        values = np.where(test, np.real(values), np.inf)
    return float(grid[values.argmin()]) if np.isfinite(values.min()) else None


def _within(span: _Span, inner: Expr | None, pivots: list[Boolean]) -> Answer | None:
    program, low, high = span.program, span.low, span.high
    f, (x,) = program.objective, program.unknowns
    g = span.freed(f)
    if not (span.shows(*map(span.freed, program.constraints)) and span.crosses(derivative(g, _Y), pivots)):
        return None
    if not all(_nothing_beyond(program, end, side, inner, (low, high)) for end, side in span.ends):
        return None
    origin, side, limits = span.on_positives()
    value = Infimum.of(g.xreplace({_Y: origin + side * BOUND}), BOUND, S.Zero, *limits)
    shape = "convex" if program.sign > 0 else "concave"
    steps = (
        Step(None, f"the objective is proved strictly {shape} in #1 from #2 to #3", (x, low, high)),
        Step(
            sp.Eq(derivative(program.sign * f, x), 0, evaluate=False),
            "the slope changes sign there; no closed form was found for this root, so it stays implicit",
        ),
        Step(None, "no feasible point outside that interval does better, as is proved"),
    )
    return Answer(value, {x: origin + side * value.optimum}, steps)


def _at_an_edge(span: _Span, pivots: list[Boolean]) -> Answer | None:
    """One constraint holds from a root on, in the direction `way` in which the objective does not fall."""
    program = span.program
    f, (x,) = program.objective, program.unknowns
    cuts = [c for c in program.constraints if not span.shows(span.freed(c))]
    if len(cuts) != 1 or not isinstance(cuts[0], Ge | sp.Le) or not span.is_smooth(cuts[0].gts - cuts[0].lts):
        return None
    slack, slope = span.freed(cuts[0].gts - cuts[0].lts), derivative(span.freed(f), _Y)
    for way in (1, -1):
        if not (span.shows(Ge(way * slope, 0, evaluate=False)) and span.crosses(way * slack, pivots)):
            continue
        if not all(
            _is_within(program, end, side)
            if side == way
            else _nothing_beyond(program, end, side, None, (end, end))
            for end, side in span.ends
        ):
            continue
        origin, side, limits = span.on_positives()
        rising = side * way * slack.xreplace({_Y: origin + side * BOUND})
        point = {x: origin + side * Root.of(rising, BOUND, S.Zero, *limits)}
        steps = (
            Step(
                cuts[0], "proved to hold on just one side of one root, from #1 to #2", (span.low, span.high)
            ),
            Step(None, "the objective is proved to get no better on that side, or outside the interval"),
            Step(None, "no closed form was found for this root, so it stays implicit"),
        )
        return Answer(f.xreplace(point), point, steps)
    return None


def _is_within(program: Program, end: Expr, side: int) -> bool:
    return program.shows(Gt(side * program.unknowns[0], side * end, evaluate=False), program.constraints)


def _nothing_beyond(
    program: Program, end: Expr, side: int, inner: Expr | None, span: tuple[Expr, Expr]
) -> bool:
    """Whether each feasible point at or past the end is no better than one of the closed interval."""
    f, (x,) = program.objective, program.unknowns
    if _is_within(program, end, side):
        return True
    rival = {x: inner if inner is not None and span[0] < inner < span[1] else end}
    if program.open_at(rival) != ():
        return False
    beyond = (*program.constraints, Ge(side * end, side * x, evaluate=False))
    return program.shows(Ge(f, substitute(f, rival), evaluate=False), beyond, hard=True)
