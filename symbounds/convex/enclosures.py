"""Two fractions that are certain to hold a value between them."""

from __future__ import annotations

from typing import Any

from sympy import Expr, Rational, S

from symbounds.errors import DomainError, InputError
from symbounds.notation.read.scope import Scope

MOST_DIGITS = 1000
_DOUBLINGS = 8


def enclose(result: Any, digits: int = 15) -> tuple[Expr, Expr]:
    """Exact `(lower, upper)` with `lower <= value <= upper`, which agree to about `digits` digits.

    The result must be a number. The bounds come from ball arithmetic; an infinite value gives `(oo, oo)`.
    """
    from flint import arb, fmpq

    from symbounds.numeric.balls.evaluate import rational, truth, value

    if isinstance(digits, bool) or not isinstance(digits, int) or not 1 <= digits <= MOST_DIGITS:
        raise InputError(f"digits is a whole number from 1 to {MOST_DIGITS}, not {digits!r}.")
    scope = Scope(result)
    number = scope.expression(result)
    if number.free_symbols:
        names = ", ".join(sorted(map(str, number.free_symbols)))
        raise InputError(f"The result is not a number yet: give {names} values with .subs().")
    bits, best = 4 * digits + 10, None
    for condition in (*scope.conditions, *scope.defined):
        if not condition.free_symbols and truth(condition, {}, 4 * bits) is False:
            raise DomainError(f"The result needs {condition}, which fails.")
    for doubling in range(_DOUBLINGS):
        found = value(number, {}, (bits + 32) << doubling)
        if isinstance(found, float):
            return (S.Infinity,) * 2 if found > 0 else (S.NegativeInfinity,) * 2
        if isinstance(found, fmpq):
            return rational(found), rational(found)
        if isinstance(found, arb) and found.is_finite():
            best = found
            if found.rel_accuracy_bits() >= bits:
                break
    if best is None:
        raise DomainError(f"{number} is not a real number, or cannot be enclosed.")
    size = abs(best.mid()) + best.rad()
    if size != 0 and not abs(size.log()) < 100_000:
        raise DomainError(
            f"{number} is too large or too small to write as a fraction: enclose its logarithm."
        )
    middle, radius = rational(best), rational(best.rad())
    step = Rational(10) ** (int(float(size.log()) // 2.302585092994046) - digits) if size != 0 else S.One
    return ((middle - radius) / step).floor() * step, ((middle + radius) / step).ceiling() * step
