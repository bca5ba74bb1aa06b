"""A quadratic form in vectors as a sum of squares, by completing one square after another."""

from __future__ import annotations

from contextlib import suppress

import sympy as sp

from symbounds.prover.calculus.bridge import FAILURES, Bridge
from symbounds.prover.calculus.site import Site
from symbounds.prover.kernel.calculus.polynomials import Polynomial
from symbounds.statements.calculus import total
from symbounds.statements.terms import Term, call

_MOST_VECTORS = 10


def squares(site: Site, whole: Polynomial) -> list[tuple[Term, Term]]:
    """Multipliers that seem never to be negative, and vectors, whose squares hold all its inner products."""
    with suppress(*FAILURES):
        return _completed(site, whole)
    return []


def _completed(site: Site, whole: Polynomial) -> list[tuple[Term, Term]]:
    bridge, form = Bridge(), dict[tuple[Term, ...], sp.Expr]()
    for monomial, size in whole:
        dots = [pair for pair in monomial.powers if pair[0].op == "dot"]
        if [power for _, power in dots] == [1]:
            half = (
                bridge.there(monomial._replace(powers=monomial.powers - set(dots)).term())
                * sp.Rational(size)
                / 2
            )
            for pair in (dots[0][0].args, dots[0][0].args[::-1]):
                form[pair] = form.get(pair, 0) + half
    vectors, found = list(dict.fromkeys(u for u, _ in form)), []
    while form and len(vectors) <= _MOST_VECTORS:
        form = {pair: c for pair, x in form.items() if (c := sp.factor(x)) != 0}
        for u in sorted((u for u in vectors if (u, u) in form), key=lambda u: sp.count_ops(form[u, u])):
            ratios = {v: sp.factor(form[u, v] / form[u, u]) for v in vectors if (u, v) in form}
            scale, vector = (
                bridge.back(form[u, u]),
                total([call("mul", bridge.back(c), v) if c != 1 else v for v, c in ratios.items()]),
            )
            if not site.seems(call(">=", scale, 0)):
                return []
            if site.is_defined(vector):
                found.append((scale, vector))
                form |= {
                    (v, w): form.get((v, w), 0) - form[u, u] * a * b
                    for v, a in ratios.items()
                    for w, b in ratios.items()
                }
                break
        else:
            return [] if form else found
    return found
