"""Keeps SymPy from carrying a `Piecewise` out of the sum that binds its index.

Each time that SymPy builds a sum, a product or a condition, it folds the cases inside into one `Piecewise`.
It goes through inner sums too, which sets their index free and changes the value, and its time is exponential
in the number of cases. Any `subs` builds them anew, in a user's hands as well, so SymPy itself is mended.
"""

from __future__ import annotations

from importlib import import_module
from typing import Any

from sympy import Basic, Piecewise, piecewise_fold
from sympy.concrete.expr_with_limits import ExprWithLimits


def _within_binders(expression: Any, evaluate: bool = True) -> Any:
    if isinstance(expression, ExprWithLimits) and any(
        piece.has(*expression.variables) for piece in expression.atoms(Piecewise)
    ):
        return expression
    return piecewise_fold(expression, evaluate)


def _if_single(term: Basic) -> Any:
    return _within_binders(term) if len(term.atoms(Piecewise)) == 1 else term


def mend() -> None:
    """The value of every expression stays what its author wrote; only the folded form is given up."""
    vars(import_module("sympy.functions.elementary.piecewise"))["piecewise_fold"] = _within_binders
    vars(import_module("sympy.concrete.expr_with_limits"))["piecewise_fold"] = _if_single
