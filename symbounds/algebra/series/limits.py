"""Leading terms, limits and Taylor coefficients, from the series of `series.py`."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeVar

from sympy import Dummy, Expr, S, Symbol, exp, log, oo

from symbounds.algebra.series.expansion import (
    LOG,
    SMALL,
    Expander,
    NoExpansion,
    Series,
    Signs,
    TooShort,
    UnknownSign,
)

T = TypeVar("T")

# How many terms beyond those wanted are tried, in turn, when leading ones cancel.
_SPARE = (1, 3, 6, 11)
# A coefficient that holds a logarithm is expanded in turn, with the logarithm as the next of these.
_LARGE = tuple(Dummy("x", positive=True) for _ in range(3))


def _logarithm_of(x: Symbol) -> Dummy:
    if x == _LARGE[-1]:
        raise NoExpansion("Its terms are not ordered by powers and logarithms.")
    return _LARGE[_LARGE.index(x) + 1 if x in _LARGE else 0]


def _read(
    expression: Expr,
    x: Symbol,
    to: Expr,
    side: int,
    signs: Signs,
    wanted: int,
    reader: Callable[[Expander, Series, dict[Expr, Expr]], T],
) -> T:
    """Expand on each scale that suits, at rising length, until `reader` has what it needs."""

    def lead(coefficient: Expr) -> Expr:
        if not coefficient.has(LOG):
            return coefficient
        large = _logarithm_of(x)
        first = leading(coefficient.xreplace({LOG: large}), large, oo, signs)[0]
        return first[0][0] if first else S.Zero

    if to is oo:
        powers = (1 / SMALL, {SMALL: 1 / x, LOG: log(x)})
        scales = [(*powers, False), (-log(SMALL), {SMALL: exp(-x), LOG: x}, False), (*powers, True)]
    else:
        near = (to + side * SMALL, {SMALL: side * (x - to), LOG: -log(side * (x - to))})
        scales = [(*near, False), (*near, True)]
    failures: list[Exception] = []
    for value, back, lenient in scales:
        for spare in _SPARE:
            expander = Expander(signs, wanted + spare, lead, lenient)
            try:
                return reader(expander, expander.expand(expression.xreplace({x: value})), back)
            except (NoExpansion, UnknownSign) as failure:
                failures.append(failure)
                if not isinstance(failure, TooShort):
                    break
    raise next((f for f in reversed(failures) if isinstance(f, UnknownSign)), failures[0])


def leading(
    expression: Expr, x: Symbol, to: Expr, signs: Signs, count: int = 1
) -> tuple[list[tuple[Expr, Expr]], bool]:
    """The first `count` terms as `x -> to`, each as (constant, function of x), and whether they are all.

    There are fewer if the rest is smaller than every power. A finite `to` is approached from above.
    """

    def read(
        expander: Expander, series: Series, back: dict[Expr, Expr]
    ) -> tuple[list[tuple[Expr, Expr]], bool]:
        found: list[tuple[Expr, Expr]] = []
        for exponent, coefficient in series.terms:
            if len(found) == count:
                return found, False
            inner, whole = [(coefficient, S.One)], True
            if coefficient.has(LOG):
                y = _logarithm_of(x)
                inner, whole = leading(coefficient.xreplace({LOG: y}), y, oo, signs, count - len(found))
                inner = [(c, size.xreplace({y: back[LOG]})) for c, size in inner]
            found += [(c, back[SMALL] ** exponent * size) for c, size in inner]
            if not whole:
                return found, False
        last_try = expander.size == count + _SPARE[-1]
        if len(found) < count and series.error is not oo and not (found and last_try):
            raise TooShort("Too many terms cancel: it may be 0 to every order.")
        return found, series.error is oo

    return _read(expression, x, to, 1, signs, count, read)


def limit(expression: Expr, x: Symbol, to: Expr, signs: Signs, side: int = 1) -> Expr:
    """The limit as `x -> to`, from above (`side=1`) or below (`side=-1`); `to` may be `oo`."""

    def read(expander: Expander, series: Series, _: dict[Expr, Expr]) -> Expr:
        order = expander.compare(series.order, S.Zero)
        if order > 0:
            return S.Zero
        if not series.terms:
            raise TooShort("Too many terms cancel.")
        first = series.terms[0][1]
        if order == 0 and first.has(LOG):
            return limit(first.xreplace({LOG: _logarithm_of(x)}), _logarithm_of(x), oo, signs)
        if order == 0:
            return first
        sign = expander.sign(Series(series.terms[:1]))
        return sign * oo if sign else read(expander, Series(series.terms[1:], series.error), _)

    return _read(expression, x, to, side, signs, 1, read) if expression.has(x) else expression


def sign_above(expression: Expr, x: Symbol, start: Expr, signs: Signs) -> int:
    """The sign of the expression just above `x = start`."""
    return _read(expression, x, start, 1, signs, 1, lambda expander, series, _: expander.sign(series))


def taylor(expression: Expr, x: Symbol, degree: int, signs: Signs) -> list[Expr]:
    """The coefficients of `1, x, ..., x**degree` just above 0."""

    def read(expander: Expander, series: Series, _: dict[Expr, Expr]) -> list[Expr]:
        terms = {e: c for e, c in series.terms if expander.compare(e, S(degree)) <= 0}
        if any(not (e.is_Integer and e >= 0) or c.has(LOG) for e, c in terms.items()):
            raise NoExpansion(f"{expression} has no Taylor series at {x} = 0.")
        if expander.compare(series.error, S(degree)) <= 0:
            raise TooShort("Too many terms cancel.")
        return [terms.get(S(k), S.Zero) for k in range(degree + 1)]

    return _read(expression, x, S.Zero, 1, signs, degree, read)
