"""What hiding the schedule saves: the output is then a mixture of Gaussians, one for each activity pattern.

A share is the part of the output's variance that a statistic of the user's data carries when the user is
active. With `B` the user's activity, hidden leakage is revealed leakage plus
`H(B | output, all the user's data) - H(B | output, the data less one sample)`.
"""

from __future__ import annotations

from typing import Any

from sympy import Expr, Ge, Gt, Lambda, Le, S, Sum, log

from symbounds.algebra.conditions import Conditions
from symbounds.algebra.special import Evaluate, Special
from symbounds.algebra.substitute import substitute
from symbounds.algebra.sums.normal import normal_form
from symbounds.errors import LimitError, UnsupportedError
from symbounds.functions.activity_entropy import ActivityEntropy, binary_entropy
from symbounds.results import Estimate

MOST_ROUNDS = 12


class HiddenLeakage(Special):
    """`HiddenLeakage(revealed, p, d, T, shares, round, signal)`: leakage when the schedule stays hidden.

    `shares(s)` is the share of the user's batch in round `s`, and `signal` that of the sample.
    """

    nargs = 7
    is_sampled = True
    is_nonnegative = True
    is_number = False
    continuous_in = (0, 4, 6)

    @classmethod
    def eval(
        cls, revealed: Expr, p: Expr, d: Expr, rounds: Expr, shares: Lambda, at: Expr, signal: Expr
    ) -> Expr | None:
        if p == 1 or signal == 0:
            return revealed
        if rounds != 1:
            return None
        share = substitute(shares.expr, {shares.variables[0]: S.One})
        return revealed + ActivityEntropy(p, share, d) - ActivityEntropy(p, share - signal, d)

    def _explained(self) -> Expr:
        """The share of all the user's data, if it is active in every round."""
        rounds, shares = self.args[3:5]
        return normal_form(Sum(shares.expr, (shares.variables[0], 1, rounds)))

    def _domain(self) -> Conditions:
        return Gt(self.args[1], 0), Le(self.args[1], 1), Gt(1, self._explained())

    def _bounds(self) -> tuple[Expr, Expr, Expr]:
        """Two lower bounds and an upper one.

        The first is the information of the best linear guess. The second counts the entropy of the round's
        activity and, if the user was active, of the other rounds'.
        """
        revealed, p, d, rounds, _, _, signal = self.args
        linear = d / 2 * log(1 + p**2 * signal / (1 - p**2 * self._explained()))
        return linear, revealed - (1 + p * (rounds - 1)) * binary_entropy(p), revealed

    def _facts(self) -> Conditions:
        *lower, upper = self._bounds()
        return (*(Ge(self, x, evaluate=False) for x in lower), Le(self, upper, evaluate=False))

    def _ball(self, evaluate: Evaluate, precision: int) -> Any:
        revealed, p, d, rounds, shares, _, signal = self.args
        if evaluate(1 - p) == 0:
            return evaluate(revealed)
        if evaluate(rounds) == 1:
            return evaluate(self.func(revealed, p, d, S.One, *self.args[4:]))
        first, second, upper = map(evaluate, self._bounds())
        return first.max(second).union(upper)

    def _array(self, evaluate: Evaluate) -> Any:
        import numpy as np

        revealed, p, d, rounds, *rest = self.args
        if np.any((evaluate(rounds) != 1) & (evaluate(p) != 1)):
            raise UnsupportedError(
                "Past one round, hidden leakage is known only by sampling: use .estimate()."
            )
        return np.where(
            evaluate(p) == 1, evaluate(revealed), evaluate(self.func(revealed, p, d, S.One, *rest))
        )

    def _estimate(self, seed: int) -> Estimate:
        from symbounds.functions.mixture_sampling import entropy_change

        revealed, p, d, rounds, shares, at, signal = self.args
        if rounds > MOST_ROUNDS:
            raise LimitError(
                f"{rounds} rounds make a mixture of 2^{rounds} Gaussians, past the limit of 2^{MOST_ROUNDS}. "
                'The proved bounds in .known, and schedule="revealed", hold for any number.'
            )
        full = [float(substitute(shares.expr, {shares.variables[0]: S(s)})) for s in range(1, rounds + 1)]
        less = [share - float(signal) * (s == at) for s, share in enumerate(full, 1)]
        change, known = entropy_change(float(p), int(d), less, full, seed), Estimate.of(revealed, seed)
        return Estimate(known.value + change.value, known.error + change.error)

    def _sympystr(self, printer: Any) -> str:
        return "hidden_leakage(p={}, d={}, T={})".format(*map(printer._print, self.args[1:4]))

    def _typeset(self, printer: Any) -> str:
        return r"L_{{\mathrm{{hidden}}}}\left({},\,{},\,{}\right)".format(
            *map(printer._print, self.args[1:4])
        )
