"""One side of the bound on gen, for a loss with finitely many values."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

from sympy import Add, Dummy, Expr, Gt, Le, Max, Min, S, Symbol

from symbounds import convex, prover
from symbounds.algebra.conditions import Conditions, merge
from symbounds.algebra.labels import Label
from symbounds.algebra.rational import factored
from symbounds.algebra.substitute import substitute
from symbounds.learning.general.lemma import DONSKER_VARADHAN, HOEFFDING, envelope_label, inverse_label
from symbounds.learning.general.problems import envelope_variable
from symbounds.notation.read.scope import Scope
from symbounds.probability.finite.information import Amount, centred_cgf, inverse_dual, mean_of
from symbounds.probability.finite.laws import Law
from symbounds.probability.finite.values import to_sympy
from symbounds.results import Derivation, Step
from symbounds.results.step import equation

BERNSTEIN = "Bernstein's bound on the CGF of a bounded variable"

_LAM, _U = Symbol("lambda", nonnegative=True), Dummy("u", nonnegative=True)
_V, _C = Dummy("v", positive=True), Dummy("c", positive=True)
_MOST_SHOWN = 6

# The inverse dual of an envelope of a law's upper tail.
Inverse = Callable[[Expr], Expr]


class Side:
    """The lower bound from the upper tail (`sign` 1), or the upper bound from the lower tail (`sign` -1)."""

    def __init__(self, sign: int, tails: str, psi: Any, known: Conditions) -> None:
        self._sign, self._tails, self._psi, self._known = sign, tails, psi, known
        self.label = Label(*(("lower", r"\mathrm{lower}") if sign > 0 else ("upper", r"\mathrm{upper}")))
        self.because = "the decoupling lemma for each sample, weighted as in the empirical risk"
        self.rests_on = {DONSKER_VARADHAN: None}
        self.conditions: Conditions = ()
        self.steps: list[Step] = []
        self._inverses: dict[Any, Inverse] = {}

    def bound(self, shares: Law) -> Amount:
        """`shares` weighs each pair of a sample's information and the law of the loss on a fresh one."""
        terms = [self._term(information, losses) for information, losses in shares]
        weights = [-self._sign * to_sympy(share) for share in shares.values()]
        return Amount.combine(lambda *xs: Add(*(w * x for w, x in zip(weights, xs, strict=True))), *terms)

    def _term(self, information: Amount, losses: Sequence[tuple[Expr, Expr]]) -> Amount:
        if losses not in self._inverses:
            law = {self._sign * loss: probability for loss, probability in losses}
            build = (
                self._own
                if self._psi is not None
                else self._exact
                if self._tails == "exact"
                else self._simple
            )
            self._inverses[losses] = build(law)
        term = Amount.combine(self._inverses[losses], information)
        label = inverse_label(self._sign, information.inside)
        self._note(equation(label, term.inside, "the inverse dual, at a sample's information"))
        return term

    def _exact(self, law: Law) -> Inverse:
        if len(self.steps) < _MOST_SHOWN:
            self._note(
                equation(envelope_label(self._sign, _LAM), centred_cgf(law, _LAM), "the loss's own CGF")
            )
        return lambda u: inverse_dual(law, u)

    def _simple(self, law: Law) -> Inverse:
        self.rests_on[BERNSTEIN] = None
        mean = mean_of(law)
        variance = factored(Add(*(p * value**2 for value, p in law.items())) - mean**2)
        values, (psi, inverse) = {_V: variance, _C: (Max(*law) - mean) / 3}, _subgamma()
        because = "from the loss's variance and range"
        self._note(equation(envelope_label(self._sign, _LAM), psi.xreplace(values), because))
        return lambda u: inverse.xreplace({**values, _U: u})

    def _own(self, law: Law) -> Inverse:
        """The user's envelope is proved first: against Hoeffding's if that will do, else against the CGF."""
        scope = Scope(*law, *law.values(), *self._known, self._psi)
        lam = envelope_variable(self._psi, scope)
        psi = self._psi if isinstance(self._psi, Derivation) else scope.expression(self._psi)
        inverse = convex.inverse_dual(psi, lam, _U, assume=self._known)
        hoeffding = (Max(*law) - Min(*law)) ** 2 * lam**2 / 8
        formula = scope.expression(psi)
        if prover.holds(Le(hoeffding, formula, evaluate=False), merge(self._known, [Gt(lam, 0)])):
            self.rests_on[HOEFFDING] = None
        else:
            cgf = Derivation(centred_cgf(self._signed_back(law), lam), self._known, domain=S.true)
            proof = convex.envelope(cgf, lam, tail="upper" if self._sign > 0 else "lower", psi=psi)
            self.rests_on.update(dict.fromkeys(proof.rests_on))
        self._note(equation(envelope_label(self._sign, lam), formula, "proved to lie above the loss's CGF"))
        self.conditions = merge(self.conditions, [c for c in inverse.conditions if not c.has(_U, lam)])
        return lambda u: substitute(inverse.value, {_U: u})

    def _signed_back(self, law: Law) -> Law:
        return {self._sign * value: probability for value, probability in law.items()}

    def _note(self, step: Step) -> None:
        if len(self.steps) < _MOST_SHOWN and step not in self.steps:
            self.steps.append(step)


@cache
def _subgamma() -> tuple[Expr, Expr]:
    psi = _V * _LAM**2 / (2 * (1 - _C * _LAM))
    return psi, convex.inverse_dual(psi, _LAM, _U).value
