"""One output of a Gaussian problem, and means over the samples on which it is judged."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from sympy import Expr, KroneckerDelta, S, Sum, Symbol

from symbounds.algebra.substitute import substitute
from symbounds.algebra.sums.normal import normal_form
from symbounds.algebra.table import Entry
from symbounds.probability.gaussian.joint import Joint, mentions


@dataclass(frozen=True)
class Run:
    """One output and the data on which it is judged.

    `indices` pick the sample in question. The risks average over `scope`, a list of index ranges, with
    the weight `present`. `average` takes the mean over whatever schedule the quantities still mention.
    """

    joint: Joint
    output: Expr
    indices: tuple[Expr, ...]
    scope: tuple[tuple[Symbol, Expr, Expr], ...]
    present: Expr = S.One
    average: Callable[[Expr], Expr] = lambda value: value
    random: tuple[Any, ...] = ()

    def general(self) -> tuple[Expr, ...]:
        """The indices of any one sample that the risks average over."""
        return self.indices[: -len(self.scope)] + tuple(index for index, _, _ in self.scope)

    def total(self, term: Expr) -> Expr:
        """The sum over the samples, with the sums that their index does not enter worked out."""
        term *= self.present
        for index, lower, upper in reversed(self.scope):
            scale, rest = term.as_independent(index, as_Add=False)
            total = upper if rest == 1 else Sum(rest, (index, lower, upper))
            is_listed = upper.is_Integer and upper <= 12 and rest.has(KroneckerDelta, Entry)
            term = scale * (substitute(total, {}) if is_listed else total)
        return term

    def count(self) -> Expr:
        return self.joint.settle(normal_form(self.total(S.One), self.joint.ranges))

    def varies(self, term: Expr) -> bool:
        return mentions(term, *(index for index, _, _ in self.scope))

    def mean(self, term: Expr) -> Expr:
        """The mean over the samples, given the schedule."""
        if not self.varies(term):
            return self.joint.settle(normal_form(term, self.joint.ranges))
        return self.joint.settle(normal_form(self.total(term), self.joint.ranges) / self.count())

    def overall_mean(self, term: Expr) -> Expr:
        """The same on average over the schedule, with each sample's term outside that average."""
        if not self.random or not self.varies(term):
            return self.mean(term)
        everyone = replace(self, present=S.One)
        if not self.varies(self.scope[-1][2]):  # Users of one size have equal shares.
            return everyone.mean(term)
        return everyone.total(self.average(self.present / self.count()) * term)
