"""A term as one expectation, sum or integral: the reverse of linearity."""

from __future__ import annotations

from contextlib import suppress

from symbounds.prover.calculus.site import FUNCTIONALS, Site
from symbounds.prover.kernel.base import Rejected
from symbounds.statements.calculus import total, with_body
from symbounds.statements.terms import Binder, Sort, Term, call, has, joined, number

_MOST_WEIGHTS = 4


def parted(site: Site, over: Term, term: Term) -> tuple[Term | None, Term | None]:
    """`(f, c)`, where the term is the functional of `f`, plus `c`."""
    if (body := site.body(over, term)) is not None:
        return body, None
    if isinstance(term, Binder) and term.op == "sum" and over.op == "expectation":
        body, rest = parted(site, over, term.body)
        return body and with_body(term, body), term if body is None else rest and with_body(term, rest)
    parts = [parted(site, over, x) for x in term.args] if term.op in ("add", "neg", "mul", "dot") else []
    if all(body is None for body, _ in parts):
        return None, term
    if term.op == "add":
        bodies, rests = ([x for x in side if x is not None] for side in zip(*parts, strict=True))
        return total(bodies), total(rests) if rests else None
    at = next(at for at, (body, _) in enumerate(parts) if body is not None)
    body, rest = (x and term.with_parts([*term.args[:at], x, *term.args[at + 1 :]]) for x in parts[at])
    return body, rest


def peeled(site: Site, over: Term, term: Term, weight: Term | None) -> Term | None:
    """What the term is the functional of. A constant is spread by the weight, or with none, left out."""
    body, rest = parted(site, over, term)
    if body is None or rest is None or weight is None:
        return body
    share = site.normal.term(call("reciprocal", with_body(over, weight)))
    return call("add", body, joined("mul", [x for x in (rest, weight, share) if x != number(1)] or [rest]))


def weights(site: Site, over: Term) -> list[Term]:
    """1, and the terms whose own sum or mean is in sight, if they seem never to be negative."""
    inner, found = site.inside(over), list[Term]([number(1)])
    for body in site.bodies(over, site.terms):
        with suppress(Rejected):
            is_plain = body.sort is Sort.NUMBER and site.moves(over, body) and len(inner.normal.of(body)) == 1
            if is_plain and inner.seems(call(">=", body, 0)):
                found.append(body)
    return sorted(dict.fromkeys(found), key=lambda x: not has_known_mass(site, over, x))[:_MOST_WEIGHTS]


def has_known_mass(site: Site, over: Term, weight: Term) -> bool:
    return not has([site.normal.term(with_body(over, weight))], *FUNCTIONALS)
