"""Rules generated as Python source, held against a plain loop that runs the same source on numbers."""

import itertools
import math
import os
import random
from collections import Counter
from fractions import Fraction

import numpy as np
import pytest
from sympy import symbols

import symbounds as sb
from tests import dense

CASES = int(os.environ.get("SYMBOUNDS_CASES", 28))
K, T, k, t, i = symbols("K T k t i", integer=True, positive=True)
USERS, ROUNDS = 3, 2

STRAIGHT = ["2", "{x}", "1 / {x}", "({x} + 1) / 4", "{x} ** 2", "plus_one({x})", "0.5 * {x}"]
CASES_OF = ["cases({x}, 1, 3)", "cases({x}, {size}, 2)", "cases({x}, 2, 4)"]
BRANCHING = [
    "(2 if {x} == 1 else 1)",
    "(1 if {x} != {size} else 3)",
    "(3 if {x} in {{1, 3}} else 1)",
    "(3 if {x} in (2, 5) else 1)",
    "TABLE.get({x}, 1)",
    "[2, 1, 4][{x} - 1]",
    "(2 if {x} % 2 else 1)",
    "max({x}, 2)",
    "(1 + ({x} > 1))",
    "(1 + int({x} == 2))",
    "sum(1 for _ in range({x}))",
    "(({x} - 1) or 5)",
    "(2 if str({x}) == '2' else 1)",
    "careful({x})",
    "cached({x})",
    "SETTINGS.rate({x})",
    "(1 + len(np.diff([1, 2])) * ({x} == 1))",
    "{{True: 2, False: 1}}[{x} == 2]",
]
HELPERS = """
import functools
import numpy as np
import sympy

TABLE = {1: 4, 3: 2}

def plus_one(x):
    return x + 1

def cases(x, at, value):
    chosen = sympy.Piecewise((value, sympy.Eq(x, at)), (1, True))
    return int(chosen) if chosen.is_Integer else chosen

def careful(x):
    try:
        return TABLE[x]
    except Exception:
        return 1

@functools.lru_cache(maxsize=None)
def cached(x):
    return 2 if x == 2 else 1

class Settings:
    special = {2}

    def rate(self, x):
        return 3 if x in self.special else 1

SETTINGS = Settings()

def logged(rule):
    @functools.wraps(rule)
    def wrapper(*arguments):
        return rule(*arguments)
    return wrapper
"""
SHAPES = [
    "{name} = lambda data, previous: {body}",
    "@logged\ndef {name}(data, previous):\n    return {body}",
    "def _{name}(one, data, previous):\n    return one * ({body})\n{name} = functools.partial(_{name}, 1)",
    "class _{name}:\n    def __call__(self, data, previous):\n        return {body}\n{name} = _{name}()",
    "class _{name}:\n    def step(self, data, previous):\n        return {body}\n{name} = _{name}().step",
]


def source(chance, forms, noise):
    def factor(*indices):
        name, size = chance.choice(indices)
        x = chance.choice([name, {"k": "data.user", "t": "data.round"}[name]])
        return chance.choice(forms).format(x=x, size=size)

    both = ("k", "K"), ("t", "T")
    bodies = {
        "local": f"{factor(*both)} * data.mean() + previous / {factor(both[1])}",
        "fusion": f"data.mean() * {factor(both[1])}" + f" + {factor(both[1])} * noise[t]" * noise,
    }
    shaped = (chance.choice(SHAPES).format(name=name, body=body) for name, body in bodies.items())
    return "\n".join([HELPERS, *shaped])


def rules(text, **names):
    exec(text, names)
    return names["local"], names["fusion"]


class Plain(list):
    def __init__(self, values, round, user):
        super().__init__(values)
        self.round, self.user = round, user

    def mean(self):
        return sum(self) / len(self)


def run(text, sample, start, noise=None):
    output = start
    for now in range(1, ROUNDS + 1):
        models = []
        for user in range(1, USERS + 1):
            local, fusion = rules(text, k=user, t=now, K=USERS, T=ROUNDS, noise=noise)
            models.append(local(Plain([sample(now, user)], now, user), output))
        output = fusion(Plain(models, now, None), output)
    return output


def on_gaussians(text, users, rounds):
    space = dense.Space(20)
    noise = {now: space.draw(now, 1) for now in range(1, ROUNDS + 1)}
    output = run(text, lambda *place: space.draw(place, 1), space.constant(0), noise)
    last = [space.draw((ROUNDS, user), 1) for user in range(1, USERS + 1)]
    true = 2 * np.mean([x @ output for x in last]), dense.information([last[1]], [output])
    local, fusion = rules(text, k=k, t=t, K=users, T=rounds, noise=sb.Gaussian("N", over={t: rounds}))
    problem = sb.Federated(sb.Gaussian("S", over={t: rounds, k: users, i: 1}), local=local, fusion=fusion)
    found = problem.gen(round=ROUNDS), problem.information(2, 1, round=ROUNDS)
    return [float(x.subs({K: USERS, T: ROUNDS})) for x in found], true


def on_bits(text):
    gaps = []
    for bits in itertools.product([Fraction(0), Fraction(1)], repeat=USERS * ROUNDS):
        w = run(text, lambda now, user, bits=bits: bits[(now - 1) * USERS + user - 1], Fraction(0))
        gaps.append((w**2 + (1 - w) ** 2) / 2 - sum((x - w) ** 2 for x in bits[-USERS:]) / USERS)
    local, fusion = rules(text, k=k, t=t, K=USERS, T=ROUNDS)
    data = sb.Discrete("S", over={t: ROUNDS, k: USERS, i: 1}, law={0: 0.5, 1: 0.5})
    return [float(sb.Federated(data, local=local, fusion=fusion).gen())], [math.fsum(gaps) / len(gaps)]


@pytest.mark.parametrize("kind", ["symbolic sizes", "concrete sizes", "finite"])
def test_every_answer_is_right_or_refused(kind):
    tally = Counter()
    for seed in range(CASES // (1 if kind == "symbolic sizes" else 4)):
        chance, is_straight = random.Random(f"{kind} {seed}"), seed % 4 == 0
        text = source(chance, STRAIGHT + CASES_OF + BRANCHING * (not is_straight), kind != "finite")
        try:
            sizes = (K, T) if kind == "symbolic sizes" else (USERS, ROUNDS)
            found, true = on_bits(text) if kind == "finite" else on_gaussians(text, *sizes)
        except sb.SymboundsError:
            assert not is_straight and kind != "finite", text.removeprefix(HELPERS)
            tally["refused"] += 1
            continue
        assert found == pytest.approx(list(true), rel=1e-9), text.removeprefix(HELPERS)
        tally["right"] += 1
    print(dict(tally))
    assert tally["right"] >= (tally.total() / 4 if kind == "symbolic sizes" else tally.total() * 0.8)
