"""Reading a privacy guarantee off in each notion."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

from sympy import (
    And,
    Dummy,
    Eq,
    Expr,
    Max,
    Min,
    Piecewise,
    S,
    exp,
    log,
    oo,
    sqrt,
)
from sympy.logic.boolalg import Boolean

from symbounds.algebra.conditions import Conditions, merge
from symbounds.algebra.labels import Label
from symbounds.algebra.signs import evident
from symbounds.algebra.substitute import substitute
from symbounds.convex.duals import dual, finite_until, inverse_dual
from symbounds.errors import DomainError, InputError, UnsupportedError
from symbounds.functions.best_order import ORDERS, BestOrder
from symbounds.functions.gaussian_curve import gaussian_delta, gaussian_epsilon
from symbounds.functions.implicit.duals import Dual, InverseDual
from symbounds.functions.loss_distribution import pld_delta, pld_epsilon
from symbounds.functions.sampled_gaussian import sampled_cgf
from symbounds.functions.sampled_noise import improvement
from symbounds.privacy import events, numerical
from symbounds.privacy.bounds import Arguments, Chance, UpperBound, as_result
from symbounds.privacy.spending import Spending
from symbounds.results import Case, Derivation, Step
from symbounds.results.step import equation

LAM = Dummy("lambda", positive=True, dummy_index=-1001)
CGF = Label("psi(#1)", r"\psi(#1)", LAM)
EPSILON, _DELTA = Label("epsilon", r"\varepsilon"), Label("delta", r"\delta")
MIDP = Label("MI-DP", r"\varepsilon_{\mathrm{MI}}")
_MARKOV = "Markov's inequality for the exponential of the privacy loss"
RESPONSE = "the fact that randomized response is the worst case of differential privacy"
_CONVOLVED = "from the distribution of the privacy loss, convolved on a grid"
_METHODS = (None, "renyi", "improved", "zcdp", "pld")


@dataclass(frozen=True, repr=False)
class Guarantee:
    """What is known of a mechanism's privacy loss, and the bounds that follow from that."""

    _name: str
    _event: events.Event
    _budget: Spending
    _conditions: Conditions
    _steps: tuple[Step, ...]
    _rests_on: tuple[str, ...] = ()
    _top: Expr = oo  # The CGF's bound holds up to this lambda, which is the Renyi order less 1.
    _gaussian: bool = False  # The privacy loss is exactly Gaussian.
    _stated: tuple[Expr, ...] = ()  # The parts of the CGF's bound that are a user's, and may not be convex.
    _for_information: tuple[str, ...] = ()  # What the bound on the information rests on, besides.
    _for_rho: tuple[str, ...] = ()
    _neighbours: str | None = None

    def divergence(self, alpha: Any = 1) -> Derivation:
        """The bound on the Renyi divergence of order `alpha >= 1` between neighbours; KL at 1.

        `alpha` is a number, `oo` or a symbol. Returns a `Derivation`, whose `float` rounds up.
        """
        given, budget = self._parameters(alpha), self._budget
        order = given.read("The order alpha", alpha, "at least 1", infinite=True)
        branches = [
            Case(budget.pure if order is oo else budget.kl, (S.true if order is oo else Eq(order, 1),))
        ]
        if order not in (1, oo):
            value = substitute(budget.cgf / LAM, {LAM: order - 1})
            within = self._covers(order)
            branches[:0] = [Case(value, (order > 1, within, self._is_possible(value, within)))]
            branches.append(Case(oo, (~within,)))
        branches = [replace(case, value=unless(budget.slack, case.value)) for case in branches]
        label = Label("epsilon(#1)", r"\varepsilon(#1)", order)
        return self._bound(label, branches, given, [], "the CGF at the order less 1, over that")

    def _covers(self, order: Expr) -> Boolean:
        """Whether the CGF's bound holds at this order. A user's curve ends at its first pole."""
        ends = (
            finite_until(cgf, LAM, self._conditions) for cgf in self._stated if not cgf.is_polynomial(LAM)
        )
        return And(order <= 1 + self._top, *(order < 1 + end for end in ends))

    def _is_possible(self, divergence: Expr, within: Boolean) -> Boolean:
        """No mechanism meets a curve that falls below 0."""
        if not self._stated or within is S.false:
            return S.true
        if divergence.is_negative:
            raise DomainError(f"The Renyi curve is {divergence} there, but no divergence is below 0.")
        return divergence >= 0

    def rho(self) -> Derivation:
        """A `rho` for which this is `rho`-zCDP, or `oo`.

        Returns a `Derivation`, whose `float` rounds up.
        """
        value = unless(self._budget.slack, self._rho())
        because = "each order's divergence is at most this times the order"
        label = Label("rho", r"\rho")
        return self._bound(label, [Case(value, ())], self._parameters(), [], because, self._facts("zcdp"))

    def _facts(self, method: str | None) -> tuple[str, ...]:
        return self._for_rho if method == "zcdp" else (numerical.PLD,) if method == "pld" else ()

    def _rho(self) -> Expr:
        if self._budget.rho is oo and self._stated and self._top is oo:
            raise UnsupportedError("A Renyi curve gives zCDP here only if it is rho*alpha. Use Privacy.zcdp.")
        return self._budget.rho

    def information(self) -> Derivation:
        """The bound on `I(one entry; output | the others)`, for any law of the database: MI-DP.

        It is in nats. Returns a `Derivation`, whose `float` rounds up.
        """
        if self._neighbours == events.ADD_REMOVE:
            # The capacity bound fails: two values of an entry may be twice the sensitivity apart.
            value = unless(self._budget.slack, self._budget.kl)
            because = "at most the KL divergence to the output without the entry"
            return self._bound(MIDP, [Case(value, ())], self._parameters(), [], because)
        facts = self._for_information
        because = (
            "at most the KL divergence between neighbours"
            + ", or a Gaussian channel's capacity" * bool(facts)
        )
        return self._bound(MIDP, [Case(self._budget.information, ())], self._parameters(), [], because, facts)

    def epsilon(self, delta: Any = 0, *, method: str | None = None, alpha: Any = None) -> Derivation:
        """An `epsilon` for which this is `(epsilon, delta)`-DP, or `oo`.

        By default it is exact for Gaussian noise, and otherwise as for `method="renyi"`: the inverse dual of
        the privacy loss's CGF at `log(1/delta)`. `"improved"` is a sharper form of that, and `"zcdp"` is the
        closed form in `rho`. `alpha` fixes the Renyi order, which is otherwise the best one.
        With a subsampled Gaussian the default is `"improved"`. `"pld"` is numerical, and nearly exact.

        Returns a `Derivation`, whose `float` rounds up.
        """
        given, budget = self._parameters(delta, alpha), self._budget
        total = given.read("delta", delta, "at least 0 and below 1")
        spare, steps = total - budget.slack, []
        branches = [Case(budget.pure, (Eq(spare, 0),)), Case(oo, (spare < 0,))]
        method = self._default(method)
        cgf, lam = self._route(method, alpha, given)
        because = "the largest privacy loss"
        if not evident(spare <= 0, given.conditions):
            if self._is_exact(method, alpha):
                value, because = gaussian_epsilon(self._mu(), total), "the least epsilon with that delta"
                steps = self._exact_curve(EPSILON)
            elif method == "pld":
                value, because = pld_epsilon(total, *numerical.rows(self._event)), _CONVOLVED
                value = value if budget.pure.has(oo) else Min(budget.pure, value, evaluate=False)
            else:
                known, because = merge(given.conditions, [spare > 0]), _MARKOV
                value, steps = self._optimum(cgf, log(1 / spare), lam, method, known, inverse=True)
                value = Max(0, value, evaluate=False) if method == "improved" else value
            branches.insert(0, Case(value, (spare > 0,)))
        return self._bound(EPSILON, branches, given, steps, because, self._facts(method))

    def delta(self, epsilon: Any, *, method: str | None = None, alpha: Any = None) -> Derivation:
        """A `delta` for which this is `(epsilon, delta)`-DP. `method` and `alpha` are as for `epsilon`.

        Returns a `Derivation`, whose `float` rounds up.
        """
        given, budget = self._parameters(epsilon, alpha), self._budget
        e = given.read("epsilon", epsilon, "at least 0")
        method = self._default(method)
        cgf, lam = self._route(method, alpha, given)
        if self._is_exact(method, alpha):
            exact = Case(gaussian_delta(e, self._mu()), ())
            return self._bound(_DELTA, [exact], given, self._exact_curve(e), "the exact curve")
        if method == "pld":
            found = Case(pld_delta(e, *numerical.rows(self._event)), ())
            return self._bound(_DELTA, [found], given, [], _CONVOLVED, self._facts(method))
        tail, steps, facts = S.Zero, list[Step](), self._facts(method)
        if not evident(e >= budget.pure, given.conditions):
            rate, steps = self._optimum(cgf, e, lam, method, given.conditions, inverse=False)
            tail = exp(-rate)
            if budget.pure is not oo and method is None and alpha is None:
                response = (exp(budget.pure) - exp(e)) / (1 + exp(budget.pure))
                steps.append(
                    Step(None, "randomized response with the largest loss has delta #1", (response,))
                )
                tail, facts = Min(tail, response, evaluate=False), (RESPONSE,)
            tail = tail if budget.pure is oo else Piecewise((0, e >= budget.pure), (tail, True))
        value, because = budget.slack + tail, _MARKOV + ", or that if it is less" * (RESPONSE in facts)
        if budget.slack != 0 or lam is not None or value.has(BestOrder):
            value = Min(1, value, evaluate=not value.has(Dual, sampled_cgf))
        return self._bound(_DELTA, [Case(value, ())], given, steps, because, facts)

    def _default(self, method: str | None) -> str | None:
        return "improved" if method is None and self._budget.cgf.has(sampled_cgf) else method

    def _is_exact(self, method: str | None, alpha: Any) -> bool:
        return self._gaussian and method is None and alpha is None

    def _mu(self) -> Expr:
        return sqrt(2 * self._budget.kl)

    def _exact_curve(self, epsilon: Expr) -> list[Step]:
        mu = Dummy("mu", positive=True)
        return [
            equation(mu, self._mu(), "the standard deviation of the privacy loss, which is Gaussian"),
            equation(_DELTA, gaussian_delta(epsilon, mu), "from the loss's tail under each neighbour"),
        ]

    def _route(self, method: str | None, alpha: Any, given: Arguments) -> tuple[Expr, Expr | None]:
        """The function whose dual bounds the tail, and the lambda to use if the order is fixed."""
        if method not in _METHODS:
            raise InputError(f"method is one of {', '.join(map(repr, _METHODS))}, not {method!r}.")
        cgf = self._budget.cgf
        if method == "zcdp":
            if self._rho() is oo:
                raise UnsupportedError(f"{self._name} gives no zCDP guarantee: leave out the method.")
            cgf = self._rho() * LAM * (LAM + 1)
        elif method == "improved":
            cgf += improvement(LAM)
        elif method == "pld" and alpha is not None:
            raise InputError('method="pld" uses no Renyi order: leave out alpha.')
        if alpha is None:
            return cgf, None
        order = given.read("The order alpha", alpha, "above 1")
        given.read("The highest known order less alpha", 1 + self._top - order, "at least 0", infinite=True)
        if self._stated:
            within = self._covers(order)
            if within is S.false:
                raise DomainError(f"The Renyi curve has a pole at or before the order {order}.")
            given.require(within, self._is_possible(substitute(self._budget.cgf, {LAM: order - 1}), within))
        return cgf, order - 1

    def _optimum(
        self, cgf: Expr, y: Expr, lam: Expr | None, method: str | None, known: Conditions, inverse: bool
    ) -> tuple[Expr, list[Step]]:
        """The inverse dual of `cgf` at `y`, or its dual; or else what the one given lambda achieves."""
        if lam is not None:
            value = cgf / LAM + y / LAM if inverse else LAM * y - cgf
            return substitute(value, {LAM: lam}), []
        if cgf.has(sampled_cgf):
            if self._stated and self._budget.rho.has(oo):
                raise UnsupportedError("A Renyi curve with a subsampled Gaussian needs an order: give alpha.")
            best = BestOrder.of((cgf + y) / LAM if inverse else cgf - LAM * y, LAM, self._top)
            return best if inverse else -best, [Step(None, f"the orders are {ORDERS}")]
        if cgf == 0 and self._top is oo:
            return (S.Zero if inverse else oo), []
        engine, upper = inverse_dual if inverse else dual, None if self._top is oo else self._top
        if method != "improved" and (self._stated or cgf.is_polynomial(LAM)):
            found = engine(cgf, LAM, y, assume=known, upper=upper)
            return _joined([Case(found.value, found.conditions), *found.cases], known), list(found.steps)
        if self._stated:
            if not self._budget.cgf.is_polynomial(LAM):
                raise UnsupportedError('With this Renyi curve, method="improved" needs an order: give alpha.')
            engine(self._budget.cgf, LAM, y, assume=known, upper=upper)  # It refuses one that is not convex.
        # A true CGF is convex, so there is nothing to prove, and these have no closed form.
        return (InverseDual if inverse else Dual).of(cgf, LAM, y, S.Zero, self._top), []

    def _parameters(self, *things: Any) -> Arguments:
        return Arguments(*things, list(vars(self._budget).values()), known=self._conditions)

    def _bound(
        self,
        label: Expr,
        branches: list[Case],
        given: Arguments,
        steps: list[Step],
        because: str,
        facts: tuple[str, ...] = (),
    ) -> Derivation:
        return as_result(
            Chance if label == _DELTA else UpperBound,
            label,
            branches,
            given.conditions,
            [*self._steps, *steps],
            because,
            rests_on=tuple(dict.fromkeys(self._rests_on + facts)),
        )


def unless(slack: Expr, value: Expr) -> Expr:
    """No divergence is bounded once the guarantee may fail outright."""
    return Piecewise((value, Eq(slack, 0)), (oo, True))


def _joined(cases: list[Case], known: Conditions) -> Expr:
    return Piecewise(*((x.value, And(*(c for c in x.conditions if not evident(c, known)))) for x in cases))
