"""Proofs that study a function of one variable: its name, the plan, its values and its derivatives."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress

import sympy as sp
from sympy import Expr, S, Symbol

from symbounds.prover.display import compared, plain
from symbounds.prover.explain.lines import Premises, Target, Teller, is_shown, named, news, under
from symbounds.prover.explain.signs import as_multiple, product_of
from symbounds.prover.kernel.base import EQ, GE, GT, Fact, Rejected, flip
from symbounds.prover.kernel.checker import Proof
from symbounds.prover.kernel.derivative import derivative
from symbounds.prover.kernel.facts import assume, conditions, project
from symbounds.prover.kernel.goals import FALSE, Context, Goal
from symbounds.prover.kernel.limits import limit
from symbounds.prover.kernel.normal import factors
from symbounds.prover.kernel.terms import atoms, div, leaves, put
from symbounds.prover.wording import Phrase, sentence, series
from symbounds.results import Step


class Study:
    """`f` is the goal's term over a divisor, as the rule has it, times a constant `scale`.

    It is the target's own term where that is such a multiple, so that the reader knows it.
    """

    def __init__(
        self, teller: Teller, goal: Goal, left: Premises, target: Target, x: Symbol, divisor: Expr
    ) -> None:
        self.teller, self.goal, self.left, self.target, self.x = teller, goal, list(left), target, x
        self.term = goal.term if divisor == 1 else div(goal.term, divisor)
        self.divisor, self.scale, self.face, self.is_target = divisor, S.One, _tidy(self.term), False
        self.letter, self.source = "", self.term  # `source` is the term that `face` shows.

    def f(self, order: int = 0, at: Expr | None = None) -> Expr:
        return sp.Function(self.letter + "'" * order)(plain(self.x if at is None else at))

    def slope(self, anchor: Expr, strictly: bool) -> list[Step]:
        x, context, wanted = self.x, self.goal.context, GE if strictly else self.goal.signs
        rate = derivative(self.goal.term, x) * self.divisor - self.goal.term * derivative(self.divisor, x)
        sides = {side: found for side in (1, -1) if (found := self._rate(side * rate, anchor, side))}
        start = None if anchor.is_infinite else self._take(Goal(context, put(self.term, {x: anchor}), wanted))
        segments, points = [premise.context for premise, _ in sides.values()], [anchor] if start else []
        if not self._carry_on(segments, points):
            self._adopt(segments, points)
        steps = self._value(anchor, *start) if start else []
        for side, (premise, part) in sides.items():
            inner = (
                []
                if start
                else self._limit(anchor, side, assume(context, *self._beyond(anchor, side)), wanted)
            )
            signs = premise.signs if side > 0 else flip(premise.signs)
            inner += self._derivative(1, div(rate, self.divisor**2), signs, premise, part)
            steps += (
                under("For", self._range(premise.context), inner)
                if FALSE not in premise.context.facts
                else []
            )
        steps += self._tie(anchor, self._take_tie(anchor))
        if anchor.is_infinite:
            plan: list[Phrase] = ["its limit as ", x, " tends to ", plain(anchor)]
        else:
            plan = ["its value at " if start else "its limit at ", compared(x, EQ, plain(anchor))]
        moves = [
            f"{'increases' if side * self.scale > 0 else 'decreases'}{' strictly' * strictly}"
            for side in sides
        ]
        if len(moves) == 2:
            because: list[Phrase] = [f" {moves[1]} up to ", plain(anchor), f" and {moves[0]} after it"]
        elif moves:
            because = [
                f" {moves[0]} {'from' if 1 in sides else 'towards'} its {'value' if start else 'limit'} at "
            ]
            because.append(plain(anchor))
        else:
            because = [" is taken only at ", plain(anchor)]
        return self._told([*plan, " and the sign of its derivative"], steps, [Symbol(self.letter), *because])

    def extremes(self, low: Expr, high: Expr, concave: bool) -> list[Step]:
        x, (last, part) = self.x, self.left.pop()
        region = assume(self.goal.context, *self._beyond(low, 1), *self._beyond(high, -1))
        ends = {
            side: None if end.is_infinite else self._take(Goal(region, put(self.term, {x: end}), GE))
            for side, end in ((1, low), (-1, high))
        }
        segment = assume(project(region, x), *self._beyond(low, 1), *self._beyond(high, -1))
        self._adopt([segment], [end for side, end in ((1, low), (-1, high)) if ends[side]])
        steps, inner = list[Step](), list[Step]()
        for side, end in ((1, low), (-1, high)):
            found, tie = ends[side], self._take_tie(end)
            if found and not leaves(found[0].term) and self.goal.signs == GE:  # The value settles that case.
                steps += self._value(end, *found)
            else:
                steps += self._tie(end, tie)
                inner += self._value(end, *found) if found else self._limit(end, side, region, GE)
        first = derivative(self.term, x)
        if concave:
            inner += self._derivative(2, derivative(first, x), flip(last.signs), last, part)
            plan, because = "its concavity", " is concave, and not negative at either end"
        else:
            inner.append(sentence(compared(self.f(1), EQ, self._shown(first, segment)), "differentiating"))
            minimum = series([compared(self.f(1), EQ), compared(self.f(2), GE)])
            inner += under("Where", minimum, self.teller.tell(last, part, self._own()))
            plan = "its local minima"
            because = " has that sign at each local minimum, and is not negative at either end"
        steps += under("For", self._range(segment), inner)
        between = ["its behaviour at the ends ", plain(low), " and ", plain(high), f", and {plan}"]
        return self._told(between, steps, [Symbol(self.letter), because])

    def _told(self, plan: Sequence[Phrase], steps: Sequence[Step], because: Sequence[Phrase]) -> list[Step]:
        own, real = self._own(), [", for real ", self.x] * self.goal.context.is_whole(self.x)
        opening = [
            *[sentence(None, "Let ", compared(self.f(), EQ, self.face), *real, ".")]
            * ("'" not in self.letter),
            sentence(None, "We show ", own.line, " from ", *plan, "."),
        ]
        last = (
            self.target.because("by the definition of ", Symbol(self.letter))
            if self.is_target
            else as_multiple(self.target, own, self.goal.context)
        )
        return [
            *opening,
            *self.teller.aside(self.goal, self.left),
            *steps,
            own.because("as ", *because),
            last,
        ]

    def _scaled(self, face: Expr, term: Expr, signs: int, is_factored: bool = False) -> Target:
        return named(face, self.scale * term, signs if self.scale > 0 else flip(signs), is_factored)

    def _own(self) -> Target:
        return self._scaled(self.f(), self.term, self.goal.signs)

    def _multiple(self, term: Expr, segments: Sequence[Context], points: Sequence[Expr]) -> Expr | None:
        """The term over the rule's function, if that is one constant wherever the proof looks at it."""
        context = self.goal.context
        with suppress(Rejected):
            (scale, parts), *others = {factors(div(term, self.term), known) for known in (context, *segments)}
            if parts or others or not scale or not all(atom.smooth for atom in atoms(term)):
                return None
            needs = [need for known in segments for need in conditions(term, known, self.x)]
            needs += [need for point in points for need in conditions(put(term, {self.x: point}), context)]
            return scale if all(is_shown(t, s, c) for c, t, s in needs) else None
        return None

    def _adopt(self, segments: Sequence[Context], points: Sequence[Expr]) -> None:
        """Name the function, and let it be the target's term if that will do."""
        self.letter, target = self.teller.letter(), self.target
        if not target.is_factored and (scale := self._multiple(target.term, segments, points)):
            self.scale, self.is_target = abs(scale), True
            self.face, self.source = target.face * sp.sign(scale), target.term * sp.sign(scale)

    def _carry_on(self, segments: Sequence[Context], points: Sequence[Expr]) -> bool:
        """Study a derivative under its own name, if its primitive is smooth at the anchor and up to it."""
        x, primitive, context = self.x, self.target.primitive, self.goal.context
        if primitive is None or self.target.face.args != (plain(x),):
            return False
        needs = [need for known in segments for need in conditions(primitive, known, x)]
        for point in points:
            needs += [Goal(context, put(t, {x: point}), s) for _, t, s in conditions(primitive, Context(), x)]
        scale = self._multiple(derivative(primitive, x), segments, points)
        if scale is None or not all(is_shown(t, s, c) for c, t, s in needs):
            return False
        self.letter, self.scale, self.source = self.target.face.func.__name__, scale, derivative(primitive, x)
        return True

    def _take(self, wanted: Goal) -> tuple[Goal, Proof] | None:
        found = next((pair for pair in self.left if pair[0] == wanted), None)
        if found:
            self.left.remove(found)
        return found

    def _rate(self, term: Expr, anchor: Expr, side: int) -> tuple[Goal, Proof] | None:
        """The premise about the derivative on one side of the anchor."""
        for premise, part in self.left[::-1] if side * anchor != S.Infinity else ():
            if premise.term == term and all(
                is_shown(*x, premise.context) for x in self._beyond(anchor, side)
            ):
                self.left.remove((premise, part))
                return premise, part
        return None

    def _beyond(self, end: Expr, side: int) -> list[Fact]:
        return [] if end.is_infinite else [Fact(side * (self.x - end), GT)]

    def _range(self, segment: Context) -> list[Phrase]:
        """All that is known of the variable there, as the range may reach past that of the claim."""
        own = [fact for fact in segment.facts if self.x in leaves(fact.term)]
        if own == [fact for fact in self.goal.context.facts if self.x in leaves(fact.term)]:
            return []
        return news(own, segment.without(self.x), self.x) or ["every real ", self.x]

    def _take_tie(self, point: Expr) -> tuple[Goal, Proof] | None:
        """The case in which the variable is at the point, if the rule has one."""
        if point.is_infinite:
            return None
        return self._take(self.goal._replace(context=assume(self.goal.context, Fact(self.x - point, EQ))))

    def _tie(self, point: Expr, found: tuple[Goal, Proof] | None) -> list[Step]:
        if found is None or FALSE in found[0].context.facts:
            return []
        return under("For", [compared(self.x, EQ, plain(point))], self.teller.tell(*found, self._own()))

    def _shown(self, term: Expr, context: Context) -> Expr:
        found = product_of(self.scale * term, context)
        return plain(self.scale * term) if found is None else found.shown

    def _value(self, point: Expr, premise: Goal, part: Proof) -> list[Step]:
        name, value = self.f(at=point), self._shown(premise.term, premise.context)
        steps = [sentence(compared(name, EQ, value), "putting ", compared(self.x, EQ, plain(point)))]
        target = self._scaled(name, premise.term, premise.signs, is_factored=True)
        return steps if value.is_Rational else steps + self.teller.tell(premise, part, target)

    def _limit(self, end: Expr, side: int, region: Context, signs: int) -> list[Step]:
        value = limit(self.term, self.x, end, side, project(region, self.x))
        found = None if value.is_infinite else self._take(Goal(region, value, signs))
        shown = self.scale * value if value.is_infinite else self._shown(value, region)
        way = "" if end.is_infinite else f" from {'above' if side > 0 else 'below'}"
        steps = [
            sentence(
                None, "As ", self.x, " tends to ", plain(end), f"{way}, ", self.f(), " tends to ", shown, "."
            )
        ]
        if found is None or shown.is_Rational:
            return steps
        return steps + self.teller.tell(*found, self._scaled(shown, value, signs))

    def _derivative(self, order: int, term: Expr, signs: int, premise: Goal, part: Proof) -> list[Step]:
        name, found = self.f(order), product_of(self.scale * term, premise.context)
        shown = plain(self.scale * term) if found is None else found.shown
        given = sentence(compared(name, EQ, shown), "differentiating" + " twice" * (order == 2))
        target = self._scaled(name, term, signs, found is not None)
        primitive = self.source if order == 1 else derivative(self.source, self.x)
        return [given, *self.teller.tell(premise, part, target._replace(primitive=primitive))]


def _tidy(term: Expr) -> Expr:
    """The shorter of a quotient as it stands and with its numerator spread over the divisor."""
    top, rest = term.as_numer_denom() if term.is_Mul else (term, S.One)
    return min(plain(term), plain(sp.Add(*(part / rest for part in sp.Add.make_args(top)))), key=sp.count_ops)
