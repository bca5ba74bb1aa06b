"""Values and bounds of limits, integrals, series and suprema. SymPy guesses, and the kernel's laws check."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from itertools import islice, product

import sympy as sp

from symbounds.convert.inert import inert
from symbounds.prover.calculus.bridge import FAILURES, Bridge
from symbounds.prover.calculus.facts.assumed import candidates
from symbounds.prover.calculus.site import Fact, Site, surface
from symbounds.prover.display import plain
from symbounds.prover.kernel.base import Rejected
from symbounds.prover.kernel.calculus.analysis import limits, towards
from symbounds.prover.kernel.calculus.polynomials import Polynomial
from symbounds.prover.kernel.calculus.rules import gap_of
from symbounds.prover.kernel.calculus.setting import is_plain
from symbounds.prover.kernel.terms import stand_in
from symbounds.prover.search.budget import QUICK_WORK, Budget
from symbounds.prover.search.deepening import is_proved
from symbounds.statements.calculus import (
    EXTREMES,
    INFINITY,
    at,
    everywhere,
    is_infinite,
    may_diverge,
    minus,
    range_of,
    whole_range,
)
from symbounds.statements.statement import stated
from symbounds.statements.terms import (
    RELATIONS,
    Binder,
    Term,
    call,
    free_in,
    has,
    number,
    quotient,
    rewritten,
    substitute,
    upward,
    walk,
)

_REACHES = (number(Fraction(1, 10**6)), number(10**6))


def values(site: Site, term: Binder) -> Iterator[Fact]:
    """Equations between the term and a closed form."""
    finder = {"limit": _of_limit, "integral": _of_integral, "series": _of_series}.get(term.op, _of_extreme)
    with suppress(*FAILURES):
        yield from finder(site, term) if not has([term.body], Binder) else ()


def _reaches(term: Binder) -> list[Term]:
    """How near the point the body should be defined: very, and nearer than any size that it has."""
    is_far, names = is_infinite(term.limits[0]), sorted(term.free)
    sizes = [call("abs", x) for x in names]
    far = call("add", _REACHES[1], *(call("mul", 4, x, x) for x in names))
    return [
        _REACHES[is_far],
        *[far if is_far else call("reciprocal", far)] * bool(names),
        *(quotient(x, number(2)) for x in sizes if not is_far),
    ]


def _limit(site: Site, term: Binder) -> Term:
    for reach in _reaches(term):
        with suppress(Rejected):
            found = limits(site.normal, term, reach)[0][1]
            return inert(found if found.is_infinite else plain(found))
    raise Rejected("no limit is found")


def _of_limit(site: Site, term: Binder) -> Iterator[Fact]:
    value = _limit(site, term)
    yield from site.law("the limit, by series", *(("tends", term, value, reach) for reach in _reaches(term)))


def _generic(expression: sp.Expr) -> sp.Expr:
    """Of each case distinction, the branch that is no special value."""

    def branch(*pieces: sp.Tuple) -> sp.Expr:
        return next(value for value, test in pieces if not isinstance(test, sp.Eq))

    return expression.replace(sp.Piecewise, branch)


def _bridge(site: Site, term: Binder, flag: str = "real") -> tuple[Bridge, sp.Symbol, sp.Expr]:
    bridge, (x,) = Bridge(site), term.variables
    positive = Binder("forall", (x,), call(">", x, 0), guards=range_of(term))
    name = bridge.name(x, "positive" if flag == "real" and site.normal.setting.shows(positive) else flag)
    return bridge, name, bridge.there(_in_one_dimension(term.body))


def _in_one_dimension(term: Term) -> Term:
    args = [_in_one_dimension(x) for x in term.args]
    return (
        call("mul", args[0], args[-1])
        if term.op in ("dot", "sqnorm")
        else term.with_parts(args)
        if args
        else term
    )


def _corners(term: Binder) -> Iterator[tuple[Term, Term]]:
    """Each absolute value or maximum of two that moves, and the term whose sign decides it."""
    for x in surface(term.body):
        if not x.free.isdisjoint(term.variables) and (
            x.op == "abs" or (x.op in ("max", "min") and len(x.args) == 2)
        ):
            yield x, x.args[0] if x.op == "abs" else minus(*x.args[:: 1 if x.op == "max" else -1])


def _of_cornered(site: Site, term: Binder, same: Binder, corner: Term, test: Term) -> Iterator[Fact]:
    """With the branch that holds all along, or else cut where the branches meet."""
    branches = (corner.args[0], call("neg", *corner.args) if corner.op == "abs" else corner.args[1])
    for op, branch in zip((">=", "<="), branches, strict=True):
        if is_proved(
            stated([everywhere(term, call(op, test, 0))], settled=tuple(filter(is_plain, site.assumptions))),
            Budget(QUICK_WORK / 3),
        ):
            smooth = rewritten(same.body, {corner: branch}.get)
            yield from _of_integral(site, term, replace(term, body=smooth))
            return
    bridge, x, gap = _bridge(site, replace(term, body=test))
    for cut in map(bridge.back, sp.solve(gap, x, check=False)[:2]):
        ends = ((term.limits[0], cut), (cut, term.limits[1]))
        if cut not in term.limits and site.seems(*(call("<=", *pair) for pair in ends)):
            halves = [list(islice(values(site, replace(term, limits=pair)), 1)) for pair in ends]
            for low, high in product(*halves):
                yield from site.law(
                    "in two pieces", ("in_pieces", term, cut, low.relation.args[1], high.relation.args[1])
                )


def _of_integral(site: Site, term: Binder, same: Binder | None = None) -> Iterator[Fact]:
    """`same` has the same integrand within the range."""
    same = same or term
    if corner := next(_corners(same), None):
        yield from _of_cornered(site, term, same, *corner)
        return
    (bridge, x, body), (a, b) = _bridge(site, same), term.limits
    found = _generic(sp.integrate(body, x, meijerg=False if body.has(sp.log) else None))
    primitive = bridge.back(found.rewrite(sp.erf) if found.has(sp.erfc) else found)
    because = "by an antiderivative, checked by differentiating it"
    yield from site.law(because, ("antiderivative", term, primitive, None, None))
    ends = (_limit(site, towards(term.variables[0], primitive, end, side)) for end, side in ((a, 1), (b, -1)))
    yield from site.law(because, ("antiderivative", term, primitive, *ends))


def _of_series(site: Site, term: Binder) -> Iterator[Fact]:
    bridge, k, body = _bridge(site, term, "integer")
    j, first = stand_in(0, integer=True), bridge.there(term.limits[0])
    closed = sp.concrete.gosper.gosper_sum(body.subs(k, j), (j, first, k))
    partial = bridge.back(
        _generic(sp.summation(body.subs(k, j), (j, first, k)) if closed is None else closed)
    )
    value = _limit(site, towards(term.variables[0], partial, INFINITY, -1))
    yield from site.law("the limit of the partial sums", ("summed", term, partial, value))


def _edges(term: Binder) -> list[tuple[Term, int]]:
    """Each bound on its variable, with 1 for a lower one."""
    (x,), pairs = (
        term.variables,
        (upward(g).args for g in term.guards if g.op in RELATIONS[2:]),
    )
    return [(a, 1) if b == x else (b, -1) for a, b in pairs if x in (a, b)]


def spots(site: Site, term: Binder) -> Iterator[Term]:
    """Where its body may be greatest or least."""
    with suppress(*FAILURES):
        bridge, x, body = _bridge(site, term)
        for root in (
            sp.solve(sp.diff(body, x), x, check=False)[:4]
            if not body.has(sp.Abs, sp.Max, sp.Min)
            else [sp.S.Zero]
        ):
            with suppress(*FAILURES):
                yield bridge.back(root)
    yield from (edge for edge, _ in _edges(term))
    yield from map(number, (0, 1))


def _of_extreme(site: Site, term: Binder) -> Iterator[Fact]:
    (x,), sign = term.variables, "<=" if EXTREMES[term.op] > 0 else ">="

    def is_bound(value: Term) -> bool:
        return is_infinite(value) or site.seems(
            Binder("forall", (x,), call(sign, term.body, value), guards=term.guards)
        )

    for point in spots(site, term):
        value, guards = at(term, term.body, point), [at(term, guard, point) for guard in term.guards]
        if site.seems(*guards) and site.is_defined(value) and is_bound(value):
            yield from site.law("it is reached, and no point does better", ("reached", term, point))
    with suppress(*FAILURES):  # The best point may be the open end itself, as it is when an information is 0.
        bridge, name, body = _bridge(site, term)
        slope = bridge.back(-EXTREMES[term.op] * sp.limit(sp.diff(body, name), name, sp.oo))
        for root in (root for root in sp.solve(sp.diff(body, name), name) if root.is_positive):
            value = bridge.back(sp.simplify(body.subs(name, root)))
            yield from site.law(
                "it is reached, or as nearly as we please",
                ("nearly_reached", term, bridge.back(root), value, slope),
            )
    edges = _edges(term)
    for side in (1, -1):
        own, other = ([edge for edge, way in edges if way == s] for s in (side, -side))
        width = minus(other[0], own[0]) if own and other else number(side)
        path = (
            call("add", own[0], quotient(width, call("add", x, 1)))
            if own
            else call("add", *other, call("mul", -side, x))
        )
        with suppress(*FAILURES):
            if is_bound(value := _limit(site, towards(x, substitute(term.body, {x: path}), INFINITY, -1))):
                yield from site.law("it is approached towards an end", ("approached", term, path, value))


def bounds(site: Site, term: Binder, claim: Term) -> Iterator[Fact]:
    """The bound that the claim needs on a supremum or a series, and majorants of an integral."""
    with suppress(*FAILURES):
        gap, (atom,) = site.normal.of(gap_of(claim)), site.normal.of(term).atoms()
        own = Polynomial(pair for pair in gap if atom in pair[0].atoms())
        factor = site.normal.product([own, site.normal.reciprocal(site.normal.of(term))])
        bound = site.normal.term(quotient((own - gap).term(), factor.term())) if own else term
        if all(x != atom for x, _ in walk(bound)) and own:
            name = "least_bound" if term.op in EXTREMES else "bounded_sums"
            because = "it holds at every point" if term.op in EXTREMES else "it holds for every partial sum"
            yield from site.law(because, (name, term, bound))
    for majorant in (
        _majorants(site, term, claim) if term.op in ("integral", "series") and may_diverge(term) else ()
    ):
        yield from site.law("by comparison", ("dominated", term, majorant))


def _majorants(site: Site, term: Binder, claim: Term) -> Iterator[Term]:
    """The claim's other integrands, the body at an end, and the body with a factor taken at an end."""
    (x,) = term.variables
    others = (
        y
        for y, _ in walk(claim)
        if isinstance(y, Binder) and y.op == term.op and y.limits == term.limits and y != term
    )
    yield from (y.renamed([x]).body for y in others if x not in y.free)
    factors, ends = (
        term.body.args if term.body.op == "mul" else (term.body,),
        [end for end in term.limits if not is_infinite(end)],
    )
    for fixed, end in ((factor, end) for factor in factors for end in ends if x in factor.free):
        yield call("mul", *(y for y in factors if y is not fixed), at(term, fixed, end))
    if ends[:1] and term.op == "integral":  # Times x over the lower end, as for a Gaussian tail.
        yield call("mul", term.body, quotient(x, ends[0]))


def extremes(site: Site) -> Iterator[Fact]:
    for term in (
        x for x in site.terms if isinstance(x, Binder) and x.op in EXTREMES and len(x.variables) == 1
    ):
        (x,) = term.variables
        own = [y for y in sorted(free_in(*site.own)) if y.sort is x.sort and y.tag.startswith("open")]
        for point in dict.fromkeys([*own, *candidates(site, term, x), *(whole_range(term) or ())]):
            if site.seems(*(at(term, guard, point) for guard in term.guards)):
                yield from site.law("one point of the range", ("value_of", term, point))


def integral_tests(site: Site) -> Iterator[Fact]:
    """A sum of terms that fall or rise lies between two integrals, as induction shows."""
    for term in (
        x for x in site.own if isinstance(x, Binder) and x.op == "sum" and x.limits and not x.guards
    ):
        if is_plain(term.body) and not has([term.body], Binder, "element", "apply", "cases"):
            with suppress(*FAILURES):
                (bridge, x, body), (first, last) = _bridge(site, term), term.limits
                primitive = bridge.back(_generic(sp.integrate(body, x, meijerg=False)))
                start = at(term, primitive, first)
                for bound in (
                    call("add", at(term, term.body, first), at(term, primitive, last)),
                    at(term, primitive, call("add", last, 1)),
                ):
                    yield from (
                        Fact(call(op, term, minus(bound, start)), "comparison with an integral")
                        for op in ("<=", ">=")
                    )
