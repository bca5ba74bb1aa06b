"""A finite problem as tables, and the joint laws that follow from them.

The outputs form a Markov chain, and within a round the users are independent given the last output. So each
user's batches are enumerated alone, and never all the data at once.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, product
from math import comb, lgamma, log, prod
from typing import Any

from sympy import QQ, Expr

from symbounds.algebra.polynomials import gathered
from symbounds.learning.finite.rules import Rules
from symbounds.learning.spec import Observer
from symbounds.probability.finite.information import mean_of
from symbounds.probability.finite.laws import (
    Law,
    Weights,
    add_to,
    count_tuples,
    image,
    independent,
    mix,
    refuse,
    require_small,
)
from symbounds.rules.values import Value, to_sympy

Users = tuple[int, ...]
_ADVICE = ", or estimate with .simulate()"


@dataclass(frozen=True)
class Situation:
    """A round's active set, with the law of the output before it, which the earlier active sets fix."""

    probability: Any
    active: Users
    before: Law


class Tables:
    """Every rule's answer on every input that can occur. A key starts with the round."""

    def __init__(self, rules: Rules) -> None:
        self.rules = rules
        self.laws: dict[tuple[int, int], Law] = {}
        self.sizes: dict[tuple[int, int], int] = {}
        self.active_sets: dict[int, list[Users]] = {}
        self._local: dict[tuple[int, int, Value], dict[tuple[Value, ...], Law]] = {}
        self._fusion: dict[tuple[int, Users, Value], dict[tuple[Value, ...], Law]] = {}
        self._cases = 0
        self._measure()
        self.outputs: dict[int, list[Value]] = {0: [rules.start]}
        for t in range(1, rules.rounds + 1):
            self.outputs[t] = self._tabulate(t, self.outputs[t - 1])
        tables: list[dict[Any, Law]] = [self.laws, *self._local.values(), *self._fusion.values()]
        self.weights = Weights(law for table in tables for law in table.values())
        for table in tables:
            table.update({key: self.weights.of(law) for key, law in table.items()})
        self._kept: dict[Any, Any] = {}

    def _measure(self) -> None:
        """Refuse from the sizes alone, before any rule is called."""
        rules, cases = self.rules, 0
        require_small(rules.rounds * rules.users(1) * max(2, len(rules.law(1, 1))), "the model", _ADVICE)
        for t in range(1, rules.rounds + 1):
            users, active = rules.users(t), rules.active(t)
            digits = (lgamma(users + 1) - lgamma(active + 1) - lgamma(users - active + 1)) / log(10)
            if digits > 30:
                refuse(f"about 10^{digits:.0f}", "the choice of active users", _ADVICE)
            cases += comb(users, active)
            for k in range(1, users + 1):
                self.laws[t, k], self.sizes[t, k] = rules.law(t, k), rules.samples(t, k)
                cases += count_tuples(len(self.laws[t, k]), self.sizes[t, k], "one dataset", _ADVICE)
                require_small(cases, "the data and the active users", _ADVICE)
            self.active_sets[t] = list(combinations(range(1, users + 1), active))

    def _tabulate(self, t: int, states: Sequence[Value]) -> list[Value]:
        rules, users = self.rules, range(1, self.rules.users(t) + 1)
        batches = len(states) * sum(len(self.laws[t, k]) ** self.sizes[t, k] for k in users)
        # The outputs seldom get fewer, so a long run is refused as soon as its pace shows.
        pace = f" for {rules.rounds} rounds, at the pace of round {t}," * (rules.rounds > 1)
        ahead = self._cases + batches * (rules.rounds - t + 1)
        require_small(ahead, f"running the local rules{pace}", _ADVICE)
        self._cases += batches
        models: dict[tuple[int, Value], list[Value]] = {}
        for k, state in product(users, states):
            inputs = product(self.laws[t, k], repeat=self.sizes[t, k])
            table = self._local[t, k, state] = {batch: rules.local(t, k, batch, state) for batch in inputs}
            models[k, state] = list(dict.fromkeys(model for law in table.values() for model in law))
        fusions = list(product(self.active_sets[t], states))
        if rules.spec.fusion is not None:
            cases = sum(prod(len(models[k, state]) for k in active) for active, state in fusions)
            ahead = self._cases + cases * (rules.rounds - t + 1)
            require_small(ahead, f"fusing the users' models{pace}", _ADVICE)
            self._cases += cases
        outputs: dict[Value, Any] = {}
        for active, state in fusions:
            inputs = product(*(models[k, state] for k in active))
            table = self._fusion[t, active, state] = {w: rules.fusion(t, active, w, state) for w in inputs}
            for law in table.values():
                outputs.update(law)
        return list(outputs)

    def models(self) -> Iterator[list[Value]]:
        """The values that a local model can take, for each round, user and previous output."""
        for table in self._local.values():
            yield [model for law in table.values() for model in law]

    def _keep(self, compute: Any, *key: Any) -> Any:
        if (compute.__name__, *key) not in self._kept:
            self._kept[compute.__name__, *key] = compute(*key)
        return self._kept[compute.__name__, *key]

    def _batches(self, t: int, k: int) -> Law:
        return independent([self.laws[t, k]] * self.sizes[t, k])

    def batches(self, t: int, k: int) -> Law:
        """The law of user k's samples of round t."""
        return self._keep(self._batches, t, k)

    def alike_batches(self, t: int, k: int) -> dict[Any, Any]:
        """For each batch, the first one that gives the model the same law, whatever the previous output."""
        return self._keep(self._alike_batches, t, k)

    def _alike_batches(self, t: int, k: int) -> dict[Any, Any]:
        tables = [self._local[t, k, state] for state in self.outputs[t - 1]]
        first: dict[Any, Any] = {}
        return {
            batch: first.setdefault(tuple(frozenset(table[batch].items()) for table in tables), batch)
            for batch in self.batches(t, k)
        }

    def given(self, t: int, situation: Situation, batches: Sequence[Any]) -> Law:
        """The law of round t's output, given a batch of each active user."""
        active = situation.active
        return mix(
            (weight * p, self._fusion[t, active, state][models])
            for state, weight in situation.before.items()
            for models, p in independent(
                [self._local[t, k, state][batch] for k, batch in zip(active, batches, strict=True)]
            ).items()
        )

    def cost_given(self, t: int, situation: Situation, batches: Sequence[Iterable[Any]]) -> int:
        """The cases that `given` takes, over every choice of one of these batches for each active user."""
        users = list(zip(situation.active, batches, strict=True))
        return sum(
            prod(sum(len(self._local[t, k, state][batch]) for batch in own) for k, own in users)
            * max(map(len, self._fusion[t, situation.active, state].values()))
            for state in situation.before
        )

    def _model(self, t: int, k: int, state: Value) -> Law:
        table = self._local[t, k, state]
        return mix((weight, table[batch]) for batch, weight in self._keep(self._batches, t, k).items())

    def _sample_and_model(self, t: int, k: int, state: Value) -> list[Law]:
        """For each sample of the batch, its joint law with the user's model."""
        joints: list[Law] = [{} for _ in range(self.sizes[t, k])]
        table = self._local[t, k, state]
        for batch, weight in self._keep(self._batches, t, k).items():
            for model, probability in table[batch].items():
                both = weight * probability
                for joint, sample in zip(joints, batch, strict=True):
                    add_to(joint, (sample, model), both)
        return joints

    def _given_model(self, t: int, active: Users, k: int, state: Value) -> dict[Value, Law]:
        """The law of the output, for each value of user k's model."""
        place, table = active.index(k), self._fusion[t, active, state]
        laws = [self._keep(self._model, t, j, state) for j in active]
        laws[place] = dict.fromkeys(laws[place], self.weights.one)
        given: dict[Value, Law] = {model: {} for model in laws[place]}
        for models, weight in independent(laws).items():
            for output, probability in table[models].items():
                add_to(given[models[place]], output, weight * probability)
        return given

    def _output(self, t: int, active: Users, state: Value) -> Law:
        given = self._keep(self._given_model, t, active, active[0], state)
        return mix((p, given[model]) for model, p in self._keep(self._model, t, active[0], state).items())

    def output(self, t: int, situation: Situation) -> Law:
        """The law of round t's output."""
        return mix((p, self._keep(self._output, t, situation.active, w)) for w, p in situation.before.items())

    def joint(self, t: int, situation: Situation, k: int, i: int) -> Law:
        """The law of the pair (sample i of user k, output), both of round t."""
        if k not in situation.active:
            return independent([self.laws[t, k], self.output(t, situation)])
        joint: Law = {}
        for state, weight in situation.before.items():
            given = self._keep(self._given_model, t, situation.active, k, state)
            for (sample, model), p in self._keep(self._sample_and_model, t, k, state)[i - 1].items():
                for output, q in given[model].items():
                    add_to(joint, (sample, output), weight * p * q)
        return joint

    def loss(self, t: int, k: int, sample: Value, output: Value) -> Any:
        return self._keep(self.rules.loss, t, k, sample, output)

    def losses(self, t: int, k: int, joint: Law) -> Law:
        """The law of user k's loss, from that of the pair (sample, output)."""
        require_small(len(self.laws[t, k]) * len(self.outputs[t]), "the table of losses", _ADVICE)
        return image(joint, lambda pair: self.loss(t, k, *pair))

    def losses_apart(self, t: int, k: int, output: Law) -> Law:
        """The law of the loss on a fresh sample of user k."""
        return self.losses(t, k, independent([self.laws[t, k], output]))

    def samples(self, t: int, past_known: bool) -> Iterator[tuple[Any, Situation, int, int]]:
        """Each active sample `(k, i)` in each situation, after its share of the expected empirical risk."""
        for situation in self.situations(t, past_known):
            share = situation.probability / sum(self.sizes[t, k] for k in situation.active)
            for k in situation.active:
                for i in range(1, self.sizes[t, k] + 1):
                    yield share, situation, k, i

    def risks(self, t: int) -> tuple[Expr, Expr]:
        """The expected population and empirical risks at round t."""
        samples = list(self.samples(t, past_known=False))
        fresh = mix((share, self.losses_apart(t, k, self.output(t, one))) for share, one, k, _ in samples)
        seen = mix((share, self.losses(t, k, self.joint(t, one, k, i))) for share, one, k, i in samples)
        return mean_of(self.written(fresh)), mean_of(self.written(seen))

    def _shares(self, t: int) -> Law:
        return gathered((k, share) for share, _, k, _ in self.samples(t, past_known=False))

    def risk_of(self, t: int, hypothesis: Value) -> Expr:
        """The population risk at round t of a hypothesis that knows neither the data nor the schedule."""
        fixed, shares = {hypothesis: self.weights.one}, self._keep(self._shares, t)
        return mean_of(self.written(mix((p, self.losses_apart(t, k, fixed)) for k, p in shares.items())))

    def written(self, losses: Law) -> dict[Expr, Expr]:
        """A law of numbers, in SymPy's terms."""
        return {to_sympy(loss): self.weights.write(weight) for loss, weight in losses.items()}

    def situations(self, t: int, past_known: bool) -> list[Situation]:
        """What round t can start from. Schedules that lead to the same law count as one."""
        return self._keep(self._situations, t, past_known)

    def _situations(self, t: int, past_known: bool) -> list[Situation]:
        starts: list[tuple[Any, Law]] = [(QQ.one, {self.rules.start: self.weights.one})]
        cases = 0
        for s in range(1, t + 1):
            sets = self.active_sets[s]
            cases += len(sets) * sum(len(law) for _, law in starts)
            require_small(cases, f"following each schedule to round {s}", _ADVICE)
            found = [Situation(p / len(sets), active, law) for p, law in starts for active in sets]
            starts = [(one.probability, self.output(s, one)) for one in found] if s < t else []
            starts = _alike_as_one(starts) if past_known else [(QQ.one, mix(starts))]
        return found

    def channel(self, k: int, observer: Observer, revealed: bool) -> tuple[Law, dict[Any, Law]]:
        """The law of user k's samples of all rounds in a row, and that of what is seen given each row."""
        rounds = range(1, self.rules.rounds + 1)
        what = f"user {k}'s data of all rounds"
        require_small(prod(len(self.laws[t, k]) ** self.sizes[t, k] for t in rounds), what, _ADVICE)
        seen: dict[Any, Law] = {(): {((), self.rules.start): self.weights.one}}
        for t in rounds:
            batches = self._keep(self._batches, t, k)
            moves = {
                (batch, state): self._move(t, k, batch, state, observer, revealed)
                for batch in batches
                for state in self.outputs[t - 1]
            }
            widths = {w: sum(len(moves[batch, w]) for batch in batches) for w in self.outputs[t - 1]}
            cases = sum(widths[state] for law in seen.values() for _, state in law)
            require_small(cases, f"{what}, with all that is seen to round {t},", _ADVICE)
            seen = {
                row + batch: _advance(law, moves, batch) for row, law in seen.items() for batch in batches
            }
        prior = independent([self.laws[t, k] for t in rounds for _ in range(self.sizes[t, k])])
        return prior, seen

    def _move(self, t: int, k: int, batch: Any, state: Value, observer: Observer, revealed: bool) -> Law:
        """The law of (what is noted in round t, the output), given user k's batch and the last output."""
        moves: Law = {}
        share = QQ(1, len(self.active_sets[t]))
        for active in self.active_sets[t]:
            if k in active:
                given = self._keep(self._given_model, t, active, k, state)
                parts = [(model, p, given[model]) for model, p in self._local[t, k, state][batch].items()]
            else:
                parts = [(None, self.weights.one, self._keep(self._output, t, active, state))]
            for model, p, law in parts:
                for output, q in law.items():
                    # Given the broadcasts, only user k's own models say anything about user k's data.
                    noted = (model, output) if observer == "server" else (
                        active if revealed else None, output if observer == "transcript" else None
                    )  # fmt: skip
                    add_to(moves, (noted, output), share * p * q)
        return moves


def _advance(law: Law, moves: dict[Any, Law], batch: Any) -> Law:
    advanced: Law = {}
    for (history, state), weight in law.items():
        for (noted, output), probability in moves[batch, state].items():
            add_to(advanced, ((*history, noted), output), weight * probability)
    return advanced


def _alike_as_one(starts: Sequence[tuple[Any, Law]]) -> list[tuple[Any, Law]]:
    alike = gathered((frozenset(law.items()), probability) for probability, law in starts)
    return [(probability, dict(items)) for items, probability in alike.items()]
