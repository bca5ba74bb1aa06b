"""What the privacy calls share: checked parameters, and results that round to the safe side."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from decimal import ROUND_CEILING, Context, Decimal
from typing import Any, TypeVar

from sympy import Expr, Ge, Gt, Le, Lt, Rational, S
from sympy.logic.boolalg import Boolean

from symbounds.algebra.conditions import Conditions, is_whole, merge
from symbounds.algebra.signs import evident, impossible
from symbounds.algebra.sums.normal import name_indices
from symbounds.algebra.tidy import tidy
from symbounds.algebra.values import natural_logs
from symbounds.errors import DomainError
from symbounds.notation.read.scope import Scope
from symbounds.results import Case, Derivation, Step
from symbounds.results.step import equation


class UpperBound(Derivation):
    """A result for which too large is safe and too small is not, so `float` rounds it up."""

    def __float__(self) -> float:
        from symbounds.numeric.arrays import precise

        if self.value.free_symbols or self.value is S.Infinity:
            return super().__float__()
        known = self.value if self.value.is_Number else precise.digits(self.value, {}, 30)
        if math.isinf(float(known)):
            return float(known)
        if not self.value.is_Number and known and float(known) == 0:  # As a fraction, it would fill memory.
            return math.ulp(0.0) if known > 0 else 0.0
        above = Rational(known) + (0 if self.value.is_Number else abs(Rational(known)) / 10**28)
        nearest = float(known)
        if Rational(nearest) >= above or Rational(repr(nearest)) == self.value:
            return nearest
        return math.nextafter(nearest, math.inf)

    def __repr__(self) -> str:
        if self.value.free_symbols or self.value.is_Number:
            return super().__repr__()
        first, *rest = super().__repr__().split("\n")
        return "\n".join([f"{first} <= {rounded(float(self), ROUND_CEILING).normalize():g}", *rest])


class Chance(UpperBound):
    """A bound on a probability, which rounding up never takes past 1. `map` makes it something else."""

    def __float__(self) -> float:
        return super().__float__() if self.label is None else min(1.0, super().__float__())


def rounded(x: float, direction: str) -> Decimal:
    """To ten significant digits."""
    return Context(prec=10, rounding=direction).plus(Decimal(float(x)))


_RANGES = {
    "positive": lambda x: [Gt(x, 0)],
    "at least 0": lambda x: [Ge(x, 0)],
    "above 1": lambda x: [Gt(x, 1)],
    "at least 1": lambda x: [Ge(x, 1)],
    "a positive integer": lambda x: [
        Ge(x, 1),
        S.true if x.is_integer else x.is_integer is None and is_whole(x),
    ],
    "at least 0 and below 1": lambda x: [Ge(x, 0), Lt(x, 1)],
    "above 0 and at most 1": lambda x: [Gt(x, 0), Le(x, 1)],
    "strictly between 0 and 1": lambda x: [Gt(x, 0), Lt(x, 1)],
}


class Arguments:
    """Reads the arguments of one call, and gathers the ranges that they must lie in."""

    def __init__(self, *things: Any, assume: Any = (), known: Conditions = ()) -> None:
        self.scope = Scope(*things, assume, list(known))
        self._conditions = merge(known, self.scope.assumptions(assume))

    def read(self, name: str, given: Any, within: str, infinite: bool = False) -> Expr:
        x = natural_logs(self.scope.expression(given))
        if x.is_extended_real is False or x.has(S.NaN) or (x.is_infinite and not infinite):
            raise DomainError(f"{name} must be a finite real number, but it is {x}.")
        needed = _RANGES[within](x)
        if any(c is False or impossible(c, self.conditions) for c in needed):
            raise DomainError(f"{name} must be {within}, but it is {x}.")
        self.require(*needed)
        return x

    def require(self, *needed: Boolean) -> None:
        for condition in needed:
            if not evident(condition, self.conditions):
                self._conditions = merge(self._conditions, [condition])

    @property
    def conditions(self) -> Conditions:
        return merge(self.scope.conditions, self._conditions)


Result = TypeVar("Result", bound=Derivation)


def as_result(
    kind: type[Result],
    label: Expr,
    branches: Sequence[Case],
    known: Conditions,
    steps: Iterable[Step],
    because: str,
    **fields: Any,
) -> Result:
    """The first branch that can happen is the value, and the others are its degenerate cases."""
    kept = []
    for branch in branches:
        own = [c for c in merge(branch.conditions) if not evident(c, known)]
        if not any(impossible(c, known) for c in own):
            conditions = merge((c for c in known if not evident(c, own)), own)
            kept.append(Case(name_indices(tidy(branch.value, conditions)), conditions))
            if not own:
                break
    if not kept:
        raise DomainError(f"The assumptions cannot all hold: {', '.join(map(str, known))}.")
    main, *cases = kept
    last = equation(label, main.value, because)
    return kind(main.value, main.conditions, (*steps, last), tuple(cases), label, **fields)
