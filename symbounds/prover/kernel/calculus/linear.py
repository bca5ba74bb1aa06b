"""What expectations, sums and integrals have in common: they are linear."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple

from symbounds.prover.kernel.calculus.polynomials import Monomial, product, raised
from symbounds.statements.terms import ARRAYS, Term, call

Around = Callable[[Term], Term]


class Place(NamedTuple):
    """A product is `around(inside)`, and is linear in that place."""

    inside: Term
    around: Around


def pulled(monomial: Monomial, moves: Callable[[Term], bool]) -> Place:
    """With as little inside as holds all the factors that move."""
    numbers = monomial._replace(word=()).factors()
    still, moving = ([x for x in numbers if moves(x) == side] for side in (False, True))
    places = [at for at, x in enumerate(monomial.word) if moves(x)]
    first, last = (places[0], places[-1] + 1) if places else (0, 0)
    before, inside, after = monomial.word[:first], monomial.word[first:last], monomial.word[last:]
    halves = [(x, side) for x in moving if x.op == "dot" for side in (0, 1) if not moves(x.args[1 - side])]
    if inside or len(halves) != 1:
        return Place(product([*moving, *inside]), lambda x: product([*still, *before, x, *after]))
    ((dot, side),) = halves
    vector = product([*(x for x in moving if x != dot), dot.args[side]])
    return Place(vector, lambda x: product([*still, call("dot", x, dot.args[1 - side]), *monomial.word]))


def places(monomial: Monomial) -> Iterator[Place]:
    """Each factor, and each vector and matrix of an inner product."""
    factors = monomial.factors()
    for atom, power in monomial.ordered():
        if power >= 1 and atom.op != "exp":
            rest = [x for x in factors if x != raised(atom, power)] + [raised(atom, power - 1)] * (power > 1)
            for inside, around in _within(atom):
                yield Place(inside, _then(around, _among(rest, 0)))
    for at in range(len(monomial.powers), len(factors)):
        for inside, around in _within(factors[at]):
            yield Place(inside, _then(around, _among(factors[:at] + factors[at + 1 :], at)))


def _within(term: Term) -> Iterator[Place]:
    if term.op not in ("dot", "transpose", "trace") and (term.op != "mul" or term.sort not in ARRAYS):
        yield Place(term, lambda x: x)
        return
    for at, part in enumerate(term.args):
        for inside, around in _within(part):
            yield Place(inside, _then(around, _instead(term, at)))


def _then(first: Around, second: Around) -> Around:
    return lambda x: second(first(x))


def _among(factors: list[Term], at: int) -> Around:
    return lambda x: product([*factors[:at], x, *factors[at:]])


def _instead(term: Term, at: int) -> Around:
    return lambda x: term.with_parts([*term.args[:at], x, *term.args[at + 1 :]])
