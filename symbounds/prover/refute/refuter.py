"""The search for a counterexample: round points, then far and near ones, then descent on the gap."""

from __future__ import annotations

import math
import random
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import islice
from typing import Any, NamedTuple

from flint import arb, ctx, fmpq
from sympy import Expr

from symbounds.errors import LimitError
from symbounds.numeric.balls.evaluate import rational
from symbounds.numeric.balls.functions import compare
from symbounds.prover.display import plain
from symbounds.prover.kernel import signs, solver
from symbounds.prover.kernel.base import ANY, EQ, GE, GT, LT, Fact, Rejected
from symbounds.prover.kernel.derivative import derivative
from symbounds.prover.kernel.goals import Context, Goal
from symbounds.prover.kernel.normal import normal
from symbounds.prover.kernel.problem import goals_of
from symbounds.prover.kernel.terms import Root, put, size
from symbounds.prover.kernel.translate import SIGNS
from symbounds.prover.refute.spaces import Coordinates, Space, spaces
from symbounds.prover.refute.witness import failing, meaning
from symbounds.prover.search.budget import Budget
from symbounds.prover.search.moves.calculus import zeros
from symbounds.statements.meaning import Meaning, Model
from symbounds.statements.reals import Unsettled
from symbounds.statements.statement import Statement
from symbounds.statements.terms import Binder, Term, free_in, walk

# For each effort: the round points, wild points and descents to try.
_EFFORTS = ((12, 0, 0), (120, 150, 2), (500, 800, 8), (500, 4000, 30))
EFFORTS = len(_EFFORTS)
_DESCENT_STEPS = 250


class Witness(NamedTuple):
    model: Model
    relation: Term


class _TurnOver(Exception):
    """This turn is over."""


class _Found(Exception):
    def __init__(self, space: Space, coordinates: Coordinates) -> None:
        self.space, self.coordinates = space, coordinates


class Refuter:
    """`lenient` is as for `witness.admits`. By default it is so if the claim sums over a sequence."""

    def __init__(self, statement: Statement, budget: Budget, lenient: bool | None = None) -> None:
        self.statement, self.budget, self.chance = statement, budget, random.Random(1)
        sums = (x for x, _ in walk(*statement.claim) if isinstance(x, Binder))
        self.lenient = any(x.kind == "sequence" for x in free_in(*sums)) if lenient is None else lenient
        self._unmade, self._turn = spaces(statement), math.inf
        self._made: list[tuple[Space, Iterator[Coordinates]]] = []
        self._relations = [relation for relation in statement.claim if relation.op in SIGNS]
        self._ground = [event for event in statement.assumptions if not isinstance(event, Binder)]
        self._work = sum(1 + len(x.parts) for x, _ in walk(*statement.claim, *statement.assumptions)) / 600

    def find(self, effort: int, work: float = math.inf) -> Witness | None:
        """A certified counterexample, if this effort finds one with so much work."""
        self._turn = work
        try:
            for share, (space, rounds) in enumerate(self._spaces()):
                self._search(space, rounds, effort, 1 + share * (1 + effort) // 2)
        except _TurnOver:
            return None
        except _Found as found:
            model = found.space.model(self._rounded(found.space, found.coordinates))
            relation = failing(self.statement, model, self.lenient)
            return None if relation is None else Witness(model, relation)
        return None

    def _spaces(self) -> Iterator[tuple[Space, Iterator[Coordinates]]]:
        """Each with its untried round points. One is dear to make, and the first is often enough."""
        yield from self._made
        for space in self._unmade:
            self._made.append((space, space.round_points()))
            yield self._made[-1]

    def _spend(self, work: float) -> None:
        self.budget.spend(work)
        self._turn -= work
        if self._turn < 0:
            raise _TurnOver

    def _search(self, space: Space, rounds: Iterator[Coordinates], effort: int, thinning: int) -> None:
        round_count, wild_count, descents = (n // thinning for n in _EFFORTS[effort])
        tried = [(self._margins(space, c, patient=True), c) for c in islice(rounds, max(2, round_count))]
        if not space.stages or not effort:
            return
        if effort <= 2 and thinning < 4:
            with suppress(Rejected):
                for coordinates in self._suggested(space, effort):
                    self._margins(space, coordinates, patient=True)
        wild = (space.wild(self.chance) for _ in range(wild_count))
        tried += [(self._margins(space, c), c) for c in wild if c]
        scored = [(m, c) for m, c in tried if m and all(isinstance(x, fmpq) for x in c.values())]
        for place in range(descents if scored else 0):
            measure = place % 2
            # A tight point scores best but often leads nowhere, so ordinary points get a turn too.
            pool = (
                scored if place % 4 == 2 else [(m, c) for m, c in scored if m[0] > 1e-9 and _height(c) < 40]
            )
            pool = sorted(pool or scored, key=lambda pair: pair[0][measure])
            self._descend(
                space, pool[int(len(pool) * self.chance.random() ** 3) if place > 2 else 0][1], measure
            )

    def _margins(
        self, space: Space, coordinates: Coordinates | None, patient: bool = False
    ) -> tuple[Any, Any] | None:
        """How nearly the claim fails, relatively and absolutely. Raises `_Found` where it certainly does."""
        self._spend(self._work)
        if coordinates is None:
            return None
        with suppress(LimitError):
            return self._measure(space, coordinates, patient)
        return None

    def _measure(self, space: Space, coordinates: Coordinates, patient: bool) -> tuple[Any, Any] | None:
        model, bits = space.model(coordinates), 96 + 5 * _height(coordinates)
        if any(meaning(model, bits).truth(event) is False for event in self._ground):
            return None
        found, suspect = [], len(self._relations) < len(self.statement.claim)
        for relation in self._relations:
            allowed = SIGNS[relation.op]
            parts = [
                *relation.args,
                *(t for side in relation.args for t in (side.args if side.op == "add" else [side])),
            ]
            for precision in (bits, 8 * bits)[: 1 + (patient or allowed != EQ)]:
                with ctx.workprec(precision):
                    numbers = _values(meaning(model, precision, exact=patient), parts)
                    order = None if numbers is None else compare(numbers[0], numbers[1])
                    if numbers is not None and order is not None:
                        found += (
                            []
                            if any(isinstance(n, float) for n in numbers)
                            else [_closeness(numbers, allowed)]
                        )
                        suspect |= not allowed & (EQ, GT, LT)[order]
                        break
            else:
                suspect |= patient and numbers is not None and (not allowed & EQ or _height(coordinates) > 6)
        if suspect and failing(self.statement, model, self.lenient) is not None:
            raise _Found(space, coordinates)
        return None if suspect or not found else min(found, key=lambda pair: pair[0])

    def _descend(self, space: Space, start: Coordinates, measure: int) -> None:
        best, score = start, self._margins(space, start)
        steps = {x: fmpq(1, 8) * _leading_power(number) for x, number in start.items()}
        used = 0
        while score and used < _DESCENT_STEPS:
            for x in self.chance.sample(list(steps), len(steps)):
                step = fmpq(max(1, steps[x].floor())) if x in space.context.whole else steps[x]
                for moved in (best[x] + step, best[x] - step):
                    used += 1
                    tried = space.near({**best, x: moved})
                    usable = tried and tried != best and all(isinstance(n, fmpq) for n in tried.values())
                    new = self._margins(space, tried) if usable else None
                    if tried and new and new[measure] < score[measure]:
                        best, score, steps[x] = tried, new, step * 4
                        break
                else:
                    steps[x] /= 4
        for bound in (12, 100, 10**4):  # a tie is at a simple fraction, if anywhere
            self._margins(space, space.near({x: _simple(n, bound) for x, n in best.items()}), patient=True)

    def _suggested(self, space: Space, effort: int) -> Iterator[Coordinates | None]:
        """Points that algebra suggests: a model of z3's, and zeros of the gap and of its derivatives."""
        for wanted in goals_of(self.statement)[-len(self.statement.claim) :]:
            term = normal(space.term(wanted.term), space.context)
            self._spend(3 + size(term) / 50)
            for denied in (ANY & ~wanted.signs & ~EQ, EQ & ~wanted.signs):
                clauses, whole = signs.problem(Fact(term, denied), space.context, signs.INTEGERS)
                model = solver.model(clauses, whole, 30_000 * effort**3) if denied else None
                if model:
                    model |= {g.argument: n ** g.args[1] for g, n in model.items() if isinstance(g, Root)}
                    yield space.near({x: fmpq(n.p, n.q) for x, n in model.items() if x in space.original})
            if effort > 1 and wanted.signs & EQ:
                continue
            goal = Goal(space.context, term, GE)
            for x in list(space.original)[:6]:
                with suppress(Rejected):
                    for root in [*zeros(derivative(term, x), x, goal), *zeros(term, x, goal)][:4]:
                        for base in islice(space.round_points(), 6):
                            yield space.near({**base, x: self._at(root, base)})

    def _at(self, term: Expr, coordinates: Coordinates) -> Any:
        exact = {x: rational(n) for x, n in coordinates.items() if isinstance(n, fmpq)}
        try:
            number = plain(normal(put(term, exact), Context()))
        except TypeError:  # SymPy cannot build what is undefined there.
            raise Rejected("it has no value at this point") from None
        if number.free_symbols:
            raise Rejected("it depends on a coordinate that is not a fraction")
        return fmpq(number.p, number.q) if number.is_Rational else number

    def _rounded(self, space: Space, coordinates: Coordinates) -> Coordinates:
        """A counterexample with simpler numbers, where one is near."""
        for place, (x, _, _) in enumerate(space.stages):
            number = coordinates[x]
            if isinstance(number, fmpq) and number.height_bits() <= 2:
                continue
            before = dict(islice(coordinates.items(), place))
            options = [n for n in space.range(place, before).round_values()[:10] if isinstance(n, fmpq)]
            for option in options + (_simpler(number) if isinstance(number, fmpq) else []):
                simpler = not isinstance(number, fmpq) or option.height_bits() < number.height_bits()
                tried = space.near({**coordinates, x: option}) if simpler else None
                if tried and _height(tried) <= _height(coordinates) and self._fails(space, tried):
                    coordinates = tried
                    break
        return coordinates

    def _fails(self, space: Space, coordinates: Coordinates) -> bool:
        with suppress(LimitError):
            try:
                self._measure(space, coordinates, patient=True)
            except _Found:
                return True
        return False


def _values(at: Meaning, terms: list[Term]) -> list[Any] | None:
    with suppress(Unsettled):
        return at.values(*terms)
    return None


def _closeness(numbers: list[Any], allowed: int) -> tuple[Any, Any]:
    gap = arb(numbers[0] - numbers[1])
    gap = abs(gap) if allowed & LT and allowed & GT else -gap if allowed & LT else gap
    scale = sum((abs(arb(n)) for n in numbers[2:]), arb(0))
    return (gap / scale).mid() if scale > 0 else arb(0), gap.mid()


def _height(coordinates: Coordinates) -> int:
    return max((n.height_bits() if isinstance(n, fmpq) else 8 for n in coordinates.values()), default=0)


def _leading_power(x: fmpq) -> fmpq:
    return fmpq(2) ** (x.p.bit_length() - x.q.bit_length()) if x else fmpq(1)


def _simple(x: fmpq, bound: int) -> fmpq:
    near = Fraction(int(x.p), int(x.q)).limit_denominator(bound)
    return fmpq(near.numerator, near.denominator)


def _simpler(x: fmpq) -> list[fmpq]:
    """Numbers near `x`, or of a more modest size, with few digits."""
    if not x:
        return []
    order = math.floor(math.log10(abs(int(x.p))) - math.log10(int(x.q)))
    orders = sorted(
        {*range(0, order, 1 if order > 0 else -1), order}
        if abs(order) < 16
        else {order * k // 16 for k in range(17)},
        key=abs,
    )
    found = [fmpq(10) ** k * (1 if x > 0 else -1) for k in orders]
    for digits in (*range(12), 16, 24, 48):
        unit = fmpq(10) ** (order - digits)
        found += [unit * (x / unit).floor(), unit * (x / unit).ceil()]
    return found
