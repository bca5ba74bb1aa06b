"""Each derived value against numerical optimisation of a CGF written out here."""

import math
import runpy
from pathlib import Path

import numpy as np
import pytest
from scipy import stats
from scipy.optimize import brentq, minimize_scalar

from symbounds.algebra.given import resolve
from symbounds.algebra.substitute import substitute

U, X, V, B, C, P, Q, W, SIGMA, N, D, LAM = 0.3, 0.7, 1.5, 0.8, 0.4, 0.2, 0.6, 2.0, 1.3, 5, 3, 0.9
NAMES = ["u", "x", "v", "b", "c", "p", "q", "w", "sigma", "n", "d", "lambda"]
POINT = dict(zip(NAMES, (U, X, V, B, C, P, Q, W, SIGMA, N, D, LAM), strict=True))


def best(objective, end):
    return minimize_scalar(objective, bounds=(1e-9, end), method="bounded", options={"xatol": 1e-12})


def inverse(psi, end=30, u=U):
    return best(lambda t: (u + psi(t)) / t, end).fun


def dual(psi, end=30, x=X):
    return -best(lambda t: psi(t) - t * x, end).fun


def gamma(v, c=0.0):
    return lambda t: v * t * t / (2 * (1 - c * t))


def poisson(t):
    return V / B**2 * (math.expm1(B * t) - B * t)


def chi_square(t, d=D):
    return -d * t - d / 2 * math.log1p(-2 * t)


def bit(t, p=P):
    return math.log1p(p * math.expm1(t)) - p * t


def kl(q, p=P):
    return stats.entropy([q, 1 - q], [p, 1 - p])


def variance_factor(cgfs):
    """The least `v` with every one of the CGFs below `v t^2 / 2`."""
    return max(2 * cgf(t) / t**2 for cgf in cgfs for t in np.geomspace(1e-3, 50, 60))


def two_terms(function, at):
    """`a sqrt(at) + b at`, with the coefficients fitted to the function near 0."""
    small = np.array([1e-5, 2e-5, 4e-5, 8e-5])
    *_, b, a = np.polyfit(np.sqrt(small), [function(u) / math.sqrt(u) for u in small], 2)
    return a * math.sqrt(at) + b * at


HOEFFDING = variance_factor([lambda t, p=p: bit(W * t, p) for p in np.linspace(0, 1, 21)])
EXPECTED = {
    "hoeffding.lemma": gamma(HOEFFDING)(LAM),
    "hoeffding.exponent": dual(gamma(HOEFFDING / N)),
    "hoeffding.deviation": inverse(gamma(HOEFFDING / N)),
    "hoeffding.signs": dual(gamma(N * variance_factor([lambda t: math.log(math.cosh(t))]))),
    "hoeffding.uniform": gamma(stats.uniform(0, W).var())(LAM),
    "gaussian.deviation": inverse(gamma(SIGMA**2 / N)),
    "bennett.exponent": dual(poisson),
    "bennett.optimum": best(lambda t: poisson(t) - t * X, 30).x,
    "bennett.deviation": inverse(poisson),
    "bennett.rate": two_terms(lambda u: inverse(poisson, u=u), U),
    "bennett.lower_tail": inverse(gamma(V)),
    "bernstein.deviation": inverse(gamma(V, B / 3), 3 / B),
    "bernstein.exponent": dual(gamma(V, B / 3), 3 / B),
    "bernstein.from_bennett": dual(poisson),
    "subgamma.exponent": dual(gamma(V, C), 1 / C),
    "subgamma.deviation": inverse(gamma(V, C), 1 / C),
    "subexponential.near": dual(gamma(V), 1 / B),
    "subexponential.far": dual(gamma(V), 1 / B, x=4),
    "chi_square.upper": inverse(gamma(2 * D, 2), 0.5),
    "chi_square.lower": inverse(gamma(2 * D)),
    "chi_square.exponent": dual(chi_square, 0.5),
    "chi_square.rate": two_terms(lambda u: inverse(chi_square, 0.5, u), U),
    "chi_square.weighted": inverse(gamma(2 * (B**2 + C**2), 2 * B), 0.5 / B),
    "kl.dual": dual(bit, x=Q - P),
    "kl.pinsker": kl(Q),
    "kl.refined": kl(Q),
    "kl.rate": two_terms(lambda u: inverse(bit, u=u), U),
    "kl.saturates": P + inverse(lambda t: math.log(P) + (1 - P) * t, 1e7, u=5),
    "kl.value": brentq(lambda q: kl(q, 0.1) - 0.05, 0.1, 1) - 0.1,
    "kl.fall": inverse(gamma(P)),
}


@pytest.fixture(scope="module")
def verdicts():
    return runpy.run_path(Path(__file__).parents[2] / "derivations" / "concentration.py")["paper"].verdicts


def test_every_claim_is_proved(verdicts):
    assert {name: verdict.status for name, verdict in verdicts.items()} == dict.fromkeys(
        [*EXPECTED, "kl.fast_rate"], "proved"
    )


@pytest.mark.parametrize("name", EXPECTED)
def test_the_derived_value_agrees_with_numerics(verdicts, name):
    (claim,) = verdicts[name].claim
    point = POINT | {"x": 4} if name == "subexponential.far" else POINT
    derived = substitute(claim.lhs, resolve(point, [claim]))
    assert float(derived) == pytest.approx(EXPECTED[name], rel=1e-4)


def test_the_fast_rate_bounds_the_inverted_divergence():
    for q, u in [(0.01, 0.001), (0.1, 0.05), (0.5, 0.2), (0.001, 1.0)]:
        p = brentq(lambda p, q=q, u=u: kl(q, p) - u, q, 1 - 1e-12)
        assert p - q <= math.sqrt(2 * p * u)
        assert p <= q + math.sqrt(2 * q * u) + 2 * u


def test_the_chi_square_deviations_hold_their_probabilities():
    for d, u in [(1, 0.1), (3, 2.0), (50, 5.0)]:
        assert stats.chi2(d).sf(d + inverse(gamma(2 * d, 2), 0.5, u)) <= math.exp(-u)
        assert stats.chi2(d).cdf(d - inverse(gamma(2 * d), u=u)) <= math.exp(-u)
