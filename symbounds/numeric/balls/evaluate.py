"""Rigorous values: an expression at a point, as an exact fraction where it can be and else as an Arb ball.

Everything is real. An expression is undefined where any part of it is, except in a piece that does not apply.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from numbers import Integral
from typing import Any

import sympy as sp
from flint import arb, ctx, fmpq, fmpz
from sympy import Basic, Expr, S

from symbounds.algebra.norm import sqnorm
from symbounds.algebra.special import Enclosable, Special
from symbounds.algebra.sums.ranges import peel
from symbounds.algebra.table import Entry
from symbounds.errors import DomainError, LimitError
from symbounds.numeric.balls.functions import (
    AT_INFINITY,
    CONSTANTS,
    EXTENDED,
    FUNCTIONS,
    MOST_BITS,
    Unknown,
    Value,
    add,
    compare,
    multiply,
    settled,
    sign_of,
    whole,
)
from symbounds.statements.reals import LOCK

MOST_TERMS = 1_000_000


def value(expression: Basic, point: Mapping[Any, Any], precision: int) -> Value | None:
    """The value, exact if it can be; `None` if it is undefined or needs more bits."""
    found = values([expression], point, precision)
    return found and found[0]


def values(expressions: Iterable[Basic], point: Mapping[Any, Any], precision: int) -> list[Value] | None:
    """The same for several expressions, which share their work; `None` if any has no value."""
    with LOCK, ctx.workprec(precision):
        try:
            return list(map(_At(point, precision), expressions))
        except Unknown:
            return None


def ball(expression: Basic, point: Mapping[Any, Any], precision: int) -> arb:
    """A ball that holds the value; `nan` if it is undefined, is not real, or needs more bits.

    The point maps symbols and elements to numbers or balls, and indexed bases to numbers or sequences.
    """
    with LOCK, ctx.workprec(precision):
        found = value(expression, point, precision)
        return arb.nan() if found is None else arb(found)


def truth(condition: Basic, point: Mapping[Any, Any], precision: int) -> bool | None:
    """Whether the condition holds at the point; `None` if it is undefined there or needs more bits."""
    with LOCK, ctx.workprec(precision):
        try:
            return _At(point, precision).holds(condition)
        except Unknown:
            return None


def digits(expression: Basic, point: Mapping[Any, Any], n: int) -> Expr:
    """The value to `n` significant digits, or `oo`. A value within `2^-16384` of 0 by cancellation is 0."""
    wanted = int(3.33 * n) + 8
    precision, found = wanted + 32, None
    while precision <= max(MOST_BITS, 8 * wanted):
        found = value(expression, point, precision)
        if isinstance(found, float):
            return S.Infinity if found > 0 else S.NegativeInfinity
        if isinstance(found, fmpq):
            return sp.Float(rational(found), n)
        if found is not None and found.rel_accuracy_bits() >= wanted:
            return sp.Float(found.mid()._mpf_, n)
        if found is not None and found.contains(0) and found.rad() < arb(2) ** (-MOST_BITS // 4):
            return sp.Float(0, n)
        precision *= 2
    problem = "is not defined, or not real," if found is None else "cannot be evaluated to that many digits"
    raise DomainError(f"{expression} {problem} at that point.")


def rational(x: fmpq | arb) -> sp.Rational:
    """A fraction, or the midpoint of a ball, as a SymPy number."""
    x = x.mid().fmpq() if isinstance(x, arb) else x
    return sp.Rational(int(x.p), int(x.q))


_ORDERS = {"==": (0,), "!=": (-1, 1), ">": (1,), ">=": (0, 1), "<": (-1,), "<=": (-1, 0)}


class _At:
    """Evaluation at one point, which remembers each subexpression."""

    def __init__(self, point: Mapping[Any, Any], precision: int) -> None:
        self.point, self.precision = point, precision
        self.seen: dict[Basic, Value] = {}

    def __call__(self, e: Basic) -> Value:
        found = self.seen.get(e)
        if found is None:
            found = self.seen[e] = settled(self._compute(e))
        return found

    def _compute(self, e: Basic) -> Value:
        if e.is_Rational:
            return fmpq(e.p, e.q)
        # A `Point` finds keys by name, which would print every subexpression and confuse like-named symbols.
        given = dict.get(self.point, e) if isinstance(self.point, dict) else self.point.get(e)
        if given is not None or (e.is_Symbol and not e.is_Indexed and e in self.point):
            return self._given(self.point[e])
        kind = type(e)
        if e.is_Pow and e.exp is S.Half and isinstance(e.base, Special) and e.base.is_nonnegative:
            base = self(e.base)  # An information may be exactly 0, which its ball cannot show.
            if isinstance(base, arb) and base.contains(0):
                return base.abs_upper().sqrt().union(0)
        if kind in EXTENDED:
            return EXTENDED[kind](*map(self, e.args))
        if kind in FUNCTIONS:
            arguments = [self(argument) for argument in e.args]
            if not any(isinstance(x, float) for x in arguments):
                return FUNCTIONS[kind](*arguments)
            if len(arguments) == 1 and (kind, arguments[0]) in AT_INFINITY:
                return AT_INFINITY[kind, arguments[0]]
            raise Unknown
        return self._structured(e)

    def _structured(self, e: Basic) -> Value:
        if e in CONSTANTS:
            return CONSTANTS[e]()
        if e.is_Float:
            return self(sp.Rational(e))
        if isinstance(e, sp.Piecewise):
            for piece, condition in e.args:
                if self.holds(condition):
                    return self(piece)
        if isinstance(e, sp.LambertW):
            return self._lambert(*e.args)
        if isinstance(e, sp.Sum | sp.Product):
            return self._over_range(e)
        if isinstance(e, sp.Indexed):
            return self._element(e.base, [whole(self(index)) for index in e.indices])
        if isinstance(e, sqnorm) and isinstance(vector := e.args[0], sp.Indexed):
            concrete = sqnorm(vector.base[tuple(whole(self(index)) for index in vector.indices)])
            return self._given(self.point.get(concrete))
        if isinstance(e, Entry):
            return self._pick(e.args[0].values, [whole(self(e.args[1]))])
        if isinstance(e, Enclosable):
            return self._given(e._ball(self._evaluate, self.precision))
        raise Unknown

    def _given(self, x: Any) -> Value:
        if isinstance(x, fmpq):
            return x
        if isinstance(x, Basic):
            return _At({}, self.precision)(x)
        if isinstance(x, arb):
            return float(x) if x.is_exact() and not x.is_finite() and not x.is_nan() else x
        if isinstance(x, Integral | fmpz):
            return fmpq(int(x))
        if hasattr(x, "_mpf_"):
            return arb(x)
        if not hasattr(x, "as_integer_ratio") or x != x:
            raise Unknown
        return float(x) if abs(x) == math.inf else fmpq(*x.as_integer_ratio())

    def _evaluate(self, e: Basic, extra_point: Mapping[Any, Any] | None = None) -> arb:
        try:
            return arb((self._with(extra_point) if extra_point else self)(e))
        except Unknown:
            return arb.nan()

    def _with(self, extra: Mapping[Any, Any]) -> _At:
        moved = set(extra)
        kept = {k: v for k, v in self.point.items() if not moved & k.free_symbols}
        return _At({**kept, **extra}, self.precision)

    def _element(self, base: sp.IndexedBase, indices: list[int]) -> Value:
        for key, rest in ((base[tuple(indices)], []), (base, indices)):
            if key in self.point:
                return self._pick(self.point[key], rest)
        raise Unknown

    def _pick(self, values: Any, indices: list[int]) -> Value:
        for index in indices:
            if isinstance(values, list | tuple) or getattr(values, "shape", None):
                if not 1 <= index <= len(values):
                    raise Unknown
                values = values[index - 1]
        return self._given(values)

    def _over_range(self, total: sp.Sum | sp.Product) -> Value:
        term, (index, lower, upper) = peel(total)
        first, last = whole(self(lower)), whole(self(upper))
        if last - first >= MOST_TERMS:
            raise LimitError(f"A sum or product is evaluated up to {MOST_TERMS:,} terms; {total} has more.")
        inner = dict(self._with({index: 0}).point)
        terms = []
        for place in range(first, last + 1):
            inner[index] = fmpq(place)
            terms.append(_At(inner, self.precision)(term))
        if len(terms) > 2000:  # exact denominators would grow without bound
            terms = [arb(x) if isinstance(x, fmpq) and x.q != 1 else x for x in terms]
        return add(terms) if isinstance(total, sp.Sum) else multiply(terms)

    def _lambert(self, argument: Expr, branch: Expr = S.Zero) -> Value:
        """No ball around `-1/e` lies in the domain, so an argument `w exp(w)` is recognised exactly."""
        k, z = whole(self(branch)), self(argument)
        if k not in (0, -1) or isinstance(z, float):
            raise Unknown
        factors = sp.Mul.make_args(argument)
        power = add([self(f.args[0]) for f in factors if isinstance(f, sp.exp)])
        scale = multiply([self(f) for f in factors if not isinstance(f, sp.exp)])
        if compare(power, scale) == 0 and (scale <= -1 if k else scale >= -1):
            return scale
        return arb(z).lambertw(k)

    def holds(self, condition: Basic) -> bool:
        if condition is S.true or condition is S.false:
            return bool(condition)
        if isinstance(condition, sp.Rel):
            return sign_of(self(condition.lhs), self(condition.rhs)) in _ORDERS[condition.rel_op]
        if isinstance(condition, sp.And | sp.Or):
            return self._connective(condition.args, decisive=isinstance(condition, sp.Or))
        if isinstance(condition, sp.Not):
            return not self.holds(condition.args[0])
        if isinstance(condition, sp.ITE):
            return self.holds(condition.args[1 if self.holds(condition.args[0]) else 2])
        if isinstance(condition, sp.Contains) and condition.args[1] == S.Integers:
            x = self(condition.args[0])
            if not isinstance(x, arb) or not x.contains_integer():
                return isinstance(x, fmpq) and x.q == 1
        raise Unknown

    def _connective(self, parts: tuple[Basic, ...], decisive: bool) -> bool:
        unknown = False
        for part in parts:
            try:
                if self.holds(part) == decisive:
                    return decisive
            except Unknown:
                unknown = True
        if unknown:
            raise Unknown
        return not decisive
