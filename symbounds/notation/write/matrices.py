"""Traces, determinants and matrices as labels around scalars, which both printers know how to lay out."""

from __future__ import annotations

from functools import lru_cache, reduce

from sympy import (
    Add,
    Basic,
    Determinant,
    Expr,
    Inverse,
    MatMul,
    MatPow,
    MatrixBase,
    MatrixExpr,
    MatrixSymbol,
    S,
    Symbol,
    Trace,
    Transpose,
)

from symbounds.algebra.labels import Label
from symbounds.algebra.matrices.words import combination, words
from symbounds.notation.write.layout import rebuilt

_MOST_SHOWN = 6


class _Matrix(Label):
    """A matrix or a product of them."""


class Det(Label):
    """A determinant, which needs no brackets after a logarithm."""


@lru_cache(maxsize=1024)
def as_scalars(x: Basic) -> Basic:
    """For display alone."""
    if isinstance(x, MatrixExpr):
        return _sum(x)
    if not x.has(MatrixExpr):
        return x
    parts = [as_scalars(part) for part in x.args]
    if isinstance(x, Trace):
        return Label("tr(#1)", r"\operatorname{tr}\left(#1\right)", *parts)
    if isinstance(x, Determinant):
        return Det("det(#1)", r"\det\left(#1\right)", *parts)
    return rebuilt(x, parts)


def _sum(matrix: MatrixExpr) -> Expr:
    if isinstance(matrix, MatMul) and isinstance(matrix.args[-1], Inverse) and len(matrix.args) > 1:
        *first, last = matrix.args
        return _Matrix("#(1)*#2", r"#(1)\,#2", _sum(MatMul(*first)), _one(last))
    terms = []
    for word, scale in words(matrix).items():
        whole = combination({word: 1}, matrix.rows) if word else None
        factors = whole.args if isinstance(whole, MatMul) else [whole] * bool(word)
        shown = [_one(x) for x in factors] or [_Matrix("I", "I_{#1}", S(matrix.rows))]
        terms.append(as_scalars(scale) * reduce(lambda a, b: _Matrix("#1*#2", "#1 #2", a, b), shown))
    return Add(*terms)


def _one(matrix: MatrixExpr) -> Expr:
    if isinstance(matrix, MatrixSymbol):
        return _Matrix("#1", "#1", Symbol(matrix.name))
    if isinstance(matrix, MatrixBase):
        if matrix.rows > _MOST_SHOWN:
            return _Matrix("[#1 by #1]", r"[#1\times #1]", S(matrix.rows))
        rows = [reduce(lambda a, b: Label("#1, #2", "#1 & #2", a, b), row) for row in matrix.tolist()]
        table = reduce(lambda a, b: Label("#1], [#2", r"#1 \\ #2", a, b), rows)
        return _Matrix("[[#1]]", r"\begin{pmatrix} #1 \end{pmatrix}", table)
    if isinstance(matrix, MatPow):
        base = "#1" if isinstance(matrix.base, MatrixSymbol) else "(#1)"
        latex = base.replace("(", r"\left(").replace(")", r"\right)")
        power = "#2" if matrix.exp.is_Integer and matrix.exp > 0 else "(#2)"
        return _Matrix(f"{base}**{power}", latex + "^{#2}", _sum(matrix.base), matrix.exp)
    return (
        _Matrix("(#1)^T", r"\left(#1\right)^\top", _sum(matrix.T))
        if isinstance(matrix, Transpose)
        else matrix
    )
