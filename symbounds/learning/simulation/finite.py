"""Runs of a problem with finite data. A rule is called once for each input that turns up."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from symbounds.errors import UnsupportedError
from symbounds.learning.finite.rules import Rules
from symbounds.learning.simulation.tally import (
    NUMBERS_AT_ONCE,
    Risks,
    Sampled,
    Simulation,
    Watched,
    choose_active,
    runs_at_once,
)
from symbounds.learning.simulation.values import GivenValues
from symbounds.learning.spec import Spec
from symbounds.probability.finite.laws import Law, ValueReader
from symbounds.rules.call import Call
from symbounds.rules.values import Value

# Counting estimates information soundly only if each outcome is seen many times.
_RUNS_FOR_EACH_CELL = 20
_MOST_CELLS = 20_000
_FIRST_CHUNK, _LARGEST_CHUNK = 1000, 2**16


class FiniteRuns:
    """Within a chunk, a value is its place in `self._values`."""

    def __init__(
        self, spec: Spec, parameters: GivenValues, watched: Watched, runs: int, random: np.random.Generator
    ) -> None:
        self.runs, self.random = runs, random
        self.rules = rules = Rules(spec, ValueReader(parameters.put), Call(given=parameters.of))
        self.watched = watched.within(rules.size)
        runs_at_once(rules.rounds * rules.users(1) * rules.samples(1, 1))
        sizes = [
            rules.samples(s, j) for s in range(1, rules.rounds + 1) for j in range(1, rules.users(s) + 1)
        ]
        self._most = min(_LARGEST_CHUNK, runs_at_once(2 * sum(sizes)))
        remember = lru_cache(min(50_000, NUMBERS_AT_ONCE // max(*sizes, rules.users(1), 2)))
        self._local, self._fusion = remember(rules.local), remember(rules.fusion)
        self._law, self._loss = remember(rules.law), remember(rules.loss)
        self._values: list[Value] = []
        self._codes: dict[Value, int] = {}
        self._risks = Risks(spec.loss is None, random)
        self._cells: dict[str, Counter[Any] | None] = {name: Counter() for name in ("pair", "pilot", "rest")}

    def _code(self, value: Value) -> int:
        if value not in self._codes:
            self._codes[value] = len(self._values)
            self._values.append(value)
        return self._codes[value]

    def _decoded(self, codes: Sequence[int]) -> tuple[Value, ...]:
        return tuple(self._values[code] for code in codes)

    def _draw(self, laws: Sequence[Law], which: np.ndarray) -> np.ndarray:
        """For each entry of `which`, a draw from the law that it names."""
        codes = np.array([self._code(value) for law in laws for value in law])
        if len(codes) == len(laws):
            return codes[which]
        # Laid end to end, law number j covers the interval from j to j + 1.
        edges = np.concatenate([j + _edges(law) for j, law in enumerate(laws)])
        last = np.cumsum([len(law) for law in laws]) - 1
        places = np.searchsorted(edges, which + self.random.random(which.shape), side="right")
        return codes[np.minimum(places, last[which])]

    def _apply(self, rule: Callable[[list[int]], Law], *columns: np.ndarray) -> np.ndarray:
        rows, which = _distinct(np.column_stack(columns))
        return self._draw([rule(row) for row in rows.tolist()], which) if len(rows) else which

    def _samples(self, t: int, k: int, runs: int) -> np.ndarray:
        return self._draw([self._law(t, k)], np.zeros((runs, self.rules.samples(t, k)), dtype=int))

    def _round(
        self, t: int, batches: list[np.ndarray], present: np.ndarray, previous: np.ndarray
    ) -> np.ndarray:
        models = np.full(present.shape, -1)
        for k, batch in enumerate(batches, 1):

            def local(row: list[int], k: int = k) -> Law:
                return self._local(t, k, self._decoded(row[1:]), self._values[row[0]])

            active = present[:, k - 1]
            models[active, k - 1] = self._apply(local, previous[active], batch[active])

        def fusion(row: list[int]) -> Law:
            active = tuple(k for k, code in enumerate(row) if k and code >= 0)
            return self._fusion(t, active, self._decoded([row[k] for k in active]), self._values[row[0]])

        return self._apply(fusion, previous, models)

    def _losses(
        self, t: int, batches: list[np.ndarray], present: np.ndarray, output: np.ndarray
    ) -> np.ndarray:
        """The loss on fresh samples, that on the training samples, and any rival's on the fresh ones."""
        runs, sizes = len(output), [batch.shape[1] for batch in batches]
        judged = [output, output]
        if self._risks.has_rival:
            places = self._risks.rivals(runs, sizes, self.rules.active(t))
            judged.append(np.hstack(batches)[np.arange(runs), places])
        total = np.zeros((len(judged), runs))
        for k, batch in enumerate(batches, 1):
            active = present[:, k - 1]
            fresh = self._samples(t, k, int(active.sum()))
            samples = np.stack([fresh, batch[active], fresh][: len(judged)])
            outputs = np.broadcast_to(np.stack(judged)[:, active, None], samples.shape)
            pairs, which = _distinct(np.column_stack([samples.ravel(), outputs.ravel()]))
            losses = np.array([float(self._loss(t, k, *self._decoded(pair))) for pair in pairs.tolist()])
            total[:, active] += losses[which].reshape(samples.shape).sum(axis=2)
        return total / (present @ np.array(sizes))

    def advance(self, most: int, pilot: bool) -> int:
        runs = min(most, self._most, max(_FIRST_CHUNK, self._risks.gen.count))
        self._values, self._codes = [], {}
        rules, (_, user, sample) = self.rules, self.watched
        output = np.full(runs, self._code(rules.start))
        schedule, own = [], []
        for t in range(1, rules.rounds + 1):
            present = choose_active(self.random, runs, rules.users(t), rules.active(t))
            batches = [self._samples(t, k, runs) for k in range(1, rules.users(t) + 1)]
            output = self._round(t, batches, present, output)
            schedule.append(present)
            own += batches[user - 1 : user]
            if t == self.watched.round:
                self._risks.add(self._losses(t, batches, present, output))
                active = present[:, user - 1]
                pair = np.column_stack([output, own[-1][:, sample - 1]])
                self._count("pair", pair[active], np.hstack(schedule)[active])
        self._count("pilot" if pilot else "rest", np.column_stack([output, *own]), np.hstack(schedule))
        return runs

    def _count(self, name: str, codes: np.ndarray, schedule: np.ndarray) -> None:
        """Count the outcomes (schedule, output, samples...), or give up if there are too many kinds."""
        cells = self._cells[name]
        if cells is None:
            return
        rows, which = _distinct(np.hstack([codes, schedule]))
        for row, count in zip(rows[:_MOST_CELLS].tolist(), np.bincount(which).tolist(), strict=False):
            cells[tuple(row[codes.shape[1] :]), *self._decoded(row[: codes.shape[1]])] += count
        if max(len(cells), len(rows)) >= min(_MOST_CELLS, NUMBERS_AT_ONCE // rows.shape[1]):
            self._cells[name] = None

    def result(self) -> Simulation:
        for name, cells in self._cells.items():
            try:
                self.rules.reader.require_apart(cell[1] for cell in cells or ())
            except UnsupportedError:
                self._cells[name] = None
        pairs = self._cells["pair"]
        information = _information(pairs, 0, revealed=True) if pairs and _is_dense(pairs) else None
        return self._risks.result(information, self._leakage(False), self._leakage(True), self.runs)

    def _leakage(self, revealed: bool) -> Sampled | None:
        pilot, rest = self._cells["pilot"], self._cells["rest"]
        if not (pilot and rest and _is_dense(rest)):
            return None
        columns = range(len(next(iter(rest))) - 2)
        worst = max(columns, key=lambda column: _information(pilot, column, revealed).value)
        return _information(rest, worst, revealed)


def _edges(law: Law) -> np.ndarray:
    edges = np.cumsum([float(p) for p in law.values()])
    return edges / edges[-1]


def _distinct(table: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct rows of a table of small integers, and for each row its place among them."""
    keys, span = np.zeros(len(table), dtype=np.int64), 1
    for column in table.T:
        width = int(column.max(initial=0)) + 2
        if span * width >= 2**62:
            keys, span = np.unique(keys, return_inverse=True)[1], len(table)
        keys, span = keys * width + column + 1, span * width
    _, first, which = np.unique(keys, return_index=True, return_inverse=True)
    return table[first], which


def _is_dense(cells: Counter[Any]) -> bool:
    return cells.total() >= _RUNS_FOR_EACH_CELL * len(cells)


def _information(cells: Counter[Any], column: int, revealed: bool) -> Sampled:
    """`I(one sample; output | the other samples)` from counts, with the Miller-Madow correction."""
    xyz, xz, yz, z = (Counter[Any]() for _ in range(4))
    for (schedule, y, *samples), count in cells.items():
        x = samples.pop(column)
        given = (schedule if revealed else None, *samples)
        for table, key in ((xyz, (x, y, given)), (xz, (x, given)), (yz, (y, given)), (z, given)):
            table[key] += count
    runs = cells.total()
    logs = [(n / runs, math.log(n * z[c] / (xz[x, c] * yz[y, c]))) for (x, y, c), n in xyz.items()]
    mean = math.fsum(share * value for share, value in logs)
    variance = math.fsum(share * (value - mean) ** 2 for share, value in logs)
    freedom = len(xyz) - len(xz) - len(yz) + len(z)
    # The second term is the spread that remains where the first vanishes, as at independence.
    return Sampled(mean - freedom / (2 * runs), math.sqrt(variance / runs + len(xyz) / (2 * runs**2)))
