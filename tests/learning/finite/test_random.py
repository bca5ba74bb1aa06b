"""Random finite problems against a plain enumeration of every dataset, schedule and coin."""

import math
from collections import defaultdict
from fractions import Fraction
from itertools import combinations, product
from random import Random

import pytest
import sympy as sp

import symbounds as sb

t, k, i = sp.symbols("t k i", integer=True, positive=True)


def random_law(random, values):
    weights = [random.randint(1, 4) for _ in values]
    return {value: Fraction(weight, sum(weights)) for value, weight in zip(values, weights, strict=True)}


class RandomProblem:
    """Each rule is an arbitrary table, drawn from the seed and the input."""

    def __init__(self, seed):
        random, self.seed = Random(seed), seed
        self.paradigm = ("centralized", "distributed", "federated")[seed % 3]
        self.rounds = random.randint(1, 2) if self.paradigm == "federated" else 1
        users = 1 if self.paradigm == "centralized" else random.randint(2, 4 - self.rounds)
        self.active = random.randint(1, users) if self.paradigm == "federated" else users
        self.sizes = [random.randint(1, 3 if users == 1 else 2) for _ in range(users)]
        if self.rounds == 2:
            self.sizes[0] = 1
        alphabet = range(random.randint(2, 3) if sum(self.sizes) * self.rounds <= 3 else 2)
        self.laws = [random_law(random, alphabet) for _ in range(users)]

    def rule(self, name, items, previous=0):
        random = Random(f"{self.seed} {name} {[int(x) for x in items]} {int(previous)}")
        return random_law(random, random.sample(range(3), random.choice((1, 1, 2))))

    def loss(self, s, w):
        return Fraction(Random(f"{self.seed} {int(s)} {int(w)}").randint(0, 4), 2)

    def build(self):
        rules = {name: lambda *given, name=name: self.rule(name, *given) for name in ("local", "fusion")}
        if self.paradigm == "centralized":
            data = sb.Discrete("S", over={i: self.sizes[0]}, law=self.laws[0])
            return sb.Centralized(data, rules["local"], loss=self.loss)
        over = {k: len(self.sizes), i: self.sizes}
        if self.paradigm == "distributed":
            return sb.Distributed(sb.Discrete("S", over=over, law=self.laws), loss=self.loss, **rules)
        data = sb.Discrete("S", over={t: self.rounds, **over}, law=self.laws)
        return sb.Federated(data, active=self.active, start=0, loss=self.loss, **rules)

    def histories(self):
        """Each whole history, a (data, active set, models, output) for each round, with its chance."""
        found = [((), Fraction(1))]
        for _ in range(self.rounds):
            moves = {state: list(self.moves(state)) for state in range(3 if found[0][0] else 1)}
            found = [((*h, move), p * q) for h, p in found for move, q in moves[h[-1][3] if h else 0]]
        return found

    def moves(self, previous):
        sets = list(combinations(range(len(self.sizes)), self.active))
        batches = [product(law, repeat=size) for law, size in zip(self.laws, self.sizes, strict=True)]
        for data, active in product(product(*batches), sets):
            chance = math.prod(law[s] for law, batch in zip(self.laws, data, strict=True) for s in batch)
            for sent in product(*(self.rule("local", data[user], previous).items() for user in active)):
                models = tuple(model for model, _ in sent)
                fused = (
                    {models[0]: 1}
                    if self.paradigm == "centralized"
                    else self.rule("fusion", models, previous)
                )
                for output, q in fused.items():
                    yield (
                        (data, active, models, output),
                        chance * math.prod(p for _, p in sent) * q / len(sets),
                    )

    def gen(self, histories):
        losses = {pair: self.loss(*pair) for pair in product(range(3), repeat=2)}
        total = 0
        for history, chance in histories:
            data, active, _, w = history[-1]
            risks = {user: sum(p * losses[s, w] for s, p in self.laws[user].items()) for user in active}
            gaps = [risks[user] - losses[s, w] for user in active for s in data[user]]
            total += chance * sum(gaps) / len(gaps)
        return total


def entropy(histories, view):
    law = defaultdict(float)
    for history, chance in histories:
        law[view(history)] += chance
    total = sum(law.values())
    return -sum(p / total * math.log(p / total) for p in law.values())


def information(histories, x, y, z=lambda history: ()):
    parts = [(1, (x, z)), (1, (y, z)), (-1, (x, y, z)), (-1, (z,))]
    return sum(sign * entropy(histories, lambda h, fs=fs: tuple(f(h) for f in fs)) for sign, fs in parts)


def schedule_of(history):
    return tuple(move[1] for move in history)


OBSERVERS = {
    "output": lambda history: history[-1][3],
    "transcript": lambda history: tuple(move[3] for move in history),
    "server": lambda history: tuple(move[1:] for move in history),
}


def leakage(histories, user, observer, revealed):
    def own(history):
        return tuple(s for move in history for s in move[0][user])

    def at(j):
        def rest(history):
            return own(history)[:j], own(history)[j + 1 :], revealed and schedule_of(history)

        return information(histories, lambda history: own(history)[j], OBSERVERS[observer], rest)

    return max(map(at, range(len(own(histories[0][0])))))


@pytest.mark.parametrize("seed", range(200))
def test_agrees_with_enumeration(seed):
    model, random = RandomProblem(seed), Random(-seed)
    problem, histories = model.build(), model.histories()
    assert sum(chance for _, chance in histories) == 1
    gen = model.gen(histories)
    assert problem.gen().value == sp.Rational(gen)

    histories = [(history, float(chance)) for history, chance in histories]
    user = random.randrange(len(model.sizes))
    sample = random.randrange(model.sizes[user])
    who = {} if model.paradigm == "centralized" else {"user": user + 1}
    pair = (lambda history: history[-1][0][user][sample], OBSERVERS["output"])
    active = [(history, chance) for history, chance in histories if user in history[-1][1]]
    general = problem.information().subs({k: user + 1, i: sample + 1})
    assert float(general) == pytest.approx(information(active, *pair, schedule_of), abs=1e-11)
    hidden = problem.information(sample=sample + 1, schedule="hidden", **who)
    assert float(hidden) == pytest.approx(information(histories, *pair), abs=1e-11)

    observer = "output" if model.paradigm == "centralized" else random.choice(list(OBSERVERS))
    schedule = random.choice(("hidden", "revealed"))
    expected = leakage(histories, user, observer, schedule == "revealed")
    assert float(problem.leakage(schedule=schedule, observer=observer, **who)) == pytest.approx(
        expected, abs=1e-11
    )

    lower, upper = map(float, problem.bounds())
    assert lower - 1e-12 <= gen <= upper + 1e-12
    if seed % 5 == 0:
        simple_lower, simple_upper = map(float, problem.bounds(tails="subgamma"))
        assert simple_lower - 1e-12 <= lower and upper <= simple_upper + 1e-12
