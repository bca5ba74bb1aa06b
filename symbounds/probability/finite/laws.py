"""Finite laws: reading a user's, and multiplying them out."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from itertools import pairwise
from numbers import Rational as Ratio
from numbers import Real
from typing import Any

from sympy import QQ, Expr, Float, Piecewise, Pow, S, cancel, expand, flatten, ring
from sympy.core.relational import Relational
from sympy.core.traversal import preorder_traversal
from sympy.logic.boolalg import BooleanAtom, BooleanFunction

from symbounds.algebra.hiding import StandIns, is_polynomial
from symbounds.algebra.polynomials import gathered
from symbounds.algebra.rational import factored
from symbounds.algebra.substitute import Values, substitute
from symbounds.errors import LimitError, ModelError, UnsupportedError, brief
from symbounds.rules.values import Blurred, Chances, Exact, Formula, Rounded, Value, fraction_of, to_sympy

# A probability is an element of `QQ`, or else an expression, or a polynomial from `Weights`.
Law = dict[Value, Any]

# The most cases that one question may enumerate.
MOST_CASES = 300_000
# Rounded values this close, against the largest or 1, may be one value.
_NEAR_TIE = Fraction(1, 10**12)


def require_small(cases: int, what: str, advice: str = "") -> None:
    if cases > MOST_CASES:
        refuse(f"{cases:,}" if cases < 10**30 else f"about 10^{math.log10(cases):.0f}", what, advice)


def refuse(size: str, what: str, advice: str = "") -> None:
    raise LimitError(
        f"Too large to enumerate: {what} takes {size} cases, and the limit is {MOST_CASES:,}. "
        f"Use fewer samples or values{advice}."
    )


def count_tuples(values: int, length: int, what: str, advice: str = "") -> int:
    """`values ** length`, refused if past the limit, without ever forming a huge number."""
    if length > MOST_CASES or length * math.log2(values) > math.log2(MOST_CASES):
        spelled = f" = {values**length:,}" if length < 100 and values**length < 10**40 else ""
        refuse(f"{values}^{length}{spelled}", what, advice)
    return values**length


class ValueReader:
    """Turns what a user's code returns into values and laws, and notes if a float was only approximate.

    `put(expression, point)` gives an expression's value at the current indices.
    """

    def __init__(self, put: Callable[[Expr, Values], Any] = substitute) -> None:
        self.put, self.rounded, self._blurred = put, False, False

    def value(self, raw: Any, point: Values, who: str) -> Value:
        """`raw` in its one stored form, with the indices of `point` put in."""
        if isinstance(raw, int | Exact | Ratio):
            return _shared(int(raw.numerator), int(raw.denominator))
        if isinstance(raw, str):
            return raw
        if isinstance(raw, Formula):
            raw = raw.expression
        if isinstance(raw, Relational | BooleanAtom | BooleanFunction):
            raw = Piecewise((1, raw), (0, True))
        if isinstance(raw, Expr):
            return self._expression(raw, point, who)
        if isinstance(raw, Real | Decimal):
            self._blurred |= isinstance(raw, Blurred)
            return self._decimal(raw if isinstance(raw, Rounded) else float(raw), who)
        if hasattr(raw, "tolist"):
            return self.value(raw.tolist(), point, who)
        if isinstance(raw, Iterable) and not isinstance(raw, Mapping | Chances | set | frozenset):
            return tuple(self.value(item, point, who) for item in raw)
        raise ModelError(
            f"{who} gave {brief(repr(raw))}. A value is a number, a string, or a tuple of values."
        )

    def _decimal(self, x: float, who: str) -> Exact:
        if not math.isfinite(x):
            raise ModelError(f"{who} gave {x}, which is not a finite number.")
        fraction = None if isinstance(x, Rounded) else fraction_of(x)
        self.rounded |= fraction is None
        return _shared(*(Fraction(repr(x)) if fraction is None else fraction).as_integer_ratio())

    def _expression(self, raw: Expr, point: Values, who: str) -> Value:
        for part in preorder_traversal(raw):
            if any(hasattr(part, mark) for mark in ("family", "variance", "pspace")):
                raise ModelError(
                    f"{who} mentions the random variable {part}. With finite data, randomness is a dict "
                    "from values to probabilities, such as {w: 0.9, 1 - w: 0.1}."
                )
        decimals = {x: to_sympy(self._decimal(float(x), who)) for x in raw.atoms(Float)}
        value = self.put(raw.xreplace(decimals), point)
        if not value.is_Rational:
            value = _expanded(value)
        if value.has(S.NaN, S.ComplexInfinity, S.Infinity, S.NegativeInfinity) or value.is_real is False:
            raise ModelError(f"{who} gave {value}, which is not a finite real number.")
        return _shared(value.p, value.q) if value.is_Rational else value

    def number(self, raw: Any, point: Values, who: str) -> Any:
        """An element of `QQ`, or an expression."""
        value = self.value(Rounded(raw) if isinstance(raw, Blurred) else raw, point, who)
        if isinstance(value, str | tuple):
            raise ModelError(f"{who} gave {raw!r} where a number is needed.")
        return QQ(value.numerator, value.denominator) if isinstance(value, Fraction) else value

    def law(self, raw: Any, point: Values, who: str) -> Law:
        """A dict from values to probabilities, checked; anything else is a sure value."""
        if not isinstance(raw, Mapping | Chances):
            return {self.value(raw, point, who): QQ.one}
        law: Law = {}
        for key, given in raw if isinstance(raw, Chances) else raw.items():
            probability = self.number(given, point, who)
            if probability.is_negative if isinstance(probability, Expr) else probability < 0:
                raise ModelError(f"{who} gives {key!r} the negative probability {probability}.")
            if probability != 0:
                add_to(law, self.value(key, point, who), probability)
        excess = sum(law.values(), QQ.zero) - 1
        if isinstance(excess, Expr):
            excess = cancel(excess)
        elif excess and self.rounded and abs(excess) < QQ(1, 10**12):
            law[max(law, key=law.__getitem__)] -= excess
            excess = 0
        if excess != 0:
            raise ModelError(
                f"{who} gives probabilities that add up to {excess + 1}, not 1: {brief(dict(raw))}. "
                "Note that a dict keeps only the last of two equal keys."
            )
        return law

    def require_apart(self, values: Iterable[Value]) -> None:
        """Information counts outputs as equal or not, which rounding must not have decided."""
        if not self.rounded:
            return
        numbers = sorted({x for x in flatten(values) if isinstance(x, Exact)})
        close = _NEAR_TIE * max([Fraction(1), *(abs(x) for x in numbers)])
        ties = [f"{float(a)!r} and {float(b)!r}" for a, b in pairwise(numbers) if b - a <= close]
        if ties or self._blurred:
            found = f"gives both {ties[0]}" if ties else "has lost digits that may tell its outputs apart"
            raise UnsupportedError(
                f"A rule works in floats and {found}, so the information would depend on rounding. "
                "Use sympy.exp and the like, which stay exact, or state the precision, as in "
                "Fraction(round(1000 * w), 1000)."
            )


@lru_cache(maxsize=65536)
def _shared(numerator: int, denominator: int) -> Exact:
    """One object for each number, so that dictionaries find it by identity."""
    return Exact(numerator, denominator)


@lru_cache(maxsize=4096)
def _expanded(expression: Expr) -> Expr:
    """Polynomials are multiplied out, so that equal values look equal."""
    powers = [x.exp for x in expression.atoms(Pow) if x.exp.is_Integer]
    is_plain = expression.is_polynomial() and all(abs(x) <= 16 for x in powers)
    return expand(expression, power_exp=False, log=False) if is_plain else expression


def add_to(law: Law, key: Any, weight: Any) -> None:
    law[key] = law[key] + weight if key in law else weight


def mix(parts: Iterable[tuple[Any, Law]]) -> Law:
    """The sum of the laws, each times its weight."""
    return gathered((key, weight * probability) for weight, law in parts for key, probability in law.items())


def image(law: Law, function: Callable[[Any], Any]) -> Law:
    """The law of a function of the variable."""
    return gathered((function(key), probability) for key, probability in law.items())


def independent(laws: Sequence[Law]) -> Law:
    """The law of the tuple of independent variables."""
    if len(laws) == 1:
        return {(key,): probability for key, probability in laws[0].items()}
    first, second = independent(laws[: len(laws) // 2]), independent(laws[len(laws) // 2 :])
    return {a + b: p * q for a, p in first.items() for b, q in second.items()}


class Weights:
    """Quick arithmetic on a model's probabilities: as polynomials in whatever is not a rational number."""

    def __init__(self, laws: Iterable[Law]) -> None:
        self.formulas = list(dict.fromkeys(p for law in laws for p in law.values() if isinstance(p, Expr)))
        self._names = StandIns()
        hidden = {x: self._names.hide(x, is_polynomial) for x in self.formulas}
        self._ring = ring(list(self._names.values()), QQ)[0] if self._names else QQ
        self.one = self._ring.one
        self._polynomials = {x: self._ring.from_expr(bare) for x, bare in hidden.items() if self._names}
        self._written: dict[Any, Expr] = {}

    def of(self, law: Law) -> Law:
        if not self.formulas:
            return law
        return {key: self._polynomials.get(p) or self.one * QQ.convert(p) for key, p in law.items()}

    def write(self, weight: Any) -> Expr:
        """A weight as an expression, in factors."""
        if not self._names:
            return to_sympy(weight)
        if weight not in self._written:
            self._written[weight] = factored(weight.as_expr(*self._names))
        return self._written[weight]
