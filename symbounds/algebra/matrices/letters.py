"""Matrices as positive numbers, for the algebra in which they only add and scale.

Under rules with scalar coefficients, a covariance is linear in the families' matrices. So each matrix gets a
letter, the identity is 1, and the scalar engine does the work. Letters commute and matrices do not: a product
of letters stands for a matrix only if there is one letter, or under a trace if it has two factors.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache
from math import isqrt

from sympy import (
    Add,
    Basic,
    Dummy,
    Eq,
    Expr,
    ImmutableMatrix,
    Inverse,
    MatMul,
    MatrixBase,
    MatrixExpr,
    Mul,
    Piecewise,
    Poly,
    Pow,
    S,
    Sum,
    Tuple,
    ordered,
    preorder_traversal,
)

from symbounds.algebra.hiding import StandIns, is_arithmetic
from symbounds.algebra.matrices import functions
from symbounds.algebra.matrices.words import combination, words
from symbounds.algebra.polynomials import gathered
from symbounds.algebra.rational import factored
from symbounds.algebra.special import Special
from symbounds.algebra.substitute import substitute
from symbounds.algebra.sums.normal import normal_form
from symbounds.algebra.table import Table
from symbounds.algebra.tidy import tidy
from symbounds.algebra.values import variables
from symbounds.errors import UnsupportedError, brief

SEVERAL = (
    "This needs products of different covariance matrices, which do not commute. "
    "It can be derived if every family's covariance is made of one matrix and the identity."
)


class Letter(Special):
    """Stands for a positive definite matrix. One of numbers is kept as a table, which walks pass by."""

    nargs = 1
    is_positive = True
    is_number = False
    _diff_wrt = True  # SymPy differentiates by any free symbol to find a sign.

    @property
    def matrix(self) -> MatrixExpr:
        return _from_table(self.args[0]) if isinstance(self.args[0], Table) else self.args[0]

    @property
    def free_symbols(self) -> set[Basic]:
        # With none, SymPy would take a sum of these for a number, and try to evaluate it.
        return {self, *self.args[0].free_symbols}

    def _sympystr(self, printer: object) -> str:
        return str(self.matrix)


@lru_cache(maxsize=64)
def _from_table(table: Table) -> ImmutableMatrix:
    return ImmutableMatrix(isqrt(len(table.values)), isqrt(len(table.values)), list(table.values))


def as_letters(matrix: MatrixExpr) -> Expr:
    """A matrix from `read_matrix`. A multiple of the identity needs no letter."""

    def letter(x: MatrixExpr) -> Expr:
        if isinstance(x, MatrixBase) and x == x[0] * x.eye(x.rows):
            return x[0]
        is_numeric = isinstance(x, MatrixBase) and all(entry.is_Rational for entry in x)
        return Letter(Table("covariance", list(x)) if is_numeric else x)

    return Add(*(scale * Mul(*map(letter, word)) for word, scale in words(matrix).items()))


def coefficients(covariance: Expr) -> list[Expr]:
    """Those of its letters and of the identity."""
    return list(_linear(covariance).values())


def commute(*things: Expr) -> bool:
    """Whether they are all functions of one matrix."""
    return len(set().union(*(_opened(x).atoms(Letter) for x in things))) <= 1


def without_letters(x: Expr) -> Expr:
    """With the identity for every matrix, which changes no covariance's rank."""
    return x.xreplace(dict.fromkeys(x.atoms(Letter), S.One))


def as_numbers(covariances: list[Expr]) -> list[Expr]:
    """With positive symbols for the letters: an order that holds for all of those holds between the matrices.

    There are none if a matrix has symbols among its entries, as it may then vary where its symbol would not.
    """
    letters = Tuple(*covariances).atoms(Letter)
    if any(isinstance(x.matrix, MatrixBase) and variables(x) for x in letters):
        return []
    numbers = {x: Dummy(positive=True) for x in ordered(letters)}
    return [x.xreplace(numbers) for x in covariances]


def as_matrix(x: Expr, size: Expr) -> MatrixExpr:
    """A polynomial in the letters, or a quotient of two that commute."""
    x = _opened(x)
    if any(power.exp.is_negative and power.base.has(Letter) for power in x.atoms(Pow)):
        top, bottom = x.as_numer_denom()
        return MatMul(as_matrix(top, size), Inverse(as_matrix(bottom, size)))
    names = StandIns()
    hidden = names.hide(
        x, lambda part: part.is_Rational or (part.has(Letter) and not isinstance(part, Letter))
    )
    letters = list(ordered(x.atoms(Letter)))
    terms = {}
    for powers, scale in Poly(hidden, *map(names.get, letters)).terms() if letters else [((), hidden)]:
        word = tuple(one.matrix for one, power in zip(letters, powers, strict=True) for _ in range(power))
        terms[word] = tidy(names.show(scale))
    return combination(terms, size)


def trace_of(x: Expr, size: Expr) -> Expr:
    """That of a covariance, or of a product of two."""
    return functions.trace(as_matrix(x, size)) if x.has(Letter) else size * x


def determinant_of(x: Expr, size: Expr) -> Expr:
    """That of a product of powers of polynomials, each of which is linear or in one letter."""

    def of(x: Expr) -> Expr:
        scale, factors = S.One, []
        for base, power in (part.as_base_exp() for part in Mul.make_args(_opened(x))):
            if base.has(Letter):
                if power.is_Integer and base.is_Add and all(x.could_extract_minus_sign() for x in base.args):
                    base, scale = -base, scale * S.NegativeOne**power
                factors.append((base, power))
            else:
                scale *= base**power
        if not factors:
            return scale**size
        for base, _ in factors:
            if not commute(base) and any(_is_product_of_letters(part) for part in preorder_traversal(base)):
                raise UnsupportedError(SEVERAL)
        at = next((at for at, (_, power) in enumerate(factors) if power == 1), None)
        return Mul(
            scale**size if at is None else S.One,
            *(
                functions.determinant(as_matrix(base * scale if place == at else base, size)) ** power
                for place, (base, power) in enumerate(factors)
            ),
        )

    return user_by_user(of, x)


def _is_product_of_letters(x: Basic) -> bool:
    return x.has(Letter) and (x.is_Pow or (x.is_Mul and sum(part.has(Letter) for part in x.args) > 1))


def top_of(covariance: Expr, size: Expr) -> Expr:
    """Its largest eigenvalue. No letter has a negative coefficient, so a single one is at its own."""

    def of(x: Expr) -> Expr:
        if not commute(x):
            return functions.top_eigenvalue(as_matrix(x, size))
        return _opened(x).replace(Letter, lambda *args: functions.top_eigenvalue(Letter(*args).matrix))

    return user_by_user(of, covariance)


def user_by_user(function: Callable[..., Expr], *things: Expr) -> Expr:
    """The function of values that hold a list of matrices, for one value of its index at a time."""
    for pieces in ordered(Tuple(*things).atoms(Piecewise)):
        tests = [test for _, test in pieces.args]
        is_list = all(isinstance(c, Eq) and c.lhs == tests[0].lhs and c.rhs.is_Integer for c in tests)
        if is_list and pieces.has(Letter) and tests[0].lhs in variables(*things):
            each = ([factored(substitute(x, {c.lhs: c.rhs})) for x in things] for c in tests)
            values = [user_by_user(function, *xs) for xs in each]
            return Piecewise(*zip(values, [*tests[:-1], S.true], strict=True))
    return function(*things)


@lru_cache(maxsize=1024)
def _opened(x: Expr) -> Expr:
    """With the letters outside every sum and every case."""
    if isinstance(x, Letter) or not x.has(Letter):
        return x
    if is_arithmetic(x):
        return x.func(*map(_opened, x.args))
    return Add(*(letter * scale for letter, scale in _linear(x).items()))


def _linear(x: Expr) -> dict[Expr, Expr]:
    """Each letter's coefficient, and at 1 the identity's."""
    holders = [part for part in x.args if part.has(Letter)]
    if isinstance(x, Letter) or not holders:
        return {x: S.One} if isinstance(x, Letter) else {S.One: x}
    if x.is_Add:
        return gathered(pair for part in x.args for pair in _linear(part).items())
    if x.is_Mul and len(holders) == 1:
        scale = Mul(*(part for part in x.args if part not in holders))
        return {letter: scale * c for letter, c in _linear(holders[0]).items()}
    if isinstance(x, Piecewise):
        rows = [(_linear(value), test) for value, test in x.args]
        letters = dict.fromkeys(letter for row, _ in rows for letter in row)
        return {one: Piecewise(*((row.get(one, 0), test) for row, test in rows)) for one in letters}
    if not isinstance(x, Sum):
        raise UnsupportedError(f"{brief(x)} is not linear in the covariance matrices.")
    pairs = []
    for letter, scale in _linear(x.function).items():
        if variables(letter).isdisjoint(x.variables):
            pairs.append((letter, normal_form(Sum(scale, *x.limits))))
        else:
            total = letter.matrix.applyfunc(lambda entry, c=scale: normal_form(Sum(c * entry, *x.limits)))
            pairs.append((Letter(total), S.One))
    return gathered(pairs)
