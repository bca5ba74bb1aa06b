"""The abstract terms in which a general bound is written, and the sizes that they range over."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from sympy import Basic, Expr, Ge, Le, Lt, S, Sum, Symbol

from symbounds.algebra.conditions import Conditions, is_whole, merge
from symbounds.algebra.labels import Label
from symbounds.algebra.sums.normal import name_indices, normal_form
from symbounds.algebra.sums.ranges import peel
from symbounds.algebra.values import variables
from symbounds.errors import UnsupportedError
from symbounds.learning.general.quantities import (
    GAP,
    GEN,
    INFORMATION,
    Average,
    DatasetInformation,
    HiddenInformation,
    Information,
    inverse,
)


@dataclass(frozen=True)
class Terms:
    """`ranges` has no index for a single pair `(X, Y)`, and else `(i,)`, `(k, i)` or `(t, k, i)`."""

    ranges: Mapping[Symbol, Expr]
    active: Expr | None = None
    loss: tuple[Expr, Expr] | None = None  # its least and greatest values

    @property
    def indices(self) -> tuple[Any, Any, Any]:
        """The round, user and sample indices, with `None` for those that the paradigm lacks."""
        round_index, user, sample = [None, None, None, *self.ranges][-3:]
        return round_index, user, sample

    @property
    def summed(self) -> list[Symbol]:
        """The indices that an average runs over."""
        return list(self.ranges)[-2:]

    @property
    def federated(self) -> bool:
        return len(self.ranges) == 3

    @property
    def gen(self) -> Expr:
        return GEN if self.ranges else GAP

    @property
    def conditions(self) -> Conditions:
        sizes = [x for x in (*self.ranges.values(), self.active) if isinstance(x, Symbol)]
        whole = merge(condition for x in sizes for condition in (is_whole(x), Ge(x, 1)))
        whole = merge(whole, [Lt(*self.loss)] if self.loss else [])
        if not self.federated:
            return whole
        t, k, _ = self.indices
        return merge(whole, [Le(t, self.ranges[t]), Le(self.active, self.ranges[k])])

    @property
    def samples(self) -> Expr:
        """How many samples all the users have together."""
        return normal_form(self.total(S.One), self.conditions)

    def information(self, revealed: bool = True) -> Expr:
        if not self.federated:
            slots = ",".join(f"#{place + 1}" for place in range(len(self.ranges)))
            own = Information(f"I(S[{slots}]; W)", f"I(S_{{{slots}}}; W)", *self.ranges)
            return own if self.ranges else INFORMATION
        plain, latex = (" | active set", r" \mid \mathcal{I}^{(#1)}") if revealed else ("", "")
        kind = Information if revealed else HiddenInformation
        return kind(f"I(S[#1,#2,#3]; W{plain})", f"I(S^{{(#1)}}_{{#2,#3}}; W^{{(#1)}}{latex})", *self.ranges)

    def dataset(self) -> Expr:
        """The information of the samples that gen averages over: federated, the round's active ones."""
        count = name_indices(self.samples, list(self.ranges))
        if not self.federated:
            return DatasetInformation("I(S; W)", "I(S; W)", count)
        _, k, i = self.indices
        if self.active != self.ranges[k]:
            if self.ranges[i].has(k):
                raise UnsupportedError(
                    "With unequal users, how many samples a round has depends on who is active, so no one "
                    "number I(S; W) gives the bound. Use equal sizes, or make everyone active."
                )
            count = self.active * self.ranges[i]
        return DatasetInformation("I(S; W | active set)", r"I(S; W \mid \mathcal{I})", count)

    def inverse(self, sign: int, u: Expr) -> Expr:
        return inverse(sign, u, self.indices[1])

    def total(self, term: Expr) -> Expr:
        limits = [(index, 1, self.ranges[index]) for index in reversed(self.summed)]
        return Sum(term, *limits) if limits else term

    def average(self, term: Expr) -> Expr:
        if not self.federated:
            return self.total(term) / name_indices(self.samples, [term, *self.ranges])
        latex = r"\mathbb{E}\left[\frac{1}{n^{(#2)}}\sum_{#3\in\mathcal{I}^{(#2)}}\sum_{#4=1}^{#5}#1\right]"
        plain = "E[mean of #1 over the active samples]"
        return Average(plain, latex, term, *self.ranges, self.ranges[self.indices[2]])

    def owns(self, label: Label) -> bool:
        """Whether it is one of this problem's quantities, whatever its parts."""
        if isinstance(label, DatasetInformation):
            return bool(self.ranges) and label == self.dataset()
        own = (self.gen, *map(self.information, (True, False)), *(self.inverse(s, S.Zero) for s in (1, -1)))
        return any((type(label), label.args[:2]) == (type(x), x.args[:2]) for x in own) or (
            self.federated and isinstance(label, Average)
        )

    def parameters(self, expression: Basic) -> set[Basic]:
        """The free symbols and indexed bases. The round is not one where it only names a term."""
        if isinstance(expression, Average):
            return self.parameters(expression.args[2]) - set(self.summed)
        if not expression.has(Label):
            return variables(expression)
        if isinstance(expression, Sum):
            term, (index, *limits) = peel(expression)
            return (self.parameters(term) - {index}) | variables(*limits)
        found = set().union(*map(self.parameters, expression.args))
        return found - {self.indices[0]} if isinstance(expression, Information) else found
