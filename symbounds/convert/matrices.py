"""SymPy's matrix expressions as terms, and back."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import sympy as sp
from sympy import Basic
from sympy.matrices.exceptions import MatrixError

from symbounds.algebra.matrices.functions import top_eigenvalue
from symbounds.algebra.values import variables
from symbounds.errors import InputError
from symbounds.statements.matrices.sizes import definite, exponent_of, fitted, is_matrix, name_of, size_of
from symbounds.statements.sorts import Misfit
from symbounds.statements.terms import Term, call, joined
from symbounds.statements.text import show

_MEASURES: dict[str, Any] = {"trace": sp.Trace, "det": sp.Determinant, "top": top_eigenvalue}


def matrix_symbols(*formulas: Basic) -> list[sp.MatrixSymbol]:
    return sorted((x for x in variables(*formulas) if isinstance(x, sp.MatrixSymbol)), key=str)


def scalars(formula: Basic) -> set[Any]:
    """Its free symbols and indexed bases, with those in the sizes of its matrices."""
    return {x for x in variables(formula) if not isinstance(x, sp.MatrixSymbol)}


def matrix_term(e: Basic, inert: Callable[[Basic], Term]) -> Term | None:
    """That of a matrix, or of a number that is taken of one."""
    for op, kind in _MEASURES.items():
        if isinstance(e, kind):
            is_explicit = op != "top" and e.has(sp.ImmutableMatrix) and not e.has(sp.MatrixSymbol)
            return inert(_worked_out(e)) if is_explicit else call(op, inert(e.args[0]))
    if not isinstance(e, sp.MatrixExpr):
        return None
    if e.rows != e.cols:
        raise InputError(f"{e} is not square. Only symmetric positive definite matrices are judged.")
    size = inert(sp.S(e.rows))
    if isinstance(e, sp.MatrixSymbol):
        return definite(e.name, size)
    if isinstance(e, sp.Identity | sp.ZeroMatrix):
        return call("identity", size) if e.is_Identity else call("mul", 0, call("identity", size))
    if isinstance(e, sp.MatAdd | sp.MatMul):
        return joined("add" if isinstance(e, sp.MatAdd) else "mul", [inert(x) for x in e.args])
    if isinstance(e, sp.MatPow):
        return call("pow", inert(e.base), inert(e.exp))
    if isinstance(e, sp.Transpose):
        return call("transpose", inert(e.arg))
    raise InputError(
        f"Cannot read the matrix {e}. Matrix symbols are judged in sums, products and whole powers, "
        "with the identity but with no explicit matrix."
    )


def _worked_out(e: Basic) -> Basic:
    try:
        matrix = e.args[0].doit().as_explicit()
        return matrix.trace() if isinstance(e, sp.Trace) else matrix.det(method="berkowitz")
    except (MatrixError, ValueError) as error:
        raise InputError(f"{e} has no value: {error}") from None


def matrix_expression(term: Term, build: Callable[[Term], Any]) -> Any:
    """For a term that is a matrix, or has one as an operand. What is ill-sorted raises `InputError`."""
    try:
        term = fitted(term)
        size = build(size_of(term))
    except Misfit as misfit:
        raise InputError(misfit.args[0].format(*map(show, misfit.args[1:]))) from None

    def built(x: Term) -> Any:
        if not is_matrix(x):
            return build(x)
        if x.op in ("definite", "identity"):
            return sp.MatrixSymbol(name_of(x), size, size) if x.op == "definite" else sp.Identity(size)
        if x.op == "pow":
            base, power = built(x.args[0]), exponent_of(x)
            return sp.Inverse(base) if power == -1 else sp.MatPow(base, power)
        parts = [built(part) for part in x.args]
        if x.op in ("add", "transpose"):
            return sp.MatAdd(*parts) if x.op == "add" else sp.Transpose(*parts)
        factors = [y for part in parts for y in (part.args if isinstance(part, sp.MatMul) else [part])]
        scale = sp.Mul(-1 if x.op == "neg" else 1, *(y for y in factors if not y.is_Matrix))
        factors = [*sp.Mul.make_args(scale)] * (scale != 1) + [y for y in factors if y.is_Matrix]
        return sp.MatMul(*factors) if factors[1:] else factors[0]

    if term.op == "==":
        return sp.Eq(*map(built, term.args), evaluate=False)
    if term.op == "dim":
        return size
    return _MEASURES[term.op](built(term.args[0])) if term.op in _MEASURES else built(term)
