"""A minimum in one unknown with no closed form, held as the duals hold theirs.

It needs an interval of feasible points on which the objective is strictly convex and its slope changes sign,
and outside which no feasible point does better.
"""

from __future__ import annotations

from collections.abc import Iterator

import sympy as sp
from sympy import Dummy, Expr, Ge, Gt, Lt, Rational, S, oo
from sympy.functions.elementary.hyperbolic import HyperbolicFunction
from sympy.logic.boolalg import Boolean

from symbounds.algebra.derivative import derivative
from symbounds.algebra.substitute import substitute
from symbounds.convex.optima.candidates import SMALL
from symbounds.convex.optima.ends import limit_of
from symbounds.convex.optima.program import Answer, Program, needs
from symbounds.convex.optima.roots import roots
from symbounds.functions.implicit.minima import Infimum
from symbounds.results import Step

_SMOOTH = (sp.exp, sp.log, HyperbolicFunction, sp.sin, sp.cos, sp.atan, sp.asinh, sp.erf, sp.erfc)


def implicit(program: Program, pivots: list[Boolean]) -> Answer | None:
    """The minimum as an `Infimum`. `pivots` gains the signs of slopes that the parameters leave open."""
    f, x = program.objective, program.unknowns[0]
    rough = [part for part in f.atoms(sp.core.function.Application) if not isinstance(part, _SMOOTH)]
    if len(program.unknowns) > 1 or x.is_integer or not f.has(x) or any(part.has(x) for part in rough):
        return None
    for low, high, inner in _intervals(program):
        if (answer := _within(program, low, high, inner, pivots)) is not None:
            return answer
    return None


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


def _within(program: Program, low: Expr, high: Expr, inner: Expr | None, pivots: list[Boolean]) -> Answer | None:
    f, (x,) = program.objective, program.unknowns
    # The unknown's flags would be taken for granted, and they are among the things to prove.
    y = Dummy(x.name, real=True)
    sides = [(end, side) for end, side in ((low, 1), (high, -1)) if end not in (oo, -oo)]
    inside = tuple(Gt(side * y, side * end, evaluate=False) for end, side in sides)
    g = substitute(f, {x: y})
    slope, bend = derivative(g, y), derivative(g, y, 2)
    wanted = [*(substitute(c, {x: y}) for c in program.constraints), *needs(g, smooth=True)]
    if len(sides) == 2 and not program.shows(Lt(low, high, evaluate=False)):
        return None
    if not all(program.shows(claim, inside) for claim in (*wanted, Gt(bend, 0, evaluate=False))):
        return None
    for end, side in ((low, 1), (high, -1)):
        near = -side / SMALL if end in (oo, -oo) else end + side * SMALL
        inward = limit_of(side * slope.xreplace({y: near}), program)
        if inward is None or not program.shows(falls := Lt(inward, 0)):
            pivots += [] if inward is None else [falls]
            return None
    if not all(_nothing_beyond(program, end, side, inner, (low, high)) for end, side in sides):
        return None
    # The bound variable is positive, so the interval is reflected or shifted onto that side.
    origin, side = (S.Zero, 1) if low.is_nonnegative else (S.Zero, -1) if high.is_nonpositive else sides[0]
    start, end = (side * (point - origin) for point in (low, high)[::side])
    lam = Dummy(positive=True)
    value = Infimum.of(g.xreplace({y: origin + side * lam}), lam, S.Zero, start, end)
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


def _nothing_beyond(
    program: Program, end: Expr, side: int, inner: Expr | None, span: tuple[Expr, Expr]
) -> bool:
    """Whether each feasible point at or past the end is no better than one of the closed interval."""
    f, (x,) = program.objective, program.unknowns
    if program.shows(Gt(side * x, side * end, evaluate=False), program.constraints):
        return True
    rival = {x: inner if inner is not None and span[0] < inner < span[1] else end}
    if program.open_at(rival) != ():
        return False
    beyond = (*program.constraints, Ge(side * end, side * x, evaluate=False))
    return program.shows(Ge(f, substitute(f, rival), evaluate=False), beyond, hard=True)
