"""What a call asks, read from its arguments; and answers that split on a degenerate parameter."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import sympy as sp
from sympy import Basic, Eq, Expr, S, Symbol, oo
from sympy.core.relational import Relational
from sympy.logic.boolalg import Boolean

from symbounds.algebra import rational
from symbounds.algebra.conditions import Conditions, merge
from symbounds.algebra.series.expansion import NoExpansion, UnknownSign
from symbounds.algebra.signs import evident
from symbounds.algebra.substitute import substitute
from symbounds.algebra.values import natural_logs
from symbounds.convex.parameters import Parameters
from symbounds.errors import InputError, LimitError, UnsupportedError
from symbounds.notation.read.scope import Scope
from symbounds.prover import holds, verdict_on
from symbounds.results import Derivation, Step

MOST_OPERATIONS = 20_000
MOST_SPLITS = 4


@dataclass(frozen=True)
class Question:
    """A function of `lam` on `0 < lam < upper`, other formulas that go with it, and the conditions."""

    function: Expr
    lam: Symbol
    upper: Expr
    others: tuple[Expr, ...]
    conditions: Conditions

    def parameters(self, *others: Expr) -> Parameters:
        return Parameters([self.function, self.upper, *others], self.lam, self.conditions)


def read(function: Any, lam: Any, others: tuple[Any, ...], assume: Any, upper: Any = None) -> Question:
    """A result's domain comes along, and an assumption `lam < b` counts as `upper=b`."""
    scope = Scope(function, lam, others, assume, upper)
    symbol = scope.symbol(lam)
    assumed = scope.assumptions(assume)
    f, *rest = (with_domain(thing, natural_logs(scope.expression(thing))) for thing in (function, *others))
    if any(e.has(sp.I, S.NaN, S.ComplexInfinity) for e in (f, *rest)):
        raise InputError("A formula is undefined or not real. Look for a division by 0 or a negative root.")
    if sp.count_ops(f) > MOST_OPERATIONS:
        raise LimitError(f"The function has more than {MOST_OPERATIONS:,} operations.")
    if symbol not in f.free_symbols and f.free_symbols and isinstance(function, str | Derivation):
        names = ", ".join(sorted(map(str, f.free_symbols)))
        raise InputError(f"{f} does not mention {symbol}. Its variables are {names}: name one of them.")
    ends = [] if upper is None else [scope.expression(upper)]
    ends += [_end(condition, symbol) for condition in assumed if symbol in condition.free_symbols]
    if any(symbol in end.free_symbols for end in ends):
        raise InputError(f"upper must not mention {symbol}.")
    brought = (c for c in scope.conditions if not (assumed and evident(c, assumed)))
    conditions = [c for c in merge(brought, assumed) if symbol not in c.free_symbols]
    conditions += [c for c in scope.defined if symbol not in c.free_symbols and not holds(c, conditions)]
    require_possible(merge(assumed and conditions))
    return Question(f, symbol, sp.Min(*ends), tuple(rest), merge(conditions))


def require_possible(conditions: Conditions) -> None:
    """The prover raises for assumptions that cannot all hold."""
    if conditions:
        verdict_on(sp.Ge(1, 0, evaluate=False), conditions)


def with_domain(thing: Any, value: Expr) -> Expr:
    if not isinstance(thing, Derivation) or thing.domain in (None, S.true) or value.has(oo):
        return value
    return infinite_outside(value, thing.domain)


def infinite_outside(value: Expr, domain: Boolean) -> Expr:
    return sp.Piecewise((value, domain), (oo, True))


def _end(condition: Boolean, lam: Symbol) -> Expr:
    if isinstance(condition, Relational) and condition.rel_op in ("<", "<=", ">", ">="):
        if condition.gts == lam and condition.lts.is_nonpositive:
            return oo
        if condition.lts == lam:
            return condition.gts
    raise InputError(f"{lam} runs over 0 <= {lam} < upper, so cannot assume {condition}. Use upper= instead.")


def inherited(result: Derivation, *sources: Any) -> Derivation:
    """With the model, the steps and the unproved premises of the results that it was made from."""
    given = [source for source in sources if isinstance(source, Derivation)]
    return replace(
        result,
        steps=(*dict.fromkeys(step for source in given for step in source.steps), *result.steps),
        dimension=next((source.dimension for source in given if source.dimension is not None), None),
        rests_on=tuple(dict.fromkeys(name for source in (*given, result) for name in source.rests_on)),
        model=tuple(dict.fromkeys(step for source in given for step in source.model)),
    )


class Degenerate(Exception):
    """The work needs `x = value` treated apart from `rest`."""

    def __init__(self, x: Expr, value: Expr, rest: Boolean) -> None:
        super().__init__(x, value, rest)
        self.x, self.value, self.rest = x, value, rest


@contextmanager
def explained(params: Parameters) -> Iterator[None]:
    """An unknown sign becomes a split into cases if it only lacks strictness, and else a plain error."""
    try:
        yield
    except UnknownSign as unknown:
        constant = sp.Mul(*sp.fraction(unknown.constant))  # It has the quotient's sign, and is defined at 0.
        split = params.degenerate(constant)
        if split is not None:
            raise Degenerate(*split) from None
        open_factors = [f for f in sp.Mul.make_args(rational.factor(constant)) if not params.sign_on(f)]
        plain = sp.Mul(*(f.base if f.is_Pow and f.exp.is_odd else f for f in open_factors))
        raise InputError(str(UnknownSign(params.outward(plain)))) from None
    except NoExpansion as failure:
        raise UnsupportedError(f"Cannot follow the formula to a limit in {params.lam}. {failure}") from None


def by_cases(answer: Callable[[Question], Derivation], question: Question, depth: int = 0) -> Derivation:
    """The answer, with a branch for each degenerate value of a parameter that the general one gets wrong."""
    try:
        found = answer(question)
        return replace(found, conditions=merge(question.conditions, found.conditions))
    except Degenerate as split:
        x, value, rest = split.x, split.value, split.rest
    if depth == MOST_SPLITS:
        raise InputError(str(UnknownSign(x - value)))

    def put(e: Any) -> Any:
        return substitute(e, {x: value})

    general = by_cases(answer, replace(question, conditions=merge(question.conditions, [rest])), depth + 1)
    function, upper, *others = map(put, (question.function, question.upper, *question.others))
    conditions = merge(map(put, question.conditions))
    if S.false in conditions or _undefined(function):
        return general
    special = by_cases(answer, Question(function, question.lam, upper, tuple(others), conditions), depth + 1)
    there = Eq(x, value)

    def joined(usual: Any, unusual: Any) -> Any:
        if usual is None:
            return None
        defined = not any(_undefined(put(part)) for part in usual.atoms(sp.Pow, sp.log))
        if defined and _same(put(usual), unusual):
            return usual
        if isinstance(usual, Expr):
            pieces = unusual.args if isinstance(unusual, sp.Piecewise) else [(unusual, S.true)]
            rest = usual.args if isinstance(usual, sp.Piecewise) else [(usual, True)]
            return sp.Piecewise(*((e, sp.And(there, c)) for e, c in pieces), *rest)
        return sp.Or(sp.And(there, unusual), sp.And(sp.Not(there), usual))

    return replace(
        general,
        value=joined(general.value, special.value),
        optimum=joined(general.optimum, special.optimum),
        domain=joined(general.domain, special.domain),
        conditions=merge(
            (c for c in general.conditions if c in question.conditions),
            (sp.Or(there, c) for c in general.conditions if c != rest and c not in question.conditions),
            (sp.Or(~there, c) for c in special.conditions if c not in conditions),
        ),
        steps=(*general.steps, Step(special.value, "the value where #1, which is treated apart", (there,))),
        rests_on=tuple(dict.fromkeys(general.rests_on + special.rests_on)),
    )


def _undefined(e: Basic) -> bool:
    return e.has(S.NaN, S.ComplexInfinity)


def _same(a: Basic, b: Basic) -> bool:
    plain = isinstance(a, Expr) and not any(e.has(sp.Piecewise, oo) or _undefined(e) for e in (a, b))
    return a == b or (plain and rational.cancel(a - b) == 0)
