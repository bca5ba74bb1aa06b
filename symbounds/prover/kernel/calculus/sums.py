"""The normal form of a sum, an integral or any other binder."""

from __future__ import annotations

from dataclasses import replace
from fractions import Fraction

from symbounds.prover.kernel.base import Rejected
from symbounds.prover.kernel.calculus.algebra import Algebra
from symbounds.prover.kernel.calculus.linear import places, pulled
from symbounds.prover.kernel.calculus.polynomials import ZERO, Monomial, Polynomial, Power, alone, key
from symbounds.statements.calculus import (
    INFINITY,
    at,
    is_infinite,
    may_diverge,
    minus,
    range_of,
    total,
    with_body,
)
from symbounds.statements.domain import needs
from symbounds.statements.terms import Binder, Term, call, number, walk

_LONGEST_WRITTEN_OUT = 8


def of_binder(normal: Algebra, binder: Binder) -> Polynomial:
    binder = normal.setting.opened(binder)
    limits = tuple(x if "oo" in (x.op, *(y.op for y in x.args)) else normal.term(x) for x in binder.limits)
    binder = replace(binder, limits=limits)
    ends = (call("integer", x) for x in limits if binder.op in ("sum", "product", "series") and x != INFINITY)
    is_set = [(guard.op, *guard.args[:1]) for guard in binder.guards] == [("member", *binder.variables)]
    if not normal.setting.shows(*ends) or (binder.op == "sum" and not limits and not is_set):
        raise Rejected("a sum has no whole limits")
    if binder.op == "sum" and binder.limits and binder.guards and not needs(binder.body):
        kept = (minus(number(1), call("delta", *guard.args)) for guard in binder.guards)
        if all(guard.op == "!=" for guard in binder.guards):
            return of_binder(normal, replace(binder, guards=(), body=call("mul", *kept, binder.body)))
    if binder.op == "product" and len(each := list(normal.assuming(*range_of(binder)).of(binder.body))) == 1:
        monomial, scale = each[0]
        is_filled = not binder.guards and normal.setting.at_most(number(1), _count(binder))
        if is_filled and monomial.term().free.isdisjoint(binder.variables):
            return normal.of(call("pow", Polynomial(each).term(), _count(binder)))
        logs = [
            _logarithm(normal.assuming(*range_of(binder)), atom, power) for atom, power in monomial.ordered()
        ]
        if scale == 1 and None not in logs:
            return normal.of(call("exp", replace(binder, op="sum", body=total(list(filter(None, logs))))))
    if (
        binder.op not in ("sum", "integral", "series")
        or (binder.limits and binder.guards)
        or may_diverge(binder)
    ):
        return _whole(normal, binder)
    count = normal.of(minus(*binder.limits[::-1])).number if binder.op == "sum" and binder.limits else None
    if count is not None and count < _LONGEST_WRITTEN_OUT:
        points = (call("add", binder.limits[0], k) for k in range(int(count) + 1))
        return normal.of(total([at(binder, binder.body, point) for point in points]))
    terms = normal.assuming(*range_of(binder)).of(binder.body)
    powers = {
        m: _of_power(normal, binder, m) for m in terms.terms if may_diverge(with_body(binder, m.term()))
    }
    if None in powers.values():
        return _whole(normal, binder)
    parts = ((powers[m] if m in powers else _of_monomial(normal, binder, m), scale) for m, scale in terms)
    return Polynomial.sum(part * scale for part, scale in parts if part)


def _logarithm(normal: Algebra, atom: Term, power: Power) -> Term | None:
    """Of an exponential, or of a power of a positive number."""
    if atom.op == "pow" and normal.setting.shows(call(">", atom.args[0], 0)):
        return call("mul", number(power), atom.args[1], call("log", atom.args[0]))
    return call("mul", number(power), *atom.args) if atom.op == "exp" else None


def _of_power(normal: Algebra, binder: Binder, monomial: Monomial) -> Polynomial | None:
    """The integral of a multiple of a whole power, between finite limits."""
    (x,), power = binder.variables, dict(monomial.powers).get(binder.variables[0], Fraction(0))
    rest = monomial._replace(powers=monomial.powers - {(x, power)}).term()
    if (
        binder.op != "integral"
        or power < 0
        or x in rest.free
        or needs(rest)
        or any(map(is_infinite, binder.limits))
    ):
        return None
    low, high = (call("pow", end, number(power + 1)) for end in binder.limits)
    return normal.of(call("mul", number(Fraction(1, power + 1)), rest, minus(high, low)))


def _height(term: Term) -> int:
    return isinstance(term, Binder) + max(map(_height, term.parts), default=0)


def _whole(normal: Algebra, binder: Binder) -> Polynomial:
    """As one atom, whose variables are named by how deeply binders are nested in it."""
    if binder.op != "limit":
        binder = replace(binder, body=normal.assuming(*range_of(binder)).term(binder.body))
    binder = normal.setting.opened(binder, f"bound normal {_height(binder)}")
    if binder.op != "limit":
        binder = replace(binder, body=normal.assuming(*range_of(binder)).term(binder.body))
    return normal.atom(binder)


def _count(binder: Binder) -> Term:
    if binder.limits:
        return call("add", minus(*binder.limits[::-1]), 1)
    return call("size", binder.guards[0].args[1])


def _of_monomial(normal: Algebra, binder: Binder, monomial: Monomial) -> Polynomial:
    """From a range that may be empty, only what is defined all the same comes out."""
    (x,), setting, is_sum = binder.variables, normal.setting, binder.op == "sum"
    if is_sum and binder.limits and (pinned := _pinned(normal, binder, monomial)) is not None:
        return pinned
    is_filled = is_sum and setting.at_most(number(1), _count(binder))
    inside, around = pulled(
        monomial, lambda factor: x in factor.free or not (is_filled or setting.is_total(factor))
    )
    is_counted = is_sum and (not binder.limits or setting.at_most(number(0), _count(binder)))
    if is_counted and inside == number(1):
        return normal.of(around(_count(binder)))
    if inside != monomial.term():
        return normal.of(around(with_body(binder, inside)))
    binder = replace(binder, body=inside)
    if is_counted and binder.limits and (shift := _shift(normal, binder)):
        return _shifted(normal, binder, shift)
    return _in_order(normal, binder, monomial)


def _pinned(normal: Algebra, binder: Binder, monomial: Monomial) -> Polynomial | None:
    """A delta leaves one term."""
    (x,) = binder.variables
    for atom, power in monomial.ordered():
        gap = (
            normal.assuming(*range_of(binder)).of(atom.args[0]) if atom.op == "delta" and power > 0 else ZERO
        )
        if slope := gap.terms.get(alone(x)):
            point = (Polynomial.of(x) - gap * (1 / slope)).term()
            if x not in point.free and normal.setting.shows(
                *(at(binder, g, point) for g in range_of(binder))
            ):
                return normal.of(at(binder, monomial.term(), point))
    return None


def _shift(normal: Algebra, binder: Binder) -> int:
    """The least `c`, if the index stands only in subscripts `i + c` of a term that is always defined."""
    (x,), inner = binder.variables, normal.assuming(*range_of(binder))
    indices = [i for part, _ in walk(binder.body) if part.op in ("element", "slice") for i in part.args[1:]]
    offsets = [(inner.of(i) - Polynomial.of(x)).number for i in indices if x in i.free]
    least = min((c for c in offsets if c is not None), default=Fraction(0))
    is_plain = None not in offsets and not needs(binder.body) and least.denominator == 1
    return int(least) if is_plain and abs(least) <= _LONGEST_WRITTEN_OUT else 0


def _shifted(normal: Algebra, binder: Binder, shift: int) -> Polynomial:
    """One step towards subscripts that start at `i`: the same limits, and a term at each end."""
    step, (first, last) = 1 if shift > 0 else -1, binder.limits
    moved = with_body(binder, at(binder, binder.body, call("add", binder.variables[0], -step)))
    gained, lost = (last, minus(first, 1)) if step > 0 else (first, call("add", last, 1))
    return normal.of(
        call("add", moved, minus(at(binder, binder.body, gained), at(binder, binder.body, lost)))
    )


def _in_order(normal: Algebra, binder: Binder, monomial: Monomial) -> Polynomial:
    """Of the two orders of a double sum, the one that is simpler, or else comes first."""
    own = _whole(normal, binder)
    inner = [place for place in places(monomial) if place.inside.op == "sum"]
    if binder.op != "sum" or len(inner) != 1 or needs(binder.body):
        return own
    other, around = inner[0]
    assert isinstance(other, Binder)
    other = normal.assuming(*range_of(binder)).setting.opened(other)
    if any(binder.variables[0] in event.free for event in range_of(other)):
        return own
    swapped = normal.assuming(*range_of(other)).of(with_body(binder, around(other.body)))
    if len(swapped) != 1 or next(iter(swapped))[1] != 1:
        return own
    return min(own, _whole(normal, replace(other, body=swapped.term())), key=lambda one: key(one.term()))
