"""The exact points at which a counterexample is sought: one space for each small size of the sums."""

from __future__ import annotations

import random
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

import sympy as sp
from flint import arb, fmpq
from sympy import Basic, Dummy, Expr, Integer, Symbol

from symbounds.algebra.conditions import flag_conditions
from symbounds.numeric.balls.evaluate import rational, truth, value
from symbounds.numeric.balls.functions import Unknown, compare
from symbounds.prover.display import plain
from symbounds.prover.kernel.base import EQ, GE, Fact, Rejected
from symbounds.prover.kernel.facts import EMPTY, assume, bounds, substituted
from symbounds.prover.kernel.goals import Context
from symbounds.prover.kernel.normal import normal
from symbounds.prover.kernel.problem import Problem
from symbounds.prover.kernel.ring import coefficients
from symbounds.prover.kernel.signs import glance, instances
from symbounds.prover.kernel.terms import Root, leaves, put
from symbounds.prover.kernel.translate import Translator
from symbounds.prover.refute.witness import Missing, instances_of, unknowns
from symbounds.prover.search.samples import stages

_ROUND = [
    fmpq(p, q)
    for p, q in (
        (1, 1),
        (2, 1),
        (0, 1),
        (1, 2),
        (3, 1),
        (-1, 1),
        (4, 1),
        (1, 4),
        (3, 2),
        (10, 1),
        (-2, 1),
        (3, 4),
        (-1, 2),
        (1, 3),
        (1, 10),
        (5, 1),
        (9, 10),
        (8, 1),
        (100, 1),
        (-10, 1),
        (1, 100),
    )
]
_SIZES = (*range(1, 13), 0, 16, 20, 32, 50, 100)
_MOST_SPACES = 14
_LONGEST_SUM = 400

# A coordinate is an `fmpq`, or a SymPy constant such as `log(2)`.
Coordinates = dict[Basic, Any]


class Range:
    """The values that one variable may take, given those before it."""

    def __init__(self, low: Any, high: Any, ends: list[Any], whole: bool) -> None:
        self.low, self.high, self.ends, self.whole = low, high, ends, whole

    def allows(self, x: Any) -> bool:
        if not isinstance(x, fmpq):
            return not self.whole
        inside = (self.low is None or x > self.low) and (self.high is None or x < self.high)
        return (inside or any(isinstance(end, fmpq) and x == end for end in self.ends)) and (
            x.q == 1 or not self.whole
        )

    def round_values(self) -> list[Any]:
        near = [
            fmpq(end.floor() + step)
            for end, steps in ((self.low, (1, 2, 3)), (self.high, (0, -1, -2)))
            if end is not None
            for step in steps
        ]
        if self.low is not None and self.high is not None:
            near += [self.low + (self.high - self.low) * fmpq(k, 4) for k in (2, 3, 1)]
        first = [x for x in _ROUND if self.allows(x)]
        found: list[Any] = []
        for x in (*first[:2], *self.ends, *first[2:7], *near, *first[7:]):
            found += [x] if self.allows(x) and not any(type(x) is type(y) and x == y for y in found) else []
        return found

    def wild_value(self, others: list[fmpq], chance: random.Random) -> Any:
        """A landmark, plus or minus `m 10^k`."""
        edges = [end for end in (self.low, self.high) if end is not None]
        for _ in range(8):
            kind = chance.random()
            if kind < 0.3 and (options := self.round_values()):
                return options[int(chance.random() ** 2 * len(options))]
            if kind < 0.5 and len(edges) == 2:
                x = edges[0] + (edges[1] - edges[0]) * fmpq(chance.randrange(1, 1000), 1000)
            else:
                reach = chance.choice((1, 1, 2, 4, 8, 16, 40, 120, 400))
                step = fmpq(chance.randrange(1, 100), 10) * fmpq(10) ** chance.randint(-reach, reach)
                x = chance.choice([*edges, *edges, *_ROUND[:4], _ROUND[2], *others]) + step * chance.choice(
                    (1, -1)
                )
            x = fmpq(x.floor()) if self.whole else x
            if self.allows(x):
                return x
        return next(iter(self.round_values()), None)


class Space:
    def __init__(self, problem: Problem, fixed: dict[Basic, Expr], free: list[Basic]) -> None:
        self.fixed = fixed
        translator, context = Translator(), problem.context()
        self._symbols = {x: n for x, n in fixed.items() if isinstance(x, Symbol)}
        self.original = {x if isinstance(x, Symbol) else Dummy(str(x)): x for x in free if x not in fixed}
        self._others = {translator.term(x): n for x, n in fixed.items() if x not in self._symbols}
        self._others |= {translator.term(x): s for s, x in self.original.items() if s != x}
        context = substituted(context, self._symbols)
        facts = [
            f for atom in self._others for f in (Fact(atom, glance(atom, context)), *instances(atom, context))
        ]
        whole = {self._others.get(x, x) for x in (*self._others, *self.original) if context.is_whole(x)}
        self.context = assume(
            Context(whole=frozenset(whole)), *(Fact(self.term(t), s) for t, s in (*context.facts, *facts))
        )
        self.stages = [
            (x, known, list(bounds(known, x))) for x, known in stages(self.context, tuple(self.original))
        ]
        overs = sp.Tuple(*problem.claim, *problem.assumptions).atoms(sp.Sum, sp.Product)
        self.short = {x for over in overs for limit in over.limits for x in sp.Tuple(*limit[1:]).free_symbols}

    def term(self, term: Expr) -> Expr:
        """A term of the problem, in this space's variables."""
        term = put(term, self._symbols)
        for _ in range(2 if self._others else 0):  # an element may be the limit of a sum
            term = put(normal(term, Context()), self._others)
        return term

    def point(self, coordinates: Coordinates) -> dict[Basic, Any]:
        return {**self.fixed, **{self.original[x]: number for x, number in coordinates.items()}}

    def exact(self, coordinates: Coordinates) -> dict[Basic, Expr]:
        return {x: rational(n) if isinstance(n, fmpq) else n for x, n in self.point(coordinates).items()}

    def range(self, place: int, before: Coordinates) -> Range:
        x, known, found = self.stages[place]
        whole = x in self.context.whole
        for term, signs in known.facts:
            if signs == EQ and (roots := _solutions(term, x)):
                return Range(
                    fmpq(0), fmpq(0), [n for root in roots for n in _exact_value(root, before)], whole
                )
        edges: dict[int, Any] = {1: None, -1: None}
        if x in self.short:
            edges = {1: fmpq(-_LONGEST_SUM), -1: fmpq(_LONGEST_SUM)}
        closed: dict[int, Expr | None] = {1: None, -1: None}
        for side, bound, fact in found:
            if (number := value(bound, before, 128)) is not None:
                number = _fraction(number)
                if number is not None and (edges[side] is None or compare(number, edges[side]) == side):
                    edges[side], closed[side] = number, bound if fact.signs == GE else None
        ends = [end for bound in closed.values() if bound is not None for end in _exact_value(bound, before)]
        return Range(edges[1], edges[-1], ends, whole)

    def build(self, choose: Callable[[Symbol, Range, Coordinates], Any]) -> Coordinates | None:
        coordinates: Coordinates = {}
        for place, (x, _, _) in enumerate(self.stages):
            if (chosen := choose(x, self.range(place, coordinates), coordinates)) is None:
                return None
            coordinates[x] = chosen
        return coordinates

    def wild(self, chance: random.Random) -> Coordinates | None:
        return self.build(
            lambda x, span, before: span.wild_value(
                [n for n in before.values() if isinstance(n, fmpq)], chance
            )
        )

    def near(self, wanted: Coordinates) -> Coordinates | None:
        """The point wanted, with any coordinate that is out of range moved to a closed end."""

        def choose(x: Symbol, span: Range, before: Coordinates) -> Any:
            number = wanted.get(x, fmpq(1))
            if span.allows(number):
                return number
            above = isinstance(number, fmpq) and span.high is not None and number >= span.high
            return (
                span.ends[-1 if above else 0]
                if span.ends and span.allows(span.ends[-1 if above else 0])
                else None
            )

        return self.build(choose)

    def round_points(self) -> Iterator[Coordinates]:
        """The simplest first."""

        def extend(before: Coordinates, spare: int) -> Iterator[Coordinates]:
            place = len(before)
            if place == len(self.stages):
                yield from [before] if spare == 0 else []
                return
            options = list(enumerate(self.range(place, before).round_values()))
            for rank, x in options[spare if place == len(self.stages) - 1 else 0 : spare + 1]:
                yield from extend({**before, self.stages[place][0]: x}, spare - rank)

        for spare in range(30 if len(self.stages) < 4 else 7 if len(self.stages) < 8 else 4):
            yield from extend({}, spare)


def _solutions(term: Expr, x: Symbol) -> list[Expr]:
    """The zeros of a term that is linear or quadratic in `x`."""
    c = coefficients(term, x)
    if len(c) not in (2, 3) or any(x in leaves(part) for part in c):
        return []
    if len(c) == 2:
        return [-c[0] / c[1]]
    return [(side * Root(c[1] ** 2 - 4 * c[0] * c[2], Integer(2)) - c[1]) / (2 * c[2]) for side in (1, -1)]


def _fraction(number: Any) -> fmpq | None:
    if isinstance(number, arb):
        return number.mid().fmpq() if abs(number.mid().man_exp()[1]) < 5000 else None
    return number if isinstance(number, fmpq) else None


def _exact_value(term: Expr, before: Coordinates) -> list[Any]:
    number = value(term, before, 128)
    if number is None or isinstance(number, fmpq) or _fraction(number) is None:
        return [number] if isinstance(number, fmpq) else []
    exact = {x: rational(n) if isinstance(n, fmpq) else n for x, n in before.items()}
    modest = all(not n.is_Rational or abs(n.p) + n.q < 10**6 for n in exact.values())
    return [plain(term).xreplace(exact)] if modest else []


def spaces(problem: Problem) -> list[Space]:
    """Smallest first. Every variable in a limit or an index of a sum over elements gets a small value."""
    ground = problem.readings()[0]
    everything = sp.Tuple(*problem.claim, *problem.defined, *ground)
    found: list[Space] = []
    pending: list[tuple[int, dict[Basic, Expr]]] = [(0, {})]
    for _ in range(40 * _MOST_SPACES):
        if not pending or len(found) == _MOST_SPACES:
            break
        cost, fixed = pending.pop(min(range(len(pending)), key=lambda i: pending[i][0]))
        try:
            free = unknowns(everything, fixed)
            for law in problem.readings()[1]:
                for at in instances_of(law, {**free, **fixed}):
                    unknowns(law.condition, {**fixed, **at}, free)
            space = Space(problem, fixed, list(free))
            found += [space] if space.context != EMPTY else []
        except Missing as missing:
            x = missing.variable
            options = ({**fixed, x: Integer(n)} for n in _SIZES)
            simple = [c for c in (*ground, *flag_conditions(x)) if not c.has(sp.Sum, sp.Product)]
            fitting = (o for o in options if not any(truth(c, o, 64) is False for c in simple))
            pending += [(cost + rank, option) for rank, option in enumerate(islice(fitting, 4))]
        except (Unknown, Rejected):
            continue
    return found
