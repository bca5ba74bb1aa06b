"""What hiding the schedule saves: the output is then a mixture of Gaussians, one for each activity pattern.

A share is the part of the output's variance that a statistic of the user's data carries when the user is
active. With `B` the user's activity, hidden leakage is revealed leakage plus
`H(B | output, all the user's data) - H(B | output, the data less one sample)`.
"""

from __future__ import annotations

from typing import Any

from sympy import Expr, Float, Function, Ge, Gt, Lambda, Le, Piecewise, S, Sum, log, symbols

from symbounds.algebra.conditions import Conditions
from symbounds.algebra.special import Label
from symbounds.algebra.substitute import substitute
from symbounds.algebra.sums.normal import normal_form
from symbounds.errors import LimitError, UnsupportedError
from symbounds.results import Estimate, Step
from symbounds.results.step import equation

MOST_ROUNDS = 12
_MOST_BITS = 400
_STEP, _REACH = 0.05, 14


def binary_entropy(p: Expr) -> Expr:
    return Piecewise((-p * log(p) - (1 - p) * log(1 - p), p < 1), (0, True))


class ActivityEntropy(Function):
    """`H(p, r, d)`: the entropy of one round's activity, given the output and a statistic with share `r`.

    With `z = 1/2 + iw`, it is the integral over `w > 0` of
    `Re[p^z (1-p)^(1-z) (1-r)^(d(1-z)/2) (1 - r(1-z)^2)^(-d/2)] / ((1/4 + w^2) cosh(pi w))`.
    """

    nargs = 3
    is_nonnegative = True

    @classmethod
    def eval(cls, p: Expr, share: Expr, d: Expr) -> Expr | None:
        if S.One in (p, share):
            return S.Zero
        return binary_entropy(p) if share == 0 else None

    def _domain(self) -> Conditions:
        p, share, d = self.args
        return Gt(p, 0), Le(p, 1), Ge(share, 0), Le(share, 1), Gt(d, 0)

    def _facts(self) -> Conditions:
        return Ge(self, 0, evaluate=False), Le(self, binary_entropy(self.args[0]), evaluate=False)

    def _array(self, evaluate: Any) -> Any:
        return _entropy_array(*map(evaluate, self.args))

    def _ball(self, evaluate: Any, precision: int) -> Any:
        return _entropy_ball(precision, *map(evaluate, self.args))

    def _eval_evalf(self, prec: int) -> Float | None:
        if self.free_symbols:
            return None
        from symbounds.numeric.balls.evaluate import digits

        return digits(self, {}, prec * 3 // 10 + 2)

    def _sympystr(self, printer: Any) -> str:
        return f"H({', '.join(map(printer._print, self.args))})"

    def _latex(self, printer: Any, exp: str | None = None) -> str:
        p, share, d = map(printer._print, self.args)
        text = rf"H_{{{p},\,{d}}}\left({share}\right)"
        return text if exp is None else f"{text}^{{{exp}}}"


def explanation() -> Step:
    """What `H` stands for, to be shown with a result that may come to hold it."""
    p, r, d = symbols("p r d", positive=True)
    integral = Label(
        "integral over w > 0 of Re[p^z (1-p)^(1-z) (1-r)^(d(1-z)/2) (1 - r(1-z)^2)^(-d/2)]"
        "/((1/4 + w^2) cosh(pi w))",
        r"\int_0^\infty\operatorname{Re}\frac{p^z(1-p)^{1-z}(1-r)^{d(1-z)/2}}"
        r"{\left(1-r(1-z)^2\right)^{d/2}\left(\frac14+w^2\right)\cosh\pi w}\,dw",
    )
    because = (
        "with #1: the entropy of one round's activity, given the output and a statistic of the user's data "
        "that carries the share #2 of its variance"
    )
    return equation(ActivityEntropy(p, r, d), integral, because, Label("z = 1/2 + i w", r"z=\frac12+iw"), r)


def _entropy_array(p: Any, share: Any, d: Any) -> Any:
    import numpy as np

    certain = (p >= 1) | (share >= 1)
    p, share = np.where(certain, 0.5, p), np.where(certain, 0.5, share)
    on, off, rest = np.log(p), np.log1p(-p), np.log1p(-share)
    total = np.zeros(np.broadcast(p, share, d).shape)
    for w in np.arange(0, _REACH, _STEP):
        y = 0.5 - 1j * w
        small = -share * y**2
        # NumPy's complex log1p loses the digits of a small argument.
        logged = np.log1p(2 * small.real + abs(small) ** 2) / 2 + 1j * np.arctan2(small.imag, 1 + small.real)
        value = np.exp((1 - y) * on + y * off + d / 2 * (y * rest - logged)).real
        total += (0.5 if w == 0 else 1) * value / ((0.25 + w**2) * np.cosh(np.pi * w))
    return np.where(certain, 0.0, _STEP * total)


def _entropy_ball(precision: int, p: Any, share: Any, d: Any) -> Any:
    """The trapezoid rule, with its two errors bounded.

    The numerator is a Chernoff coefficient, at most 1 in modulus for `0 <= Re z <= 1`. So on the strip
    `|Im w| < 0.4` the integrand's modulus integrates to under 36, the rule with step `h` errs by under
    `36/(exp(0.8 pi/h) - 1)`, and the points past `L` add under `8 exp(-pi L)/pi`.
    """
    from flint import acb, arb

    if p == 1 or share == 1:
        return arb(0)
    if not (0 < p < 1 and share < 1 and d > 0):
        return arb(0.35, 0.35) if p > 0 and d > 0 else arb("nan")
    bits = min(
        precision // 2, _MOST_BITS
    )  # The cost is quadratic in the bits, and callers ask again for more.
    density, reach = bits * 28 // 100 + 2, bits * 23 // 100 + 1
    on, off, rest, pi = p.log(), (1 - p).log(), (1 - share).log(), arb.pi()
    total = arb(0)
    for node in range(density * reach + 1):
        w = arb(node) / density
        y = acb(0.5, -w)
        value = ((1 - y) * on + y * off + d / 2 * (y * rest - (1 - share * y * y).log())).exp().real
        total += value / ((0.25 + w * w) * (pi * w).cosh() * (1 if node else 2))
    error = 36 / (4 * pi * density / 5).expm1() + 8 * (-pi * reach).exp() / pi
    return total / density + arb(0, error.upper())


class HiddenLeakage(Function):
    """`HiddenLeakage(revealed, p, d, T, shares, round, signal)`: leakage when the schedule stays hidden.

    `shares(s)` is the share of the user's batch in round `s`, and `signal` that of the sample.
    """

    nargs = 7
    is_commutative = True
    is_nonnegative = True
    is_number = False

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

    def _ball(self, evaluate: Any, precision: int) -> Any:
        revealed, p, d, rounds, shares, _, signal = self.args
        if evaluate(1 - p) == 0:
            return evaluate(revealed)
        if evaluate(rounds) == 1:
            return evaluate(self.func(revealed, p, d, S.One, *self.args[4:]))
        first, second, upper = map(evaluate, self._bounds())
        return first.max(second).union(upper)

    def _array(self, evaluate: Any) -> Any:
        import numpy as np

        revealed, p, d, rounds, *rest = self.args
        if np.any((evaluate(rounds) != 1) & (evaluate(p) != 1)):
            raise UnsupportedError(
                "Past one round, hidden leakage is known only by sampling: use .estimate()."
            )
        return np.where(
            evaluate(p) == 1, evaluate(revealed), evaluate(self.func(revealed, p, d, S.One, *rest))
        )

    def _eval_evalf(self, prec: int) -> None:
        return None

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

    def _latex(self, printer: Any, exp: str | None = None) -> str:
        text = r"L_{{\mathrm{{hidden}}}}\left({},\,{},\,{}\right)".format(
            *map(printer._print, self.args[1:4])
        )
        return text if exp is None else f"{text}^{{{exp}}}"
