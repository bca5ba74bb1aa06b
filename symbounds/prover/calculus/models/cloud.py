"""Batches of models at several small sizes, and what they say of a relation."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import count, islice, product

import numpy as np

from symbounds.prover.calculus.models.batch import Batch
from symbounds.prover.calculus.models.values import TOLERANCE, Array, Unknown, Values, constant
from symbounds.statements.calculus import range_of, sources
from symbounds.statements.statement import Statement, flag_conditions
from symbounds.statements.terms import (
    ARRAYS,
    RELATIONS,
    Binder,
    Sort,
    Term,
    Variable,
    call,
    free_in,
    has,
    walk,
)

_SIZES = (2, 3, 1, 4, 0, 5, 6, 8, 10)
_SETS = ((1, 2), (1, 2, 3), (1,), (2, 3))
_MOST_SIZES = 8

View = list[tuple[Values, Array]]
Test = Callable[[Values, Array, Term], bool]  # of a term, in the models that are marked


def _sizes(statement: Statement) -> Iterator[dict[Term, Array]]:
    """Values for the indices, the limits and the sets, which meet the assumptions on them alone."""
    parts = [x for x, _ in walk(*statement.claim, *statement.assumptions)]
    places = [i for x in parts if x.op in ("element", "slice") for i in x.args[1:]]
    for x in parts:
        if isinstance(x, Binder) and any(guard.op == "integer" for guard in range_of(x)):
            places += [guard for guard in range_of(x) if not has([guard], "element")] + list(x.limits)
    names = [x for x in statement.names if x.sort is Sort.SET or x in free_in(*places)]
    flags = [c for x in names if x.kind == "value" for c in flag_conditions(x.flags, x)]
    tests = [
        e for e in (*statement.assumptions, *flags) if e.free <= set(names) and not isinstance(e, Binder)
    ]
    options = [
        [np.array(s, float) for s in _SETS] if x.sort is Sort.SET else list(map(constant, _SIZES))
        for x in names
    ]
    ranks = sorted(
        islice(product(*(range(len(one)) for one in options)), 7000),
        key=lambda r: (max(r, default=0), sum(r)),
    )
    for rank in ranks[:600]:
        fixed: dict[Term, Array] = {x: one[at] for x, one, at in zip(names, options, rank, strict=True)}
        with suppress(Unknown, KeyError):
            if Values(fixed.__getitem__, constant(1), [1], 1).holds(call("and", *tests)).all():
                yield fixed


def batches(statement: Statement, room: int, start: int = 0) -> Iterator[Batch | None]:
    """Without end, and the same in every run. `None` stands for one that could not be made."""
    sizes = list(islice(_sizes(statement), _MOST_SIZES))
    sorts = {x.sort for x, _ in walk(*statement.claim, *statement.assumptions)}
    for seed in count(start):
        dimension = 1 if sorts.isdisjoint(ARRAYS) or (seed % 5 in (1, 3) and Sort.MATRIX not in sorts) else 2
        try:
            with np.errstate(all="ignore"):
                batch = (
                    Batch(statement, sizes[(seed - seed // 4) % len(sizes)], dimension, seed, room)
                    if sizes
                    else None
                )
        except Unknown:
            batch = None
        yield batch


def failures(values: Values, relation: Term) -> Array:
    """The models in which it is defined and false."""
    with np.errstate(all="ignore"):
        gap, error = values.gap(relation)
        is_defined = np.isfinite(gap).all((2, 3), keepdims=True)
        is_tie = abs(gap) <= (error - TOLERANCE) * 1e-5
        is_false = (abs(gap) if relation.op == "==" else -gap * (relation.op != "!=")) > 100 * error
        is_false |= is_tie & (relation.op in ("<", ">", "!="))
        return ~values.surely(~(is_false & is_defined)) & values.surely(is_defined)


class Cloud:
    """With no models it sees nothing, and so prunes nothing."""

    def __init__(self, statement: Statement, found: list[Batch]) -> None:
        self._batches = [batch for batch in found if batch.valid.any() and not batch.skipped]
        self.has_models = bool(self._batches)
        self._values = [batch.values() for batch in self._batches]
        self._names, self._assumed = set(statement.names), set(statement.assumptions)
        self._views: dict[tuple[Term, ...], View] = {}
        self._answers: dict[tuple[Test, int, Term], bool] = {}

    def _view(self, assumptions: tuple[Term, ...], *terms: Term) -> View:
        """The models, at values of the variables that a proof has opened."""
        opened = free_in(*terms) - self._names
        added = [
            x for x in assumptions if x.op in (*RELATIONS, "integer", "member") and x not in self._assumed
        ]
        while more := free_in(*(x for x in added if x.free & opened)) - self._names - opened:
            opened |= more
        guards = [
            x for x in added if x.free <= opened | self._names and not has([x], Binder) and not sources(x)
        ]
        names: list[Variable] = sorted(opened)
        if (key := (*names, *guards)) not in self._views:
            self._views[key] = []
            for batch, values in zip(self._batches, self._values, strict=True):
                with suppress(Unknown), np.errstate(all="ignore"):
                    found = (
                        islice(values.inside(names, guards), 12)
                        if names
                        else [(values, values.holds(call("and", *guards)))]
                    )
                    self._views[key] += [(inner, batch.valid & inner.surely(mask)) for inner, mask in found]
        return self._views[key]

    def denies(self, assumptions: tuple[Term, ...], event: Term) -> bool:
        """Whether the relation is false in some model."""
        if isinstance(event, Binder) and event.op == "forall" and event.free.isdisjoint(event.variables):
            return self.denies((*assumptions, *event.guards), event.body)
        return event.op in RELATIONS and self._anywhere(_is_false, assumptions, event)

    def is_partial(self, assumptions: tuple[Term, ...], term: Term) -> bool:
        """Whether the term is undefined in a model."""
        return self._anywhere(_is_undefined, assumptions, term)

    def _anywhere(self, test: Test, assumptions: tuple[Term, ...], term: Term) -> bool:
        """The search asks most things twice, under assumptions that leave the view the same."""
        view = self._view(assumptions, term)
        if (asked := (test, id(view), term)) not in self._answers:
            self._answers[asked] = any(test(values, valid, term) for values, valid in view)
        return self._answers[asked]


def _is_false(values: Values, valid: Array, relation: Term) -> bool:
    with suppress(Unknown):
        return bool((valid & failures(values, relation)).any())
    return False


def _is_undefined(values: Values, valid: Array, term: Term) -> bool:
    with suppress(Unknown), np.errstate(all="ignore"):
        return bool((valid & ~values.surely(~np.isnan(values.of(term)))).sum() > valid.sum() / 50)
    return False
