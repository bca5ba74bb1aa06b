"""Random affine problems in each paradigm, derived with symbolic sizes and held against dense matrices."""

import math
import random

import numpy as np
import pytest
from sympy import IndexedBase, Rational, Symbol, log, oo, symbols

import symbounds as sb
from tests import dense

K, T, Ka, d, k, i, t, m = symbols("K T K_a d k i t m", integer=True, positive=True)
n = IndexedBase("n", integer=True, positive=True)
sigma = IndexedBase("sigma", positive=True)
nu = IndexedBase("nu", real=True)
eta, tau, s = symbols("eta tau s", positive=True)
POINTS = 8


def close(result, point, expected):
    assert float(result.subs(point)) == pytest.approx(expected, rel=1e-6, abs=1e-9)


def risks(samples, output, dimension):
    """gen and its bounds, from samples given as dense vectors."""
    gen = lower = upper = 0
    for sample in samples:
        x, w = sample[:-1], output[:-1]
        u = dimension * dense.information([x], [w])
        law = (dimension, x @ x + w @ w, dimension * (sample[-1] - output[-1]) ** 2)
        gen += 2 * dimension * x @ w
        lower -= dense.inverse_dual(*law, u, 1)
        upper += dense.inverse_dual(*law, u, -1)
    return np.array([gen, lower, upper]) / len(samples)


def leak(own, seen, place):
    others = dense.random_part(own[:place] + own[place + 1 :])
    return dense.information([own[place][:-1]], dense.random_part(seen), others)


def check_risks(results, point, expected):
    for result, value in zip(results, expected, strict=True):
        close(result, point, value)
    assert expected[1] - 1e-9 <= expected[0] <= expected[2] + 1e-9


def average(values, weights):
    return sum(w * v for w, v in zip(weights, values, strict=True)) / sum(weights)


# These seeds hold every pair of choices that the first 14 do.
@pytest.mark.parametrize("seed", [*range(10), 13])
def test_distributed_problems(seed):
    rng = random.Random(seed)
    inner = rng.choice([lambda i: 1, lambda i: i, lambda i: 2**i])
    outer = rng.choice([lambda k, size: size, lambda k, size: 1, lambda k, size: k])
    shrink = rng.choice(
        [lambda size, eta: 1, lambda size, eta: size / (size + eta), lambda size, eta: 1 - eta]
    )
    client, server, apart = (rng.choice([0, 1]) for _ in range(3))
    data = sb.Gaussian("S", {k: K, i: n[k]}, mean=nu[k] * apart, variance=sigma[k] ** 2, dim=d)
    own_noise, noise = sb.Gaussian("Z", {k: K}, dim=d), sb.Gaussian("N", dim=d)
    problem = sb.Distributed(
        data,
        local=lambda x: shrink(n[k], eta) * x.mean(weights=inner(i)) + client * tau * own_noise[k],
        fusion=lambda models: models.mean(weights=outer(k, n[k])) + server * noise,
    )
    results = (problem.gen(), *problem.bounds())
    information, leakage, to_server = (
        problem.information(),
        problem.leakage(),
        problem.leakage(observer="server"),
    )
    for _ in range(POINTS):
        users, dimension, step = rng.randint(1, 3), rng.randint(1, 3), rng.choice([0.25, 1, 1.5])
        sizes, spreads, means = ([rng.randint(1, 3) for _ in range(users)] for _ in range(3))
        user = rng.randint(1, users)
        point = {
            K: users,
            d: dimension,
            n: sizes,
            sigma: spreads,
            nu: means,
            eta: step,
            tau: 0.5,
            k: user,
            i: 1,
        }
        space = dense.Space(20)
        samples = [
            [space.draw((u, j), spreads[u] ** 2, apart * means[u]) for j in range(sizes[u])]
            for u in range(users)
        ]
        models = [
            shrink(sizes[u], step) * average(own, [inner(j + 1) for j in range(sizes[u])])
            + space.draw(u, client / 4)
            for u, own in enumerate(samples)
        ]
        output = average(models, [outer(u + 1, sizes[u]) for u in range(users)]) + space.draw("N", server)
        own = samples[user - 1]
        check_risks(results, point, risks(sum(samples, []), output, dimension))
        close(information, point, dimension * dense.information([own[0][:-1]], [output[:-1]]))
        for result, seen in ((leakage, [output]), (to_server, models)):
            close(result, point, dimension * max(leak(own, seen, place) for place in range(len(own))))


@pytest.mark.parametrize("seed", range(5))
def test_noisy_gradient_descent(seed):
    rng = random.Random(seed)
    step = [
        lambda t, eta: eta,
        lambda t, eta: 1 / t,
        lambda t, eta: eta / t,
        lambda t, eta: 2 / (t + 2),
        lambda t, eta: eta / 2**t,
    ][seed]
    data, noise = sb.Gaussian("S", {i: m}, mean=1, variance=s, dim=d), sb.Gaussian("Z", {t: T}, dim=d)
    problem = sb.Centralized(
        data, lambda x: sb.iterate(lambda w: w - step(t, eta) * (w - x.mean()) + tau * noise[t], 3, index=t)
    )
    results, information, leakage = (
        (problem.gen(), *problem.bounds()),
        problem.information(),
        problem.leakage(),
    )
    for _ in range(POINTS):
        size, rounds, rate = rng.randint(1, 3), rng.randint(1, 4), rng.choice([0.5, 1, 1.5, 2])
        point = {m: size, t: rounds, d: 2, s: 3, eta: rate, tau: 0.5, i: 1}
        space = dense.Space(20)
        samples, output = [space.draw(j, 3, 1) for j in range(size)], space.constant(3)
        for r in range(1, rounds + 1):
            output = output - step(r, rate) * (output - sum(samples) / size) + space.draw(("Z", r), 0.25)
        check_risks(results, point, risks(samples, output, 2))
        close(information, point, 2 * dense.information([samples[0][:-1]], [output[:-1]]))
        close(leakage, point, 2 * leak(samples, [output], 0))


@pytest.mark.parametrize("seed", range(6))
def test_federated_problems(seed):
    rng = random.Random(seed)
    unequal, everyone, fedavg = seed % 3 == 1, seed == 5, seed % 2 == 0
    client, server = int(seed in (2, 4)), int(seed in (3, 4))
    size, variance = (n[k], sigma[k] ** 2) if unequal or everyone else (m, s)
    data = sb.Gaussian("S", {t: T, k: K, i: size}, mean=2, variance=variance, dim=d)
    own_noise, noise = sb.Gaussian("Z", {t: T, k: K}, dim=d), sb.Gaussian("N", {t: T}, dim=d)
    steps = Symbol("E", integer=True, positive=True)

    def local(batch, previous):
        descent = sb.iterate(lambda w: w - eta * (w - batch.mean()), previous, index=steps)
        return (descent if fedavg else batch.mean() / t + (t - 1) / t * previous) + client * own_noise[t, k]

    problem = sb.Federated(
        data,
        active=K if everyone else Ka,
        start=1,
        local=local,
        fusion=lambda models, previous: (
            previous + (tau if fedavg else 1) * (models.mean(weights=size) - previous) + server * noise[t]
        ),
    )
    results, information = (problem.gen(), *problem.bounds()), problem.information()
    leakages = {
        who: problem.leakage(schedule="revealed", observer=who) for who in ("output", "transcript", "server")
    }
    for _ in range(POINTS):
        users, rounds, rate = rng.randint(1, 3), rng.randint(1, 2), rng.choice([0.5, 1])
        active = users if everyone else rng.randint(1, users)
        sizes, spreads = ([rng.randint(1, 2) for _ in range(users)] for _ in range(2))
        if size == m:
            sizes, spreads = sizes[:1] * users, spreads[:1] * users
        point = {K: users, Ka: active, T: rounds, t: rounds, k: 1, i: 1, d: 2, eta: rate, tau: 0.75, steps: 2}
        point |= {n: sizes, sigma: spreads, m: sizes[0], s: spreads[0] ** 2}
        space = dense.Space(40)
        batches = {
            (r, u): [space.draw((r, u, j), spreads[u - 1] ** 2, 2) for j in range(sizes[u - 1])]
            for r in range(1, rounds + 1)
            for u in range(1, users + 1)
        }
        own = [x for r in range(1, rounds + 1) for x in batches[r, 1]]
        tables, informations, leaks = [], [], {who: [] for who in leakages}
        for schedule in dense.schedules(users, active, rounds):
            outputs, sent = [space.constant(1)], []
            for r, chosen in enumerate(schedule, 1):
                kept = (1 - rate) ** 2 if fedavg else (r - 1) / r
                models = [
                    kept * outputs[-1]
                    + (1 - kept) * sum(batches[r, u]) / sizes[u - 1]
                    + space.draw((r, u), client)
                    for u in chosen
                ]
                move = average(models, [sizes[u - 1] for u in chosen]) - outputs[-1]
                outputs.append(outputs[-1] + (0.75 if fedavg else 1) * move + space.draw(r, server))
                sent += models
            tables.append(risks([x for u in schedule[-1] for x in batches[rounds, u]], outputs[-1], 2))
            if 1 in schedule[-1]:
                informations.append(2 * dense.information([batches[rounds, 1][0][:-1]], [outputs[-1][:-1]]))
            for who, seen in (("output", outputs[-1:]), ("transcript", outputs), ("server", sent)):
                leaks[who].append([2 * leak(own, seen, place) for place in range(len(own))])
        check_risks(results, point, np.mean(tables, axis=0))
        close(information, point, np.mean(informations))
        for who, result in leakages.items():
            close(result, point, np.mean(leaks[who], axis=0).max())


def test_noise_that_a_user_keeps_across_rounds_ties_it_to_the_schedule():
    data, bias = sb.Gaussian("S", {t: 2, k: 2, i: 1}), sb.Gaussian("B", {k: 2})
    problem = sb.Federated(
        data,
        active=1,
        local=lambda batch, previous: previous + batch[1] + bias[k],
        fusion=lambda ms, _: ms.mean(),
    )
    same, different = math.log(6 / 5) / 2, math.log(4 / 3) / 2
    assert float(problem.information(1, 1, round=2)) == pytest.approx((same + different) / 2)


def test_noise_shared_by_the_users_cancels_at_the_server():
    data, mask = sb.Gaussian("S", {k: 2, i: 1}), sb.Gaussian("M", variance=3)
    problem = sb.Distributed(data, lambda x: x[1] + (-1) ** k * mask, lambda models: models.sum())
    expected = dense.information([[1, 0, 0]], [[1, 0, -(3**0.5)], [0, 1, 3**0.5]])
    assert float(problem.leakage(1, observer="server")) == pytest.approx(expected)


def test_symbols_without_flags_get_conditions():
    size, index = symbols("N j")
    gen = sb.Centralized(sb.Gaussian("S", {index: size}, variance=0.5), lambda x: 0.9 * x.mean()).gen()
    assert gen.value == Rational(9, 10) / size
    with pytest.raises(sb.SymboundsError, match="outside the model"):
        gen.subs({size: -1})


def test_a_float_is_the_fraction_that_it_stands_for():
    problem = sb.Centralized(sb.Gaussian("S", {i: 3}, variance=0.1**2), lambda x: (1 - 0.9) * x.mean())
    assert problem.gen().value == Rational(2, 3000)


def test_listed_samples_that_count_alike_give_one_value():
    problem = sb.Centralized(sb.Gaussian("S", {i: 4}, dim=2), lambda x: sum(x) / len(x))
    assert problem.information().value == log(Rational(4, 3))
    assert sb.mutual_information(problem.spec.family, problem.output).value == oo


def test_the_worst_sample_is_found_by_proof():
    noise = sb.Gaussian("Z")
    problem = sb.Centralized(sb.Gaussian("S", {i: m}), lambda x: x.sum(weights=i) + noise)
    assert problem.leakage().value == log(1 + m**2) / 2


def test_another_quadratic_loss():
    data = sb.Gaussian("S", {i: m}, variance=s, dim=d)
    halved = sb.Centralized(data, lambda x: x.mean(), loss=lambda x, w: sb.sqnorm(x - w) / 2 + sb.sqnorm(w))
    assert halved.gen().value == d * s / m


def test_the_limit_of_noisy_gradient_descent():
    data, noise = sb.Gaussian("S", {i: m}, variance=s, dim=d), sb.Gaussian("Z", {t: T}, dim=d)
    problem = sb.Centralized(
        data, lambda x: sb.iterate(lambda w: w - eta * (w - x.mean()) + tau * noise[t], index=t)
    )
    point = {m: 3, d: 2, s: 2, tau: 0.5, eta: Rational(3, 2)}
    settled = problem.information().subs({t: oo})
    close(settled, point, float(problem.information().subs(point | {t: 200})))
    with pytest.raises(sb.SymboundsError, match="outside the model"):
        settled.subs({eta: 3})
    assert problem.gen().subs({t: oo}).value == 2 * d * s / m


@pytest.mark.parametrize("step", [0.5, 0.3, 1.5, 1 / t, 2 / (t + 2)])
def test_limits_with_numeric_and_decaying_steps(step):
    data, noise = sb.Gaussian("S", {i: 3}), sb.Gaussian("Z", {t: T})
    problem = sb.Centralized(
        data, lambda x: sb.iterate(lambda w: w - step * (w - x.mean() + noise[t]), index=t)
    )
    late = float(sb.lambdify([t], problem.information(sample=1))(10**9))
    close(problem.information(sample=1), {t: oo}, late)


def test_bounds_with_a_negative_weight_and_with_a_loss_of_both_signs():
    data = sb.Gaussian("S", {k: K, i: 2}, variance=1 / k)
    tilted = sb.Distributed(data, lambda x: x.mean(), lambda ms: ms.mean(weights=1 / k) - ms[1] / 10)
    data = sb.Gaussian("S", {i: 4}, mean=2, dim=3)
    mixed = sb.Centralized(data, lambda x: x.mean(), loss=lambda x, w: sb.sqnorm(w) / 2 - x * w)
    for problem in (tilted, mixed):
        lower, upper, gen = (float(x.subs({K: 3})) for x in (*problem.bounds(), problem.gen()))
        assert -10 < lower < 0 < gen < upper < 10


def test_envelopes_widen_the_bounds_and_a_wrong_one_is_refused():
    problem = sb.Centralized(sb.Gaussian("S", {i: m}), lambda x: x.mean())
    exact, simple = (
        [float(x.subs({m: 4})) for x in problem.bounds(tails=tails)] for tails in ("exact", "subgamma")
    )
    assert simple[0] < exact[0] < 1 / 2 < exact[1] < simple[1]
    assert simple[1] == pytest.approx(2 * 1.25 * math.sqrt(math.log(4 / 3) / 2))
    _, own = problem.bounds(psi_minus="4*lam**2")
    assert float(own.subs({m: 4})) == pytest.approx(4 * math.sqrt(math.log(4 / 3) / 2))
    with pytest.raises(sb.SymboundsError):
        problem.bounds(psi_plus="lam**2/8")


DATA = sb.Gaussian("S", {k: 3, i: m})


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: sb.Centralized(DATA, lambda x: x.mean()), "takes a family over"),
        (lambda: sb.Distributed(DATA, lambda: 0, lambda x: x.mean()), "`local` must be a function"),
        (lambda: sb.Distributed(DATA, lambda x: x.mean() ** 2, lambda x: x.mean()).gen(), "not affine"),
        (lambda: sb.Distributed(DATA, lambda x: x.mean(), max).gen(), "may only add and scale"),
        (lambda: sb.Distributed(DATA, lambda x: sum(x), lambda x: x.mean()).gen(), "cannot count or loop"),
        (lambda: sb.Distributed(DATA, lambda x: x[1] if m == 1 else 0, lambda x: x[1]).gen(), "Piecewise"),
        (lambda: sb.Distributed(DATA, lambda x: x, lambda x: x.mean()).gen(), "one expression"),
        (lambda: sb.Distributed(DATA, lambda x: x[0], lambda x: x.mean()).gen(), "out of range"),
        (lambda: sb.Distributed(DATA, lambda x: x[i], lambda x: x.mean()).gen(), "depends on the index i"),
        (lambda: sb.Distributed(DATA, lambda x: x[1], lambda x: x[4]).gen(), "out of range"),
        (lambda: sb.Distributed(DATA, lambda x: x[1], lambda x: x[1]).leakage(user=4), "out of range"),
        (lambda: sb.Distributed(DATA, lambda x: x[1], lambda x: x[1]).leakage(observer="me"), "one of"),
        (lambda: sb.Distributed(DATA, lambda x: x[1], lambda x: x.mean([1, -1, 0])).gen(), "add up to 0"),
    ],
)
def test_a_bad_problem_names_its_cause(build, message):
    with pytest.raises(sb.SymboundsError, match=message):
        build()
