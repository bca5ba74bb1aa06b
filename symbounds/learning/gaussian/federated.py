"""Federated learning on Gaussian data.

If no rule or law tells the users apart, the active ones of each round can be numbered 1 to `K_a`, and every
size stays symbolic. Otherwise each user carries an indicator, and results are averaged over the schedule.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from sympy import Expr, IndexedBase, Lambda, S, Sum, Symbol, binomial, log

from symbounds.algebra.conditions import is_whole
from symbounds.algebra.labels import Label
from symbounds.algebra.rational import factored
from symbounds.algebra.sums.normal import instantiate, name_indices, normal_form
from symbounds.algebra.sums.ranges import fresh_index, in_range
from symbounds.algebra.sums.recurrence import unroll
from symbounds.errors import ModelError, UnsupportedError, brief
from symbounds.functions.active import Active
from symbounds.functions.activity_entropy import ActivityEntropy, binary_entropy, explanation
from symbounds.functions.hidden_leakage import HiddenLeakage
from symbounds.functions.over_schedules import OverSchedules
from symbounds.learning.gaussian.engine import OUTPUT, GaussianEngine
from symbounds.learning.gaussian.run import Run
from symbounds.learning.gaussian.views import View
from symbounds.learning.spec import Observer, Place, Schedule, Spec
from symbounds.probability.gaussian.affine import Term, split_previous, terms_of
from symbounds.probability.gaussian.family import Gaussian, Placeholder, Sample
from symbounds.probability.gaussian.information import HALF_LOG_RATIO, Side, channel, half_log, variance_label
from symbounds.probability.gaussian.joint import Joint, mentions
from symbounds.probability.gaussian.result import lift
from symbounds.results import Case, Derivation, Step
from symbounds.results.step import equation

_MODELS = Gaussian("models", {Symbol("user"): Symbol("users")})


@dataclass(frozen=True)
class _Round:
    """One round: the new output is `factor * previous + increment`."""

    factor: Expr
    increment: Expr


class FederatedEngine(GaussianEngine):
    def __init__(self, spec: Spec) -> None:
        super().__init__(spec)
        (self.t, self.rounds), (self.k, self.users), (self.i, self.size) = self.family.ranges.items()
        self.active: Expr = spec.active
        self.everyone = self.active == self.users
        self.chance = self.active / self.users
        self.previous = Placeholder("previous", real=True)
        if mentions(self.users, self.t) or mentions(self.active, *self.family.ranges):
            raise UnsupportedError(
                "The numbers of users and of active users must be the same in every round."
            )

    @cached_property
    def _local(self) -> Expr:
        batch = View("batch", Sample(self.family, *self.family.ranges), self.i, self.size, self.spec.where)
        return self._apply(self._local_rule, 2, batch, self.previous)

    def _fuse(self, model: Expr, previous: Expr, numbered: bool) -> Expr:
        present = S.One if numbered else Active(self.t, self.k)
        models = View(
            "models", model, self.k, self.active, self.spec.where, present, self.everyone, self.users
        )
        return self._apply(self._fusion_rule, 1, models, previous)

    @cached_property
    def _start(self) -> Expr:
        start = self.spec.origin(self._local, *self.family.parameters())
        for index in (x for x in self.family.ranges if mentions(start, x)):
            raise ModelError(f"`start` is {brief(start)}, which depends on the index {index}.")
        return start

    def _round(self, numbered: bool) -> _Round:
        fused = self._fuse(self._local, self.previous, numbered)
        return _Round(*split_previous(fused, self.previous, self._open(fused).ranges))

    @cached_property
    def _terms(self) -> tuple[list[Term], list[Term]]:
        """The terms of the local rule and of the fusion rule, with `_MODELS` for the local models."""
        fusion = self._fuse(Sample(_MODELS, self.k), self.previous, numbered=True)
        local, server = ([t for t in terms_of(x) if t.source != self.previous] for x in (self._local, fusion))
        return local, server

    def _place_of(self, index: Symbol, family: Gaussian) -> int | None:
        """The position that holds this index wherever the rules use the family, and never at the start."""
        uses = [term.indices for terms in self._terms for term in terms if term.source == family]
        places = (p for p in range(len(family.ranges)) if all(indices[p] == index for indices in uses))
        return None if self._start.has(family) else next(places, None)

    @cached_property
    def _fresh(self) -> bool:
        """Whether each round draws on variables of its own, so that the increments are independent."""
        families = {term.source for terms in self._terms for term in terms} - {_MODELS}
        return all(self._place_of(self.t, family) is not None for family in families)

    @cached_property
    def _interchangeable(self) -> bool:
        """Whether renumbering the users, round by round, leaves the law of the outputs as it is."""
        local, server = self._terms
        weights = [term for term in server if term.source == _MODELS]
        if any(mentions(term.coefficient, *term.indices) for term in weights):
            return False
        personal = {self.family} | {term.source for term in local if self.k in term.indices}
        unnamed = {}
        for family in personal:
            place = self._place_of(self.k, family)
            if place is None or self._place_of(self.t, family) is None:
                return False
            # The data's means do not touch a covariance; whoever needs them alike asks for that.
            laws = (*family.ranges.values(), family.variance) + (family.mean,) * (family != self.family)
            if any(mentions(law, list(family.ranges)[place]) for law in laws):
                return False
            for x in (x for x in self._local.atoms(Sample) if x.family == family):
                unnamed[x] = Sample(family, *x.indices[:place], S.One, *x.indices[place + 1 :])
        return not mentions(self._local.xreplace(unnamed), self.k)

    def _numbered(self, alike: Sequence[Expr] = ()) -> bool:
        return self.everyone or (self._interchangeable and not any(mentions(x, self.k) for x in alike))

    def _rules(self) -> tuple[Step, ...]:
        model = Label("W[#1, #2]", "W_{#2}^{(#1)}", self.t, self.k)
        last, new, first = (Label("W[#1]", r"\widehat{W}^{(#1)}", t) for t in (self.t - 1, self.t, S.Zero))
        fusion = self._fuse(model, last, self._numbered())
        return (
            equation(model, self._local.xreplace({self.previous: last}), "the local rule"),
            equation(new, fusion, "the fusion rule, over #1 active users out of #2", self.active, self.users),
            equation(first, self._start, "the start"),
        )

    def _open(self, *expressions: Expr) -> Joint:
        joint = self._joint(*expressions, self.active)
        joint.admit(self.family, (None, None, None))
        joint.require(is_whole(self.active), *in_range(self.active, S.One, self.users))
        return joint

    def run(self, place: Place, *, alike: Sequence[Expr] = (), last: Expr | None = None) -> Run:
        numbered = self._numbered(alike)
        step = self._round(numbered)
        t, k, i = self.family.general((place.round, place.user, place.sample))
        output = instantiate(unroll(step.factor, step.increment, self._start, self.t), {self.t: last or t})
        joint = self._open(output)
        joint.admit(self.family, (t, None if place.user is None else k, None))
        joint.read(output)
        scope = (
            (self.k, S.One, self.active if numbered else self.users),
            (self.i, S.One, self.family.at(self.size, (t,))),
        )
        if numbered:
            return Run(joint, output, (t, k if self.everyone else S.One, i), scope)
        return Run(joint, output, (t, k, i), scope, Active(t, self.k), self._average, (Active,))

    def _average(self, value: Expr) -> Expr:
        return OverSchedules(value, self.users, self.active)

    def _shown(self, place: Place, run: Run) -> tuple[Expr, ...]:
        return run.indices[0], self.k if place.user is None else place.user, run.indices[2]

    def loss_cgf(self, lam: Symbol, place: Place) -> Derivation:
        """For unlike users it depends on the schedule: an indexed base `active[t, k]` of 0s and 1s."""
        result = super().loss_cgf(lam, place)
        table = IndexedBase("active", integer=True, nonnegative=True)

        def opened(x: Expr) -> Expr:
            return x.replace(Active, lambda t, k: table[t, k])

        return replace(
            result,
            value=opened(result.value),
            conditions=tuple(map(opened, result.conditions)),
            domain=opened(result.domain),
            cases=tuple(Case(opened(c.value), tuple(map(opened, c.conditions))) for c in result.cases),
        )

    def information(self, place: Place, schedule: Schedule) -> Derivation:
        hidden = schedule == "hidden" and not self.everyone
        run = self.run(place, alike=[self.family.mean] * hidden)
        cases, steps = self.information_at(run, run.indices)
        why = f"{HALF_LOG_RATIO}, for an active user given the schedule"
        if hidden:
            self._require_numbered(run)
            d, p = run.joint.dimension, self.chance
            signal = self.leaks.signal(run.joint, run.output, run.indices)
            total = run.joint.covariance(run.output, run.output)
            unknown = binary_entropy(p) - ActivityEntropy(p, factored(signal / total), d)
            cases = [replace(c, value=p * c.value - unknown if _is_regular(c) else c.value) for c in cases]
            steps, why = [*steps, explanation()], "the chain rule over the user's activity"
        elif run.random:
            cases = lift(run.joint, cases, lambda value: run.average(value) / self.chance, *run.random)
        return self.as_derivation(run, cases, self.information_label(self._shown(place, run)), steps, why)

    def _require_numbered(self, run: Run) -> None:
        if run.joint.has_matrices:
            raise UnsupportedError(
                "With the schedule hidden, no family may have a covariance matrix. "
                'schedule="revealed" is an upper bound.'
            )
        if run.random:
            raise UnsupportedError(
                'With the schedule hidden, the users must be alike. schedule="revealed" is an upper bound.'
            )

    def leakage(self, place: Place, schedule: Schedule, observer: Observer) -> Derivation:
        # A server picks the active users, so nothing hides the schedule from it.
        hidden = schedule == "hidden" and observer != "server" and not self.everyone
        at = Symbol(self.t.name, **fresh_index().assumptions0) if place.round is None else place.round
        run = self.run(replace(place, round=at), alike=[self.family.mean] * hidden, last=self.rounds)
        joint, indices = run.joint, run.indices
        if hidden:
            self._require_numbered(run)
        seen, name = self._seen(run, observer)
        if place.sample is None:
            indices = self.leaks.at_peak(joint, indices, 2, self.leaks.signal(joint, seen, indices))
        if place.round is None and observer == "output" and not hidden and not run.random:
            # Swapping two rounds' activity shows that the round with the larger sample and batch leaks more.
            shares = (self.leaks.signal(joint, seen, x) for x in (indices, (*indices[:2], None)))
            indices = (
                indices if mentions(self.size, self.t) else self.leaks.at_peak(joint, indices, 0, *shares)
            )
        if self.everyone or run.random or observer == "server":
            cases, steps = self.leaks.channel(joint, seen, indices, name)
            if run.random and observer != "server":
                cases = lift(joint, cases, run.average, *run.random)
            else:
                cases = [replace(case, value=self.chance * case.value) for case in cases]
            why = "the Gaussian channel"
        else:
            cases, steps = self._sampled_user(joint, seen, indices, observer == "output", hidden)
            why = (
                "the chain rule over the user's activity" if hidden else "averaging over the user's activity"
            )
        for position, chosen in ((2, place.sample), (0, place.round)):
            if chosen is None:
                cases = self.leaks.worst(joint, cases, indices, position)
        label = self.leaks.label(self._shown(place, run))
        result = self.as_derivation(run, cases, label, steps, f"{why}, at the worst sample and round")
        if not isinstance(result.value, HiddenLeakage):
            return result
        return replace(result, known=tuple(map(name_indices, result.value._facts())))

    def _seen(self, run: Run, observer: Observer) -> tuple[Expr, Expr]:
        """The one vector in the observer's view that tells anything of the sample, and its name."""
        if observer == "output":
            return run.output, OUTPUT
        if not self._fresh:
            raise UnsupportedError(
                f'The "{observer}" observer needs rounds that share nothing: index each family by {self.t}.'
            )
        at, user, _ = run.indices
        if observer == "transcript":
            increment = self._round(not run.random).increment
            name = Label("the increment of round #1", r"\Delta^{(#1)}", at)
            return instantiate(increment, {self.t: at}), name
        news = instantiate(split_previous(self._local, self.previous)[1], {self.t: at})
        run.joint.admit(self.family, run.indices)
        local, server = ({term.source for term in terms} for terms in self._terms)
        if (local | {self.family}) & server or not self.leaks.unshared(run.joint, news, run.indices):
            raise UnsupportedError('The "server" observer needs local models that share no noise or data.')
        return instantiate(news, {self.k: user}), Label("W[#1, #2]", "W_{#2}^{(#1)}", at, user)

    def _sampled_user(
        self, joint: Joint, seen: Expr, indices: tuple[Expr, ...], every_round: bool, hidden: bool
    ) -> tuple[list[Case], list[Step]]:
        """Leakage for one of many like users, who stands in place 1 in the rounds in which it is active."""
        d, p, at, s = joint.dimension, self.chance, indices[0], fresh_index()
        total, signal = joint.covariance(seen, seen), self.leaks.signal(joint, seen, indices)
        batch = self.leaks.signal(
            joint.assuming(in_range(s, S.One, self.rounds)), seen, (s if every_round else at, S.One, None)
        )
        rounds = self.rounds if every_round else S.One

        def given(known: Expr) -> Expr:
            return half_log(signal / (total - known), d)

        if batch.has(s):
            known = Sum(Active(s, 1) * batch, (s, 1, rounds))
            each = given(known) if joint.has_matrices else d / 2 * log(1 + signal / (total - known))
            revealed = self._average(Active(at, 1) * each)
        else:
            m = fresh_index(S.Zero)
            chance = binomial(rounds - 1, m) * p ** (m + 1) * (1 - p) ** (rounds - 1 - m)
            revealed = (
                p * given(batch) if rounds == 1 else Sum(chance * given((m + 1) * batch), (m, 0, rounds - 1))
            )
        value = revealed
        if hidden:
            shares = Lambda(s, factored(batch / total))
            value = HiddenLeakage(
                revealed, p, d, rounds, shares, at if batch.has(s) else S.One, factored(signal / total)
            )
        # The user may be active in every round, so the leakage is finite just when it is in that case.
        least = joint.settle(total - normal_form(Sum(batch, (s, 1, rounds)), joint.ranges))
        cases = [replace(c, value=value) if _is_regular(c) else c for c in channel(joint, signal, least)]
        steps = [
            equation(variance_label(OUTPUT, Side()), total, "the same for every schedule"),
            equation(
                Label("signal", r"\text{signal}"),
                signal,
                "the sample's part in that variance, if its user is active",
            ),
            equation(
                Label("batch", r"\text{batch}"),
                batch.xreplace({s: at}),
                "the part of one batch of the user's",
            ),
        ]
        if hidden:
            steps.append(
                equation(
                    Label("revealed", r"\text{revealed}"), revealed, "averaging over the user's activity"
                )
            )
            steps.append(explanation())
        return cases, steps


def _is_regular(case: Case) -> bool:
    """A channel with no signal gives 0, and one with no noise `oo`, whoever is active."""
    return case.value not in (S.Zero, S.Infinity)
