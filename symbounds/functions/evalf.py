"""SymPy's `evalf` for a function that has a `_ball`."""

from __future__ import annotations

from functools import lru_cache

from sympy import Expr, Float, S


@lru_cache(maxsize=512)
def evalf(function: Expr, prec: int) -> Expr | None:

    from symbounds.numeric.balls.evaluate import ball

    for doubling in range(0 if function.free_symbols else 7):
        found = ball(function, {}, (prec + 40) << doubling)
        if found.is_zero():
            return S.Zero
        if found.is_finite() and found.rel_accuracy_bits() > prec:
            return Float(found.mid()._mpf_, precision=prec)
    return None
