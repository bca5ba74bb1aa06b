"""Symbols that stand in for parts of an expression, so that algebra neither sees nor rewrites those."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from sympy import Basic, Dummy, Expr, Indexed, Sum, Symbol, count_ops

_SHORT = 3


def is_arithmetic(e: Basic) -> bool:
    """Whether a rational function may have this node."""
    return bool(e.is_Rational or e.is_Add or e.is_Mul or (e.is_Pow and e.exp.is_Integer))


def is_polynomial(e: Basic) -> bool:
    """Whether a polynomial may have this node."""
    return is_arithmetic(e) and not (e.is_Pow and e.exp < 0)


class StandIns(dict[Any, Any]):
    """Each part's stand-in, which `make` gives when it is first asked for."""

    def __init__(self, make: Callable[[Any], Expr] = lambda part: Dummy()) -> None:
        self._make = make

    def __missing__(self, part: Basic) -> Expr:
        return self.setdefault(part, self._make(part))

    def hide(self, e: Basic, is_open: Callable[[Any], bool] = is_arithmetic) -> Any:
        """With a stand-in for each outermost part that is not open."""
        if not is_open(e):
            return self[e]
        return e.func(*(self.hide(part, is_open) for part in e.args)) if e.args else e

    @property
    def back(self) -> dict[Any, Any]:
        return {stand_in: part for part, stand_in in self.items()}

    def show(self, e: Basic) -> Any:
        return e.xreplace(self.back)


def sealed(e: Expr, x: Symbol) -> tuple[Expr, StandIns]:
    """With each long bracket or sum that is free of `x` as one symbol."""
    names = StandIns(lambda part: Dummy(positive=True) if part.is_positive else Dummy(real=True))

    def seal(part: Basic) -> Basic:
        if part.is_Atom or isinstance(part, Indexed) or (part.has(x) and isinstance(part, Sum)):
            return part
        if part.has(x) or part.is_Mul or part.is_Pow or not isinstance(part, Expr):
            return part.func(*map(seal, part.args))
        if part.is_number or count_ops(part) <= _SHORT:
            return part
        # SymPy multiplies a number into a bracket, so multiples of one must share its symbol.
        scale, core = part.primitive()
        if core.could_extract_minus_sign():
            scale, core = -scale, -core
        return scale * names[core]

    return seal(e), names
