"""A sum of joint entropies as a function on sets, and back as a few informations."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import combinations, permutations

from symbounds.prover.calculus.site import Site
from symbounds.prover.kernel.calculus.dependence import span
from symbounds.prover.kernel.calculus.information import DENSITIES, gathered
from symbounds.prover.kernel.calculus.polynomials import Monomial, Polynomial, key
from symbounds.statements.calculus import joint, minus, with_body
from symbounds.statements.terms import Term, call, has

ENTROPIES = ("entropy", "differential")
_MOST_CUTS = 12

Form = dict[int, Fraction]  # the coefficient of each set's entropy; a set is a bit mask


def is_entropy(atom: Term) -> bool:
    return atom.op in ENTROPIES


def by_factor(whole: Polynomial) -> tuple[dict[Monomial, Polynomial], Polynomial]:
    """The sum of entropies that each other factor multiplies, and the rest."""
    found: dict[Monomial, Polynomial] = {}
    rest = []
    for monomial, scale in whole:
        own = [pair for pair in monomial.powers if is_entropy(pair[0])]
        if [power for _, power in own] == [1]:
            factor = monomial._replace(powers=monomial.powers - set(own))
            found[factor] = found.get(factor, Polynomial()) + Polynomial.of(own[0][0]) * scale
        else:
            rest.append((monomial, scale))
    return found, Polynomial(rest)


class Units:
    """Random variables of which each group is made. A slice is cut where another item lies within it."""

    def __init__(self, site: Site, groups: Iterable[Iterable[Term]]) -> None:
        self.site, items = site, [x for group in groups for x in group]
        self._pieces = {x: [x] for x in items}
        for _ in range(_MOST_CUTS * any(x.op == "slice" for x in items)):
            known = dict.fromkeys(x for pieces in self._pieces.values() for x in pieces)
            pairs = sorted(permutations(known, 2), key=lambda pair: pair[1].op != "slice")
            cut = next(
                ((a, b) for a, b in pairs if a.op == "slice" and site.normal.dependence.covers(a, b)), None
            )
            if cut is None:
                break
            self._pieces = {
                x: [z for y in ys for z in (self._cut(*cut) if y == cut[0] else [y])]
                for x, ys in self._pieces.items()
            }
        everything = [y for x in items for y in self._pieces[x]]
        self.units = sorted(set(everything), key=lambda x: (-everything.count(x), len(key(x)[1]), key(x)))

    def _cut(self, whole: Term, part: Term) -> list[Term]:
        sequence, first, last = whole.args
        ((low, high),) = span(part) or ()
        ends = (
            call("slice", sequence, first, minus(low, 1)),
            call("slice", sequence, call("add", high, 1), last),
        )
        return [part, *(x for end in ends for x in gathered(self.site.normal, [end]))]

    def mask(self, items: Iterable[Term]) -> int:
        return sum({1 << self.units.index(y) for x in items for y in self._pieces[x]})

    def items(self, mask: int) -> list[Term]:
        return [x for at, x in enumerate(self.units) if mask >> at & 1]

    def group(self, mask: int) -> Term:
        return joint(
            *sorted(gathered(self.site.normal, self.items(mask)), key=lambda x: (len(key(x)[1]), key(x)))
        )

    def form(self, entropies: Polynomial) -> Form:
        found: Form = {}
        for monomial, scale in entropies:
            mask = self.mask(monomial.atoms()[0].args[0].args)
            found[mask] = found.get(mask, 0) + scale
        return found

    def term(self, u: int, v: int) -> Term:
        """The information between two sets given what they share, or the entropy of one given a part."""
        if u & v in (u, v):
            op = "differential" if DENSITIES in self.site.assumptions else "entropy"
            return call(op, self.group(u ^ v), self.group(u & v))
        return call("mutual", self.group(u & ~v), self.group(v & ~u), self.group(u & v))


def signs(u: int, v: int) -> dict[int, int]:
    """The form of `Units.term`."""
    found = {u | v: 1, u & v: -1} if u & v in (u, v) else {u: 1, v: 1, u | v: -1, u & v: -1}
    return {mask: sign for mask, sign in found.items() if mask}


def less(form: Form, scale: Fraction, u: int, v: int) -> Form:
    taken = {mask: form.get(mask, 0) - scale * sign for mask, sign in signs(u, v).items()}
    return {mask: c for mask, c in (form | taken).items() if c}


def regrouped(form: Form) -> Iterator[tuple[Fraction, int, int]]:
    """Few informations that add up to it. Each in turn takes away as many entropies as it can."""
    while form:
        shared = min(form, key=lambda mask: (-sum(mask & other == mask for other in form), mask))

        def left(
            option: tuple[Fraction, int, int], form: Form = form, shared: int = shared
        ) -> tuple[int, bool, bool]:
            scale, u, v = option
            change = sum((form.get(m, 0) != scale * s) - (m in form) for m, s in signs(u, v).items())
            return change, u & v in (u, v), scale < 0

        options = [(form[u], u, v) for u, v in permutations(form, 2) if u & v != u]
        options += [
            (-form[w], u, w ^ u | x)
            for w, u in permutations(form, 2)
            if u & w == u
            for x in (0, shared & u)
            if x != u
        ]
        best = min([*options, *((form[u], u, 0) for u in form)], key=left)
        yield best
        form = less(form, *best)


def readable(site: Site, whole: Polynomial) -> Term:
    """The polynomial as a term, with its entropies gathered into informations, those under a sum too."""
    groups, rest = by_factor(whole)
    parts = []
    for factor, entropies in groups.items():
        units = Units(site, (atom.args[0].args for atom in entropies.atoms()))
        for scale, u, v in regrouped(units.form(entropies)):
            parts.append(Polynomial.of(factor) * Polynomial.of(units.term(u, v)) * scale)
    sums = [
        (m, c) for m, c in rest if len(m.powers) == 1 and m.term().op == "sum" and has([m.term()], *ENTROPIES)
    ]
    if sums and all(site.body(a.term(), b.term()) for (a, _), (b, _) in combinations(sums, 2)):
        outer = Site(site.assumptions, site.cloud, [Polynomial(sums).term()])
        for over in outer.functionals:
            inner = outer.inside(over)
            body = Polynomial.sum(
                inner.normal.of(outer.body(over, m.term()) or m.term()) * c for m, c in sums
            )
            parts += [Polynomial.of(with_body(over, readable(inner, body))), Polynomial(sums) * -1]
    return Polynomial.sum([*parts, rest]).term()
