"""The minimum over a few real unknowns: a feasible candidate, and a proof that no point does better."""

from __future__ import annotations

from dataclasses import replace
from itertools import combinations

import sympy as sp
from sympy import Basic, Expr, Ge, Le, S
from sympy.logic.boolalg import Boolean

from symbounds.algebra.conditions import merge
from symbounds.algebra.substitute import substitute
from symbounds.algebra.tidy import tidy
from symbounds.convex.optima.candidates import points
from symbounds.convex.optima.ends import approached
from symbounds.convex.optima.implicit import implicit
from symbounds.convex.optima.program import Answer, NotProved, Place, Program, is_undefined
from symbounds.errors import DomainError, Impossible, brief
from symbounds.prover import verdict_on
from symbounds.results import Step
from symbounds.results.step import equation

MOST_SPLITS = 3


def minimum(program: Program) -> Answer:
    """The proved infimum, or an error that says that there is none."""
    candidates = [{x: tidy(value, program.known) for x, value in p.items()} for p in points(program)]
    if (answer := _by_cases(program, candidates, MOST_SPLITS)) is not None:
        return answer
    best = _contenders(program, candidates, [])
    seen = f" The best point found, {brief(dict(best[0][1]))}, is feasible but may not be optimal." if best else ""
    raise NotProved(
        f"Not proved: no optimum of {brief(program.sign * program.objective)} was shown to be global.{seen} "
        "Assume the signs of the parameters, give them values, or bound the unknowns."
    )


def _by_cases(program: Program, candidates: list[Place], splits: int) -> Answer | None:
    pivots: list[Boolean] = []
    contenders = _contenders(program, candidates, pivots)
    if not contenders and splits == MOST_SPLITS:
        _require_feasible(program)
    answer = _attained(program, contenders, hard=False) or implicit(program, pivots) or approached(program)
    answer = answer or _attained(program, contenders[:2], hard=True)
    if answer is not None or not splits:
        return answer
    pivots += [Le(a, b) for (a, _), (b, _) in combinations(contenders, 2)]
    for pivot in dict.fromkeys(pivots):
        if pivot.free_symbols and all(_is_possible(program.given(c)) for c in (pivot, sp.Not(pivot))):
            inside, outside = (
                _by_cases(program.given(side), candidates, splits - 1) for side in (pivot, sp.Not(pivot))
            )
            return _joined(pivot, inside, outside)
    return None


def _require_feasible(program: Program) -> None:
    try:
        verdict_on(Ge(1, 0, evaluate=False), merge(program.known, program.constraints))
    except Impossible:
        listed = ", ".join(map(str, program.constraints))
        raise DomainError(f"No point is feasible: these cannot all hold: {listed}.") from None


def _is_possible(program: Program) -> bool:
    try:
        return verdict_on(Ge(1, 0, evaluate=False), program.known).status == "proved"
    except DomainError:
        return False


def _contenders(program: Program, candidates: list[Place], pivots: list[Boolean]) -> list[tuple[Expr, Place]]:
    """The points proved feasible that no other is shown to beat. `pivots` gains what others would need."""
    kept: list[tuple[Expr, Place]] = []
    for point in candidates:
        needed = program.open_at(point)
        pivots += needed or ()
        if needed != () or is_undefined(value := substitute(program.objective, point)):
            continue
        if value.has(S.Infinity, S.NegativeInfinity):
            continue
        value = tidy(value, program.known)
        if not any(program.shows(Le(other, value, evaluate=False)) for other, _ in kept):
            kept = [pair for pair in kept if not program.shows(Le(value, pair[0], evaluate=False))]
            kept.append((value, point))
    return kept


def _attained(program: Program, contenders: list[tuple[Expr, Place]], hard: bool) -> Answer | None:
    for value, point in contenders:
        if program.shows(claim := program.bound(value), program.constraints, hard):
            steps = [equation(x, at, "a point that is proved feasible") for x, at in point.items()]
            proof = Step(claim, "proved at every feasible point, and an equality at this one")
            return Answer(value, point, (*steps, proof))
    return None


def _joined(pivot: Boolean, inside: Answer | None, outside: Answer | None) -> Answer | None:
    """One answer from those on the two sides. If a side has none, the other side becomes a condition."""
    if inside is None or outside is None:
        answer, side = (inside, pivot) if outside is None else (outside, sp.Not(pivot))
        return answer and replace(answer, conditions=merge([side], answer.conditions))

    def either(a: Expr, b: Expr) -> Expr:
        first, second = (e.args if isinstance(e, sp.Piecewise) else [(e, S.true)] for e in (a, b))
        return sp.Piecewise(*((e, sp.And(pivot, where)) for e, where in first), *second)

    point: dict[Basic, Expr] | None = None
    if inside.point is not None and outside.point is not None:
        point = {x: either(at, outside.point[x]) for x, at in inside.point.items()}
    steps: list[Step] = []
    conditions: list[Boolean] = []
    for side, answer in ((pivot, inside), (sp.Not(pivot), outside)):
        steps += [Step(None, "where #1:", (side,)), *(replace(s, depth=s.depth + 1) for s in answer.steps)]
        conditions += [sp.Or(sp.Not(side), condition) for condition in answer.conditions]
    return Answer(either(inside.value, outside.value), point, tuple(steps), merge(conditions))
