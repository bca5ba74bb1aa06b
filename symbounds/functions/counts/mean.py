"""The mean of a function of multinomial counts."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import product
from math import inf, prod
from typing import Any

from sympy import QQ, Add, Expr, Lambda, Mul, Piecewise, Pow, Rel, S, Sum, Symbol, Tuple, binomial, ring
from sympy.functions.combinatorial.numbers import stirling

from symbounds.algebra.hiding import StandIns, is_polynomial
from symbounds.algebra.rational import factored
from symbounds.algebra.special import Evaluate
from symbounds.algebra.substitute import substitute
from symbounds.functions.counts.multinomial import OverCounts, certain, masses, number_of_terms

_MOST_WRITTEN_OUT = 32
_HIGHEST_DEGREE = 16


class CountMean(OverCounts):
    """`CountMean(Lambda(counts, f), size, chances)` is `E f(counts)`, closed if `f` is a polynomial."""

    nargs = 3
    is_operator = True
    continuous_in = (0, 2)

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
        if _degree(body, counts) <= _HIGHEST_DEGREE:
            return _by_moments(body, counts, size, chances)
        # Substitution takes a comparison with an undefined side for false, and a ball does not.
        if any(x.exp.is_negative and x.has(*counts) for test in body.atoms(Rel) for x in test.atoms(Pow)):
            return None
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


def _degree(x: Expr, counts: Sequence[Symbol]) -> float:
    """As a polynomial in the counts; infinite if it is none."""
    if x in counts or not x.has(*counts):
        return int(x in counts)
    if not is_polynomial(x):
        return inf
    if x.is_Pow:
        return int(x.exp) * _degree(x.base, counts)
    degrees = [_degree(part, counts) for part in x.args]
    return max(degrees) if x.is_Add else sum(degrees)


def _by_moments(body: Expr, counts: Sequence[Symbol], size: Expr, chances: Tuple) -> Expr:
    """Powers are sums of falling powers, and a product of those of total degree `r` has the mean
    `size (size - 1) ... (size - r + 1)` times the same powers of the chances."""
    names = StandIns()
    hidden = [names.hide(x, is_polynomial) for x in (*counts, size, body, *chances)]
    polynomials = ring(list(names.values()), QQ)[0]
    *_, length, polynomial = parts = [polynomials.from_expr(x) for x in hidden[: len(counts) + 2]]
    places = [polynomials.gens.index(k) for k in parts[:-2]]
    shares = [polynomials.from_expr(x) for x in hidden[len(counts) + 2 :]]

    by_degree: dict[int, Any] = {}
    for monomial, coefficient in polynomial.items():
        rest = tuple(power * (j not in places) for j, power in enumerate(monomial))
        used = [(monomial[j], p) for j, p in zip(places, shares, strict=True) if monomial[j]]
        for falling in product(*(range(1, power + 1) for power, _ in used)):
            term = polynomials({rest: coefficient})
            for (power, p), r in zip(used, falling, strict=True):
                term *= int(stirling(power, r)) * p**r
            by_degree[sum(falling)] = by_degree.get(sum(falling), 0) + term
    total = sum((x * prod(length - j for j in range(r)) for r, x in by_degree.items()), polynomials.zero)
    return factored(total.as_expr(*names))
