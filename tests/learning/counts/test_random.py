"""Random count rules, against the enumerating engine and a plain sum over every dataset.

SYMBOUNDS_CASES sets how many.
"""

import math
import os
from collections import defaultdict
from fractions import Fraction
from itertools import product
from random import Random

import pytest
import sympy as sp

import symbounds as sb
from symbounds.learning.spec import Place

CASES = int(os.environ.get("SYMBOUNDS_CASES", 10))
n, i = sp.symbols("n i", integer=True, positive=True)
lam = sp.Symbol("lam", real=True)
LOSSES = [None, lambda s, w: s != w, lambda s, w: abs(s - w), lambda s, w: max(0, 1 - s * w)]


class Samples(tuple):
    size = property(lambda self: Fraction(len(self)))

    def sum(self):
        return Fraction(sum(self))

    def mean(self):
        return self.sum() / len(self)


def random_problem(seed):
    random = Random(seed)
    values = random.sample(range(-1, 4), random.choice((2, 2, 3, 3, 4)))
    weights = [random.randint(1, 4) for _ in values]
    law = {x: Fraction(w, sum(weights)) for x, w in zip(values, weights, strict=True)}
    a, b = (Fraction(random.randint(-2, 4), random.choice((1, 2, 3))) for _ in range(2))
    x, y = random.sample(values, 2)
    chance = Fraction(random.randint(1, 4), 5)
    statistic = random.choice(
        [
            lambda data: data.mean(),
            lambda data: (data.sum() + 1) / (data.size + 2),
            lambda data: data.count(x) / data.size,
            lambda data: data.count(x) - data.count(y),
        ]
    )

    def share(data):
        return (data.count(y) + 1) / (data.size + 2)

    rules = [
        lambda data: a * statistic(data) + b,
        lambda data: statistic(data) > a,
        lambda data: min(max(statistic(data), a), a + 1),
        lambda data: (statistic(data) - a) ** 2,
        lambda data: {(vote := statistic(data) >= a): chance, not vote: 1 - chance},
        lambda data: {x: share(data), y: 1 - share(data)},
        lambda data: data.sum() % 3,
        lambda data: max(values, key=data.count),
        lambda data: b if data.count(y) == 0 else data.count(x) / (data.count(y) + a * a),
        lambda data: {statistic(data): chance, statistic(data) + 1: 1 - chance},
    ]
    return law, rules[seed % len(rules)], random.choice(LOSSES)


def information(triples):
    """`I(X; Y | Z)`, from the weighted triples."""
    tables = [defaultdict(float) for _ in range(4)]
    for (x, y, z), weight in triples:
        for table, key in zip(tables, ((x, y, z), (x, z), (y, z), z), strict=True):
            table[key] += weight
    xyz, xz, yz, only = tables
    return sum(w * math.log(w * only[z] / (xz[x, z] * yz[y, z])) for (x, y, z), w in xyz.items())


def brute_force(law, rule, loss, size):
    loss = loss or (lambda s, w: (s - w) ** 2)
    joint = []
    for data in map(Samples, product(law, repeat=size)):
        answer = rule(data)
        for w, chance in (answer if isinstance(answer, dict) else {answer: 1}).items():
            joint.append((data, w, float(chance * math.prod(law[s] for s in data))))
    fresh = [(float(loss(s, w)), weight * law[s]) for _, w, weight in joint for s in law]
    risk = sum(value * weight for value, weight in fresh)
    empirical = sum(weight * float(loss(data[0], w)) for data, w, weight in joint)
    best = min(sum(law[s] * loss(s, w) for s in law) for w in (0, 1))
    return {
        "gen": risk - empirical,
        "risk": risk,
        "empirical_risk": empirical,
        "excess_risk": risk - best,
        "information": information(((data[0], w, ()), weight) for data, w, weight in joint),
        "leakage": information(((data[0], w, data[1:]), weight) for data, w, weight in joint),
        "dataset": information(((data, w, ()), weight) for data, w, weight in joint),
        "cgf": math.log(sum(weight * math.exp(-value / 4) for value, weight in fresh)) + risk / 4,
    }


def answers(problem):
    found = {
        name: getattr(problem, name)() for name in ("gen", "risk", "empirical_risk", "information", "leakage")
    }
    found["excess_risk"] = problem.excess_risk(hypotheses=[0, 1])
    found["cgf"] = problem.loss_cgf(lam).subs({lam: -sp.Rational(1, 4)})
    found["lower"], found["upper"] = problem.bounds()
    return found


@pytest.mark.parametrize("seed", range(CASES))
def test_counts_agree_with_brute_force_and_with_enumeration(seed):
    law, rule, loss = random_problem(seed)

    def problem(size):
        return sb.Centralized(sb.Discrete("S", over={i: size}, law=law), rule, loss=loss)

    general = problem(n)
    derived = {**answers(general), "dataset": general._engine.rival_information(Place(), "dataset")}
    derived["simple"] = general.bounds(tails="subgamma")[1]
    derived["whole"] = general._engine.rival_bounds(Place(), "dataset", "exact", None, None)[1]
    sizes = [size for size in range(1, 7) if len(law) ** size < 100 + 700 * (CASES > 10)]
    found = {name: dict(zip(sizes, sb.lambdify([n], x)(sizes), strict=True)) for name, x in derived.items()}
    for size in sizes:
        at = {name: values[size] for name, values in found.items()}
        for name, value in brute_force(law, rule, loss, size).items():
            assert at[name] == pytest.approx(value, rel=1e-9, abs=1e-10), (name, size)
        assert (
            at["lower"] - 1e-10 <= at["gen"] <= at["upper"] + 1e-10 <= min(at["whole"], at["simple"]) + 1e-9
        )
    size = sizes[seed % len(sizes)]
    for name, listed in answers(problem(size)).items():
        assert float(derived[name].subs({n: size})) == pytest.approx(float(listed), rel=1e-12, abs=1e-14), (
            name
        )
