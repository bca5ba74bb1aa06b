"""A normal form as a person would write it: with informations, squared norms and probabilities."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction

from symbounds.prover.calculus.entropies import ENTROPIES, Units, by_factor, is_entropy, regrouped
from symbounds.prover.calculus.site import Site, indicated
from symbounds.prover.kernel.calculus.polynomials import Polynomial
from symbounds.statements.calculus import sources, with_body
from symbounds.statements.terms import Term, call, has

CURVES = ("sqrt", "log", "exp", "pow", "add", "abs", "max", "min")


def readable(site: Site, whole: Polynomial) -> Term:
    """It has the same normal form."""
    for is_wanted, gathered in (
        (is_entropy, _informations),
        (_is_sum_of_entropies, _one_sum),
        (_is_dot, _square),
    ):
        groups, rest = by_factor(whole, is_wanted)
        whole = Polynomial.sum(
            [rest, *(Polynomial.of(factor) * gathered(site, part) for factor, part in groups.items())]
        )
    powers = (
        (m._replace(powers=frozenset((_atom(site, x), k) for x, k in m.powers)), scale) for m, scale in whole
    )
    return Polynomial(powers).term()


def _is_dot(atom: Term) -> bool:
    return atom.op == "dot"


def _is_sum_of_entropies(atom: Term) -> bool:
    return atom.op == "sum" and is_entropy(atom.parts[0])


def _informations(site: Site, entropies: Polynomial) -> Polynomial:
    units = Units(site, (atom.args[0].args for atom in entropies.atoms()))
    return Polynomial.sum(
        Polynomial.of(units.term(u, v)) * scale for scale, u, v in regrouped(units.form(entropies))
    )


def _one_sum(site: Site, sums: Polynomial) -> Polynomial:
    outer = Site(site.assumptions, site.cloud, sums.atoms())
    if len(outer.functionals) != 1:
        return sums
    over, inner = outer.functionals[0], outer.inside(outer.functionals[0])
    body = Polynomial.sum(
        inner.normal.of(outer.body(over, m.term()) or m.term()) * scale for m, scale in sums
    )
    return Polynomial.of(with_body(over, readable(inner, body)))


def _square(site: Site, dots: Polynomial) -> Polynomial:
    """One square, or one inner product with a sum, if that is all they are."""

    def options() -> Iterator[tuple[Term, Fraction]]:
        for u in dict.fromkeys(x for atom in dots.atoms() for x in atom.args):
            beside = [(m.term().args, scale) for m, scale in dots if u in m.term().args]
            row = Polynomial.sum(Polynomial.of(b if a == u else a) * scale for (a, b), scale in beside)
            own = sum((scale for (a, b), scale in beside if a == b), Fraction(0))
            yield from (
                [(call("sqnorm", ((row + Polynomial.of(u) * own) * (1 / (2 * own))).term()), own)]
                if own
                else []
            )
            yield call("dot", u, row.primitive()[1].term()), row.primitive()[0]

    plain = len(dots) > 1 and not any(x.op == "mul" for atom in dots.atoms() for x in atom.args)
    found = (
        (Polynomial.of(x) * scale for x, scale in options() if not site.normal.of(x) * scale - dots)
        if plain
        else iter(())
    )
    return next(found, dots)


def _atom(site: Site, atom: Term) -> Term:
    if atom.op == "add":
        return readable(site, site.normal.of(atom))
    if atom.op in CURVES and has([atom], *ENTROPIES, "dot"):
        return atom.with_parts(
            [readable(site, site.normal.of(x)) if has([x], "entropy", "dot") else x for x in atom.args]
        )
    if atom.op == "dot" and atom.args[0] == atom.args[1]:
        return call("sqnorm", atom.args[0])
    if atom.op == "expectation" and (event := indicated(atom.args[0])):
        return call("probability", _event(site, event), *atom.args[1:])
    return (
        with_body(atom, _atom(site, atom.parts[0]))
        if atom.op in ("expectation", "sum") and atom.parts[0].op in ("dot", "expectation")
        else atom
    )


def _event(site: Site, event: Term) -> Term:
    if event.op not in (">", ">=") or any(x.tag.startswith("bound") for x in event.free):
        return event
    gap = site.normal.of(event.args[0])
    random = Polynomial(pair for pair in gap if sources(pair[0].term()))
    return call(event.op, random.term(), (random - gap).term())
