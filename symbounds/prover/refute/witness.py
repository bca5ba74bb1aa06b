"""The check of a counterexample, on the claim as it was given. The search for one is not trusted; this is."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import product
from typing import Any

import sympy as sp
from sympy import Basic, Expr, Symbol

from symbounds.algebra.conditions import flag_conditions
from symbounds.algebra.norm import sqnorm
from symbounds.algebra.sums.ranges import peel
from symbounds.algebra.values import variables
from symbounds.numeric.balls.evaluate import truth, value
from symbounds.numeric.balls.functions import Unknown, whole
from symbounds.prover.kernel.base import EQ, Rejected
from symbounds.prover.kernel.goals import Context
from symbounds.prover.kernel.normal import normal
from symbounds.prover.kernel.problem import ForAll, Problem
from symbounds.prover.kernel.terms import put
from symbounds.prover.kernel.translate import SIGNS, Translator

PRECISIONS = (128, 1024, 16384)
_MOST_ELEMENTS = 400
_RARE_FLAGS = ("even", "odd", "prime", "composite", "rational", "irrational", "noninteger", "imaginary")

Values = Mapping[Basic, Expr]


class Missing(Exception):
    """A limit or an index depends on a variable that has no value yet."""

    def __init__(self, variable: Basic) -> None:
        self.variable = variable


def decide(condition: Basic, point: Values) -> bool | None:
    """Whether the condition holds at an exact point. A tie that balls cannot settle is settled by algebra."""
    for precision in PRECISIONS:
        found = truth(condition, point, precision)
        if found is not None:
            return found
        if precision == PRECISIONS[0] and isinstance(condition, sp.Rel) and _is_tie(condition, point):
            return bool(SIGNS[condition.rel_op] & EQ)
    return None


def _is_tie(relation: Basic, point: Values) -> bool:
    if any(value(side, point, PRECISIONS[1]) is None for side in relation.args):
        return False
    try:
        translator = Translator()
        values = {translator.term(x): translator.term(number) for x, number in point.items()}
        symbols = {x: number for x, number in values.items() if isinstance(x, Symbol)}
        # The symbols go in first, which makes the indices concrete.
        concrete = normal(put(translator.fact(relation).term, symbols), Context())
        return normal(put(concrete, values), Context()) == 0
    except Rejected:
        return False


def failing(problem: Problem, point: Values) -> Basic | None:
    """The relation that fails at the point, if it meets every assumption and the claim is defined there."""
    if not is_admissible(problem, point) or not all(decide(c, point) for c in problem.defined):
        return None
    if not sp.Tuple(*problem.claim).has(sp.Sum, sp.Product) and any(map(_varies, problem.readings()[1])):
        return None
    found = [decide(relation, point) for relation in problem.claim]
    sides = [side for relation in problem.claim if isinstance(relation, sp.Rel) for side in relation.args]
    if False not in found or not all(
        any(value(e, point, bits) is not None for bits in PRECISIONS) for e in sides
    ):
        return None
    return problem.claim[found.index(False)]


def _varies(law: ForAll) -> bool:
    """Whether it asks something else at each index, so that meeting it at a few says nothing of the rest."""
    bare = law.condition.replace(lambda e: isinstance(e, sp.Indexed), lambda e: sp.Dummy(real=True))
    return not bare.free_symbols.isdisjoint(law.indices)


def is_admissible(problem: Problem, point: Values) -> bool:
    flags = [c for x in point for c in flag_conditions(x)]
    if not all(decide(c, point) for c in (*flags, *problem.readings()[0])):
        return False
    rare = [(x, f"is_{flag}") for x in point for flag in _RARE_FLAGS]
    if any(getattr(x, flag) and not getattr(point[x], flag) for x, flag in rare):
        return False
    if not all(_is_free_norm(x, problem) for x in point if isinstance(x, sqnorm)):
        return False
    for law in problem.readings()[1]:
        found = instances_of(law, point)
        if not found or not all(decide(law.condition, {**point, **at}) for at in found):
            return False
    return True


def instances_of(law: ForAll, point: Mapping[Basic, Any]) -> list[dict[Basic, Expr]]:
    """The indices at which to check an assumption about all indices: those that the point uses.

    There are none if it shifts an index, as `x[i + 1] >= x[i]` does, for no finite point settles that.
    """
    indices = [i for element in law.condition.atoms(sp.Indexed) for i in element.indices]
    if any(i.free_symbols & set(law.indices) and i not in law.indices for i in indices):
        return []
    used = sorted({i for x in point for element in x.atoms(sp.Indexed) for i in element.indices}) or [
        sp.S.One
    ]
    guards = (*law.guards, *(c for i in law.indices for c in flag_conditions(i)))
    choices = (dict(zip(law.indices, at, strict=True)) for at in product(used, repeat=len(law.indices)))
    known = {x: number for x, number in point.items() if number is not None}
    return [
        at for at in choices if not any(truth(g, {**known, **at}, PRECISIONS[0]) is False for g in guards)
    ]


def _is_free_norm(norm: sqnorm, problem: Problem) -> bool:
    """Whether the vector occurs only alone under a norm, so that the norm may have any value."""
    vector = norm.args[0]
    name = vector.base if isinstance(vector, sp.Indexed) else vector

    def elsewhere(e: Basic) -> bool:
        if isinstance(e, sqnorm) and (
            e.args[0] == name or getattr(e.args[0], "base", None) == name and e.args[0].is_Indexed
        ):
            return False
        return e == name or any(map(elsewhere, e.args))

    return isinstance(name, Symbol | sp.IndexedBase) and not any(
        map(elsewhere, (*problem.claim, *problem.assumptions, *problem.defined))
    )


def unknowns(e: Basic, point: Mapping[Any, Any], found: dict[Basic, None] | None = None) -> dict[Basic, None]:
    """The symbols, concrete elements and norms that the expression needs, given its limits and indices."""
    found = {} if found is None else found
    if len(found) > _MOST_ELEMENTS:
        raise Unknown
    if not e.has(sp.Indexed, sqnorm):
        found.update(dict.fromkeys(sorted((x for x in variables(e) if x not in point), key=str)))
    elif isinstance(e, sp.Indexed):
        found[e.base[tuple(_integer(index, point) for index in e.indices)]] = None
    elif isinstance(e, sqnorm):
        found.update(dict.fromkeys(map(sqnorm, unknowns(e.args[0], point))))
    elif isinstance(e, sp.Sum | sp.Product):
        term, (index, lower, upper) = peel(e)
        first, last = _integer(lower, point), _integer(upper, point)
        if last - first > _MOST_ELEMENTS:
            raise Unknown
        for place in range(first, last + 1):
            unknowns(term, {**point, index: sp.Integer(place)}, found)
    else:
        for argument in e.args:
            unknowns(argument, point, found)
    return found


def _integer(e: Expr, point: Mapping[Any, Any]) -> int:
    for x in unknowns(e, point):
        if x not in point:
            raise Missing(x)
    return whole(value(e, point, PRECISIONS[0]))
