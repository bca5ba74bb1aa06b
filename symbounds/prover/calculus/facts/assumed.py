"""The assumptions, at the indices, points and rates that the claim has."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, product

from symbounds.prover.calculus.facts.tails import rates
from symbounds.prover.calculus.facts.vectors import points
from symbounds.prover.calculus.site import Fact, Site
from symbounds.prover.kernel.base import Rejected
from symbounds.prover.kernel.calculus.dependence import indices_in
from symbounds.prover.kernel.calculus.setting import is_plain
from symbounds.statements.calculus import at, minus, with_body
from symbounds.statements.statement import indices_of
from symbounds.statements.terms import RELATIONS, Binder, Sort, Term, Variable, call, free_in, has, walk

_MOST_INSTANCES = 24


def facts(site: Site) -> Iterator[Fact]:
    for event in site.assumptions:
        if not is_plain(event) or has([event], "element", "apply"):
            yield from (
                Fact(x, "as assumed") for x in instances(site, event) if x.op in RELATIONS and x.op != "!="
            )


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
    if not found or not any(y.op in ("apply", "gradient", "exp", "e") for y, _ in walk(law)):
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
        body, variables = body.body, variables | set(body.variables)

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
    laws = [
        x for x in site.assumptions if isinstance(x, Binder) and x.body.op == "==" and len(x.variables) == 1
    ]
    sums: list[Binder] = [x for x in site.functionals if isinstance(x, Binder) and x.limits] if laws else []
    for over in (x for x in sums if x.op == "sum"):
        for law in laws:
            later, value = at(law, law.body, *over.variables).args
            if later.op == "element":
                potential = at(over, later, minus(over.variables[0], 1))
                yield from site.law(
                    "telescoping", ("telescope", with_body(over, minus(value, potential)), potential)
                )
