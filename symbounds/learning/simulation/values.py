"""The numbers that a simulation puts in for a model's symbols."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from sympy import Basic, Expr, Indexed, MatrixSymbol, S

from symbounds.algebra.conditions import Conditions
from symbounds.algebra.given import resolve
from symbounds.algebra.substitute import Values, substitute
from symbounds.algebra.values import variables
from symbounds.errors import DomainError, InputError, ModelError


class GivenValues:
    """A user's values. A rule hides its symbols, so they are matched by name as expressions turn up."""

    def __init__(self, given: Mapping[Any, Any]) -> None:
        if not isinstance(given, Mapping):
            raise InputError("simulate takes a dict of values, such as {K: 3, n: [1, 2, 3]}.")
        self._given = dict(given)
        self._matched: dict[Basic, Values] = {}

    def take(self, index: Basic) -> Any:
        """The value of an index, which is then forgotten: the simulation runs over all its values."""
        keys = [key for key in self._given if str(key) == str(index)]
        return [self._given.pop(key) for key in keys][0] if keys else None

    def default(self, symbol: Basic, value: int) -> None:
        if symbol.is_Symbol and str(symbol) not in map(str, self._given):
            self._given[symbol] = value

    def infer_sizes(self, covariance: Basic) -> None:
        """A given matrix gives its size."""
        for matrix in covariance.atoms(MatrixSymbol):
            if matrix in (values := self.of(matrix)):
                self.default(matrix.rows, values[matrix].rows)

    def of(self, expression: Basic) -> Values:
        if expression not in self._matched:
            self._matched[expression] = resolve(self._given, [expression])
        return self._matched[expression]

    def put(self, expression: Basic, indices: Values) -> Any:
        """The expression at the indices, which must leave no symbol."""
        value = substitute(expression, {**self.of(expression), **indices})
        if missing := sorted(map(str, variables(value))):
            raise InputError(f"simulate needs a value for {', '.join(missing)}, which {expression} mentions.")
        return value

    def number(self, expression: Expr, indices: Values) -> float:
        value = self.put(expression, indices).evalf(20)
        if not (value.is_Number and value.is_finite):
            raise DomainError(f"{expression} is not a finite real number at those values.")
        return float(value)

    def count(self, what: str, expression: Expr, indices: Values) -> int:
        value = self.put(expression, indices)
        if not (value.is_Integer and value > 0):
            raise ModelError(f"{what} must be a positive integer, not {value}.")
        return int(value)

    def coordinates(self, leaf: Basic) -> Any:
        """What was given for a symbol or an element, if it is a vector; else `None`."""
        given = value = self.of(leaf).get(leaf.base if isinstance(leaf, Indexed) else leaf)
        for _ in leaf.indices if isinstance(leaf, Indexed) else ():
            value = value[0] if isinstance(value, tuple) and value else None
        return given if isinstance(value, tuple) else None

    def check(self, conditions: Conditions) -> None:
        for condition in conditions:
            if substitute(condition, self.of(condition)) is S.false:
                raise DomainError(f"Those values are outside the model: it needs {condition}.")
