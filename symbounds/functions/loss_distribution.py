"""Epsilon and delta from `dp-accounting`'s privacy loss distribution.

Each function's value is by definition the double that this module finds. It is on the safe side because the
library's grid is pessimistic and `_allowance` is set aside for rounding, which is an estimate and no proof.
"""

from __future__ import annotations

import math
from functools import lru_cache, reduce
from typing import Any

from symbounds.algebra.special import Evaluate
from symbounds.errors import LimitError, UnsupportedError
from symbounds.functions.evalf import Evaluable

GAUSSIAN, LAPLACE, APPROXIMATE = range(3)
MOST_RUNS, LARGEST_LOSS = 10**8, 500
_NAMES = ("gaussian", "laplace", "approximate")

# The kind; mu or epsilon; the sampling rate, or delta for `APPROXIMATE`; the number of runs.
Rows = tuple[tuple[float, ...], ...]


def library() -> Any:
    try:
        from dp_accounting.pld import privacy_loss_distribution
    except ImportError as error:
        raise UnsupportedError(
            'method="pld" needs dp-accounting, the extra "accounting": pip install "symbounds[accounting]".'
        ) from error
    return privacy_loss_distribution


class _FromDistribution(Evaluable):
    """`f(x, *rows)`, with the rows laid end to end."""

    is_extended_nonnegative = True
    symbol: str

    @staticmethod
    def _read(x: float, rows: Rows) -> float:
        raise NotImplementedError

    def _ball(self, evaluate: Evaluate, precision: int) -> Any:
        from flint import arb

        x, *rest = (float(evaluate(part)) for part in self.args)
        if not all(0 <= value < math.inf for value in (x, *rest)):
            return arb.nan()
        return arb(self._read(x, tuple(tuple(rest[k : k + 4]) for k in range(0, len(rest), 4))))

    def _shown(self, printer: Any, row: str) -> str:
        x, *rest = map(printer._print, self.args)
        rows = (row.format(_NAMES[int(rest[k])], *rest[k + 1 : k + 4]) for k in range(0, len(rest), 4))
        return f"{x}; {', '.join(rows)}"

    def _sympystr(self, printer: Any) -> str:
        return f"{type(self).__name__}({self._shown(printer, '{3} times {0}({1}, {2})')})"

    def _typeset(self, printer: Any) -> str:
        shown = self._shown(printer, r"\operatorname{{{0}}}\left({1}, {2}\right)^{{\otimes {3}}}")
        return rf"{self.symbol}_{{\mathrm{{PLD}}}}\left({shown}\right)"


class pld_epsilon(_FromDistribution):
    """An epsilon for that delta, or `oo`."""

    symbol = r"\varepsilon"

    @staticmethod
    @lru_cache(maxsize=512)
    def _read(x: float, rows: Rows) -> float:
        if x < 10 * _allowance(rows):
            raise LimitError(
                f'Rounding would swamp delta = {x:g}: here method="pld" needs at least '
                f"{10 * _allowance(rows):.2g}. Leave out the method."
            )
        losses, target = _distribution(rows), x - _allowance(rows)
        epsilon, step = float(losses.get_epsilon_for_delta(target)), 1e-12
        # The library's inverse loses its digits where exp(-loss) underflows, and its delta does not.
        while epsilon < math.inf and losses.get_delta_for_epsilon(epsilon) > target:
            epsilon, step = epsilon + step * max(1, epsilon), 4 * step
        if math.isnan(epsilon):
            raise LimitError('The privacy loss is too large for method="pld". Leave out the method.')
        return epsilon


class pld_delta(_FromDistribution):
    """A delta for that epsilon."""

    symbol = r"\delta"

    @staticmethod
    @lru_cache(maxsize=512)
    def _read(x: float, rows: Rows) -> float:
        return min(1.0, max(float(_distribution(rows).get_delta_for_epsilon(x)), 0.0) + _allowance(rows))


def _allowance(rows: Rows) -> float:
    """Composition raises a Fourier transform to the number of runs, which multiplies its error by that."""
    return 1e-15 * (100 + sum(count for *_, count in rows))


@lru_cache(maxsize=2)
def _distribution(rows: Rows) -> Any:
    interval = _interval(rows)
    parts = (_one(interval, *row[:3]) if row[3] == 1 else _many(interval, *row) for row in rows)
    return reduce(lambda a, b: a.compose(b), parts)


def _many(interval: float, kind: float, size: float, other: float, count: float) -> Any:
    return _one(interval, kind, size, other).self_compose(math.ceil(count))


def _interval(rows: Rows) -> float:
    """The library's usual grid, made coarser if it would pass some millions of points."""
    widest, variance, drift = 0.0, 0.0, 0.0
    for kind, size, other, count in rows:
        span = size**2 + 20 * size if kind == GAUSSIAN else 2 * size
        if span > 2 * LARGEST_LOSS or count > MOST_RUNS:
            raise LimitError(
                f'method="pld" takes up to {MOST_RUNS:,} runs, each with a loss of up to {LARGEST_LOSS}. '
                "Leave out the method."
            )
        q = 1 if kind == APPROXIMATE else other
        spread = count * min(size**2 + (1 - q) * size**4 / 4, q**2 * math.expm1(min(size**2, 700)))
        widest, variance, drift = max(widest, span), variance + spread, drift + spread / max(span, 1e-4)
    return max(1e-4, widest / 4e5, (20 * math.sqrt(variance) + drift) / 2e6)


def _one(interval: float, kind: float, size: float, other: float) -> Any:
    pld = library()
    if kind != APPROXIMATE:
        make = pld.from_gaussian_mechanism if kind == GAUSSIAN else pld.from_laplace_mechanism
        return make(
            1 / size, pessimistic_estimate=True, value_discretization_interval=interval, sampling_prob=other
        )
    # Randomized response. Rounding a loss up would add an error at every run; splitting it between its two
    # grid points, with its mass kept under both neighbours, is as safe and does not.
    failure, masses = min(other, 1 - 1e-16), dict[int, float]()
    for loss in (size, -size):
        mass, below = (1 - failure) / (1 + math.exp(-loss)), math.floor(loss / interval)
        up = min(1.0, max(0.0, math.expm1(below * interval - loss) / math.expm1(-interval)))
        for place, share in ((below, 1 - up), (below + 1, up)):
            masses[place] = masses.get(place, 0.0) + mass * share
    return pld.PrivacyLossDistribution.create_from_rounded_probability(masses, failure, interval)
