"""A result as a function of arrays."""

from __future__ import annotations

import inspect
import keyword
import math
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from sympy import Basic, Derivative, Expr, Indexed, IndexedBase, S, Symbol, Trace
from sympy.core.function import AppliedUndef

from symbounds.algebra.conditions import flag_conditions, merge
from symbounds.algebra.labels import Label, Opaque
from symbounds.algebra.matrices.functions import quadratic_form
from symbounds.algebra.norm import sqnorm
from symbounds.algebra.values import variables
from symbounds.errors import DomainError, InputError, UnsupportedError
from symbounds.notation.write.text import text
from symbounds.numeric.arrays import inputs, tiers
from symbounds.numeric.arrays.shapes import Slot, dimension_conditions, fit, slot
from symbounds.results import Case, Derivation


class Compiled:
    """What `lambdify` returns. Arguments go by position, or by name."""

    def __init__(self, arguments: Sequence[Basic], result: Derivation, digits: int | None) -> None:
        self._result, self._digits = result, digits
        self._names = [str(x) if isinstance(x, Indexed) else x.name for x in arguments]

    def __repr__(self) -> str:
        return f"<function of ({', '.join(self._names)}): {text(self._result.value)}>"

    @property
    def __signature__(self) -> inspect.Signature:
        usable = all(name.isidentifier() and not keyword.iskeyword(name) for name in self._names)
        names = self._names if usable else [f"x{place}" for place in range(len(self._names))]
        return inspect.Signature(
            [inspect.Parameter(n, inspect.Parameter.POSITIONAL_OR_KEYWORD) for n in names]
        )

    def __call__(self, /, *values: Any, **named: Any) -> Any:
        rest = self._names[len(values) :]
        if len(values) > len(self._names) or set(named) != set(rest):
            raise InputError(
                f"This function takes one value for each of: {', '.join(self._names) or 'nothing'}."
            )
        return self._at([*values, *(named[name] for name in rest)])

    def _at(self, given: Sequence[Any]) -> Any:
        raise NotImplementedError


class NumericFunction(Compiled):
    def __init__(self, arguments: Sequence[Basic], result: Derivation, digits: int | None) -> None:
        super().__init__(arguments, result, digits)
        self._branches, self._dimension, self._places = _prepare(arguments, result)
        parts = [part for case in self._branches for part in (case.value, *case.conditions)]
        self._ranks = {x.base: x.rank for part in parts for x in part.atoms(Indexed)}
        self._vectors = variables(*(x for part in parts for x in part.atoms(sqnorm)))
        self._vectors = {x for x in self._vectors if may_be_vector(x, self._branches[0].value)}
        self._fitted: dict[tuple, tuple[dict[Basic, Slot], list[Case]]] = {}

    def _at(self, given: Sequence[Any]) -> Any:
        arrays = {x: inputs.read(x.name, given[at], x in self._ranks) for x, at in self._places.items()}
        slots, branches = self._fit(arrays)
        fixed, points = {}, {}
        for x, array in arrays.items():
            place = slots[x]
            if isinstance(place.target, IndexedBase):
                _check_entries(x, array)
                core = array.ndim - place.indices - (place.coordinates is not None)
                rows = array.shape[:core]
                fixed[place.target] = array.reshape(math.prod(rows), *array.shape[core:]) if rows else array
                if rows:
                    points[place.row] = np.arange(1, math.prod(rows) + 1).reshape(rows)
            else:
                (points if array.ndim else fixed)[place.target] = array
        shapes = {array.shape for array in points.values()} or {()}
        try:
            shape = shapes.pop() if len(shapes) == 1 else np.broadcast_shapes(*shapes)
        except ValueError:
            found = ", ".join(f"{x.name} {array.shape}" for x, array in arrays.items() if array.ndim)
            raise InputError(f"The arguments' shapes do not broadcast: {found}.") from None
        flat = {
            x: (a if a.shape == shape else np.broadcast_to(a, shape)).reshape(-1) for x, a in points.items()
        }
        if self._digits is None:
            return tiers.evaluate(branches, fixed, flat, math.prod(shape)).reshape(shape)[()]
        return tiers.evaluate_digits(branches, fixed, flat, math.prod(shape), self._digits).reshape(shape)[()]

    def _fit(self, arrays: dict[Basic, np.ndarray]) -> tuple[dict[Basic, Slot], list[Case]]:
        key = tuple((a.ndim, a.shape[-1:] if x in self._vectors else None) for x, a in arrays.items())
        if key not in self._fitted:
            slots = {
                x: slot(x, a.shape, self._ranks.get(x, 0), x in self._vectors) for x, a in arrays.items()
            }
            flags = [flag_conditions(s.target) for s in slots.values() if isinstance(s.target, Symbol)]
            sizes = dimension_conditions(slots, self._dimension)
            branches = []
            for case in self._branches:
                conditions = (fit(c, slots, self._dimension) for c in (*sizes, *case.conditions))
                branches.append(Case(fit(case.value, slots, self._dimension), merge(*flags, conditions)))
            self._fitted[key] = slots, branches
        return self._fitted[key]


def _prepare(
    arguments: Sequence[Basic], result: Derivation
) -> tuple[list[Case], Expr | None, dict[Basic, int]]:
    """The branches that the arguments can decide, the dimension, and each variable's argument."""
    branches = [Case(result.value, result.conditions), *result.cases]
    parts = [part for case in branches for part in (case.value, *case.conditions)]
    elements = _single_elements(arguments, result.value)
    names: dict[str, int] = {}
    for at, x in enumerate(arguments):
        name = elements[x].name if x in elements else x.base.name if isinstance(x, Indexed) else x.name
        if names.setdefault(name, at) != at:
            raise InputError(f"{name} is among the arguments twice.")
    dimension = result.dimension if any(part.has(sqnorm) for part in parts) else None

    def missing(part: Basic) -> list[str]:
        sizes = [dimension] if dimension is not None and part.has(sqnorm) else []
        return sorted({x.name for x in variables(part.xreplace(elements), *sizes)} - names.keys())

    _refuse_unknown(result.value)
    if lacking := missing(result.value):
        raise InputError(
            f"The result depends on {', '.join(lacking)}: add to the arguments, or use .subs() first."
        )
    # A condition on a variable that is not an argument, such as i <= n, is taken to hold. But a degenerate
    # case is never taken on trust.
    kept = [
        Case(
            case.value.xreplace(elements),
            tuple(c.xreplace(elements) for c in case.conditions if not missing(c)),
        )
        for case in branches
        if not missing(case.value) and all(c in result.conditions or not missing(c) for c in case.conditions)
    ]
    if dimension is not None and missing(dimension):
        dimension = None
    used = variables(*(p for case in kept for p in (case.value, *case.conditions)), dimension or S.One)
    places = {x: names[x.name] for x in sorted(used, key=str)}
    # An argument that the result does not use still broadcasts, and keeps its flags.
    unused = [x for at, x in enumerate(arguments) if at not in places.values() and isinstance(x, Symbol)]
    return kept, dimension, places | {x: names[x.name] for x in unused}


def _single_elements(arguments: Sequence[Basic], value: Expr) -> dict[Basic, Symbol]:
    """An argument such as `n[1]` is one number, and so is `n[k]` if `k` is not summed over or given."""
    given = {x.name for x in arguments if isinstance(x, Symbol)}
    elements = {}
    for x in arguments:
        if isinstance(x, Indexed):
            indices = set().union(*(index.free_symbols for index in x.indices))
            others = {y for y in value.atoms(Indexed) if y.base == x.base} - set(arguments)
            if not indices or (
                indices <= value.free_symbols and not others and given.isdisjoint(map(str, indices))
            ):
                elements[x] = Symbol(str(x), **x.base.assumptions0)
    return elements


def may_be_vector(x: Basic, value: Expr) -> bool:
    """A vector shows only under a norm, and counts and indices are never vectors."""
    outside = value.xreplace({norm: Symbol("") for norm in value.atoms(sqnorm)})
    outside = outside.replace(quadratic_form, lambda _, matrix: Trace(matrix))
    return x not in variables(outside) and not x.is_integer


def _refuse_unknown(value: Expr) -> None:
    if not isinstance(value, Expr):
        raise InputError(f"lambdify takes an expression or a result, not the statement {value}.")
    for part in value.atoms(AppliedUndef, Opaque, Label, Derivative):
        raise UnsupportedError(f"{text(part)} has no formula to evaluate: replace it by one first.")


_ENTRY_TESTS: dict[str, Callable[[np.ndarray], Any]] = {
    "integer": lambda x: x % 1 > 0,
    "positive": lambda x: x <= 0,
    "negative": lambda x: x >= 0,
    "nonnegative": lambda x: x < 0,
    "nonpositive": lambda x: x > 0,
    "nonzero": lambda x: x == 0,
}


@lru_cache(maxsize=256)
def _flags(variable: Basic) -> list[str]:
    flags = [flag for flag in _ENTRY_TESTS if variable.assumptions0.get(flag)]
    return flags[: 1 + ("integer" in flags)]  # The first sign flag implies the others.


def _check_entries(variable: Basic, array: np.ndarray) -> None:
    """The flags of a base hold for all its entries. Padding is nan, and is refused only where it is read."""
    for flag in _flags(variable):
        if flag == "integer" and array.dtype.kind in "iu":
            continue
        if (
            flag == "positive"
            and array.size
            and array.dtype.kind != "O"
            and np.minimum.reduce(array, axis=None) > 0
        ):
            continue
        with np.errstate(all="ignore"):
            wrong = _ENTRY_TESTS[flag](array)
        if wrong.any():
            wanted = "an integer" if flag == "integer" else flag
            raise DomainError(f"Each entry of {variable} must be {wanted}, but one is {array[wrong][0]}.")
