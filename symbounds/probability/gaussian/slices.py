"""Slices of a Gaussian family: the members that match a pattern and meet a condition."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

from sympy import And, Basic, Dummy, Eq, Expr, S, Symbol
from sympy.core.relational import Relational
from sympy.logic.boolalg import Boolean

from symbounds.algebra.labels import Label
from symbounds.algebra.sums.normal import instantiate, name_indices, normal_form
from symbounds.algebra.sums.ranges import fresh_index, sum_over
from symbounds.algebra.sums.regions import cells
from symbounds.algebra.values import exact, variables
from symbounds.errors import InputError, ModelError
from symbounds.notation.read.scope import Scope


@cache
def positions(count: int) -> tuple[Dummy, ...]:
    """What stands for a member's indices in the condition of a slice."""
    return tuple(Dummy("j", dummy_index=-1000 - j, integer=True, positive=True) for j in range(count))


@dataclass(frozen=True, repr=False)
class Slice:
    """The members that match `indices`, where `None` matches all, less those that match a hole.

    They also meet the `condition`, which is in the `positions`. Text brought in the symbols in `unseen`.
    """

    family: Any  # A `Gaussian`, whose module imports this one.
    indices: tuple[Expr | None, ...]
    holes: tuple[tuple[Expr | None, ...], ...] = ()
    condition: Boolean = S.true
    unseen: frozenset[Symbol] = frozenset()

    def where(self, condition: Any) -> Slice:
        """The members whose open indices meet a condition, as in `S[:, :].where(k <= C)`.

        It is a comparison in the family's own index symbols, an `And`, `Or` or `Not` of those, or text.

        Returns a slice again.
        """
        family, unseen = self.family, self.unseen
        pins = [index for pattern in (self.indices, *self.holes) for index in pattern if index is not None]
        if isinstance(condition, str):
            scope = Scope(*family.ranges, *family.parameters(), *pins, *self._parameters())
            condition = And(*scope.assumptions(condition))
            # A new name that an index is compared with is a count.
            gaps = [x.lhs - x.rhs for x in condition.atoms(Relational)]
            ends = {
                x for x in scope.new for gap in gaps if gap.has(*family.ranges) and gap.coeff(x) in (1, -1)
            }
            counts = {x: Symbol(x.name, integer=True, nonnegative=True) for x in ends if x.is_Symbol}
            condition = condition.xreplace(counts)
            unseen |= {counts.get(x, x) for x in scope.new if x.is_Symbol}
        if not isinstance(condition, Boolean) or isinstance(condition, Expr):
            raise InputError(
                f"where takes a condition such as k <= C, not {condition!r}. "
                "Write Eq and Ne for == and !=, and &, | and ~ for and, or and not."
            )
        if family._is_random(condition):
            raise ModelError(f"The condition {condition} is random, but may speak only of indices.")
        used = {x.name: x for x in variables(condition) if x.is_Symbol}
        opened = {}
        for own, pin, position in zip(family.ranges, self.indices, positions(len(self.indices)), strict=True):
            if own.name in used and pin is None:
                opened[used[own.name]] = position
            elif own.name in used and pin != used[own.name]:
                raise ModelError(f"The condition {condition} mentions {own}, which {self} fixes at {pin}.")
        if used and not opened:
            names = ", ".join(
                str(x) for x, pin in zip(family.ranges, self.indices, strict=True) if pin is None
            )
            raise ModelError(f"The condition {condition} mentions no open index of {self}: use {names}.")
        condition = And(self.condition, instantiate(exact(condition), opened))
        cells(condition, positions(len(self.indices)))
        return replace(self, condition=condition, unseen=unseen)

    def _parameters(self) -> set[Basic]:
        return variables(self.condition) - set(positions(len(self.indices)))

    def among(self, symbols: Iterable[Basic]) -> Slice:
        """With each name that only text has given taken as the symbol of that name."""
        meant = {x: y for y in symbols for x in self.unseen if y.is_Symbol and x.name == y.name}
        return replace(self, condition=self.condition.xreplace(meant))

    def without(self, *values: Any) -> Slice:
        """Leave out the members whose open indices, from the first, take these values.

        `S[:, :].without(k)` drops a user, and `S[k, :].without(i)` one sample. Returns a slice again.
        """
        if not 1 <= len(values) <= self.indices.count(None):
            raise ModelError(f"{self}.without() takes a value for each `:`, in order; got {len(values)}.")
        remaining = iter(values)
        hole = tuple(next(remaining, None) if index is None else index for index in self.indices)
        return replace(self, holes=(*self.holes, self.family._read_indices(hole)))

    def sum(self) -> Expr:
        """The sum of the members, as an expression."""
        return self._total(self.family._member(*self.family.ranges))

    def mean(self) -> Expr:
        """The sum of the members over their number, as an expression."""
        if (count := self._total(S.One)) == 0:
            raise ModelError(f"{self} is empty, so it has no mean.")
        return self.sum() / count

    def _total(self, term: Expr) -> Expr:
        """The sum over the members of a term in the family's own indices."""
        if self.condition is not S.true:
            return self._total_where(term)
        if len(self.holes) > 1:
            raise ModelError(f"{self} leaves out several parts, which may overlap: write its Sum yourself.")
        totals = []
        for pattern in (self.indices, *self.holes):
            indices = tuple(fresh_index() if index is None else index for index in pattern)
            limits = self.family.limits(indices, (place for place, pin in enumerate(pattern) if pin is None))
            totals.append(sum_over(self.family.at(term, indices), limits))
        total = totals[0] - sum(totals[1:])
        return name_indices(total if total.has(self.family) else normal_form(total))

    def _total_where(self, term: Expr) -> Expr:
        places = positions(len(self.indices))
        opened = [place for place, pin in enumerate(self.indices) if pin is None]
        indices = tuple(x if pin is None else pin for x, pin in zip(places, self.indices, strict=True))
        holes = (And(*(Eq(places[p], hole[p]) for p in opened if hole[p] is not None)) for hole in self.holes)
        region = cells(And(self.condition, *(~hole for hole in holes)), places)
        term, limits = self.family.at(term, indices), self.family.limits(indices, opened)
        total = sum((weight * cell.written(term, limits) for cell, weight in region.items()), S.Zero)
        return name_indices(total if total.has(self.family) else normal_form(total))

    def label(self) -> Expr:
        """Its name, as a term for steps and results."""
        shown = self._pattern(self.indices)
        if self.condition is not S.true:
            own = dict(zip(positions(len(self.indices)), self.family.ranges, strict=True))
            shown = Label("#1 where (#2)", r"\left\{#1: #2\right\}", shown, self.condition.xreplace(own))
        for hole in self.holes:
            shown = Label("#1 without #2", r"#1\setminus #2", shown, self._pattern(hole))
        return shown

    def _pattern(self, indices: tuple[Expr | None, ...]) -> Expr:
        return self.family._member(*(Label(":", r"\cdot") if index is None else index for index in indices))

    def __repr__(self) -> str:
        return str(self.label())
