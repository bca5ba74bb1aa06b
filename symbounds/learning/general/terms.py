"""The abstract terms in which a general bound is written, and the sizes that they range over."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from sympy import Basic, Expr, Ge, Le, S, Sum, Symbol

from symbounds.algebra.conditions import Conditions, is_whole, merge
from symbounds.algebra.labels import Label
from symbounds.algebra.sums.normal import name_indices, normal_form
from symbounds.algebra.sums.ranges import peel
from symbounds.algebra.values import variables
from symbounds.learning.bound import inverse_label
from symbounds.learning.general import lemma

GEN = Label("gen", r"\mathrm{gen}")


def is_like(term: Basic, model: Expr) -> bool:
    """Whether the term is the same label as the model, whatever its parts."""
    return isinstance(term, Label) and term.args[:2] == model.args[:2]


@dataclass(frozen=True)
class Terms:
    """`ranges` has no index for a single pair `(X, Y)`, and else `(i,)`, `(k, i)` or `(t, k, i)`."""

    ranges: Mapping[Symbol, Expr]
    active: Expr | None = None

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
        return GEN if self.ranges else lemma.GAP

    @property
    def conditions(self) -> Conditions:
        sizes = [x for x in (*self.ranges.values(), self.active) if isinstance(x, Symbol)]
        whole = merge(condition for x in sizes for condition in (is_whole(x), Ge(x, 1)))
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
            own = Label(f"I(S[{slots}]; W)", f"I(S_{{{slots}}}; W)", *self.ranges)
            return own if self.ranges else lemma.INFORMATION
        plain, latex = (" | active set", r" \mid \mathcal{I}^{(#1)}") if revealed else ("", "")
        return Label(f"I(S[#1,#2,#3]; W{plain})", f"I(S^{{(#1)}}_{{#2,#3}}; W^{{(#1)}}{latex})", *self.ranges)

    def inverse(self, sign: int, u: Expr) -> Expr:
        return inverse_label(sign, u, self.indices[1])

    def total(self, term: Expr) -> Expr:
        limits = [(index, 1, self.ranges[index]) for index in reversed(self.summed)]
        return Sum(term, *limits) if limits else term

    def average(self, term: Expr) -> Expr:
        if not self.federated:
            return self.total(term) / name_indices(self.samples, [term, *self.ranges])
        latex = r"\mathbb{E}\left[\frac{1}{n^{(#2)}}\sum_{#3\in\mathcal{I}^{(#2)}}\sum_{#4=1}^{#5}#1\right]"
        plain = "E[mean of #1 over the active samples]"
        return Label(plain, latex, term, *self.ranges, self.ranges[self.indices[2]])

    def sign_of(self, term: Basic) -> int:
        """1 or -1 for an inverse dual of the upper or the lower tail, and 0 for anything else."""
        return next((sign for sign in (1, -1) if is_like(term, self.inverse(sign, S.Zero))), 0)

    def is_information(self, term: Basic) -> bool:
        return any(is_like(term, self.information(revealed)) for revealed in (True, False))

    def is_average(self, term: Basic) -> bool:
        return self.federated and is_like(term, self.average(S.Zero))

    def parameters(self, expression: Basic) -> set[Basic]:
        """The free symbols and indexed bases. The round is not one where it only names a term."""
        if self.is_average(expression):
            return self.parameters(expression.args[2]) - set(self.summed)
        if not expression.has(Label):
            return variables(expression)
        if isinstance(expression, Sum):
            term, (index, *limits) = peel(expression)
            return (self.parameters(term) - {index}) | variables(*limits)
        found = set().union(*map(self.parameters, expression.args))
        return found - {self.indices[0]} if self.is_information(expression) else found
