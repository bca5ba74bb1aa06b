"""The base class of our functions, which names everything that the rest of the package may ask of one."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from sympy import Expr, Function, S

from symbounds.algebra.conditions import Conditions

# `evaluate(part)`, or `evaluate(part, {bound variable: value})`, in the caller's kind of number.
Evaluate = Callable[..., Any]


class Enclosable:
    """All that ball arithmetic asks of a node. The kernel's atoms have this hook and no other."""

    __slots__ = ()

    def _ball(self, evaluate: Evaluate, precision: int) -> Any:
        """An Arb ball that is certain to hold the value; `nan` where there is none."""
        return evaluate(S.NaN)


class Special(Enclosable, Function):
    """Each hook's default claims nothing, so a function overrides only what it knows."""

    is_commutative = True
    is_sampled = False  # whether it is known only through `_estimate`
    is_operator = False  # whether its LaTeX needs brackets under an exponent

    def _array(self, evaluate: Evaluate) -> Any:
        """Floats to about 14 digits. `None`, or `nan` at a point, leaves the work to `_ball`."""
        return None

    def _estimate(self, seed: int) -> tuple[float, float]:
        """A sampled value and its error, once every symbol has a value."""
        raise NotImplementedError

    def _domain(self) -> Conditions | None:
        """Where it is finite, if that is known."""
        return None

    def _facts(self) -> Conditions:
        """What the prover may assume of it within its domain."""
        return ()

    def _expansion(self, expander: Any) -> Any:
        """Its `Series` on the scale of an `Expander`, if it has one."""
        return None

    def _typeset(self, printer: Any) -> str:
        """Its LaTeX. Plain text is SymPy's `_sympystr`, a call by default."""
        return (
            rf"\operatorname{{{type(self).__name__}}}\left({', '.join(map(printer._print, self.args))}\right)"
        )

    def _latex(self, printer: Any, exp: str | None = None) -> str:
        text = self._typeset(printer)
        if exp is None:
            return text
        return rf"\left({text}\right)^{{{exp}}}" if self.is_operator else f"{text}^{{{exp}}}"

    def _eval_evalf(self, prec: int) -> Expr | None:
        """Without this, SymPy would look for a function of the same name in mpmath."""
        return None
