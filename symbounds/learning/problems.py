"""The three paradigms, as frozen descriptions. An engine for the kind of data does the work."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, get_args

from sympy import Expr, Ge, S

from symbounds.algebra.conditions import Conditions
from symbounds.algebra.values import exact
from symbounds.errors import InputError, ModelError, UnsupportedError
from symbounds.learning.engines import engine_for
from symbounds.learning.spec import WHOLE, Engine, Kind, Paradigm, Place, Spec
from symbounds.notation.read.scope import Scope
from symbounds.probability.gaussian.normals import with_gaussians
from symbounds.results import Derivation
from symbounds.results.comparison import Comparison

Rule = Callable[..., Any]

_INDICES = {"centralized": "{i: n}", "distributed": "{k: K, i: n}", "federated": "{t: T, k: K, i: n}"}


@dataclass(frozen=True, init=False, repr=False, eq=False)
class Problem:
    """What can be asked of any paradigm. `user`, `sample` and `round` count from 1."""

    spec: Spec

    def _describe(self, paradigm: Paradigm, family: Any, assume: Any, **parts: Any) -> None:
        if not isinstance(getattr(family, "ranges", None), dict):
            raise ModelError(f"The data must be an sb.Gaussian or sb.Discrete family, not {family!r}.")
        if len(family.ranges) != _INDICES[paradigm].count(":"):
            raise ModelError(
                f"A {paradigm} problem takes a family over {_INDICES[paradigm]}, in that order, "
                f"but {family.name} is over {family.ranges}."
            )
        extra = ("previous",) if paradigm == "federated" else ()
        _check_rule("algorithm" if paradigm == "centralized" else "local", parts["local"], "data", *extra)
        if paradigm != "centralized":
            _check_rule("fusion", parts["fusion"], "models", *extra)
        if parts["loss"] is not None:
            _check_rule("loss", parts["loss"], "s", "w")
        assumed, origin = partial(_conditions, assume), partial(_origin, parts.get("start", 0))
        object.__setattr__(self, "spec", Spec(paradigm, family, assumed=assumed, origin=origin, **parts))

    @cached_property
    def _engine(self) -> Engine:
        return engine_for(self.spec)

    @property
    def output(self) -> Expr:
        """A Gaussian problem's output as an expression in the data, for `sb.covariance` and the like."""
        return self._engine.output()

    def gen(self, *, round: Any = None) -> Derivation:
        """The exact expected generalization error: population risk less empirical risk.

        `round` picks a federated round, from 1; by default it is the symbol `t`, or on finite data the last.
        Returns a `Derivation`.
        """
        return self._engine.gen(self._place(round=round))

    def risk(self, *, round: Any = None) -> Derivation:
        """The expected population risk: the output's loss on fresh samples, weighted as in `gen`.

        `round` is as for `gen`. Returns a `Derivation`.
        """
        return self._engine.risk(self._place(round=round))

    def empirical_risk(self, *, round: Any = None) -> Derivation:
        """The output's expected loss on the training samples; federated, on those of the round.

        `round` is as for `gen`. Returns a `Derivation`.
        """
        return self._engine.empirical_risk(self._place(round=round))

    def excess_risk(self, *, round: Any = None, hypotheses: Iterable[Any] | None = None) -> Derivation:
        """`risk` less that of the best fixed `w`: any real one, or for finite data one of `hypotheses`.

        `hypotheses` lists values of `w`, such as `[0, 1]`, for a loss that is no convex quadratic. `round` is
        as for `gen`. Returns a `Derivation`.
        """
        listed = None
        if hypotheses is not None:
            is_list = isinstance(hypotheses, Iterable) and not isinstance(hypotheses, str | Mapping)
            if not (listed := list(hypotheses) if is_list else []):
                raise InputError(f"hypotheses is a list of values of w, such as [0, 1], not {hypotheses!r}.")
        return self._engine.excess_risk(self._place(round=round), listed)

    def information(
        self,
        user: Any = None,
        sample: Any = None,
        *,
        round: Any = None,
        schedule: str = "revealed",
        kind: str = "sample",
    ) -> Derivation:
        """`I(one sample; output)`. Federated: for an active user given the schedule, unless hidden.

        `kind="dataset"` is `I(S; W)`, for all the samples; federated, all those of the round. For finite
        data, let `Z` hold two candidates for each sample and the fair bits `U` choose among them. Then
        `"cmi"` is `I(U; W | Z)`, `"individual_cmi"` is `I(U_i; W | Z)` and `"icimi"` is `I(U_i; W | Z_i)`.

        `user` and `sample` count from 1; one that is left out stays the family's index. `round` is as for
        `gen`, and `schedule` is `"revealed"` or `"hidden"`. Returns a `Derivation`, in nats.
        """
        schedule_kind = _choose("schedule", schedule, "revealed", "hidden")
        about, place = _choose("kind", kind, *get_args(Kind)), self._place(user, sample, round)
        if about == "sample":
            return self._engine.information(place, schedule_kind)
        if about in WHOLE and (user is not None or sample is not None):
            raise InputError(f'kind="{kind}" is about all the samples, so it takes no user or sample.')
        if schedule_kind == "hidden" and self.spec.paradigm == "federated":
            raise UnsupportedError(f'kind="{kind}" is taken given the schedule: drop schedule="hidden".')
        return self._engine.rival_information(place, about)

    def loss_cgf(self, lam: Any = "lam", user: Any = None, *, round: Any = None) -> Derivation:
        """The centred CGF of a user's loss, with the sample and the output drawn independently.

        `lam` is its variable, as a symbol or a name. `user` and `round` are as for `information`. Returns a
        `Derivation`, which is `oo` outside its `.domain`.
        """
        return self._engine.loss_cgf(Scope(lam).symbol(lam), self._place(user, round=round))

    def leakage(
        self,
        user: Any = None,
        sample: Any = None,
        *,
        round: Any = None,
        schedule: str = "hidden",
        observer: str = "output",
    ) -> Derivation:
        """`I(one sample; what the observer sees | the user's other samples)`, at the worst sample and round.

        The observer sees the final `"output"`, the local models (`"server"`), or every broadcast
        (`"transcript"`).

        `sample` and `round` pick one sample in place of the worst, and a `user` that is left out stays the
        family's index. `schedule` says whether the observer knows who was active: `"hidden"` or `"revealed"`.
        Returns a `Derivation`, in nats.
        """
        who = _choose("observer", observer, "output", "server", "transcript")
        schedule_kind = _choose("schedule", schedule, "revealed", "hidden")
        return self._engine.leakage(self._place(user, sample, round), schedule_kind, who)

    def bounds(
        self,
        *,
        tails: str = "exact",
        psi_plus: Any = None,
        psi_minus: Any = None,
        round: Any = None,
        kind: str = "sample",
    ) -> tuple[Derivation, Derivation]:
        """Lower and upper bounds on gen, from the `information` of this `kind` and the tails of the loss.

        `tails` is `"exact"` for the CGF itself or `"subgamma"` for simple envelopes. Your own envelopes,
        in `lam`, are proved before they are used. For `"cmi"`, `"individual_cmi"` and `"icimi"`, the tails
        are those of the difference between the losses on a sample's two candidates, with a random sign.

        `psi_plus` is for the upper tail, which gives the lower bound, and `psi_minus` for the lower tail.
        `round` is as for `gen`. Returns `(lower, upper)`, each a `Derivation`.
        """
        tails, about = _choose("tails", tails, "exact", "subgamma"), _choose("kind", kind, *get_args(Kind))
        plus, minus = (None if psi is None else partial(_envelope, psi) for psi in (psi_plus, psi_minus))
        if about == "sample":
            return self._engine.bounds(self._place(round=round), tails, plus, minus)
        return self._engine.rival_bounds(self._place(round=round), about, tails, plus, minus)

    def simulate(self, values: Mapping[Any, Any] | None = None, **options: Any) -> Any:
        """Run the rules on sampled data, as a second opinion on what is derived.

        `values` gives each size and parameter a number, as for `.subs`. The options are:

        - `runs` (100,000) and `seed` (0).
        - `user`, `sample` and `round`: whose information is estimated. By default it is the first user's
          first sample, in the last round.
        - `progress`: whether to draw a bar, or a function of the runs done and the runs in all.

        Returns a `Simulation`, whose `gen`, `risk`, `information`, `leakage` and so on each have a `.value`
        and a `.standard_error`, or are `None` where there is no sound estimate.
        """
        from symbounds.learning.simulation.run import simulate

        return simulate(self.spec, values or {}, **options)

    def _place(self, user: Any = None, sample: Any = None, round: Any = None) -> Place:
        given = {"round": round, "user": user, "sample": sample}
        names = list(given)[-len(self.spec.family.ranges) :]
        for name, value in given.items():
            if value is not None and name not in names:
                raise InputError(f"A {self.spec.paradigm} problem has no {name} to choose.")
        chosen: dict[str, Expr] = {}
        pinned: dict[Expr, Expr] = {}
        for name, (index, size) in zip(names, self.spec.family.ranges.items(), strict=True):
            if given[name] is not None:
                value = Scope(*self.spec.family.ranges, size, given[name]).expression(given[name])
                size = size.xreplace(pinned)
                if value.is_integer is False or S.false in (Ge(value, 1), Ge(size, value)):
                    raise ModelError(f"{name}={value} is out of range: {index} runs from 1 to {size}.")
                chosen[name] = pinned[index] = value
        return Place(**chosen)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.spec.family.name} over {self.spec.family.ranges})"


class Centralized(Problem):
    """One learner, who applies `algorithm(data)` to a family over `{i: n}`.

    The algorithm gets the samples, as in `lambda data: data.mean()`, and returns the output. On Gaussian data
    it is affine; on finite data it may return a dict of probabilities.

    `data` is an `sb.Gaussian` or `sb.Discrete` family. `loss(s, w)` is the squared error by default. `assume`
    is a condition on the parameters, or a list of them, such as `"0 < eta < 2"`.
    """

    def __init__(self, data: Any, algorithm: Rule, *, loss: Rule | None = None, assume: Any = ()) -> None:
        self._describe("centralized", data, assume, local=algorithm, loss=loss)


class Distributed(Problem):
    """Each user of a family over `{k: K, i: n}` applies `local(data)`, and a server `fusion(models)`.

    `local` gets one user's samples and returns a model, and `fusion` gets the models and returns the output,
    as in `lambda models: models.mean()`. Both are otherwise as the algorithm of `Centralized`.

    `data` is an `sb.Gaussian` or `sb.Discrete` family. `loss(s, w)` is the squared error by default. `assume`
    is a condition on the parameters, or a list of them, such as `"0 < eta < 2"`.
    """

    def __init__(
        self, data: Any, local: Rule, fusion: Rule, *, loss: Rule | None = None, assume: Any = ()
    ) -> None:
        self._describe("distributed", data, assume, local=local, fusion=fusion, loss=loss)


class Federated(Problem):
    """Rounds of `local(batch, previous)` and `fusion(models, previous)` on data over `{t: T, k: K, i: n}`.

    Each round, `active` users are drawn uniformly, independently of the past and the data; by default all.

    `local` gets an active user's samples of the round, and `fusion` the active users' models. `previous` is
    the last round's output, which is `start` at first.

    `data` is an `sb.Gaussian` or `sb.Discrete` family. `loss(s, w)` is the squared error by default. `assume`
    is a condition on the parameters, or a list of them, such as `"0 < eta < 2"`.
    """

    def __init__(
        self,
        data: Any,
        *,
        local: Rule,
        fusion: Rule,
        active: Any = None,
        start: Any = 0,
        loss: Rule | None = None,
        assume: Any = (),
    ) -> None:
        sizes = list(getattr(data, "ranges", {}).values())
        users = sizes[1] if len(sizes) == 3 else S.One
        count = users if active is None or len(sizes) != 3 else Scope(users, active).expression(active)
        if count.is_integer is False or S.false in (Ge(count, 1), Ge(users, count)):
            raise ModelError(f"active={count} is out of range: it is a whole number from 1 to {users}.")
        if isinstance(start, float):
            start = exact(start)
        self._describe(
            "federated", data, assume, local=local, fusion=fusion, loss=loss, active=count, start=start
        )


def _conditions(assume: Any, *known: Any) -> Conditions:
    return Scope(*known, assume).assumptions(assume) if isinstance(assume, Comparison) or assume else ()


def _formula(given: Any, *known: Any) -> Expr:
    return Scope(*known, given).expression(given)


def _origin(given: Any, *known: Any) -> Expr:
    return with_gaussians(_formula(given, *known))


def _envelope(psi: Any, *known: Any) -> Derivation | Expr:
    return psi if isinstance(psi, Derivation) else _formula(psi, *known)


def _check_rule(name: str, rule: Any, *arguments: str) -> None:
    try:
        inspect.signature(rule).bind(*arguments)
    except ValueError:  # A built-in such as `max` has no signature to check.
        return
    except TypeError:
        raise ModelError(f"`{name}` must be a function like `lambda {', '.join(arguments)}: ...`.") from None


def _choose(name: str, value: Any, *choices: str) -> Any:
    if value not in choices:
        raise InputError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}.")
    return value
