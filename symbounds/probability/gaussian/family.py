"""Indexed families of independent Gaussian vectors, their members, and slices of them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

from sympy import And, AtomicExpr, Basic, Dummy, Eq, Expr, Ge, IndexedBase, S, Symbol, Tuple
from sympy.core.relational import Relational
from sympy.logic.boolalg import Boolean
from sympy.utilities.iterables import NotIterable

from symbounds.algebra.labels import Label
from symbounds.algebra.matrices.letters import Letter, as_letters
from symbounds.algebra.matrices.reading import is_matrix, read_matrix
from symbounds.algebra.sums.normal import instantiate, name_indices, normal_form
from symbounds.algebra.sums.ranges import Limit, fresh_index, sum_over
from symbounds.algebra.sums.regions import cells
from symbounds.algebra.values import exact, variables
from symbounds.errors import InputError, ModelError
from symbounds.notation.read.scope import Scope
from symbounds.probability.family import is_sequence, read_name, read_parameter, read_ranges, stats_variables


class Gaussian(AtomicExpr, NotIterable):
    """Independent `N(mean, variance * I_dim)` vectors, one for each value of the indices in `over`.

    Indices run from 1. A symbolic mean is a vector, and a numeric one is every coordinate's. With no
    indices, the family is itself the one vector.

    In place of `variance` and `dim`, `covariance` takes a positive definite matrix: a `MatrixSymbol`, a
    concrete one, a sum of multiples of those, or a list with one for each user.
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
        if has_gaussian(parameters := Tuple(*family.parameters())) or stats_variables(parameters):
            raise ModelError(f"A parameter of {name} is random. For a random mean M, use the sum M + {name}.")
        return family

    def __getnewargs__(self) -> tuple[Any, ...]:
        return self.name, self.ranges, self.mean, self.variance, self.dim

    def _hashable_content(self) -> tuple[Any, ...]:
        return self.name, Tuple(*self.ranges, *self.parameters())

    @property
    def free_symbols(self) -> set[Basic]:
        # With none, SymPy would take a sum of samples for a number, and try to evaluate it.
        return {self}

    def _eval_is_zero(self) -> bool | None:
        return False if self.variance.is_positive else None

    def parameters(self) -> tuple[Expr, ...]:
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
        return self.args[0]

    @property
    def indices(self) -> tuple[Expr, ...]:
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


@cache
def positions(count: int) -> tuple[Dummy, ...]:
    """What stands for a member's indices in the condition of a slice."""
    return tuple(Dummy("j", dummy_index=-1000 - j, integer=True, positive=True) for j in range(count))


@dataclass(frozen=True, repr=False)
class Slice:
    """The members that match `indices`, where `None` matches all, less those that match a hole.

    They also meet the `condition`, which is in the `positions`. Text brought in the symbols in `unseen`.
    """

    family: Gaussian
    indices: tuple[Expr | None, ...]
    holes: tuple[tuple[Expr | None, ...], ...] = ()
    condition: Boolean = S.true
    unseen: frozenset[Symbol] = frozenset()

    def where(self, condition: Any) -> Slice:
        """The members whose open indices meet a condition, as in `S[:, :].where(k <= C)`.

        It is a comparison in the family's own index symbols, an `And`, `Or` or `Not` of those, or text.
        """
        family, unseen = self.family, self.unseen
        pins = [index for pattern in (self.indices, *self.holes) for index in pattern if index is not None]
        if isinstance(condition, str):
            scope = Scope(*family.ranges, *family.parameters(), *pins, *self._parameters())
            condition = And(*scope.assumptions(condition))
            # A new name that an index is compared with is a count.
            gaps = [x.lhs - x.rhs for x in condition.atoms(Relational)]
            ends = {
                x for x in scope.new for gap in gaps if gap.has(*family.ranges) and gap.coeff(x) in (1, -1)
            }
            counts = {x: Symbol(x.name, integer=True, nonnegative=True) for x in ends if x.is_Symbol}
            condition = condition.xreplace(counts)
            unseen |= {counts.get(x, x) for x in scope.new if x.is_Symbol}
        if not isinstance(condition, Boolean) or isinstance(condition, Expr):
            raise InputError(
                f"where takes a condition such as k <= C, not {condition!r}. "
                "Write Eq and Ne for == and !=, and &, | and ~ for and, or and not."
            )
        if has_gaussian(condition) or stats_variables(condition):
            raise ModelError(f"The condition {condition} is random, but may speak only of indices.")
        used = {x.name: x for x in variables(condition) if x.is_Symbol}
        opened = {}
        for own, pin, position in zip(family.ranges, self.indices, positions(len(self.indices)), strict=True):
            if own.name in used and pin is None:
                opened[used[own.name]] = position
            elif own.name in used and pin != used[own.name]:
                raise ModelError(f"The condition {condition} mentions {own}, which {self} fixes at {pin}.")
        if used and not opened:
            names = ", ".join(
                str(x) for x, pin in zip(family.ranges, self.indices, strict=True) if pin is None
            )
            raise ModelError(f"The condition {condition} mentions no open index of {self}: use {names}.")
        condition = And(self.condition, instantiate(exact(condition), opened))
        cells(condition, positions(len(self.indices)))
        return replace(self, condition=condition, unseen=unseen)

    def _parameters(self) -> set[Basic]:
        return variables(self.condition) - set(positions(len(self.indices)))

    def among(self, symbols: Iterable[Basic]) -> Slice:
        """With each name that only text has given taken as the symbol of that name."""
        meant = {x: y for y in symbols for x in self.unseen if y.is_Symbol and x.name == y.name}
        return replace(self, condition=self.condition.xreplace(meant))

    def without(self, *values: Any) -> Slice:
        """Leave out the members whose open indices, from the first, take these values."""
        if not 1 <= len(values) <= self.indices.count(None):
            raise ModelError(f"{self}.without() takes a value for each `:`, in order; got {len(values)}.")
        remaining = iter(values)
        hole = tuple(next(remaining, None) if index is None else index for index in self.indices)
        return replace(self, holes=(*self.holes, self.family._read_indices(hole)))

    def sum(self) -> Expr:
        """The sum of the members."""
        return self._total(Sample(self.family, *self.family.ranges))

    def mean(self) -> Expr:
        """The sum of the members over their number."""
        if (count := self._total(S.One)) == 0:
            raise ModelError(f"{self} is empty, so it has no mean.")
        return self.sum() / count

    def _total(self, term: Expr) -> Expr:
        """The sum over the members of a term in the family's own indices."""
        if self.condition is not S.true:
            return self._total_where(term)
        if len(self.holes) > 1:
            raise ModelError(f"{self} leaves out several parts, which may overlap: write its Sum yourself.")
        totals = []
        for pattern in (self.indices, *self.holes):
            indices = tuple(fresh_index() if index is None else index for index in pattern)
            limits = self.family.limits(indices, (place for place, pin in enumerate(pattern) if pin is None))
            totals.append(sum_over(self.family.at(term, indices), limits))
        total = totals[0] - sum(totals[1:])
        return name_indices(total if has_gaussian(total) else normal_form(total))

    def _total_where(self, term: Expr) -> Expr:
        places = positions(len(self.indices))
        opened = [place for place, pin in enumerate(self.indices) if pin is None]
        indices = tuple(x if pin is None else pin for x, pin in zip(places, self.indices, strict=True))
        holes = (And(*(Eq(places[p], hole[p]) for p in opened if hole[p] is not None)) for hole in self.holes)
        region = cells(And(self.condition, *(~hole for hole in holes)), places)
        term, limits = self.family.at(term, indices), self.family.limits(indices, opened)
        total = sum((weight * cell.written(term, limits) for cell, weight in region.items()), S.Zero)
        return name_indices(total if has_gaussian(total) else normal_form(total))

    def label(self) -> Expr:
        shown = self._pattern(self.indices)
        if self.condition is not S.true:
            own = dict(zip(positions(len(self.indices)), self.family.ranges, strict=True))
            shown = Label("#1 where (#2)", r"\left\{#1: #2\right\}", shown, self.condition.xreplace(own))
        for hole in self.holes:
            shown = Label("#1 without #2", r"#1\setminus #2", shown, self._pattern(hole))
        return shown

    def _pattern(self, indices: tuple[Expr | None, ...]) -> Expr:
        return Sample(self.family, *(Label(":", r"\cdot") if index is None else index for index in indices))

    def __repr__(self) -> str:
        return str(self.label())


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
