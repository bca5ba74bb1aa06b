"""A matrix expression as a sum of products of matrices, each with a scalar coefficient."""

from __future__ import annotations

from collections.abc import Mapping
from functools import reduce
from itertools import groupby
from operator import mul

from sympy import (
    Expr,
    Identity,
    ImmutableMatrix,
    Inverse,
    MatAdd,
    MatMul,
    MatPow,
    MatrixExpr,
    MatrixSymbol,
    S,
    ZeroMatrix,
    default_sort_key,
)

from symbounds.algebra.polynomials import gathered

# Matrices in the order in which they are multiplied. The empty word is the identity.
Word = tuple[MatrixExpr, ...]


def words(matrix: Expr) -> dict[Word, Expr]:
    """Each word with its coefficient, which is not 0. A scalar counts as that multiple of the identity."""
    if not matrix.is_Matrix or isinstance(matrix, Identity | ZeroMatrix):
        pairs = [((), S(int(isinstance(matrix, Identity))) if matrix.is_Matrix else matrix)]
    elif isinstance(matrix, MatAdd):
        pairs = [pair for part in matrix.args for pair in words(part).items()]
    elif isinstance(matrix, Inverse) and set(inner := words(matrix.arg)) <= {()}:
        pairs = [((), 1 / inner.get((), S.Zero))]
    elif isinstance(matrix, MatMul) or (isinstance(matrix, MatPow) and matrix.exp in range(9)):
        pairs = [((), S.One)]
        for factor in matrix.args if isinstance(matrix, MatMul) else [matrix.base] * int(matrix.exp):
            pairs = [(a + b, c * e) for a, c in pairs for b, e in words(factor).items()]
    else:
        pairs = [((matrix,), S.One)]
    return {word: scale for word, scale in gathered(pairs).items() if scale != 0}


def product(word: Word, size: Expr) -> MatrixExpr:
    """The word as one matrix, which is explicit if all its parts are."""
    if word and is_given(*word):
        return reduce(mul, (ImmutableMatrix(x.doit().as_explicit()) for x in word))
    powers = [(x, len(list(same))) for x, same in groupby(word)]
    factors = [x if count == 1 else MatPow(x, count) for x, count in powers]
    return MatMul(*factors) if len(factors) > 1 else factors[0] if factors else Identity(size)


def combination(terms: Mapping[Word, Expr], size: Expr) -> MatrixExpr:
    """The inverse of `words`. The coefficients stay outside any explicit matrix."""
    parts = []
    for word in sorted(terms, key=lambda word: (not word, len(word), list(map(default_sort_key, word)))):
        matrix = product(word, size)
        factors = matrix.args if isinstance(matrix, MatMul) else (matrix,)
        parts += [matrix if terms[word] == 1 else MatMul(terms[word], *factors)] * (terms[word] != 0)
    return MatAdd(*parts) if len(parts) > 1 else parts[0] if parts else ZeroMatrix(size, size)


def multiple(matrix: MatrixExpr) -> Expr | None:
    """`c`, if the matrix is `c` times the identity."""
    terms = words(matrix)
    return terms.get((), S.Zero) if set(terms) <= {()} else None


def is_given(*matrices: MatrixExpr) -> bool:
    """Whether every entry is known, if only as a formula."""
    return all(S(x.rows).is_Integer and not x.has(MatrixSymbol) for x in matrices)


def entries(matrix: MatrixExpr) -> ImmutableMatrix:
    """A given matrix, written out."""
    size = int(matrix.rows)
    parts = (scale * product(word, size).as_explicit() for word, scale in words(matrix).items())
    return ImmutableMatrix(sum(parts, ImmutableMatrix.zeros(size)))


def worked_out(matrix: MatrixExpr) -> MatrixExpr:
    """Written out if it is given, and else with like terms gathered."""
    return entries(matrix) if is_given(matrix) else combination(words(matrix), matrix.rows)
