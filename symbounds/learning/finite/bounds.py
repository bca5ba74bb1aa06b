"""One side of the bound on gen, for a loss with finitely many values."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache, partial
from typing import Any

from sympy import Add, Dummy, Expr, Gt, Le, Max, Min, S, Symbol

from symbounds import convex, prover
from symbounds.algebra.conditions import Conditions, merge
from symbounds.algebra.rational import factored
from symbounds.convex.names import envelope_label, inverse_label
from symbounds.functions.implicit.duals import BOUND
from symbounds.functions.implicit.finite import FiniteInverseDual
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

# A law of losses as its sorted items; and the laws whose envelopes are averaged, each with its share.
Losses = tuple[tuple[Expr, Expr], ...]
Pool = tuple[tuple[Losses, Expr], ...]
Shared = Sequence[tuple[Law, Expr]]


class FiniteBound(Bound):
    """`psi` reads the user's envelope in the names of some expressions, if there is one."""

    def __init__(self, sign: int, tails: str, psi: Reading | None, known: Conditions) -> None:
        super().__init__(sign, known)
        self._tails, self._psi = tails, psi
        self._inverses: dict[Any, Inverse] = {}

    def over(self, shares: Law) -> Amount:
        """`shares` weighs each pair of an information for one sample, and the losses that it bounds."""
        terms = [self._term(information, pool) for information, pool in shares]
        weights = [self.value(to_sympy(share)) for share in shares.values()]
        return Amount.combine(lambda *xs: Add(*(w * x for w, x in zip(weights, xs, strict=True))), *terms)

    def _term(self, information: Amount, pool: Pool) -> Amount:
        if pool not in self._inverses:
            laws = [({self.sign * loss: p for loss, p in losses}, share) for losses, share in pool]
            # The user's one envelope is proved for each law, and is then its own average.
            own = [
                self._own(law, self._psi(*law, *law.values(), *self.known)) for law, _ in laws if self._psi
            ]
            self._inverses[pool] = (
                own[0] if own else (self._exact if self._tails == "exact" else self._simple)(laws)
            )
        term = Amount.combine(self._inverses[pool], information)
        label = inverse_label(self.sign, information.inside)
        self._note(equation(label, term.inside, "the inverse dual, at a sample's information"))
        return term

    def _exact(self, laws: Shared) -> Inverse:
        if len(self.steps) < _MOST_SHOWN:
            because = "the loss's own CGF" + ", on average over the samples" * (len(laws) > 1)
            self._note(equation(envelope_label(self.sign, _LAM), _average_cgf(laws, _LAM), because))
        return partial(inverse_dual, laws[0][0]) if len(laws) == 1 else partial(_average_inverse, laws)

    def _simple(self, laws: Shared) -> Inverse:
        """The average variance and the largest scale give an envelope above the average of the samples'."""
        squares = (share * p * value**2 for law, share in laws for value, p in law.items())
        variance = factored(Add(*squares) - Add(*(share * mean_of(law) ** 2 for law, share in laws)))
        scale = Max(*((Max(*law) - mean_of(law)) / 3 for law, _ in laws))
        step, inverse = bernstein(self, variance, scale)
        self._note(step)
        return inverse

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


def _average_cgf(laws: Shared, lam: Symbol) -> Expr:
    return Add(*(share * term for law, share in laws for term in Add.make_args(centred_cgf(law, lam))))


def _average_inverse(laws: Shared, u: Expr) -> Expr:
    psi = _average_cgf(laws, BOUND)
    return S.Zero if u == 0 or psi == 0 else FiniteInverseDual.of(psi, BOUND, u)


def bernstein(bound: Bound, variance: Expr, scale: Expr) -> tuple[Step, Inverse]:
    """Bernstein's envelope, as a step, and its inverse dual. `scale` is a third of the loss's reach."""
    bound.cite(BERNSTEIN)
    values, (psi, inverse) = {_V: variance, _C: scale}, _subgamma()
    step = equation(
        envelope_label(bound.sign, _LAM), psi.xreplace(values), "from the loss's variance and range"
    )
    return step, lambda u: inverse.xreplace({**values, _U: u})


@cache
def _subgamma() -> tuple[Expr, Expr]:
    psi = _V * _LAM**2 / (2 * (1 - _C * _LAM))
    return psi, convex.inverse_dual(psi, _LAM, _U).value
