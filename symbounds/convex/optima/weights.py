"""The minimum over a sequence `w[k]` of symbolic length, by a Lagrange multiplier.

One sum, `b = sum g(w[k])`, may be constrained and enter in any way; the objective is linear in the others.
So it is `rest(b) + sum phi(w[k])`. If `phi(w) - mu g(w)` is least at `w*` for each k, adding up gives
`sum phi(w[k]) >= sum (phi(w*) - mu g(w*)) + mu b`, for any mu. What is left is a problem in `b` alone.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

import sympy as sp
from sympy import Dummy, Eq, Expr, Ge, Gt, Indexed, Le, Lt, S, Sum, Symbol
from sympy.logic.boolalg import Boolean

from symbounds.algebra import rational
from symbounds.algebra.conditions import Conditions, flag_conditions, merge
from symbounds.algebra.derivative import derivative
from symbounds.algebra.substitute import substitute
from symbounds.algebra.sums.normal import name_indices, normal_form
from symbounds.algebra.tidy import tidy
from symbounds.convex.optima.program import Answer, NotProved, Program, needs
from symbounds.convex.optima.roots import roots
from symbounds.convex.optima.scalars import minimum
from symbounds.errors import UnsupportedError, brief
from symbounds.results import Step
from symbounds.results.step import equation


@dataclass(frozen=True)
class _Separated:
    """`outer` is over the tied sum, with the objective's `rest`. `each` is over one weight, with `phi`."""

    outer: Program
    each: Program
    tie: Expr
    limits: tuple[Expr, Expr, Expr]

    def total(self, term: Expr) -> Expr:
        return normal_form(Sum(term, self.limits), self.outer.known)

    @property
    def in_range(self) -> Conditions:
        index, lower, upper = self.limits
        return merge([Ge(index, lower), Le(index, upper)])


def over_weights(program: Program, weight: Indexed) -> Answer:
    """The proved minimum, whose point gives `weight` as a formula in its index."""
    parts = _separated(program, weight)
    (x,), mu = parts.each.unknowns, Dummy("mu", real=True)
    lagrangian = parts.each.objective - mu * parts.tie
    for best in roots(derivative(lagrangian, x), x):
        for multiplier in _multipliers(parts, best, mu):
            if (answer := _certified(parts, weight, best, mu, multiplier)) is not None:
                return answer
    raise NotProved(
        f"Not proved: no weights {weight} were shown to be optimal. Assume the signs of the coefficients. "
        "An optimum at which only some of the weights rest on their bounds is out of reach."
    )


def _separated(program: Program, weight: Indexed) -> _Separated:
    base, x, b = weight.base, Dummy(weight.base.name, real=True), Dummy("total", real=True)
    index = Dummy(weight.indices[0].name, integer=True)
    terms: dict[Symbol, Expr] = {}
    ranges: set[tuple[Expr, ...]] = set()

    def hidden(total: Sum) -> Expr:
        own, *span = total.limits[-1]
        term = substitute(total.function, {own: index}).xreplace({base[index]: x})
        if len(total.limits) > 1 or term.has(base):
            raise UnsupportedError(f"Each term of {brief(total)} may hold only its own weight.")
        ranges.add(tuple(span))
        name = next((name for name in terms if terms[name] == term), Dummy(real=True))
        terms[name] = term
        return name

    def hide(e: Expr) -> Expr:
        return e.xreplace({s: hidden(s) for s in sp.ordered(e.atoms(Sum)) if s.has(base)})

    def for_each(bound: Boolean) -> Boolean:
        own = {e.indices[0] for e in bound.atoms(Indexed) if e.base == base}
        if len(own) > 1 or not all(j.is_Symbol and j.name == index.name for j in own):
            return bound
        return substitute(bound, dict.fromkeys(own, index)).xreplace({base[index]: x})

    f = hide(program.objective)
    on_sums = [hide(c) for c in program.constraints if any(s.has(base) for s in c.atoms(Sum))]
    on_each = [for_each(c) for c in program.constraints if hide(c) == c]
    on_each += [
        c.func(x, 0) if c.is_Relational else sp.Contains(x, S.Integers) for c in flag_conditions(weight)
    ]
    tied = [name for name in terms if any(c.has(name) for c in on_sums) or f.diff(name).has(name)]
    slopes = {name: f.diff(name) for name in terms if name not in tied}
    if (
        len(ranges) != 1
        or len(tied) > 1
        or any(e.has(base) for e in (f, *on_sums, *on_each))
        or any(slope.has(*slopes) for slope in slopes.values())
        or any(str(j) == index.name for e in (f, *on_sums) for j in e.free_symbols)
    ):
        raise UnsupportedError(
            f"The weights must enter through sums over one range, and through bounds on {weight} itself. "
            "Only one of the sums may be constrained, or enter the objective other than linearly."
        )
    tie, named = (terms[tied[0]], {tied[0]: b}) if tied else (S.Zero, {})
    phi = sp.Add(*(slope * terms[name] for name, slope in slopes.items())).xreplace(named)
    rest = f.xreplace(dict.fromkeys(slopes, S.Zero)).xreplace(named)
    ((lower, upper),) = ranges
    defined = [need for term in terms.values() for need in needs(term) if need.has(x)]
    known = program.known if program.shows(Ge(upper, lower)) else merge(program.known, [Ge(upper, lower)])
    each = replace(program, objective=phi, unknowns=(x,), constraints=merge(on_each, defined), known=known)
    on_total = merge((c.xreplace(named) for c in on_sums), () if tied else [Eq(b, 0)])
    outer = replace(program, objective=rest, unknowns=(b,), constraints=on_total, known=known)
    parts = _Separated(outer, each, tie, (index, lower, upper))
    where = merge(each.constraints, parts.in_range)
    signs = [kind(b, 0) for kind in (Gt, Ge) if tied and each.shows(kind(tie, 0, evaluate=False), where)]
    return replace(parts, outer=replace(outer, constraints=merge(on_total, signs[:1])))


def _multipliers(parts: _Separated, best: Expr, mu: Symbol) -> Iterator[Expr]:
    """Those at which the stationary weights may add up to the tied sum."""
    (x,), (b,) = parts.each.unknowns, parts.outer.unknowns
    if parts.tie == 0:
        yield S.Zero
        return
    level = parts.total(sp.expand(parts.tie.xreplace({x: best})))
    if not any(total.has(mu) for total in level.atoms(Sum)):
        yield from roots(level - b, mu)


def _certified(parts: _Separated, weight: Indexed, best: Expr, mu: Symbol, multiplier: Expr) -> Answer | None:
    outer, each, index = parts.outer, parts.each, parts.limits[0]
    (x,), (b,) = each.unknowns, outer.unknowns
    if not all(outer.shows(need, outer.constraints) for need in needs(multiplier)):
        return None
    signs = [k(mu, 0) for k in (Gt, Lt) if outer.shows(k(multiplier, 0, evaluate=False), outer.constraints)]
    lagrangian = each.objective - mu * parts.tie
    least = _shortened(lagrangian.xreplace({x: best}))
    termwise = Ge(lagrangian, least, evaluate=False)
    if not each.shows(termwise, merge(each.constraints, outer.constraints, signs, parts.in_range), hard=True):
        return None
    floor = (outer.objective + parts.total(sp.expand(least)) + mu * b).xreplace({mu: multiplier})
    found = minimum(replace(outer, objective=tidy(floor, merge(outer.known, outer.constraints))))
    if found.point is None:
        return None
    known, total = merge(outer.known, found.conditions), found.point[b]
    at = tidy(best.xreplace({mu: multiplier}).xreplace({b: total}), known)
    reached = Eq(parts.total(sp.expand_mul(parts.tie.xreplace({x: at}))), total, evaluate=False)
    if each.given(*known, *parts.in_range).open_at({x: at}) != () or not outer.given(*known).shows(reached):
        return None
    own = weight.indices[0]
    tied = Sum(parts.tie.xreplace({x: weight.base[index]}), parts.limits)

    def shown(e: Expr) -> Expr:
        return name_indices(substitute(e.xreplace({x: weight, b: tied}), {index: own}), [own])

    steps = (
        Step(Ge(shown(lagrangian), shown(least), evaluate=False), "proved for each #1, and added up", (own,)),
        equation(mu, name_indices(tidy(multiplier.xreplace({b: total}), known)), "the Lagrange multiplier"),
        equation(weight, shown(at), "weights that are proved feasible, and make each term an equality"),
    )
    return Answer(name_indices(found.value), {weight: shown(at)}, steps, known)


def _shortened(e: Expr) -> Expr:
    return rational.factor(sp.expand_log(e))
