"""What is assumed at one place in a term, and what plainly follows about numbers and indices."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

from symbounds.prover.kernel import signs
from symbounds.prover.kernel.base import Rejected, cached
from symbounds.prover.kernel.facts import conditions
from symbounds.prover.kernel.goals import Context
from symbounds.prover.kernel.problem import context_of
from symbounds.prover.kernel.ring import expanded
from symbounds.prover.kernel.terms import is_partial
from symbounds.prover.kernel.translate import SIGNS, Translator
from symbounds.statements.calculus import OPERATIONS, at, is_infinite, range_of, sources, under_averages
from symbounds.statements.domain import needs
from symbounds.statements.statement import Statement
from symbounds.statements.terms import (
    Binder,
    Sort,
    Term,
    Variable,
    call,
    conjuncts,
    free_in,
    has,
    rewritten,
    walk,
)


def is_plain(term: Term) -> bool:
    """Whether the rules for numbers can take it as it is."""
    return not has([term], *OPERATIONS) and all(x.sort is Sort.NUMBER and not x.random for x in term.free)


def is_finite(event: Term) -> bool:
    """Whether no relation in it has an infinity in a side, other than as the limit of a binder."""
    return not any(is_infinite(part) for x, _ in walk(event) if x.op != "neg" for part in x.args)


def asserted(event: Term) -> Term:
    """What it says of all values of its variables, if it has any. An `exists` says nothing of them all."""
    return event.body if isinstance(event, Binder) and event.op == "forall" else event


def _sized(term: Term) -> Term:
    def named(x: Term) -> Term | None:
        is_size = x.op == "size" and isinstance(x.args[0], Variable)
        return Variable(repr(x), ("nonnegative",), tag="size") if is_size else None

    return rewritten(term, named)


class Setting:
    def __init__(self, assumptions: tuple[Term, ...]) -> None:
        self.assumptions = assumptions
        self.known = {
            *assumptions,
            *(need for event in assumptions if is_finite(event) for need in needs(event)),
        }
        self._shown: dict[Term, bool] = {}

    @cached_property
    def _plain(self) -> tuple[Term, ...]:
        return tuple(filter(is_plain, map(_sized, self.assumptions)))

    def context(self, *terms: Term) -> Context:
        """What is known of plain numbers, with the flags of the names in these terms too."""
        flagged = sorted(x for x in free_in(*terms) if x.flags != ("real",) and not x.tag.startswith("bound"))
        return context_of(Statement(tuple(flagged), self._plain))

    def shows(self, *events: Term) -> bool:
        """Whether each is quickly seen to be defined and true."""
        for event in events:
            if event not in self._shown:
                self._shown[event] = event in self.known or self._shows(event)
            if not self._shown[event]:
                return False
        return True

    def _shows(self, event: Term) -> bool:
        if event.op in ("and", "or"):
            return (all if event.op == "and" else any)(map(self.shows, event.args))
        if isinstance(event, Binder):
            return event.op == "forall" and self._shows_everywhere(event)
        event = _sized(event)
        if not is_plain(event) or event.op not in (*SIGNS, "integer"):
            return False
        with suppress(Rejected):
            context = self.context(event)
            translator = Translator(context.whole, to_prove=True)
            term, wanted = translator.fact(event)
            if not all(signs.shows(need, sign, known) for known, need, sign in conditions(term, context)):
                return False
            if event.op == "integer":
                return context.is_whole(translator.term(event.args[0]))
            return signs.shows(term if is_partial(term) else expanded(term), wanted, context)
        return False

    def _shows_everywhere(self, law: Binder) -> bool:
        opened = self.opened(law)
        return setting_of(conjuncts(*self.assumptions, *opened.guards)).shows(opened.body)

    def is_total(self, term: Term) -> bool:
        return self.shows(*needs(term))

    def opened(self, binder: Binder, tag: str = "open", beside: Sequence[Term] = ()) -> Binder:
        """With variables of which nothing is assumed. They have no flags, as a bound one's mean nothing."""
        taken, fresh = free_in(binder, *beside, *self.assumptions), []
        for x in binder.variables:
            own = x.tag if tag == "open" and x.tag.startswith(tag) else tag
            x = Variable("i" if tag != "open" else x.name, tag=own, sort=x.sort)
            while x in taken or x in fresh:
                x = replace(x, tag=x.tag + "'")
            fresh.append(x)
        return binder.renamed(fresh)

    def instance(self, law: Binder, values: Sequence[Term]) -> tuple[Term, tuple[Term, ...]]:
        """Its body at the values, and what they must meet. A name for a constant takes no random value."""
        averaged = under_averages(law.body) | free_in(*(x for x in range_of(law) if not is_plain(x)))
        for x, value in zip(law.variables, values, strict=True):
            if x.sort is not value.sort or (x in averaged and sources(value)):
                raise Rejected("not a value for this variable")
        guards = (at(law, guard, *values) for guard in range_of(law))
        return at(law, law.body, *values), (*(need for x in values for need in needs(x)), *guards)

    def at_most(self, a: Term, b: Term, spare: int = 0) -> bool:
        return (a == b and spare >= 0) or self.shows(call("<=", a, call("add", b, spare)))


@cached
def setting_of(assumptions: tuple[Term, ...]) -> Setting:
    return Setting(assumptions)
