"""Numbers that are functions of a matrix. Each is worked out as soon as the matrix is given."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from sympy import (
    Add,
    Basic,
    Determinant,
    Expr,
    Float,
    ImmutableMatrix,
    Inverse,
    MatMul,
    MatrixExpr,
    MatrixSymbol,
    Max,
    S,
    Trace,
    Tuple,
    oo,
    sqrt,
)

from symbounds.algebra.matrices import exact
from symbounds.algebra.matrices.words import combination, entries, is_given, multiple, product, words
from symbounds.algebra.norm import sqnorm
from symbounds.algebra.rational import factored
from symbounds.algebra.special import Evaluate, Special


def trace(matrix: MatrixExpr) -> Expr:
    def of(word: tuple[MatrixExpr, ...]) -> Expr:
        whole = product(word, matrix.rows)
        return S(matrix.rows) if not word else whole.trace() if is_given(whole) else Trace(whole)

    return Add(*(scale * of(word) for word, scale in words(matrix).items()))


def determinant(matrix: MatrixExpr) -> Expr:
    if (scale := multiple(matrix)) is not None:
        return scale ** S(matrix.rows)
    if is_given(matrix):
        return exact.determinant(_pencil(matrix))
    return Determinant(combination(words(matrix), matrix.rows))


def _pencil(matrix: MatrixExpr) -> exact.Pencil:
    return [(c, product(word, matrix.rows).as_explicit().tolist()) for word, c in words(matrix).items()]


class top_eigenvalue(Special):
    """The largest eigenvalue of a symmetric matrix."""

    nargs = 1
    is_real = True
    continuous_in = (0,)

    @classmethod
    def eval(cls, matrix: MatrixExpr) -> Expr | None:
        if (scale := multiple(matrix)) is not None or not is_given(matrix):
            return scale
        roots = [largest_root(*factor[:-1]) for factor in exact.characteristic_factors(_pencil(matrix))]
        return Max(*roots)

    def _eval_is_positive(self) -> bool | None:
        return isinstance(self.args[0], MatrixSymbol) or None

    def _typeset(self, printer: Any) -> str:
        return rf"\lambda_{{\max}}\left({printer._print(self.args[0])}\right)"


class largest_root(Special):
    """That of `c0 + c1 x + ... + x^m`, given `c0, c1, ...`. All the polynomial's roots are real."""

    is_real = True

    @classmethod
    def eval(cls, *lower: Expr) -> Expr | None:
        if len(lower) == 2:
            return (sqrt(factored(lower[1] ** 2 - 4 * lower[0])) - lower[1]) / 2
        return -lower[0] if len(lower) == 1 else None

    def _is_continuous(self, limits: Mapping[int, Basic]) -> bool:
        return not any(x.has(oo, -oo) for x in limits.values())

    def _eval_is_positive(self) -> bool | None:
        return self.args[-1].is_negative or None  # The roots add up to minus that coefficient.

    def _ball(self, evaluate: Evaluate, precision: int) -> Any:
        """A point is past the root just when every derivative is positive there."""
        from flint import arb, arb_poly

        lower = [evaluate(c) for c in self.args]
        if not all(c.is_finite() for c in lower):
            return arb.nan()
        # No root is farther from 0 than the root of the sum of all their squares.
        high = (abs(lower[-1] * lower[-1] - 2 * lower[-2]).upper().sqrt() * 1.0371).upper()
        polynomial, low = arb_poly([*lower, 1]), (-high * 1.0173).lower()
        for _ in range(precision):
            middle = ((low + high) / 2).mid()
            shifted = polynomial(arb_poly([middle, 1])).coeffs()
            if all(c > 0 for c in shifted):
                high = middle
            elif any(c <= 0 for c in shifted):
                low = middle
            else:
                break
        return low.union(high)

    def _eval_evalf(self, prec: int) -> Expr | None:
        from flint import arb, ctx, fmpq

        for doubling in range(6 if all(c.is_Rational for c in self.args) else 0):
            with ctx.workprec(bits := (prec + 40) << doubling):
                found = self._ball(lambda c: arb(fmpq(c.p, c.q)), bits)
            if found.rel_accuracy_bits() > prec:
                return Float(found.mid()._mpf_, precision=prec)
        return None

    def _typeset(self, printer: Any) -> str:
        return rf"\operatorname{{maxroot}}\left({','.join(map(printer._print, self.args))},1\right)"


class quadratic_form(Special):
    """`v' M v`. The vector is as under `sqnorm`, or a `Tuple` of coordinates. `M` may end in an inverse."""

    nargs = 2
    is_operator = True
    is_real = True
    continuous_in = (0, 1)

    @classmethod
    def eval(cls, vector: Any, matrix: MatrixExpr) -> Expr | None:
        is_listed = isinstance(vector, Tuple)
        if all(x == 0 for x in (vector if is_listed else [vector])):
            return S.Zero
        if (scale := multiple(matrix)) is not None:
            return scale * (Add(*(x**2 for x in vector)) if is_listed else sqnorm(vector))
        if not (is_listed and is_given(matrix)):
            return None
        column = ImmutableMatrix(vector)
        *first, last = matrix.args if isinstance(matrix, MatMul) else (matrix,)
        if not isinstance(last, Inverse):
            return (column.T * entries(matrix) * column)[0]
        size = len(vector)
        before = words(MatMul(*first, ImmutableMatrix.eye(size)))
        # For a row r, `r L^-1 v` is minus the determinant of L bordered by r and v, over that of L.
        pencil = _pencil(last.arg)
        bordered = [(c, [[*row, S.Zero] for row in rows] + [[S.Zero] * (size + 1)]) for c, rows in pencil]
        bordered.append((S.One, [[S.Zero] * size + [x] for x in vector] + [[S.Zero] * (size + 1)]))
        for word, c in before.items():
            row = [*(column.T * product(word, size)), S.Zero]
            bordered.append((c, [[S.Zero] * (size + 1)] * size + [row]))
        return -exact.determinant(bordered) / exact.determinant(pencil)

    def _typeset(self, printer: Any) -> str:
        vector, matrix = map(printer._print, self.args)
        return rf"\left\|{vector}\right\|^2_{{{matrix}}}"


# Each with the function that builds it, and works it out where it can.
OF_A_MATRIX: dict[type, Any] = {Trace: trace, Determinant: determinant, top_eigenvalue: top_eigenvalue}
