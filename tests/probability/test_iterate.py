import os
import random

import numpy as np
import pytest
from sympy import IndexedBase, Rational, log, oo, symbols

import symbounds as sb
from tests import dense

K, T, E, d, m, k, i, t = symbols("K T E d m k i t", integer=True, positive=True)
eta, tau, s = symbols("eta tau s", positive=True)
beta = symbols("beta", nonnegative=True)
X = sb.Gaussian("X", over={i: m}, variance=s**2, dim=d)
N, M = (sb.Gaussian(name, over={t: T}, dim=d) for name in "NM")
R = sb.Gaussian("R", dim=d)
CASES = int(os.environ.get("SYMBOUNDS_CASES", 2))
SIZES = {m: 4, s: 1, d: 1, T: 10**6}


def by_loop(step, start, steps):
    """The samples and every step's states, as weights. `step(states, t, data, noise, other noise)`."""
    space = dense.Space(2 * steps + 5)
    data = [space.draw(j, 1)[:-1] for j in range(4)]
    states, seen = start(data, space.draw("R", 1)[:-1]), []
    for now in range(1, steps + 1):
        states = step(states, now, data, *(space.draw((name, now), 1)[:-1] for name in "NM"))
        seen.append([np.array(x + 0 * data[0], dtype=float) for x in states])
    return data, seen


def leakage(data, seen):
    return max(dense.information([x], seen, data[:j] + data[j + 1 :]) for j, x in enumerate(data))


def nesterov(w, v, target, noise, eta=eta, beta=beta):
    v = beta * v - eta * (w + beta * v - target) + noise
    return w + v, v


@pytest.fixture(scope="module")
def accelerated():
    problem = sb.Centralized(
        X, lambda data: sb.iterate(lambda w, v: nesterov(w, v, data.mean(), N[t]), (0, 0), index=t)[0]
    )
    return problem, problem.gen(), problem.risk()


@pytest.mark.parametrize(
    ("rate", "memory"), [(0.25, 1 / 3), (0.25, 0.9), (0.5, 0), (1, 0.5), (1, 0), (0.125, 0.25)]
)  # The eigenvalues are repeated, complex, one zero, both zero twice, and plain.
def test_momentum_at_every_kind_of_eigenvalue(accelerated, rate, memory):
    _, gen, risk = accelerated
    at = {**SIZES, eta: Rational(rate), beta: Rational(memory).limit_denominator(100)}
    data, seen = by_loop(
        lambda x, _, data, noise, __: nesterov(*x, sum(data) / 4, noise, rate, memory), lambda *_: (0, 0), 200
    )
    for steps, w in ((1, seen[0][0]), (7, seen[6][0]), (oo, seen[-1][0])):
        for result, expected in ((gen, 2 * w @ data[0]), (risk, 1 + w @ w)):
            found = result.subs(
                {**at, t: steps} if steps != oo else {x: at[x] for x in at if x != T} | {t: oo}
            )
            assert found.value.is_Rational and float(found) == pytest.approx(expected)


def test_momentum_in_floats_and_in_simulation(accelerated):
    problem, gen, risk = accelerated
    at = {**SIZES, T: 7, t: 7, eta: 0.25, beta: 0.9}
    curve = sb.lambdify(t, risk.subs({x: at[x] for x in at if x != t}))
    assert curve(np.array([1, 7]))[1] == pytest.approx(float(risk.subs(at)))
    value, error = problem.simulate(at, runs=3000).gen
    assert abs(value - float(gen.subs(at))) < 2 * error
    with pytest.raises(sb.SymboundsError, match="not stable"):
        gen.subs({eta: 3, beta: 0.5, t: oo})


@pytest.mark.parametrize("seed", range(CASES))
def test_random_systems_and_their_trajectories(seed):
    pick = random.Random(seed).choice
    a = [[pick([0, 1, Rational(1, 2), Rational(-1, 3)]) for _ in range(2)] for _ in range(2)]
    gain, loud, other = pick([1, 1 / t, t - 2]), pick([1, t, t - 1]), pick([0, 1, 2])
    one_by_one, begin, output = pick([False, True]), pick([0, 1, 2]), pick([0, 1, 2])

    def step(x, now, read, noise, more):
        g, size = ((y + 0 * t).subs(t, now) for y in (gain, loud))
        w, v, average = x
        return (
            a[0][0] * w + a[0][1] * v + g * read + size * noise,
            a[1][0] * w + a[1][1] * v + other * (more + noise + read),
            average + (w - average) / now,
        )

    def start(first, noise):
        return [0, first + noise, first][begin], 0, 0

    def algorithm(data):
        read = data[t] if one_by_one else data.mean()
        return sb.iterate(lambda *x: step(x, t, read, N[t], M[t]), start(data[1], R), index=t)[output]

    problem = sb.Centralized(X, algorithm)
    gen, transcript = problem.gen(), problem.leakage(observer="transcript")
    data, seen = by_loop(
        lambda x, now, data, *noise: step(x, now, data[now - 1] if one_by_one else sum(data) / 4, *noise),
        lambda data, noise: start(data[0], noise),
        4,
    )
    for steps in (1, 2, 4):
        at = {**SIZES, t: steps}
        assert float(gen.subs(at)) == pytest.approx(seen[steps - 1][output] @ sum(data) / 2)
        expected = leakage(data, [x for states in seen[:steps] for x in states])
        assert float(transcript.subs(at)) == pytest.approx(expected)


def test_a_sum_too_long_to_write_out(accelerated):
    leak, at = accelerated[0].leakage(), {m: 4, s: 1, d: 1, eta: 0.25, beta: 0.5}
    assert float(leak.subs({**at, t: 1000, T: 1000})) == pytest.approx(float(leak.subs({**at, t: oo})))


def test_local_momentum_in_rounds():
    B = sb.Gaussian("B", over={t: T, k: K, i: m})

    def local(batch, previous):
        return sb.iterate(lambda w, v: nesterov(w, v, batch.mean(), 0), (previous, 0), index=E)[0]

    gen = sb.Federated(B, local=local, fusion=lambda models, previous: models.mean(), start=0).gen()
    _, seen = by_loop(lambda x, *_: nesterov(*x, 1, 0, 0.25, 0.5), lambda *_: (0, 0), 3)
    assert float(gen.subs({K: 2, m: 3, E: 3, eta: 0.25, beta: 0.5})) == pytest.approx(seen[2][0][0] / 3)


def descent(noise, after=lambda w: w, rate=eta):
    return sb.Centralized(
        X, lambda data: after(sb.iterate(lambda w: w - rate * (w - data.mean()) + noise, index=t))
    )


def test_the_trajectory_of_noisy_descent():
    leak = descent(tau * N[t]).leakage(observer="transcript")
    assert leak.value == d / 2 * log(1 + t * eta**2 * s**2 / (m**2 * tau**2))
    assert descent(0).leakage(observer="transcript").value == oo
    problem = descent(N[t], rate=IndexedBase("h", positive=True)[t])
    listed = sb.mutual_information(X[i], [problem.output.subs(t, j) for j in (1, 2)], X[:].without(i))
    at = {**SIZES, "h": [0.5, 1], t: 2}
    assert float(listed.subs(at)) == pytest.approx(float(problem.leakage(observer="transcript").subs(at)))


@pytest.mark.parametrize(
    ("problem", "why"),
    [
        (descent(R), "fresh"),
        (descent(N[t] + N[t + 1]), "fresh"),
        (descent(N[t], lambda w: w + R), "function of the last"),
        (descent(N[t], lambda w: sb.iterate(lambda x: x / 2 + M[E], w, index=E)), "nests or repeats"),
    ],
)
def test_trajectories_that_are_refused(problem, why):
    with pytest.raises(sb.SymboundsError, match=why):
        problem.leakage(observer="transcript")


@pytest.mark.parametrize(
    ("rule", "why"),
    [
        (lambda w, v: (w - v / t, v + w), "same at every step"),
        (lambda w, v: w + v, "must return 2"),
        (lambda w, v: (w * v, v), "not affine"),
    ],
)
def test_systems_that_are_refused(rule, why):
    with pytest.raises(sb.SymboundsError, match=why):
        sb.iterate(rule, (1, 0), index=t)
