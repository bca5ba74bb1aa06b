"""What is known, and what is to be shown.

A goal says: at every real point where the facts are defined and true, and the term is defined, its sign
is one of those given. So dropping a fact is always sound, and a rule that brings in a new term must ask
for that term to be defined.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from sympy import Basic, Expr, S, Symbol

from symbounds.prover.kernel.base import GE, GT, Fact
from symbounds.prover.kernel.ring import coefficients
from symbounds.prover.kernel.terms import Apply, Floor, Over, key, leaves, put, symbols

FALSE = Fact(S.Zero, GT)


class Law(NamedTuple):
    """A fact that holds for all integer values of the indices that meet the guards."""

    indices: tuple[Symbol, ...]
    guards: tuple[Fact, ...]
    fact: Fact

    def leaves(self) -> frozenset[Basic]:
        return frozenset().union(*(leaves(f.term) for f in (self.fact, *self.guards))) - set(self.indices)


class Context(NamedTuple):
    facts: tuple[Fact, ...] = ()
    whole: frozenset[Basic] = frozenset()  # the symbols, atoms and unknown functions that are integers
    laws: tuple[Law, ...] = ()

    def plus(self, *facts: Fact) -> Context:
        ordered = sorted({*self.facts, *facts}, key=lambda fact: (key(fact.term), fact.signs))
        return self._replace(facts=tuple(ordered))

    def leaves(self) -> frozenset[Basic]:
        found = [leaves(term) for term in (*(fact.term for fact in self.facts), *self.whole)]
        return frozenset().union(*found, *(law.leaves() for law in self.laws))

    def without(self, x: Symbol) -> Context:
        """All that does not mention `x`."""
        return Context(
            tuple(fact for fact in self.facts if x not in leaves(fact.term)),
            frozenset(term for term in self.whole if x not in leaves(term)),
            tuple(law for law in self.laws if x not in law.leaves()),
        )

    def about(self, term: Expr) -> Context:
        """The part that is linked to the term through shared symbols."""
        linked, links = (
            set(leaves(term)),
            [leaves(f.term) for f in self.facts] + [law.leaves() for law in self.laws],
        )
        while more := [link for link in links if link & linked and not link <= linked]:
            linked.update(*more)
        return Context(
            tuple(fact for fact in self.facts if leaves(fact.term) <= linked),
            frozenset(term for term in self.whole if leaves(term) <= linked),
            tuple(law for law in self.laws if law.leaves() <= linked),
        )

    def is_whole(self, term: Expr) -> bool:
        if term.is_Add or term.is_Mul:
            return all(map(self.is_whole, term.args))
        if term.is_Pow:
            return bool(term.exp >= 0) and self.is_whole(term.base)
        if isinstance(term, Apply):
            head, *arguments = term.args  # An assumption on a head speaks only of whole arguments.
            if head.whole or (head in self.whole and all(map(self.is_whole, arguments))):
                return True
        if isinstance(term, Over):
            return self._replace(whole=self.whole | {term.args[1]}).is_whole(term.args[0])
        return bool(term.is_Integer) or isinstance(term, Floor) or term in self.whole

    def fresh(self, names: Iterable[str], *terms: Expr) -> Symbol:
        """A symbol that neither the context nor the terms mention."""
        taken = {x.name for x in symbols(*terms, *self.leaves())} | {
            i.name for law in self.laws for i in law.indices
        }
        taken |= {x.name.partition("[")[0] for x in self.leaves().union(*map(leaves, terms))}
        return next(Symbol(name, real=True) for name in _numbered(list(names)) if name not in taken)

    def inside(self, over: Over, *terms: Expr) -> tuple[Context, Symbol]:
        """The context for one term of a sum, and its index."""
        index = self.fresh("jlm", over, *terms)
        ranged = self.plus(Fact(index - over.args[2], GE), Fact(over.args[3] - index, GE))
        return ranged._replace(whole=self.whole | {index}), index


def _numbered(names: list[str]) -> Iterator[str]:
    yield from names
    for n in range(1, 100_000):
        yield f"{names[0]}{n}"


class Goal(NamedTuple):
    context: Context
    term: Expr
    signs: int


def linear(term: Expr, x: Expr) -> tuple[Expr, Expr] | None:
    """`(a, b)` if the term is visibly `a x + b`, with neither mentioning `x`."""
    found = coefficients(term, x)
    if len(found) != 2 or any(put(c, {x: S.Zero}) != c for c in found):
        return None
    return found[1], found[0]
