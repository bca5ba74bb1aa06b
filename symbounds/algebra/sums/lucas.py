"""The sequence in which every linear recurrence with constant coefficients can be written.

It is a polynomial in the coefficients, so unlike a formula in eigenvalues it is real, and has no special
points where they meet or vanish.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from itertools import combinations_with_replacement
from typing import Any

from flint import arb_mat, fmpq, fmpq_mat
from sympy import QQ, Dummy, Expr, Gt, Matrix, Mul, Poly, Rational, S, Symbol, expand_mul, eye, ring
from sympy.polys.matrices import DomainMatrix

from symbounds.algebra.conditions import Conditions, balanced, merge
from symbounds.algebra.rational import factored
from symbounds.algebra.special import Evaluate, Special
from symbounds.algebra.sums.powers import MOST_BITS
from symbounds.algebra.sums.ranges import Limit

_MOST_EXPANDED = 32


class Lucas(Special):
    """`Lucas(n, a1, ..., am)` is `U(n)`, where `U(n + m) = a1 U(n + m - 1) + ... + am U(n)`.

    It starts from `U(m - 1) = 1`, with 0 before that.
    """

    continuous_in = (1, 2, 3, 4)

    @classmethod
    def eval(cls, n: Expr, *weights: Expr) -> Expr | None:
        if not n.is_Integer:
            return None
        if n < len(weights):
            return S(int(n == len(weights) - 1))
        if all(x.is_Rational for x in weights):
            if int(n) * sum(max(abs(x.p), x.q).bit_length() for x in weights) > MOST_BITS:
                return None
            value = (fmpq_mat(_companion([fmpq(x.p, x.q) for x in weights])) ** int(n))[0, len(weights) - 1]
            return Rational(int(value.p), int(value.q))
        if n > _MOST_EXPANDED:
            return None
        polynomials, *names = ring([f"a{j}" for j in range(len(weights))], QQ)
        return _extended([polynomials(0)] * (len(names) - 1) + [polynomials(1)], names, n)[n].as_expr(
            *weights
        )

    def _ball(self, evaluate: Evaluate, precision: int) -> Any:
        n, *weights = map(evaluate, self.args)
        if (count := n.unique_fmpz()) is None or count >= 2**62:
            return evaluate(S.NaN)
        return (arb_mat(_companion(weights)) ** max(int(count), 0))[0, len(weights) - 1]

    def _eval_evalf(self, prec: int) -> Expr | None:
        n, *weights = self.args
        if not (n.is_Integer and all(x.is_number for x in weights)):
            return None
        digits = prec + 2 * len(weights) * n.p.bit_length()
        power = Matrix(_companion([x.evalf(digits) for x in weights])).pow(n, method="multiply")
        return power[0, -1]._eval_evalf(prec)

    def _eval_is_real(self) -> bool | None:
        return all(x.is_real for x in self.args) or None

    def _typeset(self, printer: Any) -> str:
        n, *weights = map(printer._print, self.args)
        return rf"\operatorname{{Lucas}}_{{{n}}}\left({', '.join(weights)}\right)"

    def stability(self) -> Conditions:
        """When it dies away: Hurwitz's test, after mapping the unit disc to the left half-plane."""
        weights, s = self.args[1:], Dummy()
        order = len(weights)
        names = [Dummy() for _ in weights]
        image = sum(
            a * (1 + s) ** (order - j) * (1 - s) ** j for j, a in enumerate([1, *(-x for x in names)])
        )
        c = Poly(image, s).all_coeffs()
        hurwitz = Matrix(order, order, lambda i, j: c[2 * j - i + 1] if 0 <= 2 * j - i + 1 <= order else 0)
        gaps = [*c, *(hurwitz[:size, :size].det() for size in range(order - 1, 1, -2))]
        values = dict(zip(names, weights, strict=True))
        return merge(balanced(Gt, gap.xreplace(values).expand().primitive()[1]) for gap in gaps)


def _companion(weights: Sequence[Any]) -> list[list[Any]]:
    order = len(weights)
    return [[int(j == i + 1) for j in range(order)] for i in range(order - 1)] + [list(weights[::-1])]


def _extended(first: Sequence[Any], weights: Sequence[Any], last: int) -> list[Any]:
    """The sequence that starts so, up to the place `last`."""
    values = list(first)
    while len(values) <= last:
        values.append(sum(weight * values[-1 - j] for j, weight in enumerate(weights)))
    return values


def matrix_power(matrix: Matrix, n: Expr) -> Matrix:
    """`matrix**n` for a whole `n >= 0`, by the Cayley-Hamilton theorem."""
    order, names = matrix.rows, Matrix(matrix.rows, matrix.rows, lambda *_: Dummy())
    entries = dict(zip(names, matrix, strict=True))
    weights = [factored(-x.xreplace(entries)) for x in names.charpoly().all_coeffs()[1:]]
    total, part = S.Zero * matrix, eye(order)
    for j, weight in enumerate(weights):
        total += Lucas(n + order - 1 - j, *weights) * part
        part = (matrix * part - weight * eye(order)).applyfunc(factored)
    return total


def lucas_sum(core: Expr, limit: Limit, degree: int) -> tuple[Expr, Expr] | None:
    """The sum of a product of at most `degree` shifts of one sequence, and its denominator."""
    index, lower, upper = limit
    powers = [x.as_base_exp() for x in Mul.make_args(core)]
    if not all(isinstance(x, Lucas) and n.is_Integer and 0 < n <= degree for x, n in powers):
        return None
    factors = [x for x, n in powers for _ in range(n)]
    weights, shifts = factors[0].args[1:], [x.args[0] - factors[0].args[0] for x in factors]
    if (
        len(factors) > degree
        or any(x.args[1:] != weights for x in factors)
        or any(x.has(index) for x in weights)
    ):
        return None
    if not all(x.is_Integer and abs(x) <= 12 for x in shifts):
        return None
    place = expand_mul(factors[0].args[0] + min(shifts))
    if (slope := place.diff(index)) not in (1, -1):
        return None
    first, last = (place.xreplace({index: end}) for end in (lower, upper)[::slope])
    tail, below, names, window = _tail(len(weights), tuple(sorted(int(x - min(shifts)) for x in shifts)))
    values = dict(zip(names, weights, strict=True))
    early, late = (
        tail.xreplace(values | {x: Lucas(end + j, *weights) for j, x in enumerate(window)})
        for end in (first, last + 1)
    )
    denominator = factored(below.xreplace(values))
    return None if denominator == 0 else ((early - late) / denominator, denominator)


@lru_cache(maxsize=64)
def _tail(order: int, shifts: tuple[int, ...]) -> tuple[Expr, Expr, list[Symbol], list[Symbol]]:
    """A form in `order` neighbouring terms that falls by the product at each step, as top and bottom."""
    names, window = ([Dummy() for _ in range(order)] for _ in range(2))
    terms = _extended(window, names, max(order, *shifts))
    monomials = list(combinations_with_replacement(range(order), len(shifts)))
    basis, moved = ([Mul(*(terms[j + step] for j in places)) for places in monomials] for step in (0, 1))
    columns = [*(a - b for a, b in zip(basis, moved, strict=True)), Mul(*(terms[j] for j in shifts))]
    rows = [[Poly(column, *window).coeff_monomial(x) for column in columns] for x in basis]
    system = DomainMatrix.from_Matrix(Matrix(rows)).convert_to(QQ[tuple(names)])
    top, bottom = system[:, :-1].solve_den(system[:, -1:])
    return top.to_Matrix().dot(basis), system.domain.to_sympy(bottom), names, window
