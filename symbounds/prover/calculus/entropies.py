"""A sum of joint entropies as a function on sets, and back as a few informations."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from functools import partial
from itertools import permutations

from symbounds.prover.calculus.site import Site
from symbounds.prover.kernel.calculus.dependence import span
from symbounds.prover.kernel.calculus.information import DENSITIES, gathered
from symbounds.prover.kernel.calculus.polynomials import ZERO, Monomial, Polynomial, key
from symbounds.statements.calculus import joint, minus
from symbounds.statements.terms import Term, call

ENTROPIES = ("entropy", "differential")
_MOST_CUTS = 12

Form = dict[int, Fraction]  # the coefficient of each set's entropy; a set is a bit mask


def is_entropy(atom: Term) -> bool:
    return atom.op in ENTROPIES


def by_factor(
    whole: Polynomial, is_wanted: Callable[[Term], bool] = is_entropy
) -> tuple[dict[Monomial, Polynomial], Polynomial]:
    """The sum of such atoms that each other factor multiplies, and the rest."""
    found: dict[Monomial, Polynomial] = {}
    rest = []
    for monomial, scale in whole:
        own = [pair for pair in monomial.powers if is_wanted(pair[0])]
        if [power for _, power in own] == [1]:
            factor = monomial._replace(powers=monomial.powers - set(own))
            found[factor] = found.get(factor, ZERO) + Polynomial.of(own[0][0]) * scale
        else:
            rest.append((monomial, scale))
    return found, Polynomial(rest)


def is_of_entropies(whole: Polynomial) -> bool:
    """Whether it is a sum of them, with numbers for coefficients."""
    groups, rest = by_factor(whole)
    return list(groups) == [Monomial()] and not rest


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
        sides = sorted([self.group(u & ~v), self.group(v & ~u)], key=lambda group: len(group.args))
        return call("mutual", *sides, self.group(u & v))


def signs(u: int, v: int) -> dict[int, int]:
    """The form of `Units.term`."""
    found = {u | v: 1, u & v: -1} if u & v in (u, v) else {u: 1, v: 1, u | v: -1, u & v: -1}
    return {mask: sign for mask, sign in found.items() if mask}


def less(form: Form, scale: Fraction, u: int, v: int) -> Form:
    taken = {mask: form.get(mask, 0) - scale * sign for mask, sign in signs(u, v).items()}
    return {mask: c for mask, c in (form | taken).items() if c}


def regrouped(form: Form) -> Iterator[tuple[Fraction, int, int]]:
    """Few informations that add up to it. Each takes away the largest set, and as many others as it can."""
    while form:
        whole = max(form, key=lambda mask: (mask.bit_count(), -mask))
        within = [mask for mask in form if mask & whole == mask != whole]
        options = [(-form[whole], u, v) for u in within for v in {whole ^ u, *within} if u | v == whole]
        options += [(form[whole], whole, u) for u in (0, *within)]
        best = min(options, key=partial(_cost, form))
        yield best
        form = less(form, *best)


def _cost(form: Form, option: tuple[Fraction, int, int]) -> tuple[int, bool, bool, int]:
    """How many more sets there are once it is taken away. Then an information comes before an entropy."""
    scale, u, v = option
    change = sum(
        (form.get(m, 0) != (scale if s > 0 else -scale)) - (m in form) for m, s in signs(u, v).items()
    )
    return change, scale < 0, u & v in (u, v), -u
