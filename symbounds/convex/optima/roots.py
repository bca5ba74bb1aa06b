"""Propose solutions of equations. Some may be wrong and some missing: nothing here is trusted."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import lru_cache

import sympy as sp
from sympy import Basic, Dummy, Expr, Rational, S, Symbol

from symbounds.algebra import rational
from symbounds.algebra.conditions import Conditions
from symbounds.algebra.hiding import sealed
from symbounds.convex.invert import invert
from symbounds.convex.optima.forms import rejoined
from symbounds.convex.optima.program import is_undefined
from symbounds.convex.parameters import Parameters

_TRIALS = (Rational(1, 23), Rational(9, 7), Rational(97, 5))


class _AtOnePoint(Parameters):
    """Signs read off at one point, so that `invert` proposes the branch that passes through it."""

    def __init__(self, lam: Symbol, at: Expr) -> None:
        self.lam, self._at = lam, at

    def sign_on(self, e: Expr, where: Conditions = ()) -> int | None:
        others = enumerate(sp.ordered(e.free_symbols))
        typical = {x: Rational(5 + k, -7 if x.is_negative else 7) for k, x in others}
        value = e.xreplace(typical | {self.lam: self._at}).evalf(15)
        return int(sp.sign(value)) if value.is_Number and value is not S.NaN else None

    def nonzero(self, constant: Expr) -> bool:
        return bool(constant != 0)


@lru_cache(maxsize=512)
def roots(e: Expr, x: Symbol) -> tuple[Expr, ...]:
    """Closed forms at which `e` may vanish."""
    if not e.has(x) or is_undefined(e) or e.has(S.Infinity, S.NegativeInfinity, sp.Derivative):
        return ()
    short, names = sealed(e, x) if e.has(sp.Sum, sp.Indexed) else (e, None)
    top = sp.fraction(rational.factor(short))[0]
    factors = [f.base if f.is_Pow and not f.exp.has(x) else f for f in sp.Mul.make_args(top) if f.has(x)]
    found = [root for factor in factors for root in _of_factor(factor, x)]
    found = found or ([] if short.is_rational_function(x) else list(_of_factor(short, x)))
    shown = (root if names is None else names.show(root) for root in found if not is_undefined(root))
    return tuple(
        dict.fromkeys(rejoined(root) for root in shown if not root.has(x, S.Infinity, S.NegativeInfinity))
    )


def _of_factor(e: Expr, x: Symbol) -> Iterator[Expr]:
    if isinstance(e, sp.exp):
        return
    if e.is_polynomial(x):
        (stride,), polynomial = sp.Poly(e, x).deflate()
        if polynomial.degree() == 1:
            a, b = polynomial.all_coeffs()
            powers = [rational.factor(-b / a)]
        elif polynomial.degree() == 2:
            a, b, c = polynomial.all_coeffs()
            powers = [(s * sp.sqrt(rational.factor(b**2 - 4 * a * c)) - b) / (2 * a) for s in (1, -1)]
        else:
            return
        if stride == 1:
            yield from powers
        for power in powers if stride > 1 else ():
            yield power ** Rational(1, stride) if not power.is_negative else S.NaN
            yield -(((-1) ** stride * power) ** Rational(1, stride))
        return
    if (squared := _without_root(e, x)) is not None:
        yield from roots(squared, x)
    size = Dummy("x", positive=True)
    for side in (1,) if x.is_nonnegative else (1, -1):
        for at in _TRIALS:
            solution = invert(e.xreplace({x: side * size}), S.Zero, _AtOnePoint(size, at), ())
            if solution is not None and not (root := side * solution.opened(solution.at(size))).has(size):
                yield root


def _without_root(e: Expr, x: Symbol) -> Expr | None:
    """`a + b sqrt(c)` times its conjugate, if `a`, `b` and `c` are polynomials."""
    halves = [p for p in e.atoms(sp.Pow) if p.base.has(x) and p.exp.is_Rational and p.exp.q == 2]
    if len({p.base for p in halves}) != 1:
        return None
    r = Dummy(positive=True)
    flat = sp.fraction(rational.cancel(e.xreplace({p: r**p.exp.p for p in halves})))[0]
    if not (flat.is_polynomial(x, r) and halves[0].base.is_rational_function(x)):
        return None
    return sp.expand(flat * flat.xreplace({r: -r})).xreplace({r: sp.sqrt(halves[0].base)})


def solutions(equations: Sequence[Expr], unknowns: Sequence[Symbol]) -> Iterator[dict[Basic, Expr]]:
    """Points where all the expressions may vanish, by elimination. An unknown left free is 0 or 1."""
    live = sorted((e for e in map(_reduced, equations) if e.has(*unknowns)), key=sp.count_ops)
    if not live:
        yield from (dict.fromkeys(unknowns, value) for value in (S.Zero, S.One))
    pairs = [(e, x) for e in live for x in unknowns if e.has(x)]
    for e, x in sorted(pairs, key=lambda pair: pair[0].diff(pair[1]).has(pair[1])):
        for root in roots(e, x):
            rest = [other.xreplace({x: root}) for other in live if other is not e]
            others = [y for y in unknowns if y != x]
            for point in solutions(rest, others) if others else [{}]:
                yield {x: root.xreplace(point), **point}
        if roots(e, x):
            return


def _reduced(e: Expr) -> Expr:
    return S.Zero if is_undefined(e) or e.has(sp.Derivative) else rational.factor(e)
