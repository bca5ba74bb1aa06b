"""A finite mechanism as a table, and the channels from one entry of the database to the output."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from itertools import product
from typing import Any

import numpy as np
from sympy import Expr, S, Symbol

from symbounds.probability.finite.laws import ValueReader, count_tuples, require_small
from symbounds.probability.finite.rules import Items
from symbounds.rules.adapter import Rule
from symbounds.rules.values import to_sympy

# One row for each value of the entry, with the probability of each output that some row can give.
Channel = tuple[tuple[Expr, ...], ...]


class Mechanism:
    """`table[x_1, ..., x_n]` is the place in `laws` of the output's law. Values that act alike are merged."""

    def __init__(self, rule: Callable[..., Any], alphabet: Sequence[Any], size: int, index: Symbol) -> None:
        reader, algorithm = ValueReader(), Rule("The algorithm", rule)
        values = list(dict.fromkeys(reader.value(x, {}, "The alphabet") for x in alphabet))
        count_tuples(max(len(values), 2), size, "the mechanism")

        places: dict[frozenset, int] = {}
        entries: list[int] = []
        for database in product(values, repeat=size):
            data = Items("data", database, index, range(1, size + 1), size, {}, reader)
            law = reader.law(algorithm.at({}, data), {}, algorithm.name)
            entries.append(places.setdefault(frozenset(law.items()), len(places)))
        reader.require_apart(w for found in places for w, _ in found)
        self.laws = [{w: to_sympy(p) for w, p in sorted(found, key=str)} for found in places]
        table = np.reshape(entries, (len(values),) * size)
        roles = [b"".join(table.take(x, axis).tobytes() for axis in range(size)) for x in range(len(values))]
        kept = sorted(map(roles.index, set(roles)))
        self.values, self.table = [values[x] for x in kept], table[np.ix_(*[kept] * size)]
        self.channels: list[Channel] = []
        self._places: dict[Channel, int] = {}

    def views(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """For each entry that differs from those before, and for each database of the other
        entries: how often each value occurs in it and the place in `channels` of the entry's channel."""
        count, size = len(self.values), self.table.ndim
        others = np.indices((count,) * (size - 1), dtype=np.int32).reshape(size - 1, count ** (size - 1))
        types = np.stack([(others == x).sum(0) for x in range(count)], axis=1)
        seen = set()
        for place in range(size):
            rows, which = np.unique(
                np.moveaxis(self.table, place, -1).reshape(-1, count), axis=0, return_inverse=True
            )
            channels = np.array([self._channel(row) for row in rows])[which.reshape(-1)]
            if channels.tobytes() not in seen:
                seen.add(channels.tobytes())
                yield types, channels

    def _channel(self, row: np.ndarray) -> int:
        laws = [self.laws[place] for place in row]
        outputs = dict.fromkeys(w for law in laws for w in law)
        require_small(len(laws) * len(outputs), "one channel of the mechanism")
        channel = tuple(tuple(law.get(w, S.Zero) for w in outputs) for law in laws)
        if channel not in self._places:
            self._places[channel] = len(self.channels)
            self.channels.append(channel)
        return self._places[channel]

    def as_floats(self) -> np.ndarray:
        """All the channels found so far, padded to one number of outputs."""
        width = max(len(channel[0]) for channel in self.channels)
        require_small(len(self.channels) * len(self.values) * width // 30, "the mechanism's channels")
        numbers = {p: float(p) for law in self.laws for p in (S.Zero, *law.values())}
        padded = [
            [[numbers[p] for p in row] + [0.0] * (width - len(row)) for row in c] for c in self.channels
        ]
        return np.array(padded)
