"""What a rule on finite data is handed, and how it is called."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from sympy import Expr, Integer, Symbol

from symbounds.algebra.substitute import Values, substitute
from symbounds.errors import ModelError, SymboundsError
from symbounds.notation.read.scope import Scope
from symbounds.probability.family import is_sequence
from symbounds.probability.finite.indices import no_symbol_compared
from symbounds.probability.finite.laws import Law, ValueReader
from symbounds.rules.values import Exact, Value, handed, to_sympy

# The first calls of each rule are made twice, to catch one that draws random numbers or compares a symbol.
REPEATED_CALLS = 24


class Items:
    """A user's samples, or the active users' models. Counting starts at 1."""

    def __init__(
        self,
        name: str,
        values: Sequence[Value],
        index: Symbol,
        places: Sequence[int],
        size: int,
        point: Values,
        reader: ValueReader,
    ) -> None:
        self._name, self._values = name, [handed(value) for value in values]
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
            raise ModelError(f"{self._name} counts from 1 and takes no slice. Slice list({self._name}).")
        place = substitute(place, self._point) if isinstance(place, Expr) else place
        if place not in range(1, len(self) + 1):
            raise ModelError(f"{self._name}[{place}] is out of range: it runs from 1 to {len(self)}.")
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
            raise ModelError(f"The weights of {self._name} add up to 0.")
        return _divided(_weighted(self._values, shares), total)

    def _refuse(self, numpy_options: dict[str, None]) -> None:
        """`numpy.mean(data)` calls our method with `axis=None` and the like."""
        if any(option is not None for option in numpy_options.values()):
            raise ModelError(f"Sums and means of {self._name} take only `weights`.")

    def _shares(self, weights: Any) -> list[Any]:
        return [handed(self._reader.value(w, point, "`weights`")) for w, point in self._weights(weights)]

    def _weights(self, weights: Any) -> Iterator[tuple[Any, Values]]:
        listed = list(weights) if is_sequence(weights) else None
        if isinstance(weights, str):
            weights = Scope(*self._point, self._index, weights).expression(weights)
        if listed is not None and len(listed) not in (self._size, len(self)):
            raise ModelError(f"Got {len(listed)} weights, but {self._name} has {self._size} entries.")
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


def call(name: str, rule: Callable[..., Any], *arguments: Any) -> Any:
    try:
        return rule(*arguments)
    except SymboundsError:
        raise
    except Exception as error:  # The rule is the user's code: say on which input it failed.
        hint = ""
        if "truth value" in str(error):
            hint = " Python cannot branch on a symbol: use a number for it, or return a Piecewise."
        shown = ", ".join(map(repr, arguments))
        raise ModelError(f"{name} failed on {shown}: {type(error).__name__}: {error}.{hint}") from error


def law_of(
    name: str, rule: Callable[..., Any], *arguments: Any, point: Values, reader: ValueReader, twice: bool
) -> Law:
    """The law of the rule's answer. With `twice`, a second call is watched and must agree."""
    law = reader.law(call(name, rule, *arguments), point, name)
    if twice:
        with no_symbol_compared(name):
            again = call(name, rule, *arguments)
        if reader.law(again, point, name) != law:
            raise ModelError(
                f"{name} gave two answers on the same input. To randomise, return a dict from values to "
                "probabilities, such as {w: 0.9, 1 - w: 0.1}."
            )
    return law
