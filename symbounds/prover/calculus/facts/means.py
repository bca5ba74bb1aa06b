"""Jensen's and Holder's inequalities for an expectation, a weighted sum or an integral, and chords."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import combinations, combinations_with_replacement, permutations

import sympy as sp

from symbounds.prover.calculus.bridge import FAILURES, Bridge
from symbounds.prover.calculus.display import readable
from symbounds.prover.calculus.facts.vectors import declared
from symbounds.prover.calculus.peeling import parted, peeled, weights
from symbounds.prover.calculus.site import FUNCTIONALS, Fact, Site, put, surface
from symbounds.prover.kernel.calculus.polynomials import product
from symbounds.statements.calculus import at, minus, sources, with_body
from symbounds.statements.terms import (
    RELATIONS,
    Binder,
    Sort,
    Term,
    Variable,
    call,
    has,
    number,
    quotient,
    upward,
)

_HALF = number(Fraction(1, 2))
_MOST_BODIES = 7
_CURVES = (
    "exp",
    "log",
    "sqrt",
    "pow",
    "abs",
    "reciprocal",
    "sqnorm",
    "apply",
    "max",
    "min",
    "mul",
    "cosh",
    "dot",
)


def _curve(whole: Term, part: Term) -> Binder:
    x = Variable("x", tag="bound curve", sort=part.sort)
    return Binder("lambda", (x,), put(whole, part, x))


def _slope(site: Site, curve: Binder) -> Term | None:
    """`None` for a straight line, and for what we cannot differentiate."""
    (x,), body = curve.variables, curve.body
    if body.op == "apply" and body.args[1:] == (x,):
        is_convex = any(said.op == "convex" and said.args[0] == body.args[0] for said in declared(site))
        return call("gradient", *body.args) if is_convex else None
    if x.sort is Sort.VECTOR:
        return call("mul", 2, x) if not site.normal.of(minus(body, call("sqnorm", x))) else None
    if any(x in y.free and y.op in ("apply", "cases", "dot", "norm", "sqnorm") for y in surface(body)):
        return None
    bridge = Bridge()
    slope = sp.diff(bridge.there(body), bridge.name(x))
    return bridge.back(sp.powsimp(slope)) if slope.has(bridge.name(x)) else None


def _jensen(site: Site, over: Term, weight: Term, term: Term, curve: Binder) -> Iterator[Fact]:
    (x,), inner = curve.variables, site.inside(over)
    if site.moves(over, curve) or (sources(curve) and over.op == "expectation") or not inner.is_defined(term):
        return
    with suppress(*FAILURES):
        if (slope := _slope(site, curve)) is None:
            return
        ranges: list[tuple[Term, ...]] = [()] * (
            x.sort is Sort.VECTOR or not has([curve], "log", "sqrt", "reciprocal", "pow")
        )
        for above, below in ((">", "<"), (">=", "<=")) if x.sort is Sort.NUMBER else ():
            if inner.seems(call(above, term, 0)):
                ranges += [(call(above, x, 0),)]
                ranges += [(call(above, x, 0), call(below, x, 1))] * inner.seems(call(below, term, 1))
        whole = with_body(over, call("joint", weight, term))
        for op in (">=", "<="):
            uses = (
                ("jensen", whole, Binder("lambda", (x,), curve.body, guards=guards), slope, op)
                for guards in ranges + [()] * (() not in ranges)
            )
            yield from site.law("Jensen", *uses)


def of_means(site: Site, over: Term) -> Iterator[Fact]:
    """For a curved function of a mean, which may be one under any weights in sight."""
    inner = site.inside(over)
    for whole in (x for x in site.own if x.op in _CURVES and x.sort is Sort.NUMBER):
        for part in dict.fromkeys(surface(*whole.args)):
            is_largest = part in whole.args or whole.op == "mul"
            if not is_largest or parted(site, over, part)[0] is None:
                continue
            for weight in weights(site, over):
                with suppress(*FAILURES):
                    body = peeled(site, over, part, weight) or part
                    term = readable(
                        inner,
                        inner.normal.of(
                            call(
                                "mul",
                                body,
                                site.normal.term(with_body(over, weight)),
                                call("reciprocal", weight),
                            )
                        ),
                    )
                    yield from _jensen(site, over, weight, term, _curve(whole, part))


def of_terms(site: Site, over: Term) -> Iterator[Fact]:
    """For the mean of a curved function, times the weight that the other factors make."""
    inner = site.inside(over)
    for body in site.bodies(over, site.own):
        factors = [x for x in (body.args if body.op == "mul" else [body]) if site.moves(over, x)]
        for part in (
            x
            for x in dict.fromkeys(surface(*factors))
            if site.moves(over, x) and x.sort in (Sort.NUMBER, Sort.VECTOR)
        ):
            curved = [x for x in factors if not site.moves(over, _curve(x, part))]
            for chosen in dict.fromkeys([tuple(curved), *((x,) for x in curved)]):
                weight, curve = (
                    product([x for x in factors if x not in chosen]),
                    _curve(product(list(chosen)), part),
                )
                if chosen and weight.sort is Sort.NUMBER and inner.seems(call(">=", weight, 0)):
                    yield from _jensen(site, over, weight, part, curve)
                    if curve.body == call("log", *curve.variables) and weight != number(1):
                        with suppress(*FAILURES):
                            yield from _jensen(
                                site, over, weight, inner.normal.term(call("reciprocal", part)), curve
                            )


def holder(site: Site, over: Term) -> Iterator[Fact]:
    inner = site.inside(over)
    found = (body for body in site.bodies(over, site.terms) if body.sort in (Sort.NUMBER, Sort.VECTOR))
    bodies = list({inner.normal.term(body): body for body in reversed(list(found))}.values())[::-1][
        :_MOST_BODIES
    ]
    sizes = [number(1), *(x for x in bodies if x.sort is Sort.NUMBER and inner.seems(call(">=", x, 0)))]
    powers = [x.args[1] for x in site.own if x.op == "pow" and parted(site, over, x.args[0])[0] is not None]
    powers += [_HALF] * (bool(powers) and any(x.op == "sqrt" for x in site.own))
    ratios = [quotient(a, b) for a, b in permutations([*dict.fromkeys(powers), number(1)], 2)]
    shares = [
        _HALF,
        *(
            x
            for x in ratios
            if site.seems(call(">", x, 0), call("<=", x, 1)) and site.normal.of(x).number != 1
        ),
    ]
    for share in dict.fromkeys(map(site.normal.term, shares)):
        rest = next(
            (x for x in powers if site.seems(call("==", call("add", share, x), 1))), minus(number(1), share)
        )
        for u, v in (combinations_with_replacement if share == _HALF else permutations)(sizes, 2):
            for f in (f for f in bodies if u != v and f not in (u, v)):
                bound = call("mul", call("pow", u, share), call("pow", v, rest))
                if inner.seems(call("<=", call("norm", f), bound)):
                    name = "Cauchy-Schwarz" if share == _HALF else "Holder"
                    yield from site.law(
                        name, ("holder", with_body(over, call("joint", f, u, v)), share, rest)
                    )


def of_products(site: Site, over: Term) -> Iterator[Fact]:
    """The same for terms that the claim lacks: the squares of two factors, or the product of two roots."""
    inner, bodies = site.inside(over), site.bodies(over, site.own)
    roots = [x.args[0] for x in bodies if x.op == "sqnorm" or (x.op == "pow" and x.args[1] == number(2))]
    pairs = [pair for pair in combinations(roots, 2) if pair[0].sort is pair[1].sort]
    for body in bodies:
        factors = [x for x in body.args if site.moves(over, x)] if body.op in ("mul", "dot") else []
        pairs += [(factors[0], factors[1])] if len(factors) == 2 else []
        if [x.op for x in factors] == ["pow"] * 2 and inner.seems(
            call("==", call("add", *(x.args[1] for x in factors)), 1)
        ):
            (u, share), (v, rest) = (x.args for x in factors)
            x = Variable("x", tag="bound curve")
            yield from _jensen(site, over, v, quotient(u, v), Binder("lambda", (x,), call("pow", x, share)))
            yield from site.law(
                "Holder", ("holder", with_body(over, call("joint", call("mul", *factors), u, v)), share, rest)
            )
    pairs += [(x, number(1)) for x in bodies if x.op in ("abs", "norm") and over.op == "expectation"]
    for a, b in pairs:
        f = a if b == number(1) else call("dot" if a.sort is b.sort is Sort.VECTOR else "mul", a, b)
        sizes = (
            call("sqnorm", x) if x.sort is Sort.VECTOR else x.args[0] if x.op == "sqrt" else call("pow", x, 2)
            for x in (a, b)
        )
        for fact in site.law(
            "Cauchy-Schwarz", ("holder", with_body(over, call("joint", f, *sizes)), _HALF, _HALF)
        ):
            root = call("<=", with_body(over, f), call("sqrt", fact.relation.args[1]))
            yield from [fact, *[Fact(root, fact.because, since=(fact,))] * (f.sort is Sort.NUMBER)]


def tangents(site: Site) -> Iterator[Fact]:
    for x in site.own:
        if x.op == "log" and not x.args[1:] and has([x], *FUNCTIONALS):
            yield Fact(call("<=", x, minus(x.args[0], 1)), "log lies below its tangent")


def chords(site: Site) -> Iterator[Fact]:
    """A curved function of a bounded random term lies on one side of the chord between the bounds."""
    bounds = [upward(x).args for x in site.assumptions if x.op in RELATIONS[2:]]
    bounds += [(call("neg", b), *a.args) for a, b in bounds if a.op == "abs"] + [
        (*a.args, b) for a, b in bounds if a.op == "abs"
    ]
    for low, term, high in ((a, b, d) for a, b in bounds for c, d in bounds if b == c and sources(b)):
        yield Fact(
            call("<=", 0, call("mul", minus(term, low), minus(high, term))), "it lies between its bounds"
        )
        for whole in (
            x for x in site.own if x.op in _CURVES and term in surface(x) and x.sort is Sort.NUMBER
        ):
            curve = _curve(whole, term)
            if not any(map(sources, (curve, low, high))) and len(site.normal.of(whole).atoms()) < 4:
                at_low, at_high = (at(curve, curve.body, end) for end in (low, high))
                chord = quotient(
                    call(
                        "add", call("mul", minus(high, term), at_low), call("mul", minus(term, low), at_high)
                    ),
                    minus(high, low),
                )
                yield from (
                    Fact(call(op, whole, chord), "the chord between the bounds") for op in ("<=", ">=")
                )
