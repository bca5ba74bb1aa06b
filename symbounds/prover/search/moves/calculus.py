"""Moves that differentiate: the search's main way to be rid of logarithms and exponentials."""

from __future__ import annotations

import heapq
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from functools import cache, partial
from itertools import combinations
from typing import Any

from sympy import Add, Expr, Rational, S, Symbol

from symbounds.prover.kernel.base import EQ, GE, GT, LE, LT, NE, Rejected, flip
from symbounds.prover.kernel.derivative import derivative
from symbounds.prover.kernel.facts import bounds
from symbounds.prover.kernel.goals import Goal, linear
from symbounds.prover.kernel.normal import factors, product
from symbounds.prover.kernel.ring import coefficients, factored
from symbounds.prover.kernel.signs import shows
from symbounds.prover.kernel.terms import Exp, Log, Root, atoms, key, leaves, put, size, surface, symbols
from symbounds.prover.search.moves.algebra import THREE_WAYS, is_polynomial_inequality, moving, weight
from symbounds.prover.search.moves.base import Move, Searching
from symbounds.prover.search.samples import Cloud, cloud

_ROUND = (S.Zero, S.One, S.Half, S.NegativeOne)


def _smooth_variables(goal: Goal) -> list[Symbol]:
    rough = [atom for atom in atoms(goal.term) if not atom.smooth]
    found = [x for x in symbols(goal.term) if not any(x in leaves(atom) for atom in rough)]
    return found if is_polynomial_inequality(goal) else []


def _divisors(goal: Goal, x: Symbol) -> list[Expr]:
    """Positive terms that leave an atom, or `x`, or the rest, standing alone."""
    inner = [atom for atom in moving(goal.term) if x in leaves(atom)]
    if not inner:
        return [S.One]
    rest = Add(*(m for m in Add.make_args(goal.term) if not surface(m) & set(inner)))
    beside = [coefficients(goal.term, part)[-1] for part in (*inner, x) if part in surface(goal.term)]
    powers = [dict(factored(term)[1]) for term in beside[: len(inner)]]
    beside.append(product(S.One, [(f, min(p.get(f, 0) for p in powers)) for f in powers[0]]))
    exponentials = [atom for atom in inner if isinstance(atom, Exp)]
    beside += [
        *exponentials,
        *(coefficients(goal.term, atom)[-1] * atom for atom in inner if not isinstance(atom, Log)),
    ]
    found = [S.One]
    for term in (*beside, rest):
        parts = [(part, k) for part, k in factored(term)[1] if x in leaves(part)]
        divisor = product(S.One, parts)
        seen = cloud(goal).seen(divisor)
        if seen in (GT, LT) and len(moving(divisor, Log)) <= 2 and size(divisor) < 60:
            found.append(divisor if seen == GT else -divisor)
    return list(dict.fromkeys(found))


def zeros(term: Expr, x: Symbol, goal: Goal, depth: int = 2) -> Iterator[Expr]:
    """Values of `x` that may make the term vanish, where it is linear in `x` or in an invertible atom."""
    with suppress(Rejected):
        for part, k in factors(term, goal.context)[1]:
            inner = [piece for piece in surface(part) if x in leaves(piece)]
            line = linear(part, inner[0]) if len(inner) == 1 and k > 0 else None
            if line is None:
                continue
            value = -line[1] / line[0]
            if inner[0] == x:
                yield value
            elif (
                depth
                and isinstance(inner[0], Exp | Log | Root)
                and not (isinstance(inner[0], Exp) and value == 0)
            ):
                kind = type(inner[0])
                back = Log(value) if kind is Exp else Exp(value) if kind is Log else value ** inner[0].args[1]
                yield from zeros(inner[0].argument - back, x, goal, depth - 1)


def _landmarks(goal: Goal, x: Symbol) -> list[Expr]:
    """Where the goal may be tight: round numbers, other variables, and where atoms vanish or meet."""
    found = [*_ROUND, *(side * y for y in symbols(goal.term) if y != x for side in (1, -1))]
    for kind, home in ((Log, S.One), (Exp, S.Zero), (Root, S.Zero)):
        arguments = [atom.argument for atom in sorted(atoms(goal.term), key=key) if isinstance(atom, kind)][
            :5
        ]
        for u, v in combinations([*arguments, home], 2):
            found += zeros(u - v, x, goal, 1) if x in leaves(u - v) else []
    return list(dict.fromkeys(found))


def _fits(anchor: Expr, x: Symbol, signs: list[int], points: Cloud) -> bool:
    """Whether a derivative with these signs points away from the anchor."""
    sides = points.signs(x - anchor)
    return all(side and not (s & NE and flip(s) == side) for s, side in zip(signs, sides, strict=True))


def _distance(goal: Goal, x: Symbol, point: Expr) -> float:
    """How far the samples of `x` lie from the point, with little weight on the far ones."""
    return sum(abs(float(d)) ** 0.1 for d in cloud(goal).values(x - point))


def _anchors(goal: Goal, x: Symbol, rate: Expr, landmarks: list[Expr]) -> Iterator[Expr]:
    points = cloud(goal)
    signs, seen = points.signs(rate), points.seen(rate) & NE
    side = 1 if seen == GT else -1
    ends = [value for s, value, _ in bounds(goal.context, x) if seen != NE and (s == side or not seen)]
    fitting = [a for a in dict.fromkeys(ends + landmarks) if _fits(a, x, signs, points)]
    yield from sorted(fitting, key=partial(_distance, goal, x))[:3]
    yield from (a for a in zeros(rate, x, goal) if a not in fitting and _fits(a, x, signs, points))
    if seen != NE:
        yield -side * S.Infinity


def _rate(term: Expr, x: Symbol, divisor: Expr) -> Expr:
    return derivative(term, x) * divisor - term * derivative(divisor, x)


def _options(goal: Goal, search: Searching) -> list[tuple[tuple[float, int], Symbol, Expr, Expr]]:
    """Each variable and divisor, with the weight of the derivative and the derivative; lightest first."""
    found = []
    for x in _smooth_variables(goal):
        for divisor in _divisors(goal, x):
            search.spend(goal, 0.3)
            rate = _rate(goal.term, x, divisor)
            with suppress(Rejected):
                found.append((weight(rate), x, divisor, rate))
    return sorted(found, key=lambda option: option[0])


def _derivatives(goal: Goal, search: Searching) -> Iterator[Move]:
    yield Move(1)
    options = _options(goal, search)
    yield from heapq.merge(
        _slopes(goal, options, search), _extremes(goal, options), key=lambda move: move.cost
    )


def _slopes(goal: Goal, options: list[Any], search: Searching) -> Iterator[Move]:
    rank, now, landmarks = 0, weight(goal.term), cache(partial(_landmarks, goal))
    bounded: set[Expr] = set()
    for after, x, divisor, rate in options:
        same = abs(after[0] - now[0]) < 0.01
        cost = 1 if (after[1] < now[1] if same else after < now) else 2 if same else 3
        cost = max(1 + (rank + 1) // 2, cost + (after[1] > 3 * now[1] + 20))
        yield Move(cost)
        search.spend(goal, 0.5)
        for anchor in _anchors(goal, x, rate, landmarks(x)):
            tried = [
                Move(cost, "slope", (x, anchor, divisor, strictly))
                for strictly in (False, True)[: 1 + (goal.signs == GT)]
            ]
            if move := next((move for move in tried if search.open_goals(goal, move) is not None), None):
                yield move
                rank += 1
                break
            if (side := _unproved_side(goal, x - anchor)) and anchor not in bounded:
                bounded.add(anchor)
                yield Move(cost, "lemma", (x - anchor, side | EQ))


def _unproved_side(goal: Goal, gap: Expr) -> int:
    """The sign of the gap at every sample, if facts that are no mere bounds seem to force it."""
    if gap.has(S.Infinity, S.NegativeInfinity) or not any(moving(fact.term) for fact in goal.context.facts):
        return 0
    seen = cloud(goal).seen(gap) & NE
    return seen if seen in (GT, LT) and not shows(gap, seen | EQ, goal.context) else 0


def _ends(goal: Goal, x: Symbol) -> tuple[Expr, Expr]:
    """The bounds that are most often the tightest."""
    found = []
    for side in (1, -1):
        values = [value for s, value, _ in bounds(goal.context, x) if s == side]
        found.append(min(values, key=partial(_distance, goal, x), default=-side * S.Infinity))
    return found[0], found[1]


def _extremes(goal: Goal, options: list[Any]) -> Iterator[Move]:
    """Concavity; else a derivative that only ever turns from positive to negative; else any local minimum."""
    points = cloud(goal)
    turning = [option for option in options if moving(goal.term) and points.seen(option[3]) & NE == NE]
    for _, x, divisor, rate in turning:
        if divisor == 1 and not points.seen(derivative(rate, x)) & GT:
            yield Move(1, "extremes", (x, *_ends(goal, x), S.One, True))
    for rank, (after, x, divisor, _) in enumerate(turning[:3]):
        yield Move(2 + rank + (after >= weight(goal.term)), "extremes", (x, *_ends(goal, x), divisor, False))


def _pieces(goal: Goal, search: Searching) -> Iterator[Move]:
    """Cut the range at a tight point; or, in one variable, cut off an end to leave intervals the middle."""
    variables = _smooth_variables(goal)
    if not moving(goal.term) or not variables:
        return
    ends = [(x, end) for x in variables for end in _ends(goal, x)]
    if len(variables) <= 2 and not any(leaves(end) or _is_delicate(goal, x, end) for x, end in ends):
        yield Move(len(variables), "boxes")
    yield Move(2)
    points = cloud(goal)
    inside = [(x, a) for x in variables for a in _landmarks(goal, x) if points.seen(x - a) & NE == NE]
    tight = [(x, a) for x, a in inside if _is_delicate(goal, x, a)]
    yield from (Move(2, "cases", (x - a, THREE_WAYS)) for x, a in tight[:2])
    if len(variables) == 1 and not tight:
        x = variables[0]
        for end, side in zip(_ends(goal, x), (1, -1), strict=True):
            if _is_delicate(goal, x, end) and (cut := _cut(goal, x, side)) is not None:
                yield Move(2, "cases", (x - cut, (LT, GE) if side > 0 else (LE, GT)))
                break
    yield from (Move(4, "cases", (x - a, THREE_WAYS)) for x, a in inside[:4] if (x, a) not in tight[:2])


def _is_delicate(goal: Goal, x: Symbol, point: Expr) -> bool:
    """Whether the term is 0 or undefined there."""
    return bool(point.is_infinite) or not any(s & NE for s in cloud(goal).signs(put(goal.term, {x: point})))


def _cut(goal: Goal, x: Symbol, side: int) -> Rational | None:
    """A round point such that, between it and the end, the term's first derivatives keep their signs."""
    points = cloud(goal)
    places = [float(value) for value in points.values(x)]
    order = sorted(range(points.count), key=lambda i: side * places[i])
    reach, term = len(order) * 2 // 3, goal.term
    for _ in range(2):
        term = derivative(term, x)
        column = points.signs(term)
        signs = [(place, column[i]) for place, i in enumerate(order) if column[i] & NE]
        reach = min([reach] + [place - 1 for place, s in signs if s != signs[0][1]])
    if reach < 2:
        return None
    low, high = sorted((places[order[max(0, reach - 3)]], places[order[reach]]))
    near = (Fraction((low + high) / 2).limit_denominator(10**k) for k in range(12))
    return next((Rational(c.numerator, c.denominator) for c in near if low < c <= high), None)


SOURCES = (_derivatives, _pieces)
