"""Arithmetic that refuses, before SymPy starts on it, what would take minutes or gigabytes."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterable
from fractions import Fraction

import sympy as sp
from sympy import Add, Expr, Mul, Rational

from symbounds.errors import InputError, LimitError

MOST_DIGITS = 4_000  # Python refuses to print an integer much longer than this.
LARGEST_EXPONENT = 10**6
LARGEST_FACTORIAL = 1_400
LARGEST_ARGUMENT = 10**400
_LONGEST_RADICAND = 300


def _too_long() -> LimitError:
    return LimitError(f"This number is too large: the limit for an exact one is {MOST_DIGITS:,} digits.")


def _digits(number: Rational) -> float:
    return math.log10(max(abs(number.p), number.q))


def number(text: str) -> Expr:
    """The exact value of `12`, `0.1`, `1e-5` or `1 000 000`."""
    if " " in text and not re.fullmatch(r"\d{1,3}( \d{3})+(\.\d+)?", text):
        raise InputError("Two numbers stand side by side. Put an operator between them.")
    mantissa, _, exponent = text.lower().partition("e")
    if len(mantissa) > MOST_DIGITS or len(exponent) > 6 or abs(int(exponent or 0)) > MOST_DIGITS:
        raise _too_long()
    if mantissa.count(".") > 1:
        raise InputError(f"{text} is not a number.")
    value = Fraction(text.replace(" ", ""))
    return checked(Rational(value.numerator, value.denominator))


def checked(value: Expr) -> Expr:
    """The value, if the numbers at its top are within the limit."""
    for term in Add.make_args(value):
        for factor in Mul.make_args(term):
            if any(x.is_Rational and _digits(x) > MOST_DIGITS for x in factor.as_base_exp()):
                raise _too_long()
    return value


def _afford(numbers: Iterable[Expr]) -> None:
    if sum(_digits(x) for x in numbers if x.is_Rational) > 10 * MOST_DIGITS:
        raise _too_long()


def add(terms: list[Expr]) -> Expr:
    scales = (part.as_coeff_Mul()[0] for term in terms for part in Add.make_args(term))
    _afford({sp.Integer(scale.q) for scale in scales if scale.is_Rational})
    return checked(Add(*terms))


def multiply(factors: list[Expr]) -> Expr:
    parts = [part for factor in factors for part in Mul.make_args(factor)]
    _afford(part.base if part.is_Pow else part for part in parts)
    _afford_roots([part.args for part in parts if part.is_Pow])
    return checked(Mul(*factors))


def _afford_roots(roots: list[tuple[Expr, Expr]]) -> None:
    """SymPy factors a number under a root, and raises its repeated factors as high as the root's degree."""
    roots = [(base, exponent) for base, exponent in roots if base.is_Rational and exponent.is_Rational]
    if sum(map(_digits, {base for base, _ in roots})) > _LONGEST_RADICAND:
        raise LimitError(f"The limit for a number under a root is {_LONGEST_RADICAND} digits.")
    repeated = [(base, exponent.q) for base, exponent in roots if not _has_even_factors(abs(base.p * base.q))]
    if repeated and math.lcm(*(q for _, q in repeated)) > 10 * MOST_DIGITS / max(
        _digits(b) for b, _ in repeated
    ):
        raise LimitError("This exponent of a number has too many digits. Round it, or use a symbol.")


def _has_even_factors(n: int) -> bool:
    """Whether all the primes of a small number occur equally often."""
    return 0 < n < 10**9 and len(set(sp.factorint(n).values())) <= 1


def moderate(x: Expr, largest: int = LARGEST_ARGUMENT) -> Expr:
    """`x`, unless it is a finite constant larger than `largest` in size."""
    if x.is_number and not x.has(sp.Sum, sp.Product):
        size = abs(x if x.is_Rational else x.evalf(5))
        if size.is_Number and size.is_finite and size > largest:
            shown = f"{largest:,}" if largest < 10**9 else f"10^{round(math.log10(largest))}"
            raise LimitError(f"The argument is too large: the limit here is {shown}.")
    return x


def power(base: Expr, exponent: Expr) -> Expr:
    """`base ** exponent`. The limits also cover what expanding it later would compute."""
    if base in (0, 1, -1):
        return base**exponent
    moderate(exponent)
    for term in Add.make_args(exponent):
        scale, rest = term.as_coeff_Mul()
        if not scale.is_Rational:
            continue
        if base is sp.E:  # exp(c log 2) is 2**c.
            for logarithm in rest.atoms(sp.log):
                _afford_power(logarithm.args[0], scale)
        elif rest == 1:
            _afford_power(base, scale)
    return checked(base**exponent)


def _afford_power(base: Expr, exponent: Rational) -> None:
    for factor in Mul.make_args(base):
        inner, times = factor.as_base_exp()
        total = exponent * times.as_coeff_Add()[0]
        if not total.is_Rational or inner is sp.E or inner == -1:
            continue
        if inner.is_Rational and inner != 0:
            if abs(total) > MOST_DIGITS / max(_digits(inner), 0.3):
                raise _too_long()
            if not total.is_Integer:
                _afford_roots([(inner, total)])
        elif abs(total) > LARGEST_EXPONENT:
            raise LimitError(f"The exponent is too large: the limit is {LARGEST_EXPONENT:,}.")


def binomial(n: Expr, k: Expr) -> Expr:
    if k.is_number and n.is_number:
        smaller = min(k, n - k) if n.is_Integer and k.is_Integer and n >= 0 else k
        moderate(smaller, 2 * MOST_DIGITS if n.is_Integer else 20)
        moderate(n, LARGEST_ARGUMENT if k.is_Integer else LARGEST_FACTORIAL)
        if n.is_Rational and smaller.is_Integer and smaller * _digits(n) > 10 * MOST_DIGITS:
            raise _too_long()
    return checked(sp.binomial(n, moderate(k, LARGEST_EXPONENT) if not n.is_number else k))


def stepwise(function: Callable[..., Expr]) -> Callable[[Expr], Expr]:
    """Abs, sign, floor or ceiling, left as typed where SymPy's own rules would be wrong or slow.

    It decides a constant such as `log(1 + 10**-40) - 10**-40` from too few digits, and its time doubles
    with each Abs inside.
    """

    def build(x: Expr) -> Expr:
        is_delicate = x.has(sp.Abs, sp.Sum, sp.Product) or (x.is_number and x.has(Add, sp.Function))
        return function(moderate(x) if function in (sp.floor, sp.ceiling) else x, evaluate=not is_delicate)

    return build
