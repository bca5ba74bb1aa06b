"""Polynomials in terms. A monomial is powers of numbers, times arrays in their order."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from fractions import Fraction
from typing import NamedTuple

from symbounds.prover.kernel.base import Rejected, cached
from symbounds.statements.calculus import total
from symbounds.statements.terms import ARRAYS, Call, Number, Sort, Term, call, joined, number

_MOST_TERMS = 3000

Word = tuple[Term, ...]
Power = Fraction | int  # A whole one is kept as an int, which is much quicker to hash.


@cached
def key(term: Term) -> tuple[int, str]:
    """An order in which a term comes after its parts."""
    text = f"{term.op}({','.join(key(x)[1] for x in term.args)})" if isinstance(term, Call) else repr(term)
    return 1 + sum(key(x)[0] for x in term.parts), text


class Monomial(NamedTuple):
    """Only an `exp` has a power that is not whole."""

    powers: frozenset[tuple[Term, Power]] = frozenset()
    word: Word = ()

    def ordered(self) -> list[tuple[Term, Power]]:
        """The powers, in an order that is the same in every run."""
        return sorted(self.powers, key=lambda pair: key(pair[0]))

    def factors(self) -> list[Term]:
        """The numbers first."""
        return [*(raised(*pair) for pair in self.ordered()), *self.word]

    def term(self) -> Term:
        return product(self.factors())

    def atoms(self) -> list[Term]:
        return [*(atom for atom, _ in self.ordered()), *self.word]


def alone(atom: Term, power: Power = 1) -> Monomial:
    """Only a number may have another power."""
    return Monomial(word=(atom,)) if atom.sort in ARRAYS else Monomial(frozenset([(atom, power)]))


def product(factors: list[Term]) -> Term:
    return joined("mul", factors or [number(1)])


def raised(atom: Term, power: Power) -> Term:
    if power == 1:
        return atom
    if atom.op == "exp":
        return call("exp", call("mul", number(power), *atom.args))
    return call("reciprocal", raised(atom, -power)) if power < 0 else call("pow", atom, number(power))


def transposed(word: Word) -> Word:
    return tuple(x.args[0] if x.op == "transpose" else call("transpose", x) for x in reversed(word))


def inner_product(word: Word) -> Term:
    """A row, some matrices and a column."""
    row, *rest = min(
        word, transposed(word), key=lambda one: [key(x) for x in (*transposed(one[:1]), *one[1:])]
    )
    return call("dot", *transposed((row,)), joined("mul", rest))


def _times(a: Monomial, b: Monomial) -> Monomial:
    if not any(a) or not any(b):
        return b if not any(a) else a
    powers, word = dict(a.powers), list(a.word)
    gained = list(b.powers)
    for factor in b.word:
        word.append(factor)
        rows = [at for at, x in enumerate(word) if x.sort is Sort.ROW]
        if factor.sort is Sort.VECTOR and rows:
            gained.append((inner_product(tuple(word[rows[-1] :])), 1))
            del word[rows[-1] :]
    for atom, power in gained:
        powers[atom] = powers.get(atom, 0) + power
    return Monomial(frozenset(pair for pair in powers.items() if pair[1]), tuple(word))


class Polynomial:
    def __init__(self, terms: Iterable[tuple[Monomial, Fraction]] = ()) -> None:
        gathered: dict[Monomial, Fraction] = {}
        for monomial, scale in terms:
            gathered[monomial] = gathered[monomial] + scale if monomial in gathered else scale
        self.terms = {monomial: scale for monomial, scale in gathered.items() if scale}
        if len(self.terms) > _MOST_TERMS:
            raise Rejected("it has too many terms")

    @staticmethod
    def of(x: Term | Monomial | Fraction | int) -> Polynomial:
        """A term is taken whole, as an atom."""
        if isinstance(x, Term):
            x = alone(x)
        return Polynomial([(x, Fraction(1)) if isinstance(x, Monomial) else (Monomial(), Fraction(x))])

    @staticmethod
    def sum(parts: Iterable[Polynomial]) -> Polynomial:
        return Polynomial(pair for part in parts for pair in part.terms.items())

    def __iter__(self) -> Iterator[tuple[Monomial, Fraction]]:
        """The simplest first."""
        return iter(sorted(self.terms.items(), key=lambda pair: [key(x) for x in pair[0].factors()]))

    def __len__(self) -> int:
        return len(self.terms)

    def __add__(self, other: Polynomial) -> Polynomial:
        return Polynomial.sum([self, other])

    def __sub__(self, other: Polynomial) -> Polynomial:
        return self + other * -1

    def __mul__(self, other: Polynomial | Fraction | int) -> Polynomial:
        if not isinstance(other, Polynomial):
            return Polynomial((monomial, scale * other) for monomial, scale in self.terms.items())
        if len(self) * len(other) > 10 * _MOST_TERMS:
            raise Rejected("it has too many terms")
        return Polynomial(
            (_times(a, b), s * t) for a, s in self.terms.items() for b, t in other.terms.items()
        )

    @property
    def number(self) -> Fraction | None:
        return self.constant if set(self.terms) <= {Monomial()} else None

    @property
    def constant(self) -> Fraction:
        return self.terms.get(Monomial(), Fraction(0))

    def atoms(self) -> list[Term]:
        return list(dict.fromkeys(atom for monomial, _ in self for atom in monomial.atoms()))

    def primitive(self) -> tuple[Fraction, Polynomial]:
        """A number, and the multiple of this whose last term has the coefficient 1."""
        scale = list(self)[-1][1] if self else Fraction(1)
        return scale, self * (1 / scale)

    def term(self) -> Term:
        def scaled(monomial: Monomial, scale: Fraction) -> Term:
            size = product([Number(abs(scale))] * (abs(scale) != 1) + monomial.factors())
            return size if scale > 0 else call("neg", size)

        return total([scaled(*pair) for pair in self])


ONE, ZERO = Polynomial.of(1), Polynomial()
