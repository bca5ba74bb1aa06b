"""The exact (epsilon, delta) curve between `N(0, 1)` and `N(mu, 1)`, and its two inverses."""

from __future__ import annotations

from typing import Any

from sympy import Dummy, Expr, Ge, Gt, erfc, exp, sqrt

from symbounds.algebra.conditions import Conditions
from symbounds.algebra.special import Evaluate
from symbounds.functions.evalf import Evaluable


def gaussian_delta(epsilon: Expr, mu: Expr) -> Expr:
    """`P(L > epsilon) - e^epsilon Q(L > epsilon)`, where the loss `L` is `N(+-mu^2/2, mu^2)` under each."""
    above = [erfc((epsilon / mu - side * mu / 2) / sqrt(2)) / 2 for side in (1, -1)]
    return above[0] - exp(epsilon) * above[1]


_X, _OTHER = Dummy(positive=True), Dummy(positive=True)


class _Inverse(Evaluable):
    """`f(other, delta)` is the `x >= 0` at which `curve`, which is monotone in `_X`, reaches delta."""

    nargs = 2
    is_real = True
    continuous_in = (0, 1)
    curve: Expr
    direction: int
    symbol: str

    def _domain(self) -> Conditions:
        other, delta = self.args
        return (Gt if self.direction < 0 else Ge)(other, 0), Gt(delta, 0), Gt(1, delta)

    def _ball(self, evaluate: Evaluate, precision: int) -> Any:
        from flint import arb

        from symbounds.functions.crossing import bracket

        other, delta = map(evaluate, self.args)
        if not (0 < delta < 1 and other >= 0):
            return arb.nan()

        def at(formula: Expr, x: Any) -> Any:
            return evaluate(formula, {_X: x, _OTHER: other})

        if self.direction < 0 and at(self.curve, arb(0)) <= delta:
            return arb(0)

        def gap(x: Any) -> Any:
            # Logarithms make Newton's steps useful in the tail. Farther out, only the sign survives.
            value = at(self.curve, x)
            return self.direction * ((value / delta).log() if value > 0 else value - delta)

        slope = self.direction * self.curve.diff(_X) / self.curve
        low, high = bracket(gap, lambda x: at(slope, x), arb(0), arb.pos_inf(), precision - 16)
        return high.union(arb(0) if low is None else low)

    def _typeset(self, printer: Any) -> str:
        return rf"{self.symbol}_{{\mathrm{{G}}}}\left({', '.join(map(printer._print, self.args))}\right)"


class gaussian_epsilon(_Inverse):
    """`gaussian_epsilon(mu, delta)`: the least `epsilon >= 0` with `gaussian_delta(epsilon, mu) <= delta`."""

    curve, direction, symbol = gaussian_delta(_X, _OTHER), -1, r"\varepsilon"
    is_nonnegative = True

    def _facts(self) -> Conditions:
        return (Ge(self, 0, evaluate=False),)


class gaussian_mu(_Inverse):
    """`gaussian_mu(epsilon, delta)`: the greatest `mu` with `gaussian_delta(epsilon, mu) <= delta`."""

    curve, direction, symbol = gaussian_delta(_OTHER, _X), 1, r"\mu"
    is_positive = True

    def _facts(self) -> Conditions:
        return (Gt(self, 0, evaluate=False),)
