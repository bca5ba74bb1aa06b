"""A number known only by sampling."""

from __future__ import annotations

from typing import Any, NamedTuple

from sympy import Basic, Expr, Float

from symbounds.algebra.special import Special
from symbounds.errors import InputError
from symbounds.results.display import as_float

STANDARD_ERRORS = 4


class Estimate(NamedTuple):
    """A value and its error, which is four standard errors: 0 for a quantity with a closed form."""

    value: float
    error: float

    @staticmethod
    def of_mean(samples: Any) -> Estimate:
        """The mean of an array of independent samples."""
        mean = float(samples.mean())
        if abs(mean) == float("inf"):
            return Estimate(mean, 0.0)
        return Estimate(mean, STANDARD_ERRORS * float(samples.std(ddof=1)) / len(samples) ** 0.5)

    @staticmethod
    def of(expression: Expr, seed: int) -> Estimate:
        """Sample the parts that have no other value, and carry their errors through the rest."""
        if expression.free_symbols:
            names = ", ".join(sorted(str(x) for x in expression.free_symbols if x.is_symbol))
            raise InputError(f"The result is not a number yet: give values to {names} with .subs().")
        parts = {part: Estimate(*part._estimate(seed)) for part in sampled_parts(expression)}
        centre = {part: Float(estimate.value) for part, estimate in parts.items()}

        def at(moved: dict[Expr, Float]) -> float:
            return as_float(expression.xreplace(centre | moved))

        value = at({})
        swings = (
            max(abs(at({part: Float(estimate.value + side * estimate.error)}) - value) for side in (1, -1))
            for part, estimate in parts.items()
            if estimate.error
        )
        return Estimate(value, float(sum(swings)))


def sampled_parts(expression: Basic) -> set[Expr]:
    """The outermost parts that are known only by sampling."""
    if isinstance(expression, Special) and expression.is_sampled:
        return {expression}
    return {part for argument in expression.args for part in sampled_parts(argument)}
