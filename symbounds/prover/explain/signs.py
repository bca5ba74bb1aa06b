"""Lines that rest on a product: its factors with their signs, and one line as a multiple of another."""

from __future__ import annotations

from typing import NamedTuple

import sympy as sp
from sympy import Expr
from sympy.core.function import AppliedUndef

from symbounds.prover.display import compared, plain
from symbounds.prover.explain.lines import Target
from symbounds.prover.kernel.base import EQ, GE, GT, LE, LT, NE, Fact, Rejected, flip
from symbounds.prover.kernel.facts import assume, refreshed
from symbounds.prover.kernel.goals import Context
from symbounds.prover.kernel.normal import factors
from symbounds.prover.kernel.signs import glance, sign
from symbounds.prover.kernel.terms import Over, div, leaves, size
from symbounds.prover.wording import Phrase, sentence, series
from symbounds.results import Step

_SHORT = 12


class Product(NamedTuple):
    """A constant times powers. A factor that is known to be negative has been turned round."""

    constant: Expr
    powers: tuple[tuple[Fact, int], ...]

    @property
    def shown(self) -> Expr:
        rest = sp.Mul(*(plain(fact.term) ** k for fact, k in self.powers))
        is_kept_apart = rest.is_Add and abs(self.constant) != 1
        return sp.Mul(self.constant, rest, evaluate=False) if is_kept_apart else self.constant * rest

    @property
    def signs(self) -> int:
        """Those that it may have, where it is defined."""
        if self.constant == 0:
            return EQ
        is_open = any(k % 2 and fact.signs & LT for fact, k in self.powers)
        zero = EQ if any(k > 0 and fact.signs & EQ for fact, k in self.powers) else 0
        return zero | (NE if is_open else GT if self.constant > 0 else LT)


def product_of(term: Expr, context: Context) -> Product | None:
    try:
        context = refreshed(context)
        (constant, parts), powers = factors(term, context), []
        for part, k in parts:
            if (signs := sign(part, context)) in (LT, LE):
                part, signs, constant = -part, flip(signs), -constant if k % 2 else constant
            powers.append((Fact(part, signs), k))
    except Rejected:
        return None
    return Product(constant, tuple(powers))


def by_factors(target: Target, context: Context, insist: bool = False) -> list[Step] | None:
    """The target as a product and the sign of each factor, if that settles it.

    A factor whose sign is not evident gets a line of its own if we `insist`, and else there is no such proof.
    """
    context = assume(context, *target.known)
    found = product_of(target.term, context)
    if found is None or found.signs & ~target.signs:
        return None
    if found.constant == 0 and not target.is_factored:
        return [target.because("the two sides are equal, once simplified")]
    hard = [fact for fact, k in found.powers if k % 2 and not _is_evident(fact, context)]
    is_single = [k for _, k in found.powers] == [1]
    is_circular = is_single and not target.is_factored
    is_circular = is_circular and (target.term.has(Over) or (target.face - found.shown).expand() == 0)
    if (hard and (is_single or not insist)) or (is_circular and found.powers[0][0].term.is_Add):
        return None
    reasons = _reasons(found, is_strict=not target.signs & EQ)
    steps = [Step(compared(plain(term), signs), "by algebra") for term, signs in hard]
    if not target.is_factored and target.face != found.shown:
        how = "simplifying" if is_single or not found.powers else "factoring"
        steps.insert(0, sentence(compared(target.face, EQ, found.shown), how))
    if reasons:
        return [*steps, target.because("as ", *reasons)]
    return [*steps, target.because("by the line above" if steps or target.is_factored else "by arithmetic")]


def _is_evident(fact: Fact, context: Context) -> bool:
    is_short = size(fact.term) <= _SHORT and not fact.term.has(Over)
    return is_short or not glance(fact.term, context) & ~fact.signs


def _reasons(found: Product, is_strict: bool) -> list[Phrase]:
    listed: list[Phrase] = []
    for (term, signs), k in found.powers:
        if k % 2 == 0 and (k > 0 or signs != GT):
            listed.append(compared(plain(term) ** abs(k), GT if is_strict or k < 0 else GE))
        elif leaves(term) or term.is_Add or not plain(term).is_positive:
            listed.append(compared(plain(term), signs))
    return series(listed)


def as_multiple(target: Target, above: Target, context: Context) -> Step:
    """The target from the line above, of which it is a multiple."""
    context = assume(context, *target.known)
    turn = -1 if (target.signs in (LT, LE)) != (above.signs in (LT, LE)) else 1
    found = None if above.term == 0 else product_of(div(target.term, above.term), context)
    is_signed = target.signs not in (EQ, NE)
    if found is None or found.constant == 0 or (is_signed and found.signs & (LT if turn > 0 else GT)):
        return target.because("from the line above, simplified and times factors of known sign")
    if target.is_factored:
        why: list[Phrase] = ["by the lines above"]
        if isinstance(above.face, AppliedUndef):
            why = ["as ", compared(target.face, EQ, found.shown * above.face)]
        if reasons := _reasons(found, is_strict=not found.signs & EQ):
            why += [", where " if why[1:] else ", as ", *reasons]
        return target.because(*why)
    found = found._replace(constant=abs(found.constant))  # To turn a relation round is to rearrange it.
    if not found.powers and found.constant == 1:
        return target.because("rearranging")
    verb = "multiplying by "
    if all(k < 0 for _, k in found.powers) and (found.powers or found.constant.p == 1):
        verb, found = "dividing by ", Product(1 / found.constant, tuple((x, -k) for x, k in found.powers))
    return target.because(
        verb, compared(found.shown, found.signs) if is_signed and found.powers else found.shown
    )
