"""All the facts for a claim, with those that hold term by term under an expectation or a sum."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import suppress

from symbounds.prover.calculus.entropies import ENTROPIES
from symbounds.prover.calculus.facts import analysis, assumed, informations, means, tails, vectors
from symbounds.prover.calculus.rewriting import multipliers
from symbounds.prover.calculus.site import Fact, Site, as_functional, indicated
from symbounds.prover.kernel.base import Rejected
from symbounds.prover.kernel.calculus.rules import gap_of
from symbounds.statements.calculus import EXTREMES, everywhere, range_of, with_body
from symbounds.statements.terms import Binder, Sort, Term, call, has, number


def _safely(site: Site, *sources: Iterable[Fact]) -> Iterator[Fact]:
    """Those that seem defined and true, each once."""
    seen: set[Term] = set()
    for source in sources:
        with suppress(Rejected):
            for fact in source:
                with suppress(Rejected):
                    relation = fact.relation
                    gap = site.normal.of(gap_of(relation))
                    form = call(relation.op.replace("<", ">"), gap.term(), 0)
                    is_new = gap.number is None and form not in seen
                    if is_new and site.seems(relation) and site.is_defined(gap_of(relation)):
                        seen.add(form)
                        yield fact


def signs(site: Site) -> Iterator[Fact]:
    """Of the terms in the claim that the rules for numbers cannot look into."""

    def guesses(term: Term) -> Iterator[Fact]:
        yield from (Fact(call(op, term, 0), "its sign") for op in (">", ">=", "<="))
        yield from [Fact(call("<=", term, 1), "its range")] * (term.op in ("probability", "expectation"))

    terms = [x for x in site.own if x.sort is Sort.NUMBER and as_functional(x) and not has([x], *ENTROPIES)]
    return _safely(site, *map(guesses, terms), vectors.squares(site))


def gathered(site: Site, claim: Term | None, depth: int = 2) -> list[Fact]:
    sources = [assumed.facts(site), vectors.norms(site), vectors.functions(site), tails.facts(site)]
    sources += [informations.comparisons(site), analysis.extremes(site), means.tangents(site)]
    sources += [means.chords(site) if claim is None else analysis.integral_tests(site)]
    sources += [
        analysis.bounds(site, x, claim)
        for x in site.own
        if claim and isinstance(x, Binder) and x.op in EXTREMES
    ]
    sources += [
        _of_product(site, x) for x in site.own if isinstance(x, Binder) and x.op == "product" and depth
    ]
    for over in site.functionals:
        sources += [means.of_terms(site, over), means.of_means(site, over), means.holder(site, over)]
        sources += [means.of_products(site, over), informations.superadditive(site, over)]
        sources += [_lifted(site, over, depth)] * (depth > 0)
    return list(_safely(site, *sources))


def _lifted(site: Site, over: Term, depth: int) -> Iterator[Fact]:
    inner = site.inside(over)
    bodies = [inner.normal.of(body) for body in site.bodies(over, site.own)]
    for fact in gathered(inner, None, depth - 1):
        said = inner.normal.of(gap_of(fact.relation))
        found = (
            m.primitive()[1] * way for body in bodies for m in multipliers(body, said) for way in (1, -1)
        )
        for scale in dict.fromkeys(m.term() for m in found):
            if inner.seems(call(">=", scale, 0)):
                sides = (
                    _taken(over, x if scale == number(1) else call("mul", scale, x))
                    for x in fact.relation.args
                )
                op = fact.relation.op if "=" in fact.relation.op else fact.relation.op + "="
                yield Fact(call(op, *sides), fact.because, inner=(over, scale, fact))


def _taken(over: Term, body: Term) -> Term:
    """The mean of an indicator is written as a probability."""
    if over.op == "expectation" and body.op == "add" and all(x.op == "cases" for x in body.args):
        return call("add", *(_taken(over, x) for x in body.args))
    event = indicated(body) if over.op == "expectation" else None
    return call("probability", event, *over.args[1:]) if event else with_body(over, body)


def _within(site: Site, term: Binder) -> tuple[Binder, Site]:
    over = site.normal.setting.opened(term, beside=site.terms)
    return over, Site((*site.assumptions, *range_of(over)), site.cloud, [over.body], outer=site)


def _of_product(site: Site, term: Binder) -> Iterator[Fact]:
    over, inner = _within(site, term)
    body = inner.normal.of(over.body)
    for fact in gathered(inner, None, 1):
        said = inner.normal.of(gap_of(fact.relation))
        for bound in (body - inner.normal.product([m, said]) for m in multipliers(body, said)):
            yield from site.law(f"{fact.because}, factor by factor", ("factorwise", over, bound.term()))


def for_all_terms(site: Site) -> Iterator[Fact]:
    """What the rules for numbers can use under a sum or a product, or of one term beside it."""
    for term in (x for x in site.own if isinstance(x, Binder) and x.op in ("sum", "product") and x.limits):
        over, inner = _within(site, term)
        if (
            term.op == "sum"
            and any(x.op in EXTREMES for x in site.own)
            and inner.seems(call(">=", over.body, 0))
        ):
            yield from site.law("one term is at most the sum", ("one_term", term))
        for fact in (*signs(inner), *_safely(inner, assumed.facts(inner))):
            yield Fact(everywhere(over, fact.relation), fact.because)
