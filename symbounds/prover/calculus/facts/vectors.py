"""Squares, Cauchy-Schwarz, the triangle inequality, and what convex and smooth functions obey."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import combinations, permutations

from symbounds.prover.calculus.rewriting import core
from symbounds.prover.calculus.site import Fact, Site, as_functional
from symbounds.prover.kernel.base import Rejected
from symbounds.prover.kernel.calculus.dependence import indices_in
from symbounds.prover.kernel.calculus.polynomials import Polynomial
from symbounds.statements.calculus import minus, total
from symbounds.statements.terms import Binder, Sort, Term, call, has, number, quotient, walk

_MOST_VECTORS, _MOST_POINTS = 6, 4


def _distinct(site: Site, terms: list[Term], scaled: bool = False) -> list[Term]:
    found: dict[Term, Term] = {}
    for term in terms:
        with suppress(Rejected):
            form = site.normal.of(term)
            found.setdefault((form.primitive()[1] if scaled else form).term(), term)
    return [term for form, term in found.items() if form.free or not scaled]


def _by_scale(site: Site, whole: Term) -> list[Term]:
    """Its terms, gathered by the constant that multiplies them."""
    groups: dict[object, Polynomial] = {}
    for monomial, scale in site.normal.of(whole):
        constants = monomial.powers - core(monomial).powers
        groups[constants] = groups.get(constants, Polynomial()) + Polynomial.of(monomial) * scale
    return [group.term() for group in groups.values()]


def squares(site: Site) -> Iterator[Fact]:
    for x in site.terms:
        yield from site.law("a square is not negative", ("square", *x.args)) if x.op == "sqnorm" else ()


def norms(site: Site) -> Iterator[Fact]:
    sized = [x.args[0] for x in site.terms if x.op in ("norm", "sqnorm", "abs")]
    dots = [x.args for x in site.terms if x.op == "dot" and x.args[0] != x.args[1]]
    vectors = _distinct(site, [x for x in sized if x.sort is Sort.VECTOR], scaled=True)[:_MOST_VECTORS]
    has_norm = any(x.op in ("norm", "sqrt") for x in site.terms)
    for u, v in [*dots[:_MOST_VECTORS], *combinations(vectors, 2)]:
        yield from site.law("Cauchy-Schwarz", ("schwarz", u, v, True))
        for w in (v, call("neg", v)) if has_norm else ():
            yield from site.law("Cauchy-Schwarz", ("schwarz", u, w, False))
    for whole in (x.args[0] for x in site.own if x.op in ("norm", "abs")):
        if whole.op == "add" or as_functional(whole) == whole:
            yield from site.law("triangle inequality", ("triangle", whole))
        if len(parts := _by_scale(site, whole)) > 1:
            yield from site.law("triangle inequality", ("triangle", total(parts)))
        for u, v in permutations(vectors, 2) if whole.sort is Sort.VECTOR else ():
            for pair in (call("add", u, v), minus(u, v)):
                if site.normal.of(pair).primitive()[1].terms == site.normal.of(whole).primitive()[1].terms:
                    yield from site.law("triangle inequality", ("triangle", pair))
    for x in site.own:
        if x.op == "sqnorm" and x.args[0].op == "add" and x.args[0].sort is Sort.VECTOR:
            each = total([call("sqnorm", y) for y in x.args[0].args])
            yield Fact(call("<=", x, call("mul", len(x.args[0].args), each)), "the square of a sum")


def points(site: Site, function: Term | None = None) -> list[Term]:
    """Where a function is taken, and one gradient step from there if it is smooth."""
    taken = [x for x in site.terms if x.op in ("apply", "gradient") and function in (None, x.args[0])]
    found = _distinct(site, [point for x in taken for point in x.args[1:]])[:_MOST_POINTS]
    steps = [
        _step(said, x, x.args[1])
        for said in declared(site)
        for x in taken
        if said.op == "smooth" and x.op == "gradient"
    ]
    is_bounded = any(isinstance(x, Binder) and has([x], "apply") for x in site.assumptions)
    return _distinct(site, found + steps[:1] * is_bounded)


def _step(smooth: Term, slope: Term, point: Term) -> Term:
    return minus(point, quotient(slope, smooth.args[1]))


def declared(site: Site) -> Iterator[Term]:
    for said in site.assumptions:
        if said.op in ("convex", "smooth"):
            yield said
        elif isinstance(said, Binder) and said.body.op in ("convex", "smooth") and len(said.variables) == 1:
            for index in indices_in(*site.own):
                with suppress(Rejected):
                    yield site.normal.setting.instance(said, [index])[0]


def functions(site: Site) -> Iterator[Fact]:
    declarations = list(declared(site))
    has_norm = any(x.op in ("norm", "abs") for x in site.terms)
    for said in declarations:
        function, found = said.args[0], points(site, said.args[0])
        is_strong = said.args[1] != number(0)
        name = "smoothness" if said.op == "smooth" else "strong convexity" if is_strong else "convexity"
        for x, y in permutations(found, 2):
            for kind in ["below"] if said.op == "convex" else ["above", "below"]:
                yield from site.law(name, ("two_points", said, x, y, kind))
        for x, y in combinations(found, 2) if said.op == "smooth" else ():
            for kind in ["squares", *["gradients"] * has_norm]:
                yield from site.law(name, ("two_points", said, x, y, kind))
        convex = [other for other in declarations if other.op == "convex" and other.args[0] == function]
        for x, y in combinations(found[:_MOST_POINTS], 2) if convex and said.op == "smooth" else ():
            halves = [*_cocoercive(site, convex[0], said, x, y), *_cocoercive(site, convex[0], said, y, x)]
            slopes = minus(call("gradient", function, x), call("gradient", function, y))
            both = call(
                ">=", call("dot", slopes, minus(x, y)), quotient(call("sqnorm", slopes), said.args[1])
            )
            yield from [
                Fact(both, "convexity and smoothness", parts=tuple((number(1), x) for x in halves)),
                *halves,
            ]


def _cocoercive(site: Site, convex: Term, smooth: Term, x: Term, y: Term) -> Iterator[Fact]:
    """Convexity from `x` and smoothness from `y`, at the point where the two bounds are nearest."""
    function, modulus = smooth.args
    slopes = minus(call("gradient", function, y), call("gradient", function, x))
    z = _step(smooth, slopes, y)
    if any(part.op == "gradient" for part, _ in walk(x, y)):
        return
    parts = [
        *site.law("", ("two_points", convex, x, z, "below")),
        *site.law("", ("two_points", smooth, y, z, "above")),
    ]
    tangent = call("add", call("apply", function, x), call("dot", call("gradient", function, x), minus(y, x)))
    bend = call("mul", number(Fraction(1, 2)), quotient(call("sqnorm", slopes), modulus))
    relation = call(">=", call("apply", function, y), call("add", tangent, bend))
    yield Fact(relation, "convexity and smoothness", parts=tuple((number(1), part) for part in parts))
