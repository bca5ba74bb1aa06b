"""Prove that psi is convex and starts at 0, or say where it is not."""

from __future__ import annotations

from itertools import pairwise

import sympy as sp
from sympy import Expr, Ge, Gt, S
from sympy.logic.boolalg import Boolean

from symbounds import prover
from symbounds.algebra import rational
from symbounds.algebra.conditions import Conditions, merge
from symbounds.algebra.derivative import derivative
from symbounds.convex.parameters import Parameters, relevant
from symbounds.convex.pieces import Piece, mixture, value_at
from symbounds.errors import DomainError, UnsupportedError
from symbounds.results import Step, Verdict


def require_start(pieces: list[Piece], params: Parameters, name: str = "psi") -> None:
    """Raise unless the function is finite just above 0 and tends to 0 there."""
    if not pieces:
        raise DomainError(f"{name} is not finite and real for any small {params.lam} > 0.")
    first = value_at(pieces[0].formula, S.Zero, 1, params)
    if not params.vanishes(first):
        raise DomainError(
            f"{name} must be 0 at {params.lam} = 0, but is {params.outward(first)}: subtract that."
        )


def require_convex(pieces: list[Piece], params: Parameters) -> Step:
    """Raise unless each piece is convex, and the pieces join with no jump and no fall in slope."""
    lam = params.lam
    for piece in pieces:
        if not _convex(piece.formula, piece.where(lam), params):
            _demand(Ge(derivative(piece.formula, lam, 2), 0, evaluate=False), piece.where(lam), params)
    for left, right in pairwise(pieces):
        place = f"psi is not convex at {lam} = {params.outward(left.end)}"
        for order, fault in ((0, "it jumps"), (1, "its slope falls")):
            before = value_at(derivative(left.formula, lam, order), left.end, -1, params)
            after = value_at(derivative(right.formula, lam, order), left.end, 1, params)
            change = after - before
            if change.is_finite is not False and change is not S.NaN:
                if params.vanishes(change) or (order and params.nonnegative(change)):
                    continue
                params.sign(change)
            raise DomainError(f"{place}: {fault} from {params.outward(before)} to {params.outward(after)}.")
    return Step(None, "the function of #1 is proved to be convex and to start at 0", (lam,))


def _convex(f: Expr, where: Conditions, params: Parameters) -> bool:
    """By the rules for sums, multiples and log-sum-exp, or else by the second derivative."""
    lam = params.lam
    scale, core = f.as_independent(lam, as_Add=False)
    if not derivative(core, lam).has(lam):
        return True
    if core.is_Add or isinstance(core, sp.Sum):
        terms = core.args if core.is_Add else [core.function]
        if all(_convex(scale * term, where, params) for term in terms):
            return True
    if isinstance(core, sp.log) and mixture(core.args[0], params) and params.nonnegative(scale):
        return True
    return params.nonnegative(rational.factor(derivative(f, lam, 2)), where)


def verdict_on(claim: Boolean, where: Conditions, params: Parameters) -> Verdict:
    """The prover's full verdict on a claim for `lam > 0`, in the user's symbols."""
    keep = {params.lam: params.lam}
    conditions = merge(params.given, (params.outward(condition, keep) for condition in where))
    claim = params.outward(claim, keep)
    return prover.verdict_on(claim, relevant(claim, conditions))


def point_of(verdict: Verdict) -> str:
    return ", ".join(f"{name} = {value}" for name, value in (verdict.counterexample or {}).items())


def _demand(claim: Ge, where: Conditions, params: Parameters) -> None:
    verdict = verdict_on(claim, where, params)
    if verdict.status == "proved":
        return
    advice = _advice(claim, where, params)
    if verdict.status == "undecided":
        goal = f"{params.outward(rational.factor(claim.lhs))} >= 0"
        raise UnsupportedError(f"Cannot show that psi is convex, which needs {goal}.{advice}")
    point = point_of(verdict)
    if params.lam not in (verdict.counterexample or {}):
        point = ", ".join(filter(None, (point, f"any {params.lam} in range")))
    raise DomainError(f"psi is not convex: its second derivative is negative at {point}.{advice}")


def _advice(claim: Ge, where: Conditions, params: Parameters) -> str:
    """Assumptions on the parameters under which the claim holds."""
    symbols = sorted(claim.free_symbols - {params.lam}, key=str)
    signs = [Gt(x, 0) for x in symbols if not (x.is_positive or x.is_negative)]
    constant = (
        rational.factor(claim.lhs).as_independent(params.lam, as_Add=False)[0].as_content_primitive()[1]
    )
    own = [Gt(constant, 0)] if constant.free_symbols else []
    for extra in (*([sign] for sign in signs), signs, own):
        possible = extra and S.false not in extra and not any(params.shows(sp.Not(c)) for c in extra)
        if possible and params.shows(claim, (*where, *extra)):
            return " Assume " + " and ".join(f'"{params.outward(c)}"' for c in extra) + "."
    return ""
