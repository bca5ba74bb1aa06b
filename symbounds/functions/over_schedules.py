"""Averages over the random schedule of active users."""

from __future__ import annotations

from functools import lru_cache
from itertools import combinations, product
from math import prod
from typing import Any

from sympy import Add, Dummy, Expr, Integer, Mul, Product, S, Sum, Symbol, binomial, ff

from symbounds.algebra.special import Evaluate
from symbounds.algebra.substitute import substitute
from symbounds.errors import UnsupportedError
from symbounds.functions.active import Active
from symbounds.functions.evalf import Evaluable
from symbounds.results import Estimate

# More schedules than the first are not written out, and more than the second are sampled.
_MOST_WRITTEN, MOST_SCHEDULES = 64, 2048
_SAMPLED = 200_000

Draw = tuple[Expr, dict[Active, int]]


class OverSchedules(Evaluable):
    """`OverSchedules(value, K, K_a)` is the mean of `value` when each round draws `K_a` of `K` users.

    It is written out once the rounds and users that it mentions are concrete, if the schedules are few.
    """

    nargs = 3
    is_extended_real = True
    continuous_in = (0,)

    @classmethod
    def eval(cls, value: Expr, users: Expr, active: Expr) -> Expr | None:
        if not value.has(Active):
            return value
        found = _schedules(value, users, active)
        return _listed(*found) if found and len(found[1]) <= _MOST_WRITTEN else None

    @property
    def is_sampled(self) -> bool:  # type: ignore[override]
        return _schedules(*self.args) is None

    @property
    def is_number(self) -> bool:
        return not self.free_symbols and not self.is_sampled

    def doit(self, **hints: Any) -> Expr:
        found = _schedules(*self.args)
        return _listed(*found) if found else self

    def _ball(self, evaluate: Evaluate, precision: int) -> Any:
        if (found := _schedules(*self.args)) is None:
            return evaluate(S.NaN)
        return sum(evaluate(chance) * evaluate(found[0], draw) for chance, draw in found[1])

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
            exact = exact.replace(lambda x: isinstance(x, OverSchedules), lambda x: x.doit())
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


@lru_cache(maxsize=64)
def _schedules(value: Expr, users: Expr, active: Expr) -> tuple[Expr, list[Draw]] | None:
    """The value written out, and each schedule with its chance; `None` if they cannot be listed."""
    value, rounds = _written_out(value, users, active)
    if rounds is None or prod(_count(len(row), users, active) for row in rounds) > MOST_SCHEDULES:
        return None
    draws: list[Draw] = [(S.One, {})]
    for row in rounds:
        draws = [(p * q, a | b) for (p, a), (q, b) in product(draws, _draws(row, users, active))]
    needed = [x for x in Mul.make_args(value) if isinstance(x, Active)]
    return value, [draw for draw in draws if all(draw[1][x] for x in needed)]


def _listed(value: Expr, draws: list[Draw]) -> Expr:
    return Add(*(chance * substitute(value, {x: S(on) for x, on in draw.items()}) for chance, draw in draws))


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


def _draws(row: list[Active], users: Expr, active: Expr) -> list[Draw]:
    return [
        (chance, {x: int(x in chosen) for x in row})
        for j, chance in _chances(len(row), users, active).items()
        for chosen in combinations(row, j)
    ]
