"""Keeps SymPy from carrying a `Piecewise` out of the sum that binds its index.

Each time that SymPy builds a sum, a product or a condition, it folds the cases inside into one `Piecewise`.
It goes through inner sums too, which sets their index free and changes the value, and its time is exponential
in the number of cases. Any `subs` builds them anew, in a user's hands as well, so SymPy itself is mended.
"""

from __future__ import annotations

from importlib import import_module
from typing import Any

from sympy import ITE, Basic, Dummy, Expr, Lambda, Piecewise, piecewise_fold
from sympy.concrete.expr_with_limits import ExprWithLimits


def _within_binders(expression: Any, evaluate: bool = True) -> Any:
    """Such sums are hidden meanwhile, since SymPy folds again and again while it sees a case in a case."""
    if not isinstance(expression, Basic) or not expression.has(Piecewise):
        return expression
    names = {binder: Dummy() for binder in _outermost(expression)}
    bare = expression.xreplace(names)
    if not bare.has(Piecewise):
        return expression
    folded = piecewise_fold(bare, evaluate)
    if names and isinstance(folded, Piecewise) and not isinstance(expression, Expr):
        folded = folded.rewrite(ITE)  # SymPy does this next to a condition, and would reach into the sums.
    return folded.xreplace({name: binder for binder, name in names.items()})


def _outermost(x: Basic) -> set[Basic]:
    """The outermost sums, products and maxima with a case that depends on an index bound in them."""
    if not (isinstance(x, ExprWithLimits) or any(isinstance(part, Lambda) for part in x.args)):
        return set().union(*map(_outermost, x.args))
    indices = [index for binder in x.atoms(ExprWithLimits, Lambda) for index in binder.variables]
    return {x} if any(piece.has(*indices) for piece in x.atoms(Piecewise)) else set()


def _if_single(term: Basic) -> Any:
    return _within_binders(term) if len(term.atoms(Piecewise)) == 1 else term


def mend() -> None:
    """The value of every expression stays what its author wrote; only the folded form is given up."""
    vars(import_module("sympy.functions.elementary.piecewise"))["piecewise_fold"] = _within_binders
    vars(import_module("sympy.concrete.expr_with_limits"))["piecewise_fold"] = _if_single
