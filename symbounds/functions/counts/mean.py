"""The mean of a function of multinomial counts."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import product
from typing import Any

from sympy import Add, Expr, Lambda, Mul, Piecewise, Poly, Pow, S, Sum, Symbol, Tuple, binomial
from sympy.functions.combinatorial.numbers import stirling

from symbounds.algebra.rational import factored
from symbounds.algebra.special import Evaluate
from symbounds.algebra.substitute import substitute
from symbounds.functions.counts.multinomial import OverCounts, certain, masses, number_of_terms

_MOST_WRITTEN_OUT = 32
_HIGHEST_POWER = 16


class CountMean(OverCounts):
    """`CountMean(Lambda(counts, f), size, chances)` is `E f(counts)`: a closed form if `f` is a polynomial."""

    nargs = 3
    is_operator = True

    @classmethod
    def eval(cls, function: Lambda, size: Expr, chances: Tuple) -> Expr | None:
        counts, body = function.variables, function.expr

        def at(values: Sequence[Any]) -> Expr:
            return substitute(body, dict(zip(counts, map(S, values), strict=True)))

        if not body.has(*counts):
            return body
        if (sure := certain(size, chances)) is not None:
            return at(sure)
        if isinstance(body, Piecewise) and not any(piece.cond.has(*counts) for piece in body.args):
            return Piecewise(*((cls(Lambda(counts, x), size, chances), when) for x, when in body.args))
        powers = (x.exp for x in body.atoms(Pow) if x.exp.is_Integer and x.has(*counts))
        if body.is_polynomial(*counts) and all(power <= _HIGHEST_POWER for power in powers):
            return _by_moments(body, counts, size, chances)
        every = [*chances, 1 - Add(*chances)]
        if size.is_Integer and size > 0 and number_of_terms(int(size), every) <= _MOST_WRITTEN_OUT:
            terms = [(mass, at(values)) for values, mass in masses(int(size), every)]
            total = Add(*(mass * value for mass, value in terms))
            return factored(total) if all(x.is_rational_function() for _, x in terms) else total
        return None

    def _enclose(self, evaluate: Evaluate, size: int, chances: list[Any], precision: int) -> Any:
        body, counts = self.body, self.counts
        return sum(
            mass * evaluate(body, dict(zip(counts, values, strict=True)))
            for values, mass in masses(size, chances)
        )

    def _eval_derivative(self, x: Symbol) -> Any:
        """As the derivative of a CGF is taken: under the sum, where the law of the counts stays fixed."""
        if self.args[1].has(x) or self.args[2].has(x):
            return None
        return self.func(Lambda(self.counts, self.body.diff(x)), *self.args[1:])

    def _as_sum(self) -> Expr:
        (names, body), left = self._shown(), self.args[1]
        factors, limits = [], []
        for k, p in zip(names, self.args[2], strict=True):
            factors += [binomial(left, k, evaluate=False), p**k]
            limits.append(Tuple(k, 0, left))
            left -= k
        # Sum's own constructor would multiply the masses into each piece of the body.
        return Expr.__new__(Sum, Mul(*factors, (1 - Add(*self.args[2])) ** left, body), *reversed(limits))

    def _sympystr(self, printer: Any) -> str:
        return str(printer._print(self._as_sum()))

    def _typeset(self, printer: Any) -> str:
        return rf"\left[{printer._print(self._as_sum())}\right]"


def _by_moments(body: Expr, counts: Sequence[Symbol], size: Expr, chances: Tuple) -> Expr:
    """Powers are sums of falling powers, and a product of those of total degree `r` has the mean
    `size (size - 1) ... (size - r + 1)` times the same powers of the chances."""
    terms = []
    for powers, coefficient in Poly(body, *counts).terms():
        for falling in product(*(range(min(power, 1), power + 1) for power in powers)):
            shares = (stirling(a, r) * p**r for a, r, p in zip(powers, falling, chances, strict=True))
            terms.append(Mul(coefficient, *shares, *(size - j for j in range(sum(falling)))))
    return factored(Add(*terms))
