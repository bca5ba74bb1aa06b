"""Each kind of information, and its bounds, against a plain enumeration. SYMBOUNDS_CASES sets how many."""

import math
import os
from collections import defaultdict
from fractions import Fraction
from itertools import product
from random import Random

import numpy as np
import pytest
import sympy as sp
from scipy.optimize import minimize_scalar
from scipy.special import logsumexp

import symbounds as sb
from tests.learning.finite.test_random import RandomProblem, schedule_of

CASES = int(os.environ.get("SYMBOUNDS_CASES", 9))
KINDS = ("sample", "dataset", "cmi", "individual_cmi", "icimi")
t, k, i, n = sp.symbols("t k i n", integer=True, positive=True)
p = sp.Symbol("p", real=True)
HALF = sp.Rational(1, 2)


def bits(size, chance=HALF, **options):
    data = sb.Discrete("S", over={i: size}, law={0: 1 - chance, 1: chance})
    return sb.Centralized(data, lambda data: data.mean(), **options)


def test_the_mean_of_two_fair_bits():
    found = [bits(2).information(kind=kind).value / sp.log(2) for kind in KINDS]
    assert found == [sp.Rational(x, 8) for x in (4, 12, 7, 3, 2)]


class Model(RandomProblem):
    """Its loss is in [0, 1] for an even seed, and else of either sign."""

    def loss(self, s, w):
        return super().loss(s, w) / 2 if self.seed % 2 == 0 else 5 * super().loss(s, w) - 3


def supersamples(model, histories):
    """Each (schedule, Z, U, W) with its chance: ghosts are drawn afresh, and the bits place them."""
    runs = defaultdict(float)
    for history, chance in histories:
        data, active, _, w = history[-1]
        runs[schedule_of(history), tuple((user, s) for user in active for s in data[user]), w] += chance
    for (schedule, row, w), chance in runs.items():
        laws = [model.laws[user] for user, _ in row]
        for ghosts in product(*laws):
            weight = chance * math.prod(float(law[g]) / 2 for law, g in zip(laws, ghosts, strict=True))
            for u in product((0, 1), repeat=len(row)):
                z = tuple((g, s) if bit else (s, g) for (_, s), g, bit in zip(row, ghosts, u, strict=True))
                yield (schedule, z, u, w), weight


def information(outcomes, x, y, z=lambda outcome: ()):
    """With exact sums, since a supersample has up to a million outcomes."""
    seen = [((x(outcome), y(outcome), z(outcome)), chance) for outcome, chance in outcomes]
    total = math.fsum(chance for _, chance in seen)

    def entropy(*parts):
        law = defaultdict(list)
        for values, chance in seen:
            law[tuple(values[part] for part in parts)].append(chance / total)
        return -math.fsum(q * math.log(q) for q in map(math.fsum, law.values()))

    return entropy(0, 2) + entropy(1, 2) - entropy(0, 1, 2) - entropy(2)


def chernoff(laws, level):
    """inf (level + the mean of the laws' centred CGFs) / lam."""

    def ratio(x):
        lam = math.exp(x)
        cgfs = (logsumexp([lam * v for v, _ in law], b=[q for _, q in law]) for law in laws)
        return (level + sum(cgfs) / len(laws)) / lam - sum(v * q for law in laws for v, q in law) / len(laws)

    return 0 if level < 1e-13 else minimize_scalar(ratio, bounds=(-12, 25), method="bounded").fun


def whole_sample_upper(model, histories):
    total = 0
    for schedule in {schedule_of(history) for history, _ in histories}:
        own = [(history, q) for history, q in histories if schedule_of(history) == schedule]
        chance, output = sum(q for _, q in own), defaultdict(float)
        for history, q in own:
            output[history[-1][3]] += q / chance
        laws = [
            [
                (-float(model.loss(s, w)), float(a) * b)
                for s, a in model.laws[user].items()
                for w, b in output.items()
            ]
            for user in schedule[-1]
            for _ in range(model.sizes[user])
        ]
        total += chance * chernoff(laws, information(own, lambda h: h[-1][0], lambda h: h[-1][3]) / len(laws))
    return total


@pytest.mark.parametrize("seed", range(CASES))
def test_agrees_with_enumeration(seed):
    model, random = Model(seed), Random(-seed)
    problem, exact = model.build(), model.histories()

    def mean(loss):
        total = 0
        for history, chance in exact:
            data, active, _, w = history[-1]
            losses = [loss(user, s, w) for user in active for s in data[user]]
            total += chance * sum(losses) / len(losses)
        return total

    table = {pair: model.loss(*pair) for pair in product(range(3), repeat=2)}
    fresh = {
        (j, w): sum(q * table[s, w] for s, q in law.items())
        for j, law in enumerate(model.laws)
        for w in range(3)
    }
    risk, seen = mean(lambda user, s, w: fresh[user, w]), mean(lambda user, s, w: table[s, w])
    best = min(mean(lambda user, s, w, fixed=fixed: fresh[user, fixed]) for fixed in range(3))
    found = (problem.risk(), problem.empirical_risk(), problem.excess_risk(hypotheses=range(3)))
    assert [x.value for x in found] == [sp.Rational(x) for x in (risk, seen, risk - best)]

    histories = [(history, float(chance)) for history, chance in exact]
    user = random.randrange(len(model.sizes))
    sample = random.randrange(model.sizes[user])
    who = {"sample": sample + 1} | ({} if model.paradigm == "centralized" else {"user": user + 1})
    everything = list(supersamples(model, histories))
    present = [(x, chance) for x, chance in everything if user in x[0][-1]]
    active = [(history, chance) for history, chance in histories if user in history[-1][1]]

    def own(x, part):
        return x[part][sum(model.sizes[j] for j in x[0][-1] if j < user) + sample]

    expected = {
        "sample": information(active, lambda h: h[-1][0][user][sample], lambda h: h[-1][3], schedule_of),
        "dataset": information(histories, lambda h: h[-1][0], lambda h: h[-1][3], schedule_of),
        "cmi": information(everything, lambda x: x[2], lambda x: x[3], lambda x: x[:2]),
        "individual_cmi": information(present, lambda x: own(x, 2), lambda x: x[3], lambda x: x[:2]),
        "icimi": information(present, lambda x: own(x, 2), lambda x: x[3], lambda x: (x[0], own(x, 1))),
    }
    upper = {}
    for kind, value in expected.items():
        place = {} if kind in ("dataset", "cmi") else who
        assert float(problem.information(kind=kind, **place)) == pytest.approx(value, abs=1e-11)
        lower, upper[kind] = map(float, problem.bounds(kind=kind))
        assert lower - 1e-12 <= risk - seen <= upper[kind] + 1e-12
        if seed % 5 == 0:
            simple_lower, simple_upper = map(float, problem.bounds(kind=kind, tails="subgamma"))
            assert simple_lower - 1e-12 <= lower and upper[kind] <= simple_upper + 1e-12
    assert upper["dataset"] == pytest.approx(whole_sample_upper(model, histories), abs=1e-6)
    for tighter, looser in (("sample", "dataset"), ("icimi", "individual_cmi"), ("individual_cmi", "cmi")):
        assert upper[tighter] <= upper[looser] + 1e-12
    if seed % 2 == 0 and model.active == len(model.sizes):
        count = sum(model.sizes)
        assert upper["dataset"] <= math.sqrt(abs(expected["dataset"]) / (2 * count)) + 1e-7
        assert upper["cmi"] <= math.sqrt(2 * abs(expected["cmi"]) / count) + 1e-7


@pytest.mark.parametrize("kind", KINDS[1:])
def test_a_symbolic_probability_gives_what_its_values_do(kind):
    problem = bits(2, p)
    general = (problem.information(kind=kind), *problem.bounds(kind=kind))
    for chance in (0, sp.Rational(1, 5), 1):
        one = bits(2, chance)
        expected = [float(x) for x in (one.information(kind=kind), *one.bounds(kind=kind))]
        assert [float(x.subs({p: chance})) for x in general] == pytest.approx(expected, abs=1e-12)
    assert "I(" in sb.latex(general[0].label)


def test_an_envelope_of_the_difference_gives_the_textbook_bound():
    problem = bits(2, loss=lambda s, w: abs(s - w))
    upper = problem.bounds(kind="cmi", psi_minus="lam**2/2")[1]
    assert float(upper) == pytest.approx(math.sqrt(2 * 7 / 8 * math.log(2) / 2))
    with pytest.raises(sb.SymboundsError):
        problem.bounds(kind="cmi", psi_minus="lam**2/100")


def test_unlike_users_who_publish_their_samples_meet_the_bound():
    laws = [{0: HALF, 1: HALF}, {0: Fraction(1, 3), 1: Fraction(1, 3), 2: Fraction(1, 3)}]
    data = sb.Discrete("S", over={k: 2, i: 1}, law=laws)
    problem = sb.Distributed(data, lambda data: (data.user, data[1]), tuple, loss=lambda s, w: s != w[0][1])
    assert problem.information(kind="dataset").value == sp.log(2) + sp.log(3)
    assert float(problem.bounds(kind="dataset")[1]) == pytest.approx(7 / 12)


def test_the_average_envelope_of_unlike_users_on_arrays():
    data = sb.Discrete("S", over={k: 2, i: [1, 2]}, law=[{0: 1 - p, 1: p}, {0: HALF, 1: HALF}])
    upper = sb.Distributed(data, lambda data: data.mean(), lambda models: models.mean()).bounds(
        kind="dataset"
    )[1]
    chances = [0, 0.001, 0.3, 1]
    expected = [float(upper.subs({p: chance})) for chance in chances]
    assert sb.lambdify([p], upper)(np.array(chances)) == pytest.approx(expected, rel=1e-12)


def test_refusals():
    data = sb.Discrete("S", over={t: 1, k: 2, i: 1}, law={0: HALF, 1: HALF})
    federated = sb.Federated(data, local=lambda batch, w: batch[1], fusion=lambda m, w: m.sum(), active=1)
    for call, words in (
        (lambda: bits(2).bounds(kind="whole"), "kind must be one of"),
        (lambda: bits(2).information(sample=1, kind="cmi"), "all the samples"),
        (lambda: federated.information(kind="icimi", schedule="hidden"), "given the schedule"),
        (lambda: bits(10).information(kind="cmi"), "Too large"),
    ):
        with pytest.raises(sb.SymboundsError, match=words):
            call()
