"""Gaussian problems of one round: centralized and distributed learning."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

from sympy import Expr, IndexedBase, Le, S

from symbounds.algebra.labels import Label
from symbounds.algebra.signs import evident
from symbounds.algebra.sums.largest import largest
from symbounds.algebra.sums.normal import instantiate
from symbounds.errors import UnsupportedError
from symbounds.learning.gaussian.engine import OUTPUT, GaussianEngine
from symbounds.learning.gaussian.run import Run
from symbounds.learning.gaussian.trajectory import Trajectory
from symbounds.learning.gaussian.views import View
from symbounds.learning.spec import (
    Observer,
    Place,
    Schedule,
)
from symbounds.probability.gaussian.family import Gaussian, Sample
from symbounds.probability.gaussian.information import (
    HALF_LOG_RATIO,
    Side,
    information,
)
from symbounds.probability.gaussian.joint import Joint
from symbounds.probability.gaussian.result import lift
from symbounds.results import Case, Derivation, Step
from symbounds.results.step import equation


class OneShotEngine(GaussianEngine):
    """Centralized and distributed learning."""

    @cached_property
    def _local(self) -> Expr:
        index, size = list(self.family.ranges.items())[-1]
        data = View("data", Sample(self.family, *self.family.ranges), index, size, self.spec.where)
        return self._apply(self._local_rule, 2, data)

    def _fuse(self, model: Expr) -> Expr:
        index, size = next(iter(self.family.ranges.items()))
        return self._apply(self._fusion_rule, 1, View("models", model, index, size, self.spec.where))

    @cached_property
    def _output(self) -> Expr:
        return self._fuse(self._local) if self.spec.fusion else self._local

    @cached_property
    def _base(self) -> Joint:
        joint = self._joint(self._output)
        joint.admit(self.family, (None,) * len(self.family.ranges))
        joint.read(self._output)
        return joint

    def _rules(self) -> tuple[Step, ...]:
        if not self.spec.fusion:
            return (equation(OUTPUT, self._output, "the algorithm"),)
        model = IndexedBase("W")[next(iter(self.family.ranges))]
        return equation(model, self._local, "the local rule"), equation(
            OUTPUT, self._fuse(model), "the fusion rule"
        )

    def run(self, place: Place, *, alike: Sequence[Expr] = ()) -> Run:
        indices = self.family.general((place.user, place.sample)[-len(self.family.ranges) :])
        scope = tuple((index, S.One, size) for index, size in self.family.ranges.items())
        return Run(self._base.assuming(), self._output, indices, scope)

    def information(self, place: Place, schedule: Schedule) -> Derivation:
        run = self.run(place)
        cases, steps = self.information_at(run, run.indices)
        return self.as_derivation(run, cases, self.information_label(run.indices), steps, HALF_LOG_RATIO)

    def leakage(self, place: Place, schedule: Schedule, observer: Observer) -> Derivation:
        run = self.run(place)
        joint, indices = run.joint, run.indices
        joint.admit(self.family, indices)
        if observer == "transcript" and not self.spec.fusion:
            if self._local_rule.iterates:
                return self._of_iterates(run, place)
            self._require_one_release(joint)
        if observer != "server":
            if place.sample is None:
                indices = self.leaks.at_peak(
                    joint, indices, -1, self.leaks.signal(joint, run.output, indices)
                )
            cases, steps = self.leaks.channel(joint, run.output, indices, OUTPUT)
        elif not self.spec.fusion:
            sample = Sample(self.family, *indices)
            cases, steps = self.leaks.channel(joint, sample, indices, sample)
        else:
            cases, steps = self._to_server(joint, indices)
        if place.sample is None:
            cases = self.leaks.worst(joint, cases, indices, -1)
        return self.as_derivation(
            run, cases, self.leaks.label(indices), steps, "the Gaussian channel, at the worst sample"
        )

    def _of_iterates(self, run: Run, place: Place) -> Derivation:
        joint, indices, systems = run.joint, run.indices, self._local_rule.iterates
        if len(systems) > 1:
            raise UnsupportedError(
                "The transcript is the iterates of one sb.iterate, but the algorithm nests or repeats it. "
                "Join them as states of one, or write the outer steps as rounds of sb.Federated."
            )
        trajectory = Trajectory(joint, systems[0], run.output, Sample(self.family, *indices))
        # Samples past the last step are then never read, so the worst is among the others.
        pinned = place.sample is None and trajectory.is_one_at_a_time()
        (index,), last = indices, systems[0].index
        if pinned := pinned and evident(Le(last, self.leaks.size(-1, indices)), joint.ranges):
            joint.require(Le(index, last))
        cases, steps = trajectory.information(pinned)
        if pinned:
            cases = lift(joint, cases, lambda value: largest(value, index, last), index)
            joint.release(index)
        elif place.sample is None:
            cases = self.leaks.worst(joint, cases, indices, -1)
        why = "the Gaussian channel, at the worst sample"
        return self.as_derivation(run, cases, self.leaks.label(indices), steps, why)

    def _require_one_release(self, joint: Joint) -> None:
        if any(x.ranges and x != self.family for x in joint.families):
            raise UnsupportedError(
                "One learner's transcript would be its iterates, and the algorithm returns only the last. "
                "Write the steps with sb.iterate inside the algorithm, or as rounds of sb.Federated."
            )

    def _to_server(self, joint: Joint, indices: tuple[Expr, ...]) -> tuple[list[Case], list[Step]]:
        index, size = next(iter(self.family.ranges.items()))
        known = self._fuse(IndexedBase("W")[index]).atoms(Gaussian)
        if known & {self.family, *self._local.atoms(Gaussian)}:
            raise UnsupportedError(
                'The "server" observer needs a fusion rule that uses neither the data nor the local noise.'
            )
        if self.leaks.unshared(joint, self._local, indices):
            model = instantiate(self._local, {index: indices[0]})
            return self.leaks.channel(joint, model, indices, Label("W[#1]", "W_{#1}", indices[0]))
        if not size.is_Integer:
            raise UnsupportedError(
                "The local models share noise or data, so the server's view needs a concrete K."
            )
        models = tuple(instantiate(self._local, {index: S(user)}) for user in range(1, size + 1))
        sample, others = Sample(self.family, *indices), self.leaks.own(indices).without(indices[-1])
        return information(joint, Side(bases=(sample,)), Side(vectors=models), Side(bases=(others,)))
