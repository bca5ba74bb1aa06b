"""The normal form of an expectation: linearity, the tower rule and independence."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations

from symbounds.prover.kernel.calculus.algebra import Algebra
from symbounds.prover.kernel.calculus.dependence import indices_in
from symbounds.prover.kernel.calculus.information import gathered
from symbounds.prover.kernel.calculus.linear import places, pulled
from symbounds.prover.kernel.calculus.polynomials import ONE, Monomial, Polynomial, Power, key, product
from symbounds.statements.calculus import AVERAGES, given_in, indicator, minus, range_of, sources, with_body
from symbounds.statements.domain import needs
from symbounds.statements.terms import (
    Binder,
    Sort,
    Term,
    Variable,
    call,
    joined,
    number,
    quotient,
    rewritten,
    substitute,
    walk,
)

Given = tuple[Term, ...]


def as_expectation(term: Term) -> Term:
    """A variance, a probability, or an average given an event, by its definition."""
    x, given = term.args[0], given_in(term)
    if term.op == "probability":
        return call("expectation", indicator(x), *given)
    if term.op != "expectation":
        pair = term.args[:2] if term.op == "covariance" else (x, x)
        mean, *means = (call("expectation", y, *given) for y in (call("mul", *pair), *pair))
        return minus(mean, call("mul", *means))
    events, rest = ([y for y in given if (y.sort is Sort.EVENT) == side] for side in (True, False))
    weight = indicator(joined("and", events))
    return (
        quotient(call(term.op, call("mul", weight, x), *rest), call(term.op, weight, *rest))
        if events
        else term
    )


def of_expectation(normal: Algebra, term: Term) -> Polynomial:
    given = gathered(normal, term.args[1:])
    return Polynomial.sum(_of_monomial(normal, m, given) * scale for m, scale in normal.of(term.args[0]))


def _mean(x: Term, given: Given) -> Term:
    return call("expectation", x, *given)


def _of_monomial(normal: Algebra, monomial: Monomial, given: Given) -> Polynomial:
    inside, around = pulled(monomial, lambda x: not normal.dependence.determines(given, x))
    if inside == number(1):
        return Polynomial.of(monomial)
    if inside != monomial.term():
        return normal.of(around(_mean(inside, given)))
    for rule in (_through_sums, _by_tower, _by_independence, _of_product):
        if (found := next(rule(normal, monomial, given), None)) is not None:
            return normal.of(found)
    is_simple = not given and not any(x.op in AVERAGES and sources(x) for x, _ in walk(inside))
    likeness = normal.dependence.likeness(inside) if is_simple else {}
    if (moved := rewritten(inside, lambda x: likeness.get(x) or (None if sources(x) else x))) != inside:
        return normal.of(_mean(moved, given))
    atom = _mean(inside, given)
    own = normal.atom(atom)
    split = _by_indices(normal, atom) if own.atoms() == [atom] else None
    return own if split is None else split


def _through_sums(normal: Algebra, monomial: Monomial, given: Given) -> Iterator[Term]:
    for inside, around in places(monomial):
        if isinstance(inside, Binder) and inside.op == "sum":
            binder = normal.setting.opened(inside, beside=[monomial.term(), *given])
            yield with_body(binder, _mean(around(binder.body), given))


def _by_tower(normal: Algebra, monomial: Monomial, given: Given) -> Iterator[Term]:
    """A lone inner expectation goes. Beside one, or where an assumption knows the result, one is taken."""
    determines, body = normal.dependence.determines, monomial.term()

    def is_finer(finer: Given) -> bool:
        return all(determines(finer, x) for x in given) and not all(determines(given, x) for x in finer)

    inner = [
        place for place in places(monomial) if place.inside.op == "expectation" and place.inside.args[1:]
    ]
    for inside, around in inner:
        finer, hole = inside.args[1:], Variable("#", sort=inside.sort, tag="hole")
        if (
            is_finer(finer)
            and determines(finer, around(hole))
            and not any(_conditions(around(hole), given, normal))
        ):
            yield _mean(around(inside.args[0]), given)
    for finer in _conditions(body, given, normal):
        if is_finer(finer) and not determines(finer, body):
            found = normal.of(_mean(body, finer))
            if all(_has_two_means(normal, m, given) for m in found.terms):
                yield _mean(found.term(), given)
    for finer in normal.conditions(body):
        if is_finer(finer) and not determines(finer, body):
            found = normal.of(_mean(body, finer))
            if not any(_conditions(found.term(), given, normal)):
                yield _mean(found.term(), given)


def _has_two_means(normal: Algebra, monomial: Monomial, given: Given) -> bool:
    rests = (
        around(Variable("#", sort=x.sort, tag="hole"))
        for x, around in places(monomial)
        if x.op == "expectation" and sources(x)
    )
    return any(any(_conditions(rest, given, normal)) for rest in rests)


def _conditions(term: Term, given: Given, normal: Algebra) -> Iterator[Given]:
    """What is given in each expectation within it that is still random."""
    for x, bound in walk(term):
        if x.op == "expectation" and x.free.isdisjoint(bound) and not normal.dependence.determines(given, x):
            yield x.args[1:]


def _by_independence(normal: Algebra, monomial: Monomial, given: Given) -> Iterator[Term]:
    independent, body = normal.dependence.independent, monomial.term()
    for idle in [given, *((x,) for x in given)] if given else []:
        if independent([body], idle, rest := tuple(x for x in given if x not in idle)):
            yield _mean(body, rest)
    pieces = [x for factor in monomial.factors() for x in (factor.args if factor.op == "dot" else [factor])]
    pieces = [x for x in dict.fromkeys(pieces) if not normal.dependence.determines(given, x)]
    for start in pieces:
        group = [start]
        while more := [
            x for x in pieces if x not in group and any(not independent([x], [y], given) for y in group)
        ]:
            group += more
        others = [x for x in pieces if x not in group]
        if others and independent(group, others, given):

            def moves(x: Term, group: list[Term] = group) -> bool:
                return x in group or (x.op == "dot" and any(y in group for y in x.args))

            inside, around = pulled(monomial, moves)
            if independent([inside], others, given):
                yield _mean(around(_mean(inside, given)), given)


def _of_product(normal: Algebra, monomial: Monomial, given: Given) -> Iterator[Term]:
    """A product of terms that are each independent of those before, or the exponential of their sum."""
    parts = [part for pair in monomial.ordered() if (part := _as_product(normal, *pair))]
    if monomial.word or len(parts) != len(monomial.powers):
        return
    if any(x.guards or x.limits != parts[0].limits for x in parts):
        return
    whole = normal.setting.opened(parts[0], beside=[*parts, *given])
    (i,), inner = whole.variables, normal.assuming(*range_of(whole))
    body = product([x.renamed([i]).body for x in parts])
    before = inner.setting.opened(replace(whole, body=body))
    if inner.dependence.independent([body], [replace(before, limits=(whole.limits[0], minus(i, 1)))], given):
        yield with_body(whole, _mean(body, given))


def _as_product(normal: Algebra, atom: Term, power: Power) -> Binder | None:
    if isinstance(atom, Binder):
        return atom if atom.op == "product" and power == 1 else None
    exponent = list(normal.of(atom.args[0])) if atom.op == "exp" else []
    for inside, around in places(exponent[0][0]) if len(exponent) == 1 else ():
        if isinstance(inside, Binder) and inside.op == "sum" and sources(inside):
            binder = normal.setting.opened(inside, beside=[atom])
            return replace(
                binder,
                op="product",
                body=call("exp", call("mul", number(power * exponent[0][1]), around(binder.body))),
            )
    return None


def _by_indices(normal: Algebra, atom: Term) -> Polynomial | None:
    """Apart where two indices differ, if that says more, and as it is where they are equal."""
    indices = sorted(indices_in(atom.args[0]), key=key)
    for a, b in combinations(indices, 2) if not needs(atom) else ():
        a, b = (b, a) if isinstance(b, Variable) else (a, b)
        same = normal.delta(a, b)
        if isinstance(a, Variable) and a not in b.free and same.number is None:
            apart = normal.assuming(call("!=", a, b)).of(atom)
            if atom not in apart.atoms():
                equal = normal.of(substitute(atom, {a: b}))
                return normal.product([same, equal]) + normal.product([ONE - same, apart])
    return None
