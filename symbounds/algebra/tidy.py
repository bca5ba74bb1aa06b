"""The short form of a derived value."""

from __future__ import annotations

from collections.abc import Iterable
from functools import lru_cache
from itertools import combinations, islice

from sympy import (
    Abs,
    Add,
    Basic,
    Determinant,
    Dummy,
    Expr,
    Indexed,
    LambertW,
    Max,
    Min,
    Mul,
    Piecewise,
    Product,
    S,
    Sum,
    default_sort_key,
    exp,
    log,
    ordered,
    preorder_traversal,
    sign,
)
from sympy.logic.boolalg import Boolean

from symbounds.algebra.conditions import Conditions, merge
from symbounds.algebra.derivative import derivative
from symbounds.algebra.hiding import is_arithmetic
from symbounds.algebra.matrices.words import combination, words
from symbounds.algebra.norm import sqnorm
from symbounds.algebra.polynomials import forms, is_negated, length
from symbounds.algebra.signs import evident, surely_positive
from symbounds.algebra.special import Special
from symbounds.algebra.sums.normal import name_indices, normal_form
from symbounds.algebra.sums.ranges import NOT_FINITE, fresh_index, in_range, peel, sum_except, with_parts

MOST_PARTS, HIGHEST_POWER = 1_500, 256


def tidy(expression: Expr, conditions: Iterable[Boolean] = ()) -> Expr:
    """An expression as a person would write it, of the same value where the conditions hold and it is real.

    The effort is bounded: a very large expression comes back as it is.
    """
    known, short = merge(conditions), expression
    if expression.is_Matrix:
        return expression
    parts = list(islice(preorder_traversal(expression), MOST_PARTS + 1))
    powers = (x.exp for x in parts if x.is_Pow and x.base.is_Add and x.exp.is_Integer)
    if len(parts) <= MOST_PARTS and all(abs(power) <= HIGHEST_POWER for power in powers):
        normal = normal_form(expression, known)
        short = _short(normal, known)
        if _cost(short, known) > length(expression) + 3:  # Splitting the sums did not pay.
            short = min(short, _short(expression, known), key=length)
        short = _all_folded(min(short, _one_sum(short, known), key=length), known)
    return name_indices(short, known)


@lru_cache(maxsize=4096)
def _short(x: Expr, known: Conditions) -> Expr:
    if isinstance(x, Piecewise):
        return Piecewise(*((_short(value, merge(known, [test])), test) for value, test in x.args))
    if isinstance(x, Determinant):
        terms = {word: _short(scale, known) for word, scale in words(x.arg).items()}
        return Determinant(combination(terms, x.arg.rows))
    if isinstance(x, Sum | Product):
        term, limit = peel(x)
        # A condition on a free k says nothing of a bound one, so only a Dummy index is entered.
        is_apart = isinstance(limit[0], Dummy) and not any(c.has_free(limit[0]) for c in known)
        return x.func(_short(term, merge(known, in_range(*limit))), limit) if is_apart else x
    is_ours = isinstance(x, Special) and not isinstance(x, sqnorm)
    if is_ours or not (x.is_Add or x.is_Mul or x.is_Pow or x.is_Function or isinstance(x, Min | Max)):
        return x
    if not all(isinstance(part, Expr) for part in x.args):
        return x
    x = _settled(with_parts(x, [_short(part, known) for part in x.args]), known)
    if (
        not (x.is_Add or x.is_Mul or (x.is_Pow and x.exp == -1))
        or x.has(*NOT_FINITE)
        or not any(part.is_Add for part in _rational_parts(x))
    ):
        return x
    options = [x, *forms(x)]
    if len(x.atoms(log)) > 1:
        options += [_one_log(option, known) for option in options]
    return min((_polished(option, known) for option in dict.fromkeys(options)), key=lambda x: _cost(x, known))


def _one_sum(x: Expr, known: Conditions) -> Expr:
    """Put back together a sum of logarithms or the like that the normal form has split into several."""
    heavy = {total for total in _rational_parts(x) if isinstance(total, Sum) and _is_heavy(total)}
    ranges = {total.limits[0][1:] for total in heavy}
    if len(ranges) != 1 or len(heavy) > 8 or x.has(*NOT_FINITE):
        return x
    lower, upper = ranges.pop()
    index, unknowns = fresh_index(lower), {total: Dummy() for total in sorted(heavy, key=default_sort_key)}
    hidden = x.xreplace(unknowns)
    if not _is_linear(hidden, set(unknowns.values())):
        return x
    zeros = dict.fromkeys(unknowns.values(), S.Zero)
    scales = {total: derivative(hidden, unknown) for total, unknown in unknowns.items()}
    term = Add(*(c * total.function.xreplace({total.limits[0][0]: index}) for total, c in scales.items()))
    rest = _short(hidden.xreplace(zeros), known)
    term = min([term, *forms(term)], key=length)
    varying = [f for f in Mul.make_args(term) if _has_function_of(f, index)]
    if rest != 0 and len(varying) == 1:  # The rest may be the sum of the weights, as in `w_j (1 + W_j)`.
        weight = term / varying[0]
        total = normal_form(Sum(weight, (index, lower, upper)), known)
        ratio = next(iter(forms(rest / total)), rest / total)
        if ratio.is_Rational:
            term, rest = weight * (varying[0] + ratio), S.Zero
    outside, inside = _short(term, known).as_independent(index, as_Add=False)
    return rest + _polished(outside * Sum(inside, (index, lower, upper)), known)


def _is_heavy(total: Sum) -> bool:
    return len(total.limits) == 1 and _has_function_of(total.function, total.limits[0][0])


def _has_function_of(x: Expr, index: Expr) -> bool:
    parts = (part for part in _rational_parts(x) if index in part.free_symbols)
    return any(isinstance(p, log | exp | LambertW) or (p.is_Pow and not p.exp.is_Integer) for p in parts)


def _is_linear(x: Expr, unknowns: set[Expr]) -> bool:
    holders = [part for part in x.args if part.has(*unknowns)]
    is_fit = not holders or x.is_Add or (x.is_Mul and len(holders) == 1)
    return is_fit and all(_is_linear(part, unknowns) for part in holders)


def _cost(x: Expr, known: Conditions) -> float:
    return length(_all_folded(x, known)) + 0.3 * is_negated(x)


def _rational_parts(x: Expr) -> Iterable[Expr]:
    yield x
    if is_arithmetic(x):
        for part in x.args:
            yield from _rational_parts(part)


def _settled(x: Expr, known: Conditions) -> Expr:
    """Remove an absolute value, a maximum or a root of a square where the conditions decide it."""
    if isinstance(x, Abs | sign):
        strict = isinstance(x, sign)
        side = next(
            (s for s in (S.One, S.NegativeOne) if surely_positive(s * x.args[0], known, strict)), None
        )
        return x if side is None else side * x.args[0] if isinstance(x, Abs) else side
    if isinstance(x, Min | Max) and len(x.args) <= 4 and not x.has(*NOT_FINITE):
        kept, way = list(x.args), 1 if isinstance(x, Max) else -1
        for one in x.args:
            if any(
                other != one and surely_positive(way * (other - one), known, strict=False) for other in kept
            ):
                kept.remove(one)
        return x.func(*kept) if len(kept) < len(x.args) else x
    if x.is_Pow and x.exp.is_Rational and x.exp.q == 2:
        outside, inside = [], []
        for factor in Mul.make_args(x.base):
            base, power = factor.as_base_exp()
            root = _settled(Abs(base), known) if power.is_even and power.is_Integer and base.is_real else None
            if root is None or isinstance(root, Abs):
                inside.append(factor)
            else:
                outside.append(root ** (power * x.exp))
        return Mul(*outside, Mul(*inside) ** x.exp) if outside else x
    if x.is_Mul and any(isinstance(factor, log) for factor in x.args) and is_negated(x):
        logarithm = next(factor for factor in x.args if isinstance(factor, log))
        argument = logarithm.args[0]
        above, below = argument.as_numer_denom()
        if not below.is_number and all(surely_positive(part, known, strict=False) for part in (above, below)):
            inverse = _short(below / above, known)
            if length(inverse) <= length(argument) + 2.5 and _typical(above / below) < 1:
                return -x / logarithm * log(inverse)
    powers = [factor for factor in Mul.make_args(x) if factor.as_base_exp()[0] is S.Exp1]
    if len(powers) > 1:
        joined = exp(_short(Add(*(power.as_base_exp()[1] for power in powers)), known))
        return Mul(joined, *(factor for factor in x.args if factor not in powers))
    return x


def _one_log(x: Expr, known: Conditions) -> Expr:
    """Join `c log a - c log b` into `c log(a/b)`, and `c log a + c log b` if a or b is positive."""
    if x.is_Mul:
        return Mul(*(_one_log(factor, known) for factor in x.args))
    terms = list(Add.make_args(x))
    logs = [(term, factor) for term in terms for factor in Mul.make_args(term) if isinstance(factor, log)]
    for (one, first), (other, second) in combinations(logs[:6], 2):
        if is_negated(one):
            (one, first), (other, second) = (other, second), (one, first)
        way = (other / second) / (one / first)
        (a,), (b,) = first.args, second.args
        if one == other or way not in (1, -1):
            continue
        if way == -1 or surely_positive(a, known, strict=False) or surely_positive(b, known, strict=False):
            joined = one / first * log(_short(a * b**way, known))
            return _one_log(Add(joined, *(term for term in terms if term not in (one, other))), known)
    return x


def _polished(x: Expr, known: Conditions) -> Expr:
    if x.is_Add:
        return Add(*(_polished(term, known) for term in x.args))
    if not (x.is_Mul or (x.is_Pow and x.exp.is_Integer)):
        return x
    factors: list[tuple[Expr, Expr]] = []
    scale, undecided = S.One, None
    for factor in Mul.make_args(x):
        base, power = factor.args if factor.is_Pow and factor.exp.is_Integer else (factor, S.One)
        if base.is_Add:
            base = _polished(base, known)
        if base.is_Add:
            way = _way(base, known)
            if way is None and power.is_odd and len(set(map(is_negated, base.args))) == 2:
                undecided = len(factors) if power > 0 or undecided is None else undecided
            way = way or (-1 if _typical(base) < 0 else 1)
            scale, base = scale * S(way) ** power, way * base
        factors.append((base, power))
    if undecided is not None and is_negated(x) != (scale == -1):
        scale, factors[undecided] = -scale, (-factors[undecided][0], factors[undecided][1])
    return Mul(scale, *(base**power for base, power in factors))


def _way(total: Expr, known: Conditions) -> int | None:
    """The sign of a sum of terms, if it is evident. A bracket with a `Sum` is left free to take a minus."""
    if len(set(map(is_negated, total.args))) == 1:
        return -1 if is_negated(total.args[0]) else 1
    ways = () if total.has(Sum) else (1, -1)
    return next((way for way in ways if surely_positive(way * total, known, strict=False)), None)


def _typical(x: Basic) -> float:
    """A guess at the value, to choose between `n - 1` and `1 - n`: counts are large, and the rest small."""
    if x.is_Rational:
        return float(min(max(x, -(10**9)), 10**9))
    if x.is_Add:
        return sum(map(_typical, x.args))
    if x.is_Mul or (x.is_Pow and x.exp.is_Integer):
        value = 1.0
        for base, power in (f.args if f.is_Pow and f.exp.is_Integer else (f, 1) for f in Mul.make_args(x)):
            value *= (min(max(_typical(base), -1e9), 1e9) or 1e-9) ** int(min(max(power, -3), 3))
        return value
    if isinstance(x, exp):
        return 0.1 if all(map(is_negated, Add.make_args(x.args[0]))) else 2
    return 1000 if isinstance(x, Sum) else 7 if x.is_integer else 0.1


@lru_cache(maxsize=4096)
def _all_folded(x: Expr, known: Conditions) -> Expr:
    is_plain = x.is_Add or x.is_Mul or x.is_Pow or isinstance(x, log | exp | LambertW | Min | Max | Abs)
    if isinstance(x, Piecewise) and x.has(Sum):
        return Piecewise(*((_all_folded(value, known), test) for value, test in x.args))
    if not is_plain or not x.has(Sum):
        return x
    x = with_parts(x, [_all_folded(part, known) for part in x.args])
    return _folded(x, known) if x.is_Add else x


@lru_cache(maxsize=16384)
def _indices(x: Basic) -> frozenset[Expr]:
    """Those of its elements. Unlike `atoms`, it looks at a repeated part once."""
    return frozenset(x.indices if isinstance(x, Indexed) else ()).union(*map(_indices, x.args))


def _folded(total: Expr, known: Conditions) -> Expr:
    """A whole sum less its term k is the sum over the other indices, if k is in its range."""
    terms = Add.make_args(total)
    for term in terms:
        for whole in (factor for factor in Mul.make_args(term) if isinstance(factor, Sum)):
            summand, (index, lower, upper) = peel(whole)
            if summand.has(Sum, Product):
                continue
            for point in ordered(_indices(total) - {index}):
                own = -term / whole * summand.xreplace({index: point})
                is_inside = point.is_integer and all(evident(c, known) for c in in_range(point, lower, upper))
                if own in terms and is_inside:
                    rest = term / whole * sum_except(summand, (index, lower, upper), point)
                    return _folded(Add(rest, *(other for other in terms if other not in (term, own))), known)
    return total
