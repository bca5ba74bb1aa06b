"""The Legendre dual of a convex function on `lam >= 0`, and its inverse."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any

import sympy as sp
from sympy import Dummy, Expr, Ge, Le, Lt, S, Symbol, oo
from sympy.logic.boolalg import Boolean

from symbounds.algebra.conditions import Conditions, merge
from symbounds.algebra.series.continuity import is_continuous
from symbounds.algebra.series.expansion import NoExpansion, UnknownSign
from symbounds.algebra.series.limits import limit
from symbounds.algebra.signs import evident
from symbounds.algebra.substitute import substitute
from symbounds.algebra.tidy import tidy
from symbounds.convex.convexity import require_convex, require_start
from symbounds.convex.legendre import Regime, Transform
from symbounds.convex.names import dual_label
from symbounds.convex.parameters import Parameters
from symbounds.convex.pieces import split
from symbounds.convex.question import Degenerate, Question, by_cases, explained, inherited, read
from symbounds.errors import DomainError, InputError
from symbounds.prover import holds
from symbounds.results import Case, Derivation, Step
from symbounds.results.step import equation

# The argument, while regimes are found and cached apart from it.
_Y = Dummy("y", real=True)


def dual(psi: Any, lam: Any, x: Any, assume: Any = (), upper: Any = None) -> Derivation:
    """`sup lam x - psi(lam)` over `0 <= lam < upper`, for a convex `psi` with `psi(0) = 0`.

    `upper` defaults to where psi stops being finite. `.optimum` is the best lam, and `.domain` the `x` at
    which the dual is finite. Each formula is text, SymPy or a result,
    and `assume` adds conditions such as "v > 0".
    """
    question = read(psi, lam, (x,), assume, upper)
    return inherited(_transform(question, psi, inverse=False), psi, x)


def inverse_dual(psi: Any, lam: Any, u: Any, assume: Any = (), upper: Any = None) -> Derivation:
    """`inf (u + psi(lam)) / lam` over `0 < lam < upper`, for `u >= 0` and a convex `psi` with `psi(0) = 0`.

    It is the least `x` past which the dual exceeds `u`; at `u = oo`, its limit. `.optimum` is the best lam.
    The arguments are as for `dual`. With no closed form, the result holds the infimum, and still evaluates.
    """
    question = read(psi, lam, (u,), assume, upper)
    (level,) = question.others
    claim = Ge(level, 0, evaluate=False)
    if not _shown(claim, question.conditions):
        if _shown(Lt(level, 0, evaluate=False), question.conditions):
            raise DomainError(f"An inverse dual needs u >= 0, but u is {level}.")
        question = replace(question, conditions=merge(question.conditions, [claim]))
    result = _transform(question, psi, inverse=True)
    cases = []
    for case in u.cases if isinstance(u, Derivation) else ():
        special = inverse_dual(psi, lam, Derivation(case.value, case.conditions), assume, upper)
        cases.append(Case(special.value, special.conditions))
    return inherited(replace(result, cases=tuple(cases)), psi, u)


def _shown(claim: Boolean, conditions: Conditions) -> bool:
    if claim.has(oo, -oo) and claim.is_Relational:
        claim = claim.func(*claim.args)
    if claim in (S.true, S.false):
        return bool(claim)
    return evident(claim, conditions) or holds(claim, conditions)


def _transform(question: Question, psi: Any, inverse: bool) -> Derivation:
    (y,) = question.others
    if question.lam in y.free_symbols:
        raise InputError(f"The argument {y} must not mention {question.lam}, which is optimised over.")
    result = by_cases(partial(_answer, inverse=inverse), question)
    label = dual_label(psi.label if isinstance(psi, Derivation) else None, question.lam, y, inverse)
    last = equation(label, result.value, "the value at the optimum")
    return replace(
        result, label=label, steps=(*result.steps, last), domain=None if inverse else result.domain
    )


def _answer(question: Question, inverse: bool) -> Derivation:
    """Keep the regimes that the argument can fall in."""
    (y,), known = question.others, question.conditions
    regimes, convex = _regimes(replace(question, others=()), inverse, y is oo)
    first = regimes[0]
    if first.absorbed and y != first.top and _shown(Ge(y, first.top, evaluate=False), known):
        regimes = regimes[1:]
    kept: list[tuple[Regime, Boolean]] = []
    for regime in regimes:
        within = S.true if regime.top is oo else (Le if regime.closed else Lt)(y, regime.top)
        if _shown(within, known):
            kept.append((regime, S.true))
            break
        if not _shown(sp.Not(within), known):
            kept.append((regime, within))
    finite = [within for regime, within in kept if regime.value is not oo]

    def put(e: Any) -> Any:
        if isinstance(e, sp.Eq):
            return sp.Eq(put(e.lhs), put(e.rhs), evaluate=False)
        return None if e is None else e.xreplace({_Y: y})

    return Derivation(
        sp.Piecewise(*((put(regime.value), within) for regime, within in kept)),
        optimum=sp.Piecewise(*((put(regime.optimum), within) for regime, within in kept)),
        domain=finite[-1] if finite else S.false,
        steps=(convex, *(Step(put(s.statement), s.because, tuple(map(put, s.terms))) for s in _steps(kept))),
    )


def _steps(kept: list[tuple[Regime, Boolean]]) -> Iterator[Step]:
    """Those of each regime that can apply, which say where they do if there are several."""
    earlier: list[Boolean] = []
    for regime, within in kept:
        where = sp.And(*map(sp.Not, earlier[-1:]), within)
        for step in regime.steps:
            because = f"for #{len(step.terms) + 1}: {step.because}"
            yield step if where is S.true else Step(step.statement, because, (*step.terms, where))
        earlier.append(within)


@lru_cache(maxsize=256)
def _regimes(question: Question, inverse: bool, infinite: bool) -> tuple[list[Regime], Step]:
    params = question.parameters()
    y = params.fresh("u", positive=True) if inverse else params.fresh("x")
    with explained(params):
        upper = params.inward(question.upper)
        if upper is not oo and params.sign(upper) <= 0:
            raise DomainError(f"upper must be positive, but is {question.upper}.")
        pieces = split(params.inward(question.function), params, upper)
        require_start(pieces, params)
        convex, transform = require_convex(pieces, params), Transform(pieces, params, y, inverse)
        regimes = [transform.at_infinity()] if infinite else transform.regimes()
    outward = partial(params.outward, also={y: _Y})

    def neat(e: Expr) -> Expr:
        return outward(e if e.has(sp.Lambda) else tidy(e, params.conditions))

    outer = [replace(r, top=neat(r.top), value=neat(r.value), optimum=neat(r.optimum)) for r in regimes]
    return [replace(r, steps=tuple(map(outward, r.steps))) for r in outer], outward(convex)


def finite_until(psi: Expr, lam: Symbol, conditions: Conditions, upper: Expr = oo) -> Expr:
    """The first `lam > 0` at which psi has a pole or stops being real; `upper` if that comes first."""
    params = Parameters([psi, upper], lam, conditions)
    try:
        with explained(params):
            pieces = split(params.inward(psi), params, params.inward(upper))
    except Degenerate as tie:
        raise InputError(str(UnknownSign(tie.x - tie.value))) from None
    return params.outward(pieces[-1].end) if pieces else S.Zero


def limit_at_zero(f: Expr, lam: Symbol, conditions: Conditions) -> Expr | None:
    """The limit as `lam` falls to 0; `None` if it is not found."""
    if is_continuous(f, lam, S.Zero):
        return substitute(f, {lam: S.Zero})
    params = Parameters([f], lam, conditions)
    try:
        return params.outward(limit(params.inward(f), params.lam, S.Zero, params))
    except (NoExpansion, UnknownSign):
        return None
