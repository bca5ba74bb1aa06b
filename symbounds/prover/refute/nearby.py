"""Guesses at what the author of a refuted relation meant. Nothing here is shown before it is proved."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction
from itertools import combinations, islice

from symbounds.statements.calculus import INFORMATIONS, NOTHING, head_of, joint, sources
from symbounds.statements.terms import Binder, Number, Sort, Term, Variable, call, free_in, has, number, walk

_BOUNDS: tuple[list[tuple[str, int | Fraction]], ...] = (
    [(">=", 0)],
    [(">", 0)],
    [("<=", 1)],
    [(">=", 1)],
    [(">", 1)],
    [("<=", 0)],
    [(">=", 2)],
    [(">=", 0), ("<=", 1)],
    [(">", 0), ("<", 1)],
    [(">=", 0), ("<=", Fraction(1, 2))],
)
_MOST_NAMES, _MOST_NUMBERS = 4, 4


def parameters(*terms: Term) -> list[Variable]:
    """The names that stand for one number which is not random."""
    return [x for x in _numbers(*terms) if not x.random]


def _numbers(*terms: Term) -> list[Variable]:
    return sorted(x for x in free_in(*terms) if x.kind == "value" and x.sort is Sort.NUMBER)


def ranges(relation: Term) -> Iterator[tuple[Term, ...]]:
    """A range for one name, and the same range for all of them."""
    observed = free_in(*(x for x, _ in walk(relation) if x.op in INFORMATIONS))
    names = [x for x in _numbers(relation) if x not in observed]
    groups = [[x] for x in names[:_MOST_NAMES]]
    for bounds in _BOUNDS:
        for group in groups + [names] * (len(names) > 1 and bounds[0][0] in (">", ">=")):
            yield tuple(call(op, x, number(edge)) for x in group for op, edge in bounds)


def independences(relation: Term) -> Iterator[tuple[Term, ...]]:
    """Of two random names, of the entries of a sequence, of two names given a third, and of all the names."""
    random = [x for x in sorted(relation.free) if x.random]
    names = [joint(x) for x in random if x.kind == "value"][:_MOST_NAMES]
    for pair in combinations(names, 2):
        yield (call("independent", NOTHING, *pair),)
    index = Variable("i", tag="bound family")
    entries = (x for x, _ in walk(relation) if x.op == "element" and len(x.args) == 2 and sources(x))
    for sequence in dict.fromkeys(map(head_of, entries)):
        family = Binder(
            "lambda", (index,), joint(call("element", sequence, index)), guards=(call("integer", index),)
        )
        yield (call("independent", NOTHING, family),)
    for a, b, c in combinations(names, 3):
        yield from ((call("markov", *chain),) for chain in ((a, b, c), (b, a, c), (a, c, b)))
    if len(names) > 2:
        yield (call("independent", NOTHING, *names),)


def constants(relation: Term) -> Iterator[tuple[Term, tuple[str | Term, ...]]]:
    """The relation with one constant changed, the least change first, and words for the change."""
    left, right = relation.args

    def scaled(factor: Term) -> tuple[Term, tuple[str | Term, ...]]:
        return call(relation.op, left, call("mul", factor, right)), ("the factor ", factor, " on the right")

    if has([relation], "sqrt"):
        yield from (scaled(call("sqrt", number(x))) for x in (2, Fraction(1, 2)))
    for size in map(Fraction, (2, 3, 4, 8)):
        for factor in (size, 1 / size) if size in (2, 4) else ():
            for changed, old, new in islice(_changed(relation, factor), _MOST_NUMBERS):
                yield changed, (new, " in place of ", "one " * (_count(relation, old) > 1), old)
        yield from (scaled(number(x)) for x in (size, 1 / size))


def _count(term: Term, part: Term) -> int:
    return (term == part) + sum(_count(x, part) for x in term.parts)


def _changed(term: Term, factor: Fraction) -> Iterator[tuple[Term, Term, Term]]:
    """The term with one coefficient scaled, and that coefficient before and after."""
    for place, part in enumerate(term.parts):
        found: list[tuple[Term, Term, Term]]
        if isinstance(part, Number):
            is_coefficient = term.op in ("mul", "reciprocal") and part.value not in (0, 1)
            new = number(part.value * factor)
            found = [(new, part, new)] if is_coefficient else []
        else:
            found = list(islice(_changed(part, factor), _MOST_NUMBERS))
        for inner, before, after in found:
            yield term.with_parts([*term.parts[:place], inner, *term.parts[place + 1 :]]), before, after
