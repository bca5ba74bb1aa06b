"""The leading terms of a result as one variable grows or vanishes."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import Any

import sympy as sp
from sympy import Expr, S, oo

from symbounds.algebra import rational
from symbounds.algebra.conditions import merge
from symbounds.algebra.series.continuity import require_fixed_sizes
from symbounds.algebra.series.limits import leading
from symbounds.algebra.tidy import tidy
from symbounds.algebra.values import natural_logs
from symbounds.convex.question import Question, by_cases, explained, inherited, require_possible
from symbounds.errors import InputError, UnsupportedError
from symbounds.notation.read.scope import Scope
from symbounds.results import Derivation, Step

MOST_TERMS = 8


def rate(result: Any, x: Any, to: Any = oo, terms: int = 1, assume: Any = ()) -> Derivation:
    """The first `terms` terms of the result's expansion as `x` tends to `to`, which is `oo` or 0 from above.

    The other variables stay fixed. The rest is of smaller order than the last term shown.

    `result` is a `Derivation`, an expression or text, and `x` a symbol or its name. `assume` gives the signs
    that the answer depends on. Returns a `Derivation`.
    """
    if isinstance(terms, bool) or not isinstance(terms, int) or not 1 <= terms <= MOST_TERMS:
        raise InputError(f"terms is a whole number from 1 to {MOST_TERMS}, not {terms!r}.")
    scope = Scope(result, x, assume)
    assumed, value = scope.assumptions(assume), natural_logs(scope.expression(result))
    variable, target = scope.symbol(x), scope.expression(to)
    if target not in (0, oo):
        raise InputError(
            f"to is 0 or oo, not {target}. For another point, substitute {variable} = point + h."
        )
    require_fixed_sizes([value], variable, getattr(result, "dimension", None))
    if variable not in value.free_symbols:
        names = ", ".join(sorted(map(str, value.free_symbols))) or "none"
        raise InputError(f"{value} does not depend on {variable}. Its variables are: {names}.")
    conditions = merge(scope.conditions, assumed)
    require_possible(assumed and conditions)
    fixed = merge(c for c in conditions if variable not in c.free_symbols)
    question = Question(_summed(value, variable), variable, oo, (), fixed)
    found = by_cases(partial(_answer, to=target, count=terms), question)
    return inherited(replace(found, conditions=merge(conditions, found.conditions)), result)


def _summed(value: Expr, x: sp.Symbol) -> Expr:
    """With each sum or product whose length is `x` in closed form."""
    value = value.replace(
        lambda e: isinstance(e, sp.Sum | sp.Product) and x in e.free_symbols, lambda e: e.doit()
    )
    for total in value.atoms(sp.Sum, sp.Product):
        if any(limit.has(x) for limit in total.limits):
            raise UnsupportedError(
                f"{total} has no closed form in {x}. Give its terms values first, with .subs()."
            )
    return value


def _as_power(exponent: Expr) -> Expr:
    """`exp(t log(a))` as `a**t`."""
    logs = [factor for factor in sp.Mul.make_args(exponent) if isinstance(factor, sp.log)]
    return logs[0].args[0] ** (exponent / logs[0]) if len(logs) == 1 else sp.exp(exponent)


def _answer(question: Question, to: Expr, count: int) -> Derivation:
    params, x = question.parameters(), question.lam
    value = params.inward(question.function)
    with explained(params):
        found, whole = leading(value, params.lam, to, params, count)
    found = [(c, size.replace(sp.exp, _as_power)) for c, size in found]
    parts = [
        tidy(params.outward(sp.factor(c)), question.conditions) * params.outward(size) for c, size in found
    ]
    rest = "nothing is left out" if whole else "the rest is of smaller order than #3"
    last = params.outward(found[-1][1]) if found else S.Zero
    # Where its last coefficient is 0, what is left out is no longer smaller than what is shown.
    factors = () if whole or not found else rational.nonzero(rational.factor(found[-1][0]))
    needed = merge(params.outward(c) for c in factors if not params.shows(c))
    step = Step(sp.Add(*parts), f"as #1 tends to #2; {rest}", (x, to, last))
    return Derivation(sp.Add(*parts), needed, (step,))
