"""One side of the bound on gen, for a loss with finitely many values."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from typing import Any

from sympy import Add, Dummy, Expr, Gt, Le, Max, Min, S, Symbol

from symbounds import convex, prover
from symbounds.algebra.conditions import Conditions, merge
from symbounds.algebra.rational import factored
from symbounds.convex.names import envelope_label, inverse_label
from symbounds.learning.bound import HOEFFDING, Bound, Inverse, envelope_variable
from symbounds.learning.spec import Reading
from symbounds.probability.finite.information import Amount, centred_cgf, inverse_dual, mean_of
from symbounds.probability.finite.laws import Law
from symbounds.results import Derivation, Step
from symbounds.results.step import equation
from symbounds.rules.values import to_sympy

BERNSTEIN = "Bernstein's bound on the CGF of a bounded variable"

_LAM, _U = Symbol("lambda", nonnegative=True), Dummy("u", nonnegative=True)
_V, _C = Dummy("v", positive=True), Dummy("c", positive=True)
_MOST_SHOWN = 6


class FiniteBound(Bound):
    """`psi` reads the user's envelope in the names of some expressions, if there is one."""

    def __init__(self, sign: int, tails: str, psi: Reading | None, known: Conditions) -> None:
        super().__init__(sign, known)
        self._tails, self._psi = tails, psi
        self._inverses: dict[Any, Inverse] = {}

    def over(self, shares: Law) -> Amount:
        """`shares` weighs each pair of a sample's information and the law of the loss on a fresh one."""
        terms = [self._term(information, losses) for information, losses in shares]
        weights = [self.value(to_sympy(share)) for share in shares.values()]
        return Amount.combine(lambda *xs: Add(*(w * x for w, x in zip(weights, xs, strict=True))), *terms)

    def _term(self, information: Amount, losses: Sequence[tuple[Expr, Expr]]) -> Amount:
        if losses not in self._inverses:
            law = {self.sign * loss: probability for loss, probability in losses}
            own = self._psi and self._own(law, self._psi(*law, *law.values(), *self.known))
            self._inverses[losses] = own or (self._exact if self._tails == "exact" else self._simple)(law)
        term = Amount.combine(self._inverses[losses], information)
        label = inverse_label(self.sign, information.inside)
        self._note(equation(label, term.inside, "the inverse dual, at a sample's information"))
        return term

    def _exact(self, law: Law) -> Inverse:
        if len(self.steps) < _MOST_SHOWN:
            self._note(
                equation(envelope_label(self.sign, _LAM), centred_cgf(law, _LAM), "the loss's own CGF")
            )
        return lambda u: inverse_dual(law, u)

    def _simple(self, law: Law) -> Inverse:
        self.cite(BERNSTEIN)
        mean = mean_of(law)
        variance = factored(Add(*(p * value**2 for value, p in law.items())) - mean**2)
        values, (psi, inverse) = {_V: variance, _C: (Max(*law) - mean) / 3}, _subgamma()
        because = "from the loss's variance and range"
        self._note(equation(envelope_label(self.sign, _LAM), psi.xreplace(values), because))
        return lambda u: inverse.xreplace({**values, _U: u})

    def _own(self, law: Law, psi: Derivation | Expr) -> Inverse:
        """The user's envelope is proved first: against Hoeffding's if that will do, else against the CGF."""
        formula = psi.value if isinstance(psi, Derivation) else psi
        lam = envelope_variable(formula)
        inverse, hoeffding = self.inverse(psi, lam), (Max(*law) - Min(*law)) ** 2 * lam**2 / 8
        if prover.holds(Le(hoeffding, formula, evaluate=False), merge(self.known, [Gt(lam, 0)])):
            self.cite(HOEFFDING)
        else:
            losses = {self.sign * value: probability for value, probability in law.items()}
            self.envelope(Derivation(centred_cgf(losses, lam), self.known, domain=S.true), lam, psi)
        self._note(equation(envelope_label(self.sign, lam), formula, "proved to lie above the loss's CGF"))
        return inverse

    def _note(self, step: Step) -> None:
        if len(self.steps) < _MOST_SHOWN and step not in self.steps:
            self.steps.append(step)


@cache
def _subgamma() -> tuple[Expr, Expr]:
    psi = _V * _LAM**2 / (2 * (1 - _C * _LAM))
    return psi, convex.inverse_dual(psi, _LAM, _U).value
