"""The squared norm of a vector."""

from __future__ import annotations

from typing import Any

from sympy import Expr, S

from symbounds.algebra.special import Special


class sqnorm(Special):
    """The squared Euclidean norm of a vector. A number added to a vector is added to every coordinate."""

    nargs = 1
    is_operator = True
    is_nonnegative = True
    continuous_in = (0,)

    @classmethod
    def eval(cls, vector: Expr) -> Expr | None:
        if vector == 0:
            return S.Zero
        scale, rest = vector.as_content_primitive()
        if vector.is_number or (scale == 1 and not rest.could_extract_minus_sign()):
            return None
        return scale**2 * cls(-rest if rest.could_extract_minus_sign() else rest)

    def _typeset(self, printer: Any) -> str:
        return rf"\left\|{printer._print(self.args[0])}\right\|^2"
