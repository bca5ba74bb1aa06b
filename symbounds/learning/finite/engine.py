"""Exact generalization error, information and leakage of a problem with finite data."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from operator import mul
from typing import Any

from sympy import Expr, Max, Min, S, Symbol

from symbounds.algebra.conditions import Conditions, is_whole, merge
from symbounds.algebra.labels import Label
from symbounds.algebra.polynomials import gathered
from symbounds.algebra.rational import factored
from symbounds.algebra.substitute import substitute
from symbounds.algebra.sums.ranges import in_range
from symbounds.algebra.table import by_cases
from symbounds.convex.names import cgf_label
from symbounds.errors import ModelError, UnsupportedError
from symbounds.learning.bound import rival_label
from symbounds.learning.finite import rivals
from symbounds.learning.finite.best import least_risk
from symbounds.learning.finite.bounds import FiniteBound, Losses, Pool
from symbounds.learning.finite.names import LEAKAGE, OUTPUT, ROUNDED, between, chance_of, sample_label
from symbounds.learning.finite.rules import Rules
from symbounds.learning.finite.tables import Tables
from symbounds.learning.general.quantities import GEN
from symbounds.learning.spec import (
    EMPIRICAL_RISK,
    EXCESS_RISK,
    LEAST_RISK,
    RISK,
    WHOLE,
    Kind,
    Observer,
    Place,
    Reading,
    Schedule,
    Spec,
)
from symbounds.numeric.balls.evaluate import digits
from symbounds.probability.finite.information import (
    Amount,
    centred_cgf,
    derive,
    distinct,
    information,
    ranges,
)
from symbounds.probability.finite.laws import Law, mix
from symbounds.results import Derivation, Step
from symbounds.results.step import equation
from symbounds.rules.values import Value, to_sympy

# A round, a user and a sample, or the first one or two of those.
Key = tuple[int, ...]

_SEEN = {
    "output": OUTPUT,
    "server": Label("the local models", r"\text{the local models}"),
    "transcript": Label("all broadcasts", r"\text{all broadcasts}"),
}
_ROUNDED_DIGITS = 12


class FiniteEngine:
    """Answers by enumeration. A round that is not given is the last."""

    def __init__(self, spec: Spec) -> None:
        self.spec, self.rules = spec, Rules(spec)

    @cached_property
    def tables(self) -> Tables:
        return Tables(self.rules)

    def output(self) -> Expr:
        raise UnsupportedError("Only a Gaussian problem's output is an expression in its data.")

    def gen(self, place: Place) -> Derivation:
        risks = {key: self.tables.risks(*key) for key in self._keys(self._round(place))}
        gaps = {key: Amount.plain(factored(fresh - seen)) for key, (fresh, seen) in risks.items()}
        steps = []
        for (t,), (fresh, seen) in risks.items():
            when = f" at round {t}" * (self.spec.paradigm == "federated")
            steps.append(equation(RISK, fresh, f"the loss on a fresh sample{when}"))
            steps.append(equation(EMPIRICAL_RISK, seen, f"the loss on the training samples{when}"))
        because = "the population risk less the empirical risk"
        return self._result(GEN, self._round(place), gaps, because, steps)

    def risk(self, place: Place) -> Derivation:
        return self._mean_loss(place, RISK, 0, "summing the loss over a fresh sample and the output")

    def empirical_risk(self, place: Place) -> Derivation:
        return self._mean_loss(place, EMPIRICAL_RISK, 1, "summing the loss over each sample and the output")

    def _mean_loss(self, place: Place, label: Expr, which: int, because: str) -> Derivation:
        where = self._round(place)
        amounts = {key: Amount.plain(self.tables.risks(*key)[which]) for key in self._keys(where)}
        return self._result(label, where, amounts, because)

    def excess_risk(self, place: Place, hypotheses: Sequence[Any] | None) -> Derivation:
        tables, where = self.tables, self._round(place)
        known = merge(ranges(tables.weights, closed=True), self._assumed([]))
        amounts: dict[Key, Amount] = {}
        steps: list[Step] = []
        conditions: Conditions = ()
        for (t,) in self._keys(where):
            risk = tables.risks(t)[0]
            best = least_risk(partial(tables.risk_of, t), tables.outputs[t], hypotheses, tables.rules, known)
            when = f" at round {t}" * (self.spec.paradigm == "federated")
            steps.append(equation(RISK, risk, f"the loss on a fresh sample{when}"))
            steps.append(equation(LEAST_RISK, best.risk, best.because, *best.terms))
            amounts[t,] = Amount.plain(risk - best.risk if best.risk.has(Min) else factored(risk - best.risk))
            conditions = merge(conditions, best.conditions)
        return self._result(EXCESS_RISK, where, amounts, "the risk less the least risk", steps, conditions)

    def information(self, place: Place, schedule: Schedule) -> Derivation:
        tables, where = self.tables, (*self._user(place), self._general(place.sample, 2))

        def amount(t: int, k: int, i: int) -> Amount:
            if schedule == "hidden":
                mixed = mix(
                    (one.probability, tables.joint(t, one, k, i)) for one in tables.situations(t, False)
                )
                return information([mixed], tables.weights)
            found = [one for one in tables.situations(t, True) if k in one.active]
            chance = sum(one.probability for one in found)
            joints = (mix([(one.probability / chance, tables.joint(t, one, k, i))]) for one in found)
            return information(joints, tables.weights)

        amounts = {key: amount(*key) for key in self._keys(where)}
        label = between(self._sample(where))
        because = "summing over the joint law of the sample and the output"
        if self.spec.paradigm == "federated" and schedule == "revealed":
            label = Label("I(#1; #2 | schedule)", r"I(#1; #2 \mid \text{schedule})", *label.args[2:])
            because += ", on average over the schedules in which the user is active"
        apart = self._apart(tables.outputs[key[0]] for key in amounts)
        return self._result(label, where, amounts, because, conditions=apart)

    def loss_cgf(self, lam: Symbol, place: Place) -> Derivation:
        tables = self.tables

        def amount(t: int, k: int) -> Amount:
            found = [one for one in tables.situations(t, False) if k in one.active]
            chance = sum(one.probability for one in found)
            output = mix((one.probability / chance, tables.output(t, one)) for one in found)
            return Amount.plain(centred_cgf(tables.written(tables.losses_apart(t, k, output)), lam))

        amounts = {key: amount(*key) for key in self._keys(self._user(place))}
        because = "summing over a sample and an independent output"
        because += ", in a round where the user is active" * (self.spec.paradigm == "federated")
        label = cgf_label(lam)
        return replace(self._result(label, self._user(place), amounts, because), domain=S.true)

    def leakage(self, place: Place, schedule: Schedule, observer: Observer) -> Derivation:
        tables = self.tables
        where = (place.round, self._general(place.user, 1), place.sample)
        by_user: dict[int, list[Key]] = {}
        for key in self._keys(where):
            by_user.setdefault(key[1], []).append(key)
        amounts: dict[Key, Amount] = {}
        for k, keys in by_user.items():
            prior, seen = tables.channel(k, observer, schedule == "revealed")
            if observer == "server" and self.spec.paradigm == "centralized":
                seen = {row: {row: tables.weights.one} for row in prior}
            for t, _, i in keys:
                column = sum(tables.sizes[s, k] for s in range(1, t)) + i - 1
                amounts[t, k, i] = information(_given_the_rest(prior, seen, column), tables.weights)
        shown = {
            "transcript": tables.outputs.values(),
            "server": [*tables.outputs.values(), *tables.models()],
        }
        apart = self._apart(shown.get(observer, [tables.outputs[self.rules.rounds]]))
        sample = self._sample([self._general(index, level) for level, index in enumerate(where)])
        because = "#1 given the user's other samples, summed over their values"
        because += ", with the schedule revealed" * (
            schedule == "revealed" and self.rules.round_index is not None
        )
        because += ", at the worst sample" * (place.sample is None)
        term = between(sample, _SEEN[observer])
        return self._result(LEAKAGE, where, amounts, because, conditions=apart, terms=(term,))

    def bounds(
        self, place: Place, tails: str, psi_plus: Reading | None, psi_minus: Reading | None
    ) -> tuple[Derivation, Derivation]:
        return self.rival_bounds(place, "sample", tails, psi_plus, psi_minus)

    def rival_information(self, place: Place, kind: Kind) -> Derivation:
        tables, federated = self.tables, self.spec.paradigm == "federated"
        where = self._round(place) if kind in WHOLE else (*self._user(place), self._general(place.sample, 2))
        keys = self._keys(where)
        found = {t: rivals.rounds(tables, t, kind) for t in dict.fromkeys(key[0] for key in keys)}
        amounts = {key: rivals.mean_information(found[key[0]], kind, *key[1:]) for key in keys}
        label = rival_label(kind, () if kind in WHOLE else where[-len(self.spec.family.ranges) :], federated)
        because = "summing over " + (
            "the joint law of the samples and the output"
            if kind == "dataset"
            else "the candidates Z, the bits U that choose among them, and the output"
        )
        because += ", on average over the schedules" * federated
        because += " in which the user is active" * (federated and kind not in WHOLE)
        apart = self._apart(tables.outputs[t] for t in found)
        return self._result(label, where, amounts, because, conditions=apart)

    def rival_bounds(
        self, place: Place, kind: Kind, tails: str, psi_plus: Reading | None, psi_minus: Reading | None
    ) -> tuple[Derivation, Derivation]:
        tables, where = self.tables, self._round(place)
        known = merge(ranges(tables.weights, closed=True), self._assumed([]))
        shares: dict[Key, Law] = {(t,): gathered(self._terms(t, kind)) for (t,) in self._keys(where)}
        apart = self._apart(tables.outputs[t] for (t,) in shares)
        results = []
        for sign, psi in ((1, psi_plus), (-1, psi_minus)):
            side = FiniteBound(sign, tails, psi, known)
            because = side.rival(kind)
            amounts = {key: side.over(terms) for key, terms in shares.items()}
            conditions = merge(apart, side.conditions)
            result = self._result(side.label, where, amounts, because, side.steps, conditions)
            results.append(replace(result, rests_on=side.rests_on))
        return results[0], results[1]

    def _terms(self, t: int, kind: Kind) -> Iterator[tuple[tuple[Amount, Pool], Any]]:
        """Each information for one sample, with the laws of the losses that it bounds; and its weight."""
        tables = self.tables

        def listed(losses: Law) -> Losses:
            return tuple(sorted(tables.written(losses).items(), key=lambda item: item[0].sort_key()))

        if kind == "sample":
            for share, situation, k, i in tables.samples(t, past_known=True):
                losses = listed(tables.losses_apart(t, k, tables.output(t, situation)))
                yield (
                    (information([tables.joint(t, situation, k, i)], tables.weights), ((losses, S.One),)),
                    share,
                )
            return
        for one in rivals.rounds(tables, t, kind):
            chance, count = one.situation.probability, len(one.places)
            laws = {place: listed(one.losses(kind, *place)) for place in one.places}
            if kind in WHOLE:
                pool = gathered((losses, S.One / count) for losses in laws.values())
                level = Amount.combine(mul, one.information(kind), Amount.plain(S.One / count))
                yield (level, tuple(pool.items())), chance
            else:
                for place, losses in laws.items():
                    yield (one.information(kind, *place), ((losses, S.One),)), chance / count

    def _general(self, index: Expr | None, level: int) -> Expr:
        """The index as given, else the family's own symbol, else the 1 of a paradigm without it."""
        return next(choice for choice in (index, self.spec.indices[level], S.One) if choice is not None)

    def _round(self, place: Place) -> tuple[Expr]:
        return (S(self.rules.rounds) if place.round is None else place.round,)

    def _user(self, place: Place) -> tuple[Expr, Expr]:
        return (*self._round(place), self._general(place.user, 1))

    def _sample(self, where: Sequence[Expr]) -> Expr:
        return sample_label(self.spec.family.name, where[-len(self.spec.family.ranges) :])

    def _keys(self, where: Sequence[Expr | None]) -> list[Key]:
        """Every concrete place that fits: an index that is `None` or symbolic takes all its values."""
        keys: list[Key] = [()]
        self.tables  # noqa: B018  (a model that is too large is refused before its places are listed)
        for index in where:
            fixed = index is not None and index.is_number
            places = ((*key, j) for key in keys for j in range(1, self.rules.size(*key) + 1))
            keys = [key for key in places if not fixed or key[-1] == index]
        if not keys:
            raise ModelError(
                f"{self.spec.family.name} has no sample at that place: an index is out of range."
            )
        return keys

    def _apart(self, groups: Iterable[Iterable[Value]]) -> Conditions:
        reader = self.rules.reader
        return merge(*(distinct(group, reader) for group in (*self.tables.laws.values(), *groups)))

    def _assumed(self, expressions: Iterable[Expr]) -> Conditions:
        return self.spec.assumed(*self.tables.weights.formulas, *self.spec.family.ranges, *expressions)

    def _result(
        self,
        label: Expr,
        where: Sequence[Expr | None],
        amounts: dict[Key, Amount],
        because: str,
        steps: Sequence[Step] = (),
        conditions: Conditions = (),
        terms: tuple[Expr, ...] = (),
    ) -> Derivation:
        """One result from each place's amount: by cases over a symbolic index, the worst over a `None`."""
        open_levels = [
            level for level, index in enumerate(where) if index is not None and not index.is_number
        ]
        groups: dict[Key, list[Amount]] = {}
        for key, amount in amounts.items():
            groups.setdefault(tuple(key[level] for level in open_levels), []).append(amount)
        worst = {key: Amount.combine(_largest, *group) for key, group in groups.items()}
        amount = Amount.combine(
            lambda *values: by_cases([where[j] for j in open_levels], worst, values), *worst.values()
        )
        if len(set(worst.values())) > 1:
            conditions = merge(conditions, self._index_ranges(where, open_levels))
        steps = [self._enumerated(), *steps, equation(label, amount.inside, because, *terms)]
        if self.rules.reader.rounded:
            amount = Amount.combine(lambda x: digits(x, {}, _ROUNDED_DIGITS) if x.is_number else x, amount)
            steps.append(ROUNDED)
        conditions = merge(conditions, self._assumed([amount.inside]))
        return derive(label, amount, self.tables.weights, steps, conditions, model=self._model())

    def _index_ranges(self, where: Sequence[Any], levels: Sequence[int]) -> Conditions:
        given = {
            own: x
            for own, x in zip(self.spec.indices, where, strict=False)
            if own is not None and x is not None
        }
        found = []
        for level in levels:
            size = substitute(self.spec.family.ranges[self.spec.indices[level]], given)
            found += [
                *in_range(where[level], S.One, size),
                *[is_whole(where[level])] * (not where[level].is_integer),
            ]
        return merge(found)

    def _enumerated(self) -> Step:
        outputs = len(self.tables.outputs[self.rules.rounds])
        return Step(None, f"Running the rules on every input gives {outputs} possible final outputs.")

    def _model(self) -> tuple[Step, ...]:
        """The law of the samples; where it varies, each user's in the last round."""
        tables, t = self.tables, self.rules.rounds
        users = (
            range(1, self.rules.users(t) + 1) if self.spec.family.varies_with else [self._general(None, 1)]
        )
        steps = []
        for k in users:
            sample = self._sample((S(t), S(k), self.rules.sample_index))
            for value, weight in tables.laws[t, k if isinstance(k, int) else 1].items():
                steps.append(chance_of(sample, to_sympy(value), tables.weights.write(weight)))
        return tuple(steps[:32])


def _given_the_rest(prior: Law, seen: dict[Any, Law], column: int) -> Iterable[Law]:
    """The weights of (one sample, what is seen), for each value of the other samples."""
    joints: dict[Any, Law] = {}
    for row, weight in prior.items():
        joint = joints.setdefault(row[:column] + row[column + 1 :], {})
        joint.update({(row[column], view): weight * p for view, p in seen[row].items()})
    return joints.values()


def _largest(*values: Expr) -> Expr:
    """The greatest of some informations, which are never below 0."""
    values = tuple(dict.fromkeys(value for value in values if value != 0)) or (S.Zero,)
    if len(values) == 1 or all(value.is_number for value in values):
        return values[0] if len(values) == 1 else max(values, key=lambda value: digits(value, {}, 60))
    return Max(*values, evaluate=False)
