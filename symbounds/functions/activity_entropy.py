"""The entropy of a user's activity in one round, given the output."""

from __future__ import annotations

from typing import Any

from sympy import Expr, Ge, Gt, Le, Piecewise, S, log, symbols

from symbounds.algebra.conditions import Conditions
from symbounds.algebra.labels import Label
from symbounds.algebra.special import Evaluate
from symbounds.functions.evalf import Evaluable
from symbounds.results import Step
from symbounds.results.step import equation

_MOST_BITS = 400
_STEP, _REACH = 0.05, 14


def binary_entropy(p: Expr) -> Expr:
    return Piecewise((-p * log(p) - (1 - p) * log(1 - p), p < 1), (0, True))


class ActivityEntropy(Evaluable):
    """`H(p, r, d)`: the entropy of one round's activity, given the output and a statistic with share `r`.

    With `z = 1/2 + iw`, it is the integral over `w > 0` of
    `Re[p^z (1-p)^(1-z) (1-r)^(d(1-z)/2) (1 - r(1-z)^2)^(-d/2)] / ((1/4 + w^2) cosh(pi w))`.
    """

    nargs = 3
    is_nonnegative = True
    continuous_in = (0, 1)

    @classmethod
    def eval(cls, p: Expr, share: Expr, d: Expr) -> Expr | None:
        if S.One in (p, share):
            return S.Zero
        return binary_entropy(p) if share == 0 else None

    def _domain(self) -> Conditions:
        p, share, d = self.args
        return Gt(p, 0), Le(p, 1), Ge(share, 0), Le(share, 1), Gt(d, 0)

    def _facts(self) -> Conditions:
        return Ge(self, 0, evaluate=False), Le(self, binary_entropy(self.args[0]), evaluate=False)

    def _array(self, evaluate: Evaluate) -> Any:
        return _entropy_array(*map(evaluate, self.args))

    def _ball(self, evaluate: Evaluate, precision: int) -> Any:
        return _entropy_ball(precision, *map(evaluate, self.args))

    def _sympystr(self, printer: Any) -> str:
        return f"H({', '.join(map(printer._print, self.args))})"

    def _typeset(self, printer: Any) -> str:
        p, share, d = map(printer._print, self.args)
        return rf"H_{{{p},\,{d}}}\left({share}\right)"


def explanation() -> Step:
    """What `H` stands for, to be shown with a result that may come to hold it."""
    p, r, d = symbols("p r d", positive=True)
    integral = Label(
        "integral over w > 0 of Re[p^z (1-p)^(1-z) (1-r)^(d(1-z)/2) (1 - r(1-z)^2)^(-d/2)]"
        "/((1/4 + w^2) cosh(pi w))",
        r"\int_0^\infty\operatorname{Re}\frac{p^z(1-p)^{1-z}(1-r)^{d(1-z)/2}}"
        r"{\left(1-r(1-z)^2\right)^{d/2}\left(\frac14+w^2\right)\cosh\pi w}\,dw",
    )
    because = (
        "with #1: the entropy of one round's activity, given the output and a statistic of the user's data "
        "that carries the share #2 of its variance"
    )
    return equation(ActivityEntropy(p, r, d), integral, because, Label("z = 1/2 + i w", r"z=\frac12+iw"), r)


def _entropy_array(p: Any, share: Any, d: Any) -> Any:
    import numpy as np

    certain = (p >= 1) | (share >= 1)
    p, share = np.where(certain, 0.5, p), np.where(certain, 0.5, share)
    on, off, rest = np.log(p), np.log1p(-p), np.log1p(-share)
    total = np.zeros(np.broadcast(p, share, d).shape)
    for w in np.arange(0, _REACH, _STEP):
        y = 0.5 - 1j * w
        small = -share * y**2
        # NumPy's complex log1p loses the digits of a small argument.
        logged = np.log1p(2 * small.real + abs(small) ** 2) / 2 + 1j * np.arctan2(small.imag, 1 + small.real)
        value = np.exp((1 - y) * on + y * off + d / 2 * (y * rest - logged)).real
        total += (0.5 if w == 0 else 1) * value / ((0.25 + w**2) * np.cosh(np.pi * w))
    return np.where(certain, 0.0, _STEP * total)


def _entropy_ball(precision: int, p: Any, share: Any, d: Any) -> Any:
    """The trapezoid rule, with its two errors bounded.

    The numerator is a Chernoff coefficient, at most 1 in modulus for `0 <= Re z <= 1`. So on the strip
    `|Im w| < 0.4` the integrand's modulus integrates to under 36, the rule with step `h` errs by under
    `36/(exp(0.8 pi/h) - 1)`, and the points past `L` add under `8 exp(-pi L)/pi`.
    """
    from flint import acb, arb

    if p == 1 or share == 1:
        return arb(0)
    if not (0 < p < 1 and share < 1 and d > 0):
        return arb(0.35, 0.35) if p > 0 and d > 0 else arb("nan")
    # The cost is quadratic in the bits, and callers ask again for more.
    bits = min(precision // 2, _MOST_BITS)
    density, reach = bits * 28 // 100 + 2, bits * 23 // 100 + 1
    on, off, rest, pi = p.log(), (1 - p).log(), (1 - share).log(), arb.pi()
    total = arb(0)
    for node in range(density * reach + 1):
        w = arb(node) / density
        y = acb(0.5, -w)
        value = ((1 - y) * on + y * off + d / 2 * (y * rest - (1 - share * y * y).log())).exp().real
        total += value / ((0.25 + w * w) * (pi * w).cosh() * (1 if node else 2))
    error = 36 / (4 * pi * density / 5).expm1() + 8 * (-pi * reach).exp() / pi
    return total / density + arb(0, error.upper())
