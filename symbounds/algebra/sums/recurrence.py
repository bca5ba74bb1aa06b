"""First-order linear recurrences, and the geometric sums that they leave."""

from __future__ import annotations

from functools import lru_cache

from sympy import Basic, Expr, Ge, Gt, Mul, Pow, Product, S, Sum, Symbol, expand_mul

from symbounds.algebra.conditions import Conditions, merge
from symbounds.algebra.rational import factored, nonzero
from symbounds.algebra.signs import evident
from symbounds.algebra.sums.lucas import Lucas, lucas_sum
from symbounds.algebra.sums.normal import instantiate, normal_form, split_terms
from symbounds.algebra.sums.ranges import Limit, fresh_index, in_range, peel


def unroll(factor: Expr, increment: Expr, start: Expr, index: Symbol) -> Expr:
    """`W[index]`, where `W[t] = factor(t) W[t-1] + increment(t)` and `W[0] = start`."""
    if factor == 0:
        return increment
    step, last = fresh_index(), fresh_index()
    factor = instantiate(factor, {index: last})
    total = Sum(carried(factor, step, last) * instantiate(increment, {index: step}), (step, 1, last))
    first = carried(factor, S.Zero, last) * start
    return (first + total if increment != 0 else first).xreplace({last: index})


def carried(factor: Expr, after: Expr, last: Symbol) -> Expr:
    """The product of `factor` from round `after + 1` to round `last`, telescoped where it can be."""
    constant, varying = factored(factor).as_independent(last, as_Add=False)
    powers = dict(varying.as_powers_dict()) if varying != 1 else {}
    result = constant ** (last - after)
    for top in [base for base in powers if powers[base].is_Integer and powers[base] > 0]:
        for bottom in [base for base in powers if powers[base].is_Integer and powers[base] < 0]:
            shared = min(powers[top], -powers[bottom])
            piece = _telescoped(top, bottom, after, last) if shared > 0 else None
            if piece is not None:
                result *= piece**shared
                powers[top] -= shared
                powers[bottom] += shared
    left = Mul(*(base**exponent for base, exponent in powers.items()))
    inner = fresh_index()
    return result if left == 1 else result * Product(left.xreplace({last: inner}), (inner, after + 1, last))


def _telescoped(top: Expr, bottom: Expr, after: Expr, last: Symbol) -> Expr | None:
    """The product of `top / bottom`, if they are one linear function a whole number of rounds apart."""
    slope = top.diff(last)
    shift = factored((bottom - top) / slope) if slope != 0 and not slope.has(last) else S.Half
    if not shift.is_Integer or abs(shift) > 12:
        return None
    lesser = top if shift > 0 else bottom
    early, late = (
        Mul(*(lesser.xreplace({last: end + 1 + j}) for j in range(abs(shift)))) for end in (after, last)
    )
    above, below = (early, late) if shift > 0 else (late, early)
    return above / below if all(evident(Gt(part, 0)) for part in Mul.make_args(below)) else None


def close_geometric(expression: Basic, known: Conditions, stable: bool = False) -> tuple[Basic, Conditions]:
    """Sum the geometric series in a normal form. The conditions returned say that no ratio is 1.

    Sums of a `Lucas` sequence count as such. Those of its products are long, and closed only if it
    is known to be `stable`, as for a limit.
    """
    needed: list[Basic] = []

    def visit(part: Basic, context: Conditions, bound: frozenset[Symbol]) -> Basic:
        if not _has_geometric_sum(part):
            return part
        if not isinstance(part, Sum):
            inner = bound | frozenset(getattr(part, "bound_symbols", ()))
            return part.func(*(visit(argument, context, inner) for argument in part.args))
        term, limit = peel(part)
        term = visit(term, context + in_range(*limit), bound | {limit[0]})
        total = S.Zero
        for core, scale in split_terms(term, limit[0]).items():
            is_lucas = core.has(Lucas) and _is_ordered(limit, context)
            closed = lucas_sum(core, limit, 1 + stable) if is_lucas else _geometric(core, limit, context)
            if closed is None or closed[1].free_symbols & bound:
                total += scale * normal_form(Sum(core, limit), context)
            else:
                total += scale * closed[0]
                needed.extend(() if is_lucas and stable else nonzero(closed[1]))
        return total

    closed = visit(expression, known, frozenset())
    return closed, tuple(condition for condition in merge(needed) if not evident(condition, known))


@lru_cache(maxsize=4096)
def _has_geometric_sum(expression: Basic) -> bool:
    if isinstance(expression, Sum):
        if any(x.args[0].has(*expression.variables) for x in expression.function.atoms(Lucas)):
            return True
        powers = (power for power in expression.function.atoms(Pow) if power.exp.has(*expression.variables))
        return any(not power.base.has(*expression.variables) for power in powers) or _has_geometric_sum(
            expression.function
        )
    return any(map(_has_geometric_sum, expression.args))


def _is_ordered(limit: Limit, known: Conditions) -> bool:
    _, lower, upper = limit
    return not upper.is_infinite and evident(Ge(upper + 1, lower), known)


def _geometric(core: Expr, limit: Limit, known: Conditions) -> tuple[Expr, Expr] | None:
    """The sum and its denominator. Falling powers are counted from the last term, so a base may be 0."""
    index, lower, upper = limit
    if not _is_ordered(limit, known):
        return None
    rises, falls, last, first = S.One, S.One, S.One, S.One
    for power in Mul.make_args(core):
        base, exponent = power.as_base_exp()
        slope = expand_mul(exponent).coeff(index)
        if base.has(index) or expand_mul(exponent - slope * index).has(index):
            return None
        if evident(Gt(slope, 0), known):
            rises, ends = rises * base**slope, (upper + 1, lower)
        elif evident(Gt(-slope, 0), known):
            falls, ends = falls * base**-slope, (upper, lower - 1)
        else:
            return None
        late, early = (base ** expand_mul(exponent.xreplace({index: end})) for end in ends)
        last, first = last * late, first * early
    denominator = factored(rises - falls)
    return None if denominator == 0 else ((last - first) / denominator, denominator)
