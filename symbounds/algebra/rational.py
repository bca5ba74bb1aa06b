"""Expressions as rational functions of their sums, elements and powers."""

from __future__ import annotations

from functools import lru_cache

import sympy as sp
from sympy import (
    Add,
    Basic,
    Expr,
    KroneckerDelta,
    Mul,
    Ne,
    Piecewise,
    S,
    Sum,
    default_sort_key,
    expand,
    fraction,
    together,
)
from sympy.logic.boolalg import Boolean

from symbounds.algebra.conditions import balanced
from symbounds.algebra.hiding import StandIns
from symbounds.algebra.polynomials import one_fraction

_HIGHEST_DEGREE, _MOST_OPERATIONS = 64, 600


class Atoms(StandIns):
    """Stand-ins for whatever is not rational arithmetic, among which related powers share one."""

    def of(self, expression: Expr, generic: bool = False) -> Expr:
        """With `generic`, `b**(t - 1)` counts as `b**t / b`, which fails at `b = 0`."""
        if expression.is_Rational or expression.is_Symbol:
            return expression
        if expression.is_Add or expression.is_Mul:
            return expression.func(*(self.of(part, generic) for part in expression.args))
        if expression.is_Pow:
            base, exponent = expression.args
            if exponent.is_Integer:
                return self.of(base, generic) ** exponent
            if base.is_Pow and base.exp.is_Integer and exponent.is_integer:
                base, exponent = base.base, base.exp * exponent
            parts = [part.as_coeff_Mul() for part in Add.make_args(expand(exponent))]
            if all(c.is_Integer and (generic or (c > 0 and x.is_nonnegative)) for c, x in parts):
                powers = ((self.of(base, generic) if x == 1 else self[base**x]) ** c for c, x in parts)
                return Mul(*powers)
        return self[expression]

    def oriented(self, product: Expr) -> Expr:
        """Write each factor the way round that is positive for typical values: `n - 1` and `1 - eta`."""
        atoms = self.back
        typical = {x: _typical(atoms.get(x, x)) for x in product.free_symbols}
        sign, factors = S.One, []
        for base, power in (part.as_base_exp() for part in Mul.make_args(product)):
            if base.is_Add and power.is_Integer and base.xreplace(typical).is_negative:
                sign, base = sign * S.NegativeOne**power, -base
            factors.append(base**power)
        return Mul(sign, *factors)

    def idempotent(self, expression: Expr) -> Expr:
        """Use that a Kronecker delta, or any other indicator, equals its square."""
        deltas = {unknown for atom, unknown in self.items() if _is_indicator(atom)}
        spread = one_fraction(expression, expanded=True) if deltas else None
        if spread is None:
            return expression
        return spread.replace(lambda x: x.is_Pow and x.base in deltas and x.exp.is_positive, lambda x: x.base)


def _is_indicator(atom: Expr) -> bool:
    pieces = atom.args if isinstance(atom, Piecewise) else None
    return isinstance(atom, KroneckerDelta) or (pieces is not None and all(p.expr in (0, 1) for p in pieces))


def _typical(atom: Expr) -> Expr:
    if isinstance(atom, Sum):
        return S(1000)
    return S(7) if atom.is_integer and atom.is_positive else S.One / (8 if atom.is_Pow else 3)


@lru_cache(maxsize=4096)
def factored(expression: Expr) -> Expr:
    """One factored fraction, equal wherever the expression is defined. A large one comes back as it is."""
    atoms = Atoms()
    quotient = one_fraction(atoms.idempotent(atoms.of(expression)))
    return expression if quotient is None else atoms.show(atoms.oriented(quotient))


def vanishes(expression: Expr) -> bool:
    """Whether the expression is 0 for generic values, and so wherever it is continuous."""
    hidden = Atoms().of(expression, generic=True)
    unknowns = sorted(hidden.free_symbols, key=default_sort_key)
    probe = hidden.xreplace(
        {x: S(place * place * 37 + 11) / (place * 5 + 13) for place, x in enumerate(unknowns)}
    )
    return not (probe.is_Rational and probe != 0) and expand(fraction(together(hidden))[0]) == 0


def nonzero(product: Expr) -> list[Boolean]:
    """That a factored fraction is not 0, factor by factor."""
    powers = (x.args if x.is_Pow and x.exp.is_Integer else (x, 1) for x in Mul.make_args(product))
    return [balanced(Ne, base) for base, exponent in powers if exponent > 0]


@lru_cache(maxsize=4096)
def _degree(e: Basic) -> int:
    if isinstance(e, sp.exp) or e.is_Pow:
        base, power = e.as_base_exp()
        times = sum(abs(term.as_coeff_Mul(rational=True)[0].p) for term in sp.Add.make_args(power))
        return times * max(_degree(base), 1)
    if e.is_Add or e.is_Mul:
        return (max if e.is_Add else sum)(map(_degree, e.args))
    return max([int(not e.is_Rational), *map(_degree, e.args)])


@lru_cache(maxsize=4096)
def is_costly(e: Expr) -> bool:
    """SymPy reads `exp(123*x/1000)` as a power 123, so a harmless formula can be of enormous degree."""
    return _degree(e) > _HIGHEST_DEGREE or sp.count_ops(e) > _MOST_OPERATIONS


@lru_cache(maxsize=4096)
def factor(e: Expr) -> Expr:
    """For solving equations. Unlike `factored`, it sees `exp(2 x)` as a square and factors under a root."""
    return e if not e.has(Add) or is_costly(e) else sp.factor(e)


def cancel(e: Expr) -> Expr:
    return e if is_costly(e) else sp.cancel(e)
