"""Calling a user's rules on concrete values. Enumeration and simulation both go through here."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from typing import Any

from sympy import QQ, Expr

from symbounds.algebra.substitute import Values
from symbounds.algebra.values import variables
from symbounds.errors import ModelError, brief
from symbounds.learning.spec import Spec
from symbounds.probability.finite.laws import Law, ValueReader
from symbounds.probability.finite.rules import Items
from symbounds.rules.adapter import Rule
from symbounds.rules.call import Call
from symbounds.rules.values import Exact, Value, to_sympy


def squared_error(sample: Any, model: Any) -> Any:
    if isinstance(sample, tuple) and isinstance(model, tuple) and len(sample) == len(model):
        return sum(squared_error(a, b) for a, b in zip(sample, model, strict=True))
    if isinstance(sample, tuple | str) or isinstance(model, tuple | str):
        shown = " and ".join(brief(repr(x), 80) for x in (sample, model))
        raise ModelError(f"Squared error makes no sense between {shown}. Give a `loss`.")
    if isinstance(sample, Expr) or isinstance(model, Expr):
        sample, model = to_sympy(sample), to_sympy(model)
    return (sample - model) ** 2


class Rules:
    """A finite problem of any paradigm, seen as a federated one. Rounds and users count from 1."""

    def __init__(self, spec: Spec, reader: ValueReader | None = None, around: Call | None = None) -> None:
        self.spec, self.reader = spec, reader or ValueReader()
        self._local, self._fusion, self._loss = spec.rules(around)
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
        point, places = self.point(t, k), range(1, len(batch) + 1)
        data = Items(
            "data", batch, self.sample_index, places, len(batch), point, self.reader, self.spec.where
        )
        return self._law(self._local, data, previous, point)

    def fusion(self, t: int, active: Sequence[int], models: Sequence[Value], previous: Value) -> Law:
        if self._fusion is None:
            return {models[0]: QQ.one}
        point, users = self.point(t), self.users(t)
        items = Items("models", models, self.user_index, active, users, point, self.reader, self.spec.where)
        return self._law(self._fusion, items, previous, point)

    def loss(self, t: int, k: int, sample: Value, output: Value) -> Any:
        point = self.point(t, k)
        raw = squared_error(sample, output) if self._loss is None else self._loss.at(point, sample, output)
        return self._settled("The loss", self.reader.number(raw, point, "The loss"))

    def _law(self, rule: Rule, items: Items, previous: Value, point: Values) -> Law:
        arguments = (items, previous) if self.spec.paradigm == "federated" else (items,)
        law = self.reader.law(rule.at(point, *arguments), point, rule.name)
        for value in (*law, *law.values()):
            self._settled(rule.name, value)
        return law

    def _settled(self, name: str, value: Any) -> Any:
        for part in value if isinstance(value, tuple) else ():
            self._settled(name, part)
        if isinstance(value, Expr) and (loose := variables(value) & self.spec.family.ranges.keys()):
            raise ModelError(f"{name} gave {value}, but the index {min(loose, key=str)} has no value there.")
        return value
