"""The upper tail of a loss whose law, given the counts, is the body's pairs `(weight, value)`."""

from __future__ import annotations

from functools import reduce
from typing import Any

from sympy import Expr, Lambda, S, Tuple

from symbounds.algebra.special import Evaluate
from symbounds.functions.counts.multinomial import OverCounts, Undecided, masses, possible
from symbounds.functions.implicit.finite import by_tilting


class _OfLoss(OverCounts):
    @classmethod
    def eval(cls, function: Lambda, size: Expr, chances: Tuple, *more: Expr) -> Expr | None:
        kept = possible(function)
        return None if kept == function else cls(kept, size, chances, *more)

    def _law(self, evaluate: Evaluate, size: int, chances: list[Any]) -> list[tuple[Any, Any]]:
        """Pairs of balls `(p, value)`. Values with one and the same ball are put together."""
        law: dict[Any, tuple[Any, Any]] = {}
        for counts, mass in masses(size, chances):
            for weight, loss in self._outcomes(evaluate, counts):
                value = evaluate(loss, dict(zip(self.counts, counts, strict=True)))
                if not value.is_finite():
                    raise Undecided
                key = value.mid().man_exp(), value.rad().man_exp()
                law[key] = law.get(key, (0,))[0] + mass * weight, value
        return list(law.values())


class LargestLoss(_OfLoss):
    """`LargestLoss(Lambda(counts, law), size, chances)` is the largest value that can occur."""

    nargs = 3

    def _enclose(self, evaluate: Evaluate, size: int, chances: list[Any], precision: int) -> Any:
        law = self._law(evaluate, size, chances)
        if not all(p > 0 for p, _ in law):
            raise Undecided
        return reduce(lambda a, b: a.max(b), (value for _, value in law))

    def _sympystr(self, printer: Any) -> str:
        return f"max(L, where {self._described(printer, 'L', latex=False)})"

    def _typeset(self, printer: Any) -> str:
        return rf"\max\left(L\ :\ {self._described(printer, 'L', latex=True)}\right)"


class LossDeviation(_OfLoss):
    """`LossDeviation(Lambda(counts, law), size, chances)` is the standard deviation, which may be 0."""

    nargs = 3
    is_nonnegative = True

    def _enclose(self, evaluate: Evaluate, size: int, chances: list[Any], precision: int) -> Any:
        law = self._law(evaluate, size, chances)
        mean = sum(p * value for p, value in law)
        variance: Any = sum(p * (value - mean) * (value - mean) for p, value in law)
        return variance.sqrt() if variance > 0 else variance.abs_upper().sqrt().union(0)

    def _sympystr(self, printer: Any) -> str:
        return f"sd(L, where {self._described(printer, 'L', latex=False)})"

    def _typeset(self, printer: Any) -> str:
        return rf"\operatorname{{sd}}\left(L\ :\ {self._described(printer, 'L', latex=True)}\right)"


class CountInverseDual(_OfLoss):
    """`CountInverseDual(Lambda(counts, law), size, chances, u)`: the centred CGF's inverse dual, at `u`."""

    nargs = 4
    is_nonnegative = True
    continuous_in = (3,)

    @classmethod
    def eval(cls, function: Lambda, size: Expr, chances: Tuple, *more: Expr) -> Expr | None:
        return S.Zero if more[0] == 0 else super().eval(function, size, chances, *more)

    def _enclose(self, evaluate: Evaluate, size: int, chances: list[Any], precision: int) -> Any:
        u = evaluate(self.args[3])
        if u.is_zero():
            return u
        if not u.is_finite() or u < 0:
            raise Undecided
        law = self._law(evaluate, size, chances)
        if len(law) == 1:
            return law[0][1] - law[0][1]
        if u > 0:
            return by_tilting([(1, law)], u, precision) - sum(p * value for p, value in law)
        # The information may be 0. Hoeffding's envelope bounds the inverse dual near there.
        reach = max(value.abs_upper() for _, value in law)
        return (reach * (2 * u.upper()).sqrt()).union(0)

    def _sympystr(self, printer: Any) -> str:
        law = self._described(printer, "L", latex=False)
        return f"inverse_dual(CGF of L - E[L], {printer._print(self.args[3])}, where {law})"

    def _typeset(self, printer: Any) -> str:
        law = self._described(printer, "L", latex=True)
        return rf"\Lambda_{{L}}^{{*-1}}\left({printer._print(self.args[3])}\ :\ {law}\right)"
