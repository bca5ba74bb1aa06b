"""Sub-Gaussian and sub-gamma envelopes of a CGF: found and proved, or the user's own, checked."""

from __future__ import annotations

from dataclasses import replace
from functools import lru_cache, partial
from typing import Any

import sympy as sp
from sympy import Expr, Ge, Le, Lt, S, oo

from symbounds.algebra.derivative import derivative
from symbounds.algebra.series.expansion import NoExpansion, UnknownSign
from symbounds.algebra.series.limits import limit
from symbounds.algebra.substitute import substitute
from symbounds.algebra.tidy import tidy
from symbounds.convex.convexity import point_of, require_start, verdict_on
from symbounds.convex.fitting import Fit, Fitter, is_below
from symbounds.convex.names import envelope_label
from symbounds.convex.parameters import Parameters
from symbounds.convex.pieces import Piece, finite_ends, split, value_at
from symbounds.convex.question import Question, by_cases, explained, infinite_outside, inherited, read
from symbounds.errors import DomainError, InputError, UnsupportedError
from symbounds.results import Derivation, Step
from symbounds.results.step import equation

_KINDS = {None: "sub-Gaussian or sub-gamma", "subgaussian": "sub-Gaussian", "subgamma": "sub-gamma"}


def envelope(
    cgf: Any, lam: Any, tail: str = "upper", kind: str | None = None, psi: Any = None, assume: Any = ()
) -> Derivation:
    """A function proved to be at least `cgf(lam)`, or `cgf(-lam)` for the lower tail, for all `lam >= 0`.

    It is `v lam^2 / 2` (`kind="subgaussian"`) or `v lam^2 / (2 (1 - c lam))` (`"subgamma"`), by default the
    first that exists. With `psi`, that function is checked instead. The value is `oo` outside `.domain`.
    """
    if tail not in ("upper", "lower"):
        raise InputError(f'tail is "upper" or "lower", not {tail!r}.')
    if not isinstance(kind, str | None) or kind not in _KINDS:
        raise InputError(f'kind is "subgaussian", "subgamma" or None, not {kind!r}.')
    if kind is not None and psi is not None:
        raise InputError("Give kind= to find an envelope, or psi= to check your own, but not both.")
    question = read(cgf, lam, () if psi is None else (psi,), assume)
    if psi is None and question.upper is not oo:
        raise InputError(
            f"An envelope on part of the range of {question.lam} is checked, not found: give psi=."
        )
    if tail == "lower":
        question = replace(question, function=substitute(question.function, {question.lam: -question.lam}))
    result = by_cases(partial(_answer, tail=tail, kind=kind), question)
    label = envelope_label(1 if tail == "upper" else -1, question.lam)
    steps: tuple[Step, ...]
    if question.others == (question.function,):
        own = isinstance(cgf, Derivation) and cgf.label is not None and tail == "upper"
        because = f"the least envelope of the {tail} tail: the CGF itself"
        steps = (equation(label, cgf.label if own else result.value, because),)
    else:
        steps = (*result.steps, equation(label, result.value, f"an envelope of the {tail} tail"))
    return inherited(replace(result, label=label, steps=steps), cgf, psi)


@lru_cache(maxsize=256)
def _answer(question: Question, tail: str, kind: str | None) -> Derivation:
    params = question.parameters(*question.others)
    with explained(params):
        f, upper = params.inward(question.function), params.inward(question.upper)
        pieces = split(f, params, upper)
        require_start(pieces, params, f"The CGF's {tail} tail")
        if question.others == (question.function,):
            fit, value, end = Fit(S.Zero, S.Zero), question.function, params.outward(pieces[-1].end)
        elif question.others:
            own = params.inward(question.others[0])
            inner, fit = _check(f, pieces, own, upper, params, tail)
            value, end = question.others[0], params.outward(inner)
        else:
            fit = _find(pieces, params, tail, kind)
            v, c, end = (params.outward(tidy(x, params.conditions)) for x in (fit.v, fit.c, fit.end))
            value = Fit(v, c).formula(question.lam)
    domain = sp.And(*(Lt(question.lam, one) for one in finite_ends(end)))
    shown = params.outward(pieces[0].formula) if len(pieces) == 1 else question.function
    span = "for #1" + " with #2" * (domain is not S.true)
    steps = [params.outward(step) for step in fit.steps]
    nonnegative = Ge(question.lam, 0, evaluate=False)
    steps.append(Step(Le(shown, value, evaluate=False), f"proved {span}", (nonnegative, domain)))
    value = value if value.has(oo) and question.upper is oo else infinite_outside(value, domain)
    return Derivation(value, steps=tuple(steps), domain=domain, rests_on=fit.rests_on)


def _find(pieces: list[Piece], params: Parameters, tail: str, kind: str | None) -> Fit:
    lam, first = params.lam, pieces[0].formula
    none = f"The {tail} tail has no {_KINDS[kind]} envelope"
    slope = value_at(derivative(first, lam), S.Zero, 1, params)
    if not params.vanishes(slope):
        raise InputError(
            f"The CGF is not centred: its slope at 0 is {params.outward(slope)}. Subtract the mean."
        )
    if value_at(derivative(first, lam, 2), S.Zero, 1, params) is oo:
        raise DomainError(f"{none}: the CGF falls to 0 more slowly than {lam}**2.")
    obstacle = _obstacle(pieces[-1], params)
    if obstacle and kind == "subgaussian":
        raise DomainError(f'{none}: {obstacle}. Try kind="subgamma".')
    fit = Fitter(params, kind or ("subgamma" if obstacle else "either")).fit(pieces)
    if fit is None:
        raise UnsupportedError(
            f"No {_KINDS[kind]} envelope of the {tail} tail was proved. Propose one with psi=."
        )
    return fit


def _obstacle(last: Piece, params: Parameters) -> str | None:
    """Why no multiple of `lam**2` is an envelope, if that can be seen."""
    lam = params.lam
    if last.end is not oo:
        return f"the CGF is infinite past {lam} = {params.outward(last.end)}"
    try:
        return f"the CGF outgrows {lam}**2" if limit(last.formula / lam**2, lam, oo, params) is oo else None
    except (NoExpansion, UnknownSign):
        return None


def _check(
    f: Expr, pieces: list[Piece], own: Expr, upper: Expr, params: Parameters, tail: str
) -> tuple[Expr, Fit]:
    """Where the user's function stops being finite, and the reasons that it is an envelope up to there."""
    lam, theirs = params.lam, split(own, params, upper)
    if not theirs:
        raise DomainError(f"psi is not finite and real for any small {lam} > 0.")
    end, stop = theirs[-1].end, pieces[-1].end
    fails = f"{params.outward(own)} is not an envelope of the {tail} tail"
    for point in finite_ends(stop):
        if end is oo or not params.nonnegative(point - end):
            if end is not oo:
                params.sign(point - end)
            raise DomainError(
                f"{fails}: it is finite past {lam} = {params.outward(point)}, and the CGF is not."
            )
    if len(pieces) == 1:
        for fit in Fitter(params, "either").by_support(pieces[0].formula):
            if all(is_below(fit.formula(lam), piece, params) for piece in theirs) and fit.end is oo:
                return end, fit
    single = len(pieces) == 1
    gaps = (
        [replace(p, formula=p.formula - pieces[0].formula) for p in theirs]
        if single
        else split(own - f, params, end)
    )
    for gap in gaps:
        if not is_below(S.Zero, gap, params):
            verdict = verdict_on(Le(0, gap.formula, evaluate=False), gap.where(lam), params)
            if verdict.status == "refuted":
                raise DomainError(f"{fails}: it is below the CGF at {point_of(verdict) or 'every point'}.")
            if verdict.status == "undecided":
                raise UnsupportedError(
                    f"Cannot tell whether psi is an envelope of the {tail} tail. {verdict.reason}"
                )
    return end, Fit(S.Zero, S.Zero)
