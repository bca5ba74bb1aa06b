"""One side of the bound on gen, for a loss that depends on the counts."""

from __future__ import annotations

from sympy import Expr, Gt, Le, Max, Min, Piecewise, S

from symbounds import prover
from symbounds.algebra.conditions import Conditions, merge
from symbounds.algebra.rational import factored
from symbounds.convex.names import envelope_label, inverse_label
from symbounds.errors import UnsupportedError, brief
from symbounds.functions.counts.mean import CountMean
from symbounds.functions.counts.tails import CountInverseDual, LargestLoss, LossDeviation
from symbounds.learning.bound import HOEFFDING, Bound, Inverse, envelope_variable
from symbounds.learning.counts.model import CountModel
from symbounds.learning.finite.bounds import bernstein
from symbounds.learning.spec import Reading
from symbounds.probability.finite.information import Amount
from symbounds.results import Derivation
from symbounds.results.step import equation

# The square of a loss in more counts than this is slow to multiply out.
_MOST_COUNTS_SQUARED = 4


class CountBound(Bound):
    def __init__(self, sign: int, model: CountModel, known: Conditions) -> None:
        super().__init__(sign, known)
        self._model, self._losses = model, model.losses(sign)

    def at(self, information: Amount, tails: str, psi: Reading | None) -> Amount:
        """The bound when every sample has that information. `psi` reads the user's envelope, if any."""
        if psi is not None:
            inverse = self._own(psi(self._losses, self._model.size, *self.known))
        else:
            inverse = self._exact if tails == "exact" else self._simple()
        term = Amount.combine(inverse, information)
        because = "the inverse dual, at the information"
        self.steps.append(equation(inverse_label(self.sign, information.inside), term.inside, because))
        return Amount.combine(self.value, term)

    def _exact(self, u: Expr) -> Expr:
        return self._model.over(CountInverseDual, self._losses, u)

    def _simple(self) -> Inverse:
        model, values = self._model, [value for _, value in self._losses]
        is_listed = all(value.is_Rational for value in values)
        top = Max(*values) if is_listed else model.over(LargestLoss, self._losses)
        variance = model.over(LossDeviation, self._losses) ** 2
        if len(model.counts) <= _MOST_COUNTS_SQUARED:
            closed = model.mean_square - model.risk**2
            if not closed.has(CountMean, Piecewise) and closed.is_rational_function():
                variance = factored(closed)
        step, inverse = bernstein(self, variance, (top - self.sign * model.risk) / 3)
        self.steps.append(step)
        return inverse

    def _own(self, psi: Derivation | Expr) -> Inverse:
        """The user's envelope is proved against Hoeffding's, which holds at every size."""
        formula = psi.value if isinstance(psi, Derivation) else psi
        lam, width = envelope_variable(formula), self._width()
        hoeffding = None if width is None else width**2 * lam**2 / 8
        known = merge(self.known, [Gt(lam, 0)])
        if hoeffding is None or not prover.holds(Le(hoeffding, formula, evaluate=False), known):
            lacking = "no range is proved for this loss" if hoeffding is None else f"that is {hoeffding}"
            raise UnsupportedError(
                f"Cannot prove that {brief(formula)} lies above the loss's CGF. On counts, an envelope must "
                f'lie above Hoeffding\'s, and {lacking}. Leave it out, or use tails="subgamma".'
            )
        self.cite(HOEFFDING)
        because = "proved to lie above the loss's CGF"
        self.steps.append(equation(envelope_label(self.sign, lam), formula, because))
        return self.inverse(psi, lam)

    def _width(self) -> Expr | None:
        """The length of a range that holds the loss. Its ends are guessed, and then proved."""
        model, counts = self._model, self._model.counts.values()
        losses = [(path, model.loss(x, w)) for path, law in model.branches for w in law for x in model.law]
        seen = [x for _, loss in losses for x in model.corners(loss)]
        if any(x.has(S.NaN, S.ComplexInfinity) for x in seen):
            return None
        known = merge(self.known, model.within(model.size))

        def end(sign: int, guesses: list[Expr]) -> Expr | None:
            def is_end(guess: Expr) -> bool:
                claims = ((path, Le(sign * loss, sign * guess)) for path, loss in losses)
                return all(x is S.true or prover.holds(x, merge(known, path)) for path, x in claims)

            return next(filter(is_end, dict.fromkeys(guesses)), None)

        if not any(loss.has(*counts) for _, loss in losses):
            return Max(*seen) - Min(*seen)
        numbers = [x for x in seen if x.is_Rational] or [S.Zero]
        formulas = [x for x in seen if not x.is_Rational]
        low = end(-1, [min(numbers), *formulas, S.Zero, -S.One])
        high = end(1, [max(numbers), *formulas, S.Zero, S.One])
        return None if low is None or high is None else high - low
