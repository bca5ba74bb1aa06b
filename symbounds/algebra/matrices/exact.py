"""Determinants and characteristic polynomials of given matrices, exactly, on FLINT."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import lru_cache, reduce
from operator import add, mul
from typing import Any

from sympy import Add, Dummy, Expr, Mul, Rational, S, ordered

from symbounds.algebra.hiding import StandIns
from symbounds.errors import LimitError

MOST_ROWS, MOST_ROWS_WITH_SYMBOLS, MOST_TERMS = 200, 40, 3_000

# A matrix as a sum of scalars times rows of entries.
Pencil = Sequence[tuple[Expr, Sequence[Sequence[Expr]]]]


def determinant(pencil: Pencil) -> Expr:
    """In factors. Each scalar is one unknown, so the cost does not depend on how long it is."""
    import flint

    ring, rows = _in_ring(pencil)
    if ring is None:
        return _rational(flint.fmpq_mat(rows).det())
    scale, factors = _eliminated(rows).factor()
    return Mul(_rational(scale), *(ring.formula(factor) ** int(power) for factor, power in factors))


def characteristic_factors(pencil: Pencil) -> list[list[Expr]]:
    """The distinct irreducible factors of `det(x I - M)`, each monic, by its coefficients from the lowest."""
    import flint

    ring, rows = _in_ring(pencil)
    if ring is None:
        found = [list(map(_rational, f.coeffs())) for f, _ in flint.fmpq_mat(rows).charpoly().factor()[1]]
    else:
        x, size = Dummy(), range(len(rows))
        shift = [[-x if a == b else S.Zero for a in size] for b in size]
        ring, rows = _in_ring([*pencil, (S.One, shift)])
        assert ring is not None
        found = [ring.coefficients(f, x) for f, _ in _eliminated(rows).factor()[1]]
    return [[c / factor[-1] for c in factor] for factor in found if len(factor) > 1]


def is_definite(rows: Sequence[Sequence[Rational]]) -> bool:
    """A symmetric matrix has real eigenvalues, so all are positive just when the signs below alternate."""
    import flint

    coefficients = flint.fmpq_mat(_in_ring([(S.One, rows)])[1]).charpoly().coeffs()
    return all(c * (-1) ** place > 0 for place, c in enumerate(reversed(coefficients)))


def _rational(number: Any) -> Rational:
    return Rational(int(number.p), int(number.q))


def _is_open(x: Expr) -> bool:
    return bool(x.is_Rational or x.is_Add or x.is_Mul or (x.is_Pow and x.exp in range(9)))


class _Ring:
    def __init__(self, atoms: Sequence[Expr], names: StandIns) -> None:
        import flint

        self.context = flint.fmpq_mpoly_ctx.get(("x", len(atoms)), "degrevlex")
        self.unknowns = dict(zip(atoms, self.context.gens(), strict=True))
        self.meanings = [names.show(atom) for atom in atoms]

    def __call__(self, x: Expr) -> Any:
        if x.is_Rational:
            return self.context.constant(_number(x))
        if x in self.unknowns:
            return self.unknowns[x]
        return self(x.base) ** int(x.exp) if x.is_Pow else reduce(add if x.is_Add else mul, map(self, x.args))

    def _terms(self, polynomial: Any, meanings: Sequence[Expr]) -> Iterator[tuple[Any, Expr]]:
        for powers, c in polynomial.terms():
            yield powers, Mul(_rational(c), *map(pow, meanings, map(int, powers)))

    def formula(self, polynomial: Any) -> Expr:
        return Add(*(term for _, term in self._terms(polynomial, self.meanings)))

    def coefficients(self, polynomial: Any, x: Expr) -> list[Expr]:
        at = self.meanings.index(x)
        terms = list(self._terms(polynomial, [S.One if y == x else y for y in self.meanings]))
        degree = max(powers[at] for powers, _ in terms)
        return [Add(*(term for powers, term in terms if powers[at] == j)) for j in range(degree + 1)]


@lru_cache(maxsize=2**16)
def _number(x: Rational) -> Any:
    import flint

    return flint.fmpq(x.p, x.q)


def _in_ring(pencil: Pencil) -> tuple[_Ring | None, list[list[Any]]]:
    """The matrix over polynomials, or over fractions, with no ring, if it holds nothing else."""
    names, size, hidden = StandIns(), len(pencil[0][1]), []
    for scale, rows in pencil:
        number, rest = scale.as_coeff_Mul(rational=True)
        scale = number if rest == 1 else number * names[rest]
        hidden.append((scale, [[names.hide(x, _is_open) for x in row] for row in rows]))
    ring = _Ring([names[part] for part in ordered(names)], names) if names else None
    if ring and size > MOST_ROWS_WITH_SYMBOLS + 1:  # One more row may border it.
        raise LimitError(
            f"With symbols left in it, a determinant is written out for up to {MOST_ROWS_WITH_SYMBOLS} rows. "
            "Use a MatrixSymbol, and give .subs() the matrix together with all the numbers."
        )
    read = ring or _number
    parts = [(read(scale), rows) for scale, rows in hidden]
    places = range(size)
    return ring, [[sum(c * read(rows[a][b]) for c, rows in parts) for b in places] for a in places]


def _eliminated(rows: list[list[Any]]) -> Any:
    """The determinant by Bareiss's elimination, in which every division is exact."""
    sign, last = 1, 1
    while len(rows) > 1:
        at = next((at for at, row in enumerate(rows) if row[0] != 0), None)
        if at is None:
            return rows[0][0]
        (pivot, *top), sign = rows.pop(at), sign * (-1) ** at
        if len(pivot) > MOST_TERMS:
            raise LimitError(
                f"A determinant has over {MOST_TERMS:,} terms: give numbers to more of the symbols."
            )
        rows = [
            [(x * pivot - first * y) / last for x, y in zip(row, top, strict=True)] for first, *row in rows
        ]
        last = pivot
    return sign * rows[0][0]
