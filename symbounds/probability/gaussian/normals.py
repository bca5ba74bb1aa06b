"""SymPy's normal variables as noise. Any other of its random variables would pass for a constant."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from sympy import Basic, Expr, Symbol

from symbounds.errors import ModelError
from symbounds.probability.family import stats_variables
from symbounds.probability.gaussian.family import Gaussian


class Normal(Gaussian):
    """Apart from any `Gaussian` of the same name."""

    __slots__ = ()


def with_gaussians(expression: Any, runs_over: Mapping[Symbol, Expr | None] | None = None) -> Any:
    """Each normal variable as a Gaussian of dimension 1. `runs_over` holds the indices of its rule."""
    found = stats_variables(expression) if isinstance(expression, Basic) else []
    repeated = [index for index, size in (runs_over or {}).items() if size != 1]
    for variable in found:
        law = getattr(variable.pspace, "distribution", None)
        if type(law).__name__ != "NormalDistribution":
            raise ModelError(
                f"{variable} is random but not normal. Gaussian data takes only Gaussian noise; "
                "for other noise, use sb.Discrete data and return a dict of probabilities."
            )
        if repeated:
            over = ", ".join(f"{index}: ..." for index in repeated)
            raise ModelError(
                f"{variable} could be one draw, or a new one for each {repeated[-1]}. Say which, with "
                f'sb.Gaussian("{variable}") or a member of sb.Gaussian("{variable}", over={{{over}}}).'
            )
        if sum(str(other) == str(variable) for other in found) > 1:
            raise ModelError(f"Two different random variables are both named {variable}.")
    if not found:
        return expression
    laws = {x: x.pspace.distribution for x in found}
    return expression.xreplace(
        {x: with_gaussians(law.mean) + Normal(str(x), variance=law.std**2) for x, law in laws.items()}
    )
