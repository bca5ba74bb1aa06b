"""Other ways to write a rational function of its atoms, and how long each is to type.

FLINT does the algebra: SymPy's `factor` takes a hundred times as long on several unknowns.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any

from sympy import Add, Basic, Expr, Indexed, KroneckerDelta, Mul, Product, Rational, S, Sum, default_sort_key

MOST_ATOMS = 16
MOST_TERMS = 150
HIGHEST_DEGREE = 24
_MOST_TERMS_GROUPED = 12


@lru_cache(maxsize=16384)
def length(x: Basic) -> float:
    """About how many letters and signs a person types for `x`."""
    if x.is_Rational:
        return (abs(x.p).bit_length() + x.q.bit_length()) / 40 + (1 if x.is_Integer else 2)
    if not x.args or isinstance(x, Indexed):
        return 1.2
    if x.is_Add:
        if x.args[0] == 1 and isinstance(1 - x, KroneckerDelta):  # It is typed as `i != k` under a sum.
            return 0.5
        return sum(map(length, x.args)) + len(x.args) - 1 + 0.6 * all(map(is_negated, x.args))
    if x.is_Mul:
        scale, rest = x.as_coeff_Mul()
        own = (
            (abs(scale.p) != 1)
            + (0.9 if any(map(_is_below, x.args)) else 1.5) * (scale.q != 1)
            + length(scale) % 1
            if scale.is_Rational
            else 1
        )
        factors = Mul.make_args(rest)
        return own + sum(length(f) + 0.6 * f.is_Add for f in factors) - _bars_saved(factors)
    if x.is_Pow and x.exp.is_Rational:
        is_stacked = x.exp.p < 0 and any(map(_is_below, (f for t in x.base.args for f in Mul.make_args(t))))
        return length(x.base) + (x.exp.p < 0) + is_stacked + (abs(x.exp) != 1) * (1.1 + 0.6 * x.base.is_Add)
    if isinstance(x, Sum | Product):
        return length(x.function) + 4 * len(x.limits)
    return 2 + sum(map(length, x.args))


def _bars_saved(factors: tuple[Expr, ...]) -> float:
    return 0.8 * max(0, sum(map(_is_below, factors)) - 1)


def _is_below(factor: Expr) -> bool:
    return bool(factor.is_Pow and factor.exp.is_Rational and factor.exp.p < 0)


def is_negated(term: Expr) -> bool:
    return bool(term.as_coeff_Mul()[0].is_extended_negative)


class _TooLarge(Exception):
    pass


def forms(expression: Expr) -> list[Expr]:
    """The expression as one factored fraction, and as a whole part plus one. Empty if it is too large.

    Each is equal to the expression wherever that is defined and its atoms are finite.
    """
    try:
        return list(_Ring(expression).forms())
    except _TooLarge:
        return []


def one_fraction(expression: Expr, expanded: bool = False) -> Expr | None:
    """The first of `forms`, or that with both halves expanded; `None` if the expression is too large."""
    try:
        ring = _Ring(expression)
        return ring.expanded() if expanded else next(ring.forms())
    except _TooLarge:
        return expression if expression.is_Rational else None


def _as_power(x: Expr) -> tuple[Expr, int]:
    """`x` as a whole power of something else, or of itself."""
    if x.is_Pow and x.exp.is_Rational and abs(x.exp.p) <= HIGHEST_DEGREE and x.exp.p != 1:
        root = x.base ** Rational(1, x.exp.q)
        if x.exp.q == 1 or (root.is_Pow and root.base == x.base):
            return root, x.exp.p
    return x, 1


def _atoms(x: Expr) -> Iterator[Expr]:
    base, power = _as_power(x)
    if power != 1:
        yield from _atoms(base)
    elif x.is_Add or x.is_Mul:
        for part in x.args:
            yield from _atoms(part)
    elif not x.is_Rational:
        yield x


class _Ring:
    def __init__(self, expression: Expr) -> None:
        import flint

        self._atoms = sorted(set(_atoms(expression)), key=default_sort_key)
        if not 0 < len(self._atoms) <= MOST_ATOMS:
            raise _TooLarge
        self._context = flint.fmpz_mpoly_ctx.get(("x", len(self._atoms)), "degrevlex")
        self._unknowns = dict(zip(self._atoms, self._context.gens(), strict=True))
        self._one = self._context.constant(1)
        self._written: dict[str, Expr] = {}
        self._top, self._bottom = self._fraction(expression)

    def _fraction(self, x: Expr) -> tuple[Any, Any]:
        if x in self._unknowns:
            return self._unknowns[x], self._one
        if x.is_Rational:
            return self._one * x.p, self._one * x.q
        if x.is_Pow:
            base, power = _as_power(x)
            parts = [self._fraction(base)[:: 1 if power > 0 else -1]] * abs(power)
        else:
            parts = [self._fraction(part) for part in x.args]
        top, bottom = parts[0]
        for above, below in parts[1:]:
            top, bottom = top * below + above * bottom if x.is_Add else top * above, bottom * below
            if max(len(top), len(bottom)) > MOST_TERMS:
                raise _TooLarge
            if max(top.total_degree(), bottom.total_degree()) > HIGHEST_DEGREE:
                raise _TooLarge
            common = top.gcd(bottom) if bottom != 0 else self._one
            top, bottom = top / common, bottom / common
        if bottom == 0:
            raise _TooLarge
        return top, bottom

    def forms(self) -> Iterator[Expr]:
        top, bottom = self._top, self._bottom
        yield self._quotient(top, bottom)
        if not bottom.is_constant():
            for whole in {str(x): x for x in (self._one, -self._one, top // bottom) if x != 0}.values():
                if len(top - whole * bottom) <= len(top):
                    yield self._factored(whole) + self._quotient(top - whole * bottom, bottom)
        yield from self._spread(top, bottom)
        heavy = [at for at, atom in enumerate(self._atoms) if atom.is_Function or atom.is_Pow]
        if heavy and len(top) > 1:
            groups = self._groups(top, heavy)
            yield Add(*(self._quotient(part * monomial, bottom) for monomial, part in groups))

    def expanded(self) -> Expr:
        return self._written_out(self._top) / self._written_out(self._bottom)

    def _written_out(self, polynomial: Any) -> Expr:
        terms = polynomial.terms()
        return Add(*(int(c) * Mul(*map(pow, self._atoms, map(int, powers))) for powers, c in terms))

    def _spread(self, top: Any, bottom: Any) -> Iterator[Expr]:
        """With part of the denominator inside a short factor: `a (1 + 1/n)` for `a (n + 1)/n`."""
        for factor in (factor for factor, _ in top.factor()[1] if 1 < len(factor) <= 4):
            terms = [self._context.from_dict({powers: c}) for powers, c in factor.terms()]
            inside = max((term.gcd(bottom) for term in terms), key=lambda x: x.total_degree())
            if not inside.is_constant():
                spread = Add(*(self._quotient(term, inside) for term in terms))
                yield self._quotient(top / factor, bottom / inside) * spread

    def _quotient(self, top: Any, bottom: Any) -> Expr:
        common = top.gcd(bottom)
        return Mul(*self._factors(top / common), *(1 / x for x in self._factors(bottom / common)))

    def _factors(self, polynomial: Any) -> list[Expr]:
        if any(abs(int(c)).bit_length() > 200 for c in polynomial.coeffs()):
            raise _TooLarge
        try:
            scale, factors = polynomial.factor()
        except OverflowError:  # python-flint sorts the factors by coefficients, which it takes to fit a word.
            raise _TooLarge from None
        return [S(int(scale)), *(self._shortest(factor) ** int(power) for factor, power in factors)]

    def _factored(self, polynomial: Any) -> Expr:
        return Mul(*self._factors(polynomial))

    def _shortest(self, polynomial: Any) -> Expr:
        """A polynomial that has no factors, expanded or gathered by one unknown: `1 + n (K - 1)`."""
        if str(polynomial) not in self._written:
            options = [self._written_out(polynomial)]
            if 2 < len(polynomial) <= _MOST_TERMS_GROUPED:
                uses = [sum(map(bool, column)) for column in zip(*polynomial.monoms(), strict=True)]
                for at in sorted(range(len(uses)), key=lambda at: -uses[at])[:3]:
                    groups = self._groups(polynomial, [at])
                    if len(groups) > 1:
                        options.append(Add(*(self._factored(part * monomial) for monomial, part in groups)))
            self._written[str(polynomial)] = min(options, key=length)
        return self._written[str(polynomial)]

    def _groups(self, polynomial: Any, places: list[int]) -> list[tuple[Any, Any]]:
        """The monomials in the unknowns at `places`, each with its coefficient."""
        groups: dict[tuple[int, ...], dict[tuple[int, ...], Any]] = {}
        for powers, c in polynomial.terms():
            own = tuple(power * (at in places) for at, power in enumerate(powers))
            groups.setdefault(own, {})[tuple(a - b for a, b in zip(powers, own, strict=True))] = c
        return [(self._context.from_dict({own: 1}), self._context.from_dict(c)) for own, c in groups.items()]


def gathered(pairs: Iterable[tuple[Any, Any]]) -> dict[Any, Any]:
    """Like terms: each key with the sum of its weights, in the order in which the keys turn up."""
    totals: dict[Any, Any] = {}
    for key, weight in pairs:
        totals[key] = totals[key] + weight if key in totals else weight
    return totals
