"""The inequalities from which the others follow. Each gives a fact, and the premises that it needs.

An argument called `over` is an expectation, a sum, an integral or a series, whose body holds the terms that
the law is about.
"""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from symbounds.prover.kernel.calculus.information import DENSITIES
from symbounds.prover.kernel.calculus.normal import Normal
from symbounds.prover.kernel.calculus.setting import is_plain
from symbounds.prover.kernel.goals import Goal
from symbounds.prover.kernel.rules.basic import require
from symbounds.statements.calculus import at, everywhere, minus, sources, total, under_averages, with_body
from symbounds.statements.terms import (
    Binder,
    Sort,
    Term,
    Variable,
    call,
    free_in,
    has,
    number,
    quotient,
    substitute,
)

_STRICT = {">=": ">", ">": ">", "<=": "<", "<": "<"}


class Law(NamedTuple):
    """`converges` is a term that the premises show to be finite."""

    fact: Term
    premises: Sequence[Term | Goal] = ()
    converges: Term | None = None


def _require_linear(over: Term) -> list[Term]:
    """What makes it a positive functional."""
    require(
        over.op in ("expectation", "sum", "integral", "series"), "not an expectation, a sum or an integral"
    )
    require(all(x.sort is not Sort.EVENT for x in over.args[1:]), "an event is given")
    return [call("<=", *over.limits)] if isinstance(over, Binder) and over.op == "integral" else []


def _stays(over: Term, *terms: Term) -> bool:
    """Whether the terms are the same at every point of the functional."""
    if isinstance(over, Binder):
        return free_in(*terms).isdisjoint(over.variables)
    return not any(map(sources, terms))


def _times(weight: Term, term: Term) -> Term:
    return term if weight == number(1) else call("mul", weight, term)


def monotone(normal: Normal, over: Term, op: str) -> Law:
    require(op in (">=", "=="), "not a relation that an average keeps")
    return Law(call(op, over, 0), [*_require_linear(over), everywhere(over, call(op, over.parts[0], 0))])


def positive(normal: Normal, over: Term) -> Law:
    """A positive term, under weights that are not all 0."""
    weight, term = over.parts[0].args
    each = (everywhere(over, event) for event in (call(">=", weight, 0), call(">", term, 0)))
    fact = call(">", with_body(over, _times(weight, term)), 0)
    return Law(fact, [*_require_linear(over), *each, call(">", with_body(over, weight), 0)])


def one_term(normal: Normal, over: Binder) -> Law:
    require(over.op in ("sum", "series") and over.free.isdisjoint(over.variables), "not a sum")
    return Law(everywhere(over, call("<=", over.body, over)), [everywhere(over, call(">=", over.body, 0))])


def factorwise(normal: Normal, over: Binder, bound: Term) -> Law:
    require(over.op == "product", "not a product")
    each = (everywhere(over, call("<=", *pair)) for pair in ((number(0), over.body), (over.body, bound)))
    return Law(call("<=", over, with_body(over, bound)), list(each))


def telescope(normal: Normal, over: Binder, potential: Term) -> Law:
    """Each term is the rise of the potential from its index to the next."""
    (i,), (first, last) = over.variables, over.limits
    require(over.op == "sum" and not over.guards, "not a sum over a range")
    rise = minus(at(over, potential, call("add", i, 1)), potential)
    whole = minus(at(over, potential, call("add", last, 1)), at(over, potential, first))
    premises = [call("<=", first, call("add", last, 1)), everywhere(over, call("==", over.body, rise))]
    return Law(call("==", over, whole), premises)


def jensen(normal: Normal, over: Term, curve: Binder, slope: Term, op: str) -> Law:
    """The curve lies on one side of a line through each inner point of an interval, which its guards bound.

    If the mean is an end of the interval, the term is there wherever it has weight.
    """
    (weight, term), (x,) = over.parts[0].args, curve.variables
    require(op in (">=", "<=") and x.sort is term.sort and x not in under_averages(curve.body), "not a curve")
    ends = [guard.args[1] for guard in curve.guards]
    require(
        all(g.op in _STRICT and g.args[0] == x for g in curve.guards) and x not in free_in(*ends),
        "no interval",
    )
    require(_stays(over, curve, *ends) and not sources(x), "the curve moves")
    m = Variable("m", tag=f"bound beside {x.tag}", sort=x.sort)
    require(m not in free_in(curve, slope), "the name of the mean is taken")

    def of(part: Term, point: Term) -> Term:
        return substitute(part, {x: point})

    tangent = call("add", of(curve.body, m), call("dot", of(slope, m), minus(x, m)))
    inner = tuple(call(_STRICT[guard.op], m, guard.args[1]) for guard in curve.guards)
    written = with_body(over, weight)
    mass = (
        normal.term(written)
        if is_plain(normal.term(written)) and not has([normal.term(written)], Binder)
        else written
    )
    mean = with_body(over, _times(weight, term))
    curved = _times(mass, of(curve.body, mean if mass == number(1) else quotient(mean, mass)))
    fact = call(op, with_body(over, _times(weight, of(curve.body, term))), curved)
    each = (
        everywhere(over, event) for event in (call(">=", weight, 0), *(of(g, term) for g in curve.guards))
    )
    above = Binder("forall", (x, m), call(op, curve.body, tangent), guards=(*curve.guards, *inner))
    return Law(fact, [*_require_linear(over), *each, call(">", written, 0), above])


def holder(normal: Normal, over: Term, share: Term, rest: Term) -> Law:
    """From `|f| <= u^share v^rest`, with exponents that add up to 1. At 1/2, both sides are squared."""
    f, u, v = over.parts[0].args
    require(_stays(over, share, rest), "the exponent moves")

    def bound(f: Term, u: Term, v: Term) -> Term:
        if share == number(Fraction(1, 2)):
            return call("<=", call("sqnorm", f), call("mul", u, v))
        return call("<=", call("norm", f), call("mul", call("pow", u, share), call("pow", v, rest)))

    each = (everywhere(over, event) for event in (call(">=", u, 0), call(">=", v, 0), bound(f, u, v)))
    premises = [
        *_require_linear(over),
        call(">", share, 0),
        call(">=", rest, 0),
        call("==", call("add", share, rest), 1),
        *each,
    ]
    return Law(bound(*(with_body(over, x) for x in (f, u, v))), premises)


def triangle(normal: Normal, whole: Term) -> Law:
    """Of a sum that is written out, or of a functional."""
    if whole.op == "add":
        return Law(call("<=", call("norm", whole), total([call("norm", x) for x in whole.args])))
    return Law(
        call("<=", call("norm", whole), with_body(whole, call("norm", whole.parts[0]))),
        _require_linear(whole),
    )


def square(normal: Normal, vector: Term) -> Law:
    return Law(call(">=", call("sqnorm", vector), 0))


def schwarz(normal: Normal, u: Term, v: Term, is_squared: bool) -> Law:
    if is_squared:
        return Law(
            call("<=", call("pow", call("dot", u, v), 2), call("mul", call("sqnorm", u), call("sqnorm", v)))
        )
    return Law(call("<=", call("dot", u, v), call("mul", call("norm", u), call("norm", v))))


def information(normal: Normal, term: Term, is_zero: bool) -> Law:
    """An information is not negative, and is 0 between independent variables. So is a discrete entropy."""
    require(term.op in ("mutual", "entropy"), "not an information")
    require(term.op == "mutual" or DENSITIES not in normal.assumptions, "not discrete")
    a, b, given = term.args[0].args, term.args[-2].args, term.args[-1].args
    require(not is_zero or normal.dependence.independent(a, b, given), "not declared independent")
    return Law(call("==" if is_zero else ">=", term, 0))


def instance(normal: Normal, law: Binder, *values: Term) -> Law:
    require(law.op == "forall", "not about all values")
    body, guards = normal.setting.instance(law, values)
    return Law(body, [law, *guards])


def two_points(normal: Normal, declaration: Term, x: Term, y: Term, kind: str) -> Law:
    """What convex and smooth mean. Where a convex function has a corner, its gradient is any subgradient."""
    function, modulus = declaration.args
    require(x.sort is y.sort, "the points differ in sort")
    here, there = (call("gradient", function, point) for point in (x, y))
    gap = minus(
        call("apply", function, y), call("add", call("apply", function, x), call("dot", here, minus(y, x)))
    )
    bend = call("mul", number(Fraction(1, 2)), modulus, call("sqnorm", minus(y, x)))
    slopes, points = minus(here, there), minus(x, y)
    facts = {
        ("convex", "below"): call(">=", gap, bend),
        ("smooth", "below"): call(">=", gap, call("neg", bend)),
        ("smooth", "above"): call("<=", gap, bend),
        ("smooth", "gradients"): call("<=", call("norm", slopes), call("mul", modulus, call("norm", points))),
        ("smooth", "squares"): call(
            "<=", call("sqnorm", slopes), call("sqnorm", call("mul", modulus, points))
        ),
    }
    return Law(facts[declaration.op, kind], [declaration])
