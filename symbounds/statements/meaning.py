"""The value of a term on a concrete model, in fractions and Arb.

This is the judge of every counterexample, and it spot-checks every proof. So it shares no code with the
kernel or with the translation into it.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from itertools import product
from math import prod
from typing import Any

from flint import arb, ctx, fmpq

from symbounds.statements import reals
from symbounds.statements.reals import LOCK, Real, Undefined, Unsettled
from symbounds.statements.terms import RELATIONS, Binder, Call, External, Number, Term, Variable, call, number

MOST_TERMS = 1_000_000
MOST_INSTANCES = 400
_MOST_EXACT_TERMS = 2000

# The keys are variables, elements at whole numbers, and squared norms of those. A value may be a closed term.
Model = Mapping[Term, Any]

_ORDERS = dict(zip(RELATIONS, ((0,), (-1, 1), (-1,), (-1, 0), (1,), (0, 1)), strict=True))
_FLAGS: dict[str, Callable[[fmpq], bool]] = {
    "prime": lambda x: x.q == 1 and x > 1 and bool(x.p.is_prime()),
    "composite": lambda x: x.q == 1 and x > 1 and not x.p.is_prime(),
    "even": lambda x: x.q == 1 and x.p % 2 == 0,
    "odd": lambda x: x.q == 1 and x.p % 2 == 1,
    "noninteger": lambda x: x.q != 1,
    **dict.fromkeys(["rational", "algebraic", "real", "finite", "complex"], lambda x: True),
    **dict.fromkeys(["irrational", "transcendental", "imaginary", "infinite"], lambda x: False),
}


def _no_value(*_: object) -> Real:
    raise Unsettled


@dataclass(frozen=True)
class Meaning:
    """`external(term, model, bits)` encloses a special function.

    Balls cannot show that two irrational numbers are equal. Where two overlap, `are_equal(a, b, model)` may.
    """

    model: Model
    bits: int = 128
    external: Callable[[External, Model, int], Real] = _no_value
    are_equal: Callable[[Term, Term, Model], bool] = lambda a, b, model: False

    def value(self, term: Term) -> Real:
        """Raises `Undefined` if there is none, and `Unsettled` if that or the value cannot be told."""
        return self.values(term)[0]

    def values(self, *terms: Term) -> list[Real]:
        with LOCK, ctx.workprec(self.bits):
            return list(map(_At(self).value, terms))

    def holds(self, event: Term) -> bool:
        """A `forall` over more values than can be listed is unsettled, unless it is seen to fail."""
        with LOCK, ctx.workprec(self.bits):
            return _At(self).holds(event)

    def truth(self, event: Term) -> bool | None:
        """Whether it is defined and true; `None` if that cannot be told."""
        try:
            return self.holds(event)
        except Unsettled as failure:
            return False if isinstance(failure, Undefined) else None

    def at(self, values: Model) -> Meaning:
        return replace(self, model={**self.model, **values})

    def whole(self, term: Term) -> int:
        value = self.value(term)
        if not reals.is_whole(value):
            raise Unsettled
        return int(value.p)

    def key(self, term: Term) -> Term:
        """How the model names a variable, an element or a norm."""
        if term.op == "sqnorm":
            return call("sqnorm", self.key(term.args[0]))
        return (
            call("element", term.args[0], *map(self.whole, term.args[1:])) if term.op == "element" else term
        )

    def span(self, binder: Binder) -> list[dict[Term, fmpq]] | None:
        """Values of a `forall`'s variables, among them all that meet its guards; `None` if there are many."""
        ends: dict[tuple[Term, int], Any] = {}
        steps = [g.args[:: 1 if "<" in g.op else -1] for g in binder.guards if g.op in RELATIONS[2:]]
        steps += [g.args[::way] for g in binder.guards if g.op == "==" for way in (1, -1)]
        for pair, side in [(pair, side) for pair in steps for side in (1, -1)] * len(binder.variables):
            x, limit = pair[::side]
            if x in binder.variables and limit.free.isdisjoint(binder.variables):
                edge = self.value(limit)
                if not isinstance(edge, float):
                    outward = reals.checked(side * edge)
                    found = (outward.upper().fmpq() if isinstance(outward, arb) else outward).floor()
                    ends[x, side] = min(int(found), ends.get((x, side), int(found)))
            elif x in binder.variables and (limit, side) in ends:
                ends.setdefault((x, side), ends[limit, side])
        if any(
            call("integer", x) not in binder.guards or {(x, 1), (x, -1)} - ends.keys()
            for x in binder.variables
        ):
            return None
        if prod(max(0, ends[x, 1] + ends[x, -1] + 1) for x in binder.variables) > MOST_INSTANCES:
            return None
        spans = [range(-ends[x, -1], ends[x, 1] + 1) for x in binder.variables]
        return [dict(zip(binder.variables, map(fmpq, at), strict=True)) for at in product(*spans)]


class _At:
    """One evaluation, which remembers each part."""

    def __init__(self, meaning: Meaning) -> None:
        self.meaning, self.model = meaning, meaning.model
        self.seen: dict[Term, Real] = {}

    def value(self, term: Term) -> Real:
        if (found := self.seen.get(term)) is None:
            found = self.seen[term] = reals.checked(self._value(term))
        return found

    def _value(self, term: Term) -> Real:
        if isinstance(term, Number):
            return fmpq(term.value.numerator, term.value.denominator)
        if isinstance(term, Variable) or term.op in ("element", "sqnorm"):
            given = self.model.get(self.meaning.key(term))
            return self.value(given) if isinstance(given, Term) else _no_value() if given is None else given
        if isinstance(term, Binder) and term.limits:
            return self._over_range(term)
        if isinstance(term, External):
            for operand in term.at(term.declared.operands):
                self.value(operand)
            return self.meaning.external(term, self.model, self.meaning.bits)
        if term.op == "cases":
            chosen = next(
                (x for x, test in zip(term.args[::2], term.args[1::2], strict=True) if self.holds(test)), None
            )
            reals.require(chosen is not None)
            return chosen and self.value(chosen)
        if term.op not in reals.FUNCTIONS:
            raise Unsettled
        operands = [self.value(part) for part in term.args]
        if term.op not in reals.EXTENDED and any(isinstance(x, float) for x in operands):
            raise Unsettled
        try:
            return reals.checked(reals.FUNCTIONS[term.op](*operands))
        except Undefined:
            raise
        except Unsettled:
            return self._at_a_tie(term, operands)

    def _at_a_tie(self, term: Term, operands: list[Real]) -> Real:
        """A jump, or an edge of a domain, lies at a whole number or at Lambert's branch point."""
        if term.op == "lambertw" and self._are_equal(term.args[0], call("neg", call("exp", -1))):
            return -1
        if term.op == "delta" and self._are_equal(*term.args):
            return 1
        return reals.FUNCTIONS[term.op](*map(self._exactly, term.args, operands))

    def _exactly(self, term: Term, value: Real) -> Real:
        nearest = value.unique_fmpz() if isinstance(value, arb) else None
        return value if nearest is None or not self._are_equal(term, number(int(nearest))) else fmpq(nearest)

    def _are_equal(self, a: Term, b: Term) -> bool:
        return arb(self.value(a)).overlaps(arb(self.value(b))) and self.meaning.are_equal(a, b, self.model)

    def _over_range(self, binder: Binder) -> Real:
        first, last = map(self.meaning.whole, binder.limits)
        if last - first >= MOST_TERMS:
            raise Unsettled
        model, terms = dict(self.model), []
        meaning = replace(self.meaning, model=model)
        for place in range(first, last + 1):
            model[binder.variables[0]] = fmpq(place)
            inner = _At(meaning)
            terms += [inner.value(binder.body)] if all(map(inner.holds, binder.guards)) else []
        if len(terms) > _MOST_EXACT_TERMS:  # Their denominators would grow without bound.
            terms = [arb(x) if isinstance(x, fmpq) and x.q != 1 else x for x in terms]
        return (reals.add if binder.op == "sum" else reals.multiply)(*terms)

    def holds(self, event: Term) -> bool:
        if event.op in _ORDERS:
            left, right = map(self.value, event.args)
            try:
                return reals.order(left, right) in _ORDERS[event.op]
            except Unsettled:
                return 0 in _ORDERS[event.op] if self._are_equal(*event.args) else _no_value()
        if event.op in ("and", "or"):
            return _connective([(self, part) for part in event.args], decisive=event.op == "or")
        if event.op == "not":
            return not self.holds(event.args[0])
        if isinstance(event, Binder):
            return self._for_all(event)
        if event.op == "integer":
            return reals.is_whole(self._exactly(event.args[0], self.value(event.args[0])))
        flag = _FLAGS.get(event.op.removeprefix("is "))
        return flag(x) if flag and isinstance(x := self.value(event.args[0]), fmpq) else _no_value()

    def _for_all(self, binder: Binder) -> bool:
        if (span := self.meaning.span(binder)) is None:
            raise Unsettled
        inside = [meaning for meaning in map(self.meaning.at, span) if meets_guards(meaning, binder)]
        return _connective([(_At(meaning), binder.body) for meaning in inside], decisive=False)


def meets_guards(meaning: Meaning, binder: Binder) -> bool:
    """An index at which a guard is undefined does not meet it."""
    found = meaning.truth(Call("and", binder.guards))
    return _no_value() if found is None else found


def _connective(parts: list[tuple[_At, Term]], decisive: bool) -> bool:
    """One part can settle it while another has no value."""
    failures: list[Unsettled] = []
    for at, part in parts:
        try:
            if at.holds(part) == decisive:
                return decisive
        except Unsettled as failure:
            failures.append(failure)
    if failures:
        raise min(failures, key=lambda failure: isinstance(failure, Undefined))
    return not decisive
