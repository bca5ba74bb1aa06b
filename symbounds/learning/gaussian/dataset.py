"""The information of all the samples of a Gaussian problem, and the bound from it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from sympy import Basic, Expr, Max, Min, Piecewise, S, Symbol, oo

from symbounds.algebra.rational import factored
from symbounds.algebra.sums.largest import extreme
from symbounds.algebra.sums.normal import instantiate
from symbounds.convex.duals import finite_until
from symbounds.errors import UnsupportedError
from symbounds.functions.implicit.duals import BOUND, InverseDual
from symbounds.learning.bound import Bound, Inverse, rival_label
from symbounds.learning.gaussian.bounds import loss_inverse
from symbounds.learning.gaussian.run import Run
from symbounds.learning.spec import Kind, Reading
from symbounds.probability.gaussian.family import Gaussian
from symbounds.probability.gaussian.information import Side, information
from symbounds.probability.gaussian.result import lift
from symbounds.probability.gaussian.slices import Slice
from symbounds.results import Case, Derivation, Step

Meanings = dict[Symbol, Expr]


def require(kind: Kind) -> None:
    if kind != "dataset":
        raise UnsupportedError(
            f'kind="{kind}" needs finite data (sb.Discrete): given a Gaussian supersample the output is a '
            'mixture, whose information has no closed form. Use kind="sample" or "dataset".'
        )


def label(run: Run) -> Expr:
    return rival_label("dataset", scheduled=len(run.indices) == 3)


def information_of(run: Run, family: Gaussian, name: Expr) -> tuple[list[Case], list[Step]]:
    """`I(S; W)` given the schedule, where `S` is the data of the run's round."""
    pattern = run.indices[: -len(run.scope)] + (None,) * len(run.scope)
    run.joint.admit(family, pattern)
    return information(
        run.joint, Side(bases=(Slice(family, pattern),)), Side(vectors=(run.output,)), Side(), name
    )


def bound_from(
    bound: Bound,
    run: Run,
    cases: Sequence[Case],
    loss: Expr,
    names: set[Basic],
    tails: str,
    psi: Reading | None,
) -> list[Case]:
    """The bound in each case of the information. `loss` is on a fresh copy of any one sample."""
    inverse = loss_inverse(bound, run.joint, loss, names, tails, psi, partial(_pooled, run))
    count = run.count()
    terms = [replace(case, value=inverse(oo if case.value is oo else case.value / count)) for case in cases]
    values = lift(run.joint, terms, lambda term: bound.value(run.average(term)), *run.random)
    run.joint.release(*(index for index, _, _ in run.scope))
    return values


def _pooled(
    run: Run,
    one: Callable[[Expr, Meanings], Expr],
    envelope: Derivation,
    lam: Symbol,
    meanings: Meanings,
    end: Expr | None,
) -> Inverse:
    """The inverse dual of the average of the samples' envelopes."""
    varying = [letter for letter, meaning in meanings.items() if run.varies(meaning)]
    if not run.varies(envelope.value) and not envelope.value.has(*varying):
        return lambda level: one(level, meanings)
    psi = envelope.value
    if end is None:
        psi, end = _finite_part(psi), finite_until(psi, lam, envelope.conditions)
    is_affine = all(factored(psi.diff(x, y)) == 0 for x in varying for y in varying)
    if is_affine and not run.varies(envelope.value) and not end.has(*varying):
        # The average is then one sample's envelope, at the average parameters.
        averages = {letter: run.mean(meanings[letter]) for letter in varying}
        return lambda level: one(level, meanings | averages)
    average = run.total(instantiate(psi, {**meanings, lam: BOUND})) / run.count()
    if end is not oo:
        end = 1 / extreme(instantiate(1 / end, meanings), run.scope, 1)

    def inverse(level: Expr) -> Expr:
        if level is oo:  # The limit is the slope of the envelope far out, and slopes average.
            limit = one(oo, meanings)
            return limit if limit is oo else run.total(limit) / run.count()
        return S.Zero if level == 0 else InverseDual.of(average, BOUND, level, S.Zero, end)

    return inverse


def _finite_part(envelope: Expr) -> Expr:
    if isinstance(envelope, Piecewise) and len(envelope.args) == 2 and envelope.args[1].expr is oo:
        envelope = envelope.args[0].expr
    if envelope.has(Piecewise, Max, Min):
        raise UnsupportedError(
            "The samples' envelopes differ and are given in pieces, so their average cannot be inverted. "
            "Give one envelope for all the samples."
        )
    return envelope
