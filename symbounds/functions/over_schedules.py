"""Averages over the random schedule of active users."""

from __future__ import annotations

from itertools import combinations, product
from math import prod
from typing import Any

from sympy import Add, Dummy, Expr, Integer, Product, S, Sum, Symbol, binomial, ff

from symbounds.algebra.special import Evaluate, Special
from symbounds.algebra.substitute import substitute
from symbounds.errors import UnsupportedError
from symbounds.functions.active import Active
from symbounds.results import Estimate

# More schedules than this are sampled, not listed.
MOST_SCHEDULES = 2048
_SAMPLED = 200_000


class OverSchedules(Special):
    """`OverSchedules(value, K, K_a)` is the mean of `value` when each round draws `K_a` of `K` users.

    It is worked out as soon as the rounds and users that it mentions are concrete.
    """

    nargs = 3
    is_sampled = True
    is_extended_real = True
    is_number = False

    @classmethod
    def eval(cls, value: Expr, users: Expr, active: Expr) -> Expr | None:
        if not value.has(Active):
            return value
        value, rounds = _written_out(value, users, active)
        if rounds is None or prod(_count(len(row), users, active) for row in rounds) > MOST_SCHEDULES:
            return None
        terms = []
        for draw in product(*(_draws(row, users, active) for row in rounds)):
            chance = prod(chance for chance, _ in draw)
            terms.append(chance * substitute(value, {x: v for _, row in draw for x, v in row.items()}))
        return Add(*terms)

    def _estimate(self, seed: int) -> Estimate:
        import numpy as np

        from symbounds.numeric.evaluator import lambdify

        value, rounds = _written_out(*self.args)
        if rounds is None or value.free_symbols:
            raise UnsupportedError(
                "An average over schedules is sampled only for at most 300 rounds and users."
            )
        generator, columns = np.random.default_rng(seed), {}
        runs = _SAMPLED // max(1, sum(map(len, rounds)) // 20)
        for row in rounds:
            places = np.full(runs, float(self.args[2]))
            for drawn, indicator in enumerate(row):
                columns[indicator] = 1.0 * (generator.random(runs) * float(self.args[1] - drawn) < places)
                places -= columns[indicator]
        names = {indicator: Dummy(nonnegative=True) for indicator in columns}
        values = lambdify(list(names.values()), value.xreplace(names))(*columns.values())
        return Estimate.of_mean(values)

    def _array(self, evaluate: Evaluate) -> Any:
        import numpy as np

        sizes = sorted(_structure(self), key=str)
        grid = np.stack(np.broadcast_arrays(*map(evaluate, sizes), 0.0), axis=-1)
        result: Any = 0.0
        for point in np.unique(grid.reshape(-1, grid.shape[-1]), axis=0):
            exact = substitute(self, {size: Integer(int(x)) for size, x in zip(sizes, point, strict=False)})
            if exact.has(OverSchedules):
                raise UnsupportedError(
                    f"There are over {MOST_SCHEDULES} schedules: use .subs() and .estimate()."
                )
            result = np.where((grid == point).all(axis=-1), evaluate(exact), result)
        return result

    def _sympystr(self, printer: Any) -> str:
        return f"E_schedule[{printer._print(self.args[0])}]"

    def _typeset(self, printer: Any) -> str:
        return rf"\mathbb{{E}}_{{\mathcal{{I}}}}\left[{printer._print(self.args[0])}\right]"


def _structure(average: OverSchedules) -> set[Symbol]:
    """The symbols that decide which schedules there are."""
    value, *counts = average.args
    limits = [
        end for x in value.atoms(Sum, Product) if x.has(Active) for limit in x.limits for end in limit[1:]
    ]
    places = [place for x in value.atoms(Active) for place in x.args]
    return {s for x in (*counts, *limits, *places) for s in x.free_symbols} & average.free_symbols


def _written_out(value: Expr, users: Expr, active: Expr) -> tuple[Expr, list[list[Active]] | None]:
    """The value with its sums expanded, and its indicators by round if all are concrete."""
    value = substitute(value, {})
    rounds: dict[Expr, list[Active]] = {}
    for indicator in sorted(value.atoms(Active), key=str):
        rounds.setdefault(indicator.args[0], []).append(indicator)
    unfinished = any(a.has(*x.variables) for x in value.atoms(Sum, Product) for a in x.function.atoms(Active))
    apart = len(rounds) == 1 or all(t.is_Integer for t in rounds)
    named = all(len(row) == 1 or all(x.args[1].is_Integer for x in row) for row in rounds.values())
    counted = (users.is_Integer and active.is_Integer) or all(len(row) == 1 for row in rounds.values())
    return value, list(rounds.values()) if apart and named and counted and not unfinished else None


def _chances(size: int, users: Expr, active: Expr) -> dict[int, Expr]:
    """For each number of active users among `size` named ones, the chance of any one such set."""
    chances = {j: ff(active, j) * ff(users - active, size - j) / ff(users, size) for j in range(size + 1)}
    return {j: chance for j, chance in chances.items() if chance != 0}


def _count(size: int, users: Expr, active: Expr) -> int:
    return int(sum(binomial(size, j) for j in _chances(size, users, active)))


def _draws(row: list[Active], users: Expr, active: Expr) -> list[tuple[Expr, dict[Active, Expr]]]:
    return [
        (chance, {x: S.One if x in chosen else S.Zero for x in row})
        for j, chance in _chances(len(row), users, active).items()
        for chosen in combinations(row, j)
    ]
