import math
import random
import statistics

import numpy as np
import pytest
import sympy as sp
from scipy.optimize import minimize_scalar
from sympy import Rational, log

import symbounds as sb
from symbounds.errors import DomainError, LimitError, ModelError

t, k, i = sp.symbols("t k i", integer=True, positive=True)
p, q, a, lam = sp.symbols("p q a lam", real=True)
FAIR = {0: 0.5, 1: 0.5}


def bits(n, law=FAIR):
    return sb.Discrete("S", over={i: n}, law=law)


def h(x):
    return -sum(y * math.log(y) for y in (x, 1 - x) if y)


def zero_one(s, w):
    return s != w


def test_the_opposite_of_a_fair_bit():
    problem = sb.Centralized(bits(1), lambda data: 1 - data[1], loss=zero_one)
    assert problem.gen().value == -Rational(1, 2)
    assert problem.information().value == problem.leakage().value == log(2)
    assert [bound.value for bound in problem.bounds()] == [-Rational(1, 2), Rational(1, 2)]
    lower, upper = problem.bounds(psi_plus="lam**2/8", psi_minus="lam**2/8")
    assert float(upper) == -float(lower) == pytest.approx(math.sqrt(math.log(2) / 2))


def test_an_envelope_is_proved_before_it_is_used():
    problem = sb.Centralized(bits(1), lambda data: data[1], loss=zero_one)
    with pytest.raises(sb.SymboundsError):
        problem.bounds(psi_plus="lam**2/9")


def test_exact_bounds_match_direct_minimisation():
    problem = sb.Centralized(bits(3, {0: 0.7, 1: 0.3}), lambda data: data.mean())
    cgf, u = sp.lambdify(lam, problem.loss_cgf(lam).value), float(problem.information())
    for sign, bound in zip((1, -1), problem.bounds(), strict=True):
        best = minimize_scalar(lambda x, s=sign: (u + cgf(s * x)) / x, bounds=(1e-3, 100), method="bounded")
        assert float(bound) == pytest.approx(-sign * best.fun, rel=1e-8)


def test_the_cgf_is_that_of_independent_copies():
    problem = sb.Centralized(bits(1, {0: 1 - p, 1: p}), lambda data: data[1], loss=zero_one)
    differ = 2 * 0.2 * 0.8
    expected = math.log(1 - differ + differ * math.exp(3)) - 3 * differ
    assert float(problem.loss_cgf(lam).subs({p: 0.2, lam: 3})) == pytest.approx(expected)


def test_a_symbolic_mean_has_twice_the_variance_over_n():
    gen = sb.Centralized(bits(4, {0: 1 - p, 1: p}), lambda data: data.mean()).gen()
    assert sp.expand(gen.value - p * (1 - p) / 2) == 0
    with pytest.raises(DomainError):
        gen.subs({p: 2})


@pytest.mark.parametrize(("chance", "flip"), [(0, 0.2), (1, 0), (0.3, 0), (0.3, 1), (0.3, 0.2), (0.5, 0.5)])
def test_symbolic_results_are_right_at_the_edges(chance, flip):
    problem = sb.Centralized(
        bits(1, {0: 1 - p, 1: p}), lambda data: {data[1]: 1 - q, 1 - data[1]: q}, loss=zero_one
    )
    at = {p: chance, q: flip}
    expected = h(chance * (1 - flip) + (1 - chance) * flip) - h(flip)
    assert float(problem.information().subs(at)) == pytest.approx(expected, abs=1e-14)
    assert float(problem.leakage().subs({p: chance}).subs({q: flip})) == pytest.approx(expected, abs=1e-14)
    for tails in ("exact", "subgamma"):
        lower, upper = (float(bound.subs(at)) for bound in problem.bounds(tails=tails))
        assert lower - 1e-12 <= float(problem.gen().subs(at)) <= upper + 1e-12


@pytest.mark.parametrize(
    ("rule", "same"),
    [
        (lambda data: data[1] & data[2] | data[3], lambda x, y, z: x & y | z),
        (lambda data: sum(data) % 2, lambda x, y, z: x ^ y ^ z),
        (lambda data: max(data), max),
        (lambda data: data.mean() > 0.5, lambda *row: int(sum(row) >= 2)),
        (lambda data: statistics.median(data), lambda *row: int(sum(row) >= 2)),
        (lambda data: max(set(data), key=data.count), lambda *row: int(sum(row) >= 2)),
        (lambda data: sum(x == 1 for x in data) / len(data), lambda *row: Rational(sum(row), 3)),
        (lambda data: np.mean(data), lambda *row: Rational(sum(row), 3)),
        (lambda data: 0.1 * data.sum() == 0.3, min),
        (lambda data: [5, 7][data[2]], lambda x, y, z: 5 + 2 * y),
        (lambda data: data.mean(weights=[1, 2, 4]), lambda x, y, z: Rational(x + 2 * y + 4 * z, 7)),
        (lambda data: data.mean(weights=i), lambda x, y, z: Rational(x + 2 * y + 3 * z, 6)),
        (lambda data: data.sum() ** 0.5, lambda *row: sp.sqrt(sum(row))),
    ],
)
def test_values_behave_as_python_numbers(rule, same):
    rows = [(x, y, z) for x in (0, 1) for y in (0, 1) for z in (0, 1)]
    covariance = sum((Rational(sum(row), 3) - Rational(1, 2)) * same(*row) for row in rows) / 8
    assert sp.expand(sb.Centralized(bits(3), rule).gen().value - 2 * covariance) == 0


def test_labelled_samples_and_named_values():
    pairs = {(x, y): 0.4 if (x == "a") == y else 0.1 for x in "ab" for y in (0, 1)}
    problem = sb.Centralized(
        bits(1, pairs), lambda data: data[1], loss=lambda s, w: s[0] == w[0] and s[1] != w[1]
    )
    assert problem.gen().value == 4 * Rational(4, 10) * Rational(1, 10)


def test_rounded_floats_give_decimals():
    def gibbs(data):
        scores = {w: math.exp(-sum(w != s for s in data)) for w in (0, 1)}
        return {w: score / sum(scores.values()) for w, score in scores.items()}

    gen = sb.Centralized(bits(1), gibbs, loss=zero_one).gen()
    assert gen.value.is_Float
    assert float(gen) == pytest.approx(0.5 - 1 / (1 + math.e))


def test_symbolic_outputs_are_not_assumed_distinct():
    problem = sb.Centralized(bits(2), lambda data: a * data.mean())
    assert problem.gen().subs({a: 0}).value == 0
    assert problem.information().subs({a: 3}).value == log(2) / 2
    with pytest.raises(DomainError):
        problem.information().subs({a: 0})
    with pytest.raises(ModelError, match="cannot branch on a symbol"):
        sb.Centralized(bits(2), lambda data: a * data.mean(), loss=lambda s, w: 1 if s == w else 0).gen()


def test_users_with_their_own_laws_and_sizes():
    chance = sp.IndexedBase("p", real=True)
    data = sb.Discrete("S", over={k: 2, i: [1, 3]}, law={0: 1 - chance[k], 1: chance[k]})
    problem = sb.Distributed(data, lambda data: data.mean(), lambda models: models.mean(weights=[1, 3]))
    variances = Rational(1, 4), Rational(3, 16)
    assert problem.gen().subs({chance: [0.5, 0.25]}).value == 2 * (variances[0] + 3 * variances[1]) / 16
    assert problem.leakage(user=1).subs({chance: [0.5, 1]}).value == log(2)
    with pytest.raises(DomainError):
        problem.information().subs({k: 1, i: 2})


def test_a_running_mean_that_mentions_the_round():
    data = sb.Discrete("S", over={t: 3, k: 3, i: 1}, law=FAIR)
    problem = sb.Federated(
        data,
        active=2,
        local=lambda batch, previous: batch.mean() / t + (t - 1) / t * previous,
        fusion=lambda models, previous: models.mean(),
    )
    assert problem.gen().value == problem.gen(round=t).subs({t: 3}).value == Rational(1, 12)
    assert problem.gen(round=1).value == Rational(1, 4)
    assert problem.leakage(observer="server").value == 2 * log(2) / 3
    seen = [float(problem.leakage(observer=who)) for who in ("output", "transcript", "server")]
    assert seen[0] < seen[1] < seen[2]


def test_the_schedule_matters_to_information():
    data = sb.Discrete("S", over={t: 1, k: 2, i: 1}, law=FAIR)
    problem = sb.Federated(
        data, active=1, local=lambda batch, _: batch[1], fusion=lambda models, _: models[1], loss=zero_one
    )
    assert problem.gen().value == Rational(1, 2)
    assert problem.information().value == log(2)
    assert math.sqrt(float(problem.information(schedule="hidden")) / 2) == pytest.approx(0.2557, abs=1e-4)


def test_a_server_that_holds_the_data_sees_it():
    assert sb.Centralized(bits(2), lambda data: 0).leakage(observer="server").value == log(2)


@pytest.mark.parametrize(
    ("over", "size"),
    [
        ({i: 40}, "1,099,511,627,776"),
        ({i: 10**12}, r"2\^1000000000000"),
        ({t: 10**9, k: 2, i: 1}, "4,000,000,000"),
    ],
)
def test_a_large_model_is_refused_before_any_rule_runs(over, size):
    def never(data, *arguments):
        pytest.fail(f"A rule was called on {list(data)}.")

    data = sb.Discrete("S", over=over, law=FAIR)
    problem = sb.Centralized(data, never) if len(over) == 1 else sb.Federated(data, local=never, fusion=never)
    with pytest.raises(LimitError, match=size):
        problem.gen()


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        (lambda data: data[0], "out of range"),
        (lambda data: None, "gave None"),
        (lambda data: 1 / data[1], r"failed on \(0, 0\)"),
        (lambda data: {0: 0.5, 1: 0.6}, "add up to 11/10"),
        (lambda data: {0: -0.5, 1: 1.5}, "negative"),
        (lambda data: random.random(), "two answers"),
        (lambda data: data[1] + sb.Gaussian("Z"), "random variable"),
        (lambda data: data[1] + i, "index i"),
        (lambda data: "word", "Give a `loss`"),
        (lambda data: data.mean(weights=[1, -1]), "add up to 0"),
    ],
)
def test_a_faulty_rule_is_named(rule, cause):
    with pytest.raises(ModelError, match=cause):
        sb.Centralized(bits(2), rule).gen()


def test_a_long_run_is_refused_as_soon_as_its_pace_shows():
    rounds = set()

    def local(batch, previous):
        rounds.add(previous)
        return previous + batch[1]

    data = sb.Discrete("S", over={t: 5000, k: 1, i: 1}, law=FAIR)
    with pytest.raises(LimitError, match="5000 rounds"):
        sb.Federated(data, local=local, fusion=lambda models, _: models[1]).gen()
    assert len(rounds) < 50


@pytest.mark.parametrize("chance", [0, 0.3, 1])
def test_a_symbolic_federated_problem_specialises_to_the_numeric_one(chance):
    def results(x):
        data = sb.Discrete("S", over={t: 2, k: 2, i: 1}, law=[{0: 1 - x, 1: x}, FAIR])
        problem = sb.Federated(
            data, active=1, local=lambda batch, w: batch[1] | w, fusion=lambda models, _: models[1]
        )
        return (
            problem.gen(),
            problem.information(1),
            problem.leakage(1),
            problem.leakage(2),
            *problem.bounds(),
        )

    specialised = [float(result.subs({p: chance})) for result in results(p)]
    assert specialised == pytest.approx([float(result) for result in results(chance)], abs=1e-13)
