"""Stating a privacy guarantee, and composing it. `conversions.py` reads it off in another."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

from sympy import (
    Dummy,
    Expr,
    Le,
    Min,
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
from symbounds.algebra.values import as_meant
from symbounds.convex.duals import limit_at_zero
from symbounds.errors import DomainError, InputError, UnsupportedError
from symbounds.notation.write.text import text
from symbounds.privacy import events, pairs, sampling
from symbounds.privacy.bounds import Arguments
from symbounds.privacy.conversions import CGF, EPSILON, LAM, RESPONSE, Guarantee, unless
from symbounds.privacy.spending import Spending
from symbounds.results.step import equation

CAPACITY_FACTS = ("Jung's theorem", "the capacity of the Gaussian channel")
_HOEFFDING = ("Hoeffding's lemma",)


@dataclass(frozen=True, repr=False)
class Privacy(Guarantee):
    """A differential-privacy guarantee, or a mechanism that has one. Make one with a class method.

    `compose`, `repeat` and `subsample` make new guarantees. `epsilon`, `delta`, `divergence`, `rho` and
    `information` each give a `Derivation` of an upper bound, whose `float` rounds up.

    `neighbours` is `"add_remove"` or `"replace"`. Left out, it is whichever the guarantee is later used with.
    """

    @classmethod
    def pure(cls, epsilon: Any, assume: Any = (), *, neighbours: str | None = None) -> Privacy:
        """`epsilon`-DP, for a number, a symbol or a name `epsilon >= 0`.

        `assume` holds conditions on symbols, and `neighbours` is as for the class. Returns a `Privacy`.
        """
        return cls.approximate(epsilon, 0, assume, neighbours=neighbours)

    @classmethod
    def approximate(
        cls, epsilon: Any, delta: Any, assume: Any = (), *, neighbours: str | None = None
    ) -> Privacy:
        """`(epsilon, delta)`-DP, for `epsilon >= 0` and `0 <= delta < 1`.

        `assume` holds conditions on symbols, and `neighbours` is as for the class. Returns a `Privacy`.
        """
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
        budget = Spending(cgf, kl, e, e**2 / 2, unless(slack, kl), slack)
        step = equation(CGF, cgf, "the CGF of the privacy loss of randomized response, the worst case")
        name = f"{e}-DP" if slack == 0 else f"({e}, {slack})-DP"
        return cls(name, event, budget, conditions, (step,), (RESPONSE,), _for_rho=_HOEFFDING)

    def _between(self, neighbours: str | None) -> Privacy:
        return replace(self, _neighbours=events.relation(neighbours))

    @classmethod
    def zcdp(cls, rho: Any, assume: Any = (), *, neighbours: str | None = None) -> Privacy:
        """`rho`-zCDP: the Renyi divergence of each order `alpha > 1` is at most `rho alpha`.

        `assume` holds conditions on symbols, and `neighbours` is as for the class. Returns a `Privacy`.
        """
        given = Arguments(rho, assume=assume)
        r = given.read("rho", rho, "at least 0")
        budget = Spending(r * LAM * (LAM + 1), r, S.Zero if r == 0 else oo, r, r)
        step = equation(CGF, budget.cgf, "the bound on the CGF of the privacy loss that zCDP states")
        return cls(f"{r}-zCDP", events.Stated("zCDP"), budget, given.conditions, (step,))._between(neighbours)

    @classmethod
    def renyi(cls, epsilon: Any, alpha: Any, assume: Any = (), *, neighbours: str | None = None) -> Privacy:
        """`(alpha, epsilon)`-Renyi DP. If `epsilon` mentions the symbol `alpha`, at every order.

        `assume` holds conditions on symbols, and `neighbours` is as for the class. Returns a `Privacy`.
        """
        given = Arguments(epsilon, alpha, assume=assume)
        order, e = given.read("The order alpha", alpha, "above 1"), given.scope.expression(epsilon)
        if not (order.is_Symbol and order in e.free_symbols):
            given.read("epsilon", e, "at least 0")
            step = equation(CGF, e * LAM, "up to #1, as the Renyi divergence rises with its order", order - 1)
            budget = Spending(e * LAM, e, oo, oo, e)
            name, event = f"({order}, {e})-Renyi DP", events.Stated("Renyi DP")
            return cls(name, event, budget, given.conditions, (step,), _top=order - 1)._between(neighbours)
        return _from_curve(e, order, given.conditions)._between(neighbours)

    @classmethod
    def mutual_information(cls, epsilon: Any, assume: Any = ()) -> Privacy:
        """`epsilon`-MI-DP, over all laws of the database.

        Its neighbours differ by replacing an entry. `assume` holds conditions on symbols. Returns a
        `Privacy`.
        """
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
        """Noise `N(0, sigma^2 I)` added to a query with `dim` coordinates and that Euclidean sensitivity.

        `assume` holds conditions on symbols, and `neighbours` is as for the class. Returns a `Privacy`.
        """
        given = Arguments(sigma, sensitivity, dim, assume=assume)
        s, gap = (
            given.read("sigma", sigma, "positive"),
            given.read("The sensitivity", sensitivity, "positive"),
        )
        d = given.read("dim", dim, "a positive integer")
        pair = pairs.GaussianPair(gap**2, s**2, s**2)
        kl, cgf = pair.kl(), pair.log_moment(LAM + 1)
        budget = Spending(cgf, kl, oo, kl, d * log(1 + query_variance(gap, d) / s**2) / 2)
        step = equation(CGF, cgf, f"the CGF of the privacy loss, by {pair.how}")
        name = f"Gaussian noise {s}, sensitivity {gap}"
        made = cls(name, events.Gaussian(gap / s), budget, given.conditions, (step,))
        return replace(made, _gaussian=True, _for_information=CAPACITY_FACTS)._between(neighbours)

    @classmethod
    def laplace(
        cls, scale: Any, sensitivity: Any = 1, assume: Any = (), *, neighbours: str | None = None
    ) -> Privacy:
        """Laplace noise of that `scale`, added to a scalar query of that `sensitivity`.

        `assume` holds conditions on symbols, and `neighbours` is as for the class. Returns a `Privacy`.
        """
        given = Arguments(scale, sensitivity, assume=assume)
        b, gap = (
            given.read("The scale", scale, "positive"),
            given.read("The sensitivity", sensitivity, "positive"),
        )
        pair = pairs.LaplacePair(gap, b, b)
        kl, pure = pair.kl(), pair.largest_loss()
        budget = Spending(pair.log_moment(LAM + 1), kl, pure, pure**2 / 2, kl)
        step = equation(CGF, budget.cgf, f"the CGF of the privacy loss, by {pair.how}")
        name = f"Laplace noise {b}, sensitivity {gap}"
        made = cls(name, events.Laplace(pure), budget, given.conditions, (step,), _for_rho=_HOEFFDING)
        return made._between(neighbours)

    def compose(self, *others: Privacy) -> Privacy:
        """This mechanism and the others on one database. Each may depend on the outputs before it.

        `others` are guarantees for the same neighbours. Returns the `Privacy` of all the outputs together.
        """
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
        """The `Privacy` of running this mechanism `times` times, which is a positive integer or a symbol."""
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

        It takes Gaussian noise alone, or a bounded privacy loss. Returns a `Privacy`.
        """
        given = self._parameters(q := as_meant(q))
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
            step = equation(CGF, budget.cgf, because, LAM + 1, ratio, z)
            made = Privacy(name, event, budget, given.conditions, (step,), (sampling.WORSE_DIRECTION,))
        else:
            worst = sampling.amplified(event.part, event.rate)
            made = self._response(worst, given.conditions)
            because = "as the entry is in the sample with probability #1; delta becomes #2"
            step = equation(EPSILON, worst.epsilon, because, event.rate, worst.delta)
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
        step = equation(CGF, self._budget.cgf, "the CGFs of the privacy losses add up")
        facts = tuple(dict.fromkeys((*self._rests_on, "adaptive composition")))
        return replace(self, _steps=(*self._steps, step), _rests_on=facts)

    def __repr__(self) -> str:
        return f"Privacy({self._name})"


def query_variance(sensitivity: Expr, dim: Expr) -> Expr:
    """The most variance per coordinate, on average, in a set of that diameter: Jung's theorem."""
    return sensitivity**2 / (2 * (dim + 1))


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
    step = equation(CGF, cgf, "the CGF of the privacy loss is at most #1 times the curve at #2", LAM, LAM + 1)
    budget, known = Spending(cgf, kl, oo, rho, kl), merge(known, [] if evident(kl >= 0, known) else [kl >= 0])
    name, event = f"Renyi curve {curve}", events.Stated("Renyi DP")
    return Privacy(name, event, budget, known, (step,), _top=Min(oo, *tops), _stated=(cgf,))
