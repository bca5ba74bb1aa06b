"""The language of proofs: rational functions of symbols and of a few kinds of atom.

SymPy supplies the sums, products and integer powers. The atoms are inert, so it never rewrites one.
Each kind of atom declares its facts here, once.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from typing import Any

import sympy as sp
from flint import arb
from sympy import Add, Basic, Dummy, Expr, Mul, Pow, S, Symbol

from symbounds.algebra.special import Enclosable
from symbounds.prover.kernel.base import ANY, EQ, GE, GT, LE, LT, Fact, Rejected, cached
from symbounds.statements.terms import Term
from symbounds.statements.text import show

_MOST_TERMS = 20_000  # of a sum that is evaluated


def add(*terms: Any) -> Expr:
    """A sum in which nothing cancels, so that it is defined only where all its parts are."""
    return Add(*terms, evaluate=False)


def mul(*factors: Any) -> Expr:
    return Mul(*factors, evaluate=False)


def power(base: Any, n: int) -> Expr:
    return Pow(base, n, evaluate=False)


UNDEFINED = power(0, -1)


def sub(a: Any, b: Any) -> Expr:
    return add(a, -b if S(b).is_Rational else mul(-1, b))


def div(a: Any, b: Any) -> Expr:
    return mul(a, power(b, -1))


class Atom(Enclosable, Expr):
    is_commutative = True
    is_number = False
    signs = ANY
    smooth = False  # continuous where defined, and differentiable where its domain's conditions are strict

    @property
    def argument(self) -> Expr:
        return self.args[0]

    def domain(self) -> tuple[Fact, ...]:
        """What it needs to be defined, given that its arguments are."""
        return ()

    def laws(self) -> tuple[Fact, ...]:
        """What holds wherever it is defined, besides its sign."""
        return ()

    def slope(self) -> Expr:
        """The derivative in its argument."""
        raise Rejected(f"{type(self).__name__} has no derivative")

    def at(self, x: arb) -> arb:
        """Its value at that value of its argument."""
        return getattr(x, type(self).__name__.lower())()

    def plain(self, *args: Expr) -> Expr:
        """The SymPy function of the same meaning."""
        return getattr(sp, type(self).__name__.lower())(*args)

    def _ball(self, evaluate: Any, precision: int) -> arb:
        return self.at(evaluate(self.argument))


class Exp(Atom):
    signs, smooth = GT, True

    def slope(self) -> Expr:
        return self


class Log(Atom):
    smooth = True

    def domain(self) -> tuple[Fact, ...]:
        return (Fact(self.argument, GT),)

    def slope(self) -> Expr:
        return 1 / self.argument


class Root(Atom):
    """`Root(u, q)` is the nonnegative `q`-th root of `u >= 0`."""

    signs, smooth = GE, True

    def domain(self) -> tuple[Fact, ...]:
        return (Fact(self.argument, GE),)

    def slope(self) -> Expr:
        return self / self.argument / self.args[1]

    def at(self, x: arb) -> arb:
        return x if x == 0 else x.root(int(self.args[1])) if x > 0 else arb.nan()

    def plain(self, *args: Expr) -> Expr:
        return Pow(
            args[0], 1 / args[1], evaluate=not (args[0].is_Rational and abs(args[0].p * args[0].q) > 1e30)
        )


class Pi(Atom):
    signs, smooth = GT, True

    def plain(self, *args: Expr) -> Expr:
        return S.Pi

    def _ball(self, evaluate: Any, precision: int) -> arb:
        return arb.pi()


class Erf(Atom):
    smooth = True

    def laws(self) -> tuple[Fact, ...]:
        return Fact(1 - self, GT), Fact(1 + self, GT)

    def slope(self) -> Expr:
        return 2 * Exp(-(self.argument**2)) / Root(Pi(), S(2))


class Atan(Atom):
    smooth = True

    def laws(self) -> tuple[Fact, ...]:
        return Fact(Pi() - 2 * self, GT), Fact(Pi() + 2 * self, GT)

    def slope(self) -> Expr:
        return 1 / (1 + self.argument**2)


class Sin(Atom):
    smooth = True

    def laws(self) -> tuple[Fact, ...]:
        return (Fact(self**2 + Cos(self.argument) ** 2 - 1, EQ),)

    def slope(self) -> Expr:
        return Cos(self.argument)


class Cos(Atom):
    smooth = True

    def laws(self) -> tuple[Fact, ...]:
        return Fact(1 - self, GE), Fact(1 + self, GE)

    def slope(self) -> Expr:
        return -Sin(self.argument)


class Gamma(Atom):
    """The gamma function, on the positive reals."""

    signs = GT

    def domain(self) -> tuple[Fact, ...]:
        return (Fact(self.argument, GT),)


class Floor(Atom):
    def laws(self) -> tuple[Fact, ...]:
        return Fact(self.argument - self, GE), Fact(self + 1 - self.argument, GT)


class Lambert(Atom):
    """`Lambert(u, k)` is the real solution `w` of `w exp(w) = u`: `w >= -1` if `k` is 0, else `w <= -1`."""

    def domain(self) -> tuple[Fact, ...]:
        above = Fact(add(self.argument, Exp(S.NegativeOne)), GE)
        return (above, Fact(self.argument, LT)) if self.args[1] else (above,)

    def laws(self) -> tuple[Fact, ...]:
        return Fact(self + 1, LE if self.args[1] else GE), Fact(self * Exp(self) - self.argument, EQ)

    def at(self, x: arb) -> arb:
        return x.lambertw(int(self.args[1]))

    def plain(self, *args: Expr) -> Expr:
        return sp.LambertW(*args, evaluate=False) if args[1] else sp.LambertW(args[0])


class BySign(Atom):
    """`BySign(u, a, b, c)` is `a`, `b` or `c` as `u` is negative, zero or positive."""

    def branches(self) -> Iterator[tuple[int, Expr]]:
        """The distinct branches, each with the signs that select it."""
        for branch in dict.fromkeys(self.args[1:]):
            yield (
                sum(sign for sign, b in zip((LT, EQ, GT), self.args[1:], strict=True) if b == branch),
                branch,
            )

    def plain(self, *args: Expr) -> Expr:
        u, below, zero, above = args
        return sp.Piecewise(
            (below, sp.Lt(u, 0, evaluate=False)),
            (above, sp.Gt(u, 0, evaluate=False)),
            (zero, True),
            evaluate=False,
        )

    def _ball(self, evaluate: Any, precision: int) -> arb:
        u = evaluate(self.argument)
        return (
            evaluate(self.args[1 if u < 0 else 2 if u == 0 else 3]) if u < 0 or u == 0 or u > 0 else arb.nan()
        )


class Magnitude(Atom):
    """The absolute value."""

    signs = GE

    def at(self, x: arb) -> arb:
        return abs(x)

    def plain(self, *args: Expr) -> Expr:
        return sp.Abs(args[0], evaluate=False)


class Sealed(Atom):
    """An atom that the rules for functions do not look inside."""

    def _ball(self, evaluate: Any, precision: int) -> arb:
        return arb.nan()


class Head(sp.Atom):
    """An unknown function: a term of the statement with a place for each argument. No rule looks inside."""

    __slots__ = ("pattern", "name", "signs", "whole", "total")
    pattern: Term
    name: str
    signs: int
    whole: bool
    total: bool  # whether it is known to be defined everywhere

    def __new__(cls, pattern: Term, signs: int, whole: bool, total: bool) -> Head:
        head = super().__new__(cls)
        head.pattern, head.name = pattern, show(pattern)
        head.signs, head.whole, head.total = signs, whole, total
        return head

    def __getnewargs__(self) -> tuple[Any, ...]:
        return self.pattern, self.signs, self.whole, self.total

    def _hashable_content(self) -> tuple[Any, ...]:
        return self.name, *self.__getnewargs__()

    def _sympystr(self, printer: Any) -> str:
        return self.name


class Apply(Sealed):
    """`Apply(head, *arguments)`: an indexed element, a norm, an undefined function."""

    def domain(self) -> tuple[Fact, ...]:
        return () if self.args[0].total else (Fact(S.Zero, GT),)


class Bound(Symbol):
    """The index of a sum. Being of its own class, it equals no symbol of a user's."""


class Over(Sealed):
    """A term folded over a range of integers: the arguments are term, index, first and last."""

    unit: Expr
    fold = staticmethod(add)

    @classmethod
    def of(cls, term: Expr, index: Symbol, first: Expr, last: Expr) -> Over:
        """With the index named by the depth of nesting, so that equal sums look equal."""
        bound = Bound(f"#{_nesting(term)}")
        return cls(put(term, {index: bound}), bound, first, last)

    def term(self, index: Expr) -> Expr:
        return put(self.args[0], {self.args[1]: index})

    def _ball(self, evaluate: Any, precision: int) -> arb:
        first, last = (evaluate(limit) for limit in self.args[2:])
        if not (first.is_integer() and last.is_integer() and last - first < _MOST_TERMS):
            return arb.nan()
        places = range(int(first.unique_fmpz()), int(last.unique_fmpz()) + 1)
        terms = [evaluate(self.args[0], {self.args[1]: place}) for place in places]
        return sum(terms, arb(0)) if isinstance(self, Total) else math.prod(terms, start=arb(1))


class Total(Over):
    unit = S.Zero


class Times(Over):
    unit = S.One
    fold = staticmethod(mul)


@cached
def _nesting(term: Basic) -> int:
    return isinstance(term, Over) + max(map(_nesting, term.args), default=0)


@cached
def leaves(term: Basic) -> frozenset[Basic]:
    """The free symbols and the unknown functions."""
    if not term.args:
        return frozenset([term] if isinstance(term, Symbol | Head) else [])
    if isinstance(term, Over):
        return leaves(term.args[0]) - {term.args[1]} | leaves(term.args[2]) | leaves(term.args[3])
    return frozenset().union(*map(leaves, term.args))


@cached
def key(term: Basic) -> tuple[int, str, tuple[Any, ...]]:
    """A total order that is the same in every run, and puts a term after its parts.

    It has the size, the start of the text, and what tells apart two terms that share those.
    """
    if term.is_Rational:  # The digits may be too many, and SymPy's hash of a fraction is new in each run.
        return 1, f"{hash(term.p if term.q == 1 else (term.p, term.q))}", ("number", term.p, term.q)
    if not term.args:
        name, kind = getattr(term, "name", None), type(term).__name__
        text = f"{name}{getattr(term, 'dummy_index', '')}" if name else kind
        return 1, text, (kind, repr(term._hashable_content()))
    parts = [key(argument) for argument in term.args]
    if term.is_Add or term.is_Mul:
        parts.sort(key=lambda part: (part[1], part))
    text = f"{type(term).__name__}({','.join(part[1] for part in parts)})"
    return 1 + sum(part[0] for part in parts), text[:300], tuple(parts)


def stand_in(place: int, name: str = "t", **flags: bool) -> Symbol:
    """A symbol that no statement has. A new `Dummy` would be ordered by how many were made before it."""
    return Dummy(name, dummy_index=-(3 * 10**6) - place, **flags)


def size(term: Basic) -> int:
    return key(term)[0]


def symbols(*terms: Basic) -> list[Symbol]:
    return sorted({x for term in terms for x in leaves(term) if isinstance(x, Symbol)}, key=key)


@cached
def surface(term: Basic) -> frozenset[Expr]:
    """The symbols and atoms of which the term is a rational function."""
    if term.is_Rational:
        return frozenset()
    if term.is_Add or term.is_Mul or (term.is_Pow and term.exp.is_Integer):
        return frozenset().union(*map(surface, term.args))
    if not isinstance(term, Symbol | Atom):
        raise Rejected(f"{term} is not a term")
    return frozenset([term])


@cached
def atoms(term: Basic) -> frozenset[Atom]:
    """The atoms defined wherever the term is: all but those in a branch, a sum or an unknown function."""
    outer = [atom for atom in surface(term) if isinstance(atom, Atom)]
    return frozenset(outer).union(*(atoms(a.argument) for a in outer if a.args and not isinstance(a, Sealed)))


def rebuild(term: Basic, args: Any) -> Expr:
    return term.func(*args) if isinstance(term, Atom) else term.func(*args, evaluate=False)


def put(term: Basic, values: Mapping[Basic, Expr]) -> Expr:
    """Replace symbols or atoms, all at once and with no cancelling."""
    if term in values:
        return values[term]
    if not term.args or not any(leaves(old) <= leaves(term) for old in values):
        return term
    if isinstance(term, Over):
        body, index, first, last = term.args
        inner = {old: new for old, new in values.items() if index not in leaves(old)}
        if any(index in leaves(new) for new in inner.values()):
            raise Rejected("a bound index would be captured")
        return term.func(put(body, inner), index, put(first, values), put(last, values))
    return rebuild(term, [put(argument, values) for argument in term.args])


@cached
def is_partial(term: Basic) -> bool:
    """Whether the term may be undefined somewhere."""
    own = (
        isinstance(term, Over) or (isinstance(term, Atom) and term.domain()) or (term.is_Pow and term.exp < 0)
    )
    return bool(own) or any(map(is_partial, term.args))
