"""What a guarantee spends, in each notion at once."""

from __future__ import annotations

from dataclasses import dataclass

from sympy import Add, Expr, S, oo


@dataclass(frozen=True)
class Spending:
    """Bounds that hold for every pair of neighbouring databases, and that add up under composition.

    Except on an event of probability `slack`, the privacy loss has CGF at most `cgf` in `LAM`, mean at most
    `kl` and value at most `pure`, and it is `rho`-zCDP. `information` bounds the mutual information outright.
    """

    cgf: Expr
    kl: Expr
    pure: Expr
    rho: Expr
    information: Expr
    slack: Expr = S.Zero

    def combine(self, *others: Spending) -> Spending:
        return Spending(
            *(Add(*parts) for parts in zip(*(vars(x).values() for x in (self, *others)), strict=True))
        )

    def times(self, count: Expr) -> Spending:
        return Spending(*(x if x is oo else count * x for x in vars(self).values()))
