"""A Shannon-type inequality as a chain. Linear programming proposes it, and the kernel adds it up exactly."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import combinations

import numpy as np

from symbounds.prover.calculus.entropies import Form, Units, is_entropy, is_of_entropies, regrouped, signs
from symbounds.prover.calculus.site import Fact, Site
from symbounds.prover.kernel.base import Rejected
from symbounds.prover.kernel.calculus.information import DENSITIES, gathered
from symbounds.prover.kernel.calculus.polynomials import Polynomial
from symbounds.prover.kernel.calculus.rules import gap_of
from symbounds.statements.calculus import INFORMATIONS, NOTHING, joint, sources
from symbounds.statements.terms import Term, call, has, number

_ALL_PAIRS, _MOST_UNITS = 5, 9
_MOST_SINGLE = 6  # steps of a chain that each have one reason
_DISCRETE = 30  # the cost of a step that densities would not allow

Pair = tuple[int, int]


def certificate(
    site: Site, entropies: Polynomial, is_thorough: bool, is_exact: bool = False
) -> list[tuple[Fraction, Fact]] | None:
    """Multiples of facts that add up to it. A negative one is of an equation, as all are if `is_exact`."""
    assumed = [pair for pair in _assumed(site) if pair[1].relation.op == "==" or not is_exact]
    groups = [
        atom.args[0].args for whole in (entropies, *(form for form, _ in assumed)) for atom in whole.atoms()
    ]
    for more in ([], _related(site, groups))[: 1 + is_thorough]:
        units = Units(site, [*groups, *([x] for x in more)])
        sets = [units.mask(group) for group in groups]
        for pairs in (_near(sets, len(units.units)), *[_elemental(len(units.units))] * is_thorough):
            pairs = [pair for pair in pairs if not is_exact or _is_zero(site, units, *pair)]
            if (pairs or assumed) and (
                found := _solved(site, units, entropies, assumed, pairs, is_exact)
            ) is not None:
                return found
    return None


def _assumed(site: Site) -> Iterator[tuple[Polynomial, Fact]]:
    for event in site.assumptions:
        if event.op in ("==", "<=", ">=") and has([event], *INFORMATIONS):
            with suppress(Rejected):
                if is_of_entropies(gap := site.normal.of(gap_of(event))):
                    yield gap, Fact(event, "as assumed")


def _related(site: Site, groups: Sequence[Sequence[Term]]) -> list[Term]:
    """The other variables that a declaration links to these."""
    known = {x for group in groups for x in group}
    found = {y for x in known for y in sources(x)}
    for _ in range(2):
        for op in ("independent", "determined"):
            for said in site.normal.dependence.declared(op, known):
                items = set(
                    gathered(
                        site.normal, (x for group in said.args if group.op == "joint" for x in group.args)
                    )
                )
                found |= (
                    items if items & (known | found) and len(known | found | items) <= _MOST_UNITS else set()
                )
    return sorted(found - known)


def _near(sets: list[int], count: int) -> list[Pair]:
    """Pairs among all the sets if those are few. Else among the claim's own, their beginnings and unions."""
    family = (
        set(range(1 << count))
        if count <= _ALL_PAIRS
        else {m & ((2 << k) - 1) for m in sets for k in range(count)}
    )
    family |= {0, *(u | v for u, v in combinations(set(sets), 2) if len(set(sets)) <= 8)}
    return [(u, v) for u, v in combinations(sorted(family), 2) if {u | v, u & v} <= family]


def _elemental(count: int) -> list[Pair]:
    if not _ALL_PAIRS < count <= _MOST_UNITS:
        return []
    bits = [1 << k for k in range(count)]
    between = [(c | a, c | b) for a, b in combinations(bits, 2) for c in range(1 << count) if not c & (a | b)]
    return between + [(c, c | a) for a in bits for c in range(1 << count) if not c & a]


def _solved(
    site: Site,
    units: Units,
    entropies: Polynomial,
    assumed: list[tuple[Polynomial, Fact]],
    pairs: list[Pair],
    is_exact: bool,
) -> list[tuple[Fraction, Fact]] | None:
    from scipy.optimize import linprog
    from scipy.sparse import coo_array

    normal, rows = site.normal, dict[Term | None, int]()
    is_alike = any(x.op == "alike" for x in site.assumptions)
    has_mutual, places = has(site.own, "mutual"), dict[int, int]()

    def row(mask: int) -> int:
        """Variables with one law share an entropy."""
        if mask not in places:
            atom = (
                normal.term(call("entropy", joint(*units.items(mask)), NOTHING)) if is_alike else number(mask)
            )
            places[mask] = rows.setdefault(atom, len(rows))
        return places[mask]

    columns: list[tuple[dict[int, int] | Form, int, float, Pair | Fact]] = []
    for u, v in pairs:
        is_nested = u & v in (u, v)
        if not (is_nested and DENSITIES in site.assumptions):
            cost = _DISCRETE if is_nested and has_mutual else 1 + is_nested / 2
            columns += [
                (signs(u, v), way, cost, (u, v)) for way in (1, -1)[: 1 + _is_zero(site, units, u, v)]
            ]
    columns += [
        (units.form(x), way, 1, fact)
        for x, fact in assumed
        for way in (1, -1)[: 1 + (fact.relation.op == "==")]
    ]
    entries = [
        (float(way * c), row(mask), at)
        for at, (form, way, _, _) in enumerate(columns)
        for mask, c in form.items()
    ]
    wanted = [(row(mask), float(c)) for mask, c in units.form(entropies).items()]
    if not entries:
        return None
    values, *cells = zip(*entries, strict=True)
    target = np.bincount([at for at, _ in wanted], [c for _, c in wanted], len(rows))
    matrix = coo_array((values, cells), shape=(len(rows), len(columns)))
    result = linprog([cost for _, _, cost, _ in columns], A_eq=matrix, b_eq=target, method="highs-ds")
    if not result.success:
        return None
    used = [
        (Fraction(x).limit_denominator(10**4) * way, what)
        for x, (_, way, _, what) in zip(result.x, columns, strict=True)
        if x > 1e-9
    ]
    return [
        (scale, what if isinstance(what, Fact) else _fact(site, units, *what, is_exact or scale < 0))
        for scale, what in used
    ]


def _is_zero(site: Site, units: Units, u: int, v: int) -> bool:
    dependence, given = site.normal.dependence, units.items(u & v)
    if u & v in (u, v):
        return all(dependence.determines(given, x) for x in units.items(u ^ v))
    return dependence.independent(units.items(u & ~v), units.items(v & ~u), given)


def _fact(site: Site, units: Units, u: int, v: int, is_zero: bool) -> Fact:
    term = units.term(u, v)
    a, b, given = term.args[0].args, term.args[-2].args, term.args[-1].args
    if not is_zero:
        because = "chain rule" if term.op == "entropy" or given else "conditioning reduces entropy"
        because = "chain rule" if has(site.own, "mutual") else because
    elif any(all(site.normal.dependence.determines(given, x) for x in side) for side in (a, b)):
        because = "functional dependence"
    else:
        because = "data processing" if given and has(site.assumptions, "markov") else "independence"
    because += ", identical laws" * has(site.assumptions, "alike")
    return Fact(
        call("==" if is_zero else ">=", term, 0), because + ", as #1", (("information", term, is_zero),)
    )


def in_order(
    site: Site, start: Polynomial, steps: list[tuple[Fraction, Fact]]
) -> Iterator[list[tuple[Fraction, Fact]]]:
    """So that each line of the chain, which begins with the entropies `start`, is as short as can be.

    In a long chain, each inequality takes along the equations that then shorten the line.
    """
    forms = {fact: site.normal.of(gap_of(fact.relation)) for _, fact in steps}
    atoms = (atom for whole in (start, *forms.values()) for atom in whole.atoms() if is_entropy(atom))
    units = Units(site, (atom.args[0].args for atom in atoms))
    line, waiting = (
        units.form(start),
        [(scale, fact, units.form(forms[fact] * scale)) for scale, fact in steps],
    )

    def after(change: Form) -> Form:
        return {
            mask: c for mask in {*line, *change} if (c := line.get(mask, Fraction(0)) + change.get(mask, 0))
        }

    def length(step: tuple[Fraction, Fact, Form]) -> tuple[int, int, bool]:
        if is_long:
            return step[0] < 0, max(mask.bit_count() for mask in step[2]) if step[2] else 0, False
        parts = regrouped(after(step[2]))
        return sum(1 + (scale < 0) for scale, _, _ in parts), len(after(step[2])), step[0] < 0

    is_long = len(waiting) > _MOST_SINGLE
    while waiting:
        link = [min(waiting, key=length)]
        for step in link:
            waiting.remove(step)
            line = after(step[2])
            within = (
                x
                for x in waiting
                if x[0] < 0 and max(x[2], default=0) | max(link[0][2], default=0) in link[0][2]
            )
            link += [x for x in within if is_long and len(after(x[2])) < len(line)][:1]
        yield [step[:2] for step in link]
