"""The decoupling lemma, from Donsker-Varadhan, with the envelope left abstract.

For `(X, Y)` and an independent pair `(X', Y')` with the same marginals, let `gap = E f(X', Y') - E f(X, Y)`.
If `psi_+(lam)` and `psi_-(lam)` lie above the centred CGF of `f(X', Y')` at `lam` and at `-lam`, then
`-psi_+^{*-1}(I(X; Y)) <= gap <= psi_-^{*-1}(I(X; Y))`.
"""

from __future__ import annotations

from functools import cache

from sympy import Basic, Ge, Gt, Le, Symbol, symbols
from sympy.logic.boolalg import Boolean

from symbounds import prover
from symbounds.algebra.labels import Label
from symbounds.convex.names import cgf_label, envelope_label
from symbounds.errors import UnsupportedError
from symbounds.learning.general.quantities import GAP, INFORMATION, inverse
from symbounds.results import Step


@cache
def lemma_steps(sign: int) -> tuple[Step, ...]:
    """The proof of `-sign * gap <= psi^{*-1}(I)`. The prover checks each step that is algebra."""
    lam = Symbol("lambda", positive=True)
    u, joint, apart, cgf, psi, x = symbols("u joint apart cgf psi x", real=True)
    shift, objective = sign * (joint - apart), (u + psi) / lam
    names = {
        u: INFORMATION,
        joint: Label("E[f(X, Y)]", r"\mathbb{E}[f(X, Y)]"),
        apart: Label("E[f(X', Y')]", r"\mathbb{E}[f(\bar{X}, \bar{Y})]"),
        cgf: cgf_label(sign * lam),
        psi: envelope_label(sign, lam),
    }

    def step(statement: Boolean, because: str, *terms: Basic) -> Step:
        sides = (side.xreplace(names) for side in statement.args)
        return Step(statement.func(*sides, evaluate=False), because, tuple(t.xreplace(names) for t in terms))

    # The log of E exp(sign lam f(X', Y')) is the centred CGF plus sign lam E f(X', Y').
    variational = Ge(u, sign * lam * joint - (cgf + sign * lam * apart))
    enveloped = Le(cgf, psi)
    tilted = _checked(Le(lam * shift, u + psi), variational, enveloped)
    divided = _checked(Le(shift, objective), tilted)
    # The inverse dual is the infimum of the x with psi*(x) > u: those above some value of the objective.
    _checked(Gt(lam * x - psi, u), Gt(x, objective))
    _checked(Gt(x, objective), Gt(lam * x - psi, u))
    test = Label("#1 f", "#1 f", sign * lam)
    copy = Label("f(X', Y')", r"f(\bar{X}, \bar{Y})")
    bound = (-inverse(sign, u), GAP) if sign > 0 else (GAP, inverse(sign, u))
    because = "Donsker-Varadhan with the function #1, for #2 with #3 finite"
    return (
        Step(None, "Let #1 be the centred CGF of #2, taken at independent copies.", (cgf_label(lam), copy)),
        step(variational, because, test, Gt(lam, 0, evaluate=False), psi),
        step(enveloped, "the envelope, by assumption"),
        step(tilted, "from the two lines above"),
        step(divided, "dividing by #1", lam),
        step(
            Le(*bound, evaluate=False),
            "the infimum over #1 is the inverse dual, since #2 exceeds #3 exactly when #4 exceeds #5",
            *(lam, x, objective, lam * x - psi, u),
        ),
    )


def _checked(statement: Boolean, *premises: Boolean) -> Boolean:
    if not prover.holds(statement, premises):
        raise UnsupportedError(f"The prover could not check the step {statement} of the decoupling lemma.")
    return statement
