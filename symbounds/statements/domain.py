"""Where a term is defined, as events: together they hold at just those points."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from math import prod

from symbounds.statements import calculus
from symbounds.statements.terms import (
    FALSE,
    TRUE,
    Binder,
    External,
    Number,
    Sort,
    Term,
    call,
    conjuncts,
    denied,
    joined,
    number,
)


def _positive(x: Term) -> list[Term]:
    return [call(">", x, 0)]


def _nonzero(x: Term) -> list[Term]:
    return [call("!=", x, 0)]


def _log(x: Term, base: Term | None = None) -> list[Term]:
    return _positive(x) + ([] if base is None else [call(">", base, 0), call("!=", base, 1)])


def _power(base: Term, exponent: Term) -> list[Term]:
    """A negative base needs a whole exponent, and 0 needs one that is not negative."""
    if isinstance(exponent, Number):
        if exponent.value.denominator == 1:
            return _nonzero(base) * (exponent.value < 0)
        return [call(">=" if exponent.value > 0 else ">", base, 0)]
    at_zero = call("and", call(">=", base, 0), call(">=", exponent, 0))
    below = call("and", call("integer", exponent), call("or", call("!=", base, 0), call(">=", exponent, 0)))
    return [call("or", call(">", base, 0), at_zero, below)] * (base.op != "e")


def _lambert(x: Term, branch: Term) -> list[Term]:
    return [call(">=", x, call("neg", call("exp", -1)))] + [call("<", x, 0)] * (branch != number(0))


_NEEDS: dict[str, Callable[..., list[Term]]] = {
    **dict.fromkeys(["reciprocal", "coth", "csch"], _nonzero),
    **dict.fromkeys(["gamma", "loggamma"], _positive),
    **dict.fromkeys(["factorial", "harmonic"], lambda x: [call(">", x, -1)]),
    **dict.fromkeys(["asin", "acos"], lambda x: [call(">=", x, -1), call("<=", x, 1)]),
    "log": _log,
    "pow": _power,
    "lambertw": _lambert,
    "sqrt": lambda x: [call(">=", x, 0)],
    "acosh": lambda x: [call(">=", x, 1)],
    "atanh": lambda x: [call(">", x, -1), call("<", x, 1)],
    "tan": lambda x: _nonzero(call("cos", x)),
    "cot": lambda x: _nonzero(call("sin", x)),
    "mod": lambda x, y: _nonzero(y),
}


@lru_cache(maxsize=4096)
def needs(term: Term) -> tuple[Term, ...]:
    """The innermost first. Each may take those before it for granted."""
    return conjuncts(*_needs(term))


def _needs(term: Term) -> Iterator[Term]:
    if isinstance(term, External):
        domain = term.at(term.declared.domain or ())
        yield from (need for part in (*term.at(term.declared.operands), *domain) for need in needs(part))
        yield from domain
    elif calculus.may_diverge(term) or term.op == "finite":
        yield from [call("finite", term)] * (term.op != "finite")
    elif isinstance(term, Binder):
        yield from (need for limit in term.limits for need in needs(limit))
        yield from _of_range(term)
        yield from (_on_every_term(term, need) for need in needs(term.body))
    elif term.op == "cases":
        values, conditions = term.args[::2], term.args[1::2]
        for place, (value, condition) in enumerate(zip(values, conditions, strict=True)):
            yield from (_unless(need, conditions[:place]) for need in needs(condition))
            skipped = [denied(condition)] * (condition != TRUE)
            yield from (_unless(need, [*skipped, *conditions[:place]]) for need in needs(value))
        yield from [] if TRUE in conditions else [joined("or", conditions)]
    elif term.op == "pow" and term.sort is Sort.MATRIX and term.has_matrices:
        yield from needs(term.args[0])
        is_inverse = isinstance(power := _literal(term.args[1]), Number) and power.value < 0
        yield from _nonzero(call("det", term.args[0])) * is_inverse
    elif term.op in ("and", "or"):  # One part can settle it while another is undefined.
        for part in term.args:
            others = [x if term.op == "or" else denied(x) for x in term.args if x is not part]
            yield from (_unless(need, others) for need in needs(part))
    else:
        yield from (need for part in term.args for need in needs(part))
        yield from _NEEDS[term.op](*map(_literal, term.args)) if term.op in _NEEDS else ()
        given = calculus.given_in(term) if term.op in calculus.AVERAGES else ()
        if events := [x for x in given if x.sort is Sort.EVENT]:
            yield call(
                ">", call("probability", joined("and", events), *(x for x in given if x not in events)), 0
            )


def _of_range(binder: Binder) -> Iterator[Term]:
    if binder.op == "integral" and not any(map(calculus.is_infinite, binder.limits)):
        yield call("<=", *binder.limits)
    elif binder.op in calculus.EXTREMES and (ends := calculus.whole_range(binder)):
        yield from (*(call("integer", end) for end in ends if not isinstance(end, Number)), call("<=", *ends))
    elif binder.op in calculus.EXTREMES and any(x.op != "integer" for x in binder.guards):
        sets = [x.args[1] for x in binder.guards if x.op == "member"]
        yield (
            call(">=", call("size", *sets), 1)
            if len(binder.guards) == len(sets) == 1
            else calculus.somewhere(binder)
        )


def _unless(need: Term, excuses: Sequence[Term]) -> Term:
    return joined("or", [x for x in (need, *excuses) if x != FALSE] or [FALSE])


def _on_every_term(binder: Binder, need: Term) -> Term:
    if (
        binder.op in ("sum", "product")
        and binder.limits
        and not binder.guards
        and binder.variables[0] not in need.free
    ):
        return _unless(need, [call("<", *binder.limits[::-1])])
    return Binder("forall", binder.variables, need, guards=calculus.range_of(binder))


def _literal(term: Term) -> Term:
    """`-1` or `1/2` as the number that it spells."""
    parts = [_literal(part) for part in term.args] if term.op in ("neg", "reciprocal", "mul") else []
    values = [part.value for part in parts if isinstance(part, Number)]
    if not parts or len(values) < len(parts) or (term.op == "reciprocal" and not values[0]):
        return term
    return Number(
        -values[0]
        if term.op == "neg"
        else 1 / values[0]
        if term.op == "reciprocal"
        else prod(values[1:], start=values[0])
    )
