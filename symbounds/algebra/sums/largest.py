"""The maximum over a range of symbolic length."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from typing import Any

from sympy import Abs, Expr, Ge, Indexed, Lambda, MatrixExpr, Max, Mul, S, Sum, Symbol, sift

from symbounds.algebra.conditions import Conditions
from symbounds.algebra.special import Evaluate, Special
from symbounds.algebra.substitute import substitute
from symbounds.algebra.sums.normal import instantiate
from symbounds.algebra.sums.ranges import Limit, fresh_index
from symbounds.algebra.table import Entry
from symbounds.errors import LimitError

LONGEST_RANGE = 100_000


class Largest(Special):
    """`Largest(Lambda(j, term), size)` is the greatest term for `j` from 1 to `size`."""

    nargs = 2
    is_operator = True
    is_extended_real = True
    continuous_in = (0,)

    @classmethod
    def eval(cls, function: Lambda, size: Expr) -> Expr | None:
        (index,), term = function.variables, function.expr
        if term == index:
            return size
        if index not in term.free_symbols:
            return term
        if not size.is_Integer or term.has(MatrixExpr):  # SymPy would compare eigenvalues at every rebuild.
            return None
        if size > LONGEST_RANGE:
            raise LimitError(f"A maximum over {size} terms is past the limit of {LONGEST_RANGE}: choose one.")
        terms = {substitute(term, {index: S(place)}) for place in range(1, size + 1)}
        if any(x.has(S.NaN, S.ComplexInfinity) for x in terms):
            return S.NaN
        rational = [x for x in terms if x.is_Rational]
        rest = terms.difference(rational)
        # SymPy compares every pair of arguments, so the plain numbers are settled first.
        return Max(*rest, *sorted(rational)[-1:], evaluate=len(rest) <= 12 and not term.has(Special))

    def _domain(self) -> Conditions:
        """It is finite where the sum of its terms is."""
        (index,), term = self.args[0].args
        total = Abs(Sum(term, (index, 1, self.args[1])), evaluate=False)
        return Ge(self.args[1], 1), Ge(total, 0, evaluate=False)

    def _ball(self, evaluate: Evaluate, precision: int) -> Any:
        (index,), term = self.args[0].args
        size = evaluate(self.args[1]).unique_fmpz()
        if size is None or not 1 <= size <= LONGEST_RANGE:
            return evaluate(S.NaN)
        balls = (evaluate(term, {index: S(place)}) for place in range(1, int(size) + 1))
        return reduce(lambda best, ball: best.max(ball), balls)

    def _sympystr(self, printer: Any) -> str:
        index, term, size = map(printer._print, (*self.args[0].variables, self.args[0].expr, self.args[1]))
        return f"max({term} for {index} <= {size})"

    def _typeset(self, printer: Any) -> str:
        index, term, size = map(printer._print, (*self.args[0].variables, self.args[0].expr, self.args[1]))
        return rf"\max_{{{index}\le {size}}}\left\{{{term}\right\}}"


def largest(term: Expr, index: Symbol, size: Expr) -> Expr:
    """The maximum of `term` over `index` from 1 to `size`, with nonnegative constant factors outside."""
    outside, inside = sift(
        Mul.make_args(term), lambda x: index not in x.free_symbols and bool(x.is_nonnegative), binary=True
    )
    inner = index if index.is_Dummy else Symbol(index.name, **fresh_index().assumptions0)
    return Mul(*outside) * Largest(Lambda(inner, instantiate(Mul(*inside), {index: inner})), size)


def extreme(expression: Expr, limits: Sequence[Limit], side: int) -> Expr:
    """The greatest (`side` 1) or least (`side` -1) value over the limits."""
    for index, lower, upper in reversed(limits):
        if index not in expression.free_symbols:
            continue
        slope = (
            side * expression.diff(index)
            if expression.is_polynomial(index) and not expression.has(Indexed, Entry)
            else S.NaN
        )
        if slope.is_nonnegative or slope.is_nonpositive:
            expression = expression.xreplace({index: upper if slope.is_nonnegative else lower})
        else:
            shifted = (side * expression).xreplace({index: index + lower - 1})
            expression = side * largest(shifted, index, upper - lower + 1)
    return expression
