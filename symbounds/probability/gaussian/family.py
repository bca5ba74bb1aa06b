"""Indexed families of independent Gaussian vectors, and their members."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from sympy import AtomicExpr, Basic, Dummy, Expr, Ge, IndexedBase, S, Symbol, Tuple
from sympy.utilities.iterables import NotIterable

from symbounds.algebra.matrices.letters import Letter, as_letters
from symbounds.algebra.matrices.reading import is_matrix, read_matrix
from symbounds.algebra.sums.normal import instantiate
from symbounds.algebra.sums.ranges import Limit
from symbounds.algebra.values import exact
from symbounds.errors import ModelError
from symbounds.notation.read.scope import Scope
from symbounds.probability.family import is_sequence, read_name, read_parameter, read_ranges, stats_variables
from symbounds.probability.gaussian.slices import Slice


class Gaussian(AtomicExpr, NotIterable):
    """Independent `N(mean, variance * I_dim)` vectors, one for each value of the indices in `over`.

    Indices run from 1. A symbolic mean is a vector, and a numeric one is every coordinate's. With no
    indices, the family is itself the one vector.

    In place of `variance` and `dim`, `covariance` takes a positive definite matrix: a `MatrixSymbol`, a
    concrete one, a sum of multiples of those, or a list with one for each user.

    `name` is for display, and `over` maps each index to its size, outermost first, as in `{k: K, i: n[k]}`.
    `S[k, i]` is then a member, and `S[k, :]` a slice.
    """

    __slots__ = ("name", "ranges", "mean", "variance", "dim")
    is_commutative = True
    is_real = True
    is_number = False
    name: str
    ranges: dict[Symbol, Expr]
    mean: Expr
    variance: Expr
    dim: Expr

    def __new__(
        cls,
        name: str,
        over: Mapping[Symbol, Any] | None = None,
        mean: Any = 0,
        variance: Any = 1,
        dim: Any = 1,
        *,
        covariance: Any = None,
    ) -> Gaussian:
        if covariance is not None:
            variance, dim = _as_variance(name, covariance, variance, dim)
        elif is_matrix(variance):
            raise ModelError(f"The variance of {name} is a matrix: give it as covariance=.")
        over = {} if over is None else over
        sizes = [*over, *over.values()] if isinstance(over, Mapping) else []
        scope = Scope(*sizes, mean, variance, dim)
        family = super().__new__(cls)
        family.name = read_name(name)
        family.ranges = read_ranges(name, over, scope)
        family.mean = read_parameter(f"the mean of {name}", mean, family.ranges, scope)
        users = dict(list(family.ranges.items())[-2:-1])
        is_by_user = covariance is not None and is_sequence(variance) and len(variance) in users.values()
        family.variance = read_parameter(
            f"the variance of {name}", variance, users if is_by_user else family.ranges, scope
        )
        family.dim = scope.expression(dim)
        for value in map(scope.expression, variance) if is_sequence(variance) else [family.variance]:
            if value.is_extended_negative or value.is_real is False:
                raise ModelError(f"The variance of {name} is {value}, but a variance cannot be negative.")
        if family.dim.is_integer is False or family.dim.is_positive is False or family.dim.has(*over):
            raise ModelError(f"The dimension of {name} must be one positive integer, not {family.dim}.")
        if family._is_random(Tuple(*family.parameters())):
            raise ModelError(f"A parameter of {name} is random. For a random mean M, use the sum M + {name}.")
        return family

    def __getnewargs__(self) -> tuple[Any, ...]:
        return self.name, self.ranges, self.mean, self.variance, self.dim

    def _hashable_content(self) -> tuple[Any, ...]:
        return self.name, Tuple(*self.ranges, *self.parameters())

    @property
    def free_symbols(self) -> set[Basic]:
        """The family itself. With none, SymPy would take a sum of samples for a number."""
        return {self}

    def _eval_is_zero(self) -> bool | None:
        return False if self.variance.is_positive else None

    def parameters(self) -> tuple[Expr, ...]:
        """The sizes, the mean, the variance and the dimension."""
        return (*self.ranges.values(), self.mean, self.variance, self.dim)

    def at(self, parameter: Expr, indices: tuple[Expr, ...]) -> Expr:
        """A size, the mean or the variance, for the member with these indices."""
        return instantiate(parameter, dict(zip(self.ranges, indices, strict=False)))

    def general(self, pattern: Sequence[Expr | None]) -> tuple[Expr, ...]:
        """The indices, with the family's own for each `None`."""
        return tuple(own if x is None else x for own, x in zip(self.ranges, pattern, strict=True))

    def limits(self, indices: tuple[Expr, ...], places: Iterable[int]) -> tuple[Limit, ...]:
        """The range of the index at each of these places."""
        sizes = list(self.ranges.values())
        return tuple((indices[place], S.One, self.at(sizes[place], indices)) for place in places)

    def __getitem__(self, key: Any) -> Any:
        """A member `S[k, i]`, or a slice such as `S[k, :]`."""
        given = key if isinstance(key, tuple) else (key,)
        if len(given) != len(self.ranges):
            names = ", ".join(map(str, self.ranges))
            raise ModelError(f"{self.name} takes {len(self.ranges)} indices ({names}), not {len(given)}.")
        indices = self._read_indices(given)
        return Slice(self, indices) if None in indices else Sample(self, *indices)

    def _member(self, *indices: Expr) -> Sample:
        return Sample(self, *indices)

    @staticmethod
    def _is_random(expression: Basic) -> bool:
        return has_gaussian(expression) or bool(stats_variables(expression))

    def _read_indices(self, given: tuple[Any, ...]) -> tuple[Any, ...]:
        if any(isinstance(index, slice) and index != slice(None) for index in given):
            raise ModelError(f"Only `:` slices {self.name}. For a part, use .where() or .without().")
        indices = tuple(
            None if index is None or isinstance(index, slice) else exact(index) for index in given
        )
        for (own, size), index in zip(self.ranges.items(), indices, strict=True):
            if index is None:
                continue
            size = self.at(size, self.general(indices))
            if index.is_integer is False or Ge(index, 1) == False or Ge(size, index) == False:  # noqa: E712
                raise ModelError(
                    f"Index {index} of {self.name} is out of range: {own} runs from 1 to {size}."
                )
        return indices

    def _sympystr(self, printer: Any) -> str:
        return self.name

    def _latex(self, printer: Any) -> str:
        return str(printer._print(Symbol(self.name)))


class Sample(Expr):
    """One member of a family."""

    is_commutative = True
    is_real = True
    is_number = False

    @property
    def family(self) -> Gaussian:
        """The `Gaussian` that it belongs to."""
        return self.args[0]

    @property
    def indices(self) -> tuple[Expr, ...]:
        """Its place in the family, outermost index first."""
        return tuple(self.args[1:])

    def _eval_is_zero(self) -> bool | None:
        return self.family.is_zero

    def _shown(self) -> Expr:
        return IndexedBase(self.family.name)[self.indices] if self.indices else self.family

    def _sympystr(self, printer: Any) -> str:
        return str(printer._print(self._shown()))

    _latex = _sympystr


class Placeholder(Dummy):
    """The unknown random vector that stands for `previous` while a rule is read."""

    def _sympystr(self, printer: Any) -> str:
        return str(self.name)


def _as_variance(name: str, covariance: Any, variance: Any, dim: Any) -> tuple[Any, Expr]:
    """The covariance in letters, or a list of those, and its size."""
    if variance != 1:
        raise ModelError(f"{name} has both a variance and a covariance: multiply them in covariance=.")
    is_list = is_sequence(covariance) and not is_matrix(covariance) and all(map(is_matrix, covariance))
    matrices = [
        read_matrix(f"The covariance of {name}", x) for x in (covariance if is_list else [covariance])
    ]
    sizes = {S(x.rows) for x in matrices} | ({Scope(*matrices, dim).expression(dim)} if dim != 1 else set())
    if len(sizes) != 1:
        raise ModelError(
            f"The covariance of {name} needs one size, but has {', '.join(sorted(map(str, sizes)))}."
        )
    letters = list(map(as_letters, matrices))
    return letters if is_list else letters[0], sizes.pop()


def has_matrices(expression: Basic) -> bool:
    """Whether a family in the expression has a covariance that is no multiple of the identity."""
    return any(family.variance.has(Letter) for family in expression.atoms(Gaussian))


def has_gaussian(expression: object) -> bool:
    """Whether the expression is built from a Gaussian family."""
    return isinstance(expression, Basic) and bool(expression.has(Gaussian, Placeholder))
