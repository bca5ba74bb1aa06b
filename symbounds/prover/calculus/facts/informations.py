"""What one information says of others in the claim, and the chain rule along a slice."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import combinations, product

from symbounds.prover.calculus.display import readable
from symbounds.prover.calculus.entropies import is_of_entropies
from symbounds.prover.calculus.shannon import certificate
from symbounds.prover.calculus.site import Fact, Site, surface
from symbounds.prover.kernel.base import Rejected
from symbounds.statements.calculus import INFORMATIONS, joint, minus, total, with_body
from symbounds.statements.terms import Binder, Term, Variable, call, has, rewritten

_MOST_FORMS = 6


def comparisons(site: Site) -> Iterator[Fact]:
    """Between sums of up to four of them. One that follows from a smaller one is left out."""
    forms: dict[Term, Term] = {}
    written = [x for x in site.terms if x.op in INFORMATIONS and x in site.written]
    for x in (
        [*written, *(x for x in site.own if x.op == "add" and has([x], *INFORMATIONS))] if written else ()
    ):
        with suppress(Rejected):
            if is_of_entropies(form := site.normal.of(x)):
                forms.setdefault(form.primitive()[1].term(), x if x in written else readable(site, form))
    found: list[set[tuple[Term, int]]] = []
    for chosen in (c for size in range(1, 5) for c in combinations(list(forms.values())[:_MOST_FORMS], size)):
        for ways in product((1, -1), repeat=len(chosen)):
            signed = set(zip(chosen, ways, strict=True))
            low, high = (total([x for x in chosen if (x, way) in signed]) for way in (-1, 1))
            is_weaker = any(known <= signed and all(way > 0 for _, way in signed - known) for known in found)
            if not is_weaker and _is_shannon(site, low, high):
                found.append(signed)
                yield Fact(call("<=", low, high))


def _is_shannon(site: Site, low: Term, high: Term) -> bool:
    gap = site.normal.of(minus(high, low))
    return bool(gap) and site.seems(call("<=", low, high)) and certificate(site, gap, False) is not None


def chain_rules(site: Site) -> Iterator[Fact]:
    for term in (x for x in surface(*site.sides) if x.op in INFORMATIONS):
        for side, group in enumerate(term.args[:-1]):
            if len(group.args) == 1 and group.args[0].op == "slice":
                sequence, first, last = group.args[0].args
                i = site.normal.setting.opened(
                    Binder("sum", (Variable("i"),), term), beside=site.terms
                ).variables[0]
                i, parts = replace(i, tag=f"bound {i.tag}"), list(term.args)
                parts[side] = joint(call("element", sequence, i))
                parts[-1] = joint(*parts[-1].args, call("slice", sequence, first, minus(i, 1)))
                yield Fact(
                    call("==", term, Binder("sum", (i,), term.with_parts(parts), (first, last))), "chain rule"
                )


def superadditive(site: Site, over: Term) -> Iterator[Fact]:
    """A sum of informations about single entries, beside the one about them all."""
    if not isinstance(over, Binder) or over.op != "sum" or not over.limits:
        return
    for body in (x for x in surface(*site.bodies(over, surface(*site.sides))) if x.op in INFORMATIONS):
        whole = rewritten(
            body,
            lambda x: (
                call("slice", x.args[0], *over.limits)
                if x.op == "element" and x.args[1:] == over.variables
                else None
            ),
        )
        for op in ("<=", ">=") if site.moves(over, body) and not site.moves(over, whole) else ():
            yield Fact(call(op, with_body(over, body), whole))
