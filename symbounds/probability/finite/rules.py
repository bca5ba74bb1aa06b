"""What a rule on finite data is handed."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from sympy import Integer, Symbol

from symbounds.algebra.substitute import Values
from symbounds.errors import ModelError
from symbounds.notation.read.scope import Scope
from symbounds.probability.family import is_sequence
from symbounds.probability.finite.laws import ValueReader
from symbounds.rules.guarded import Guarded, inward, outward
from symbounds.rules.sequence import RuleArgument, Where
from symbounds.rules.values import Exact, Value, to_sympy


class Items(RuleArgument):
    """A user's samples, or the active users' models. Counting starts at 1."""

    is_concrete = True

    def __init__(
        self,
        name: str,
        values: Sequence[Value],
        index: Symbol,
        places: Sequence[int],
        size: int,
        point: Values,
        reader: ValueReader,
        where: Where = (None, None),
    ) -> None:
        self.name, self.where, self._values = name, where, list(map(inward, values))
        self._index, self._size, self._point, self._reader = index, size, point, reader
        self.indices = tuple(places)

    def __len__(self) -> int:
        return len(self._values)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._values)

    def __reversed__(self) -> Iterator[Any]:
        return reversed(self._values)

    def __getitem__(self, place: Any) -> Any:
        if isinstance(place, slice):
            raise ModelError(f"{self.name} counts from 1 and takes no slice. Slice list({self.name}).")
        place = place.value() if isinstance(place, Guarded) else place
        if place not in range(1, len(self) + 1):
            raise ModelError(f"{self.name}[{place}] is out of range: it runs from 1 to {len(self)}.")
        return self._values[int(place) - 1]

    def __repr__(self) -> str:
        return repr(tuple(self._values))

    def count(self, value: Any) -> Exact:
        return Exact(self._values.count(value))

    @property
    def size(self) -> Exact:
        return Exact(len(self))

    def sum(self, weights: Any = None, **numpy_options: None) -> Any:
        """The sum, each member times its weight: a list, or an expression in the index."""
        self._refuse(numpy_options)
        return _weighted(self._values, None if weights is None else self._shares(weights))

    def mean(self, weights: Any = None, **numpy_options: None) -> Any:
        """The weighted mean. The weights are normalised."""
        self._refuse(numpy_options)
        if weights is None:
            return _divided(self.sum(), len(self))
        shares = self._shares(weights)
        total = sum(shares)
        if to_sympy(total) == 0:
            raise ModelError(f"The weights of {self.name} add up to 0.")
        return _divided(_weighted(self._values, shares), total)

    def _refuse(self, numpy_options: dict[str, None]) -> None:
        """`numpy.mean(data)` calls our method with `axis=None` and the like."""
        if any(option is not None for option in numpy_options.values()):
            raise ModelError(f"Sums and means of {self.name} take only `weights`.")

    def _shares(self, weights: Any) -> list[Any]:
        return [inward(self._reader.value(w, at, "`weights`")) for w, at in self._weights(outward(weights))]

    def _weights(self, weights: Any) -> Iterator[tuple[Any, Values]]:
        listed = list(weights) if is_sequence(weights) else None
        if isinstance(weights, str):
            weights = Scope(*self._point, self._index, weights).expression(weights)
        if listed is not None and len(listed) not in (self._size, len(self)):
            raise ModelError(f"Got {len(listed)} weights, but {self.name} has {self._size} entries.")
        for order, place in enumerate(self.indices):
            weight = weights if listed is None else listed[place - 1 if len(listed) == self._size else order]
            yield weight, {**self._point, self._index: Integer(place)}


def _weighted(values: Sequence[Any], shares: Sequence[Any] | None) -> Any:
    if isinstance(values[0], tuple):
        return tuple(_weighted(column, shares) for column in zip(*values, strict=True))
    if shares is not None:
        values = [share * value for share, value in zip(shares, values, strict=True)]
    if all(isinstance(value, Exact) and value.denominator == 1 for value in values):
        return Exact(sum(value.numerator for value in values))
    return sum(values)


def _divided(total: Any, by: Any) -> Any:
    return tuple(_divided(part, by) for part in total) if isinstance(total, tuple) else total / by
