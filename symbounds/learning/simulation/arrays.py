"""A Gaussian rule as an expression in stand-ins, and its value on arrays of shape (runs, coordinates)."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping
from functools import reduce
from typing import Any

import numpy as np
import sympy as sp
from sympy import Basic, Dummy, Expr, Indexed, Integer, Symbol

from symbounds.algebra.matrices.letters import as_matrix
from symbounds.algebra.matrices.words import entries
from symbounds.algebra.norm import sqnorm
from symbounds.algebra.substitute import substitute
from symbounds.algebra.sums.ranges import peel
from symbounds.algebra.values import exact
from symbounds.errors import DomainError, ModelError, UnsupportedError
from symbounds.learning.simulation.tally import runs_at_once
from symbounds.learning.simulation.values import GivenValues
from symbounds.notation.read.scope import Scope
from symbounds.probability.family import read_parameter
from symbounds.probability.gaussian.family import Gaussian, Placeholder, Sample, has_gaussian, has_matrices
from symbounds.rules.sequence import RuleArgument, Where

Indices = Mapping[Symbol, Expr]

PREVIOUS, FRESH, MODEL = Placeholder("previous"), Placeholder("s"), Placeholder("w")
# Stand-ins for a rule's first argument, which are never drawn: `Sample(_MEMBER, j)` is its member j, and
# `Sample(_POOLED, weight, normalise)` the sum, or the mean, with a weight that may mention `_PLACE`.
_MEMBER, _POOLED = Gaussian("member", variance=0), Gaussian("pooled", variance=0)
_PLACE = Dummy("place", integer=True, positive=True)

_FUNCTIONS: dict[type, Callable[..., Any]] = {
    sp.Add: lambda *terms: reduce(np.add, terms),
    sp.Mul: lambda *factors: reduce(np.multiply, factors),
    sp.Max: lambda *values: reduce(np.maximum, values),
    sp.Min: lambda *values: reduce(np.minimum, values),
    sp.Pow: np.power,
    sp.Abs: np.abs,
    sp.sign: np.sign,
    sp.exp: np.exp,
    sp.log: np.log,
    sp.tanh: np.tanh,
    sp.floor: np.floor,
    sp.Lt: np.less,
    sp.Le: np.less_equal,
    sp.Gt: np.greater,
    sp.Ge: np.greater_equal,
    sp.And: lambda *parts: reduce(np.logical_and, parts),
    sp.Or: lambda *parts: reduce(np.logical_or, parts),
}


class StandIn(RuleArgument):
    """What a rule is handed in place of a user's samples, or of the users' models."""

    def __init__(
        self, name: str, index: Symbol, size: Expr, where: Where, length: int, ordered: bool = True
    ) -> None:
        self.name, self._index, self.size, self.where = name, index, size, where
        self._length, self._ordered = length, ordered

    def _pooled(self, weights: Any, normalise: int) -> Expr:
        scope = Scope(self._index, self.size, weights)
        given = 1 if weights is None else weights
        weight = read_parameter("the weights", given, {self._index: Integer(self._length)}, scope)
        return Sample(_POOLED, substitute(weight, {self._index: _PLACE}), Integer(normalise))

    def sum(self, weights: Any = 1) -> Expr:
        return self._pooled(weights, 0)

    def mean(self, weights: Any = 1) -> Expr:
        return self._pooled(weights, 1)

    def __getitem__(self, place: Any) -> Expr:
        if not self._ordered:
            raise ModelError(
                f"The active users are random, so {self.name} has no order: use .mean() or .sum()."
            )
        return Sample(_MEMBER, exact(place))

    def __repr__(self) -> str:
        return self.name

    def __len__(self) -> int:
        return self._length

    def __iter__(self) -> Iterator[Expr]:
        return (self[place] for place in range(1, self._length + 1))


class Constants:
    """The parts of expressions that are the same in every run, each worked out once."""

    def __init__(self, parameters: GivenValues) -> None:
        self.parameters = parameters
        self._symbols: dict[Basic, tuple[Basic, ...] | None] = {}
        self._values: dict[Any, Any] = {}

    def is_scalar(self, expression: Basic) -> bool:
        if expression not in self._symbols:
            leaves = expression.atoms(Symbol, Indexed) - {x.base.label for x in expression.atoms(Indexed)}
            varies = (
                has_gaussian(expression)
                or expression.has(sqnorm)
                or any(map(self.parameters.coordinates, leaves))
            )
            self._symbols[expression] = None if varies else tuple(expression.free_symbols)
        return self._symbols[expression] is not None

    def get(self, read: Callable[..., Any], expression: Basic, indices: Indices, *extra: Any) -> Any:
        if not self.is_scalar(expression):
            raise ModelError(f"{expression} must be one number, but it is random or a vector.")
        key = (read.__name__, expression, *extra, *map(indices.get, self._symbols[expression] or ()))
        if key not in self._values:
            self._values[key] = read(expression, indices, *extra)
        return self._values[key]

    def number(self, expression: Basic, indices: Indices) -> float:
        return self.get(self.parameters.number, expression, indices)

    def count(self, expression: Basic, indices: Indices) -> int:
        return self.get(self._count, expression, indices)

    def _count(self, expression: Basic, indices: Indices) -> int:
        return self.parameters.count(f"The size {expression}", expression, indices)

    def root(self, family: Gaussian, indices: Indices) -> np.ndarray:
        """The Cholesky factor of a member's covariance matrix."""
        key = (family, *(indices.get(index) for index in family.ranges if family.variance.has(index)))
        if key not in self._values:
            matrix = self.parameters.put(as_matrix(substitute(family.variance, indices), family.dim), {})
            try:
                self._values[key] = np.linalg.cholesky(np.array(entries(matrix), dtype=float))
            except np.linalg.LinAlgError:
                raise DomainError(f"The covariance of {family.name} is not positive definite.") from None
        return self._values[key]

    def weights(self, expression: Basic, indices: Indices, length: int) -> np.ndarray:
        if not expression.has(_PLACE):
            return np.full(length, self.number(expression, indices))
        return np.array([self.number(expression, {**indices, _PLACE: Integer(j + 1)}) for j in range(length)])


class Chunk:
    """A number of runs at once. Each Gaussian is drawn when first needed, and keeps its value."""

    def __init__(self, constants: Constants, random: np.random.Generator, runs: int, dim: int) -> None:
        self.constants, self.random, self.shape = constants, random, (runs, dim)
        self.drawn = 0
        self.bound: dict[Basic, Any] = {}
        self._rows: dict[tuple[Gaussian, tuple[int, ...]], np.ndarray] = {}

    def bind(self, items: np.ndarray, present: np.ndarray | None = None) -> None:
        """The rule's first argument, of shape (members, runs, coordinates), and who counts in each run."""
        self.bound[_MEMBER] = (items, present)

    def row(self, family: Gaussian, leading: tuple[int, ...]) -> np.ndarray:
        """The members of a family whose indices start with `leading`, along its last index."""
        if (family, leading) not in self._rows:
            indices: dict[Symbol, Expr] = {}
            for (index, size), place in zip(family.ranges.items(), leading, strict=False):
                _check_place(family.name, place, self.constants.count(size, indices))
                indices[index] = Integer(place)
            size = self.constants.count([Integer(1), *family.ranges.values()][-1], indices)
            self._rows[family, leading] = self.draw(family, indices, size)
        return self._rows[family, leading]

    def draw(self, family: Gaussian, indices: Indices, size: int) -> np.ndarray:
        """New independent members, for the first `size` values of the last index."""
        if self.constants.count(family.dim, {}) != self.shape[1]:
            raise ModelError(f"{family.name} has dimension {family.dim}, which is not that of the data.")
        self.drawn += size * self.shape[1]
        runs_at_once(self.drawn)
        members = self.random.standard_normal((size, *self.shape))
        last = list(family.ranges)[-1:]
        alike = not (family.mean.has(*last) or family.variance.has(*last))
        for place, part in [(1, members)] if alike else enumerate(members, 1):
            at = {**indices, **dict.fromkeys(last, Integer(place))}
            if has_matrices(family):
                part[...] = part @ self.constants.root(family, at).T
            elif (variance := self.constants.number(family.variance, at)) < 0:
                raise ModelError(f"The variance of {family.name} is {variance:g}, but cannot be negative.")
            else:
                part *= math.sqrt(variance)
            if family.mean != 0:
                part += self(family.mean, at)
        return members

    def __call__(self, e: Basic, indices: Indices) -> Any:
        if self.constants.is_scalar(e):
            return self.constants.number(e, indices)
        if type(e) in _FUNCTIONS:
            return _FUNCTIONS[type(e)](*(self(argument, indices) for argument in e.args))
        if isinstance(e, Placeholder) and e in self.bound:
            return self.bound[e]
        if isinstance(e, Sample) and e.family == _POOLED:
            return self._pool(e.args[1], e.args[2], indices)
        if isinstance(e, Sample) and e.family == _MEMBER:
            return self._pick("The rule's argument", self.bound[_MEMBER][0], self._whole(e.args[1], indices))
        if isinstance(e, Sample | Gaussian):
            family, places = (e.family, e.indices) if isinstance(e, Sample) else (e, ())
            *leading, last = [self._whole(place, indices) for place in places] or [1]
            return self._pick(family.name, self.row(family, tuple(leading)), last)
        return self._compound(e, indices)

    def _compound(self, e: Basic, indices: Indices) -> Any:
        if isinstance(e, sqnorm):
            vectors = self(e.args[0], indices)
            vectors = np.broadcast_to(vectors, np.broadcast_shapes(np.shape(vectors), self.shape))
            return np.einsum("...j,...j->...", vectors, vectors)[..., None]
        if isinstance(e, sp.Sum):
            term, (index, *limits) = peel(e)
            first, last = (self._whole(limit, indices) for limit in limits)
            return sum(self(term, {**indices, index: Integer(j)}) for j in range(first, last + 1))
        if isinstance(e, sp.Piecewise):
            return self._piecewise(e.args, indices)
        if isinstance(e, Symbol | Indexed) and (vector := self.constants.parameters.coordinates(e)):
            for place in getattr(e, "indices", ()):
                vector = self._pick(e.base.name, vector, self._whole(place, indices))
            if len(vector) != self.shape[1]:
                raise DomainError(f"{e} has {len(vector)} coordinates, but the data have {self.shape[1]}.")
            return np.array(vector, dtype=float)
        raise UnsupportedError(f"simulate cannot evaluate {e} on sampled data.")

    def _piecewise(self, pieces: Any, indices: Indices) -> Any:
        if not pieces:
            return np.nan
        (value, condition), *others = pieces
        if not self.constants.is_scalar(condition):
            return np.where(self(condition, indices), self(value, indices), self._piecewise(others, indices))
        holds = self.constants.get(self.constants.parameters.put, condition, indices)
        return self(value, indices) if holds else self._piecewise(others, indices)

    def _pool(self, weight: Expr, normalise: Expr, indices: Indices) -> np.ndarray:
        items, present = self.bound[_MEMBER]
        weights = self.constants.weights(weight, indices, len(items))
        if present is None:
            total, mass = np.einsum("j,j...->...", weights, items), weights.sum()
        else:
            weights = present * weights
            total, mass = np.einsum("rj,jrd->rd", weights, items), weights.sum(axis=1, keepdims=True)
        if normalise and np.any(mass == 0):
            raise ModelError("The weights of a mean add up to 0.")
        return total / mass if normalise else total

    def _whole(self, index: Expr, indices: Indices) -> int:
        value = self.constants.number(index, indices)
        if value % 1:
            raise ModelError(f"The index {index} is {value:g}, not an integer.")
        return int(value)

    def _pick(self, name: str, members: Any, place: int) -> Any:
        _check_place(name, place, len(members))
        return members[place - 1]


def _check_place(name: str, place: int, size: int) -> None:
    if not 1 <= place <= size:
        raise ModelError(f"{name} has no member {place}: the index runs from 1 to {size}.")
