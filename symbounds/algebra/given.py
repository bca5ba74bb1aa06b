"""A user's values for a result's variables: whose they are, and what the variables' flags ask of them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from sympy import (
    Basic,
    Dummy,
    Expr,
    Ge,
    Gt,
    Indexed,
    IndexedBase,
    Lambda,
    Le,
    Lt,
    MatrixSymbol,
    Product,
    S,
    Sum,
    Symbol,
    Tuple,
    ordered,
)
from sympy.logic.boolalg import Boolean

from symbounds.algebra.conditions import Conditions, balanced, flag_conditions, is_whole, merge
from symbounds.algebra.matrices.functions import quadratic_form
from symbounds.algebra.matrices.reading import needs, read_matrix
from symbounds.algebra.norm import sqnorm
from symbounds.algebra.signs import evident
from symbounds.algebra.substitute import Elements, Values, substitute
from symbounds.algebra.sums.largest import Largest, extreme
from symbounds.algebra.sums.ranges import Limit, fresh_index, in_range, peel
from symbounds.algebra.values import exact, variables
from symbounds.errors import DomainError, InputError


def resolve(
    given: Mapping[Any, Any], expressions: Sequence[Basic], dimension: Expr | None = None
) -> dict[Basic, Any]:
    """Match a user's keys to the variables of the same name, and check each value against their flags.

    In a key such as `n[k]` or `c[1, k]`, a symbol stands for every index, and the value may mention it.
    `dimension` is the length of the vectors under `sqnorm`.
    """
    by_name: dict[str, list[Basic]] = {}
    for variable in variables(*expressions):
        by_name.setdefault(variable.name, []).append(variable)
    values: dict[Basic, Any] = {}
    elements: dict[Basic, dict[tuple[Expr, ...], Any]] = {}
    for key, raw in given.items():
        named = by_name.get(key if isinstance(key, str) else getattr(key, "name", ""), [key])
        if len({isinstance(x, MatrixSymbol) for x in named}) > 1:
            raise InputError(f"A matrix and a number are both called {named[0].name}: rename one of them.")
        if isinstance(named[0], MatrixSymbol):
            values |= dict.fromkeys(named, read_matrix(named[0].name, raw))
            continue
        value, pattern = _read(key, raw), None
        if isinstance(key, Indexed):
            key, (pattern, value) = key.base, _pattern(key, value)
        if isinstance(key, str | Symbol | IndexedBase):
            targets = by_name.get(key if isinstance(key, str) else key.name, [])
        elif isinstance(key, Basic):
            targets = [key]
        else:
            raise InputError(f"Cannot substitute for {key!r}: use a symbol, an indexed base or a name.")
        for target in targets:
            _check_flags(target, value)
            if pattern is None:
                values[target] = value
            elif isinstance(target, IndexedBase):
                elements.setdefault(target, {})[pattern] = value
    for base, some in elements.items():
        narrowest = sorted(some, key=lambda pattern: sum(not index.is_number for index in pattern))
        values[base] = Elements({pattern: some[pattern] for pattern in narrowest}, values.get(base, base))
    values = _with_sizes(values, by_name)
    for size, length in _lengths(values, expressions, dimension):
        if size.is_Symbol and size not in values:
            values |= dict.fromkeys(by_name.get(size.name, [size]), S(length))
    return values


def _lengths(
    values: Values, expressions: Sequence[Basic], dimension: Expr | None
) -> Iterator[tuple[Expr, int]]:
    """For each vector that was given coordinates, its size and their number."""
    listed = {x: value for x, value in values.items() if isinstance(value, tuple) and value}
    for form in ordered(Tuple(*expressions).atoms(sqnorm, quadratic_form)) if listed else ():
        size = dimension if isinstance(form, sqnorm) else S(form.args[1].rows)
        for x in ordered(variables(form.args[0]) & listed.keys()):
            vector = listed[x][0] if isinstance(x, IndexedBase) else listed[x]
            if size is not None and isinstance(vector, tuple) and vector:
                yield size, len(vector)


def _with_sizes(values: dict[Basic, Any], by_name: Mapping[str, list[Basic]]) -> dict[Basic, Any]:
    """A matrix gives its size too."""
    for target, matrix in [pair for pair in values.items() if isinstance(pair[0], MatrixSymbol)]:
        wanted, rows = S(target.rows), S(matrix.rows)
        if wanted.is_Symbol and wanted not in values and rows != wanted:
            values |= dict.fromkeys(by_name.get(wanted.name, [wanted]), rows)
        if (size := substitute(wanted, values)) != substitute(rows, values):
            raise DomainError(f"{target} has {size} rows, but was given a matrix with {rows}.")
        if size is not S.Infinity:  # Else it keeps its symbol until the limit is taken.
            values[target] = substitute(matrix, {wanted: size})
    return values


def without_infinities(values: Values) -> tuple[dict[Basic, Any], list[Symbol]]:
    """The finite values, and the symbols that grow: a new one for each infinity that has none of its own."""
    growing = [x for x, value in values.items() if x.is_Symbol and value is S.Infinity]

    def finite(target: Basic, value: Any) -> Any:
        if isinstance(value, tuple):
            return tuple(finite(target, item) for item in value)
        if isinstance(value, Elements):
            given = {pattern: finite(target, item) for pattern, item in value.given.items()}
            return Elements(given, finite(target, value.rest))
        if value is not S.Infinity and value is not S.NegativeInfinity:
            return value
        growing.append(Dummy(str(target), positive=True, integer=target.is_integer or None))
        return growing[-1] if value is S.Infinity else -growing[-1]

    return {x: finite(x, value) for x, value in values.items() if x not in growing}, growing


def _pattern(key: Indexed, value: Any) -> tuple[tuple[Expr, ...] | None, Any]:
    """The key's indices and the value, in fresh symbols; no indices if it is one value for the whole base."""
    general = [index for index in key.indices if not index.is_number]
    if not all(index.is_Symbol for index in general) or len(set(general)) < len(general):
        raise InputError(f"Each index of the key {key} must be a number, or a symbol of its own.")
    fresh = {index.name: fresh_index() for index in general}
    used = {x: fresh[x.name] for x in _mentioned(value) if x.is_Symbol and x.name in fresh}
    if used and isinstance(value, tuple):
        raise InputError(f"Give {key} a formula in its index, or a sequence, but not a sequence of formulas.")
    if not used and len(general) == len(key.indices):
        return None, value
    pattern = tuple(index if index.is_number else fresh[index.name] for index in key.indices)
    return pattern, substitute(value, used) if used else value


def _mentioned(value: Any) -> set[Basic]:
    return set().union(*map(_mentioned, set(value))) if isinstance(value, tuple) else variables(value)


def _read(key: object, value: Any) -> Any:
    if getattr(value, "is_Matrix", False) and 1 not in value.shape:
        raise InputError(f"{key} is no matrix, but was given one.")
    if isinstance(value, str):
        raise InputError(f"The value of {key} is text. Give a number, an expression or a sequence.")
    if (
        isinstance(value, Iterable)
        and not isinstance(value, Expr | Mapping)
        and getattr(value, "shape", True)
    ):
        return tuple(_read(key, item) for item in value)
    return exact(value.item() if hasattr(value, "ndim") else value)


def _check_flags(target: Basic, value: Any) -> None:
    if isinstance(value, tuple):
        for item in set(value):
            _check_flags(target, item)
        return
    for flag in ("integer", "positive", "negative", "nonnegative", "nonpositive", "nonzero", "real"):
        if getattr(target, f"is_{flag}") and getattr(value, f"is_{flag}") is False:
            if value is S.Infinity and flag not in ("negative", "nonpositive"):
                continue
            wanted = "an integer" if flag == "integer" else flag
            raise DomainError(f"{target} = {value} is outside the model: {target} must be {wanted}.")


def flags_as_conditions(values: Values, expressions: Iterable[Basic], known: Conditions) -> Conditions:
    """What the flags of the variables ask of values that are formulas, unless `known` gives it."""
    formulas = {x for x, value in values.items() if isinstance(value, Elements) or _mentioned(value)}
    needed: list[Boolean] = [
        c for x in formulas if isinstance(x, MatrixSymbol) for c in needs(values[x]) if not evident(c, known)
    ]
    for leaf, limits in dict.fromkeys(use for x in expressions for use in _uses(x, (), formulas)):
        if not isinstance(values[getattr(leaf, "base", leaf)], tuple) or leaf.is_Indexed:
            needed += _asked_of(leaf, limits, values, known)
    return merge(needed)


def _uses(
    x: Basic, limits: tuple[Limit, ...], wanted: set[Basic]
) -> Iterator[tuple[Expr, tuple[Limit, ...]]]:
    """Each place where one of the variables stands, with the ranges of the indices bound around it."""
    if wanted.isdisjoint(variables(x)):
        return
    if x in wanted or (x.is_Indexed and x.base in wanted):
        yield x, limits if x.is_Indexed else ()
    if isinstance(x, Sum | Product | Largest):
        function = x.args[0]
        is_largest = isinstance(function, Lambda)
        term, limit = (function.expr, (*function.variables, S.One, x.args[1])) if is_largest else peel(x)
        index = fresh_index(limit[1])
        yield from _uses(substitute(term, {limit[0]: index}), (*limits, (index, *limit[1:])), wanted)
        parts = limit[1:]
    else:
        parts = x.indices if x.is_Indexed else () if isinstance(x, IndexedBase) else x.args
    for part in parts:
        yield from _uses(part, limits, wanted)


def _asked_of(leaf: Expr, limits: tuple[Limit, ...], values: Values, known: Conditions) -> Iterator[Boolean]:
    asked = flag_conditions(leaf) if leaf.is_Symbol or leaf.is_Indexed else ()
    value = substitute(leaf, values) if asked else leaf
    limits = tuple((j, substitute(lower, values), substitute(upper, values)) for j, lower, upper in limits)
    inside = merge(known, *(in_range(*limit) for limit in limits))
    varies = value.has(*(index for index, _, _ in limits))
    for flag in asked:
        is_sign = flag.is_Relational
        condition = flag.func(value, 0) if is_sign else is_whole(value)
        if evident(condition, inside) or (value.is_number and condition is not S.false):
            continue
        if varies and isinstance(flag, Ge | Gt | Le | Lt):
            yield flag.func(extreme(value, limits, -1 if isinstance(flag, Ge | Gt) else 1), 0)
        elif varies:
            raise DomainError(
                f"{leaf.base} must be {'nonzero' if is_sign else 'an integer'} at every index, and its "
                "formula does not show that. Give its symbols flags, or give the sequence as a list."
            )
        else:
            yield balanced(flag.func, value) if is_sign else condition
