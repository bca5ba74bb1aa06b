"""The whole-sample information against dense log-determinants, and its bound against a numerical search."""

import math

import numpy as np
import pytest
import sympy as sp
from scipy.optimize import minimize_scalar

import symbounds as sb
from tests import dense

t, k, i, n, d = sp.symbols("t k i n d", integer=True, positive=True)
tau = sp.Symbol("tau", nonnegative=True)
D = 2


def whole(samples, output):
    rows = np.array(dense.random_part([*samples, output]))
    gram = rows @ rows.T
    return (
        D / 2 * (np.linalg.slogdet(gram[:-1, :-1])[1] + math.log(gram[-1, -1]) - np.linalg.slogdet(gram)[1])
    )


def bound(samples, output, side):
    """From the average CGF of the squared errors on fresh samples, each a scaled non-central chi-square."""
    spread = np.array([x[:-1] @ x[:-1] + output[:-1] @ output[:-1] for x in samples])
    shift = np.array([D * (x[-1] - output[-1]) ** 2 for x in samples])
    level = whole(samples, output) / len(samples)

    def ratio(lam):
        z = 2 * side * lam * spread
        return (level + np.mean(-D / 2 * (z + np.log1p(-z)) + side * lam * shift * z / (1 - z))) / lam

    return -side * minimize_scalar(ratio, bounds=(0, 0.5 / spread.max() if side > 0 else 50)).fun


def results(problem):
    return [problem.information(kind="dataset"), *problem.bounds(kind="dataset")]


def expected(samples, output):
    return np.array([whole(samples, output), bound(samples, output, 1), bound(samples, output, -1)])


def test_centralized_and_its_limit_without_noise():
    noise = sb.Gaussian("Z", variance=tau**2, dim=d)
    problem = sb.Centralized(sb.Gaussian("S", over={i: n}, dim=d), lambda data: data.mean() + noise)
    found, space = results(problem), dense.Space()
    samples = [space.draw(j, 1) for j in range(3)]
    output = sum(samples) / 3 + space.draw("noise", 4)
    assert [float(x.subs({n: 3, d: D, tau: 2})) for x in found] == pytest.approx(expected(samples, output))
    # A squared error is never negative, so gen is at most the risk.
    assert [x.subs({n: 3, d: D, tau: 0}).value for x in found] == [sp.oo, -sp.oo, sp.Rational(4 * D, 3)]


@pytest.mark.parametrize("variances", [[1, 1], [1, 3]])
def test_unlike_users(variances):
    sizes, means, space = [1, 3], [0, 2], dense.Space()
    data = sb.Gaussian("S", over={k: 2, i: sizes}, mean=means, variance=variances, dim=D)
    noise = sb.Gaussian("Z", variance=tau**2, dim=D)
    problem = sb.Distributed(data, lambda data: data.mean(), lambda models: models.mean() + noise)
    users = [[space.draw((a, b), variances[a], means[a]) for b in range(sizes[a])] for a in range(2)]
    output = sum(sum(own) / len(own) for own in users) / 2 + space.draw("noise", 1)
    found = results(problem)
    assert [float(x.subs({tau: 1})) for x in found] == pytest.approx(expected(sum(users, []), output))
    assert float(found[2].subs({tau: 0})) == pytest.approx(float(problem.risk().subs({tau: 0})))


@pytest.mark.parametrize("variances", [[2, 2, 2], [1, 2, 3]])
def test_federated(variances):
    data = sb.Gaussian("S", over={t: 2, k: 3, i: 2}, variance=variances if variances[0] == 1 else 2, dim=D)
    problem = sb.Federated(
        data, local=lambda batch, w: batch.mean(), fusion=lambda models, w: (w + models.mean()) / 2, active=2
    )
    rows = []
    for schedule in dense.schedules(3, 2, 2):
        space, output = dense.Space(), 0
        for s, active in enumerate(schedule):
            samples = [space.draw((s, a, b), variances[a - 1]) for a in active for b in range(2)]
            output = (output + sum(samples) / 4) / 2
        rows.append(expected(samples, output))
    found = [problem.information(kind="dataset", round=2), *problem.bounds(kind="dataset", round=2)]
    assert [float(x) for x in found] == pytest.approx(np.mean(rows, axis=0))


@pytest.mark.parametrize("kind", ["cmi", "individual_cmi", "icimi"])
def test_a_supersample_is_refused(kind):
    problem = sb.Centralized(sb.Gaussian("S", over={i: n}), lambda data: data.mean())
    for call in (problem.information, problem.bounds):
        with pytest.raises(sb.SymboundsError, match="needs finite data"):
            call(kind=kind)
