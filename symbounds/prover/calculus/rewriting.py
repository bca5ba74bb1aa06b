"""One link of a chain: a side of the claim, with a fact put in."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from symbounds.prover.calculus.display import CURVES, readable
from symbounds.prover.calculus.site import Fact, Site, put, surface
from symbounds.prover.kernel.base import Rejected
from symbounds.prover.kernel.calculus.algebra import is_indicator
from symbounds.prover.kernel.calculus.polynomials import Monomial, Polynomial
from symbounds.prover.kernel.calculus.rules import gap_of
from symbounds.prover.kernel.calculus.setting import is_plain
from symbounds.statements.calculus import sources
from symbounds.statements.terms import Binder, Sort, Term, call, has


class Link(NamedTuple):
    """`middle` takes the place of one side. With a `scale`, it differs by that times the fact's gap."""

    side: int
    middle: Term
    scale: Term | None


def core(monomial: Monomial) -> Monomial:
    """Without its plain constants."""
    kept = (
        pair
        for pair in monomial.powers
        if not is_plain(pair[0]) or sources(pair[0]) or has([pair[0]], "element", "apply", Binder)
    )
    return monomial._replace(powers=frozenset(kept))


def _over(monomial: Monomial, divisor: Monomial) -> Polynomial:
    return Polynomial.of(monomial) * Polynomial.of(
        Monomial(frozenset((x, -power) for x, power in divisor.powers))
    )


def multipliers(whole: Polynomial, fact: Polynomial) -> Iterator[Polynomial]:
    """Each `m` for which `whole - m fact` has lost one of the fact's terms."""
    cores = [core(monomial) for monomial, _ in fact]
    for (target, scale), part in zip(fact, cores, strict=True):
        if part.powers and not target.word and cores.count(part) == 1:
            found = [
                (m, c)
                for m, c in whole
                if not m.word and all(dict(m.powers).get(x, 0) / k >= 1 for x, k in part.powers)
            ]
            for chosen in [found, *([one] for one in found if len(found) in (2, 3))] if found else ():
                yield Polynomial.sum(_over(m, target) * (c / scale) for m, c in chosen)


def links(site: Site, claim: Term, fact: Fact) -> Iterator[Link]:
    """The claim is `low <= high`, or strictly so."""
    normal, sides = site.normal, claim.args
    said, gap = normal.of(gap_of(fact.relation)), normal.of(gap_of(claim))
    literal = [
        (side, put(sides[side], part, new))
        for old, new in (fact.relation.args, fact.relation.args[::-1])
        for side in (0, 1)
        for part in surface(sides[side])
        if old.free
        and part.op == old.op
        and part.sort is old.sort
        and normal.of(part).terms == normal.of(old).terms
    ]
    for scale in multipliers(gap, said):
        change = normal.product([scale, said])
        side = int(not any(m in change.terms for m in normal.of(sides[0]).terms))
        middle = normal.of(sides[side]) + change * (1 - 2 * side)
        written = (x for at, x in literal if at == side and not normal.of(x) - middle)
        yield Link(side, next(written, None) or readable(site, middle), scale.term())
    yield from (Link(side, middle, None) for side, middle in literal)
    for side in (0, 1):
        yield from (
            Link(side, readable(site, normal.of(x)), None)
            for x in _within(site, normal.of(sides[side]), said)
        )


def _within(site: Site, whole: Polynomial, said: Polynomial) -> Iterator[Term]:
    """With the fact put in under a root, a logarithm or the like."""
    for atom in (
        x for x in whole.atoms() if x.op in CURVES and x.sort is Sort.NUMBER and not is_indicator(x)
    ):
        for part in [atom] if atom.op == "add" else atom.args:
            with suppress(Rejected):
                inner = site.normal.of(part)
                changed = [(inner - site.normal.product([m, said])).term() for m in multipliers(inner, said)]
                for new in (*changed, *_within(site, inner, said)):
                    other = (
                        new
                        if atom.op == "add"
                        else call(atom.op, *(new if x == part else x for x in atom.args))
                    )
                    yield replaced(whole, atom, other)


def replaced(whole: Polynomial, atom: Term, other: Term) -> Term:
    def changed(monomial: Monomial) -> Monomial:
        return monomial._replace(powers=frozenset((other if x == atom else x, k) for x, k in monomial.powers))

    return Polynomial((changed(monomial), scale) for monomial, scale in whole).term()
