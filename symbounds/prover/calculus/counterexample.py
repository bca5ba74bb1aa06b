"""From models in floating point to an exact one, and from that to a verdict."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from typing import Any

import numpy as np
import sympy as sp

from symbounds.convert.build import build, in_order
from symbounds.notation.write.text import text
from symbounds.prover.calculus.models.batch import Batch
from symbounds.prover.calculus.models.cloud import failures
from symbounds.prover.calculus.models.values import Array, Unknown
from symbounds.prover.calculus.witness import Prover, admits, failing, functions_in
from symbounds.prover.refute.nearby import parameters
from symbounds.prover.refute.refuter import Witness
from symbounds.prover.refute.report import failure, sides_of
from symbounds.results import Point, Verdict
from symbounds.statements.calculus import head_of, sources
from symbounds.statements.finite import World
from symbounds.statements.statement import Statement
from symbounds.statements.terms import ARRAYS, Sort, Term

_TRIES, _LARGEST_DENOMINATOR = 6, 5000


def suspects(batch: Batch) -> Array:
    """The models of the assumptions in which the claim seems to fail."""
    values, found = batch.values(), np.zeros(batch.count, bool)
    for relation in batch.statement.claim:
        with suppress(Unknown):
            found |= failures(values, relation)
    return found & batch.valid


def worlds(batch: Batch, mask: Array) -> Iterator[World]:
    """A few of the marked models in fractions, those with positive constants first, then the plainest."""
    possible = batch.chances[:, :, 0, 0] > 0
    roughness = possible.sum(1) * 1.5 + sum(
        _roughness(x, possible) for x in (batch.chances, *batch.leaves.values())
    )
    unsigned = np.zeros(batch.count, int)
    for key in set(parameters(*batch.statement.claim)) & set(batch.leaves):
        unsigned += batch.leaves[key][:, 0, 0, 0] <= 0
    plainest = sorted(np.flatnonzero(mask), key=roughness.__getitem__)
    likeliest = sorted(plainest, key=unsigned.__getitem__)
    for place in dict.fromkeys((*likeliest[:_TRIES], *plainest[:_TRIES])):
        with suppress(OverflowError, ValueError):
            yield _world(batch, int(place))


def _roughness(values: Array, possible: Array) -> Array:
    off = sum(
        weight * (abs(values * k - (values * k).round()) > 1e-9)
        for k, weight in ((1, 1), (2, 1), (60, 4), (5040, 50))
    )
    each = (off + (values < 0) / 4 + np.log1p(abs(values)) / 2).sum((2, 3))
    return each[:, 0] if each.shape[1] == 1 else (each * possible).sum(1) / possible.sum(1)


def _fraction(x: float) -> Fraction:
    return Fraction(x).limit_denominator(_LARGEST_DENOMINATOR)


def _world(batch: Batch, place: int) -> World:
    functions = functions_in(batch.statement)

    def exact(key: Term, outcome: int = 0) -> Any:
        values = batch.leaves[key]
        rows = tuple(
            tuple(map(_fraction, row))
            for row in values[place % len(values), outcome % values.shape[1]].tolist()
        )
        if head_of(key) in functions:
            return tuple(tuple((x,) for x in column) for column in zip(*rows, strict=True))
        return (
            rows
            if key.sort in ARRAYS
            else tuple(row[0] for row in rows)
            if key.sort is Sort.LAW
            else rows[0][0]
        )

    random, table = [x for x in batch.leaves if sources(x)], Counter[tuple[Any, ...]]()
    for outcome in np.flatnonzero(chances := batch.chances[place, :, 0, 0]):
        table[tuple(exact(x, int(outcome)) for x in random)] += Fraction(chances[outcome]).limit_denominator(
            10**7
        )  # type: ignore[assignment]
    rows = sorted(table)
    values: dict[Term, Any] = {x: tuple(row[at] for row in rows) for at, x in enumerate(random)}
    values |= {x: exact(x) for x in batch.leaves if x not in values}
    values |= {
        x: tuple(map(int, v)) if x.sort is Sort.SET else _fraction(v.item()) for x, v in batch.fixed.items()
    }
    return World(tuple(Fraction(table[row], table.total()) for row in rows), values, batch.dimension)


def find(batch: Batch, proves: Prover) -> tuple[World, Term, Term] | None:
    for world in worlds(batch, suspects(batch)):
        if (found := failing(batch.statement, world)) and admits(batch.statement, world, proves):
            return world, *found
    return None


def refuted(statement: Statement, world: World, relation: Term, in_numbers: Term) -> Verdict:
    functions = functions_in(statement)

    def shown(key: Term, value: Any) -> sp.Basic:
        if head_of(key) in functions:
            xs = sp.symbols(f"x1:{len(value[0]) + 1}") if value[0][1:] else (sp.Symbol("x"),)
            return sp.Lambda(xs, sum(a * x**2 / 2 + b * x for x, (a,), (b,) in zip(xs, *value, strict=True)))
        if key.sort is Sort.SET:
            return sp.FiniteSet(*value)
        return sp.sympify(tuple(row[0] for row in value) if key.sort is Sort.VECTOR else value)

    values = {
        sp.Symbol(key.name) if getattr(key, "kind", "") == "function" else build(key): (  # type: ignore[attr-defined]
            sp.Tuple(*(shown(key, x) for x in value)) if sources(key) else shown(key, value)
        )
        for key, value in world.values.items()
    }
    point = Point(sorted(values.items(), key=lambda item: str(item[0])))
    is_random = any(map(sources, world.values))
    sides = (
        sides_of(Witness({}, in_numbers))
        if relation.args[0].sort not in ARRAYS and relation.args[1].sort not in ARRAYS
        else None
    )
    chances = tuple(map(sp.Rational, world.probabilities)) if is_random else None
    return Verdict(
        "refuted",
        counterexample=point,
        probabilities=chances,
        sides=sides,
        steps=(failure(in_order(relation), sides),) if sides else (),
        reason=f"It fails at {text(point)}"
        + (f", with probabilities {text(sp.Tuple(*chances))}." if chances else "."),
        statement=statement,
    )
