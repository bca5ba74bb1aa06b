import itertools
import math
import sys

import dp_accounting as dp
import numpy as np
import pytest
from dp_accounting.pld import privacy_loss_distribution as pld
from scipy import integrate, stats

import symbounds as sb

P = sb.Privacy
TRAINING = P.gaussian(1.1).subsample(0.01).repeat(10_000)


def optimistic(q, sigma, steps, interval):
    one = pld.from_gaussian_mechanism(
        sigma,
        pessimistic_estimate=False,
        use_connect_dots=False,
        sampling_prob=q,
        value_discretization_interval=interval,
    )
    return one.self_compose(steps).get_epsilon_for_delta(1e-5)


def test_the_reference_values():
    assert float(TRAINING.epsilon(1e-5, method="pld")) == pytest.approx(5.1926, abs=5e-5)
    whole = min(float(TRAINING.epsilon(1e-5, method="improved", alpha=order)) for order in range(2, 9))
    assert whole == pytest.approx(5.6543, abs=5e-5)
    assert 5.1926 < float(TRAINING.epsilon(1e-5)) < whole < float(TRAINING.epsilon(1e-5, method="renyi"))


@pytest.mark.parametrize(("q", "sigma", "steps"), list(itertools.product([0.002, 0.05], [1, 4], [1, 300])))
def test_the_renyi_route_against_dp_accounting(q, sigma, steps):
    found = float(P.gaussian(sigma).subsample(q).repeat(steps).epsilon(1e-5))
    event = dp.PoissonSampledDpEvent(q, dp.GaussianDpEvent(sigma))
    assert found == pytest.approx(dp.rdp.RdpAccountant().compose(event, steps).get_epsilon(1e-5), rel=0.02)
    assert found >= optimistic(q, sigma, steps, 5e-3)


def test_the_loss_distribution_is_just_above_the_optimistic_estimate():
    found = float(P.gaussian(8).subsample(0.2).repeat(50).epsilon(1e-5, method="pld"))
    assert 0 <= found - optimistic(0.2, 8, 50, 2e-4) < 0.01


@pytest.mark.parametrize(
    ("q", "sigma", "order"), [(0.01, 1.1, 4.7), (0.5, 0.6, 1.1), (0.9, 2, 7), (0.2, 1, 2)]
)
def test_the_curve_by_quadrature_in_both_directions(q, sigma, order):
    def moment(power):
        def integrand(z):
            return stats.norm.pdf(z) * (1 - q + q * np.exp(z / sigma - 0.5 / sigma**2)) ** power

        return math.log(integrate.simpson(integrand(np.linspace(-15, 20, 3501)), dx=0.01))

    sampled = P.gaussian(2 * sigma, sensitivity=2).subsample(q)
    found = float(sampled.divergence(order))
    assert found == pytest.approx(moment(order) / (order - 1), rel=1e-8)
    assert moment(1 - order) / (order - 1) <= found <= order * float(sampled.rho())
    assert moment(1.001) / 0.001 <= 1.001 * float(sampled.divergence(1))


def test_sampled_randomized_response_meets_the_closed_form():
    epsilon, delta, q = 1.5, 0.01, 0.2
    high = (1 - delta) / (1 + math.exp(-epsilon))
    present = np.array([delta, high, 1 - delta - high, 0])
    absent, sampled = present[::-1], P.approximate(epsilon, delta).subsample(q)
    mixture, odds = (1 - q) * absent + q * present, math.exp(float(sampled.epsilon(0.002)))
    assert np.maximum(mixture - odds * absent, 0).sum() == pytest.approx(q * delta)
    assert (mixture - 0.999 * odds * absent).clip(0).sum() > q * delta
    assert np.maximum(absent - odds * mixture, 0).sum() <= q * delta
    assert float(sampled.epsilon(0.0019)) == math.inf


def test_the_loss_distribution_against_exact_curves():
    epsilon, k = math.log1p(0.1 * math.expm1(0.5)), np.arange(201)
    masses = stats.binom.pmf(k, 200, 1 / (1 + math.exp(-epsilon)))
    exact = masses @ (-np.expm1(2 - (2 * k - 200) * epsilon)).clip(0)
    assert exact <= float(P.pure(0.5).subsample(0.1).repeat(200).delta(2, method="pld")) <= 1.001 * exact
    noise = P.gaussian(40).repeat(3).compose(P.gaussian(20))
    assert 0 <= float(noise.epsilon(1e-6, method="pld")) - float(noise.epsilon(1e-6)) < 1e-4


def test_where_the_sample_is_drawn():
    def at(guarantee):
        return float(guarantee.divergence(3))

    noise = P.gaussian(2)
    assert at(noise.subsample(0.5).subsample(0.2)) == at(noise.subsample(0.1))
    assert at(noise.repeat(4).subsample(0.1)) == at(P.gaussian(1).subsample(0.1))
    assert at(noise.repeat(4).subsample(0.1)) > at(noise.subsample(0.1).repeat(4))
    assert noise.subsample(1).epsilon(1e-5).value == noise.epsilon(1e-5).value
    assert P.laplace(1).compose(P.pure(1)).subsample(0.1).epsilon().value == (
        P.pure(2).subsample(0.1).epsilon().value
    )


def test_delta_inverts_epsilon():
    mixed = TRAINING.compose(P.laplace(3), P.approximate(0.1, 1e-6))
    assert float(mixed.delta(float(mixed.epsilon(1e-5)))) == pytest.approx(1e-5)


def test_no_order_past_a_stated_one_is_used():
    mixed = P.gaussian(2).subsample(0.01).compose(P.renyi(0.1, 2.55))
    assert float(mixed.epsilon(1e-5)) == pytest.approx(float(mixed.epsilon(1e-5, alpha=2.55)))


def test_a_symbolic_result_is_like_any_other():
    result = P.gaussian("sigma").subsample("q").repeat("T").epsilon(1e-5)
    expected = float(TRAINING.epsilon(1e-5))
    assert float(result.subs({"sigma": 1.1, "q": 0.01, "T": 10_000})) == expected
    assert sb.lambdify(["sigma", "q", "T"], result)([1.1, 2], 0.01, 10_000)[0] == pytest.approx(expected)
    assert r"\psi_{\mathrm{SG}}" in sb.latex(result, steps=True)
    assert any("add/remove" in fact for fact in result.rests_on)
    with pytest.raises(sb.SymboundsError, match="q <= 1"):
        result.subs({"q": 2})
    numerical = P.gaussian("sigma").subsample(0.01).repeat(10_000).epsilon(1e-5, method="pld")
    assert sb.lambdify(["sigma"], numerical)(1.1) == pytest.approx(5.1926, abs=5e-5)
    assert r"\varepsilon_{\mathrm{PLD}}" in sb.latex(numerical)


def test_the_noise_is_enough_and_no_more():
    sigma = float(sb.gaussian_noise(2, 1e-6, sensitivity=3, sampling_rate=0.02, times=500))
    spent = [P.gaussian(s, 3).subsample(0.02).repeat(500).epsilon(1e-6) for s in (sigma, sigma * 0.99999)]
    assert float(spent[0]) <= 2 < float(spent[1])


def test_information_for_add_remove_neighbours_covers_opposite_entries():
    def density(y):
        return (stats.norm.pdf(y, 1, 2) + stats.norm.pdf(y, -1, 2)) / 2

    y = np.linspace(-20, 20, 2001)
    true = -integrate.simpson(density(y) * np.log(density(y)), x=y) - stats.norm(0, 2).entropy()
    assert float(P.gaussian(2).information()) < true <= float(P.gaussian(2).subsample(1).information())
    assert true <= float(P.gaussian(2).compose(P.pure(0).subsample(0.5)).information())


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: P.gaussian(1, neighbours="replace").repeat(2).subsample(0.1), "replacing"),
        (lambda: P.pure(1).compose(P.pure(1, neighbours="replace")).subsample(0.1), "replacing"),
        (lambda: P.mutual_information(0.01).subsample(0.1), "replacing"),
        (lambda: TRAINING.compose(P.laplace(1, neighbours="replace")), "same neighbours"),
        (lambda: P.pure(1, neighbours="swap"), "add_remove"),
        (lambda: P.pure(1).subsample(0), "sampling rate"),
        (lambda: P.pure(1).subsample(1.5), "sampling rate"),
        (lambda: P.zcdp(1).subsample(0.1), "bounded privacy loss"),
        (lambda: P.pure("a").compose(P.gaussian(1)).subsample(0.1), "bounded privacy loss"),
        (lambda: TRAINING.compose(P.renyi("alpha/(4 - alpha)", "alpha")).epsilon(1e-5), "give alpha"),
        (lambda: P.zcdp(1).epsilon(1e-5, method="pld"), "no privacy loss distribution"),
        (lambda: TRAINING.epsilon(1e-5, method="pld", alpha=2), "leave out alpha"),
        (lambda: float(TRAINING.epsilon(1e-14, method="pld")), "Rounding"),
        (lambda: float(P.gaussian(0.001).epsilon(1e-5, method="pld")), "Leave out the method"),
        (lambda: sb.gaussian_noise(rho=1, sampling_rate=0.1), "epsilon and delta"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(sb.SymboundsError, match=message):
        call()


def test_only_the_loss_distribution_needs_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "dp_accounting.pld", None)
    with pytest.raises(sb.SymboundsError, match=r"symbounds\[accounting\]"):
        TRAINING.epsilon(1e-5, method="pld")
    assert float(TRAINING.epsilon(1e-5)) < 6


def test_low_orders_where_dp_accountings_series_is_loose():
    z, orders = np.linspace(-15, 20, 3501), 1 + np.arange(1, 30) / 10
    ratio = 0.9 + 0.1 * np.exp(z - 0.5)
    curve = [10_000 * np.log(integrate.simpson(stats.norm.pdf(z) * ratio**a, x=z)) / (a - 1) for a in orders]
    expected = dp.rdp.compute_epsilon(orders, curve, 1e-5)[0]
    assert float(P.gaussian(1).subsample(0.1).repeat(10_000).epsilon(1e-5)) == pytest.approx(expected)
