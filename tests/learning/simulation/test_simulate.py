"""Simulation against closed forms worked by hand, and against enumeration."""

import math
import tracemalloc

import numpy as np
import pytest
import sympy as sp

import symbounds as sb
from symbounds.errors import DomainError, InputError, LimitError, ModelError

K, T, Ka, n, d, k, i, t = sp.symbols("K T K_a n d k i t", integer=True, positive=True)
sizes = sp.IndexedBase("n", integer=True, positive=True)
sigma, nu = sp.IndexedBase("sigma", positive=True), sp.IndexedBase("nu", real=True)
p, tau = sp.symbols("p tau", positive=True)

MEAN = sb.Centralized(sb.Gaussian("S", over={i: n}, dim=d), lambda data: data.mean())
RUNNING_MEAN = {
    "local": lambda batch, previous: batch.mean() / t + (t - 1) / t * previous,
    "fusion": lambda models, previous: models.mean(),
}


def near(estimate, truth, within=0.1):
    return abs(estimate.value - float(truth)) <= 4 * estimate.standard_error < 4 * within * abs(float(truth))


def test_the_sample_mean():
    found = MEAN.simulate({n: 4, d: 2})
    assert near(found.gen, 1) and near(found.information, math.log(4 / 3))
    assert found.leakage.value == math.inf
    assert MEAN.simulate({n: 1, d: 1}, runs=1000).information.value == math.inf


def test_unequal_users_with_vector_means():
    data = sb.Gaussian("S", over={k: K, i: sizes[k]}, mean=nu[k], variance=sigma[k] ** 2, dim=d)
    problem = sb.Distributed(data, lambda data: data.mean(), lambda models: models.mean(weights=sizes[k]))
    values = {K: 3, sizes: [2, 3, 4], sigma: [1, 2, 0.5], nu: [[0, 1], [1, 0], [-1, 2]], d: 2}
    found = problem.simulate(values, user=2)
    assert near(found.gen, 4 * 15 / 81)
    assert near(found.information, math.log(1 + 4 / 11)) and near(found.leakage, math.log(1 + 4 / 3))


def test_federated_rounds_and_the_revealed_schedule():
    problem = sb.Federated(sb.Gaussian("S", over={t: T, k: K, i: n}), active=Ka, **RUNNING_MEAN)
    found = problem.simulate({T: 2, K: 3, Ka: 2, n: 2})
    assert near(found.gen, 1 / 4) and near(found.information, math.log(8 / 7) / 2)
    assert near(found.revealed_leakage, (2 / 9 * math.log(7 / 6) + 4 / 9 * math.log(5 / 4)) / 2)
    assert found.leakage is None
    assert near(problem.simulate({t: 1, K: 3, Ka: 2, n: 2}).gen, 1 / 2)
    with pytest.raises(DomainError):
        problem.simulate({T: 2, K: 3, Ka: 4, n: 2})


def test_noise_and_the_worst_sample():
    noise = sb.Gaussian("Z", variance=tau**2)
    problem = sb.Centralized(
        sb.Gaussian("S", over={i: 3}), lambda data: sp.Sum(i * data[i], (i, 1, 3)) + noise
    )
    found = problem.simulate({tau: 2}, sample=2)
    assert near(found.information, math.log(18 / 14) / 2) and near(found.leakage, math.log(13 / 4) / 2)


def test_a_rule_that_is_not_affine_gets_gen_alone():
    problem = sb.Centralized(sb.Gaussian("S", over={i: 1}), lambda data: sp.sign(data[1]))
    found = problem.simulate()
    assert near(found.gen, 2 * math.sqrt(2 / math.pi))
    assert found.information is found.leakage is None


def test_errors_are_honest():
    problem = sb.Federated(sb.Gaussian("S", over={t: 1, k: 3, i: 1}), active=2, **RUNNING_MEAN)
    runs = [problem.simulate(runs=6000, seed=seed) for seed in range(60)]
    for name, truth in (("gen", 1), ("information", math.log(2) / 2)):
        scores = np.array(
            [(getattr(run, name).value - truth) / getattr(run, name).standard_error for run in runs]
        )
        assert abs(scores.mean()) < 0.45 and 0.7 < scores.std() < 1.35


def test_a_finite_problem_agrees_with_enumeration():
    data = sb.Discrete("S", over={t: 2, k: 2, i: [1, 2]}, law=[{0: 1 - p, 1: p}, {0: 0.5, 2: 0.5}])
    problem = sb.Federated(
        data,
        active=1,
        local=lambda batch, previous: {max(*batch, previous): 0.8, -1: 0.2},
        fusion=lambda models, previous: models[1] + previous / t,
        loss=lambda s, w: abs(s - w),
    )
    at = {p: 0.3}
    found = problem.simulate(at, user=2)
    assert near(found.gen, problem.gen().subs(at)) and near(
        found.information, problem.information(2, 1).subs(at)
    )
    assert near(found.leakage, problem.leakage(2).subs(at))
    assert near(found.revealed_leakage, problem.leakage(2, schedule="revealed").subs(at))


def test_a_finite_problem_too_large_to_enumerate():
    problem = sb.Centralized(sb.Discrete("S", over={i: 70}, law={0: 0.5, 1: 0.5}), lambda data: data.mean())
    found = problem.simulate(runs=2000)
    assert near(found.gen, 1 / 140)
    assert found.leakage is None


def test_seeds_progress_and_memory():
    reports = []
    tracemalloc.start()
    found = MEAN.simulate({n: 1, d: 100}, runs=100_000, seed=3, progress=lambda *pair: reports.append(pair))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100_000 * 100 * 8 / 10
    assert reports == sorted(reports) and len(reports) > 2 and reports[-1] == (found.runs, 100_000)
    small = [MEAN.simulate({n: 2, d: 1}, runs=1000, seed=seed) for seed in (1, 1, 2)]
    assert small[0] == small[1] != small[2]


@pytest.mark.parametrize(
    ("values", "options", "kind", "cause"),
    [
        ({n: 2}, {}, InputError, "value for d"),
        ({n: 0, d: 1}, {}, DomainError, "positive"),
        ({n: 10**9, d: 1}, {}, LimitError, "random numbers"),
        ({n: 2, d: 1}, {"runs": 1}, InputError, "runs"),
        ({n: 2, d: 1}, {"seed": "x"}, InputError, "seed"),
        ({n: 2, d: 1}, {"user": 1}, InputError, "no option"),
        ({n: 2, d: 1}, {"sample": 3}, ModelError, "out of range"),
    ],
)
def test_bad_input_is_named(values, options, kind, cause):
    with pytest.raises(kind, match=cause):
        MEAN.simulate(values, **options)


def test_noisy_gradient_descent():
    noise = sb.Gaussian("Z", over={t: T}, variance=tau**2)

    def descent(data):
        return sb.iterate(lambda w: w - (w - data.mean()) / 2 + noise[t], start=0, index=t)

    problem = sb.Centralized(sb.Gaussian("S", over={i: n}), descent)
    found = problem.simulate({n: 2, T: 3, t: 3, tau: 0.5})
    reach, spread = 7 / 8, 0.25 * (1 - 1 / 64) / 0.75
    assert near(found.information, math.log(1 + reach**2 / (reach**2 + 4 * spread)) / 2)


def test_small_noise_beside_a_large_mean_is_not_rounding():
    data, noise = sb.Gaussian("S", over={i: 1}, mean=10**9), sb.Gaussian("Z", variance=1e-6)
    found = sb.Centralized(data, lambda data: data[1] + noise).simulate(runs=10_000)
    assert near(found.leakage, math.log(1 + 1e6) / 2)
