"""The quick sign test, for everything outside the prover.

It is far from complete, so `False` and `None` say nothing. An expression is taken to be defined and real.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from contextlib import suppress
from fractions import Fraction
from functools import lru_cache, reduce
from itertools import combinations_with_replacement
from math import ceil, comb
from operator import add, mul
from typing import NamedTuple

from sympy import (
    Add,
    And,
    Contains,
    Determinant,
    Dummy,
    Eq,
    Expr,
    Ge,
    Gt,
    Le,
    Lt,
    MatrixSymbol,
    Ne,
    Or,
    Piecewise,
    Product,
    S,
    Sum,
    Symbol,
    Trace,
    log,
)
from sympy.core.evalf import PrecisionExhausted
from sympy.logic.boolalg import Boolean

from symbounds.algebra.conditions import Conditions, merge
from symbounds.algebra.hiding import StandIns, is_arithmetic
from symbounds.algebra.matrices.functions import top_eigenvalue
from symbounds.algebra.matrices.words import words
from symbounds.algebra.polynomials import gathered, is_negated, one_fraction
from symbounds.algebra.sums.ranges import Limit, fresh_index, has_sum, in_range, peel

_MOST_MONOMIALS = 16
_MOST_PRUNED = 10
_HIGHEST_PROBED = 16
_PROBES = [tuple(map(Fraction, row.split())) for row in ("0", "1/13 1/5 1/9", "7 5 13", "1/8 -6", "-8 1/6")]
_SCARCE = ("even", "odd", "prime", "composite", "imaginary", "infinite")


def pruned(conditions: Conditions, fixed: Conditions = ()) -> Conditions:
    """The conditions, less those that evidently follow from the rest and are not `fixed`."""
    kept = list(conditions)
    for condition in conditions if len(conditions) <= _MOST_PRUNED else ():
        others = [other for other in kept if other != condition]
        if condition is not S.false and condition not in fixed and evident(condition, others):
            kept = others
    return tuple(kept)


def evident(claim: Boolean, conditions: Iterable[Boolean] = ()) -> bool:
    """Whether the claim follows at a glance from the conditions and the flags."""
    known = merge(conditions)
    if claim is S.true or claim is True or claim in known:
        return True
    if isinstance(claim, And | Or):
        return (all if isinstance(claim, And) else any)(evident(part, known) for part in claim.args)
    if isinstance(claim, Contains):
        return claim.args[1] == S.Integers and bool(claim.args[0].is_integer)
    if isinstance(claim, Ne):
        return any(evident(kind(*claim.args, evaluate=False), known) for kind in (Gt, Lt))
    if not isinstance(claim, Eq | Ge | Gt | Le | Lt):
        return False
    if not _gaps(claim):
        return claim.func(*claim.args) is S.true
    return all(surely_positive(gap.value, known, gap.strict) for gap in _gaps(claim))


def impossible(condition: Boolean, known: Conditions) -> bool:
    """Whether the condition evidently fails."""
    return condition is S.false or (condition.is_Relational and evident(condition.negated, known))


def maximal(values: Iterable[Expr], nonnegative: Callable[[Expr], bool]) -> list[Expr]:
    """The values, less each that another is shown to reach."""
    kept: list[Expr] = []
    for value in values:
        if not any(nonnegative(other - value) for other in kept):
            kept = [other for other in kept if not nonnegative(value - other)] + [value]
    return kept


def evident_sign(x: Expr, known: Conditions = ()) -> int | None:
    """1, -1 or 0."""
    return 0 if x.is_zero else next((side for side in (1, -1) if surely_positive(side * x, known)), None)


@lru_cache(maxsize=16384)
def surely_positive(x: Expr, known: Conditions = (), strict: bool = True) -> bool:
    """Whether `x > 0` is evident, or with `strict` off, `x >= 0`."""
    if x.is_number:
        # SymPy signs a constant from a few digits, which can be wrong near a tie.
        is_clear = not (x.has(Add) and x.is_finite) or abs(x.evalf(60)) > 1e-20
        return _by_flags(x, strict) and bool(is_clear)
    if _by_flags(x, strict) or _by_conditions(x, known, strict) or _by_shape(x, known, strict):
        return True
    terms = [term.as_coeff_Mul()[1] for term in Add.make_args(x) if not term.is_number]
    if len(terms) < 3 and all(term.is_Symbol or term.is_Indexed for term in terms):
        return False
    # Each atom is written as its least value plus an unknown of known sign.
    least: StandIns = StandIns(
        lambda a: _sum_as_sign(a, known, least) if isinstance(a, Sum) else _atom_as_sign(a, known)
    )
    bare = least.hide(x)
    return _by_coefficients(one_fraction(bare, expanded=True), strict) or _by_flags(bare, strict)


def _by_coefficients(quotient: Expr | None, strict: bool) -> bool:
    """SymPy can sign a polynomial with terms of both signs only if it has one unknown."""
    if quotient is None:
        return False
    is_mixed = any(len(set(map(is_negated, total.args))) > 1 for total in quotient.atoms(Add))
    return not (is_mixed and len(quotient.free_symbols) > 1) and _by_flags(quotient, strict)


def _by_flags(x: Expr, strict: bool) -> bool:
    if x.args and _fails_somewhere(x, strict):  # SymPy is slow to find that it does not know.
        return False
    try:
        return bool(x.is_positive or (not strict and x.is_nonnegative))
    except PrecisionExhausted:  # A part of it is too near a tie for SymPy.
        return False


def _fails_somewhere(x: Expr, strict: bool) -> bool:
    """Whether arithmetic lacks the sign at one of a few points that its variables' flags allow."""

    def at(x: Expr, values: tuple[Fraction, ...], point: dict[Expr, Fraction]) -> Fraction:
        if x.is_Rational:
            return Fraction(x.p, x.q)
        if x.is_Symbol or x.is_Indexed or isinstance(x, Sum):
            if x not in point:
                point[x] = _allowed(x, values[len(point) % len(values)])
            return point[x]
        if not is_arithmetic(x) or (x.is_Pow and abs(x.exp) > _HIGHEST_PROBED):
            raise ArithmeticError
        parts = [at(part, values, point) for part in x.args]
        return parts[0] ** int(x.exp) if x.is_Pow else reduce(add if x.is_Add else mul, parts)

    for values in _PROBES:
        with suppress(ArithmeticError):
            if (found := at(x, values, {})) < 0 or (strict and found == 0):
                return True
    return False


def _allowed(x: Expr, value: Fraction) -> Fraction:
    """A value near that one which its flags allow."""
    flags = {"positive": True, "nonpositive": x.is_nonpositive} if isinstance(x, Sum) else x.assumptions0
    if flags.get("nonpositive") or any(map(flags.get, _SCARCE)):
        raise ArithmeticError
    value = abs(value) if flags.get("positive") or flags.get("nonnegative") else value
    value = Fraction(ceil(value)) if flags.get("integer") else value
    return value or Fraction(bool(flags.get("positive") or flags.get("nonzero")))


def _by_shape(x: Expr, known: Conditions, strict: bool) -> bool:
    if x.is_Pow:
        is_square = (x.exp / 2).is_integer and not strict
        return is_square or surely_positive(x.base, known, strict)
    if isinstance(x, Trace | Determinant | top_eigenvalue):  # A matrix symbol is positive definite.
        terms = words(x.args[0])
        return (
            all(len(set(word)) <= 1 and all(isinstance(m, MatrixSymbol) for m in word) for word in terms)
            and all(surely_positive(scale, known, strict=False) for scale in terms.values())
            and surely_positive(Add(*terms.values()), known, strict)
        )
    if isinstance(x, log):
        return surely_positive(x.args[0] - 1, known, strict)
    if isinstance(x, Product):
        term, (index, lower, upper) = peel(x)
        return evident(Lt(upper, lower), known) or surely_positive(
            term.xreplace({index: fresh_index(lower)}), known, strict
        )
    if isinstance(x, Piecewise):
        return all(surely_positive(piece.expr, known, strict) for piece in x.args)
    return (x.is_Mul or x.is_Add) and all(surely_positive(part, known, strict) for part in x.args)


def _atom_as_sign(atom: Expr, known: Conditions) -> Expr:
    def exceeds(least: int, strict: bool) -> bool:
        x = atom - least
        return (
            _by_flags(x, strict)
            or _by_conditions(x, known, strict)
            or (not least and _by_shape(x, known, strict))
        )

    if not exceeds(0, strict=True):
        return Dummy(nonnegative=True) if exceeds(0, strict=False) else Dummy(real=True)
    return 1 + exceeds(1, strict=True) + Dummy(nonnegative=True) if atom.is_integer else Dummy(positive=True)


def _sum_as_sign(total: Sum, known: Conditions, least: StandIns) -> Expr:
    """A sum of nonnegative terms is one of them plus a slack."""
    term, (index, lower, upper) = _apart(total)
    inside = known + in_range(index, lower, upper)
    if not surely_positive(term, inside, strict=False):
        return Dummy(real=True)
    for point in (*indices_within(known, lower, upper), upper, lower):
        one = term.xreplace({index: point})
        if all(evident(c, known) for c in in_range(point, lower, upper)) and surely_positive(one, known):
            many = evident(Gt(upper, lower), known) and surely_positive(term, inside)
            return least.hide(one) + (Dummy(positive=True) if many else Dummy(nonnegative=True))
    return Dummy(nonnegative=True)


@lru_cache(maxsize=1024)
def _apart(total: Sum) -> tuple[Expr, Limit]:
    """With an index of its own, since a condition on a free k says nothing of a bound one."""
    term, (old, lower, upper) = peel(total)
    index = fresh_index(lower)
    return term.xreplace({old: index}), (index, lower, upper)


def indices_within(known: Conditions, lower: Expr, upper: Expr) -> list[Symbol]:
    """The free indices that the conditions place in this range."""
    below = (c.lts for c in known if c.is_Relational and not isinstance(c, Eq | Ne) and c.gts == upper)
    return [x for x in below if x.is_Symbol and x.is_integer and evident(Ge(x, lower), known)]


class _Gap(NamedTuple):
    """`value > 0` if strict, else `value >= 0`. `terms` maps the value's monomials to their coefficients."""

    value: Expr
    strict: bool
    terms: dict[Expr, Expr]


@lru_cache(maxsize=4096)
def _gaps(relation: Boolean) -> tuple[_Gap, ...]:
    if relation.has(S.Infinity, S.NegativeInfinity, S.NaN, S.ComplexInfinity):
        return ()
    if isinstance(relation, Eq):
        found = [(relation.lhs - relation.rhs, False), (relation.rhs - relation.lhs, False)]
    elif isinstance(relation, Ge | Gt | Le | Lt):
        gap, strict = relation.gts - relation.lts, isinstance(relation, Gt | Lt)
        found = [(gap - 1, False) if strict and gap.is_integer else (gap, strict)]
    else:
        return ()
    return tuple(_Gap(gap, strict, _monomials(gap)) for gap, strict in found)


def _by_conditions(x: Expr, known: Conditions, strict: bool) -> bool:
    """Whether it is at most two conditions added together, plus terms of known sign."""
    if strict and not has_sum(x) and x.is_integer:
        x, strict = x - 1, False
    facts, terms = [fact for condition in known for fact in _gaps(condition)], _monomials(x)
    for size in (0, 1, 2):
        for used in combinations_with_replacement(facts, size):
            rest = dict(terms)
            for fact in used:
                for monomial, coefficient in fact.terms.items():
                    rest[monomial] = rest.get(monomial, S.Zero) - coefficient
            signs = [_sign(monomial, coefficient) for monomial, coefficient in rest.items() if coefficient]
            if None not in signs and (not strict or 1 in signs or any(fact.strict for fact in used)):
                return True
    return False


def _sign(monomial: Expr, coefficient: Expr) -> int | None:
    """1 if their product is positive, 0 if it is at least 0, and otherwise `None`."""
    if coefficient.is_positive:
        return 1 if monomial.is_positive else 0 if monomial.is_nonnegative else None
    return 1 if monomial.is_negative else 0 if monomial.is_nonpositive else None


def _monomials(expression: Expr) -> dict[Expr, Expr]:
    """Each positive integer is written as 1 plus a nonnegative one, which shows signs such as `n K - n`."""
    if expression.is_Add:
        pairs = [pair for part in expression.args for pair in _monomials(part).items()]
    elif expression.is_Mul:
        pairs = [(S.One, S.One)]
        for factor in expression.args:
            parts = _monomials(factor)
            parts = parts if len(pairs) * len(parts) <= _MOST_MONOMIALS else {factor: S.One}
            pairs = [(a * b, c * d) for a, c in pairs for b, d in parts.items()]
    elif expression.is_Rational:
        return {S.One: expression}
    elif expression.is_Pow and expression.exp in (2, 3) and _is_count(expression.base):
        power = int(expression.exp)
        return {_excess(expression.base) ** j: S(comb(power, j)) for j in range(power + 1)}
    else:
        return {S.One: S.One, _excess(expression): S.One} if _is_count(expression) else {expression: S.One}
    return gathered(pairs)


def _is_count(expression: Expr) -> bool:
    is_simple = not expression.is_Add and not has_sum(expression)
    return bool(is_simple and expression.is_integer and expression.is_positive)


@lru_cache(maxsize=4096)
def _excess(count: Expr) -> Dummy:
    return Dummy(integer=True, nonnegative=True)
