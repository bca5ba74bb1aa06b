"""SymPy's `evalf` for a function that has a `_ball`."""

from __future__ import annotations

from functools import lru_cache

from sympy import Expr, Float, S

from symbounds.algebra.special import Special


class Evaluable(Special):
    """Its `_ball` narrows as the precision rises, so SymPy can be given any number of digits."""

    def _eval_evalf(self, prec: int) -> Expr | None:
        return _evalf(self, prec)


@lru_cache(maxsize=512)
def _evalf(function: Expr, prec: int) -> Expr | None:
    from symbounds.numeric.balls.evaluate import ball

    for doubling in range(0 if function.free_symbols else 7):
        found = ball(function, {}, (prec + 40) << doubling)
        if found.is_zero():
            return S.Zero
        if found.is_finite() and found.rel_accuracy_bits() > prec:
            return Float(found.mid()._mpf_, precision=prec)
    return None
