"""Short forms for points and values, which solving tends to fill with exponentials of the parameters."""

from __future__ import annotations

import sympy as sp
from sympy import Dummy, Expr

from symbounds.algebra import rational
from symbounds.algebra.conditions import Conditions
from symbounds.algebra.signs import evident_sign
from symbounds.algebra.tidy import tidy


def rejoined(e: Expr) -> Expr:
    """With `(exp(a) - 1) (exp(a) + 1)`, as factoring leaves it, written `exp(2 a) - 1` again."""

    def joined(product: Expr) -> Expr:
        factors = [factor.as_base_exp() for factor in product.args]
        for base, power in factors:
            if base.is_Add and isinstance(base + 1, sp.exp) and (base + 2, power) in factors:
                rest = (b**p for b, p in factors if b not in (base, base + 2))
                return sp.Mul(((base + 1) ** 2 - 1) ** power, *rest)
        return product

    return e.replace(lambda part: part.is_Mul, joined) if e.has(sp.exp) else e


def denested(e: Expr) -> Expr:
    """A proposed number without its nested roots. Only a point may take this form: it is checked later."""
    nested = any(p.base.is_Add and not p.exp.is_Integer for p in e.atoms(sp.Pow))
    return sp.simplify(e) if e.is_number and nested and sp.count_ops(e) < 40 else e


def neat(e: Expr, known: Conditions) -> Expr:
    """An equal form. `exp(a) - 1` for `a > 0` counts as one positive quantity, which shows most signs."""
    if e.has(sp.Lambda):
        return e
    e = rejoined(e)
    gains = {p: Dummy(positive=True) for p in sp.ordered(e.atoms(sp.exp)) if evident_sign(p.exp, known) == 1}
    hidden = e.xreplace({p: 1 + gain for p, gain in gains.items() if not p.is_number})
    hidden = hidden.replace(sp.Abs, lambda inner: sp.Abs(rational.factor(inner)))
    short = tidy(rational.factor(hidden), known).xreplace({gain: p - 1 for p, gain in gains.items()})
    short = rejoined(short)
    return min(short, sp.expand_log(short), key=sp.count_ops)
