"""Substitution that reaches inside sums, and takes sequences for indexed bases."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sympy import (
    Add,
    And,
    Basic,
    Determinant,
    Dummy,
    Eq,
    Expr,
    Indexed,
    IndexedBase,
    Mul,
    Piecewise,
    Product,
    S,
    Sum,
    Symbol,
    Tuple,
    log,
)
from sympy.core.relational import Relational

from symbounds.algebra.matrices.functions import OF_A_MATRIX, quadratic_form
from symbounds.algebra.matrices.words import multiple
from symbounds.algebra.norm import sqnorm
from symbounds.algebra.rounding import JUMPS, at_numbers
from symbounds.algebra.sums.powers import Power, is_too_long
from symbounds.algebra.sums.ranges import log_of, peel
from symbounds.algebra.table import Entry, entry
from symbounds.algebra.values import variables
from symbounds.errors import DomainError, InputError

# A longer sum stays a `Sum`, unless it runs over a sequence that was given in full.
LONGEST_EXPANDED = 300

# A value is an expression, or a tuple: the entries of an indexed base, then the coordinates of a vector.
# That of an indexed base may be `Elements` too.
Values = Mapping[Basic, Any]


@dataclass(frozen=True)
class Elements:
    """Some elements of an indexed base, by their indices, in which a symbol stands for any index.

    The first that fits counts. `rest` is the value of the others, or the base itself.
    """

    given: dict[tuple[Expr, ...], Any]
    rest: Any

    def parts(self) -> list[Any]:
        return [*self.given.values(), self.rest]


def substitute(expression: Basic, values: Values, dimension: Expr | None = None) -> Basic:
    """Put all the values in at once. With `dimension`, `sqnorm(c)` of a number is `dimension c^2`."""
    return _Substitution(values, dimension)(expression)


class _Substitution:
    """Each part is done once. Inside a sum, a part without the index is left to the substitution outside."""

    def __init__(
        self, values: Values, dimension: Expr | None, outer: tuple[_Substitution, Symbol] | None = None
    ) -> None:
        self.values, self.dimension, self.outer = values, dimension, outer
        self.done: dict[Basic, Basic] = {}

    def at(self, index: Symbol, value: Expr) -> _Substitution:
        return _Substitution({**self.values, index: value}, self.dimension, (self, index))

    def __call__(self, expression: Basic) -> Any:
        if self.outer is not None and self.outer[1] not in variables(expression):
            return self.outer[0](expression)
        if expression not in self.done:
            self.done[expression] = self._apply(expression)
        return self.done[expression]

    def _apply(self, expression: Basic) -> Basic:
        if expression in self.values:
            return _scalar(expression, self.values[expression])
        if isinstance(expression, Indexed):
            return self._element(expression)
        if isinstance(expression, Sum | Product):
            return self._over_range(expression)
        if isinstance(expression, Piecewise):
            return self._pieces(expression)
        if isinstance(expression, sqnorm):
            return self._squared_norm(expression.args[0])
        if isinstance(expression, quadratic_form):
            return self._quadratic_form(*expression.args)
        if type(expression) in OF_A_MATRIX:
            return OF_A_MATRIX[type(expression)](self(expression.args[0]))
        if not expression.args:
            return expression
        clashes = [
            s for s in getattr(expression, "bound_symbols", ()) if s in self.values or self._captures(s)
        ]
        if clashes:
            expression = expression.xreplace({s: Dummy(s.name, **s.assumptions0) for s in clashes})
        arguments = [self(argument) for argument in expression.args]
        if isinstance(expression, JUMPS):
            return at_numbers(expression.func, *arguments)
        if expression.is_Pow and is_too_long(*arguments):
            return Power(*arguments)
        if isinstance(expression, log) and expression.has(Determinant):
            return _log_of_volumes(arguments[0], {self(S(x.arg.rows)) for x in expression.atoms(Determinant)})
        if isinstance(expression, log) and len(arguments) == 1:
            return log_of(*arguments)
        if not isinstance(expression, Relational):
            return expression.func(*arguments)
        try:
            undefined = any(side.has(S.NaN, S.ComplexInfinity) for side in arguments)
            return S.false if undefined else expression.func(*arguments)
        except TypeError:  # SymPy refuses to order a side that is not real.
            return S.false

    def _captures(self, index: Symbol) -> bool:
        """Whether a value brings in a symbol of the index's name."""
        parts = (x for v in self.values.values() for x in (v.parts() if isinstance(v, Elements) else [v]))
        incoming = (value for value in parts if isinstance(value, Basic) and not value.is_number)
        return any(index.name == x.name for value in incoming for x in variables(value))

    def _element(self, element: Indexed) -> Expr:
        indices = tuple(map(self, element.indices))
        value = self.values.get(element.base, element.base)
        if element.base[indices] in self.values:
            return _scalar(element, self.values[element.base[indices]])
        return _pick(element.base.name, value, indices)

    def _over_range(self, total: Sum | Product) -> Expr:
        term, (index, *limits) = peel(total)
        lower, upper = map(self, limits)
        length = upper - lower + 1
        if length.is_Integer and (length <= LONGEST_EXPANDED or self._is_listed(term, length)):
            terms = [self.at(index, lower + j)(term) for j in range(length)]
            return Add(*terms) if isinstance(total, Sum) else Mul(*terms)
        inner = Dummy(index.name, **index.assumptions0) if self._captures(index) else index
        inside = self.at(index, inner)
        if isinstance(total, Product):
            return Product(inside(term), (inner, lower, upper))
        # A factor 0**(upper - index), as in a binomial law at p = 1, leaves the last term alone.
        powers = (x for x in Mul.make_args(term) if x.is_Pow and length.is_positive)
        if any(inside(power.base) == 0 and inside(power.exp) == upper - inner for power in powers):
            return self.at(index, upper)(term)
        scale, term = inside(term).as_independent(inner, as_Add=False)
        if scale == 0 or (term == 1 and length.is_nonnegative):
            return scale * length
        if length.is_Integer and _is_geometric(term, inner):
            # To compare a long geometric sum with a number, SymPy would write its powers out.
            first, past = (substitute(term, {inner: end}) for end in (lower, upper + 1))
            return scale * (first - past) / (1 - term.base ** term.exp.diff(inner))
        return scale * Sum(term, (inner, lower, upper))

    def _is_listed(self, term: Expr, length: int) -> bool:
        given = [self.values.get(base) for base in term.atoms(IndexedBase)]
        counts = [len(x.given) for x in given if isinstance(x, Elements)]
        return term.has(Entry) or any(isinstance(x, tuple) for x in given) or 2 * sum(counts) > length

    def _pieces(self, pieces: Piecewise) -> Expr:
        """Only the pieces that can apply are evaluated: the others may be undefined at the point."""
        kept = []
        for value, condition in pieces.args:
            holds = self(condition)
            if holds is not S.false:
                kept.append((self(value), holds))
            if holds is S.true:
                break
        return Piecewise(*kept) if kept else S.NaN

    def _squared_norm(self, vector: Expr) -> Expr:
        wanted = None if self.dimension is None else self(self.dimension)
        if (listed := self._coordinates(vector, wanted)) is not None:
            return Add(*(x**2 for x in listed))
        vector = self(vector)
        return wanted * vector**2 if wanted is not None and _is_scalar(vector) else sqnorm(vector)

    def _quadratic_form(self, vector: Any, matrix: Any) -> Expr:
        matrix = self(matrix)
        size = S(matrix.rows)
        listed = self(vector) if isinstance(vector, Tuple) else self._coordinates(vector, size)
        if listed is None and _is_scalar(vector := self(vector)) and size.is_Integer:
            listed = [vector] * size
        if listed is None and (scale := multiple(matrix)) is not None:
            return scale * substitute(sqnorm(vector), {}, size)
        return quadratic_form(vector if listed is None else Tuple(*listed), matrix)

    def _coordinates(self, vector: Expr, wanted: Expr | None) -> list[Expr] | None:
        """Those of a vector, if some of its variables were given theirs."""
        given = {x: self.values[x] for x in variables(vector) if x in self.values}
        rows = {x: value if isinstance(x, IndexedBase) else (value,) for x, value in given.items()}
        rows = {
            x: row for x, row in rows.items() if isinstance(row, tuple) and row and isinstance(row[0], tuple)
        }
        if not rows:
            return None
        lengths = {len(item) if isinstance(item, tuple) else 0 for row in rows.values() for item in row}
        if len(lengths) > 1 or (wanted is not None and wanted != min(lengths)):
            has = " or ".join(map(str, sorted(lengths - {0})))
            needed = "alike" if wanted is None else wanted
            raise DomainError(f"The coordinates of each vector must number {needed}, but {has} were given.")
        listed = []
        for c in range(lengths.pop()):
            column = {x: tuple(item[c] for item in row) for x, row in rows.items()}
            column |= {x: row[0] for x, row in column.items() if not isinstance(x, IndexedBase)}
            listed.append(substitute(vector, {**self.values, **column}, self.dimension))
        return listed


def _log_of_volumes(ratio: Expr, sizes: set[Expr]) -> Expr:
    """Multiples of the identity have the determinants `a**d` and `b**d`, which leave `d log(a/b)`."""
    for size in (x for x in sizes if not x.is_number):
        powers = [
            (base, exponent / size) for base, exponent in (x.as_base_exp() for x in Mul.make_args(ratio))
        ]
        if all(exponent.is_Rational and not base.is_negative for base, exponent in powers):
            return size * log(Mul(*(base**exponent for base, exponent in powers)))
    return log(ratio)


def _is_scalar(vector: Expr) -> bool:
    """Sizes and indices are never vectors."""
    return all(x.is_integer for x in variables(vector))


def _is_geometric(term: Expr, index: Symbol) -> bool:
    """Whether each term is the one before times a fraction other than 0 and 1."""
    if not (term.is_Pow and term.base.is_Rational and term.base != 0 and term.exp.is_polynomial(index)):
        return False
    slope = term.exp.diff(index)
    return bool(slope.is_Integer and not is_too_long(term.base, slope) and term.base**slope != 1)


def _scalar(target: Basic, value: Any) -> Expr:
    if isinstance(value, tuple):
        raise InputError(f"{target} is a single number here, but was given a sequence.")
    return value


def _pick(name: str, value: Any, indices: Sequence[Expr]) -> Expr:
    if isinstance(value, IndexedBase):
        return value[tuple(indices)]
    if isinstance(value, Elements):
        return _first_that_fits(name, value, tuple(indices))
    if not isinstance(value, tuple) or not indices:
        return _scalar(Symbol(name), value)
    first, *rest = indices
    if first.is_number:
        return _pick(name, entry(name, value, first), rest)
    return entry(name, [_pick(name, item, rest) for item in value], first)


def _first_that_fits(name: str, elements: Elements, indices: tuple[Expr, ...]) -> Expr:
    if indices in elements.given and all(index.is_number for index in indices):
        return _scalar(Symbol(name), elements.given[indices])
    pieces = []
    for pattern, value in elements.given.items():
        if len(pattern) != len(indices):
            raise InputError(f"{name} takes {len(indices)} indices, but was given {len(pattern)}.")
        pairs = list(zip(pattern, indices, strict=True))
        fits = And(*(Eq(index, wanted) for wanted, index in pairs if wanted.is_number))
        if fits is not S.false:
            general = {wanted: index for wanted, index in pairs if not wanted.is_number}
            pieces.append((substitute(_scalar(Symbol(name), value), general), fits))
        if fits is S.true:
            return Piecewise(*pieces)
    return Piecewise(*pieces, (_pick(name, elements.rest, indices), True))
