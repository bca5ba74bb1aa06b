"""The parts of a told proof: a line to be reached, the conditions of a passage, and who tells it."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import sympy as sp
from sympy import Basic, Expr

from symbounds.prover.display import compared, plain, positive_part, relation
from symbounds.prover.kernel.base import GE, GT, Fact, Rejected, flip
from symbounds.prover.kernel.checker import Proof
from symbounds.prover.kernel.facts import assume
from symbounds.prover.kernel.goals import Context, Goal, linear
from symbounds.prover.kernel.normal import factors, product
from symbounds.prover.kernel.signs import shows
from symbounds.prover.kernel.terms import size
from symbounds.prover.wording import Phrase, sentence, series
from symbounds.results import Step

Premises = Sequence[tuple[Goal, Proof]]


class Target(NamedTuple):
    """A `line` which says that `term` has one of the `signs`. The term is shown as `face`.

    If it `is_factored`, a line above has given the face as a product. If the face is a derivative,
    `primitive` is the term that was differentiated. `known` has facts that the proof has since dropped.
    """

    line: Basic
    term: Expr
    signs: int
    face: Expr
    is_factored: bool = False
    primitive: Expr | None = None
    known: tuple[Fact, ...] = ()

    def because(self, *phrases: Phrase) -> Step:
        return sentence(self.line, *phrases)


class Teller(ABC):
    @abstractmethod
    def tell(self, goal: Goal, proof: Proof, target: Target | None = None) -> list[Step]:
        """Steps that end in the target, which is the goal or a multiple of it."""

    @abstractmethod
    def aside(self, goal: Goal, premises: Premises) -> list[Step]:
        """Those side conditions of a rule that are not routine."""

    @abstractmethod
    def letter(self) -> str:
        """A name for a function that nothing else has."""


def named(face: Expr, term: Expr, signs: int, is_factored: bool = False) -> Target:
    return Target(compared(face, signs), term, signs, face, is_factored)


def target_of(goal: Goal) -> Target:
    """The goal, with its negative terms moved across."""
    whole = plain(goal.term)
    left = positive_part(whole)
    line = compared(whole, goal.signs) if left == 0 else compared(left, goal.signs, left - whole)
    return Target(line, goal.term, goal.signs, whole)


def statement(goal: Goal) -> Basic:
    """The goal, factored if that is shorter."""
    try:
        return relation(min(goal.term, product(*factors(goal.term, goal.context)), key=size), goal.signs)
    except Rejected:
        return relation(goal.term, goal.signs)


def is_shown(term: Expr, signs: int, context: Context) -> bool:
    try:
        return shows(term, signs, context)
    except Rejected:
        return False


def news(facts: Iterable[Fact], known: Context, x: Expr | None = None) -> list[Phrase]:
    """In words, the facts less those that follow from the rest and what is known. Bounds on `x` lead."""
    kept = sorted((fact for fact in facts if fact not in known.facts), key=lambda fact: size(fact.term))
    for fact in kept[::-1]:
        others = [other for other in kept if other != fact]
        kept = others if is_shown(*fact, assume(known, *others)) else kept
    bounds = {fact: found for fact in kept if x is not None and (found := _bound(fact, x))}
    lower, upper = ([bound for side, bound in bounds.values() if side == wanted] for wanted in (1, -1))
    shown = [*lower, *upper]
    if len(lower) == len(upper) == 1:
        shown = [sp.And(lower[0].reversed, upper[0], evaluate=False)]
    return series([*shown, *(relation(*fact) for fact in kept if fact not in bounds)])


def _bound(fact: Fact, x: Expr) -> tuple[int, Basic] | None:
    """The fact solved for `x`, with 1 for a lower bound and -1 for an upper."""
    line = linear(fact.term, x) if fact.signs in (GT, GE) else None
    if line is None or not line[0].is_Rational:
        return None
    side = 1 if line[0] > 0 else -1
    return side, compared(plain(x), fact.signs if side > 0 else flip(fact.signs), plain(-line[1] / line[0]))


def under(opening: str, conditions: Sequence[Phrase], steps: Sequence[Step]) -> list[Step]:
    """A passage that holds under the conditions."""
    if not conditions or all(map(is_idle, steps)):
        return list(steps)
    return [sentence(None, f"{opening} ", *conditions, ":"), *indented(steps)]


def indented(steps: Iterable[Step]) -> Iterator[Step]:
    return (replace(step, depth=step.depth + 1) for step in steps)


def is_idle(step: Step) -> bool:
    """Whether it only compares a term with itself."""
    return isinstance(step.statement, sp.Rel) and step.statement.lhs == step.statement.rhs
