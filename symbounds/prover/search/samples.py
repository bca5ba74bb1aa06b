"""Seeded points of a context, at which the search looks before it leaps. They guide, and never prove."""

from __future__ import annotations

import math
import operator
import random
from functools import lru_cache, partial, reduce

from flint import arb, ctx, fmpq
from sympy import Expr, Symbol

from symbounds.prover.kernel.base import ANY, EQ, GE, GT, LT, cached
from symbounds.prover.kernel.facts import bounds, project
from symbounds.prover.kernel.goals import Context, Goal, linear
from symbounds.prover.kernel.terms import BySign, Pi, Sealed, leaves, symbols

_PRECISION = 160
_WANTED, _ROUNDS = 48, 4

Column = list[arb]


def _sign(x: arb) -> int:
    """A ball around 0 counts as 0, and `nan` as no sign at all."""
    return GT if x > 0 else LT if x < 0 else EQ if x.is_finite() else 0


class Cloud:
    """The values of terms at some points."""

    def __init__(self, columns: dict[Expr, Column], count: int) -> None:
        self.columns, self.count = columns, count

    def values(self, term: Expr) -> Column:
        with ctx.workprec(_PRECISION):
            return self._values(term)

    def _values(self, term: Expr) -> Column:
        if term not in self.columns:
            self.columns[term] = self._compute(term)
        return self.columns[term]

    def _compute(self, term: Expr) -> Column:
        if term.is_Rational or isinstance(term, Pi):
            return [arb(fmpq(term.p, term.q)) if term.is_Rational else arb.pi()] * self.count
        if term.is_Add or term.is_Mul:
            join = operator.add if term.is_Add else operator.mul
            return reduce(lambda a, b: list(map(join, a, b)), map(self._values, term.args))
        if term.is_Pow:
            n = int(term.exp)
            return [x * x if n == 2 else x**n for x in self._values(term.base)]
        if isinstance(term, Sealed | Symbol):
            return [arb.nan()] * self.count
        if isinstance(term, BySign):
            rows = zip(*map(self._values, term.args), strict=True)
            return [{LT: a, EQ: b, GT: c, 0: u}[_sign(u)] for u, a, b, c in rows]
        return list(map(term.at, self._values(term.argument)))

    def signs(self, term: Expr) -> list[int]:
        return list(map(_sign, self.values(term)))

    def seen(self, term: Expr) -> int:
        """The signs that the term certainly takes."""
        found = 0
        for x in self.values(term):
            found |= GT if x > 0 else LT if x < 0 else EQ if x == 0 else 0
        return found

    def vanishes(self, term: Expr) -> bool:
        """Whether it seems to be 0 at some point."""
        return any(x.contains(0) and x.rad() < 1e-30 for x in self.values(term))


def cloud(goal: Goal) -> Cloud:
    return _cloud(goal.context, tuple(symbols(goal.term, *(fact.term for fact in goal.context.facts))))


def seems_false(goal: Goal) -> bool:
    return bool(cloud(goal).seen(goal.term) & ANY & ~goal.signs)


@lru_cache(maxsize=256)
def _cloud(context: Context, variables: tuple[Symbol, ...]) -> Cloud:
    chance, count = random.Random(0), 0
    columns: dict[Expr, Column] = {x: [] for x in variables}
    with ctx.workprec(_PRECISION):
        for _ in range(_ROUNDS if variables else 1):
            batch = Cloud({}, _WANTED if variables else 1)
            for x, stage in stages(context, variables):
                batch.columns[x] = _draw(x, stage, batch, chance)
            checks = [[bool(s & signs) for s in batch.signs(term)] for term, signs in context.facts]
            kept = [i for i in range(batch.count) if all(check[i] for check in checks)]
            for x in variables:
                columns[x] += [batch.columns[x][i] for i in kept]
            count += len(kept)
            if count > _WANTED // 2:
                break
    return Cloud(columns, count)


@cached
def stages(context: Context, variables: tuple[Symbol, ...]) -> list[tuple[Symbol, Context]]:
    """An order in which to choose values, with what is known of each variable and those before it."""
    found, left = [], list(variables)
    while left:  # the variable that its facts bound most plainly is chosen last
        x = min(reversed(left), key=partial(_awkwardness, context))
        found.append((x, context))
        left.remove(x)
        context = project(context, x) if left else context
    return found[::-1]


def _awkwardness(context: Context, x: Symbol) -> tuple[int, bool]:
    facts = [fact for fact in context.facts if x in leaves(fact.term)]
    solved = any(signs == EQ and linear(term, x) for term, signs in facts)
    return -1 if solved else len(facts) - len(list(bounds(context, x))), x in context.whole


def _draw(x: Symbol, context: Context, batch: Cloud, chance: random.Random) -> Column:
    for term, signs in context.facts:
        if signs == EQ and (line := linear(term, x)):
            return batch.values(-line[1] / line[0])
    ends = [(side, batch.values(value), fact.signs == GE) for side, value, fact in bounds(context, x)]
    column = []
    for i in range(batch.count):
        low = max(
            ((v[i], closed) for side, v, closed in ends if side > 0), key=lambda e: e[0].mid(), default=None
        )
        high = min(
            ((v[i], closed) for side, v, closed in ends if side < 0), key=lambda e: e[0].mid(), default=None
        )
        value = _between(low, high, chance)
        if x in context.whole and value.is_finite():
            above = value.mid().ceil()
            value = (
                value.mid().floor()
                if chance.random() < 0.5 and not (low and value.floor() < low[0])
                else above
            )
        column.append(value)
    return column


def _between(low: tuple[arb, bool] | None, high: tuple[arb, bool] | None, chance: random.Random) -> arb:
    kind, ends = chance.random(), [end for end in (low, high) if end]
    if ends and kind < 0.08 and (end := chance.choice(ends))[1]:
        return end[0]
    if low and high:
        share = arb(chance.random() if kind > 0.45 else 10 ** -chance.uniform(0.7, 2.5 if kind > 0.2 else 7))
        return low[0] + (high[0] - low[0]) * (share if chance.random() < 0.5 else 1 - share)
    step = arb(math.exp(chance.gauss(0, 1.2 if kind > 0.35 else 5)))
    return low[0] + step if low else high[0] - step if high else step * chance.choice((1, -1))
