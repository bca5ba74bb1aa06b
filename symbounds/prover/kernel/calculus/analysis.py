"""The laws of limits, integrals, series and suprema. The search names each value, and these check it."""

from __future__ import annotations

from dataclasses import replace

from sympy import Expr, S, Symbol

from symbounds.prover.kernel.base import EQ, GT, Fact
from symbounds.prover.kernel.calculus.laws import Law
from symbounds.prover.kernel.calculus.normal import Normal
from symbounds.prover.kernel.calculus.setting import is_plain
from symbounds.prover.kernel.derivative import derivative
from symbounds.prover.kernel.facts import assume, conditions
from symbounds.prover.kernel.goals import Context, Goal
from symbounds.prover.kernel.limits import limit
from symbounds.prover.kernel.normal import normal as simplified
from symbounds.prover.kernel.rules.basic import require
from symbounds.prover.kernel.terms import sub
from symbounds.prover.kernel.translate import Translator
from symbounds.statements.calculus import (
    EXTREMES,
    INFINITY,
    at,
    everywhere,
    is_infinite,
    minus,
    range_of,
    somewhere,
    with_body,
)
from symbounds.statements.domain import needs
from symbounds.statements.terms import Binder, Call, Term, Variable, call, free_in, has


def towards(x: Variable, body: Term, end: Term, side: int) -> Binder:
    """The limit from above if `side` is 1."""
    guards = () if is_infinite(end) else (call(">" if side > 0 else "<", x, end),)
    return Binder("limit", (x,), body, (end,), guards)


def _near(normal: Normal, binder: Binder, *more: Term) -> tuple[Symbol, Translator, Context]:
    require(all(map(is_plain, (*binder.parts, *more))), "it is not about plain numbers")
    context = normal.setting.context(*binder.parts, *more)
    translator = Translator(context.whole, to_prove=True)
    return translator.term(binder.variables[0]), translator, context


def _end(translator: Translator, end: Term) -> Expr:
    return (
        (S.Infinity if end == INFINITY else S.NegativeInfinity) if is_infinite(end) else translator.term(end)
    )


def _by_logarithms(term: Term) -> Term:
    """The same where the base of each power with a varying exponent is positive, and else undefined."""
    term = term.with_parts([_by_logarithms(x) for x in term.parts]) if isinstance(term, Call) else term
    is_varying = term.op == "pow" and term.args[0].op != "e" and all(x.free for x in term.args)
    return call("exp", call("mul", term.args[1], call("log", term.args[0]))) if is_varying else term


def limits(normal: Normal, term: Binder, reach: Term) -> list[tuple[list[Goal], Expr]]:
    """For each side, what makes the body defined within `reach` of the point, and its limit.

    Towards an infinite point, that is beyond `reach`.
    """
    require(term.op == "limit", "not a limit")
    opened = normal.setting.opened(term, beside=[reach])
    (x, translator, context), (point,) = _near(normal, opened, reach), term.limits
    sides = [-1 if point == INFINITY else 1] if is_infinite(point) else [1, -1]
    if term.guards:
        require(
            [g.args for g in term.guards] == [(*term.variables, point)] and not is_infinite(point),
            "not a side",
        )
        sides = [{">": 1, "<": -1}[term.guards[0].op]]
    end, width, body = (
        _end(translator, point),
        translator.term(reach),
        translator.term(_by_logarithms(opened.body)),
    )
    found = []
    for side in sides:
        near = [-side * x - width] if is_infinite(point) else [side * (x - end), width - side * (x - end)]
        inside = assume(context, *(Fact(gap, GT) for gap in near))
        found.append((conditions(body, inside), limit(simplified(body, inside), x, end, side, context)))
    return found


def tends(normal: Normal, term: Binder, value: Term, reach: Term) -> Law:
    _, translator, context = _near(normal, term, value, reach)
    premises: list[Term | Goal] = [call(">", reach, 0), *needs(term.limits[0]), *needs(value)]
    for defined, found in limits(normal, term, reach):
        is_finite = not (found.is_infinite or is_infinite(value))
        require(is_finite or found == _end(translator, value), "another limit")
        premises += (
            [*defined, Goal(context, sub(found, translator.term(value)), EQ)] if is_finite else defined
        )
    return Law(call("==", term, value), premises, term)


def antiderivative(normal: Normal, term: Binder, primitive: Term, low: Term | None, high: Term | None) -> Law:
    """`low` and `high` are its limits at the ends. Without them it must be smooth at the ends too."""
    require(term.op == "integral" and not term.guards, "not an integral")
    both = normal.setting.opened(replace(term, body=call("add", term.body, primitive)))
    (x, translator, context), (a, b) = _near(normal, both), term.limits
    (variable,), (body, primitive) = both.variables, both.body.args
    premises: list[Term | Goal] = [*needs(a), *needs(b)]
    if low is None or high is None:
        require(not is_infinite(a) and not is_infinite(b), "an end is infinite")
        is_forward = normal.setting.at_most(a, b)
        between = (
            [call("<=", a, variable), call("<=", variable, b)]
            if is_forward
            else [call(">=", call("mul", minus(variable, a), minus(b, variable)), 0)]
        )
        low, high = (at(both, primitive, end) for end in (a, b))
    else:
        require(not has([low, high], "oo"), "it diverges")
        between = list(range_of(both))
        premises += [call("<", a, b), call("==", towards(variable, primitive, a, 1), low)]
        premises += [call("==", towards(variable, primitive, b, -1), high)]
    inside = assume(context, *map(translator.fact, between))
    integrand, raw = translator.term(body), translator.term(primitive)
    smooth = simplified(raw, inside)
    premises += [*conditions(integrand, inside), *conditions(raw, inside), *conditions(smooth, inside, x)]
    premises.append(Goal(inside, sub(derivative(smooth, x), integrand), EQ))
    return Law(call("==", term, minus(high, low)), premises, term)


def in_pieces(normal: Normal, term: Binder, cut: Term, low: Term, high: Term) -> Law:
    require(term.op == "integral" and not has([cut, low, high], "oo"), "not an integral and finite values")
    a, b = term.limits
    halves = (
        call("==", replace(term, limits=ends), value) for ends, value in (((a, cut), low), ((cut, b), high))
    )
    return Law(call("==", term, call("add", low, high)), list(halves), term)


def _partial_sums(normal: Normal, term: Binder, *beside: Term) -> tuple[Variable, Term, tuple[Term, ...]]:
    require(term.op == "series", "not a series")
    (n,), first = normal.setting.opened(term, "bound last", beside).variables, term.limits[0]
    return n, replace(term, op="sum", limits=(first, n)), (call("integer", n), call("<=", first, n))


def summed(normal: Normal, term: Binder, partial: Term, value: Term) -> Law:
    """`partial` is the sum up to the series' own index."""
    n, head, guards = _partial_sums(normal, term, partial, value)
    require(not is_infinite(value), "it diverges")
    closed = at(term, partial, n)
    premises = [Binder("forall", (n,), call("==", head, closed), guards=guards)]
    return Law(
        call("==", term, value), [*premises, call("==", towards(n, closed, INFINITY, -1), value)], term
    )


def bounded_sums(normal: Normal, term: Binder, bound: Term) -> Law:
    n, head, guards = _partial_sums(normal, term, bound)
    below = Binder("forall", (n,), call("<=", head, bound), guards=guards)
    return Law(
        call("<=", term, bound),
        [everywhere(term, call(">=", term.body, 0)), below, call("<", bound, INFINITY)],
        term,
    )


def dominated(normal: Normal, term: Binder, majorant: Term) -> Law:
    require(term.op in ("integral", "series") and not term.guards, "not an integral or a series")
    larger = with_body(term, majorant)
    premises = [everywhere(term, call("<=", call("abs", term.body), majorant)), call("<", larger, INFINITY)]
    forward = [call("<=", *term.limits)] * (term.op == "integral")
    return Law(call("<=", term, larger), [*forward, *premises], term)


def _within(term: Binder, a: Term, b: Term) -> Term:
    return call("<=" if EXTREMES[term.op] > 0 else ">=", a, b)


def least_bound(normal: Normal, term: Binder, bound: Term) -> Law:
    """A maximum must also be reached, which only `reached` shows of one that is spelled out."""
    require(bound.free.isdisjoint(term.variables) and not is_infinite(bound), "not a bound")
    premises = [everywhere(term, _within(term, term.body, bound))]
    if term.op in ("sup", "inf") and call("finite", term) in needs(term):
        return Law(_within(term, term, bound), [*premises, somewhere(term)], term)
    return Law(_within(term, term, bound), premises)


def value_of(normal: Normal, term: Binder, *values: Term) -> Law:
    require(not has(values, *EXTREMES), "a point may not be made of a supremum")
    body, guards = normal.setting.instance(term, values)
    return Law(_within(term, body, term), guards)


def reached(normal: Normal, term: Binder, *values: Term) -> Law:
    body, guards = normal.setting.instance(term, values)
    require(body.free.isdisjoint(term.variables), "the point moves")
    return Law(call("==", term, body), [*guards, everywhere(term, _within(term, term.body, body))], term)


def approached(normal: Normal, term: Binder, path: Term, value: Term) -> Law:
    """The path stays in the range, as the supremum's own variable grows from 1."""
    require(term.op in ("sup", "inf") and value.free.isdisjoint(term.variables), "not a supremum and a value")
    (x,), (body, guards) = term.variables, normal.setting.instance(term, [path])
    steps = (call("integer", x), call(">=", x, 1))
    premises = [Binder("forall", (x,), guard, guards=steps) for guard in guards]
    bounds = [] if is_infinite(value) else [everywhere(term, _within(term, term.body, value))]
    require(not is_infinite(value) or (value == INFINITY) == (term.op == "sup"), "it runs the other way")
    defined = [everywhere(term, need) for need in needs(term.body)]
    return Law(
        call("==", term, value),
        [*premises, *bounds, *defined, call("==", towards(x, body, INFINITY, -1), value)],
        term,
    )


def nearly_reached(normal: Normal, term: Binder, point: Term, value: Term, slope: Term) -> Law:
    """At any distance above the point, the body is within `slope` times that distance of the value."""
    require(
        term.op in ("sup", "inf") and free_in(point, value, slope).isdisjoint(term.variables), "they move"
    )
    (x,), (body, guards) = (
        term.variables,
        normal.setting.instance(term, [call("add", point, *term.variables)]),
    )
    near = _within(term, call("add", value, call("mul", -EXTREMES[term.op], slope, x)), body)
    close = (Binder("forall", (x,), event, guards=(call(">", x, 0),)) for event in (*guards, near))
    return Law(call("==", term, value), [*close, everywhere(term, _within(term, term.body, value))], term)
