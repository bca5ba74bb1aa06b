"""Powers of fractions with too many digits to write out, as a long geometric sum leaves them."""

from __future__ import annotations

from typing import Any

from sympy import Expr, Mul, Pow, Rational

from symbounds.algebra.special import Evaluate, Special

# Arithmetic on fractions takes time quadratic in their length.
MOST_BITS = 1 << 18


class Power(Special):
    """`Power(base, exponent)` is `base**exponent`, which SymPy would multiply out in any product."""

    nargs = 2
    is_operator = True
    continuous_in = (0,)

    @classmethod
    def eval(cls, base: Expr, exponent: Expr) -> Expr | None:
        return None if is_too_long(base, exponent) else Pow(base, exponent)

    def _plain(self) -> Expr:
        return Pow(*self.args, evaluate=False)

    def _ball(self, evaluate: Evaluate, precision: int) -> Any:
        return evaluate(self._plain())

    def _eval_evalf(self, prec: int) -> Expr | None:
        base, exponent = self.args
        digits = (prec + exponent.p.bit_length()) // 3 + 10
        return base.evalf(digits) ** exponent.evalf(digits) if base.is_number else None

    def _eval_derivative(self, x: Expr) -> Expr:
        base, exponent = self.args
        return exponent * Power(base, exponent - 1) * base.diff(x)

    def _eval_is_positive(self) -> bool | None:
        return self.args[0].is_positive or None

    def _eval_is_real(self) -> bool | None:
        return (self.args[0].is_nonzero and self.args[1].is_integer) or None

    def _sympystr(self, printer: Any) -> str:
        return f"({printer._print(self._plain())})"

    def _typeset(self, printer: Any) -> str:
        base, exponent = map(printer._print, self.args)
        return rf"\left({base}\right)^{{{exponent}}}"


def is_too_long(base: Expr, exponent: Expr) -> bool:
    """Whether the fractions that SymPy would take out of the power pass `MOST_BITS`."""
    if not exponent.is_Rational or abs(exponent.p) < 64:
        return False
    powers = (x.args if x.is_Pow else (x, 1) for x in Mul.make_args(base))
    numbers = [(x, n) for x, n in powers if x.is_Rational and isinstance(n, int | Rational)]
    bits = sum((max(abs(x.p), x.q).bit_length() - 1) * abs(n) for x, n in numbers)
    return bool(bits * abs(exponent) > MOST_BITS)
