"""Federated leakage for the running mean. The values in leakage.json were computed apart from this code."""

import json
import math
from pathlib import Path

import numpy as np
import pytest
from scipy import integrate, stats
from sympy import IndexedBase, Rational, Symbol, oo, sqrt, symbols

import symbounds as sb

K, T, Ka, d, k, i, t, n = symbols("K T K_a d k i t n", integer=True, positive=True)
ROWS = json.loads(Path(__file__).with_name("leakage.json").read_text())


def running_mean(size=n, variance=3):
    return sb.Federated(
        sb.Gaussian("S", {t: T, k: K, i: size}, mean=1, variance=variance, dim=d),
        active=Ka,
        local=lambda batch, previous: batch.mean() / t + (t - 1) / t * previous,
        fusion=lambda models, previous: models.mean(weights=size),
    )


@pytest.fixture(scope="module")
def hidden():
    return running_mean().leakage()


@pytest.fixture(scope="module")
def revealed():
    return running_mean().leakage(schedule="revealed")


def test_one_round_matches_the_reference_values(hidden):
    names = ["K", "T", "K_a", "n", "d"]
    for row in ROWS:
        assert float(hidden.subs({x: row[x] for x in names})) == pytest.approx(row["leakage"], rel=1e-11)
    values = sb.lambdify([K, T, Ka, n, d], hidden)(*(np.array([row[x] for row in ROWS]) for x in names))
    assert values == pytest.approx([row["leakage"] for row in ROWS], rel=1e-10)


@pytest.mark.parametrize(
    ("rounds", "active", "size", "true"), [(2, 2, 1, 0.006027634), (3, 5, 4, 0.002264856)]
)
def test_more_rounds_match_within_the_stated_error(hidden, rounds, active, size, true):
    result = hidden.subs({K: 10, d: 1, T: rounds, Ka: active, n: size})
    value, error = result.estimate()
    assert abs(value - true) <= error < true / 200
    with pytest.raises(sb.SymboundsError, match="estimate"):
        float(result)


def test_the_proved_bounds_enclose_the_estimate(hidden, revealed):
    point = {K: 4, d: 30, T: 2, Ka: 2, n: 2}
    result = hidden.subs(point)
    value, error = result.estimate()
    assert len(result.known) == 3
    for relation in result.known:
        assert relation.func(value + (error if relation.rel_op == ">=" else -error), relation.rhs)
    assert sb.prove(result.value <= revealed.subs(point).value).status == "proved"


def test_revealed_leakage_is_the_binomial_average(revealed):
    p, rounds = 0.3, 5
    expected = sum(
        math.comb(rounds - 1, m)
        * p ** (m + 1)
        * (1 - p) ** (rounds - 1 - m)
        * math.log1p(1 / (4 * (15 - 1 - m)))
        for m in range(rounds)
    )
    assert float(revealed.subs({K: 10, Ka: 3, T: rounds, n: 4, d: 2})) == pytest.approx(expected)


def test_thousands_of_rounds(revealed):
    m = np.arange(4000)
    expected = 0.3 * stats.binom.pmf(m, 3999, 0.3) @ np.log1p(1 / (4 * (12000 - 1 - m)))
    assert float(revealed.subs({K: 10, Ka: 3, T: 4000, n: 4, d: 2})) == pytest.approx(expected, rel=1e-11)


def test_rounds_that_weigh_differently_equal_a_direct_simulation():
    """Two rounds, one of two users active: the output is x/2 + y + noise, where x and y may be the user's."""
    noise = sb.Gaussian("Z", {t: 2})
    problem = sb.Federated(
        sb.Gaussian("S", {t: 2, k: 2, i: 1}),
        active=1,
        local=lambda batch, previous: previous / 2 + batch[1],
        fusion=lambda models, previous: models.mean() + noise[t] / 2,
    )
    rng = np.random.default_rng(0)
    (x, y, first, second, z), active = rng.normal(size=(5, 400_000)), rng.random((2, 400_000)) < 0.5
    w = np.where(active[0], x, first) / 2 + np.where(active[1], y, second) + z * math.sqrt(5) / 4

    def density(known):
        pairs = [(a, b * known) for a in (0, 1) for b in (0, 1)]
        return sum(stats.norm.pdf(w, a * x / 2 + b * y, math.sqrt(25 / 16 - a / 4 - b)) for a, b in pairs)

    ratio = np.log(density(1) / density(0))
    value, error = problem.leakage(round=2).estimate()
    assert abs(value - ratio.mean()) < error + 4 * ratio.std() / math.sqrt(len(ratio))


def test_a_lone_active_user_and_a_server_learn_everything(hidden, revealed):
    assert hidden.subs({Ka: 1}).value == revealed.subs({Ka: 1}).value == oo
    assert running_mean().leakage(observer="server").value == oo


def test_hidden_information_equals_quadrature():
    """The output is N(0, 1), and given the sample x it is N(x/2, 3/4) or, for an idle user, still N(0, 1)."""

    def normal(x, variance):
        return math.exp(-x * x / (2 * variance)) / math.sqrt(2 * math.pi * variance)

    def density(w, x):
        mixture = 0.4 * normal(w - x / 2, 0.75) + 0.6 * normal(w, 1)
        return normal(x, 1) * mixture * math.log(mixture / normal(w, 1))

    expected = integrate.dblquad(density, -9, 9, -11, 11, epsabs=1e-10)[0]
    result = running_mean().information(schedule="hidden").subs({K: 5, Ka: 2, n: 1, t: 2, d: 1})
    assert float(result) == pytest.approx(expected, rel=1e-7)


def test_unequal_users():
    sizes, sigma = IndexedBase("n", integer=True, positive=True), IndexedBase("sigma", positive=True)
    problem = running_mean(sizes[k], sigma[k] ** 2)
    point = {K: 3, Ka: 2, T: 2, t: 2, d: 1, sizes: [1, 2, 3], sigma: [1, 2, 1 / sqrt(2)]}
    assert problem.gen().subs(point).value == Rational(1229, 2400)
    assert float(problem.leakage(1, schedule="revealed").subs(point)) == pytest.approx(0.040275466, abs=1e-9)
    with pytest.raises(sb.SymboundsError, match="users must be alike"):
        problem.leakage()


def test_too_many_schedules_are_sampled():
    eta = Symbol("eta", positive=True)
    problem = sb.Federated(
        sb.Gaussian("S", {t: T, k: K, i: 2}),
        active=Ka,
        local=lambda batch, previous: previous - eta * (previous - batch.mean()),
        fusion=lambda models, previous: models.mean(),
    )
    result = problem.leakage(round=T, schedule="revealed").subs({K: 4, Ka: 2, eta: Rational(1, 2)})
    value, error = result.subs({T: 30}).estimate()
    # Each round back counts a quarter as much, so 7 rounds come within 1e-4 of 30.
    assert abs(value - float(result.subs({T: 7}))) < error + 1e-4 < value / 50
