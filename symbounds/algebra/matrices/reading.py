"""A user's covariance matrix: symmetric and positive definite, or under conditions that make it so."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from itertools import combinations
from typing import Any

from sympy import Expr, Ge, Gt, ImmutableMatrix, MatrixBase, MatrixExpr, MatrixSymbol, S

from symbounds.algebra.conditions import Conditions, merge
from symbounds.algebra.matrices import exact
from symbounds.algebra.matrices.words import combination, entries, is_given, words
from symbounds.algebra.rational import vanishes
from symbounds.algebra.values import as_meant
from symbounds.algebra.values import exact as exactly
from symbounds.errors import DomainError, InputError, LimitError, brief

# A product of matrices in floats is symmetric only to about this share of its diagonal.
_ROUNDING = S(10) ** -12


def is_matrix(given: Any) -> bool:
    """Whether it is one matrix, as SymPy's or as rows of scalars, and not a list of matrices."""
    rows = _items(given)
    return _is_sympy(given) or bool(rows) and all(_items(row) and not _items(_items(row)[0]) for row in rows)


def _is_sympy(given: Any) -> bool:
    return isinstance(given, MatrixBase | MatrixExpr)


def _items(given: Any) -> list[Any]:
    given = given.tolist() if hasattr(given, "ndim") else given
    is_list = isinstance(given, Iterable) and not isinstance(given, str | Expr | Mapping | MatrixBase)
    return list(given) if is_list else []


def read_matrix(what: str, given: Any) -> MatrixExpr:
    """An explicit matrix, or a sum of multiples of such, of matrix symbols and of the identity."""
    if not is_matrix(given):
        raise InputError(f"{what} must be a square matrix or a MatrixSymbol, not {brief(given)}.")
    if not isinstance(given, MatrixExpr) or isinstance(given, MatrixBase):
        return _explicit(what, given.tolist() if _is_sympy(given) else list(map(_items, _items(given))))
    if given.rows != given.cols:
        raise InputError(f"{what} must be square, but it is {given.rows} by {given.cols}.")
    if is_given(given) and set(words(given)) - {()}:
        return _explicit(what, entries(given).tolist())
    terms = {}
    for word, scale in words(given).items():
        if len(word) > 1 or not all(isinstance(x, MatrixSymbol | MatrixBase) for x in word):
            raise InputError(
                f"{what} may add and scale matrices, but {brief(given)} does more. "
                "Use one MatrixSymbol for the whole."
            )
        terms[tuple(read_matrix(what, x) if isinstance(x, MatrixBase) else x for x in word)] = _entry(scale)
        if scale.is_real is False:
            raise DomainError(f"{what} has the coefficient {scale}, which is not a real number.")
        if scale.is_negative:
            raise DomainError(
                f"{what}, {brief(given)}, subtracts a matrix. Use one MatrixSymbol for the whole."
            )
    return combination(terms, given.rows)


def _entry(x: Any) -> Expr:
    return exactly(as_meant(x))


def _explicit(what: str, given: list[list[Any]]) -> ImmutableMatrix:
    size = len(given)
    if not size or any(len(row) != size for row in given):
        raise InputError(f"{what} must be square, with as many entries in each row as it has rows.")
    if size > exact.MOST_ROWS:
        raise LimitError(f"{what} has {size} rows, past the limit of {exact.MOST_ROWS}.")
    rows = [[_entry(x) for x in row] for row in given]
    for x in (x for row in rows for x in row if not x.is_Rational and (x.is_real is False or x is S.NaN)):
        raise DomainError(f"{what} has the entry {x}, which is not a real number.")
    for b, a in combinations(range(size), 2):
        if rows[a][b] == rows[b][a]:
            continue
        gap, scale = rows[a][b] - rows[b][a], rows[a][a] * rows[b][b]
        if not (gap**2 <= _ROUNDING**2 * scale if (gap * scale).is_Rational else vanishes(gap)):
            raise DomainError(
                f"{what} is not symmetric: it has {rows[a][b]} in row {a + 1}, column {b + 1}, "
                f"and {rows[b][a]} opposite."
            )
        rows[a][b] = rows[b][a]
    matrix = ImmutableMatrix(rows)
    is_numeric = all(x.is_Rational for row in rows for x in row)
    if not exact.is_definite(rows) if is_numeric else any(x.is_positive is False for x in _minors(matrix)):
        raise DomainError(f"{what} is not positive definite.")
    return matrix


def needs(matrix: MatrixExpr) -> Conditions:
    """What makes a matrix from `read_matrix` positive definite."""
    terms = words(matrix)
    signs = [*(Ge(scale, 0) for scale in terms.values()), Gt(sum(terms.values()), 0)]
    return merge(signs[len(terms) == 1 :], (Gt(x, 0) for word in terms for one in word for x in _minors(one)))


def _minors(matrix: MatrixExpr) -> list[Expr]:
    """The leading ones of a matrix with symbols among its entries."""
    if not isinstance(matrix, MatrixBase) or all(x.is_Rational for x in matrix):
        return []
    return [exact.determinant([(S.One, matrix[:m, :m].tolist())]) for m in range(1, matrix.rows + 1)]
