"""`lambdify`: read its arguments. NumPy is imported only when it is called."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from sympy import Basic, Indexed, IndexedBase, MatrixExpr, MatrixSymbol, Symbol

from symbounds.errors import InputError, LimitError
from symbounds.notation.read.scope import Scope
from symbounds.results import Derivation

MOST_DIGITS = 10_000


def lambdify(args: Any, result: Any, digits: int | None = None) -> Callable[..., Any]:
    """A function of `args` that gives `result` as float64, with relative error at most 1e-12.

    `result` is a Derivation, an expression or a string; a tuple or a list of them gives a tuple. Arrays
    broadcast, and an indexed base takes an array whose element 0 is index 1. A matrix symbol takes one
    matrix. A point outside the result's conditions raises a `DomainError`. With `digits`, values are
    `mpmath.mpf` with that many correct digits.
    """
    from symbounds.numeric.arrays.compiled import NumericFunction
    from symbounds.numeric.matrices import FunctionOfMatrices

    if digits is not None and (isinstance(digits, bool) or not hasattr(digits, "__index__") or digits < 1):
        raise InputError(f"digits must be a positive integer, not {digits!r}.")
    if digits is not None and digits > MOST_DIGITS:
        raise LimitError(f"lambdify gives up to {MOST_DIGITS:,} digits.")
    if isinstance(result, list | tuple):
        return _Several(tuple(lambdify(args, one, digits) for one in result))
    if isinstance(args, str):
        args = args.replace(",", " ").split()
    args = list(args) if isinstance(args, Iterable) and not isinstance(args, Basic) else [args]
    for x in args:
        if not isinstance(x, str | Symbol | IndexedBase | Indexed | MatrixSymbol):
            raise InputError(
                f"An argument is a symbol, an indexed base, a matrix symbol or a name, not {x!r}."
            )
    # An argument named like a constant declares a variable.
    args = [Symbol(x, real=True) if isinstance(x, str) and x in ("e", "pi") else x for x in args]
    scope = Scope(args, result)
    if not isinstance(result, Derivation):
        result = Derivation(scope.expression(result))
    bases = {x.name: x for part in result.expressions() for x in part.atoms(IndexedBase, MatrixSymbol)}
    variables = [bases.get(x) or scope.symbol(x) if isinstance(x, str) else x for x in args]
    has_matrices = any(x.has(MatrixExpr) for x in (*variables, *result.expressions()))
    kind = FunctionOfMatrices if has_matrices else NumericFunction
    return kind(variables, result, None if digits is None else int(digits))


@dataclass(frozen=True)
class _Several:
    functions: tuple[Callable[..., Any], ...]

    def __call__(self, /, *values: Any, **named: Any) -> tuple[Any, ...]:
        return tuple(function(*values, **named) for function in self.functions)
