"""Floors and their kin of irrational numbers, which SymPy decides from too few digits."""

from __future__ import annotations

from functools import lru_cache

from sympy import Expr, Integer, Mod, S, ceiling, floor, frac, sign, simplify
from sympy.core.evalf import PrecisionExhausted

JUMPS = (floor, ceiling, frac, Mod, sign)
_MOST_DIGITS = 5000


def at_numbers(kind: type, *arguments: Expr) -> Expr:
    """The function's exact value, or the call left standing if a tie cannot be settled."""
    x = arguments[0] / arguments[1] if kind is Mod else arguments[0]
    if x.is_Number or not x.is_number or x.is_finite is False or x.is_real is False:
        return kind(*arguments)
    found = _nearest(x)
    if found is None:
        return kind(*arguments, evaluate=False)
    whole, side = found
    if kind is sign:
        return sign(whole or side)
    if kind is ceiling:
        return Integer(whole + (side > 0))
    below = whole - (side < 0)
    if kind is floor:
        return Integer(below)
    return (x - below) * (arguments[1] if kind is Mod else 1) if side else S.Zero


@lru_cache(maxsize=1024)
def _nearest(x: Expr) -> tuple[int, int] | None:
    """The nearest integer, and the sign of `x` less that."""
    rough = x.evalf(30)
    if not rough.is_Number or not rough.is_finite or abs(rough) > 10 ** (_MOST_DIGITS // 2):
        return None
    whole = int(floor(x.evalf(30 + len(str(int(abs(rough))))) + S.Half))
    gap = x - whole
    if gap.expand(factor=True) == 0:
        return whole, 0
    try:
        # SymPy takes a logarithm near 1 for 0, so only agreement at two precisions counts.
        rough, fine = (gap.evalf(digits, maxn=_MOST_DIGITS, strict=True) for digits in (100, 400))
        if fine.is_Float and fine and abs(rough - fine) < abs(fine) / 10**50:
            return whole, 1 if fine > 0 else -1
    except PrecisionExhausted:
        pass
    return (whole, 0) if simplify(gap) == 0 else None
