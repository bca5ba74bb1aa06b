"""Runs of a finite problem of symbolic size. If a rule uses only counts, only counts are drawn."""

from __future__ import annotations

from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np
from sympy import Expr, Integer

from symbounds.algebra.substitute import substitute
from symbounds.algebra.values import variables
from symbounds.errors import InputError, LimitError, ModelError, UnsupportedError
from symbounds.learning.counts.arguments import Tally
from symbounds.learning.counts.model import CountModel
from symbounds.learning.simulation.finite import FiniteRuns
from symbounds.learning.simulation.tally import Watched, runs_at_once
from symbounds.learning.simulation.values import GivenValues
from symbounds.learning.spec import Spec
from symbounds.probability.finite.laws import Law
from symbounds.rules.call import Call

# Up to this size the samples are drawn one by one, which gives an estimate of leakage too.
_MOST_DRAWN_SINGLY = 20
_LARGEST_CHUNK = 2**16


def finite_runs(spec: Spec, parameters: GivenValues, *settings: Any) -> FiniteRuns:
    """The simulator for finite data, with the given values put into its sizes."""
    family = spec.family

    def sized(size: Expr) -> Expr:
        given = parameters.of(size)
        if missing := sorted(map(str, variables(size) - given.keys() - family.ranges.keys())):
            raise InputError(f"simulate needs a value for {', '.join(missing)}, in a size of {family.name}.")
        return substitute(size, given)

    if not family.open_sizes:
        return FiniteRuns(spec, parameters, *settings)
    known = replace(spec, family=family.resized(sized))
    batch = list(known.family.ranges.values())[-1]
    by_counts = batch.is_Integer and batch > _MOST_DRAWN_SINGLY and _uses_only_counts(spec)
    return (CountRuns if by_counts else FiniteRuns)(known, parameters, *settings)


def _uses_only_counts(spec: Spec) -> bool:
    """All that is taken from the reading on symbols. The runs call the rules on numbers."""
    try:
        CountModel(spec)
    except (ModelError, UnsupportedError, LimitError):
        return False
    return True


class CountRuns(FiniteRuns):
    """One round, in which all users have one law and one size. A batch is a row of counts."""

    def __init__(
        self, spec: Spec, parameters: GivenValues, watched: Watched, runs: int, random: np.random.Generator
    ) -> None:
        super().__init__(spec, parameters, watched, runs, random)
        self._rule, self._size = spec.rules(Call(given=parameters.of))[0], self.rules.samples(1, 1)
        self._on_counts = lru_cache(50_000)(self._local_law)

    def _local_law(self, counts: tuple[int, ...]) -> Law:
        tally = dict(zip(self._law(1, 1), map(Integer, counts), strict=True))
        point, data = self.rules.point(1, 1), Tally(tally, Integer(self._size), self.rules.spec.where)
        return self.rules.reader.law(self._rule.at(point, data), point, self._rule.name)

    def advance(self, most: int, pilot: bool) -> int:
        law, users, random = self._law(1, 1), self.rules.users(1), self.random
        runs = min(most, _LARGEST_CHUNK, runs_at_once(users * len(law)))
        self._values, self._codes = [], {}
        codes, chances = np.array(list(map(self._code, law))), np.array(list(map(float, law.values())))
        chances /= chances.sum()
        sizes = self._size - (np.arange(1, users + 1) == self.watched.user)
        counts = random.multinomial(sizes, chances, size=(runs, users))
        watched = random.choice(len(law), size=runs, p=chances)
        counts[np.arange(runs), self.watched.user - 1, watched] += 1

        models = self._apply(lambda row: self._on_counts(tuple(row)), counts.reshape(-1, len(law)))
        everyone = tuple(range(1, users + 1))
        output = self._apply(
            lambda row: self._fusion(1, everyone, self._decoded(row), None), models.reshape(runs, users)
        )

        def mean_loss(samples: np.ndarray, judged: np.ndarray) -> np.ndarray:
            kinds, which = np.unique(judged, return_inverse=True)
            table = [[float(self._loss(1, 1, x, w)) for x in law] for w in self._decoded(kinds.tolist())]
            return (np.array(table)[which] * samples).sum(axis=1) / (users * self._size)

        fresh = random.multinomial(users * self._size, chances, size=runs)
        losses = [mean_loss(fresh, output), mean_loss(counts.sum(axis=1), output)]
        if self._risks.has_rival:
            losses.append(mean_loss(fresh, codes[watched]))
        self._risks.add(np.array(losses))
        self._count("pair", np.column_stack([output, codes[watched]]), np.ones((runs, 0), dtype=int))
        return runs
