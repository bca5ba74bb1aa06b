"""The ways to finish a chain: the normal form, Shannon's inequalities, squares, numbers, or term by term."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice, product, takewhile

import sympy as sp

from symbounds.prover.calculus import shannon
from symbounds.prover.calculus.bridge import FAILURES, Bridge
from symbounds.prover.calculus.building import Builder, Found, Line, Solver, claiming
from symbounds.prover.calculus.display import readable
from symbounds.prover.calculus.entropies import by_factor
from symbounds.prover.calculus.facts.assumed import telescopes
from symbounds.prover.calculus.facts.gathering import for_all_terms, signs
from symbounds.prover.calculus.facts.informations import chain_rules
from symbounds.prover.calculus.peeling import has_known_mass, parted, peeled, weights
from symbounds.prover.calculus.rewriting import Link, links, replaced
from symbounds.prover.calculus.site import FUNCTIONALS, Fact, Site, surface
from symbounds.prover.calculus.squares import squares
from symbounds.prover.kernel.base import Rejected
from symbounds.prover.kernel.calculus.numbers import in_numbers
from symbounds.prover.kernel.calculus.polynomials import ONE, Polynomial
from symbounds.prover.kernel.calculus.rules import gap_of
from symbounds.prover.kernel.calculus.setting import asserted, is_finite, is_plain
from symbounds.prover.kernel.problem import goals_of
from symbounds.statements.calculus import (
    AVERAGES,
    EXTREMES,
    INFORMATIONS,
    given_in,
    is_infinite,
    minus,
    sources,
    total,
    with_body,
)
from symbounds.statements.statement import Statement
from symbounds.statements.terms import ARRAYS, RELATIONS, Binder, Term, call, has, number, quotient, walk

_MOST_FACTS = 30
_MONOTONE = {"sqrt": "the root", "log": "log", "exp": "exp", "pow": "the power"}


class Prover(Builder):
    """What these need of the search."""

    @abstractmethod
    def site(self, statement: Statement) -> Site: ...

    @abstractmethod
    def facts(self, statement: Statement) -> list[Fact]: ...

    @abstractmethod
    def linked(self, statement: Statement, fact: Fact, link: Link, rest: Solver) -> Found | None: ...


def closed(search: Prover, statement: Statement, depth: int) -> Found | None:
    """The claim is known to be defined."""
    claim = statement.claim[0]
    if found := search.step(statement, "cancelled"):
        return found.saying(Line(claim, _identity(statement)))
    for fact in telescopes(search.site(statement)):
        if found := search.given(statement, [fact], search.plainly):
            return found.saying(Line(claim, fact.because))
    if any(x.sort in ARRAYS for x in claim.args):
        return None
    if any(map(is_infinite, claim.args)):
        return (found := search.plainly(statement)) and found.saying(Line(claim, "it is finite"))
    for way in (
        _by_shannon,
        _by_squares,
        _by_numbers,
        _term_by_term,
        _by_chain_rule,
        _by_inside,
        *[_by_facts] * (not depth),
    ):
        with suppress(Rejected):
            if found := way(search, statement, depth):
                return found
    return None


def _identity(statement: Statement) -> str:
    """What the normal form knows of such terms."""
    parts = [x for x, _ in walk(*statement.claim)]
    averages, said = (
        [x for x in parts if x.op in AVERAGES],
        [x for x in statement.assumptions if not is_plain(x)],
    )
    reasons = {
        "chain rule": has(parts, *INFORMATIONS),
        "linearity": bool(averages) or has(parts, "sum", "integral", "series"),
        "tower rule": any(map(given_in, averages)),
        "independence": any(len(sources(call("joint", *x.args))) > 1 or has([x], Binder) for x in averages)
        and has(said, "independent", "markov"),
        "identical laws": has(said, "alike"),
        "expanding": has(parts, "dot", "sqnorm", "norm", "transpose", "trace"),
        "the assumed equations": any(asserted(x).op == "==" for x in said),
    }
    return ", ".join(name for name, applies in reasons.items() if applies) or "by algebra"


def _by_shannon(search: Prover, statement: Statement, depth: int) -> Found | None:
    site, claim = search.site(statement), statement.claim[0]
    groups, rest = by_factor(site.normal.of(minus(*claim.args[::-1])))
    if (
        not groups
        or claim.op == "!="
        or (rest and not site.seems(call(claim.op.replace("<", ">"), rest.term(), 0)))
    ):
        return None
    steps: list[list[tuple[Polynomial, Fact]]] = []
    start = by_factor(site.normal.of(claim.args[0]))[0]
    for factor, entropies in groups.items():
        way = 1 if site.seems(call(">=", factor.term(), 0)) else -1
        found = shannon.certificate(site, entropies * way, search.effort > 0, claim.op == "==")
        if found is None:
            return None
        ordered = shannon.in_order(site, start.get(factor, Polynomial()) * way, found)
        steps += [[(Polynomial.of(factor) * (scale * way), fact) for scale, fact in link] for link in ordered]
    return _chain(search, statement, steps)


def _chain(
    search: Prover, statement: Statement, steps: Sequence[Sequence[tuple[Polynomial, Fact]]]
) -> Found | None:
    """Each step is some multiples of facts, which are added to the left side."""
    site, (low, high) = search.site(statement), statement.claim[0].args
    if not steps:
        return (found := search.plainly(statement)) and found.saying(Line(statement.claim[0], "by algebra"))
    parts, later = steps[0], steps[1:]
    gaps = (site.normal.product([scale, site.normal.of(gap_of(fact.relation))]) for scale, fact in parts)
    middle = site.normal.of(low) + Polynomial.sum(gaps)
    shown, (scale, fact) = readable(site, middle) if middle - site.normal.of(high) else high, parts[0]
    if parts[1:]:
        because = ", ".join(dict.fromkeys(x.because.partition(", as")[0] for _, x in parts))
        op, way = ("==", -1) if statement.claim[0].op == "==" else ("<=", 1)
        multiples = tuple(((m * way).term(), x) for m, x in parts)
        scale, fact = ONE, Fact(call(op, low, shown), because, parts=multiples)
    return search.linked(statement, fact, Link(0, shown, scale.term()), lambda x: _chain(search, x, later))


def _by_squares(search: Prover, statement: Statement, depth: int) -> Found | None:
    site, claim = search.site(statement), statement.claim[0]
    parts = squares(site, site.normal.of(gap_of(claim))) if claim.op in ("<", "<=") else []
    facts = [(scale, fact) for scale, vector in parts for fact in site.law("", ("square", vector))]
    found = parts and search.combined(statement, facts, lambda x: _rest(search, x))
    if not found:
        return None
    whole = total([call("mul", scale, call("sqnorm", vector)) for scale, vector in parts])
    return found.saying(Line(claim, "completing the squares: the sides differ by at least #1", (whole,)))


def _rest(search: Prover, statement: Statement) -> Found | None:
    return search.plainly(statement) or search.defined(statement, lambda x: _by_facts(search, x, 0))


def _keeps_sums(search: Prover, statement: Statement) -> bool:
    """The rules for numbers are slow on sums, so they get those that are spelled out first."""
    is_spelled_out = not has(statement.claim, "element", "apply", *AVERAGES, *INFORMATIONS)
    return has(statement.claim, "sum", "product") and search.effort > (0 if is_spelled_out else 2)


def _by_numbers(search: Prover, statement: Statement, depth: int) -> Found | None:
    found = search.step(statement, "numbers", (False,)) or (
        _keeps_sums(search, statement) and search.step(statement, "numbers", (True,))
    )
    because = "by algebra" + ", as a divergence is not negative" * has(statement.claim, "divergence")
    return found.saying(Line(statement.claim[0], because)) if found else None


def _conditioned(site: Site, over: Term, gap: Term) -> Iterator[Term]:
    """The same by the tower rule, given what an inner expectation is given."""
    body, rest = parted(site, over, gap)
    inner = (x for x, bound in walk(gap) if x.op == "expectation" and x.args[1:] and x.free.isdisjoint(bound))
    for given in (
        dict.fromkeys(x.args[1:] for x in inner)
        if body and over.op == "expectation" and not over.args[1:]
        else ()
    ):
        conditioned = with_body(over, site.normal.term(call("expectation", body or gap, *given)))
        yield conditioned if rest is None else call("add", conditioned, rest)


def _term_by_term(search: Prover, statement: Statement, depth: int) -> Found | None:
    site, claim = search.site(statement), statement.claim[0]

    def each(x: Statement) -> Found | None:
        return search.prove(x, depth)

    for over in site.functionals if claim.op != "!=" else ():
        inner, tried = site.inside(over), set()
        gaps = [gap_of(claim), site.normal.term(gap_of(claim))]
        for gap in (*gaps, *_conditioned(site, over, gaps[1])):
            body, rest = parted(site, over, gap)
            rest = rest if rest and site.normal.of(rest) else None
            spreads = (
                [x for x in weights(site, over) if has_known_mass(site, over, x)] if body and rest else []
            )
            for weight in [None, *spreads] if body else ():
                with suppress(Rejected):
                    body = peeled(site, over, gap, weight) or gap
                    op, form = "==" if claim.op == "==" else ">=", inner.normal.term(body)
                    is_rest_true = weight or not rest or site.seems(call(op, rest, 0))
                    if form in tried or not (
                        is_rest_true and inner.seems(call(op, body, 0)) and inner.is_defined(body)
                    ):
                        continue
                    tried.add(form)
                    is_weak = claim.op != "<" or (rest and not weight)
                    if is_weak and (
                        found := search.monotone(statement, over, body, each, lambda x: _rest(search, x))
                    ):
                        return found
                    for factor in weights(site, over) if claim.op == "<" else ():
                        share = inner.normal.term(quotient(body, factor))
                        if found := search.monotone(statement, over, share, each, search.plainly, factor):
                            return found
    return None


def _by_chain_rule(search: Prover, statement: Statement, depth: int) -> Found | None:
    """Along a slice, so that the sides can be compared term by term."""
    site, claim = search.site(statement), statement.claim[0]
    for fact in (
        chain_rules(site)
        if claim.op in ("<", "<=") and has([claim, *site.assumptions], "forall", "sum", "element")
        else ()
    ):
        for link in islice(links(site, claim, fact), 1):
            if found := search.linked(statement, fact, link, lambda x: search.prove(x, depth)):
                return found
    return None


def _by_inside(search: Prover, statement: Statement, depth: int) -> Found | None:
    """The same monotone function stands on both sides."""
    claim = statement.claim[0]
    ends = [[x for x in surface(side) if x.op in _MONOTONE and not is_plain(x)][:1] for side in claim.args]
    alike = [(a, b) for a, b in product(*ends) if (a.op, a.args[1:]) == (b.op, b.args[1:])]
    options = (
        ([call(claim.op, x.args[0], y.args[0])], f"as {_MONOTONE[a.op]} is monotone")
        for a, b in alike
        for x, y in ((a, b), (b, a))
    )
    whole = islice(
        _variants(search.site(statement), claim),
        claim.args[0].op in ("abs", "max") and has([claim], *EXTREMES),
    )
    return _by_lemmas(search, statement, depth, [*options, *whole])


def at_last(search: Prover, statement: Statement, depth: int) -> Found | None:
    """The slower ways, for when no link of a chain has helped."""
    with suppress(Rejected):
        return (
            _by_facts(search, statement, depth)
            or _by_adding(search, statement, depth)
            or _by_lemmas(search, statement, depth, _variants(search.site(statement), statement.claim[0]))
        )
    return None


def _by_adding(search: Prover, statement: Statement, depth: int) -> Found | None:
    """With all the assumed bounds on averages added up, as for a union of the events that they bound."""
    bounds = [
        x for x in statement.assumptions if x.op in RELATIONS[2:] and has([x], *AVERAGES) and is_finite(x)
    ]
    parts = [(number(1), Fact(x)) for x in bounds]
    found = bounds[1:] and search.combined(statement, parts, lambda x: search.prove(x, depth - 1))
    return found.saying(*found.leading_to(statement.claim[0], "adding the assumed bounds")) if found else None


def _variants(site: Site, claim: Term) -> Iterator[tuple[list[Term], str]]:
    """The claim in each case of a maximum or an absolute value, or squared."""
    low, high = map(site.normal.of, claim.args)
    for atom in (x for x in (high - low).atoms() if x.op in ("abs", "max", "min") and not is_plain(x)):
        options = [*atom.args, call("neg", *atom.args)] if atom.op == "abs" else atom.args
        yield (
            [call(claim.op, *(replaced(side, atom, x) for side in (low, high))) for x in options],
            "in every case",
        )
    yield from _solved_for(site, (high - low).term())
    if len(low) == 1 and any(x.op in ("norm", "sqrt", "abs") for x in low.atoms()) and len(high) < 4:
        squared = [
            x.args[0] if x.op == "sqrt" else call("sqnorm", *x.args) if x.op == "norm" else call("pow", x, 2)
            for x in claim.args
        ]
        yield [call(claim.op, *squared), call("<=", 0, claim.args[1])], "taking square roots"


def _solved_for(site: Site, gap: Term) -> Iterator[tuple[list[Term], str]]:
    """A bound on the claim's one expectation or sum, where that stands under a function."""
    found = {x for x in surface(gap) if x.op in FUNCTIONALS}
    if len(found) == 1 and not any(found & set(m.atoms()) for m, _ in site.normal.of(gap)):
        with suppress(*FAILURES):
            bridge, (term,) = Bridge(site), found
            name = bridge.name(term, "positive")
            for root in map(bridge.back, sp.solve(bridge.there(gap), name, check=False)[:2]):
                yield from (([call(op, term, root)], "by algebra") for op in ("<=", ">="))


def _by_lemmas(
    search: Prover, statement: Statement, depth: int, options: Iterable[tuple[list[Term], str]]
) -> Found | None:
    site, claim = search.site(statement), statement.claim[0]
    for lemmas, because in options if claim.op in ("<", "<=") else ():
        proofs = list(
            takewhile(
                bool, (search.prove(claiming(statement, x), depth) for x in lemmas if site.seems(*lemmas))
            )
        )
        if len(proofs) == len(lemmas) and (
            found := search.given(statement, [Fact(x) for x in lemmas], search.plainly)
        ):
            lines = (
                line._replace(depth=line.depth + 1)
                for x in proofs[: None if "case" in because else 1]
                if x
                for line in x.lines
            )
            return found.saying(*lines, Line(claim, because))
    return None


def _about(site: Site, facts: Sequence[Fact]) -> Iterator[Fact]:
    """Those that speak only of what the claim and the assumptions do."""

    def unknowns(*terms: Term) -> set[Term]:
        found = list(surface(*map(site.normal.term, terms)))
        found += surface(*(site.normal.term(call("sqnorm", *x.args)) for x in found if x.op == "norm"))
        return {
            x
            for x in found
            if (x.op in (*AVERAGES, *INFORMATIONS, "dot", "apply", "divergence") or isinstance(x, Binder))
        }

    own, known = unknowns(*site.sides), unknowns(*site.sides, *site.assumed_sides)
    for fact in facts:
        with suppress(Rejected):
            used = unknowns(gap_of(fact.relation))
            yield from [fact] * (used <= known and bool(used & own) and fact.relation not in site.assumptions)


def _by_facts(search: Prover, statement: Statement, depth: int) -> Found | None:
    """The rules for numbers, with as few as will do of the facts about the claim's own terms."""
    site = search.site(statement)
    if is_plain(statement.claim[0]) and not has(statement.claim, Binder, "element", "apply"):
        return None
    facts = [*_about(site, search.facts(statement) if search.effort else []), *signs(site)][:_MOST_FACTS]
    for keeps_sums in (False, True)[: 1 + _keeps_sums(search, statement)]:
        laws = [x for x in for_all_terms(site) if keeps_sums or x.laws] if search.effort else []
        if found := _with_fewest(search, statement, facts + laws, keeps_sums):
            return found
    return None


def _with_fewest(search: Prover, statement: Statement, facts: list[Fact], keeps_sums: bool) -> Found | None:
    def suffice(chosen: Sequence[Fact]) -> bool:
        with suppress(Rejected):
            posed = in_numbers(statement.assuming(*(fact.relation for fact in chosen)), keeps_sums)
            return search.of_numbers(goals_of(posed)) is not None
        return False

    facts = [
        x
        for x in facts
        if search.site(statement).cloud.has_models
        or x.laws
        or x.because not in ("its sign", "its range")
        or search.fact(statement, x)
    ]
    while facts and suffice(facts):
        needed = list(facts)
        for fact in reversed(facts):
            needed = fewer if suffice(fewer := [x for x in needed if x is not fact]) else needed
        proofs = [search.fact(statement, fact) for fact in needed]
        if all(proofs):
            found = search.given(
                statement,
                needed,
                lambda x: search.defined(x, lambda y: search.step(y, "numbers", (keeps_sums,))),
            )
            main = [
                x
                for x in filter(None, proofs)
                if x.lines and x.lines[-1].because not in ("its sign", "its range")
            ]
            lines = [line for x in main or filter(None, proofs) for line in x.lines]
            if len(lines) == 1 and not any(x.op in RELATIONS for x in lines[0].terms):
                return found and found.saying(lines[0]._replace(relation=statement.claim[0]))
            return found and found.saying(
                *(x._replace(depth=x.depth + 1) for x in lines),
                Line(statement.claim[0], "by the lines above"),
            )
        facts = [x for x in facts if x not in needed or proofs[needed.index(x)]]
    return None
