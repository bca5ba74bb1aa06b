"""Fit an expression to the shapes of a call's arrays, so that only numbers and plain tables are left.

An indexed base takes its indices from the last axes of its array, with the coordinates after them if it
is under `sqnorm`. Any axes before those broadcast with the other arguments.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from sympy import And, Basic, Dummy, Eq, Expr, Indexed, IndexedBase, Piecewise, Product, S, Sum, Symbol

from symbounds.algebra.conditions import is_whole
from symbounds.algebra.norm import sqnorm
from symbounds.algebra.sums.ranges import fresh_index, peel
from symbounds.errors import InputError, UnsupportedError


@dataclass(frozen=True)
class Slot:
    """How one variable is read from its array.

    - `target`: the symbol or the base that stands for it.
    - `indices`: how many axes its own indices take; 0 if one number serves for all.
    - `coordinates`: the length of the last axis, if that makes vectors.
    - `row`: a symbol that counts through the leading axes, if it has any.
    """

    target: Symbol | IndexedBase
    indices: int = 0
    coordinates: int | None = None
    row: Symbol | None = None


def slot(variable: Symbol | IndexedBase, shape: tuple[int, ...], rank: int, vector: bool) -> Slot:
    """For a variable written with `rank` indices."""
    if not shape and rank:
        return Slot(Symbol(variable.name, **variable.assumptions0))
    if not shape or not (rank or vector):
        return Slot(variable)
    if len(shape) < rank:
        raise InputError(f"{variable} has {rank} indices: give it one number, or an array with {rank} axes.")
    coordinates = shape[-1] if vector and len(shape) > rank else None
    row = Dummy("row", integer=True, positive=True) if len(shape) > rank + (coordinates is not None) else None
    return Slot(
        variable if rank else IndexedBase(variable.name, **variable.assumptions0), rank, coordinates, row
    )


def fit(
    expression: Basic, slots: dict[Basic, Slot], dimension: Expr | None, coordinate: Expr | None = None
) -> Basic:
    def inner(part: Basic) -> Basic:
        return fit(part, slots, dimension, coordinate)

    if isinstance(expression, Indexed | Symbol):
        variable, indices = (
            (expression.base, expression.indices) if expression.is_Indexed else (expression, ())
        )
        return _element(slots[variable], map(inner, indices), coordinate) if variable in slots else expression
    if isinstance(expression, sqnorm):
        return _squared_norm(expression.args[0], slots, dimension)
    if isinstance(expression, Sum | Product):
        term, (index, lower, upper) = peel(expression)
        outer = {x: s for x, s in slots.items() if x != index}
        return _over_range(
            expression.func, fit(term, outer, dimension, coordinate), index, inner(lower), inner(upper)
        )
    parts = tuple(map(inner, expression.args))
    return expression if parts == expression.args else expression.func(*parts)


def _element(place: Slot, indices: Iterable[Basic], coordinate: Expr | None) -> Expr:
    if isinstance(place.target, Symbol):
        return place.target
    if place.coordinates is not None and coordinate is None:
        raise InputError(f"{place.target} was given as a vector, but the result also uses it as a number.")
    axes = [place.row, *indices, None if place.coordinates is None else coordinate]
    return place.target[tuple(axis for axis in axes if axis is not None)]


def _squared_norm(vector: Expr, slots: dict[Basic, Slot], dimension: Expr | None) -> Expr:
    lengths = {s.coordinates for x, s in slots.items() if vector.has(x)} - {None}
    size = None if dimension is None else fit(dimension, slots, None)
    if not lengths:
        return fit(vector, slots, dimension) ** 2 * (1 if size is None else size)
    if len(lengths) > 1:
        raise InputError(f"The vectors in {vector} differ in length.")
    index = fresh_index()
    return Sum(fit(vector, slots, dimension, index) ** 2, (index, 1, lengths.pop()))


def dimension_conditions(slots: dict[Basic, Slot], dimension: Expr | None) -> list[Basic]:
    """That each vector has one coordinate for each dimension."""
    lengths = {s.coordinates for s in slots.values()} - {None}
    return [] if dimension is None else [Eq(dimension, length, evaluate=False) for length in lengths]


def _over_range(kind: type, term: Expr, index: Symbol, lower: Expr, upper: Expr) -> Expr:
    total = kind(term, (index, lower, upper))
    if lower.is_infinite or upper.is_infinite:
        closed = total.doit(deep=False)
        if isinstance(closed, kind):
            raise UnsupportedError(f"{total} has no closed form that we can find: give it a finite limit.")
        return closed
    if index in term.free_symbols:
        return total
    count = upper - lower + 1
    value, empty = (term * count, S.Zero) if kind is Sum else (term**count, S.One)
    if count.is_positive and count.is_integer:
        return value
    return Piecewise((value, And(is_whole(count), count > 0)), (empty, And(is_whole(count), count <= 0)))
