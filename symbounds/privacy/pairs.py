"""Pairs of laws of one kind. Each gives the log of `integral p^alpha q^(1-alpha)`, and `sup log(p/q)`.

Every divergence follows from those two. For `alpha > 1` the first is the privacy loss's CGF at `alpha - 1`.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Protocol

from sympy import Add, And, Dummy, Eq, Expr, Max, Piecewise, S, exp, expand_log, factor, log, oo
from sympy.logic.boolalg import Boolean

from symbounds.algebra.derivative import derivative

_ALPHA, _SHIFT = Dummy(positive=True), Dummy(positive=True)
_factored = lru_cache(maxsize=256)(factor)


class Pair(Protocol):
    how: str

    def log_moment(self, alpha: Expr, below_one: bool = False) -> Expr:
        """The formula where it is finite. `below_one` says that `0 < alpha < 1`."""

    def finite(self, alpha: Expr) -> Boolean:
        """Where it is finite, for `alpha >= 1`."""

    def largest_loss(self) -> Expr: ...

    def kl(self) -> Expr:
        """The slope of the log moment at 1, which is the mean of the privacy loss."""
        slope = derivative(self.log_moment(_ALPHA), _ALPHA).xreplace({_ALPHA: S.One})
        return slope.replace(lambda x: x.is_Pow and x.exp.is_negative, lambda x: _factored(x.base) ** x.exp)


@dataclass(frozen=True)
class GaussianPair(Pair):
    """`N(a, v I)` and `N(b, w I)` in `dim` dimensions, where `gap` is `|a - b|^2`."""

    gap: Expr
    v: Expr
    w: Expr
    dim: Expr = S.One
    how = "completing the square"

    def _blend(self, alpha: Expr) -> Expr:
        return self.v + alpha * (self.w - self.v)

    def log_moment(self, alpha: Expr, below_one: bool = False) -> Expr:
        scales = (alpha - 1) * log(self.w / self.v) + log(self.w / self._blend(alpha))
        return self.dim * scales / 2 + alpha * (alpha - 1) * self.gap / (2 * self._blend(alpha))

    def finite(self, alpha: Expr) -> Boolean:
        return S.true if self.v == self.w else self._blend(alpha) > 0

    def largest_loss(self) -> Expr:
        same = Piecewise((0, And(Eq(self.v, self.w), Eq(self.gap, 0))), (oo, True))
        if self.v == self.w:
            return same
        peak = self.dim * log(self.w / self.v) / 2 + self.gap / (2 * (self.w - self.v))
        return Piecewise((peak, self.v < self.w), (same, True))


@dataclass(frozen=True)
class LaplacePair(Pair):
    """Laplace laws with scales `b` and `c`, whose centres are `gap` apart."""

    gap: Expr
    b: Expr
    c: Expr
    how = "integrating an exponential to the left of, between, and to the right of the centres"

    def log_moment(self, alpha: Expr, below_one: bool = False) -> Expr:
        ratio, shift = self.b / self.c, self.gap / self.b
        other = (1 - alpha) * ratio  # The two rates of decay are alpha and this, in units of 1/b.
        outside = (1 - alpha) * log(ratio)
        top = alpha * exp(-other * shift) - other * exp(-alpha * shift)
        bottom = _factored(alpha**2 - other**2)
        if not below_one:  # SymPy would spend long on the sign of a formula, and learn nothing.
            return outside + log(top / bottom, evaluate=alpha.is_number)
        level = log((1 + alpha * shift) / (2 * alpha)) - alpha * shift
        return outside + (
            level if bottom == 0 else Piecewise((level, Eq(alpha, other)), (log(top / bottom), True))
        )

    def kl(self) -> Expr:
        is_plain = self.b == self.c and (self.gap / self.b).is_number
        return _shifted_laplace_kl().xreplace({_SHIFT: self.gap / self.b}) if is_plain else super().kl()

    def finite(self, alpha: Expr) -> Boolean:
        return S.true if self.b == self.c else alpha * self.c + (1 - alpha) * self.b > 0

    def largest_loss(self) -> Expr:
        return Piecewise((log(self.c / self.b) + self.gap / self.c, self.c - self.b >= 0), (oo, True))


@cache
def _shifted_laplace_kl() -> Expr:
    return LaplacePair(_SHIFT, S.One, S.One).kl()


@dataclass(frozen=True)
class FinitePair(Pair):
    """The two probabilities of each value that `P` can take."""

    masses: tuple[tuple[Expr, Expr], ...]
    how = "summing over the values"

    def log_moment(self, alpha: Expr, below_one: bool = False) -> Expr:
        total = Add(*(p**alpha * q ** (1 - alpha) for p, q in self.masses if q != 0))
        return -oo if total == 0 else log(total)

    def finite(self, alpha: Expr) -> Boolean:
        return S(all(q != 0 for _, q in self.masses))

    def largest_loss(self) -> Expr:
        return Max(*(expand_log(log(p / q)) if q != 0 else oo for p, q in self.masses))

    def kl(self) -> Expr:
        return Add(*(p * log(p / q) for p, q in self.masses)) if self.finite(S.One) else oo
