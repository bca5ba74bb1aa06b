"""The exact points at which a counterexample is sought: one space for each small size of the sums."""

from __future__ import annotations

import random
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

from flint import arb, fmpq
from sympy import Basic, Expr, Integer, Symbol

from symbounds.convert.inert import inert
from symbounds.numeric.balls.evaluate import rational, value
from symbounds.numeric.balls.functions import compare
from symbounds.prover.display import plain
from symbounds.prover.kernel.base import EQ, GE, Fact, Rejected
from symbounds.prover.kernel.facts import EMPTY, assume, bounds, substituted
from symbounds.prover.kernel.goals import Context
from symbounds.prover.kernel.normal import normal
from symbounds.prover.kernel.problem import context_of
from symbounds.prover.kernel.ring import coefficients
from symbounds.prover.kernel.signs import glance, instances
from symbounds.prover.kernel.terms import Root, leaves, put, stand_in
from symbounds.prover.kernel.translate import Translator
from symbounds.prover.refute.unknowns import Missing, unknowns
from symbounds.prover.refute.witness import meaning, name_of
from symbounds.prover.search.samples import stages
from symbounds.statements.reals import Unsettled
from symbounds.statements.statement import Statement, flag_conditions
from symbounds.statements.terms import Binder, Call, Term, Variable, free_in, has, walk
from symbounds.statements.text import show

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
    def __init__(self, statement: Statement, fixed: dict[Term, Any], free: list[Term]) -> None:
        self.fixed = fixed
        translator, context = Translator(), context_of(statement)
        atoms = {x: normal(translator.term(x), Context()) for x in (*fixed, *free)}
        self.original = {
            atoms[x] if isinstance(x, Variable) else stand_in(place, show(x)): x
            for place, x in enumerate(free)
            if x not in fixed
        }
        self._symbols = {atoms[x]: rational(n) for x, n in fixed.items() if isinstance(x, Variable)}
        self._others = {atoms[x]: rational(n) for x, n in fixed.items() if not isinstance(x, Variable)}
        self._others |= {atoms[x]: s for s, x in self.original.items() if not isinstance(x, Variable)}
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
        limits = (
            x
            for part, _ in walk(*statement.claim, *statement.assumptions)
            if isinstance(part, Binder)
            for x in part.limits
        )
        self.short = {atoms[x] for x in free_in(*limits) if x in atoms}

    def term(self, term: Expr) -> Expr:
        """A term of the problem, in this space's variables."""
        term = put(term, self._symbols)
        for _ in range(2 if self._others else 0):  # an element may be the limit of a sum
            term = put(normal(term, Context()), self._others)
        return term

    def model(self, coordinates: Coordinates) -> dict[Term, Any]:
        given = {self.original[x]: n if isinstance(n, fmpq) else inert(n) for x, n in coordinates.items()}
        return self.fixed | given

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


def spaces(statement: Statement, most: int = _MOST_SPACES) -> Iterator[Space]:
    """Smallest first. Every variable in a limit or an index of a sum over elements gets a small value."""
    simple = [event for event in statement.assumptions if not has([event], Binder)]
    count = 0
    pending: list[tuple[int, dict[Term, Any]]] = [(0, {})]
    for _ in range(40 * _MOST_SPACES):
        if not pending or count == most:
            break
        cost, fixed = pending.pop(min(range(len(pending)), key=lambda i: pending[i][0]))
        try:
            space = Space(statement, fixed, unknowns(statement, fixed))
        except Missing as missing:
            x = missing.variable
            tests = Call("and", (*simple, *flag_conditions(name_of(x).flags, x)))
            options = ({**fixed, x: fmpq(n)} for n in _SIZES)
            fitting = (option for option in options if meaning(option, 64).truth(tests) is not False)
            pending += [(cost + rank, option) for rank, option in enumerate(islice(fitting, 4))]
        except (Unsettled, Rejected):
            continue
        else:
            if space.context != EMPTY:
                count += 1
                yield space
