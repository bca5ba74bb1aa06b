"""The minimum over a few real unknowns: a feasible candidate, and a proof that no point does better."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

import sympy as sp
from sympy import Basic, Expr, Ge, Gt, Le, Lt, Ne, S
from sympy.logic.boolalg import Boolean

from symbounds.algebra import rational
from symbounds.algebra.conditions import balanced, merge
from symbounds.algebra.substitute import substitute
from symbounds.convex.optima.candidates import points
from symbounds.convex.optima.ends import approached
from symbounds.convex.optima.forms import denested, neat
from symbounds.convex.optima.implicit import implicit
from symbounds.convex.optima.program import Answer, NotProved, Place, Program, is_undefined
from symbounds.errors import DomainError, Impossible, brief
from symbounds.prover import verdict_on
from symbounds.results import Case, Step
from symbounds.results.step import equation

MOST_SPLITS = 3


def minimum(program: Program) -> Answer:
    """The proved infimum, or an error that says that there is none."""
    candidates = [
        {x: denested(neat(value, program.known)) for x, value in p.items()} for p in points(program)
    ]
    if (answer := _by_cases(program, candidates, MOST_SPLITS)) is not None:
        return answer
    best = _contenders(program, candidates, [])
    seen = (
        f" The best point found, {brief(dict(best[0][1]))}, is feasible but may not be optimal."
        if best
        else ""
    )
    raise NotProved(
        f"Not proved: no optimum of {brief(program.sign * program.objective)} was shown to be global.{seen} "
        "Assume the signs of the parameters, give them values, or bound the unknowns."
    )


def _by_cases(program: Program, candidates: Sequence[Place], splits: int) -> Answer | None:
    pivots: list[Boolean] = []
    contenders = _contenders(program, candidates, pivots)
    if not contenders and splits == MOST_SPLITS:
        _require_feasible(program)
    answer = _attained(program, contenders, hard=False) or implicit(program, pivots)
    answer = answer or approached(program, [value for value, _ in contenders], pivots)
    if answer is not None:
        return answer
    pivots += [Le(a, b) for (a, _), (b, _) in combinations(contenders, 2)]
    for pivot in (_plain(pivot, program) for pivot in dict.fromkeys(pivots if splits else ())):
        sides = [program.given(side) for side in (pivot, sp.Not(pivot))]
        if pivot.free_symbols and all(map(_is_possible, sides)):
            answer = _joined(pivot, *(_by_cases(side, candidates, splits - 1) for side in sides))
            break
    if answer is None or (answer.conditions and not answer.cases):
        return _attained(program, contenders[:2], hard=True) or answer
    return answer


def _plain(pivot: Boolean, program: Program) -> Boolean:
    """The relation without its factors of known sign. Any pivot is sound, so this needs no proof."""
    if not isinstance(pivot, Ge | Gt | Le | Lt):
        return pivot
    gap = S.One
    for factor in sp.Mul.make_args(rational.factor(pivot.gts - pivot.lts)):
        base, power = factor.as_base_exp() if factor.is_Pow else (factor, S.One)
        signs = (sign for sign in (1, -1) if program.shows(Gt(sign * base, 0)))
        gap *= S.One if power.is_even else next(signs, base)
    return balanced(Gt if isinstance(pivot, Gt | Lt) else Ge, gap) if gap.free_symbols else pivot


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


def _contenders(
    program: Program, candidates: Sequence[Place], pivots: list[Boolean]
) -> list[tuple[Expr, Place]]:
    """The points proved feasible that no other is shown to beat. `pivots` gains what others would need."""
    kept: list[tuple[Expr, Place]] = []
    for point in candidates:
        needed = program.open_at(point)
        pivots += [
            side for c in needed or () for side in ((Gt(*c.args), Lt(*c.args)) if isinstance(c, Ne) else (c,))
        ]
        if needed != () or is_undefined(value := substitute(program.objective, point)):
            continue
        if value.has(S.Infinity, S.NegativeInfinity):
            continue
        value = neat(value, program.known)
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
    sides = [(side, x) for side, x in ((pivot, inside), (sp.Not(pivot), outside)) if x is not None]
    if not sides:
        return None
    sides.sort(key=lambda pair: pair[1].point is None)
    steps: list[Step] = []
    cases: list[Case] = []
    for side, answer in sides:
        steps += [Step(None, "where #1:", (side,)), *(replace(s, depth=s.depth + 1) for s in answer.steps)]
        cases += [Case(case.value, merge([side], case.conditions)) for case in answer.cases]
    (side, first), (other, second) = sides[0], sides[-1]
    if len(sides) == 1 or (first.point is None) != (second.point is None):
        # An infimum that is not attained goes among the cases, so that the main one keeps its point.
        rest = [Case(second.value, merge([other], second.conditions))] * (len(sides) - 1)
        return Answer(
            first.value, first.point, tuple(steps), merge([side], first.conditions), (*rest, *cases)
        )

    def either(a: Expr, b: Expr) -> Expr:
        ours, theirs = (e.args if isinstance(e, sp.Piecewise) else [(e, S.true)] for e in (a, b))
        return sp.Piecewise(*((e, sp.And(side, where)) for e, where in ours), *theirs)

    point: dict[Basic, Expr] | None = None
    if first.point is not None and second.point is not None:
        point = {x: either(at, second.point[x]) for x, at in first.point.items()}
    conditions = merge(sp.Or(sp.Not(where), c) for where, answer in sides for c in answer.conditions)
    return Answer(either(first.value, second.value), point, tuple(steps), conditions, tuple(cases))
