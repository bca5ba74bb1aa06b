"""A result that holds matrices, as a function: they are put in exactly, and what is left runs on arrays."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from numbers import Real
from typing import Any

from sympy import Basic, MatrixSymbol

from symbounds.algebra.given import resolve
from symbounds.algebra.matrices.functions import quadratic_form
from symbounds.algebra.values import variables
from symbounds.errors import InputError
from symbounds.numeric.arrays.compiled import Compiled, NumericFunction, may_be_vector
from symbounds.results import Derivation

# With more, a determinant of numbers is so much quicker than one of symbols that single numbers go in too.
_FEW_ROWS = 12


class FunctionOfMatrices(Compiled):
    """A call takes one value for each matrix, for their size, and for a vector that they multiply."""

    def __init__(self, arguments: Sequence[Basic], result: Derivation, digits: int | None) -> None:
        super().__init__(arguments, result, digits)
        if result.value.is_Matrix:
            raise InputError("lambdify takes a number, and this result is a matrix: use .subs().")
        parts = result.expressions()
        matrices = {x for part in (*parts, *arguments) for x in part.atoms(MatrixSymbol)}
        vectors = variables(*(x.args[0] for part in parts for x in part.atoms(quadratic_form)))
        needed = {x.name for x in (*matrices, *(x for x in vectors if may_be_vector(x, result.value)))}
        if lacking := sorted(needed - set(self._names)):
            raise InputError(
                f"The result depends on {', '.join(lacking)}: add to the arguments, or use .subs() first."
            )
        self._exact = needed | {x.name for x in variables(*matrices)}
        self._others = tuple(
            x for x, name in zip(arguments, self._names, strict=True) if name not in self._exact
        )

    def _at(self, given: Sequence[Any]) -> Any:
        values, parts = dict(zip(self._names, given, strict=True)), self._result.expressions()
        exact = resolve({x: value for x, value in values.items() if x in self._exact}, parts)
        if any(x.is_Matrix and x.rows > _FEW_ROWS for x in exact.values() if isinstance(x, Basic)):
            exact |= resolve({x: value for x, value in values.items() if isinstance(value, Real)}, parts)
        others = (value for x, value in values.items() if x not in self._exact)
        return _compiled(self._others, self._result, tuple(exact.items()), self._digits)(*others)


@lru_cache(maxsize=16)
def _compiled(
    arguments: Sequence[Basic], result: Derivation, exact: tuple[tuple[Basic, Any], ...], digits: int | None
) -> NumericFunction:
    return NumericFunction(arguments, result.subs(dict(exact)), digits)
