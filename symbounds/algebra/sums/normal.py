"""One normal form for symbolic sums, after which each sum can be treated as an atom."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import cache, lru_cache
from itertools import count

from sympy import (
    Add,
    Basic,
    Dummy,
    Eq,
    Expr,
    Ge,
    KroneckerDelta,
    Lt,
    Mul,
    Ne,
    Piecewise,
    Product,
    S,
    Sum,
    Symbol,
    ordered,
    summation,
)
from sympy.logic.boolalg import Boolean

from symbounds.algebra.conditions import Conditions, merge
from symbounds.algebra.polynomials import gathered
from symbounds.algebra.signs import evident
from symbounds.algebra.sums.ranges import Limit, fresh_index, has_sum, in_range, peel, through_parts
from symbounds.algebra.table import Entry
from symbounds.algebra.values import variables

_MOST_CASES = 64


def normal_form(expression: Basic, conditions: Iterable[Boolean] = ()) -> Basic:
    """Split sums over their terms, pull out constants, remove deltas, and name bound indices alike.

    The value is unchanged wherever the expression is defined and the conditions hold.
    """
    return _normal(expression, merge(conditions))


@lru_cache(maxsize=4096)
def _normal(expression: Basic, known: Conditions) -> Basic:
    if not isinstance(expression, Sum | Product):
        return through_parts(_normal, expression, known)
    term, (old, lower, upper) = peel(expression)
    lower, upper = _normal(lower, known), _normal(upper, known)
    index = fresh_index(lower)
    term = _normal(term.xreplace({old: index}), known + in_range(index, lower, upper))
    limit = (index, lower, upper)
    if evident(Lt(upper, lower), known):
        return S.Zero if isinstance(expression, Sum) else S.One
    if lower == upper:
        return _normal(term.xreplace({index: lower}), known)
    if _is_listed(term, limit):
        terms = (_normal(term.xreplace({index: lower + j}), known) for j in range(upper - lower + 1))
        return Add(*terms) if isinstance(expression, Sum) else Mul(*terms)
    # Splitting an infinite series can turn a convergent one into a difference of divergent ones.
    if isinstance(expression, Product) or lower.is_infinite or upper.is_infinite:
        return _bind(expression.func, term, limit)
    return Add(*(scale * _sum_one(core, limit, known) for core, scale in split_terms(term, index).items()))


def split_terms(term: Expr, index: Symbol) -> dict[Expr, Expr]:
    """`term` as a map from products that mention the index to their coefficients, which do not."""
    if index not in variables(term):
        return {S.One: term}
    if term.is_Add:
        pairs = [pair for part in term.args for pair in split_terms(part, index).items()]
    elif term.is_Mul or (term.is_Pow and term.base.is_Add and term.exp.is_Integer and 1 < term.exp <= 8):
        pairs = [(S.One, S.One)]
        for factor in term.args if term.is_Mul else [term.base] * int(term.exp):
            parts = split_terms(factor, index).items()
            pairs = list(gathered((a * b, c * d) for a, c in pairs for b, d in parts).items())
    else:
        return {term: S.One}
    return gathered(pairs)


def _sum_one(core: Expr, limit: Limit, known: Conditions) -> Expr:
    index, lower, upper = limit
    for factor in Mul.make_args(core):
        point = _pinned_at(factor, index)
        if point is None:
            continue
        if all(evident(condition, known) for condition in in_range(point, lower, upper)):
            return _normal(core.xreplace({index: point}), known)
        if evident(Lt(point, lower), known) or evident(Lt(upper, point), known):
            return S.Zero
    if (closed := _but_for_one(core, limit, known)) is not None:
        return closed
    if variables(core) <= {index} and core.is_polynomial(index) and evident(Ge(upper + 1, lower), known):
        return upper - lower + 1 if core == 1 else summation(core, limit)
    if _is_listed(core, limit):
        return _normal(Sum(core, limit), known)
    return _bind(Sum, core, limit)


def _is_listed(term: Expr, limit: Limit) -> bool:
    """Whether to write the terms out: they come from a table, or differ by cases."""
    index, lower, upper = limit
    if not (upper - lower).is_Integer:
        return False
    # Left standing, a sum of listed numbers is one that SymPy would try to evaluate by calculus.
    if term.has(Entry) and term.free_symbols <= {index}:
        return True
    return bool(upper - lower < _MOST_CASES) and any(test.has(index) for test in _tests(term))


def _tests(term: Expr) -> list[Boolean]:
    return [test for pieces in ordered(term.atoms(Piecewise)) for _, test in pieces.args]


def _but_for_one(core: Expr, limit: Limit, known: Conditions) -> Expr | None:
    """The sum of a term with a case for one value of the index, as the general sum and a correction."""
    index, lower, upper = limit
    for test in (x for tests in _tests(core) for x in ordered(tests.atoms(Eq, Ne))):
        point = _pinned_at(KroneckerDelta(*test.args), index)
        if point is None or not variables(point) <= core.free_symbols:
            continue
        general = core.xreplace({test: S(isinstance(test, Ne))})
        is_defined = not has_sum(general) and general.xreplace({index: point}).is_finite
        if is_defined and all(evident(condition, known) for condition in in_range(point, lower, upper)):
            return _normal(Sum(general, limit) + (core - general).xreplace({index: point}), known)
    return None


def _pinned_at(factor: Expr, index: Symbol) -> Expr | None:
    """The one integer value of the index at which a Kronecker delta is not 0."""
    if not isinstance(factor, KroneckerDelta):
        return None
    gap = factor.args[0] - factor.args[1]
    points = (index - gap, index + gap)
    return next((point for point in points if index not in point.free_symbols and point.is_integer), None)


def _bind(kind: type[Sum | Product], term: Expr, limit: Limit) -> Expr:
    index, lower, upper = limit
    shared = _shared_index(_height(term), bool(lower.is_positive))
    return kind(term.xreplace({index: shared}), (shared, lower, upper))


@lru_cache(maxsize=4096)
def _height(expression: Basic) -> int:
    own = len(expression.limits) if isinstance(expression, Sum | Product) else 0
    return own + max(map(_height, expression.args), default=0)


@cache
def _shared_index(height: int, positive: bool) -> Dummy:
    """The index of every normal sum with that many sums nested inside it, so equal sums look equal."""
    flags = {"positive": True} if positive else {}
    return Dummy(f"j{height}", dummy_index=-1 - 2 * height - positive, integer=True, **flags)


def name_indices(expression: Basic, avoid: Iterable[Basic] = ()) -> Basic:
    """Give each bound index a letter that the expression, and those in `avoid`, do not use."""
    return _name(expression, frozenset(x.name for x in variables(expression, *avoid)))


@lru_cache(maxsize=4096)
def _name(expression: Basic, taken: frozenset[str]) -> Basic:
    if not isinstance(expression, Sum | Product):
        return through_parts(_name, expression, taken)
    term, (old, lower, upper) = peel(expression)
    names = (name for n in count() for name in ("jlmrq" if n == 0 else [f"j{n}"]))
    name = next(name for name in names if name not in taken)
    index = Symbol(name, **fresh_index(lower).assumptions0)
    term = _name(term, taken | {name, old.name}).xreplace({old: index})
    return expression.func(term, (index, _name(lower, taken), _name(upper, taken)))


def freshen(expression: Basic) -> Basic:
    """Give every sum and product an index of its own, after which `xreplace` cannot confuse two."""
    if not isinstance(expression, Sum | Product):
        return through_parts(freshen, expression)
    term, (old, lower, upper) = peel(expression)
    index = fresh_index(lower)
    return expression.func(freshen(term).xreplace({old: index}), (index, freshen(lower), freshen(upper)))


def instantiate(expression: Basic, indices: Mapping[Symbol, Expr]) -> Basic:
    """Put values in for free indices, leaving alone the sums that bind the same letters."""
    changed = {index: value for index, value in indices.items() if index != value}
    return freshen(expression).xreplace(changed) if changed and expression.has(*changed) else expression
