"""The assumptions, at the indices, points and rates that the claim has."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, product

import sympy as sp

from symbounds.prover.calculus.bridge import FAILURES, Bridge
from symbounds.prover.calculus.facts.tails import rates
from symbounds.prover.calculus.facts.vectors import points
from symbounds.prover.calculus.site import Fact, Site, surface
from symbounds.prover.kernel.base import Rejected
from symbounds.prover.kernel.calculus.dependence import indices_in
from symbounds.prover.kernel.calculus.setting import is_plain
from symbounds.statements.calculus import OPERATIONS, at, minus, sources, with_body
from symbounds.statements.statement import indices_of
from symbounds.statements.terms import RELATIONS, Binder, Sort, Term, Variable, call, free_in, has, upward

_MOST_INSTANCES = 24


def facts(site: Site) -> Iterator[Fact]:
    for event in site.assumptions:
        for x in (
            instances(site, event) if not is_plain(event) or has([event], "element", "apply", Binder) else ()
        ):
            if x.op in RELATIONS and x.op != "!=":
                yield Fact(x, "as assumed")
                low, high = upward(x).args
                for inner in low.args if low.op == "abs" and x.op != "==" else ():
                    yield from (Fact(call("<=", y, high), "as assumed") for y in (inner, call("neg", inner)))


def instances(site: Site, event: Term) -> Iterator[Term]:
    if not isinstance(event, Binder):
        yield event
        return
    for values in islice(product(*(candidates(site, event, x) for x in event.variables)), _MOST_INSTANCES):
        with suppress(Rejected):
            body, guards = site.normal.setting.instance(event, values)
            is_met = (
                site.normal.setting.shows(g) if g.op in ("integer", "member") else site.seems(g)
                for g in guards
            )
            yield from instances(site, body) if all(is_met) else ()


def candidates(site: Site, law: Binder, x: Variable) -> list[Term]:
    if x in indices_of(law.body) or call("integer", x) in law.guards:
        found = [site.normal.term(i) for i in indices_in(*site.own)]
        earlier = [site.normal.term(minus(i, 1)) for i in found if site.normal.of(i).constant >= 1]
        return list(
            dict.fromkeys(
                [*found, *earlier, *(y for y in sorted(free_in(*site.own)) if y.tag.startswith("open"))]
            )
        )
    found = [*points(site), *(rates(site) if x.sort is Sort.NUMBER and has([law], "exp", "e") else ())]
    found += [
        y
        for y in sorted(free_in(*site.own))
        if y.kind == "value" and (y.name == x.name or y.tag.startswith("open"))
    ]
    found += (best := _stationary(site, law) if law.op == "forall" else [])
    if not best and not has([law], "apply", "gradient", *["exp", "e"] * bool(found)):
        found += [
            y
            for y in site.own
            if y.op in ("", "element") and y.free and getattr(y, "kind", "value") == "value"
        ]
    return [y for y in dict.fromkeys(found) if y.sort is x.sort]


def matched(law: Binder, event: Term) -> list[Term] | None:
    """Values of its variables at which it says just that, under any inner quantifiers."""
    found: dict[Term, Term] = {}
    body, variables = law.body, set(law.variables)
    while isinstance(body, Binder) and body.op == "forall":
        variables |= set(body.variables)
        body = body.body

    def fits(pattern: Term, term: Term) -> bool:
        if pattern in variables:
            return found.setdefault(pattern, term) == term
        if pattern.free.isdisjoint(variables):
            return pattern == term
        return (
            pattern.op == term.op
            and len(pattern.parts) == len(term.parts)
            and all(map(fits, pattern.parts, term.parts))
        )

    return (
        [found[x] for x in law.variables] if fits(body, event) and set(law.variables) <= set(found) else None
    )


def telescopes(site: Site) -> Iterator[Fact]:
    """A recurrence `w[t + 1] = w[t] + ...`, added up over the range of one of the claim's sums."""
    for law in site.assumptions:
        if isinstance(law, Binder) and law.body.op == "==" and len(law.variables) == 1:
            for over in site.functionals if law.body.args[0].op == "element" else ():
                if isinstance(over, Binder) and over.op == "sum" and over.limits:
                    (index,) = over.variables
                    later, value = at(law, law.body, index).args
                    potential = at(over, later, minus(index, 1))
                    yield from site.law(
                        "telescoping", ("telescope", with_body(over, minus(value, potential)), potential)
                    )


def provisos(site: Site) -> Iterator[Term]:
    """What the best value of a quantifier must meet, where that is so only in some models."""
    for law in site.assumptions:
        if isinstance(law, Binder) and len(law.variables) == 1 and len(law.guards) == 1:
            for guard in (at(law, *law.guards, x) for x in _stationary(site, law)):
                yield from [guard] * (guard.op in RELATIONS and not sources(guard) and not site.seems(guard))


def _stationary(site: Site, law: Binder) -> list[Term]:
    """Where an assumption about all real numbers says the most."""
    (x, *others), parts = law.variables, surface(law.body)
    is_hidden = any(
        x in y.free for y in parts if y.op in (*OPERATIONS, "apply", "element") or isinstance(y, Binder)
    )
    if others or is_hidden or x.sort is not Sort.NUMBER or law.body.op not in RELATIONS:
        return []
    with suppress(*FAILURES):
        bridge = Bridge(site)
        gap = bridge.there(minus(*law.body.args))
        return [
            bridge.back(root)
            for root in sp.solve(sp.diff(gap, bridge.name(x)), bridge.name(x), check=False)[:2]
        ]
    return []
