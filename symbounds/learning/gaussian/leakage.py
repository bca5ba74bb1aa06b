"""What a Gaussian vector tells of one sample, and at which sample that is most."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from sympy import Expr, KroneckerDelta, Le, S

from symbounds.algebra.labels import Label
from symbounds.algebra.matrices.letters import as_numbers
from symbounds.algebra.rational import factored, vanishes
from symbounds.algebra.signs import surely_positive
from symbounds.algebra.sums.largest import largest
from symbounds.algebra.sums.normal import instantiate
from symbounds.algebra.sums.ranges import fresh_index, in_range
from symbounds.probability.gaussian.family import Gaussian
from symbounds.probability.gaussian.information import (
    Side,
    channel,
    variance_label,
)
from symbounds.probability.gaussian.joint import Joint, Members, mentions
from symbounds.probability.gaussian.result import lift
from symbounds.probability.gaussian.slices import Slice
from symbounds.prover import holds
from symbounds.results import Case, Step
from symbounds.results.step import equation


@dataclass(frozen=True)
class Leaks:
    """The parts of leakage that all paradigms share. `indices` are those of a sample of the family."""

    family: Gaussian

    def channel(
        self, joint: Joint, seen: Expr, indices: tuple[Expr, ...], name: Expr
    ) -> tuple[list[Case], list[Step]]:
        """What `seen` tells of one sample to someone who knows its owner's others."""
        signal, own = self.signal(joint, seen, indices), self.own(indices)
        noise = joint.covariance(seen, seen, Members.of([own]))
        steps = [
            equation(
                Label("signal", r"\text{signal}"), signal, "the sample's part in the variance of #1", name
            ),
            equation(
                variance_label(name, Side(bases=(own,))), noise, "the variance that the user's data leave"
            ),
        ]
        return channel(joint, signal, noise), steps

    def signal(self, joint: Joint, seen: Expr, indices: tuple[Expr | None, ...]) -> Expr:
        """The part of the variance of `seen` that is due to the members at these indices."""
        joint.admit(self.family, indices)
        members = Members.of([Slice(self.family, indices)])
        return factored(joint.covariance(seen, seen) - joint.covariance(seen, seen, members))

    def own(self, indices: tuple[Expr, ...]) -> Slice:
        """All the samples of this one's owner."""
        user = (indices[-2],) if len(indices) > 1 else ()
        return Slice(self.family, (None,) * (len(indices) == 3) + user + (None,))

    def size(self, position: int, indices: tuple[Expr, ...]) -> Expr:
        return self.family.at(list(self.family.ranges.values())[position], indices)

    def at_peak(
        self, joint: Joint, indices: tuple[Expr, ...], position: int, *shares: Expr
    ) -> tuple[Expr, ...]:
        """The indices with this one moved to an end of its range, if every share is shown to peak there."""
        index, size = indices[position], self.size(position, indices)
        varying = as_numbers([share for share in shares if mentions(share, index)])
        for end in (size, S.One) if varying else ():
            # Factors without the index cancel in the ratio, which spares the prover the model's other parts.
            parts = (factored(share).as_independent(index, as_Add=False) for share in varying)
            if all(
                surely_positive(scale, joint.ranges, strict=False)
                and holds(Le(rest, instantiate(rest, {index: end}), evaluate=False), joint.ranges)
                for scale, rest in parts
            ):
                joint.release(index)
                return tuple(end if x is index else x for x in indices)
        return indices

    def worst(
        self, joint: Joint, cases: Sequence[Case], indices: tuple[Expr, ...], position: int
    ) -> list[Case]:
        """The maximum over the index at that position."""
        index, size = indices[position], self.size(position, indices)
        if index in (size, S.One):
            return list(cases)
        lifted = lift(joint, cases, lambda value: largest(value, index, size), index)
        joint.release(index)
        return lifted

    def label(self, indices: tuple[Expr, ...]) -> Expr:
        if len(indices) == 1:
            return Label("leakage", r"\operatorname{leakage}")
        return Label("leakage[#1]", r"\operatorname{leakage}_{#1}", indices[-2])

    def unshared(self, joint: Joint, local: Expr, indices: tuple[Expr, ...]) -> bool:
        """Whether the other users' models are independent of this one's, and of this user's data."""
        index, size = list(self.family.ranges.items())[-2]
        other = fresh_index()
        inner = joint.assuming(in_range(other, S.One, size))
        mine, theirs = (instantiate(local, {index: user}) for user in (indices[-2], other))
        overlaps = (inner.covariance(theirs, mine), self.signal(inner, theirs, self.own(indices).indices))
        return all(vanishes(x.xreplace({KroneckerDelta(other, indices[-2]): S.Zero})) for x in overlaps)
