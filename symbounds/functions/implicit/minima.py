"""A minimum with no closed form. It is a dual with its sign changed, and `psi` need not start at 0."""

from __future__ import annotations

from typing import Any

from sympy import Expr, Lambda, S, Symbol, oo

from symbounds.algebra.conditions import Conditions
from symbounds.algebra.derivative import derivative
from symbounds.algebra.series.expansion import NoExpansion, Signs
from symbounds.algebra.special import Evaluate
from symbounds.functions.implicit.duals import Dual, DualOptimum


class _Lowest:
    """What the value and its point share. The duals' series rest on `psi(0) = 0`, so there are none."""

    __slots__ = ()
    args: tuple[Any, ...]

    @classmethod
    def eval(cls, function: Lambda, y: Expr, start: Expr, end: Expr) -> Expr | None:
        return S.NaN if function.has(oo, -oo, S.NaN, S.ComplexInfinity) else None

    @property
    def optimum(self) -> Expr:
        return Minimizer(*self.args)

    def near_start(self, count: int, signs: Signs) -> list[Expr]:
        raise NoExpansion(f"{self} has no expansion in powers there.")

    def _expansion(self, expander: Any) -> Any:
        raise NoExpansion(f"{self} has no expansion in powers there.")

    def _objective(self, lam: Symbol, psi: Expr) -> Expr:
        return psi - lam * self.args[1]


class Infimum(_Lowest, Dual):
    """`inf psi(lam) - lam y` over `start < lam < end`, where it is reached strictly inside."""

    def _partials(self, x: Symbol) -> tuple[Expr, Expr]:
        return -self.lam, self.psi.diff(x)

    def _ball(self, evaluate: Evaluate, precision: int) -> Any:
        return -super()._ball(evaluate, precision)

    def _array(self, evaluate: Evaluate) -> Any:
        return -super()._array(evaluate)

    def _facts(self) -> Conditions:
        return ()

    def _operator(self) -> str:
        return "inf"


class Minimizer(_Lowest, DualOptimum):
    """The `lam` at which `Infimum` is reached."""

    def _operator(self) -> str:
        return "argmin"


class Root(Minimizer):
    """The `lam` at which an increasing `psi` equals `y`: the edge of a constraint with no closed form."""

    @property
    def level(self) -> Expr:
        return self.psi

    @property
    def growth(self) -> Expr:
        return derivative(self.psi, self.lam)

    @property
    def optimum(self) -> Expr:
        return self

    def _array(self, evaluate: Evaluate) -> Any:
        return None

    def _objective(self, lam: Symbol, psi: Expr) -> Expr:
        return psi - self.args[1]

    def _operator(self) -> str:
        return "root"

    def _typeset(self, printer: Any) -> str:
        return r"\operatorname*{root}" + super()._typeset(printer).removeprefix(r"\root")
