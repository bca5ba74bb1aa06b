"""Proofs put together from the kernel's rules, each with the lines that tell it."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

from symbounds.prover.calculus.site import Fact, indicated, surface
from symbounds.prover.kernel.base import Rejected
from symbounds.prover.kernel.calculus.rules import gap_of, law_of, missing
from symbounds.prover.kernel.checker import Proof, reduced
from symbounds.prover.kernel.goals import Goal
from symbounds.statements.calculus import everywhere, sources, with_body
from symbounds.statements.domain import needs
from symbounds.statements.statement import Statement
from symbounds.statements.terms import Term, call, number, rewritten

_UNDER = {"expectation": "at each outcome", "integral": "at each point"}


class Line(NamedTuple):
    """In `because`, `#1` and `#2` stand for the terms."""

    relation: Term
    because: str
    terms: tuple[Term, ...] = ()
    depth: int = 0


class Found(NamedTuple):
    proof: Proof
    lines: tuple[Line, ...] = ()

    def saying(self, *lines: Line) -> Found:
        return self._replace(lines=lines)

    def leading_to(self, relation: Term, how: str = "") -> tuple[Line, ...]:
        """Lines that end in a relation which follows from this one. A single reason is passed on."""
        if len(self.lines) == 1 and self.lines[0].terms == (relation,) and relation.op == ">=":
            return (Line(relation, "an information is not negative"),)
        if len(self.lines) == 1:
            return (
                self.lines[0]._replace(
                    relation=relation, because=", ".join(filter(None, (self.lines[0].because, how)))
                ),
            )
        inner = (line._replace(depth=line.depth + 1) for line in self.lines)
        return *inner, Line(
            relation,
            ", ".join(filter(None, ("by the lines above" if self.lines else "", how))) or "by algebra",
        )


Solver = Callable[[Statement], Found | None]


def under(over: Term) -> str:
    return _UNDER.get(over.op, "term by term")


def _of_indicators(gap: Term) -> str:
    """The name of a bound on probabilities that holds for their indicators."""
    count = len({x for x in surface(gap) if indicated(x)})
    rest = rewritten(gap, lambda x: number(0) if x.op == "cases" else None)
    return (
        ""
        if not count
        else "Markov"
        if sources(rest)
        else "union bound"
        if count > 2
        else "comparing the events"
    )


def claiming(statement: Statement, event: Term) -> Statement:
    return Statement((event,), statement.assumptions)


class Builder(ABC):
    def __init__(self) -> None:
        self._facts: dict[tuple[tuple[Term, ...], Fact, int], Found | None] = {}
        self.effort = 0

    @abstractmethod
    def prove(self, statement: Statement, depth: int) -> Found | None: ...

    @abstractmethod
    def shared(self, statement: Statement, lemma: Term) -> int:
        """How many of the first assumptions may be enough for the lemma, and are the same elsewhere."""

    @abstractmethod
    def values(self, statement: Statement, term: Term) -> Iterator[Fact]:
        """Guesses at the closed form of a limit, an integral, a series or a supremum."""

    @abstractmethod
    def of_numbers(self, goals: Sequence[Goal]) -> list[Proof] | None: ...

    def side(self, statement: Statement) -> Found | None:
        """For a premise that is no part of the argument."""
        return self.prove(statement, min(self.effort, 1))

    def step(
        self, statement: Statement, rule: str, arguments: tuple[Any, ...] = (), *solvers: Solver
    ) -> Found | None:
        """The solvers are for the last premises, and the others are side conditions. The lines are theirs."""
        left = reduced(statement, rule, arguments)
        if left is None:
            return None
        scalar = self.of_numbers([x for x in left if isinstance(x, Goal)])
        if scalar is None:
            return None
        parts, lines = [], list[Line]()
        for at, premise in enumerate(left, len(solvers) - len(left)):
            found = (
                Found(scalar.pop(0))
                if isinstance(premise, Goal)
                else (solvers[at] if at >= 0 else self.side)(premise)
            )
            if found is None:
                return None
            parts.append(found.proof)
            lines += found.lines * (at >= 0)
        return Found(Proof(rule, arguments, tuple(parts)), tuple(lines))

    def defined(self, statement: Statement, then: Solver, granted: Sequence[Term] = ()) -> Found | None:
        """With what the claim needs to be defined proved first."""
        try:
            need = next((x for x in missing(statement, *statement.claim) if x not in granted), None)
        except Rejected:
            return None
        if need is None:
            return then(statement)

        rest = partial(self.defined, then=then, granted=granted)
        if need.op == "finite":
            facts = (
                x for x in self.values(statement, need.args[0]) if x.relation not in statement.assumptions
            )
            fact = next((x for x in facts if self.fact(statement, x)), None)
            return fact and self.given(statement, [fact], rest)
        for lemma in [*need.args, need] if need.op == "or" else [need]:
            for kept in dict.fromkeys([self.shared(statement, lemma), len(statement.assumptions)]):
                if found := self.side(Statement((lemma,), statement.assumptions[:kept])):
                    return self.step(statement, "first", (lemma, kept), lambda _, x=found: x.saying(), rest)  # type: ignore[misc]
        return None

    def plainly(self, statement: Statement) -> Found | None:
        """By the normal form, or by the rules for numbers with no further facts."""

        def closed(x: Statement) -> Found | None:
            return self.step(x, "cancelled") or self.step(x, "numbers", (False,))

        return self.step(statement, "assumed") or self.defined(statement, closed)

    def given(self, statement: Statement, facts: Sequence[Fact], then: Solver) -> Found | None:
        """With the facts proved and assumed. Only the lines of `then` are kept."""
        kept = len(statement.assumptions)

        def rest(here: Statement, facts: Sequence[Fact]) -> Found | None:
            if not facts:
                return then(here)
            if facts[0].relation in here.assumptions:
                return rest(here, facts[1:])
            found = self.fact(statement, facts[0])
            return found and self.step(
                here,
                "first",
                (facts[0].relation, kept),
                lambda _: found.saying(),
                lambda x: rest(x, facts[1:]),
            )

        return rest(statement, facts)

    def combined(
        self, statement: Statement, parts: Sequence[tuple[Term, Fact]], then: Solver
    ) -> Found | None:
        pairs = tuple((scale, fact.relation) for scale, fact in parts)
        return self.given(
            statement, [fact for _, fact in parts], lambda x: self.step(x, "combined", pairs, then)
        )

    def fact(self, statement: Statement, fact: Fact) -> Found | None:
        """Its proof from the statement's assumptions."""
        keys = [(statement.assumptions, fact, effort) for effort in range(self.effort + 1)]
        if not any(map(self._facts.get, keys)) and keys[-1] not in self._facts:
            self._facts[keys[-1]] = None
            found = self._fact(claiming(statement, fact.relation), fact)
            terms = (fact.relation,) if "#1" in fact.because else ()
            is_named = found and fact.because and not fact.inner
            self._facts[keys[-1]] = (
                found.saying(Line(fact.relation, fact.because, terms)) if found and is_named else found
            )
        return next(filter(None, map(self._facts.get, keys)), None)

    def _fact(self, statement: Statement, fact: Fact) -> Found | None:
        for use in fact.laws:
            with suppress(Rejected):
                converges = law_of(statement, *use).converges
                granted = () if converges is None else needs(converges)
                if found := self.defined(statement, lambda x, use=use: self._by_law(x, use), granted):  # type: ignore[misc]
                    return found
        if fact.parts:
            return self.combined(statement, fact.parts, lambda x: self.step(x, "cancelled") or self.side(x))
        if fact.since:
            return self.given(statement, fact.since, self.plainly)
        if fact.inner:
            over, scale, inner = fact.inner
            body = call("mul", scale, gap_of(inner.relation))
            return self.monotone(
                statement, over, body, lambda x: self._at_each_point(x, scale, inner), self.plainly
            )
        return None if fact.laws else self.side(statement)

    def _by_law(self, statement: Statement, use: tuple[Any, ...]) -> Found | None:
        if use[0] != "least_bound":
            return self.step(statement, "by_law", use)
        count = len(reduced(statement, "by_law", use) or ())
        return self.step(
            statement, "by_law", use, *[lambda x: self.prove(x, max(self.effort - 1, 0))] * count
        )

    def _at_each_point(self, statement: Statement, scale: Term, fact: Fact) -> Found | None:
        if statement.claim[0].op == "forall":
            return self.step(statement, "any_value", (), lambda x: self._at_each_point(x, scale, fact))
        found = self.combined(statement, [(scale, fact)], self.plainly)
        return found and found.saying(*(self.fact(statement, fact) or found).lines)

    def monotone(
        self,
        statement: Statement,
        over: Term,
        body: Term,
        each: Solver,
        rest: Solver,
        weight: Term | None = None,
    ) -> Found | None:
        """The gap is the functional of the body, and some rest. With a weight, the body is positive."""
        (claim,), whole = statement.claim, with_body(over, body)
        op = "==" if claim.op == "==" else ">="
        use = (
            ("monotone", whole, op)
            if weight is None
            else ("positive", with_body(over, call("joint", weight, body)))
        )
        fact, points = (
            law_of(statement, *use).fact,
            everywhere(over, call(op if weight is None else ">", body, 0)),
        )
        inner = each(claiming(statement, points))
        if inner is None:
            return None

        def premise(x: Statement) -> Found | None:
            return self.step(x, "assumed") or self.side(x)

        def by_law(x: Statement) -> Found | None:
            return self.defined(
                x, lambda y: self.step(y, "by_law", use, *[premise] * len(reduced(y, "by_law", use) or ()))
            )

        def finished(x: Statement) -> Found | None:
            return rest(x) if weight is not None else self.step(x, "combined", ((number(1), fact),), rest)

        kept = len(statement.assumptions)

        def with_points(x: Statement) -> Found | None:
            return self.step(x, "first", (points, kept), lambda _: inner, by_law)

        found = self.step(statement, "first", (fact, kept), with_points, finished)
        if [line.because for line in inner.lines] == ["by algebra"]:
            inner = inner.saying(inner.lines[0]._replace(because=_of_indicators(body) or "by algebra"))
        return found and found.saying(*inner.leading_to(claim, under(over)))
