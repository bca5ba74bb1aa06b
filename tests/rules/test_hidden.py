"""What a rule can do unseen: draw, remember, round, and fail."""

import itertools
import math
import random
import time
from fractions import Fraction

import numpy as np
import pytest
from sympy import Eq, IndexedBase, Piecewise, Rational, exp, log, stats, symbols

import symbounds as sb

K, T, m, k, i, t = symbols("K T m k i t", integer=True, positive=True)
eta, rho = symbols("eta rho", positive=True)
X = sb.Gaussian("X", over={i: m})
S = sb.Gaussian("S", over={k: K, i: m})
BITS = sb.Discrete("Y", over={i: 2}, law={0: 0.5, 1: 0.5})
GENERATOR, TICKS = np.random.default_rng(0), itertools.count()


def mean(values):
    return values.mean()


class Counting:
    calls = 0

    def __call__(self, data):
        self.calls += 1
        return data.mean() / self.calls


def remembering(data, seen=[]):  # noqa: B006
    seen.append(1)
    return data.mean() * len(seen)


@pytest.mark.parametrize("data", [X, BITS])
@pytest.mark.parametrize(
    ("rule", "why"),
    [
        (lambda x: x.mean() + GENERATOR.normal(), "draws random numbers"),
        (lambda x: x.mean() + np.random.default_rng(0).normal(), "draws random numbers"),
        (lambda x: x.mean() + (random.random() < 1e-9), "draws random numbers"),
        (lambda x: x.mean() + __import__("scipy.stats").stats.norm.rvs() * 0, "draws random numbers"),
        (lambda x: x.mean() + time.perf_counter_ns(), "two answers"),
        (lambda x: x.mean() + next(TICKS), "keeps state"),
        (Counting(), "keeps state"),
        (remembering, "keeps state"),
    ],
)
def test_draws_and_state_are_refused(data, rule, why):
    for ask in (lambda p: p.gen(), lambda p: p.simulate({m: 2}, runs=100)):
        with pytest.raises(sb.SymboundsError, match=why):
            ask(sb.Centralized(data, rule))


def test_a_rule_may_keep_a_log_that_it_never_reads():
    seen = []
    assert sb.Centralized(BITS, lambda x: seen.append(x[1]) or x.mean()).gen().value == Rational(1, 4)
    assert set(seen) == {0, 1}


def test_a_normal_variable_is_noise():
    problem = sb.Distributed(S, mean, lambda models: stats.Normal("Z", models.mean(), 2))
    assert problem.information().subs({K: 1, m: 1}).value == log(Rational(5, 4)) / 2
    found = problem.simulate({K: 1, m: 1}).information
    assert abs(found.value - math.log(5 / 4) / 2) < 4 * found.standard_error


@pytest.mark.parametrize(
    ("problem", "why"),
    [
        (sb.Centralized(X, lambda x: x.mean() + stats.Laplace("L", 0, 1)), "not normal"),
        (sb.Distributed(S, lambda x: x.mean() + stats.Normal("Z", 0, 1), mean), "one draw, or a new one"),
        (
            sb.Centralized(sb.Gaussian("X", over={i: m}, dim=3), lambda x: x[1] + stats.Normal("Z", 0, 1)),
            "dim",
        ),
        (sb.Centralized(BITS, lambda x: x[1] + stats.Normal("Z", 0, 1)), "randomness is a dict"),
    ],
)
def test_other_random_variables_are_refused(problem, why):
    with pytest.raises(sb.SymboundsError, match=why):
        problem.leakage()


def test_a_rule_reads_its_indices_from_its_argument():
    w = IndexedBase("w", positive=True)
    problem = sb.Distributed(
        S,
        lambda data: Piecewise((data.mean(), Eq(data.user, 1)), (0, True)),
        lambda models: models.sum(weights=w[models.user]),
    )
    at = {K: 2, m: 1, w: [3, 5]}
    assert problem.gen().subs(at).value == 3
    found = problem.simulate(at).gen
    assert abs(found.value - 3) < 4 * found.standard_error
    with pytest.raises(sb.SymboundsError, match="has no rounds"):
        sb.Distributed(S, lambda data: data.mean() / data.round, mean).gen()


def test_the_simulator_branches_on_real_numbers():
    problem = sb.Distributed(S, lambda data: data.mean() * (data.user == K) * (2 if m > 1 else 1), mean)
    found = problem.simulate({K: 4, m: 2}).gen
    assert abs(found.value - 1 / 8) < 4 * found.standard_error


@pytest.mark.parametrize(
    "rule",
    [
        lambda x: math.exp(x[1] + 0.1) * math.exp(x[2] + 0.5),
        lambda x: 1 / (1 + math.exp(-50 - x[1])),
        lambda x: math.tanh(30 + x[1]),
        lambda x: 1 + 1e-14 * float(x[1]),
    ],
)
def test_rounding_never_decides_an_information(rule):
    problem = sb.Centralized(BITS, rule)
    with pytest.raises(sb.SymboundsError, match="depend on rounding"):
        problem.information()
    assert problem.simulate(runs=1000).information is None
    gaps = [
        ((w**2 + (1 - w) ** 2) - (a - w) ** 2 - (b - w) ** 2) / 2
        for a, b in itertools.product([0, 1], repeat=2)
        for w in [rule({1: a, 2: b})]
    ]
    assert float(problem.gen()) == pytest.approx(np.mean(gaps), abs=1e-10)


def test_exact_and_plainly_distinct_outputs_are_answered():
    for rule in (
        lambda x: math.exp(x[1]),
        lambda x: 1 / (1 + exp(-50 - x[1])),
        lambda x: 1 + 1e-14 * x[1],
        lambda x: Fraction(round(1000 * math.exp(x[1])), 1000),
    ):
        assert float(sb.Centralized(BITS, rule).leakage()) == pytest.approx(math.log(2))


@pytest.mark.parametrize("data", [X, BITS])
def test_an_exception_is_reported_with_the_users_line(data):
    def helper(x):
        return {"a": 1}["b" * 100_000]

    with pytest.raises(sb.SymboundsError, match=r"test_hidden.py, line \d+: return \{.*KeyError") as caught:
        sb.Centralized(data, lambda x: helper(x)).gen()
    assert len(str(caught.value)) < 600


def test_our_own_failure_is_not_blamed_on_the_rule(monkeypatch):
    from symbounds.algebra.sums import normal

    monkeypatch.setattr(normal, "freshen", lambda x: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        sb.Centralized(X, lambda data: data[1]).gen()


def momentum(data, steps, eta, rho):
    w = speed = 0
    for _ in range(steps):
        speed = rho * speed + (w - data)
        w = w - eta * speed
    return w


def test_a_python_loop_of_many_steps():
    gen = sb.Centralized(X, lambda data: momentum(data.mean(), 14, eta, rho)).gen()
    assert float(gen.subs({m: 4, eta: 0.3, rho: 0.6})) == pytest.approx(momentum(1, 14, 0.3, 0.6) / 2)


def test_an_answer_past_the_limit_names_its_size():
    def rule(data):
        w = data.mean()
        for step in symbols("a1:40"):
            w = w + step * w
        return w

    with pytest.raises(sb.SymboundsError, match="terms, and the limit is 20,000"):
        sb.Centralized(X, rule).gen()


THREE_BITS = sb.Discrete("Y", over={i: 3}, law={0: 0.5, 1: 0.5})
NARROW = np.array([0.1, 0.2, 0.3], dtype=np.float32)


@pytest.mark.parametrize(
    "rule",
    [
        lambda x: 1 / (1 + math.e ** (-40 * x.sum())),
        lambda x: 1 / (1 + np.e ** (-40 * np.array(list(x), float).sum())),
        lambda x: 1 + 2.0 ** (-70 * float(x.sum() + 1)),
        lambda x: 1 + math.exp(-20 - x[1]) ** 2,
        lambda x: 1e10 * math.exp(x[1]) + 1e-10 * math.exp(x[2]),
        lambda x: float(x[1]) * 1e-20 + float(x[2]),
        lambda x: x[3] + (float(x[1]) * 1e-10 * 1e-10 + float(x[2])),
        lambda x: np.array(list(x), dtype=float) @ [1e-20, 1, 0],
        lambda x: np.dot(NARROW, list(x)),
        lambda x: np.array([0.1, 0.6, 0.7], "f4") @ np.array(list(x), "f4"),
        lambda x: (np.float32([0.1, 0.6, 0.7]) @ np.float32(list(x))).item(),
    ],
)
def test_floats_that_lose_digits_give_no_information(rule):
    with pytest.raises(sb.SymboundsError, match="depend on rounding"):
        sb.Centralized(THREE_BITS, rule).information()


@pytest.mark.parametrize(
    ("rule", "weights"),
    [
        (lambda x: 1 / (1 + math.e ** -x.sum()), (1, 1, 1)),
        (lambda x: np.array(list(x), dtype=float).mean(), (1, 1, 1)),
        (lambda x: 0.1 * float(x[1]) + 0.2 * float(x[2]) + 0.3 * float(x[3]), (1, 2, 3)),
        (lambda x: x[1] * 1e-20 + x[2], (1, 2, 0)),
    ],
)
def test_floats_that_lose_nothing_are_answered(rule, weights):
    def entropy(weights):
        totals = [np.dot(weights, bits) for bits in itertools.product([0, 1], repeat=len(weights))]
        return -np.mean([math.log(totals.count(x) / len(totals)) for x in totals])

    found = sb.Centralized(THREE_BITS, rule).information(sample=1)
    assert float(found) == pytest.approx(entropy(weights) - entropy(weights[1:]))


def test_a_huge_output_makes_a_short_message():
    with pytest.raises(sb.SymboundsError, match="Give a `loss`") as caught:
        sb.Centralized(BITS, lambda x: np.ones(2000)).gen()
    assert len(str(caught.value)) < 300
    assert len(str(sb.SymboundsError("x" * 10**5))) < 2100


def test_a_python_loop_with_noise_at_each_step():
    def descent(mean, noise):
        w = 0
        for step in range(1, 31):
            w = -(0.1 * (w - mean) - noise(step)) + w * 3 / 3
        return 2 * w - w

    N, unit = sb.Gaussian("N", over={t: 30}), np.eye(31)
    problem = sb.Centralized(X, lambda data: descent(data.mean(), lambda step: N[step]))
    signal, *noise = descent(unit[0], lambda step: unit[step]) ** 2
    assert float(problem.leakage().subs({m: 1})) == pytest.approx(math.log(1 + signal / sum(noise)) / 2)
