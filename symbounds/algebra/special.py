"""The base class of our functions, which names everything that the rest of the package may ask of one."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from sympy import Basic, Expr, Function, S, oo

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
    continuous_in: tuple[int, ...] = ()  # the places of the arguments in which it is jointly continuous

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

    def _is_continuous(self, limits: Mapping[int, Basic]) -> bool:
        """Whether it tends to its value as the arguments at these places tend to these limits."""
        return all(place in self.continuous_in and not x.has(oo, -oo) for place, x in limits.items())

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
