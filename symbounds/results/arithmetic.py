"""Arithmetic on values that are given by cases, of which the first that fits counts."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from itertools import product
from typing import NamedTuple

from sympy import Expr, Ge, Gt, Ne, Or, Piecewise, S, oo
from sympy.logic.boolalg import Boolean

from symbounds.algebra.conditions import Conditions, merge
from symbounds.algebra.signs import evident, evident_sign, impossible, surely_positive
from symbounds.algebra.tidy import tidy
from symbounds.errors import DomainError, UnsupportedError, brief
from symbounds.results.display import as_float

Branch = tuple[Expr, Conditions]


class Operation(NamedTuple):
    """`words` describe it in a step. `needs` gives what it asks of its operands, under known conditions."""

    apply: Callable[[Expr, Expr], Expr]
    words: str
    needs: Callable[[Expr, Expr, Conditions], Boolean] = lambda left, right, known: S.true


def sign_of(number: Expr) -> int:
    """The sign of a constant. One that cannot be told from 0 is refused."""
    if number == 0:
        return 0
    shown = number if number.is_Number else as_float(number) or evident_sign(number)
    if not shown:
        raise UnsupportedError(f"Cannot tell {brief(number)} from 0.")
    return 1 if shown > 0 else -1


def _against_zero(kind: type, x: Expr, known: Conditions) -> Boolean:
    if x.is_number:
        return kind(sign_of(x), 0)
    if kind is Ne and surely_positive(x, known, strict=False):
        kind = Gt
    condition = kind(x, 0, evaluate=False)
    return S.true if evident(condition, known) else S.false if impossible(condition, known) else condition


def _power_needs(base: Expr, exponent: Expr, known: Conditions) -> Boolean:
    if exponent.is_integer:
        return S.true if surely_positive(exponent, known, strict=False) else _against_zero(Ne, base, known)
    return _against_zero(Ge if surely_positive(exponent, known) else Gt, base, known)


SUM = Operation(operator.add, "adding #1 and #2")
DIFFERENCE = Operation(operator.sub, "subtracting #2 from #1")
PRODUCT = Operation(operator.mul, "multiplying #1 by #2")
QUOTIENT = Operation(operator.truediv, "dividing #1 by #2", lambda _, x, known: _against_zero(Ne, x, known))
POWER = Operation(operator.pow, "raising #1 to the power #2", _power_needs)


def combined(
    operation: Operation, left: Sequence[Branch], right: Sequence[Branch], neat: bool
) -> list[Branch]:
    """The operation on each pair of cases that can meet. With `neat`, the values are tidied.

    Where it is undefined on a pair, the later pairs are barred from answering in its place.
    """
    found: list[Branch] = []
    barred: list[Conditions] = []
    for (a, ours), (b, theirs) in product(left, right):
        known = merge(ours, theirs)
        if any(impossible(x, ours) for x in theirs) or any(impossible(x, theirs) for x in ours):
            continue
        denials = [Or(*(~x for x in earlier if x not in known)) for earlier in barred]
        if S.false in denials or any(set(conditions) <= set(known) for _, conditions in found):
            continue
        needed = merge([operation.needs(a, b, known)], _lost_infinities(operation, a, b))
        value = S.NaN if S.false in needed else operation.apply(a, b)
        is_defined = not value.has(S.NaN, S.ComplexInfinity)
        if is_defined:
            conditions = merge(known, (x for x in denials if not evident(x, known)), needed)
            is_plain = neat and value.free_symbols and not value.has(oo, -oo)
            found.append((tidy(value, conditions) if is_plain else value, conditions))
        elif not found:
            words = operation.words.replace("#1", brief(a)).replace("#2", brief(b))
            raise DomainError(f"There is no real value from {words}.")
        barred += [known] * bool(needed or not is_defined)
    if not found:
        raise DomainError("The conditions of the two results cannot hold together.")
    return found


def _lost_infinities(operation: Operation, a: Expr, b: Expr) -> Conditions:
    """SymPy takes `x - x` for 0 and `x/x` for 1, so an `x` that cancels must be finite."""
    parts = [x for x in a.atoms(Piecewise) | b.atoms(Piecewise) if any(p.expr.has(oo, -oo) for p in x.args)]
    needed = []
    for part in (x for x in parts if not operation.apply(a, b).has(x)):
        if not part.free_symbols <= a.free_symbols | b.free_symbols:
            raise UnsupportedError(f"{brief(part)} may be infinite, so it cannot cancel. Use .subs() first.")
        for place, piece in enumerate(part.args):
            if piece.expr.has(oo, -oo):
                needed.append(Or(~piece.cond, *(earlier.cond for earlier in part.args[:place])))
    return merge(needed)
