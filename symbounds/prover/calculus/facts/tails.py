"""Bounds on an indicator at each outcome, whose means are Markov's, Chebyshev's and Chernoff's."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

import sympy as sp

from symbounds.prover.calculus.bridge import FAILURES, Bridge
from symbounds.prover.calculus.site import Fact, Site, indicated, surface
from symbounds.prover.kernel.calculus.polynomials import Monomial, Polynomial
from symbounds.statements.calculus import indicator, minus, sources
from symbounds.statements.terms import RELATIONS, Term, call, has, quotient, upward, walk


def _tail(event: Term) -> tuple[Term, Term] | None:
    """A random term and a constant threshold that it passes."""
    if event.op not in RELATIONS[2:]:
        return None
    low, high = upward(event).args
    if not sources(low):
        return (high, low) if sources(high) else None
    return (call("neg", low), call("neg", high)) if not sources(high) else (minus(high, low), call("neg", 0))


def _tails(site: Site, event: Term) -> Iterator[tuple[Term, Term]]:
    """The threshold as it is written, and with each mean or each term but one moved across."""
    if tail := _tail(event):
        random, constant = (
            Polynomial(x for x in site.normal.of(minus(*tail)) if bool(sources(x[0].term())) == side)
            for side in (True, False)
        )
        tail = tail if site.normal.of(tail[1]) else (random.term(), (constant * -1).term())
        yield tail
        threshold = site.normal.of(tail[1])
        for kept in (Polynomial([pair]) for pair in threshold if len(threshold) > 1):
            yield minus(tail[0], (threshold - kept).term()), kept.term()


def _events(site: Site) -> list[Term]:
    parts = (x for x, bound in walk(*site.whole) if x.free.isdisjoint(bound))
    return list(dict.fromkeys(x.args[x.op == "cases"] for x in parts if x.op in ("probability", "cases")))


def _is_exponential(term: Term) -> bool:
    return term.op == "exp" or (term.op == "pow" and term.args[0].op == "e")


def rates(site: Site) -> list[Term]:
    """What multiplies a random term in an exponent, and the rates at which Chernoff's bound may be least."""
    found: list[Term] = []
    for x, bound in walk(*site.whole):
        if _is_exponential(x) and sources(x) and x.free.isdisjoint(bound):
            with suppress(*FAILURES):
                by_term: dict[object, Polynomial] = {}
                for monomial, scale in (
                    pair for pair in site.normal.of(x.args[-1]) if sources(pair[0].term())
                ):
                    own = monomial.powers - _constants(monomial).powers
                    by_term[own] = (
                        by_term.get(own, Polynomial()) + Polynomial.of(_constants(monomial)) * scale
                    )
                found += [rate.term() for rate in by_term.values()]
    for _, threshold in (tail for event in _events(site) for tail in _tails(site, event)):
        with suppress(*FAILURES):
            found += _best_rates(site, threshold)
    return list(dict.fromkeys(site.normal.term(y) for x in found for y in (x, call("neg", x))))


def _best_rates(site: Site, threshold: Term) -> Iterator[Term]:
    """A bound `exp(-u)`, with `u` quadratic in the threshold `t`, comes from the rate `2u/t`."""
    for x in dict.fromkeys(surface(*site.whole)):
        if not sources(x) and not has([x], "expectation", "probability") and x.free:
            bridge = Bridge(site)
            logs = [y for y, _ in walk(threshold) if y.op == "log"]
            for u in [call("neg", x.args[-1])] if _is_exponential(x) else logs:
                yield bridge.back(sp.factor(2 * bridge.there(u) / bridge.there(threshold)))


def _rates_for(site: Site, x: Term) -> list[Term]:
    """Each rate, less the constant that the term already has."""
    own = [Polynomial.of(_constants(m)) * abs(scale) for m, scale in site.normal.of(x) if sources(m.term())][
        :1
    ]
    less = (site.normal.term(quotient(rate, factor.term())) for rate in rates(site) for factor in own)
    return list(dict.fromkeys([*rates(site), *less]))


def _constants(monomial: Monomial) -> Monomial:
    return Monomial(frozenset(pair for pair in monomial.powers if not sources(pair[0])))


def facts(site: Site) -> Iterator[Fact]:
    written = filter(None, map(indicated, site.own))
    for event in dict.fromkeys(written):
        for x, threshold in _tails(site, event):
            bounds = {
                "Markov": quotient(x, threshold),
                "Chebyshev": quotient(call("pow", x, 2), call("pow", threshold, 2)),
            }
            yield from (Fact(call("<=", indicator(event), bound), name) for name, bound in bounds.items())
            for rate in (rate for rate in _rates_for(site, x) if site.seems(call(">=", rate, 0))):
                yield Fact(
                    call("<=", indicator(event), call("exp", call("mul", rate, minus(x, threshold)))),
                    "Chernoff",
                )
            if x.op == "abs":
                sides = (
                    indicator(call(">=" if "=" in event.op else ">", y, threshold))
                    for y in (*x.args, call("neg", *x.args))
                )
                yield Fact(call("<=", indicator(event), call("add", *sides)), "union bound")
        if event.op == "or":
            yield Fact(call("<=", indicator(event), call("add", *map(indicator, event.args))), "union bound")
