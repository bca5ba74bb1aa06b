"""The least population risk of a fixed hypothesis, for finite data."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, NoReturn

from sympy import Expr, Gt, Matrix, Min, Poly, S, Symbol, Tuple, hessian

from symbounds.algebra.conditions import Conditions, merge
from symbounds.algebra.rational import factored
from symbounds.algebra.signs import evident, impossible, maximal, surely_positive
from symbounds.algebra.substitute import substitute
from symbounds.errors import LimitError, SymboundsError, UnsupportedError
from symbounds.learning.finite.rules import Rules
from symbounds.rules.values import Value, leaves, to_sympy

_MOST_COORDINATES = 8

Risk = Callable[[Value], Expr]


class Best(NamedTuple):
    """The least risk, how it was found in the words and terms of a step, and what that needs."""

    risk: Expr
    because: str
    terms: tuple[Expr, ...] = ()
    conditions: Conditions = ()


def least_risk(
    risk_of: Risk, outputs: Sequence[Value], hypotheses: Sequence[Any] | None, rules: Rules, known: Conditions
) -> Best:
    """Among the hypotheses, or with none, among all values shaped like the outputs."""
    if not hypotheses:
        return _best_real(risk_of, outputs, known)
    return _best_listed(risk_of, [rules.reader.value(x, {}, "`hypotheses`") for x in hypotheses], known)


def _best_listed(risk_of: Risk, values: Sequence[Value], known: Conditions) -> Best:
    gains = dict.fromkeys(-risk_of(w) for w in values)
    least = [-x for x in maximal(gains, lambda gap: surely_positive(factored(gap), known, strict=False))]
    risk = least[0] if len(least) == 1 else Min(*least, evaluate=False)
    return Best(risk, f"the least over the {len(values)} given hypotheses")


def _best_real(risk_of: Risk, outputs: Sequence[Value], known: Conditions) -> Best:
    """Over all numbers, or tuples shaped like the outputs, if the risk is a strictly convex quadratic."""
    unknowns: list[Symbol] = []
    w = _unknown_like(outputs, unknowns)
    if not 0 < len(unknowns) <= _MOST_COORDINATES:
        _refuse(f"it has {len(unknowns)} coordinates, and the limit is {_MOST_COORDINATES}")
    try:
        risk = risk_of(w)
    except LimitError:
        raise
    except SymboundsError:
        _refuse("the loss cannot be read as a formula in w")
    if not risk.is_polynomial(*unknowns) or Poly(risk, *unknowns).total_degree() > 2:
        _refuse("the risk is not quadratic in w")
    for output in outputs:
        there = substitute(risk, dict(zip(unknowns, map(to_sympy, leaves(output)), strict=True)))
        if factored(there - risk_of(output)) != 0:
            _refuse("the loss is not one formula in w")
    curvature = hessian(risk, unknowns).applyfunc(factored)
    minors = (factored(curvature[:j, :j].det(method="berkowitz")) for j in range(1, len(unknowns) + 1))
    needed = merge(Gt(minor.as_content_primitive()[1], 0) for minor in minors)
    if any(impossible(condition, known) for condition in needed):
        _refuse("the risk is not strictly convex in w")
    origin = dict.fromkeys(unknowns, S.Zero)
    slope = Matrix([risk.diff(x).xreplace(origin) for x in unknowns])
    point = (-curvature.LUsolve(slope)).applyfunc(factored)
    return Best(
        factored(risk.xreplace(origin) + slope.dot(point) / 2),
        "a convex quadratic is least where its gradient is 0, at #1",
        (Tuple(*point) if isinstance(w, tuple) else point[0],),
        tuple(condition for condition in needed if not evident(condition, known)),
    )


def _unknown_like(outputs: Sequence[Value], unknowns: list[Symbol]) -> Value:
    tuples = [x for x in outputs if isinstance(x, tuple)]
    if len(tuples) == len(outputs) and len(set(map(len, tuples))) == 1:
        return tuple(_unknown_like(column, unknowns) for column in zip(*tuples, strict=True))
    if tuples or any(isinstance(x, str) for x in outputs):
        _refuse("the outputs are not numbers, or tuples of one shape")
    unknowns.append(Symbol(f"hypothesis_coordinate_{len(unknowns) + 1}", real=True))
    return unknowns[-1]


def _refuse(reason: str) -> NoReturn:
    raise UnsupportedError(
        f"The best hypothesis w cannot be found exactly: {reason}. "
        "List those to compare with, as in excess_risk(hypotheses=[0, 1])."
    ) from None
