"""A privacy guarantee: state it in one notion, compose it, and read it off in another."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

from sympy import (
    And,
    Dummy,
    Eq,
    Expr,
    Le,
    Max,
    Min,
    Piecewise,
    S,
    Symbol,
    cancel,
    cosh,
    exp,
    log,
    oo,
    sqrt,
    tanh,
)
from sympy.logic.boolalg import Boolean

from symbounds.algebra.conditions import Conditions, flag_conditions, merge
from symbounds.algebra.labels import Label
from symbounds.algebra.signs import evident
from symbounds.algebra.substitute import substitute
from symbounds.convex.duals import dual, finite_until, inverse_dual, limit_at_zero
from symbounds.errors import DomainError, InputError, UnsupportedError
from symbounds.functions.best_order import ORDERS, BestOrder
from symbounds.functions.gaussian_curve import gaussian_delta, gaussian_epsilon
from symbounds.functions.implicit.duals import Dual, InverseDual
from symbounds.functions.loss_distribution import pld_delta, pld_epsilon
from symbounds.functions.sampled_gaussian import sampled_cgf
from symbounds.functions.sampled_noise import improvement
from symbounds.notation.write.text import text
from symbounds.privacy import events, numerical, pairs, sampling
from symbounds.privacy.bounds import Arguments, Chance, UpperBound, as_result
from symbounds.privacy.spending import Spending
from symbounds.results import Case, Derivation, Step
from symbounds.results.step import equation

LAM = Dummy("lambda", positive=True, dummy_index=-1001)
_CGF = Label("psi(#1)", r"\psi(#1)", LAM)
_EPSILON, _DELTA = Label("epsilon", r"\varepsilon"), Label("delta", r"\delta")
MIDP = Label("MI-DP", r"\varepsilon_{\mathrm{MI}}")
CAPACITY_FACTS = ("Jung's theorem", "the capacity of the Gaussian channel")
_MARKOV = "Markov's inequality for the exponential of the privacy loss"
_RESPONSE = "the fact that randomized response is the worst case of differential privacy"
_CONVOLVED = "from the distribution of the privacy loss, convolved on a grid"
_HOEFFDING = ("Hoeffding's lemma",)
_METHODS = (None, "renyi", "improved", "zcdp", "pld")


@dataclass(frozen=True, repr=False)
class Privacy:
    """A differential-privacy guarantee, or a mechanism that has one. Make one with a class method.

    `compose`, `repeat` and `subsample` make new guarantees. `epsilon`, `delta`, `divergence`, `rho` and
    `information` each give a `Derivation` of an upper bound, whose `float` rounds up.

    `neighbours` is `"add_remove"` or `"replace"`. Left out, it is whichever the guarantee is later used with.
    """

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

    @classmethod
    def pure(cls, epsilon: Any, assume: Any = (), *, neighbours: str | None = None) -> Privacy:
        """`epsilon`-DP."""
        return cls.approximate(epsilon, 0, assume, neighbours=neighbours)

    @classmethod
    def approximate(
        cls, epsilon: Any, delta: Any, assume: Any = (), *, neighbours: str | None = None
    ) -> Privacy:
        """`(epsilon, delta)`-DP."""
        given = Arguments(epsilon, delta, assume=assume)
        e, slack = (
            given.read("epsilon", epsilon, "at least 0"),
            given.read("delta", delta, "at least 0 and below 1"),
        )
        return cls._response(events.Approximate(e, slack), given.conditions)._between(neighbours)

    @classmethod
    def _response(cls, event: events.Approximate, conditions: Conditions) -> Privacy:
        """The worst case is randomized response, whose loss is e or -e with odds exp(e)."""
        e, slack = event.epsilon, event.delta
        cgf, kl = log(cosh((LAM + S.Half) * e) / cosh(e / 2)), e * tanh(e / 2)
        budget = Spending(cgf, kl, e, e**2 / 2, _unless(slack, kl), slack)
        step = equation(_CGF, cgf, "the CGF of the privacy loss of randomized response, the worst case")
        name = f"{e}-DP" if slack == 0 else f"({e}, {slack})-DP"
        return cls(name, event, budget, conditions, (step,), (_RESPONSE,), _for_rho=_HOEFFDING)

    def _between(self, neighbours: str | None) -> Privacy:
        return replace(self, _neighbours=events.relation(neighbours))

    @classmethod
    def zcdp(cls, rho: Any, assume: Any = (), *, neighbours: str | None = None) -> Privacy:
        """`rho`-zCDP: the Renyi divergence of each order `alpha > 1` is at most `rho alpha`."""
        given = Arguments(rho, assume=assume)
        r = given.read("rho", rho, "at least 0")
        budget = Spending(r * LAM * (LAM + 1), r, S.Zero if r == 0 else oo, r, r)
        step = equation(_CGF, budget.cgf, "the bound on the CGF of the privacy loss that zCDP states")
        return cls(f"{r}-zCDP", events.Stated("zCDP"), budget, given.conditions, (step,))._between(neighbours)

    @classmethod
    def renyi(cls, epsilon: Any, alpha: Any, assume: Any = (), *, neighbours: str | None = None) -> Privacy:
        """`(alpha, epsilon)`-Renyi DP. If `epsilon` mentions the symbol `alpha`, at every order."""
        given = Arguments(epsilon, alpha, assume=assume)
        order, e = given.read("The order alpha", alpha, "above 1"), given.scope.expression(epsilon)
        if not (order.is_Symbol and order in e.free_symbols):
            given.read("epsilon", e, "at least 0")
            step = equation(
                _CGF, e * LAM, "up to #1, as the Renyi divergence rises with its order", order - 1
            )
            budget = Spending(e * LAM, e, oo, oo, e)
            name, event = f"({order}, {e})-Renyi DP", events.Stated("Renyi DP")
            return cls(name, event, budget, given.conditions, (step,), _top=order - 1)._between(neighbours)
        return _from_curve(e, order, given.conditions)._between(neighbours)

    @classmethod
    def mutual_information(cls, epsilon: Any, assume: Any = ()) -> Privacy:
        """`epsilon`-MI-DP, over all laws of the database."""
        given = Arguments(epsilon, assume=assume)
        e = given.read("epsilon", epsilon, "at least 0")
        budget = Spending(S.Zero, S.Zero, S.Zero, S.Zero, e, sqrt(2 * e))
        step = equation(
            Label("TV", r"\mathrm{TV}"), budget.slack, "at most, with a fair coin between two neighbours"
        )
        event, facts = events.Stated("MI-DP"), ("Pinsker's inequality",)
        return cls(f"{e}-MI-DP", event, budget, given.conditions, (step,), facts)._between(events.REPLACE)

    @classmethod
    def gaussian(
        cls,
        sigma: Any,
        sensitivity: Any = 1,
        dim: Any = 1,
        assume: Any = (),
        *,
        neighbours: str | None = None,
    ) -> Privacy:
        """Noise `N(0, sigma^2 I)` added to a query with `dim` coordinates and that Euclidean sensitivity."""
        given = Arguments(sigma, sensitivity, dim, assume=assume)
        s, gap = (
            given.read("sigma", sigma, "positive"),
            given.read("The sensitivity", sensitivity, "positive"),
        )
        d = given.read("dim", dim, "a positive integer")
        pair = pairs.GaussianPair(gap**2, s**2, s**2)
        kl, cgf = pair.kl(), pair.log_moment(LAM + 1)
        budget = Spending(cgf, kl, oo, kl, d * log(1 + query_variance(gap, d) / s**2) / 2)
        step = equation(_CGF, cgf, f"the CGF of the privacy loss, by {pair.how}")
        name = f"Gaussian noise {s}, sensitivity {gap}"
        made = cls(name, events.Gaussian(gap / s), budget, given.conditions, (step,))
        return replace(made, _gaussian=True, _for_information=CAPACITY_FACTS)._between(neighbours)

    @classmethod
    def laplace(
        cls, scale: Any, sensitivity: Any = 1, assume: Any = (), *, neighbours: str | None = None
    ) -> Privacy:
        """Laplace noise of that scale added to a scalar query."""
        given = Arguments(scale, sensitivity, assume=assume)
        b, gap = (
            given.read("The scale", scale, "positive"),
            given.read("The sensitivity", sensitivity, "positive"),
        )
        pair = pairs.LaplacePair(gap, b, b)
        kl, pure = pair.kl(), pair.largest_loss()
        budget = Spending(pair.log_moment(LAM + 1), kl, pure, pure**2 / 2, kl)
        step = equation(_CGF, budget.cgf, f"the CGF of the privacy loss, by {pair.how}")
        name = f"Laplace noise {b}, sensitivity {gap}"
        made = cls(name, events.Laplace(pure), budget, given.conditions, (step,), _for_rho=_HOEFFDING)
        return made._between(neighbours)

    def compose(self, *others: Privacy) -> Privacy:
        """This mechanism and the others on one database. Each may depend on the outputs before it."""
        for other in others:
            if not isinstance(other, Privacy):
                raise InputError(f"compose takes guarantees such as sb.Privacy.pure(1), not {other!r}.")
        parts = (self, *others)
        whole = Privacy(
            "; ".join(x._name for x in parts),
            events.Composed.of(x._event for x in parts),
            self._budget.combine(*(x._budget for x in others)),
            merge(*(x._conditions for x in parts)),
            tuple(step for x in parts for step in x._steps) if len(others) < 8 else (),
            tuple(dict.fromkeys(fact for x in parts for fact in x._rests_on)),
            Min(*{x._top for x in parts}),
            all(x._gaussian for x in parts),
            tuple(dict.fromkeys(cgf for x in parts for cgf in x._stated)),
            tuple(dict.fromkeys(fact for x in parts for fact in x._for_information)),
            tuple(dict.fromkeys(fact for x in parts for fact in x._for_rho)),
            events.relation(*(x._neighbours for x in parts)),
        )
        return whole._composed() if others else self

    def repeat(self, times: Any) -> Privacy:
        """The composition of that many such mechanisms."""
        given = self._parameters(times)
        count = given.read("The number of repeats", times, "a positive integer")
        name, budget = f"{count} times ({self._name})", self._budget.times(count)
        event = events.Repeated(self._event, count)
        return replace(
            self, _name=name, _event=event, _budget=budget, _conditions=given.conditions
        )._composed()

    def subsample(self, q: Any) -> Privacy:
        """This mechanism, run on a secret sample that holds each entry independently with probability `q`.

        The guarantee and the result are both for neighbours that differ by adding or removing an entry.
        """
        given = self._parameters(q)
        rate = given.read("The sampling rate", q, "above 0 and at most 1")
        if self._neighbours == events.REPLACE:
            raise UnsupportedError(
                f"{self._name} is for replacing an entry, and Poisson sampling amplifies only a guarantee "
                "for adding or removing one. State the guarantee or the sensitivity for those neighbours."
            )
        if rate == 1:
            return self._between(events.ADD_REMOVE)
        event, name = self._sampled(rate), f"({self._name}) sampled at rate {rate}"
        if isinstance(event.part, events.Gaussian):
            budget = sampling.sampled_gaussian(event.part.mu, event.rate, LAM)
            z, mu = Dummy("Z", real=True), event.part.mu
            ratio = 1 - event.rate + event.rate * exp(mu * z - mu**2 / 2)
            because = "the log moment of order #1 of the likelihood ratio #2, with #3 standard normal"
            step = equation(_CGF, budget.cgf, because, LAM + 1, ratio, z)
            made = Privacy(name, event, budget, given.conditions, (step,), (sampling.WORSE_DIRECTION,))
        else:
            worst = sampling.amplified(event.part, event.rate)
            made = self._response(worst, given.conditions)
            because = "as the entry is in the sample with probability #1; delta becomes #2"
            step = equation(_EPSILON, worst.epsilon, because, event.rate, worst.delta)
            made = replace(made, _name=name, _event=event, _steps=(step, *made._steps))
        facts = tuple(dict.fromkeys((*self._rests_on, sampling.AMPLIFICATION, *made._rests_on)))
        return replace(made, _steps=self._steps + made._steps, _rests_on=facts)._between(events.ADD_REMOVE)

    def _sampled(self, rate: Expr) -> events.Sampled:
        """A sample of a sample is one sample, and mechanisms that share a sample count as one."""
        if isinstance(self._event, events.Sampled):
            return events.Sampled(self._event.part, self._event.rate * rate)
        if isinstance(self._event, events.Gaussian | events.Laplace):
            return events.Sampled(self._event, rate)
        if self._gaussian:
            return events.Sampled(events.Gaussian(self._mu()), rate)
        if self._budget.pure.has(oo):
            raise UnsupportedError(
                f"subsample takes Gaussian noise alone, or a bounded privacy loss, and not {self._name}. "
                "Subsample each part before composing, or state it as Privacy.approximate(epsilon, delta)."
            )
        return events.Sampled(events.Approximate(self._budget.pure, self._budget.slack), rate)

    def _composed(self) -> Privacy:
        step = equation(_CGF, self._budget.cgf, "the CGFs of the privacy losses add up")
        facts = tuple(dict.fromkeys((*self._rests_on, "adaptive composition")))
        return replace(self, _steps=(*self._steps, step), _rests_on=facts)

    def divergence(self, alpha: Any = 1) -> Derivation:
        """The bound on the Renyi divergence of order `alpha >= 1` between neighbours; KL at 1."""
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
        branches = [replace(case, value=_unless(budget.slack, case.value)) for case in branches]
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
        """A `rho` for which this is `rho`-zCDP, or `oo`."""
        value = _unless(self._budget.slack, self._rho())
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
        """The bound on `I(one entry; output | the others)`, for any law of the database: MI-DP."""
        if self._neighbours == events.ADD_REMOVE:
            # The capacity bound fails: two values of an entry may be twice the sensitivity apart.
            value = _unless(self._budget.slack, self._budget.kl)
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
                steps = self._exact_curve(_EPSILON)
            elif method == "pld":
                value, because = pld_epsilon(total, *numerical.rows(self._event)), _CONVOLVED
                value = value if budget.pure.has(oo) else Min(budget.pure, value, evaluate=False)
            else:
                known, because = merge(given.conditions, [spare > 0]), _MARKOV
                value, steps = self._optimum(cgf, log(1 / spare), lam, method, known, inverse=True)
                value = Max(0, value, evaluate=False) if method == "improved" else value
            branches.insert(0, Case(value, (spare > 0,)))
        return self._bound(_EPSILON, branches, given, steps, because, self._facts(method))

    def delta(self, epsilon: Any, *, method: str | None = None, alpha: Any = None) -> Derivation:
        """A `delta` for which this is `(epsilon, delta)`-DP. `method` and `alpha` are as for `epsilon`."""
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
                tail, facts = Min(tail, response, evaluate=False), (_RESPONSE,)
            tail = tail if budget.pure is oo else Piecewise((0, e >= budget.pure), (tail, True))
        value, because = budget.slack + tail, _MARKOV + ", or that if it is less" * (_RESPONSE in facts)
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

    def __repr__(self) -> str:
        return f"Privacy({self._name})"


def query_variance(sensitivity: Expr, dim: Expr) -> Expr:
    """The most variance per coordinate, on average, in a set of that diameter: Jung's theorem."""
    return sensitivity**2 / (2 * (dim + 1))


def _unless(slack: Expr, value: Expr) -> Expr:
    """No divergence is bounded once the guarantee may fail outright."""
    return Piecewise((value, Eq(slack, 0)), (oo, True))


def _joined(cases: list[Case], known: Conditions) -> Expr:
    return Piecewise(*((x.value, And(*(c for c in x.conditions if not evident(c, known)))) for x in cases))


def _for_all_orders(condition: Boolean, order: Symbol) -> bool:
    bare = Dummy(real=True)
    return evident(condition.xreplace({order: bare}), [bare > 1])


def _from_curve(curve: Expr, order: Symbol, conditions: Conditions) -> Privacy:
    stated = merge(conditions, flag_conditions(order))
    own = [c for c in stated if order in c.free_symbols and not _for_all_orders(c, order)]
    tops = [c.gts - 1 for c in own if isinstance(c, Le) and c.lts == order and not c.gts.has(order)]
    if len(tops) < len(own):
        raise UnsupportedError(
            f"A Renyi curve holds for all {order} > 1, or up to an order: not for {text(own[0])}."
        )
    known = tuple(c for c in conditions if order not in c.free_symbols)
    cgf = LAM * substitute(curve, {order: LAM + 1})
    slope = cancel(curve / order)
    rho = oo if slope.has(order) or tops else slope
    # The curve speaks only of orders above 1, so it is its limit that bounds the KL divergence.
    kl = limit_at_zero(substitute(curve, {order: LAM + 1}), LAM, known)
    kl = oo if kl is None else kl
    if kl.is_extended_negative or kl.is_extended_real is False:
        raise DomainError(f"{curve} is no Renyi curve: it must be at least 0 as {order} falls to 1.")
    step = equation(
        _CGF, cgf, "the CGF of the privacy loss is at most #1 times the curve at #2", LAM, LAM + 1
    )
    budget, known = Spending(cgf, kl, oo, rho, kl), merge(known, [] if evident(kl >= 0, known) else [kl >= 0])
    name, event = f"Renyi curve {curve}", events.Stated("Renyi DP")
    return Privacy(name, event, budget, known, (step,), _top=Min(oo, *tops), _stated=(cgf,))
