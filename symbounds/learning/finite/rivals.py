"""The informations of the whole sample and of a supersample, and the laws that their bounds need.

All are about one round's active samples, given the schedule. The output before that round is independent of
them, so it is only more noise in the channel from the data to the output.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from itertools import combinations_with_replacement, product
from math import prod
from typing import Any

from sympy import QQ

from symbounds.algebra.polynomials import gathered
from symbounds.learning.finite.tables import Situation, Tables
from symbounds.learning.spec import Kind
from symbounds.probability.finite.information import Amount, information
from symbounds.probability.finite.laws import Law, count_tuples, image, independent, mix, require_small
from symbounds.rules.values import Value, to_sympy

Batch = tuple[Value, ...]
_ADVICE = ', or kind="sample" or "icimi", which need one sample at a time'


class Round:
    """Round `t` in one situation. A row lists the active users' samples in order."""

    def __init__(self, tables: Tables, t: int, situation: Situation) -> None:
        self.tables, self.t, self.situation = tables, t, situation
        self.places = [(k, i) for k in situation.active for i in range(1, tables.sizes[t, k] + 1)]

    def cases(self, kind: Kind) -> int:
        """About how many cases an information of this kind takes."""
        tables, t, active = self.tables, self.t, self.situation.active
        if kind == "icimi":
            return max(len(tables.laws[t, k]) for k in active) ** 2 * len(tables.outputs[t])
        cases = tables.cost_given(t, self.situation, self._kinds_of_batch)
        if kind == "dataset":
            return cases
        what = "the supersample"
        rows = prod(
            count_tuples(len(tables.laws[t, k]), 2 * tables.sizes[t, k], what, _ADVICE) for k in active
        )
        require_small(rows + cases, what, _ADVICE)
        return cases + rows * max(map(len, self._channel.values()))

    def joints(self, kind: Kind, k: int = 0, i: int = 0) -> Iterator[Law]:
        """The weights of (the secret, the output), for each value of what is given."""
        if kind == "dataset":
            prior = independent(self._kinds_of_batch)
            yield {(key, w): prior[key] * p for key, law in self._channel.items() for w, p in law.items()}
        elif kind == "icimi":
            law, joint = self.tables.laws[self.t, k], self.tables.joint(self.t, self.situation, k, i)
            for pair in _pairs(law):
                other = dict(zip(pair, reversed(pair), strict=True))
                yield {(s, w): p * law[other[s]] for (s, w), p in joint.items() if s in other}
        elif kind == "cmi":
            yield from self._supersamples
        else:
            column = self.places.index((k, i))
            yield from (image(joint, lambda x: (x[0][column], x[1])) for joint in self._supersamples)

    def information(self, kind: Kind, k: int = 0, i: int = 0) -> Amount:
        return information(self.joints(kind, k, i), self.tables.weights)

    def losses(self, kind: Kind, k: int, i: int) -> Law:
        """The law whose tails bound this sample's gap, once the secret is drawn apart from the output."""
        tables, t = self.tables, self.t
        if kind == "dataset":
            return tables.losses_apart(t, k, tables.output(t, self.situation))
        joint = tables.joint(t, self.situation, k, i)
        require_small(len(joint) * len(tables.laws[t, k]), "the table of differences of losses")
        triples = independent([joint, tables.laws[t, k]])
        both = image(triples, lambda x: (tables.loss(t, k, *x[0]), tables.loss(t, k, x[1], x[0][1])))
        return gathered(
            (sign * to_sympy(chosen) - sign * to_sympy(other), p * QQ(1, 2))
            for (chosen, other), p in both.items()
            for sign in (1, -1)
        )

    @cached_property
    def _stand_ins(self) -> list[dict[Batch, Batch]]:
        return [self.tables.alike_batches(self.t, k) for k in self.situation.active]

    @cached_property
    def _kinds_of_batch(self) -> list[Law]:
        """For each user, the law of the batch that stands for all that the local rule treats alike."""
        batches = (self.tables.batches(self.t, k) for k in self.situation.active)
        return [image(law, same.__getitem__) for law, same in zip(batches, self._stand_ins, strict=True)]

    @cached_property
    def _channel(self) -> dict[tuple[Batch, ...], Law]:
        return {key: self.tables.given(self.t, self.situation, key) for key in product(*self._kinds_of_batch)}

    def _output(self, row: Batch) -> Law:
        key, start = [], 0
        for k, same in zip(self.situation.active, self._stand_ins, strict=True):
            key.append(same[row[start : (start := start + self.tables.sizes[self.t, k])]])
        return self._channel[tuple(key)]

    @cached_property
    def _supersamples(self) -> list[Law]:
        """The order of two candidates tells nothing, nor does the bit that chooses between equal ones.

        So a supersample is a list of sets, and its bits are as good as the row that they choose.
        """
        laws = [self.tables.laws[self.t, k] for k, _ in self.places]
        options = [{pair: law[pair[0]] * law[pair[-1]] for pair in _pairs(law)} for law in laws]
        outputs = {row: self._output(row) for row in product(*laws)}
        return [
            gathered(((row, w), weight * p) for row in product(*pairs) for w, p in outputs[row].items())
            for pairs, weight in independent(options).items()
        ]


def rounds(tables: Tables, t: int, kind: Kind) -> list[Round]:
    """Round `t` in each situation, unless that is too much to enumerate."""
    found, cases = [Round(tables, t, situation) for situation in tables.situations(t, True)], 0
    for one in found:
        cases += one.cases(kind)
        require_small(cases, f'kind="{kind}"', _ADVICE * (kind != "icimi"))
    return found


def mean_information(found: list[Round], kind: Kind, k: int = 0, i: int = 0) -> Amount:
    """On average over the schedules; for one sample, over those in which its user is active."""
    found = [one for one in found if not k or k in one.situation.active]
    chance = sum(one.situation.probability for one in found)
    joints = (
        mix([(one.situation.probability / chance, joint)])
        for one in found
        for joint in one.joints(kind, k, i)
    )
    return information(joints, found[0].tables.weights)


def _pairs(law: Law) -> list[tuple[Any, ...]]:
    """The sets of one or two values."""
    return [tuple(dict.fromkeys(pair)) for pair in combinations_with_replacement(law, 2)]
