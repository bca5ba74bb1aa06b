"""The Gaussian noise that meets an (epsilon, delta) target on Poisson samples, by the Renyi curve."""

from __future__ import annotations

import math
from decimal import ROUND_CEILING, Context, Decimal
from fractions import Fraction
from functools import lru_cache
from typing import Any

from sympy import Dummy, Expr, Ge, Gt, Le, log

from symbounds.algebra.conditions import Conditions
from symbounds.algebra.special import Evaluate
from symbounds.errors import UnsupportedError
from symbounds.functions.best_order import BestOrder
from symbounds.functions.evalf import Evaluable
from symbounds.functions.sampled_gaussian import sampled_cgf

_DIGITS = Context(prec=7, rounding=ROUND_CEILING)
_LAM, _SIGMA, _DELTA, _Q, _COUNT = (Dummy(positive=True) for _ in range(5))


def improvement(lam: Expr) -> Expr:
    """The log of the largest `(1 - exp(-x)) exp(-lam x)`, which Markov's inequality takes to be 1."""
    return lam * log(lam) - (lam + 1) * log(lam + 1)


def sampled_epsilon(sigma: Expr, delta: Expr, q: Expr, count: Expr) -> Expr:
    """The improved conversion of `count` sampled Gaussians of sensitivity 1."""
    cgf = count * sampled_cgf(q, 1 / sigma, _LAM)
    return BestOrder.of((cgf + improvement(_LAM) - log(delta)) / _LAM, _LAM)


class sampled_noise(Evaluable):
    """`sampled_noise(epsilon, delta, q, count)`: where `sampled_epsilon` is epsilon, up to seven digits."""

    nargs = 4
    is_positive = True

    def _domain(self) -> Conditions:
        epsilon, delta, q, count = self.args
        return Gt(epsilon, 0), Gt(delta, 0), Gt(1, delta), Gt(q, 0), Le(q, 1), Ge(count, 1)

    def _ball(self, evaluate: Evaluate, precision: int) -> Any:
        from flint import arb

        epsilon, delta, q, count = map(evaluate, self.args)
        if not (epsilon > 0 and 0 < delta < 1 and 0 < q <= 1 and count >= 1):
            return arb.nan()
        # The search only proposes: its margin covers the rounding of these to doubles.
        found = _search(*(float(x) for x in (epsilon, delta, q, count)))
        sigma = arb(found.numerator) / found.denominator
        point = {_SIGMA: sigma, _DELTA: delta, _Q: q, _COUNT: count}
        return sigma if evaluate(sampled_epsilon(_SIGMA, _DELTA, _Q, _COUNT), point) <= epsilon else arb.nan()

    def _typeset(self, printer: Any) -> str:
        return rf"\sigma_{{\mathrm{{SG}}}}\left({', '.join(map(printer._print, self.args))}\right)"


@lru_cache(maxsize=512)
def _search(epsilon: float, delta: float, q: float, count: float) -> Fraction:
    from scipy.optimize import brentq

    from symbounds.numeric.balls.evaluate import ball

    curve = sampled_epsilon(_SIGMA, _DELTA, _Q, _COUNT)

    @lru_cache
    def excess(x: float) -> float:
        point = {_SIGMA: math.exp(x), _DELTA: delta, _Q: q, _COUNT: count}
        spent = float(ball(curve, point, 64 + int(math.log2(count))))
        return math.asinh(spent / epsilon - 1)

    side = 1 if excess(0) > 0 else -1
    for x in range(0, 20 if side > 0 else -5, side):
        if excess(x) * excess(x + side) <= 0:
            root = brentq(excess, x, x + side, xtol=1e-10)
            return Fraction(_DIGITS.plus(Decimal(math.exp(root + 1e-9))))
    raise UnsupportedError(
        f"No noise from 0.01 to 10^8 times the sensitivity gives epsilon = {epsilon:g} at delta = {delta:g} "
        "by Renyi orders up to 1024. Leave out sampling_rate: that noise is enough at any rate."
    )
