"""What a Gaussian rule is handed: a user's samples, or the users' models, as one symbolic sequence."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from sympy import Expr, Ge, S, Sum, Symbol

from symbounds.algebra.substitute import substitute
from symbounds.algebra.sums.normal import instantiate
from symbounds.algebra.values import exact
from symbounds.errors import ModelError
from symbounds.notation.read.scope import Scope
from symbounds.probability.family import read_parameter
from symbounds.rules.sequence import RuleArgument, Where


@dataclass(frozen=True, repr=False)
class View(RuleArgument):
    """The values of `item` as `index` runs from 1 to `size`.

    In a federated round the members come in no fixed order. They are drawn from the `population`. If
    those differ, the index runs over all of them, and `present` is 1 for an active user and 0 for the others.
    """

    name: str
    item: Expr
    index: Symbol
    size: Expr
    where: Where
    present: Expr = S.One
    ordered: bool = True
    population: Expr | None = None

    def sum(self, weights: Any = 1) -> Expr:
        """The sum, each member times its weight: an expression in the index, or a sequence."""
        return self._total(self._weight(weights) * self.item)

    def mean(self, weights: Any = 1) -> Expr:
        """The weighted mean. The weights are normalised."""
        weight = self._weight(weights)
        total = self._total(weight)
        if weight == 0 or total == 0:
            raise ModelError(f"The weights of {self.name}.mean() add up to 0.")
        if self.index not in weight.free_symbols:
            return self._total(self.item) / self.size
        return self._total(weight * self.item) / total

    def _weight(self, weights: Any) -> Expr:
        scope = Scope(self.item, self.index, self.size, weights)
        weights = 1 if weights is None else weights
        return self.present * read_parameter(
            "the weights", weights, {self.index: self.population or self.size}, scope
        )

    def _total(self, term: Expr) -> Expr:
        total = Sum(term, (self.index, 1, self.size if self.present == 1 else self.population))
        # SymPy would take a sum of listed weights for a number, and try to evaluate it by calculus.
        return total if total.free_symbols else substitute(total, {})

    def __getitem__(self, place: Any) -> Expr:
        if not self.ordered:
            raise ModelError(
                f"The active users are random, so {self.name} has no order: use .mean() or .sum()."
            )
        if isinstance(place, slice):
            raise ModelError(f"For a part of {self.name}, write Sum({self.name}[j], (j, first, last)).")
        place = exact(place)
        if place.is_integer is False or S.false in (Ge(place, 1), Ge(self.size, place)):
            raise ModelError(f"{self.name}[{place}] is out of range: the index runs from 1 to {self.size}.")
        return instantiate(self.item, {self.index: place})

    def __repr__(self) -> str:
        return self.name

    def __len__(self) -> int:
        if not self.size.is_Integer or not self.ordered:
            raise ModelError(
                f"Python cannot count or loop over {self.name}, whose size is {self.size}: "
                "use .mean(), .sum(), .size or a SymPy Sum."
            )
        return int(self.size)

    def __iter__(self) -> Iterator[Expr]:
        return (self[place] for place in range(1, len(self) + 1))
