"""The rules of analysis: the mean value theorem, the extreme value theorem, and interval arithmetic."""

from __future__ import annotations

from contextlib import suppress

from flint import arb, ctx
from sympy import Expr, S, Symbol

from symbounds.numeric.balls.evaluate import ball
from symbounds.prover.kernel.base import EQ, GE, GT, LE, LT, Fact, Rejected, cached
from symbounds.prover.kernel.derivative import derivative
from symbounds.prover.kernel.facts import assume, bounds, conditions, project
from symbounds.prover.kernel.goals import Context, Goal, linear
from symbounds.prover.kernel.limits import limit
from symbounds.prover.kernel.normal import normal
from symbounds.prover.kernel.rules.basic import defined, given, require
from symbounds.prover.kernel.signs import glance, shows
from symbounds.prover.kernel.terms import atoms, div, leaves, put, symbols

_MOST_BOXES = 500


def slope(goal: Goal, x: Symbol, anchor: Expr, divisor: Expr, strictly: bool) -> list[Goal]:
    """The term over a positive `divisor` has the sign wanted at `x = anchor`, and grows as `x` moves away.

    If it grows `strictly`, it need only be nonnegative at the anchor. The anchor may be infinite.
    """
    require(goal.signs in (GE, GT) and isinstance(x, Symbol), "not an inequality and a variable")
    require(x not in leaves(anchor), "the anchor moves with the variable")
    context, term = goal.context, goal.term if divisor == 1 else div(goal.term, divisor)
    rate = derivative(goal.term, x) * divisor - goal.term * derivative(divisor, x)
    premises = [*defined(goal, divisor, *_finite(anchor)), Goal(context, divisor, GT)]
    wanted, at_anchor = GE if strictly else goal.signs, _by_continuity(term, x, anchor, context)
    if at_anchor is not None:
        premises += [*at_anchor, Goal(context, put(term, {x: anchor}), wanted)]
    if (strictly or at_anchor is None) and _finite(anchor) and not shows(x - anchor, LT | GT, context):
        premises.append(given(goal, Fact(x - anchor, EQ)))
    for side in (1, -1):
        if side * anchor == S.Infinity or (_finite(anchor) and shows(side * (x - anchor), LE, context)):
            continue
        region = assume(context, *_beyond(x, anchor, side))
        segment = _segment(region, x, anchor, side)
        premises += conditions(term, segment, x)
        premises += [] if at_anchor is not None else _by_limit(term, x, anchor, side, region, wanted)
        premises.append(Goal(segment, side * rate, GT if strictly else GE))
    return premises


def extremes(goal: Goal, x: Symbol, low: Expr, high: Expr, divisor: Expr, concave: bool) -> list[Goal]:
    """The term over a positive `divisor` is nonnegative at both ends of an interval, and either is concave or
    has the sign wanted at any local minimum."""
    require(goal.signs in (GE, GT) and isinstance(x, Symbol), "not an inequality and a variable")
    require(x not in leaves(low) | leaves(high), "an end moves with the variable")
    require(low != S.Infinity and high != S.NegativeInfinity, "an empty interval")
    context, term = goal.context, goal.term if divisor == 1 else div(goal.term, divisor)
    between = [*_beyond(x, low, 1), *_beyond(x, high, -1)]
    premises = [*defined(goal, divisor, *_finite(low), *_finite(high)), Goal(context, divisor, GT)]
    for gap, _ in between:
        premises += [] if shows(gap, GT, context) else [Goal(context, gap, GE), given(goal, Fact(gap, EQ))]
    region = assume(context, *between)
    segment = assume(project(region, x), *between)
    premises += conditions(term, segment, x)
    for side, end in ((1, low), (-1, high)):
        needed = _by_continuity(term, x, end, region)
        if needed is None:
            premises += _by_limit(term, x, end, side, region, GE)
        else:
            premises += [*needed, Goal(region, put(term, {x: end}), GE)]
    first = derivative(term, x)
    if concave:
        return [*premises, Goal(segment, -derivative(first, x), goal.signs)]
    minimum = assume(segment, Fact(first, EQ), Fact(derivative(first, x), GE))
    return [*premises, Goal(minimum, term, goal.signs)]


def _finite(end: Expr) -> list[Expr]:
    return [] if end in (S.Infinity, S.NegativeInfinity) else [end]


def _beyond(x: Symbol, end: Expr, side: int) -> list[Fact]:
    return [Fact(side * (x - point), GT) for point in _finite(end)]


def _by_continuity(term: Expr, x: Symbol, end: Expr, context: Context) -> list[Goal] | None:
    """The premises that make the term defined at an end, or `None` if it plainly is not.

    Every smooth atom is continuous on its domain, so the term's value there is then its limit.
    """
    if not _finite(end):
        return None
    needed = defined(Goal(context, term, GE), put(term, {x: end}))
    try:
        possible = all(glance(normal(need.term, need.context), need.context) & need.signs for need in needed)
    except Rejected:
        return None
    return needed if possible else None


def _by_limit(term: Expr, x: Symbol, end: Expr, side: int, region: Context, signs: int) -> list[Goal]:
    value = limit(term, x, end, side, project(region, x))
    require(value != S.NegativeInfinity, "the limit is -oo")
    return [] if value == S.Infinity else [Goal(region, value, signs)]


@cached
def _segment(region: Context, x: Symbol, anchor: Expr, side: int) -> Context:
    """Facts that hold at every real `x` strictly between the anchor and a point of the region."""
    segment = assume(project(region, x), *_beyond(x, anchor, side))
    facts = [fact for fact in region.facts if x in leaves(fact.term) and fact.signs in (GE, GT)]
    for term, signs in facts:
        if line := linear(term, x):
            if shows(side * line[0], LT, region):
                segment = assume(segment, Fact(term, GT))
            elif shows(side * line[0], LE, region) or (
                _finite(anchor) and shows(put(term, {x: anchor}), GE, region)
            ):
                segment = assume(segment, Fact(term, signs))
    for term, signs in facts:
        with suppress(Rejected):
            smooth = not linear(term, x) and all(shows(t, s, c) for c, t, s in conditions(term, segment, x))
            if smooth and shows(side * derivative(term, x), LE, segment):
                segment = assume(segment, Fact(term, signs))
    return segment


def boxes(goal: Goal) -> list[Goal]:
    """The variables are bounded, and the term is positive on each box of a subdivision."""
    require(
        goal.signs in (GE, GT) and all(atom.smooth for atom in atoms(goal.term)), "not a smooth inequality"
    )
    variables = symbols(goal.term)
    slopes = [derivative(goal.term, x) for x in variables]
    with ctx.workprec(96):
        pending = [[_range(goal.context, x) for x in variables]]
        for _ in range(_MOST_BOXES):
            box = pending.pop()
            whole = {x: low.union(high) for x, (low, high) in zip(variables, box, strict=True)}
            middle = {x: whole[x].mid() for x in variables}
            centre, value = ball(goal.term, middle, 96), ball(goal.term, whole, 96)
            if not value > 0 and not _outside(goal.context, whole):
                moves = [
                    ball(s, whole, 96) * (whole[x] - middle[x])
                    for x, s in zip(variables, slopes, strict=True)
                ]
                if not (value.is_finite() and centre + sum(moves) > 0):
                    require(variables and (centre > 0 or _outside(goal.context, middle)), "not positive")
                    pending += _halves(box, [move.rad() for move in moves])
            if not pending:
                return []
    raise Rejected("too many boxes")


def _range(context: Context, x: Symbol) -> tuple[arb, arb]:
    ends = [(side, ball(value, {}, 96)) for side, value, _ in bounds(context, x)]
    lows, highs = ([value for s, value in ends if s == side and value.is_finite()] for side in (1, -1))
    require(lows and highs, "an unbounded variable")
    return max(value.lower() for value in lows), min(value.upper() for value in highs)


def _outside(context: Context, point: dict[Symbol, arb]) -> bool:
    return any(signs in (GE, GT, EQ) and ball(term, point, 96) < 0 for term, signs in context.facts)


def _halves(box: list[tuple[arb, arb]], errors: list[arb]) -> list[list[tuple[arb, arb]]]:
    weights = (
        errors if all(error.is_finite() for error in errors) else [(high - low).mid() for low, high in box]
    )
    i = max(range(len(box)), key=lambda place: float(weights[place]))
    low, high = box[i]
    cut = ((low * high).sqrt() if low > 0 else (low + high) / 2).mid()
    return [[*box[:i], half, *box[i + 1 :]] for half in ((low, cut), (cut, high))]
