"""Many models of a statement's assumptions that share their sizes: drawn, then mended where they fail."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple
from zlib import crc32

import numpy as np

from symbounds.prover.calculus.models.chances import Said, outcomes
from symbounds.prover.calculus.models.values import TOLERANCE, Array, Unknown, Values, constant
from symbounds.prover.calculus.witness import functions_in
from symbounds.statements.calculus import ANALYSIS, AVERAGES, DEPENDENCES, EXTREMES, head_of, sources
from symbounds.statements.statement import Statement, flag_conditions
from symbounds.statements.terms import (
    ARRAYS,
    Binder,
    Number,
    Sort,
    Term,
    Variable,
    call,
    number,
    substitute,
    walk,
)

_POOLS = np.array(
    [
        [0, 1, 0, 1, 1, 0.5, 0.5, 0.25, 0.75, 0.1, 0.9, 1 / 3],
        [1, 1, 2, 2, 3, 4, 0.5, 0.25, 1.5, 10, 0.1, 9],
        [0, 0, 1, 1, -1, -1, 2, -2, 0.5, -0.5, 3, -3],
    ]
)
_WHOLE = np.array([1, 1, 2, 2, 3, 4, 0, 5, 8, 10, -1, 20])
_MOST_OUTCOMES, _ROUNDS = 4096, 12


class Move(NamedTuple):
    """A way to mend a relation: add to these values, or scale them."""

    keys: tuple[Term, ...]
    scales: bool


class Batch:
    """`valid` marks the models that meet the assumptions, but for those in `skipped`. Raises `Unknown`."""

    def __init__(
        self, statement: Statement, fixed: Mapping[Term, Array], dimension: int, seed: int, room: int
    ) -> None:
        self.statement, self.fixed, self.dimension, self.seed = statement, fixed, dimension, seed
        self.skipped: list[Term] = []
        self.indices, self._reads = [1], dict[Term, None]()
        self._functions = functions_in(statement)
        self._has_extremes = any(x.op in EXTREMES for x, _ in self._parts())
        self.events, self.keys = self._survey()
        declared = self._declared()
        if (
            seed % 4 == 3 and sum(op == "independent" for op, _ in declared) > 1
        ):  # It may hold in pairs alone.
            declared = [said for said in declared if said[0] != "independent"]
        random = [
            x
            for x in self.keys
            if sources(x) and head_of(x) not in self._functions and x.sort is not Sort.LAW
        ]
        base = 3 if seed % 3 == 2 and len(random) < 4 else 2
        if base ** len(random) > _MOST_OUTCOMES:
            raise Unknown
        self.count = int(np.clip(room // base ** len(random), 4, room // 12))
        self._ties = {
            x: g[0][at] for op, g in declared if op == "alike" for one in g for at, x in enumerate(one)
        }
        self._alike = set(self._ties)
        self._ties |= {x: head_of(x) for x in self.keys if seed % 4 == 1 and x not in self._ties}
        self._chance, self._base = np.random.default_rng(seed), base
        self.states, self.chances = outcomes(random, declared, base, self.count, lambda x: self._own(x, 0))
        self.leaves = {x: self._drawn(x, 1) for x in self.keys}
        self._moves: dict[Term, Move | None] = {}
        self.valid = self._mended()

    @property
    def work(self) -> float:
        """About what it cost to make and to search, in the units of a budget."""
        return 3 + len(self.keys) * (1 + self.chances.size / 4096) + 2 * len(self.events)

    def _parts(self) -> Iterator[tuple[Term, frozenset[Variable]]]:
        return walk(*self.statement.claim, *self.statement.assumptions)

    def _survey(self) -> tuple[dict[Term, list[Term]], list[Term]]:
        """The assumptions at each index, with the values that each reads, and all the values."""
        hidden = (
            x
            for term, _ in self._parts()
            if term.op in ANALYSIS
            for x, bound in walk(term)
            if x.free.isdisjoint(bound)
        )
        terms = [
            *(side for relation in self.statement.claim for side in relation.args),
            *(x for x in hidden if x.free <= set(self.statement.names)),
        ]
        keys = dict.fromkeys(
            x for term in terms if getattr(term, "kind", "value") == "value" for x in self._read(term)
        )
        events: dict[Term, list[Term]] = {}
        for _ in range(2):
            for assumption in sorted(self.statement.assumptions, key=lambda x: isinstance(x, Binder)):
                self.indices = sorted(
                    {int(i.value) for x in keys for i in x.args if isinstance(i, Number)}
                ) or [1]
                try:
                    for event in self._instances(assumption):
                        events[event] = self._read(event, is_event=True)
                        keys |= dict.fromkeys(events[event])
                except Unknown:
                    self.skipped += [assumption] * (
                        assumption not in self.skipped and assumption.op != "densities"
                    )
            if any(
                i.op == "add"
                for law, _ in self._parts()
                if law.op == "forall"
                for x, _ in walk(law)
                if x.op == "element"
                for i in x.args
            ):
                break
        for x in keys:
            flags = flag_conditions(getattr(head_of(x), "flags", ()), x) + (call(">=", x, 0),) * getattr(
                x, "nonnegative", False
            )
            events |= {flag: [x] for flag in flags if head_of(x) not in self._functions}
        return events, list(keys)

    def _read(self, term: Term, is_event: bool = False) -> list[Term]:
        self._reads = {}
        if is_event:
            self._dry().holds(term)
        else:
            with suppress(Unknown):
                self._dry().of(term)
        return list(self._reads)

    def _dry(self) -> Values:
        def leaf(key: Term) -> Array:
            if (fixed := self._fixed(key)) is not None:
                return fixed
            self._reads[key] = None
            return np.ones((1, 1, *self._shape(key)))

        return Values(leaf, np.ones((1, 1, 1, 1)), self.indices, self.dimension)

    def _fixed(self, key: Term) -> Array | None:
        return self.fixed.get(key, self.fixed.get(head_of(key)))

    def _instances(self, event: Term) -> Iterator[Term]:
        """An assumption about indices, at each of them."""
        indices = event.variables if isinstance(event, Binder) else ()
        is_listed = all(
            any(g.op in ("integer", "member") and g.args[0] == x for g in event.parts) for x in indices
        )
        if not isinstance(event, Binder) or not is_listed:
            yield from (
                (x for part in event.args for x in self._instances(part)) if event.op == "and" else [event]
            )
            return
        for inner, _ in list(
            self._dry().inside(indices, [g for g in event.guards if g.free <= {*indices, *self.fixed}])
        ):
            values = {x: number(inner.whole(x)) for x in indices}
            unmet = [
                call("not", substitute(g, values))
                for g in event.guards
                if not g.free <= {*indices, *self.fixed}
            ]
            body = substitute(event.body, values)
            yield from [call("or", body, *unmet)] if unmet else self._instances(body)

    def _declared(self) -> list[Said]:
        said = (event for event in self.events if event.op in DEPENDENCES)
        return [(x.op, [[y for y in g.args if y in self.keys] for g in self._dry().groups(x)]) for x in said]

    def _shape(self, key: Term) -> tuple[int, int]:
        if head_of(key) in self._functions:
            return self.dimension, 2
        shapes = {
            Sort.VECTOR: (self.dimension, 1),
            Sort.MATRIX: (self.dimension,) * 2,
            Sort.LAW: (2 + self.seed % 3 // 2, 1),
        }
        return shapes.get(key.sort, (1, 1))

    def _own(self, key: Term, turn: int) -> np.random.Generator:
        """Tied values are drawn alike."""
        name = re.sub(r"#\d+", "", repr(self._ties.get(key, key)))  # A Dummy's index is new in each run.
        return np.random.default_rng([self.seed, turn, crc32(name.encode())])

    def _drawn(self, key: Term, turn: int) -> Array:
        own, size = (
            self._own(key, turn),
            (self.count, self._base if key in self.states else 1, *self._shape(key)),
        )
        pool = own.choice(3, (self.count, 1, 1, 1), p=[0.1, 0.2, 0.7] if key.sort in ARRAYS else None)
        places = own.integers(_POOLS.shape[1], size=size)
        found = _POOLS[pool, places]
        if key.sort is Sort.LAW:
            return (1 + places % 9) / (1 + places % 9).sum(2, keepdims=True)
        if call("integer", key) in self.events or "integer" in getattr(head_of(key), "flags", ()):
            found = _WHOLE[places] * 1.0
        if key not in self.states:
            return found
        steps, kind = np.arange(self._base).reshape(1, -1, 1, 1), own.random((self.count, 1, 1, 1))
        found = np.where(
            kind < 0.2, (2 * steps / (self._base - 1) - 1) * (found[:, :1] + (found[:, :1] == 0)), found
        )
        found = np.where((kind > 0.8) | self._is_label(key), steps + 0 * found, found)
        return (np.minimum(found, 1) if key.sort is Sort.EVENT else found)[:, self.states[key]]

    def _is_label(self, key: Term) -> bool:
        """Whether its values mean nothing as numbers."""
        return key.sort is Sort.EVENT or not any(
            x.op in AVERAGES
            or head_of(key) in map(head_of, x.args)
            and x.op not in ("joint", "element", "slice")
            for x, _ in self._parts()
        )

    def values(self) -> Values:
        def leaf(key: Term) -> Array:
            found = self._fixed(key)
            if found is None and (found := self.leaves.get(key)) is None:
                raise Unknown
            return found

        found = Values(leaf, self.chances, self.indices, self.dimension)
        functions = (x for key, x in self.leaves.items() if head_of(key) in self._functions)
        found.points = [-x[..., 1:] / np.where(abs(x[..., :1]) < 1e-9, 1e-3, x[..., :1]) for x in functions]
        named = (x for key, x in self.leaves.items() if x.shape[1::2] == (1, 1) and key.sort is not Sort.LAW)
        found.points += list(named)[:6] if self._has_extremes else []
        return found

    def _meets(self, event: Term, values: Values | None = None) -> Array:
        values = values or self.values()
        return values.surely(values.holds(event))

    def _mended(self) -> Array:
        open_ = {event: keys for event, keys in self.events.items() if keys and event.op not in DEPENDENCES}
        for turn in range(2, _ROUNDS + 2):
            values, failures = self.values(), np.zeros(self.count, bool)
            for event, keys in open_.items():
                fails = ~self._meets(event, values)
                failures |= fails
                is_tight = turn in (4, 7) and event.op in ("<=", ">=", "convex", "smooth")
                chosen = fails | (is_tight and turn == 4) & (self._chance.random(self.count) < 0.3)
                if not chosen.any():
                    continue
                if event.op != "==" and not is_tight or event.op == "==" and turn % 3 == 0:
                    self._redraw(keys, fails, turn)
                if event.op == "==" or is_tight:
                    self._solve(event, chosen)
                values = self.values()
            if turn > 4 and failures.mean() < 0.3:
                break
        values = self.values()
        return np.all([np.ones(self.count, bool), *(self._meets(event, values) for event in self.events)], 0)

    def _tied(self, key: Term) -> tuple[Term, ...]:
        return tuple(x for x in self.keys if self._ties.get(x, x) == self._ties.get(key, key))

    def _redraw(self, keys: list[Term], mask: Array, turn: int) -> None:
        picked = self._chance.integers(len(keys), size=self.count)
        for place, key in enumerate(keys):
            here = (mask & ((picked == place) | (self._chance.random(self.count) < 0.2))).reshape(-1, 1, 1, 1)
            for x in self._tied(key) if here.any() else ():
                self.leaves[x] = np.where(here, self._drawn(x, turn + 100 * len(keys)), self.leaves[x])

    def _options(self, event: Term) -> list[Move]:
        """What no earlier equation reads comes first, and a name that is a whole side before the others."""
        earlier = list(self.events)[: list(self.events).index(event)]
        taken = {x for other in earlier if other.op == "==" for x in self.events[other]}
        sides = [self._dry().key(side) for side in event.args if side.op in ("", "element")]
        keys = [
            x for x in self.events[event] if call("integer", x) not in self.events and not self._is_label(x)
        ]
        keys.sort(
            key=lambda x: (x in taken, x not in sides, head_of(x) not in self._functions or event.op != "==")
        )
        moves = []
        for x in keys[:4]:
            entries = tuple(y for y in keys if head_of(y) == head_of(x))
            moves += [Move(entries, True)] * (len(entries) > 1 and x not in self.states)
            moves += [Move(self._tied(x) if x in self._alike else (x,), scales) for scales in (False, True)]
        return moves

    def _solve(self, event: Term, mask: Array) -> None:
        if event not in self._moves:
            before, scores = dict(self.leaves), {}
            earlier = [x for x in list(self.events)[: list(self.events).index(event)] if x.op == "=="]
            for move in self._options(event):
                is_solved = self._secant(event, move, np.ones(self.count, bool))
                scores[move] = (
                    np.all([is_solved, *map(self._meets, earlier)], 0).mean() if is_solved.any() else 0
                )
                self.leaves = dict(before)
                if scores[move] > 0.7:
                    break
            self._moves[event] = max(scores, key=scores.__getitem__) if any(scores.values()) else None
        if move := self._moves[event]:  # type: ignore[assignment]
            self._secant(event, move, mask)

    def _secant(self, event: Term, move: Move, mask: Array) -> Array:
        """Which models then meet the relation with equality. The others are left as they were."""
        before = {x: self.leaves[x] for x in move.keys}

        def gap(step: Array) -> Array:
            for x, value in before.items():
                shift = (
                    step * np.array([event.op != "==", event.op == "=="])
                    if head_of(x) in self._functions
                    else step
                )
                self.leaves[x] = value * (1 + step) if move.scales else value + shift
            found = np.where(
                self.chances > 0, whole := self.values().gap(event)[0], 0 if event.op == "==" else np.inf
            )
            return (
                whole if whole.shape[1] == 1 else found if event.op == "==" else found.min(1, keepdims=True)
            )

        steps, gaps = [constant(0), constant(0.5)], [gap(constant(0))]
        shape = next(iter(before.values())).shape
        if any(size > room for size, room in zip(gaps[0].shape[1:], shape[1:], strict=True)):
            self.leaves |= before
            return np.zeros(self.count, bool)
        for _ in range(12):
            gaps.append(gap(steps[-1]))
            if not ((abs(gaps[-1]) > 1e-13) & (gaps[-1] != gaps[-2]) & mask.reshape(-1, 1, 1, 1)).any():
                break
            change = gaps[-1] * (steps[-1] - steps[-2]) / (gaps[-1] - gaps[-2])
            steps.append(steps[-1] - np.nan_to_num(change, posinf=0, neginf=0))
        is_solved = (abs(gap(steps[-1])) < TOLERANCE / 100).all((1, 2, 3)) & (abs(steps[-1]) < 1e4).all(
            (1, 2, 3)
        )
        for x, value in before.items():
            self.leaves[x] = np.where(
                (mask & is_solved).reshape(-1, 1, 1, 1), self.leaves[x].round(12), value
            )
        return is_solved & np.ones(self.count, bool)
