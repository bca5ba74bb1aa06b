"""A minimisation problem, what is proved of it, and the answer."""

from __future__ import annotations

import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import sympy as sp
from sympy import Basic, Expr, Ge, Gt, Ne, S, Symbol
from sympy.logic.boolalg import Boolean

from symbounds.algebra.conditions import Conditions, merge
from symbounds.algebra.signs import evident
from symbounds.algebra.substitute import substitute
from symbounds.errors import Impossible, InputError, LimitError, UnsupportedError
from symbounds.prover import holds, verdict_on
from symbounds.results import Case, Step

Place = Mapping[Basic, Expr]


class NotProved(UnsupportedError):
    """No optimum was proved. That says nothing of whether there is one."""


@dataclass(frozen=True)
class Answer:
    """The infimum, and a point that attains it if one is known.

    `conditions`, and those of the `cases` that hold elsewhere, go beyond the program's.
    """

    value: Expr
    point: Place | None
    steps: tuple[Step, ...]
    conditions: Conditions = ()
    cases: tuple[Case, ...] = ()


@dataclass(frozen=True)
class Program:
    """Minimise `objective` over the `unknowns` that meet `constraints`, for parameters that meet `known`.

    The constraints include the unknowns' flags, and what the formulas need to be defined.
    With `sign = -1` the user's objective is the negative of this one, and the steps speak of theirs.
    """

    objective: Expr
    unknowns: tuple[Symbol, ...]
    constraints: Conditions
    known: Conditions
    sign: int
    deadline: float

    def given(self, *conditions: Boolean) -> Program:
        return replace(self, known=merge(self.known, conditions))

    def shows(self, claim: Boolean, where: Conditions = (), hard: bool = False) -> bool:
        """Whether the claim is proved for the parameters' range. With `hard`, the prover works longer."""
        if claim in (S.true, S.false):
            return bool(claim)
        if time.monotonic() > self.deadline:
            raise LimitError("Not proved: time ran out. Raise timeout=, or give the parameters values.")
        known = merge(self.known, where)
        if holds(claim, known):
            return True
        try:
            return hard and verdict_on(claim, known).status == "proved"
        except (Impossible, InputError, LimitError):
            return False

    def open_at(self, point: Place) -> Conditions | None:
        """What the point needs to be feasible and is not proved; `None` if it is shown not to be."""
        wanted = [need for value in point.values() for need in needs(value)]
        wanted += [substitute(constraint, point) for constraint in self.constraints]
        left: list[Boolean] = []
        if S.false in wanted:
            return None
        for claim in merge(wanted):
            if not (evident(claim, merge(self.known, left)) or self.shows(claim, tuple(left))):
                if self.shows(sp.Not(claim), tuple(left)):
                    return None
                left.append(claim)
        return tuple(left)

    def bound(self, value: Expr, strict: bool = False) -> Boolean:
        """The claim that no point does better than `value`, in the user's direction."""
        above, below = (Gt, sp.Lt) if strict else (Ge, sp.Le)
        kind = above if self.sign > 0 else below
        return kind(self.sign * self.objective, self.sign * value, evaluate=False)


def needs(e: Basic, smooth: bool = False) -> Iterator[Boolean]:
    """What powers and logarithms need to be real, or smooth, inner parts first."""
    if isinstance(e, sp.Piecewise | sp.Sum | sp.Product | sp.Lambda | sp.Or):
        return
    for part in e.args:
        yield from needs(part, smooth)
    if e.has(sp.I, S.NaN, S.ComplexInfinity):
        yield S.false
    elif isinstance(e, sp.log):
        yield _compared(Gt, e.args[0])
    elif isinstance(e, sp.LambertW):
        yield _compared(Gt if smooth else Ge, e.args[0] + sp.exp(-1))
        yield _compared(Gt, -e.args[0]) if len(e.args) > 1 else S.true
    elif e.is_Pow and not e.exp.is_integer:
        yield _compared(Ge if e.exp.is_positive and not smooth else Gt, e.base)
    elif e.is_Pow and not e.exp.is_nonnegative:
        yield Ne(e.base, 0)


def _compared(kind: type, e: Expr) -> Boolean:
    try:
        return kind(e, 0)
    except TypeError:  # SymPy refuses to order what is not real.
        return S.false


def is_undefined(e: Basic) -> bool:
    return e.has(sp.I, S.NaN, S.ComplexInfinity, sp.AccumBounds)
