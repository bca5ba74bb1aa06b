"""Calling a user's rules on concrete values. Enumeration and simulation both go through here."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from functools import cache
from typing import Any

from sympy import QQ, Expr

from symbounds.algebra.substitute import Values
from symbounds.errors import ModelError
from symbounds.learning.spec import Spec
from symbounds.probability.finite.indices import no_symbol_compared, with_numbers
from symbounds.probability.finite.laws import Law, ValueReader
from symbounds.probability.finite.rules import REPEATED_CALLS, Items, call, law_of
from symbounds.rules.values import Exact, Value, handed


def squared_error(sample: Any, model: Any) -> Any:
    if isinstance(sample, tuple) and isinstance(model, tuple):
        return sum(squared_error(a, b) for a, b in zip(sample, model, strict=True))
    if isinstance(sample, tuple | str) or isinstance(model, tuple | str):
        raise ModelError(f"Squared error makes no sense between {sample!r} and {model!r}. Give a `loss`.")
    return (sample - model) ** 2


class Rules:
    """A finite problem of any paradigm, seen as a federated one. Rounds and users count from 1."""

    def __init__(self, spec: Spec, reader: ValueReader | None = None) -> None:
        self.spec, self.reader = spec, reader or ValueReader()
        self._calls: dict[str, int] = {}
        self._copies: dict[tuple[Any, ...], Callable[..., Any]] = {}
        self.point = cache(spec.point)
        self.round_index, self.user_index, self.sample_index = spec.indices
        if self.sample_index in spec.family.varies_with:
            raise ModelError(
                f"The law of {spec.family.name} depends on {self.sample_index}, but a user's samples must "
                "have one law. Make the samples that differ belong to different users."
            )
        self._sizes: dict[tuple[int, ...], int] = {}
        self.rounds = self.size()
        self.start = None
        if spec.paradigm == "federated":
            self.start = self.reader.value(0 if spec.start is None else spec.start, {}, "`start`")

    def size(self, *place: int) -> int:
        """The number of rounds, of users in a round, or of samples of a user."""
        if place not in self._sizes:
            index = self.spec.indices[len(place)]
            self._sizes[place] = 1 if index is None else self.spec.family.size(index, self.point(*place))
        return self._sizes[place]

    def users(self, t: int) -> int:
        return self.size(t)

    def active(self, t: int) -> int:
        users = self.users(t)
        if self.spec.active is None:
            return users
        active = self.reader.value(self.spec.active, self.point(t), "`active`")
        if not (isinstance(active, Exact) and active.denominator == 1 and 1 <= active <= users):
            raise ModelError(f"With finite data, `active` must be a number from 1 to {users}, not {active}.")
        return int(active)

    def samples(self, t: int, k: int) -> int:
        return self.size(t, k)

    def law(self, t: int, k: int) -> Law:
        return self.spec.family.law_at(self.point(t, k), self.reader)

    def local(self, t: int, k: int, batch: Sequence[Value], previous: Value) -> Law:
        point = self.point(t, k)
        data = Items(
            "data", batch, self.sample_index, range(1, len(batch) + 1), len(batch), point, self.reader
        )
        name = "The algorithm" if self.spec.paradigm == "centralized" else "The local rule"
        return self._law(name, self.spec.local, data, previous, point)

    def fusion(self, t: int, active: Sequence[int], models: Sequence[Value], previous: Value) -> Law:
        if self.spec.fusion is None:
            return {models[0]: QQ.one}
        items = Items("models", models, self.user_index, active, self.users(t), self.point(t), self.reader)
        return self._law("The fusion rule", self.spec.fusion, items, previous, self.point(t))

    def loss(self, t: int, k: int, sample: Value, output: Value) -> Any:
        name, point = "The loss", self.point(t, k)
        rule = self._at(name, self.spec.loss or squared_error, point)
        with no_symbol_compared(name) if self.spec.loss and self._is_early(name) else nullcontext():
            raw = call(name, rule, handed(sample), handed(output))
        return self.reader.number(raw, point, name)

    def _at(self, name: str, rule: Callable[..., Any], point: Values) -> Callable[..., Any]:
        key = (name, *point.values())
        if key not in self._copies:
            self._copies[key] = with_numbers(rule, point)
        return self._copies[key]

    def _is_early(self, name: str) -> bool:
        self._calls[name] = self._calls.get(name, 0) + 1
        return self._calls[name] <= REPEATED_CALLS

    def _law(self, name: str, rule: Callable[..., Any], items: Items, previous: Value, point: Values) -> Law:
        arguments = (items, handed(previous)) if self.spec.paradigm == "federated" else (items,)
        rule, early = self._at(name, rule, point), self._is_early(name)
        law = law_of(name, rule, *arguments, point=point, reader=self.reader, twice=early)
        for value in (*law, *law.values()) if early else ():
            loose = value.free_symbols & set(self.spec.family.ranges) if isinstance(value, Expr) else ()
            if loose:
                raise ModelError(
                    f"{name} gave {value}, but the index {min(loose, key=str)} has no value there."
                )
        return law
