"""An infimum that is only approached: at an open edge, or at infinity."""

from __future__ import annotations

from collections.abc import Sequence

import sympy as sp
from sympy import Expr, S, oo
from sympy.core.relational import Relational
from sympy.logic.boolalg import Boolean

from symbounds.algebra import rational
from symbounds.algebra.conditions import is_whole
from symbounds.algebra.series.expansion import NoExpansion, UnknownSign
from symbounds.algebra.series.limits import limit, sign_above
from symbounds.algebra.substitute import substitute
from symbounds.convex.optima.candidates import SMALL, points
from symbounds.convex.optima.forms import neat
from symbounds.convex.optima.program import Answer, Program, is_undefined, needs
from symbounds.convex.parameters import Parameters
from symbounds.results import Step


def approached(program: Program, reached: Sequence[Expr], pivots: list[Boolean]) -> Answer | None:
    """The limit along a feasible path, if it is `-oo` or the prover shows that no point does better.

    `reached` are the values at some feasible points, which a path has to beat.
    `pivots` gains the signs on which a limit depends.
    """
    tried = set(reached)
    for path in sorted(points(program, paths=True), key=lambda path: sp.count_ops(list(path.values()))):
        wanted = [need for value in path.values() for need in needs(value)]
        # Along 1/s, an integer unknown takes the subsequence of whole values.
        whole = [is_whole(x) for x, at in path.items() if abs(at * SMALL) == 1]
        wanted += [substitute(c, path) for c in program.constraints if c not in whole]
        value = None if S.false in wanted else limit_of(substitute(program.objective, path), program, pivots)
        if value is None or value is oo or value in tried:
            continue
        if value is not -oo and not all(program.shows(sp.Le(value, other)) for other in reached):
            continue
        if not all(_eventually(claim, program) for claim in wanted):
            continue
        tried.add(value)
        shown = sp.Tuple(*(sp.Eq(x, at, evaluate=False) for x, at in path.items()))
        along = Step(
            program.sign * value, "the limit along #1, which is feasible as #2 falls to 0", (shown, SMALL)
        )
        if value is -oo:
            return Answer(value, None, (along,))
        hard = program.objective.free_symbols <= set(program.unknowns)
        for strict, words in ((True, ", so the limit is not attained"), (False, "")):
            if program.shows(claim := program.bound(value, strict), program.constraints, hard):
                return Answer(value, None, (along, Step(claim, f"proved at every feasible point{words}")))
    return None


def limit_of(e: Expr, program: Program, pivots: list[Boolean]) -> Expr | None:
    """The limit as `SMALL` falls to 0, if it is found."""
    if is_undefined(e):
        return None
    params = Parameters([e], SMALL, program.known)
    inner, s = params.inward(e), params.lam
    # Only a limit at infinity follows a growing exponential.
    inner, to = (inner.xreplace({s: 1 / s}), oo) if _grows(inner, s) else (inner, S.Zero)
    try:
        value = params.outward(limit(inner, s, to, params))
    except UnknownSign as unknown:
        constant = params.outward(unknown.constant)
        if constant.free_symbols <= e.free_symbols - {SMALL}:
            pivots += [sp.Gt(constant, 0), sp.Lt(constant, 0)]
        return None
    except NoExpansion:
        return None
    if value in (oo, -oo):
        return value
    return None if is_undefined(value) or value.has(oo, -oo) else neat(value, program.known)


def _grows(e: Expr, s: Expr) -> bool:
    poles = (p for f in e.atoms(sp.Function, sp.Pow) if not f.is_Pow or f.exp.has(s) for p in f.atoms(sp.Pow))
    return any(p.base == s and p.exp.is_negative for p in poles)


def _eventually(claim: Boolean, program: Program) -> bool:
    """Whether the claim is shown for all small values of `SMALL`."""
    if not claim.has(SMALL):
        return program.shows(claim)
    if isinstance(claim, sp.And | sp.Or):
        return (all if isinstance(claim, sp.And) else any)(_eventually(c, program) for c in claim.args)
    if not isinstance(claim, Relational):
        return False
    gap = rational.cancel(claim.lhs - claim.rhs)
    if not gap.has(SMALL):
        return program.shows(claim.func(gap, 0))
    params = Parameters([gap], SMALL, program.known)
    try:
        return claim.func(sign_above(params.inward(gap), params.lam, S.Zero, params), 0) is S.true
    except (NoExpansion, UnknownSign):
        return False
