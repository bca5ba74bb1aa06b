"""Risks of random problems, held against dense vectors and a plain enumeration."""

import math
import os
from fractions import Fraction
from random import Random

import numpy as np
import pytest
import sympy
from sympy import IndexedBase, Rational, exp, simplify, symbols

import symbounds as sb
from tests import dense
from tests.learning.finite.test_random import RandomProblem

SCALE = int(os.environ.get("SYMBOUNDS_CASES", "1"))
K, T, Ka, d, k, i, t, m = symbols("K T K_a d k i t m", integer=True, positive=True)
n = IndexedBase("n", integer=True, positive=True)
sigma, nu = IndexedBase("sigma", positive=True), IndexedBase("nu", real=True)
c, tau, s, eps = symbols("c tau s eps", positive=True)
mu, p, a = symbols("mu p a", real=True)
BITS = sb.Discrete("S", {i: 3}, {0: 1 - p, 1: p})
SHIFTED = sb.Gaussian("X", {i: m}, mean=mu, variance=s**2, dim=d)

# In terms of an inner product, the vector of ones and the user.
LOSSES = [
    lambda dot, one, k, s, w: dot(s - w, s - w),
    lambda dot, one, k, s, w: dot(s - 2 * w, s - 2 * w) + dot(w - one, w - one) / 2 + 3,
    lambda dot, one, k, s, w: dot(w, w) - dot(s + one, w),
    lambda dot, one, k, s, w: k * (dot(s - w, s - w) + 1),
]


def risks(problem, **options):
    return problem.risk(), problem.empirical_risk(), problem.excess_risk(**options)


class RandomGaussian:
    """A symbolic model is given its numbers afterwards, and a concrete one at once."""

    def __init__(self, seed):
        rng = Random(seed)
        self.paradigm, self.is_symbolic = seed % 3, seed % 2
        users = rng.randint(2, 3) if self.paradigm else 1
        self.rounds, self.active = (
            (rng.randint(1, 2), rng.randint(1, users)) if self.paradigm == 2 else (1, users)
        )
        self.dim, self.step, self.start = rng.randint(1, 3), rng.choice([0.5, 1, 2]), rng.randint(0, 1)
        self.unequal = [users > 1 and rng.random() < 0.6 for _ in range(3)]
        self.sizes, self.spreads, self.means = (
            [rng.randint(1, 3) for _ in range(users)] if differ else [rng.randint(1, 3)] * users
            for differ in self.unequal
        )
        # A list of entries could belong to the rounds or the samples as well as to the users.
        self.is_symbolic |= users > 1 and (self.rounds == users or set(self.sizes) == {users})
        self.loss = LOSSES[rng.randrange(4 if self.paradigm else 3)]

    def build(self):
        point = {
            K: len(self.sizes),
            T: self.rounds,
            t: self.rounds,
            Ka: self.active,
            d: self.dim,
            c: self.step,
        }
        parts, variances = [], [x**2 for x in self.spreads]
        rows = zip(self.unequal, (self.sizes, variances, self.means), (n, sigma, nu), (m, s, mu), strict=True)
        for differ, values, base, one in rows:
            point[base if differ else one] = values if differ else values[0]
            parts.append(
                (base[k] if differ else one) if self.is_symbolic else values if differ else values[0]
            )
        rounds, users, active, dim, step = (x if self.is_symbolic else point[x] for x in (T, K, Ka, d, c))
        over = dict([(t, rounds), (k, users), (i, parts[0])][2 - self.paradigm :])
        data, noise = sb.Gaussian("S", over, parts[2], parts[1], dim), sb.Gaussian("Z", dim=dim, mean=1)

        def loss(s, w):
            return self.loss(lambda x, y: x * y, 1, k, s, w)

        options = {"loss": None if self.loss is LOSSES[0] else loss}
        if self.paradigm == 0:
            return sb.Centralized(data, lambda x: step * x.mean() + noise, **options), point
        if self.paradigm == 1:
            return sb.Distributed(
                data, lambda x: step * x.mean(), lambda w: w.mean() + noise, **options
            ), point
        rules = {"local": lambda x, w: w + step * (x.mean() - w), "fusion": lambda w, _: w.mean() + noise}
        return sb.Federated(data, active=active, start=self.start, **rules, **options), point

    def expected(self):
        found = []
        for schedule in dense.schedules(len(self.sizes), self.active, self.rounds):
            space = dense.Space(30)
            one = space.constant(1)
            w = one * self.start * (self.paradigm == 2)
            for when, active in enumerate(schedule):
                batches = {
                    u: [self.draw(space, (when, j), u) for j in range(self.sizes[u - 1])] for u in active
                }
                models = [w + self.step * (np.mean(batch, axis=0) - w) for batch in batches.values()]
                w = np.mean(models, axis=0) + space.draw("Z", 1, 1)
            seen = [(u, x) for u, batch in batches.items() for x in batch]
            fresh = [(u, self.draw(space, "fresh", u)) for u, _ in seen]
            pairs = [(fresh, w), (seen, w), (fresh, -one), (fresh, 0 * one), (fresh, one)]
            found.append([self.mean_loss(one, *pair) for pair in pairs])
        risk, empirical, before, middle, after = np.mean(found, axis=0)
        least = middle - (after - before) ** 2 / (8 * (after + before - 2 * middle))
        return risk, empirical, risk - least

    def draw(self, space, key, user):
        return space.draw((key, user), self.spreads[user - 1] ** 2, self.means[user - 1])

    def mean_loss(self, one, samples, w):
        return np.mean([self.loss(lambda x, y: self.dim * x @ y, one, u, x, w) for u, x in samples])


def agrees(simulated, expected):
    found = simulated.risk, simulated.empirical_risk, simulated.excess_risk
    pairs = [(x, value) for x, value in zip(found, expected, strict=True) if x is not None]
    return all(abs(x.value - value) <= 5 * x.standard_error + 1e-9 for x, value in pairs)


@pytest.mark.parametrize("seed", range(12 * SCALE))
def test_gaussian_risks_agree_with_dense_vectors(seed):
    model = RandomGaussian(seed)
    (problem, point), expected = model.build(), model.expected()
    point = point if model.is_symbolic else {t: model.rounds}
    for result, value in zip(risks(problem), expected, strict=True):
        assert float(result.subs(point) if result.value.free_symbols else result) == pytest.approx(value)
    simulated = problem.simulate(point if model.is_symbolic else {}, runs=900)
    assert agrees(simulated, expected)
    assert (simulated.excess_risk is None) == (model.loss is not LOSSES[0])


@pytest.mark.parametrize("seed", range(6 * SCALE))
def test_finite_risks_agree_with_enumeration(seed):
    model, is_squared = RandomProblem(seed), seed % 2
    if is_squared:
        model.loss = lambda s, w: (s - w) ** 2
    histories = model.histories()

    def mean_loss(is_fresh, fixed=None):
        total = 0
        for history, chance in histories:
            data, active, _, w = history[-1]
            laws = [model.laws[u] if is_fresh else {x: 1} for u in active for x in data[u]]
            w = w if fixed is None else fixed
            total += chance * sum(q * model.loss(x, w) for law in laws for x, q in law.items()) / len(laws)
        return total

    before, middle, after = (mean_loss(True, w) for w in range(3))
    least = min(before, middle, after)
    if is_squared:
        least = middle - (after - before) ** 2 / Fraction(8 * (after + before - 2 * middle))
    expected = [mean_loss(True), mean_loss(False), mean_loss(True) - least]
    model.loss = None if seed % 4 == 1 else model.loss
    problem = model.build()
    found = risks(problem, hypotheses=None if is_squared else range(3))
    assert [x.value for x in found] == list(map(Rational, expected))
    assert agrees(problem.simulate(runs=3000), expected)


def test_listed_means_give_a_number_with_nothing_to_put_in():
    data = sb.Gaussian("S", {t: 1, k: 2, i: 1}, mean=[0, 2], dim=3)
    problem = sb.Federated(data, local=lambda x, _: x.mean(), fusion=lambda w, _: w.mean(), active=1)
    assert (float(problem.risk(round=1)), float(problem.excess_risk(round=1))) == (6, 0)


def test_the_best_shrinkage_under_a_leakage_budget():
    problem = sb.Centralized(SHIFTED, lambda x: c * x.mean() + tau * sb.Gaussian("Z", dim=d))
    noise = c * s / (m * (exp(2 * eps / d) - 1) ** Rational(1, 2))
    at = {m: 10, d: 3, s: 1, mu: [0.6, 0, 0.8], eps: 0.1}
    assert float(problem.leakage().subs({tau: noise}).subs({c: 0.5, **at})) == pytest.approx(0.1)
    excess = problem.excess_risk().subs({tau: noise}).subs(at)
    curve = sb.lambdify([c], excess)
    assert curve(0.576314) == pytest.approx(0.423686, abs=1e-6)
    assert curve(0.57631) > curve(0.576314) < curve(0.57632)
    assert r"\text{excess risk}" in sb.latex(problem.excess_risk(), steps=True)
    assert simplify((problem.risk() - problem.empirical_risk() - problem.gen()).value) == 0


def test_a_risk_that_may_be_unbounded_below_gains_a_condition():
    problem = sb.Centralized(SHIFTED, lambda x: x.mean(), loss=lambda s, w: (s - w) ** 2 + a * w**2)
    with pytest.raises(sb.SymboundsError, match="outside the model"):
        problem.excess_risk().subs({a: -1})


def test_least_squares_on_labelled_samples():
    data = sb.Discrete("S", {i: 1}, {(0, 0): 0.25, (1, 2): 0.25, (2, 1): 0.5})
    line = sb.Centralized(data, lambda x: (x[1][1], 0), loss=lambda s, w: (s[1] - w[0] - w[1] * s[0]) ** 2)
    residual = np.linalg.lstsq([[1, 0], [1, 1], [1, 2], [1, 2]], [0, 2, 1, 1])[1][0] / 4
    assert float(line.risk() - line.excess_risk()) == pytest.approx(residual)


def test_listed_hypotheses_with_a_symbolic_law():
    vote = sb.Centralized(BITS, lambda x: x.mean() > 0.5, loss=lambda s, w: s != w)
    wrong = 3 * 0.3**2 * 0.7 + 0.3**3
    assert sb.lambdify([p], vote.excess_risk(hypotheses=[0, 1]))([0.3, 0.7]) == pytest.approx(
        [0.4 * wrong] * 2
    )


@pytest.mark.parametrize(
    ("data", "loss", "message"),
    [
        (BITS, lambda s, w: s != w, "hypotheses="),
        (BITS, lambda s, w: abs(s - w), "hypotheses="),
        (BITS, lambda s, w: min((s - w) ** 2, 2), "hypotheses="),
        (BITS, lambda s, w: math.floor(w) + s, "hypotheses="),
        (BITS, lambda s, w: -((s - w) ** 2), "convex"),
        (SHIFTED, lambda s, w: -s * w, "one best w"),
        (SHIFTED, lambda s, w: w**2 + w, "vector"),
        (SHIFTED, lambda s, w: w**2 + mu**2, "mu is a vector"),
    ],
)
def test_a_best_hypothesis_that_is_not_known_is_refused(data, loss, message):
    with pytest.raises(sb.SymboundsError, match=message):
        sb.Centralized(data, lambda x: x.mean(), loss=loss).excess_risk()


def test_shrinking_towards_another_vector_can_be_optimised():
    a, mu, nu = sympy.symbols("a mu nu", real=True)
    data = sb.Gaussian("S", over={sympy.Symbol("i"): 4}, mean=mu, dim=2)
    best = sb.minimize(sb.Centralized(data, lambda x: a * x.mean() + (1 - a) * nu).excess_risk(), over=a)
    # The variance is a^2/2, and the squared bias (1 - a)^2 times 2.
    assert best.subs({mu: [1, 0], nu: [0, 1]}).optimum[a] == sympy.Rational(4, 5)
