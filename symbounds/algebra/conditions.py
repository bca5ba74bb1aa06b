"""Conditions, and lists of them.

A condition is a SymPy relation, `is_whole(n)`, or an `And` or `Or` of those. The flags of a symbol or an
indexed base (`positive=True`, `integer=True`) are conditions too, and are left on it.
"""

from __future__ import annotations

from collections.abc import Iterable

from sympy import Add, And, Contains, Expr, Ge, Gt, Indexed, Le, Lt, Ne, S, Symbol
from sympy.logic.boolalg import Boolean

Conditions = tuple[Boolean, ...]

_FLAG_RELATIONS = {"positive": Gt, "negative": Lt, "nonnegative": Ge, "nonpositive": Le, "nonzero": Ne}


def is_whole(x: Expr) -> Boolean:
    """The condition that `x` is an integer."""
    return Contains(x, S.Integers, evaluate=False)


def merge(*groups: Iterable[Boolean]) -> Conditions:
    """All the conditions in order, with each `And` opened and repeats and `true` dropped."""
    opened = (part for group in groups for condition in group for part in _conjuncts(condition))
    return tuple(dict.fromkeys(part for part in opened if part is not S.true and part is not True))


def _conjuncts(condition: Boolean) -> tuple[Boolean, ...]:
    return condition.args if isinstance(condition, And) else (condition,)


def balanced(kind: type, gap: Expr) -> Boolean:
    """`kind(gap, 0)` with the negative terms moved to the right, and `n > 1` as `n >= 2` for integers."""
    if kind is Gt and gap.is_integer:
        kind, gap = Ge, gap - 1
    right = -Add(*(term for term in Add.make_args(gap) if term.could_extract_minus_sign()))
    relation = kind(gap + right, right)
    return relation.reversed if relation.is_Relational and relation.lhs.is_number else relation


def flag_conditions(x: Symbol | Indexed) -> Conditions:
    """What the flags of `x` say of its sign and of its being an integer, as unevaluated conditions."""
    signs = [kind(x, 0, evaluate=False) for flag, kind in _FLAG_RELATIONS.items() if getattr(x, f"is_{flag}")]
    return (is_whole(x),) * bool(x.is_integer) + tuple(signs[:1])
