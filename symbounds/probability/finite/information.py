"""Exact information and CGFs of finite laws, with the conditions on symbolic probabilities."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations
from typing import Any

from sympy import (
    Add,
    Eq,
    Expr,
    Ge,
    Gt,
    Lambda,
    Max,
    Ne,
    Or,
    Piecewise,
    Rational,
    S,
    Symbol,
    exp,
    factorint,
    log,
)
from sympy.logic.boolalg import Boolean

from symbounds.algebra.conditions import Conditions, balanced, merge
from symbounds.algebra.polynomials import gathered
from symbounds.algebra.rational import factored
from symbounds.algebra.signs import evident
from symbounds.algebra.substitute import substitute
from symbounds.errors import ModelError, UnsupportedError
from symbounds.functions.implicit.duals import BOUND
from symbounds.functions.implicit.finite import FiniteInverseDual
from symbounds.numeric.balls.evaluate import ball
from symbounds.probability.finite.laws import Law, ValueReader, Weights, add_to, image
from symbounds.results import Case, Derivation, Step
from symbounds.rules.values import Value, leaves, to_sympy

# Logarithms of numbers up to this size are split over primes, so that equal results look equal.
_LARGEST_FACTORED = 10**9
_MOST_SYMBOLIC_VALUES = 64


@dataclass(frozen=True)
class Amount:
    """A value where every symbolic probability is positive, and a longer form that lets them be 0."""

    inside: Expr
    anywhere: Expr

    @staticmethod
    def plain(value: Expr) -> Amount:
        """One that needs no longer form."""
        return Amount(value, value)

    @staticmethod
    def combine(function: Callable[..., Expr], *amounts: Amount) -> Amount:
        inside = function(*(amount.inside for amount in amounts))
        if all(amount.inside == amount.anywhere for amount in amounts):
            return Amount.plain(inside)
        return Amount(inside, function(*(amount.anywhere for amount in amounts)))


def information(joints: Iterable[Law], weights: Weights) -> Amount:
    """`I(X; Y | Z)`, from the weights `P(x, y, z)` of the pairs `(x, y)` at each `z`."""
    by_ratio: Law = {}
    for joint in joints:
        rows, columns = image(joint, lambda pair: pair[0]), image(joint, lambda pair: pair[1])
        total = sum(rows.values())
        for (x, y), weight in joint.items():
            top, bottom = weight * total, rows[x] * columns[y]
            if top != bottom:
                add_to(by_ratio, (top, bottom) if weights.formulas else top / bottom, weight)
    if not weights.formulas:
        value = _logarithms((to_sympy(weight), to_sympy(ratio)) for ratio, weight in by_ratio.items())
        return Amount.plain(value)
    terms = image(by_ratio, lambda ratio: weights.write(ratio[0]) / weights.write(ratio[1]))
    pairs = [(weights.write(weight), ratio) for ratio, weight in terms.items()]
    guarded = (Piecewise((w * log(ratio), Gt(w, 0)), (0, True)) for w, ratio in pairs if ratio != 1)
    return Amount(_logarithms(pairs), Add(*guarded))


def _logarithms(terms: Iterable[tuple[Expr, Expr]]) -> Expr:
    """The sum of `weight * log(ratio)`."""
    by_base = gathered((base, power * weight) for weight, ratio in terms for base, power in _powers(ratio))
    return Add(*(factored(weight) * log(base) for base, weight in by_base.items()))


@lru_cache(maxsize=4096)
def _powers(ratio: Expr) -> Sequence[tuple[Expr, int]]:
    if ratio.is_Rational and max(ratio.p, ratio.q) <= _LARGEST_FACTORED:
        return [(Rational(prime), sign * power) for whole, sign in ((ratio.p, 1), (ratio.q, -1))
                for prime, power in factorint(whole).items()]  # fmt: skip
    top, bottom = ratio.as_numer_denom()
    return [(bottom, -1)] if top == 1 else [(ratio, 1)]


def mean_of(law: Law) -> Expr:
    """The mean of a law whose values and probabilities are expressions."""
    return factored(Add(*(value * probability for value, probability in law.items())))


def centred_cgf(law: Law, lam: Symbol) -> Expr:
    """`log E exp(lam (X - E X))`, for a law whose values and probabilities are expressions."""
    if len(law) == 1:
        return S.Zero
    return log(Add(*(p * exp(lam * value) for value, p in law.items())), evaluate=False) - lam * mean_of(law)


def distinct(values: Iterable[Value], reader: ValueReader) -> Conditions:
    """The conditions under which values that look different are so. Information depends on that."""
    values = list(dict.fromkeys(values))
    reader.require_apart(values)
    if not any(isinstance(x, Expr) for x in leaves(tuple(values))):
        return ()
    if len(values) > _MOST_SYMBOLIC_VALUES:
        raise UnsupportedError(
            f"Cannot tell apart {len(values)} symbolic or irrational values; the limit is "
            f"{_MOST_SYMBOLIC_VALUES}. Give the parameters of the values as rational numbers."
        )
    return merge(_differ(a, b) for a, b in combinations(values, 2))


def _differ(a: Value, b: Value) -> Boolean:
    if isinstance(a, tuple) and isinstance(b, tuple) and len(a) == len(b):
        return Or(*(_differ(x, y) for x, y in zip(a, b, strict=True) if x != y))
    if isinstance(a, tuple | str) or isinstance(b, tuple | str):
        return S.true
    gap = factored(to_sympy(a) - to_sympy(b)).as_content_primitive()[1]
    condition = Ne(-gap if gap.could_extract_minus_sign() else gap, 0)
    if gap.is_number and condition is not S.true or condition is S.false:
        raise UnsupportedError(f"Cannot tell the values {a} and {b} apart. Simplify them in the rule.")
    return condition


def ranges(weights: Weights, closed: bool) -> Conditions:
    """That each symbolic probability is at least 0, or above it."""
    kept: list[Boolean] = []
    for probability in weights.formulas:
        condition = balanced(Ge if closed else Gt, probability)
        if condition is S.false:
            raise ModelError(f"The probability {probability} is never positive.")
        if not evident(condition, kept):
            kept.append(condition)
    return tuple(sorted(kept, key=lambda condition: not isinstance(condition, Ge | Gt)))


def derive(
    label: Expr | None,
    amount: Amount,
    weights: Weights,
    steps: Sequence[Step],
    conditions: Conditions = (),
    **fields: Any,
) -> Derivation:
    """The result, with cases for the points at which a probability is 0."""
    closed = merge(ranges(weights, closed=True), conditions)
    inside = merge(ranges(weights, closed=False), conditions)
    if amount.inside == amount.anywhere or inside == closed:
        return Derivation(amount.inside, closed, tuple(steps), label=label, **fields)
    edges = _ends(amount, weights, conditions) or (Case(amount.anywhere, closed),)
    return Derivation(amount.inside, inside, tuple(steps), cases=edges, label=label, **fields)


def _ends(amount: Amount, weights: Weights, conditions: Conditions) -> tuple[Case, ...]:
    """Where the probabilities are linear in one symbol, the value at each end of its range."""
    x, *others = set().union(*(probability.free_symbols for probability in weights.formulas))
    lines = [(offset, *rest.as_coeff_Mul()) for offset, rest in (p.as_coeff_Add() for p in weights.formulas)]
    if others or any(variable != x for _, _, variable in lines):
        return ()
    roots = sorted({-offset / slope for offset, slope, _ in lines})
    return tuple(
        Case(substitute(amount.anywhere, {x: root}), merge([Eq(x, root, evaluate=False)], conditions))
        for root in roots
        if all(offset + slope * root >= 0 for offset, slope, _ in lines) and Eq(x, root) is not S.false
    )


def inverse_dual(law: Law, u: Expr) -> Expr:
    """The inverse dual of the centred CGF of a law in SymPy's terms.

    From `u = -log P(largest value)` on, it is the distance from the mean to that value.
    """
    if len(law) == 1 or u == 0:
        return S.Zero
    if all(x.is_number for x in (u, *law, *law.values())) and Max(*law) in law:
        edge = log(law[Max(*law)])
        excess = ball(u + edge, {}, 128)
        if excess >= 0 or (excess.contains(0) and u + edge.expand(factor=True) == 0):
            return Max(*law) - mean_of(law)
    return FiniteInverseDual(Lambda(BOUND, centred_cgf(law, BOUND)), u, S.Zero, S.Infinity)
