"""What all the iterates of one learner tell of a sample.

Each iterate, less its known function of the one before, leaves that step's increment, and the two lists
determine each other. Given the data the increments are independent, so their signal-to-noise ratios add.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import product

from sympy import And, Expr, KroneckerDelta, Le, Piecewise, S, Sum, oo

from symbounds.algebra.conditions import merge
from symbounds.algebra.labels import Label
from symbounds.algebra.rational import factored, vanishes
from symbounds.algebra.signs import surely_positive
from symbounds.algebra.sums.normal import instantiate, name_indices, normal_form
from symbounds.algebra.sums.ranges import fresh_index, in_range
from symbounds.algebra.sums.systems import System
from symbounds.errors import UnsupportedError
from symbounds.probability.gaussian.degenerate import alternatives
from symbounds.probability.gaussian.family import Sample
from symbounds.probability.gaussian.information import channel, conditioned, gram_of, variance_ratios
from symbounds.probability.gaussian.joint import NOTHING, Joint, Members, mentions
from symbounds.probability.gaussian.slices import Slice
from symbounds.results import Case, Step
from symbounds.results.step import equation

_INSTEAD = "List the iterates at concrete steps in sb.mutual_information."


class Trajectory:
    """The states after steps 1 to `t` of a system, as seen by someone who knows the other samples."""

    def __init__(self, joint: Joint, system: System, output: Expr, sample: Sample) -> None:
        self.joint, self.system, self.sample = joint, system, sample
        data = Slice(sample.family, (None,))
        self._data, self._others = Members.of([data]), Members.of([data.without(*sample.indices)])
        self._step, self._first = fresh_index(), system.first()
        if any(mentions(x, system.index) for x in (*system.starts, *sample.indices)):
            raise UnsupportedError(f"The start or the sample depends on the step {system.index}. {_INSTEAD}")
        states = [name_indices(x) for x in system.unrolled()]
        for state in states:
            joint.read(state)
        self._require_seen(output, states)
        self._require_fresh_noise()

    def _increments(self, step: Expr) -> list[Expr]:
        return [instantiate(x, {self.system.index: step}) for x in self.system.increments]

    def _require_seen(self, output: Expr, states: Sequence[Expr]) -> None:
        if name_indices(output) in states:
            return
        gram = gram_of(self.joint.assuming(), (*states, output), NOTHING)
        if not all(vanishes(rest[0][0]) for rest, _ in conditioned(gram, len(states), self.joint.ranges, ())):
            raise UnsupportedError(
                "The transcript is the iterates, but the output is no evident function of the last ones: "
                f"return a state of sb.iterate as it is, and add nothing random to it. {_INSTEAD}"
            )

    def _require_fresh_noise(self) -> None:
        gap = fresh_index()
        for step, early in ((S.One, self._first), (self._step + 1, self._increments(self._step + 1))):
            inner = self.joint.assuming([Le(step + gap, self.system.index)])
            for x, y in product(early, self._increments(step + gap)):
                if not vanishes(inner.covariance(x, y, self._data)):
                    raise UnsupportedError(
                        f"The transcript of the iterates needs noise that is fresh at each step. {_INSTEAD}"
                    )

    def _ratios(self, joint: Joint, seen: Sequence[Expr]) -> list[Case]:
        """The signal-to-noise ratio of one step, in each degenerate case."""
        before, after = (gram_of(joint, seen, given) for given in (self._others, self._data))
        ratios = variance_ratios(before, after, joint.ranges, ())
        return [Case(oo if ratio == oo else factored(ratio - 1), own) for ratio, own in ratios]

    def is_one_at_a_time(self) -> bool:
        """Whether step `s` reads no sample but number `s`, and the start reads none."""
        step, index = self._step, self.sample.indices[0]
        inner = self.joint.assuming([Le(step, self.system.index)])
        for x in (*self.system.starts, *self._increments(step)):
            if not vanishes(inner.covariance(x, self.sample).xreplace({KroneckerDelta(step, index): S.Zero})):
                return False
        return all(vanishes(inner.covariance(x, self.sample)) for x in self.system.starts)

    def information(self, pinned: bool) -> tuple[list[Case], list[Step]]:
        """With `pinned`, only the step of the sample's own number counts."""
        joint, step, last = self.joint, self._step, self.system.index
        is_apart = any(joint.read(x) for x in self.system.starts)
        lower = S(1 + is_apart)
        inner = joint.assuming(in_range(step, lower, last))
        each = self._ratios(inner, self._increments(step))
        opening = self._ratios(joint.assuming(), self._first) if is_apart else [Case(S.Zero, ())]
        later = self._summed(each, lower)
        if pinned and not is_apart:
            later = self._ratios(joint.assuming(), self._increments(self.sample.indices[0]))
        # The channel is asked in the units of the noise, and not of a ratio.
        noises = (inner.covariance(x, x, self._data) for x in self._increments(step))
        units = (x.as_independent(step, as_Add=False)[0] for x in noises)
        unit = next((x for x in units if surely_positive(x, joint.ranges)), S.One)
        cases, totals = [], []
        for one, rest in product(opening, later):
            own = merge(one.conditions, rest.conditions)
            totals.append(oo if oo in (one.value, rest.value) else factored(one.value + rest.value))
            found = [Case(oo, ())] if totals[-1] == oo else channel(joint, totals[-1] * unit, unit)
            cases += [Case(case.value, merge(own, case.conditions)) for case in found]
        why = (
            "each iterate less its known function of the one before leaves that step's increment; "
            "their noises are independent, so the ratios of signal to noise add"
        )
        return cases, [equation(Label("SNR", r"\operatorname{SNR}"), totals[0], why)]

    def _summed(self, each: Sequence[Case], lower: Expr) -> list[Case]:
        """The sum over the steps, which is `oo` if any one of them shows the sample exactly."""
        joint, step = self.joint, self._step

        def total(term: Expr) -> Expr:
            return joint.settle(normal_form(Sum(term, (step, lower, self.system.index)), joint.ranges))

        if any(mentions(condition, step) for case in each for condition in case.conditions):
            groups = [([(case.value, And(*case.conditions)) for case in each[:-1]], each[-1].value, ())]
        else:
            groups = [([], case.value, case.conditions) for case in each]
        cases = []
        for pieces, otherwise, own in groups:
            pieces = [*pieces, (otherwise, S.true)]
            finite = total(Piecewise(*((0 if x == oo else x, test) for x, test in pieces)))
            exact = total(Piecewise(*((int(x == oo), test) for x, test in pieces)))
            answers = alternatives(exact, joint.ranges)
            for is_shown, needed in answers[::-1] if finite != 0 else answers:
                cases.append(Case(oo if is_shown else finite, merge(own, needed)))
        return cases
