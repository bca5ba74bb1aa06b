"""Covariance matrices: traces, determinants and eigenvalues, of symbols and of given entries."""

from sympy import Expr, MatAdd, MatMul

# SymPy pulls a number out of a sum of matrices as if they were scalars, and then fails on its own result.
# Building a `Max` of determinants does that, and so does any later `subs` of one.
MatAdd.as_content_primitive = MatMul.as_content_primitive = Expr.as_content_primitive
