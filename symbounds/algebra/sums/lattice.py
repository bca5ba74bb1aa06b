"""Sums over the integer points that meet nested ranges and some equalities."""

from __future__ import annotations

from collections.abc import Sequence

from sympy import (
    And,
    Expr,
    Ge,
    Indexed,
    KroneckerDelta,
    Max,
    Min,
    Mul,
    Piecewise,
    Product,
    S,
    Sum,
    Symbol,
    expand_mul,
    sift,
)

from symbounds.algebra.conditions import Conditions, balanced, merge
from symbounds.algebra.signs import evident, maximal
from symbounds.algebra.sums.normal import normal_form
from symbounds.algebra.sums.ranges import Limit
from symbounds.algebra.table import Entry


def lattice_sum(
    term: Expr,
    limits: Sequence[Limit],
    equalities: Sequence[tuple[Expr, Expr]],
    known: Conditions,
    cuts: Sequence[Expr] = (),
) -> Expr:
    """The sum of `term` over `limits`, outermost first, where both sides of every equality agree.

    Only points at which all the `cuts` are at least 0 count.
    Each index must be bound nowhere else in the term.
    """
    indices = [index for index, _, _ in limits]
    gaps = [gap for index, lower, upper in limits for gap in (index - lower, upper - index)] + list(cuts)
    pending = list(equalities)
    while pending:
        left, right = pending.pop(0)
        difference = expand_mul(left - right)
        index = next((x for x in reversed(indices) if slope_in(difference, x) in (1, -1)), None)
        if index is None:
            term *= KroneckerDelta(left, right)
            if term == 0:
                return S.Zero
            continue
        value = {index: index - slope_in(difference, index) * difference}
        indices.remove(index)
        term, gaps = term.xreplace(value), [gap.xreplace(value) for gap in gaps]
        pending = [(a.xreplace(value), b.xreplace(value)) for a, b in pending]
    return _eliminate(term, indices, gaps, known)


def slope_in(expression: Expr, index: Symbol) -> Expr | None:
    """The numeric coefficient of the index, if it occurs in no other way."""
    slope = expression.coeff(index)
    return slope if slope.is_Number and not (expression - slope * index).has(index) else None


def _eliminate(term: Expr, indices: list[Symbol], gaps: list[Expr], known: Conditions) -> Expr:
    """Sum over the points where every gap is at least 0, one index at a time (Fourier-Motzkin)."""
    gaps = [gap for gap in dict.fromkeys(map(expand_mul, gaps)) if not (gap.is_Number and gap >= 0)]
    if any(gap.is_Number for gap in gaps):
        return S.Zero
    if not indices:
        return _guarded(normal_form(term, known), gaps, known)
    simple = (x for x in reversed(indices) if all(slope_in(gap, x) in (-1, 0, 1) for gap in gaps))
    index = next(simple, indices[-1])
    outer = [x for x in indices if x != index]
    rest = [gap for gap in gaps if not gap.has(index)]
    context = merge(known, (Ge(gap, 0) for gap in rest))
    if S.false in context:
        return S.Zero
    ends = []
    for side, extreme in ((1, Max), (-1, Min)):
        bounds = _tightest(
            [index - side * gap for gap in gaps if slope_in(gap, index) == side], side, context
        )
        if len(bounds) > 1 and any(bound.has(*outer) for bound in bounds):
            lead = side * (bounds[0] - bounds[1])
            halves = ((lead, bounds[1]), (-lead - 1, bounds[0]))
            return sum(
                _eliminate(term, indices, [*_without(gaps, side * (index - slack)), split], known)
                for split, slack in halves
            )
        ends.append(extreme(*bounds))
    lower, upper = ends
    term = _guarded(term, [gap for gap in gaps if slope_in(gap, index) not in (-1, 0, 1)], context)
    if not evident(Ge(upper + 1, lower), context):
        rest.append(upper - lower)
        context = merge(context, [Ge(upper, lower)])
    return _eliminate(normal_form(Sum(term, (index, lower, upper)), context), outer, rest, known)


def _without(gaps: list[Expr], dropped: Expr) -> list[Expr]:
    return [gap for gap in gaps if gap != expand_mul(dropped)]


def _tightest(bounds: list[Expr], side: int, known: Conditions) -> list[Expr]:
    return maximal(bounds, lambda gap: evident(Ge(side * gap, 0), known))


def _guarded(term: Expr, gaps: list[Expr], known: Conditions) -> Expr:
    """The term where every gap is at least 0, and 0 elsewhere, where it may not even be defined."""
    if any(evident(Ge(-gap - 1, 0), known) for gap in gaps):
        return S.Zero
    needed = And(*(balanced(Ge, gap) for gap in gaps if not evident(Ge(gap, 0), known)))
    safe, rest = sift(Mul.make_args(term), _is_always_defined, binary=True)
    return Mul(*safe) * Piecewise((Mul(*rest), needed), (0, True))


def _is_always_defined(factor: Expr) -> bool:
    return bool(factor.is_finite) and not factor.has(Sum, Product, Indexed, Entry)
