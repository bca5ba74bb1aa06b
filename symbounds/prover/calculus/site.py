"""A place in a proof: what is assumed there, the terms in sight, and the facts that may be brought in."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple

from symbounds.prover.calculus.models.cloud import Cloud
from symbounds.prover.kernel.base import Rejected
from symbounds.prover.kernel.calculus.algebra import is_indicator
from symbounds.prover.kernel.calculus.normal import normal_of
from symbounds.prover.kernel.calculus.rules import law_of
from symbounds.prover.kernel.calculus.setting import is_plain
from symbounds.statements.calculus import (
    AVERAGES,
    INFORMATIONS,
    at,
    given_in,
    indicator,
    is_infinite,
    minus,
    range_of,
    sources,
)
from symbounds.statements.statement import Statement, indices_of
from symbounds.statements.terms import RELATIONS, Binder, Sort, Term, call, conjuncts, has, rewritten, walk

FUNCTIONALS = ("expectation", "sum", "integral", "series")

Use = tuple[Any, ...]  # the name of a law, and its arguments


class Fact(NamedTuple):
    """A relation, and its name in a proof. It is proved as its other fields say, or like any claim."""

    relation: Term
    because: str = ""
    laws: tuple[Use, ...] = ()
    parts: tuple[tuple[Term, Fact], ...] = ()  # each with its multiplier
    since: tuple[Fact, ...] = ()  # from these, by the rules for numbers
    inner: tuple[Term, Term, Fact] | None = (
        None  # a functional, and a multiple of a fact at each of its points
    )


def surface(*terms: Term) -> Iterator[Term]:
    """The parts that stand outside every average, binder and information, the outer ones first."""
    for term in terms:
        yield term
        if term.op not in (*AVERAGES, *INFORMATIONS, "element") and not isinstance(term, Binder):
            yield from surface(*term.args)


def put(whole: Term, old: Term, new: Term) -> Term:
    """With `new` for `old`, outside every average and binder."""
    return rewritten(
        whole, lambda x: new if x == old else x if x.op in AVERAGES or isinstance(x, Binder) else None
    )


def indicated(term: Term) -> Term | None:
    """The event, if the term is its indicator."""
    return term.args[1] if term.op == "cases" and is_indicator(term) else None


def as_functional(term: Term) -> Term | None:
    """An expectation, a sum or an integral. A variance is the mean square of what is centred."""
    if term.op not in AVERAGES:
        return term if term.op in FUNCTIONALS else None
    given = given_in(term)
    if any(x.sort is Sort.EVENT for x in given):
        return None
    own = term.args[: AVERAGES[term.op]]
    if term.op in ("variance", "covariance"):
        centred = [minus(x, call("expectation", x, *given)) for x in own]
        return call("expectation", call("mul", *centred) if own[1:] else call("pow", *centred, 2), *given)
    return call("expectation", indicator(*own), *given) if term.op == "probability" else term


class Site:
    """`own` are the terms that the claim is made of, and `known` others that it came from."""

    def __init__(
        self,
        assumptions: tuple[Term, ...],
        cloud: Cloud,
        own: Sequence[Term],
        known: Sequence[Term] = (),
        outer: Site | None = None,
    ) -> None:
        self.assumptions, self.cloud, self.normal = assumptions, cloud, normal_of(assumptions)
        self.sides, self._known = own, known
        self.whole: list[Term] = [
            *own,
            *known,
            *(outer.whole if outer else (x for x in assumptions if x.op in RELATIONS)),
        ]

    def forms(self, terms: Iterable[Term]) -> list[Term]:
        """The surface of each, as it is written and in normal form."""
        found = []
        for term in terms:
            found.append(term)
            with suppress(Rejected):
                found.append(self.normal.term(term))
        return list(dict.fromkeys(surface(*found)))

    @cached_property
    def written(self) -> set[Term]:
        return set(surface(*self.sides, *self._known, *self.assumed_sides))

    @cached_property
    def own(self) -> list[Term]:
        return self.forms(self.sides)

    @cached_property
    def assumed_sides(self) -> list[Term]:
        said = (
            x
            for x in self.assumptions
            if x.op in RELATIONS and (not is_plain(x) or has([x], Binder, "apply"))
        )
        laws = (x for x in self.assumptions if isinstance(x, Binder) and x.body.op in RELATIONS)
        fixed = (
            y
            for x in laws
            for y in surface(*x.body.args)
            if y.free.isdisjoint(x.variables) and not is_plain(y)
        )
        places = [
            x.args[1] for x, bound in walk(*self.sides) if x.op == "element" and x.free.isdisjoint(bound)
        ]
        about = (
            x
            for x in self.assumptions
            if isinstance(x, Binder) and len(x.variables) == 1 and has([x], *INFORMATIONS)
        )
        entries = (
            at(x, y, i)
            for x in about
            if x.body.op in RELATIONS
            for y in x.body.args
            for i in places
            if x.variables[0] in indices_of(y)
        )
        return [
            side
            for side in (*(side for x in said for side in x.args), *fixed, *entries)
            if not is_infinite(side)
        ]

    @cached_property
    def terms(self) -> list[Term]:
        return list(dict.fromkeys([*self.own, *self.forms([*self.assumed_sides, *self._known])]))

    @cached_property
    def functionals(self) -> list[Term]:
        """One of each kind that the claim has, with a variable of its own."""
        found: list[Term] = []
        for over in filter(None, map(as_functional, self.own)):
            if all(self.body(other, over) is None for other in found):
                found.append(
                    self.normal.setting.opened(over, beside=self.terms) if isinstance(over, Binder) else over
                )
        return found

    def body(self, over: Term, term: Term) -> Term | None:
        """What the term takes that same functional of."""
        other = as_functional(term)
        if other is None or other.op != over.op:
            return None
        if not isinstance(over, Binder) or not isinstance(other, Binder):
            return other.args[0] if set(other.args[1:]) == set(over.args[1:]) else None
        if not other.free.isdisjoint(over.variables):
            return None
        other = other.renamed(over.variables)
        with suppress(Rejected):
            ends = zip(over.limits, other.limits, strict=False)
            if other.guards == over.guards and all(
                a == b or not self.normal.of(minus(a, b)) for a, b in ends
            ):
                return other.body
        return None

    def bodies(self, over: Term, terms: Iterable[Term]) -> list[Term]:
        return list(dict.fromkeys(filter(None, (self.body(over, term) for term in terms))))

    def inside(self, over: Term) -> Site:
        guards = range_of(over) if isinstance(over, Binder) else ()
        return Site(
            conjuncts(*self.assumptions, *guards),
            self.cloud,
            self.bodies(over, self.own),
            self.bodies(over, self.terms),
            self,
        )

    def moves(self, over: Term, term: Term) -> bool:
        if isinstance(over, Binder):
            return not term.free.isdisjoint(over.variables)
        return bool(sources(term)) and not self.normal.dependence.determines(over.args[1:], term)

    def seems(self, *events: Term) -> bool:
        return not any(self.cloud.denies(self.assumptions, event) for event in events)

    def is_defined(self, term: Term) -> bool:
        return not self.cloud.is_partial(self.assumptions, term)

    def law(self, because: str, *uses: Use) -> Iterator[Fact]:
        """The fact that each of these uses of a law gives."""
        with suppress(Rejected):
            yield Fact(law_of(Statement((), self.assumptions), *uses[0]).fact, because, uses)
