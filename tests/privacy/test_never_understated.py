import math

import pytest
from scipy import integrate, stats
from sympy import Symbol, log, oo, symbols

import symbounds as sb

K, T, m, k, i, t = symbols("K T m k i t", integer=True, positive=True)


@pytest.mark.parametrize(
    ("curve", "end"),
    [
        ("alpha/(4 - alpha)", 4),
        ("1/(6 - alpha)**2", 6),
        ("-log(1 - alpha/8)", 8),
        ("1/sqrt(9 - alpha**2)", 3),
    ],
)
def test_a_curve_ends_at_its_pole(curve, end):
    alone = sb.Privacy.renyi(curve, "alpha")
    assert float(alone.divergence(2)) == pytest.approx(float(sb.parse(curve).subs(sb.parse("alpha"), 2)))
    for guarantee in (alone, alone.repeat(3), sb.Privacy.gaussian(1).compose(alone)):
        for order in (end, end + 5):
            assert (
                guarantee.divergence(order).value == guarantee.divergence("a").subs({"a": order}).value == oo
            )
            with pytest.raises(sb.SymboundsError, match="pole"):
                guarantee.epsilon(1e-5, alpha=order)
            with pytest.raises(sb.SymboundsError):
                guarantee.delta(1, alpha="a").subs({"a": order})


def test_a_pole_that_moves_with_a_parameter():
    bound = sb.Privacy.renyi("alpha/(c - alpha)", "alpha", assume="c > 1").divergence(5)
    assert (bound.subs({"c": 10}).value, bound.subs({"c": 3}).value) == (1, oo)


def test_a_curve_below_zero_or_on_whole_orders_is_refused():
    with pytest.raises(sb.SymboundsError, match="below 0"):
        sb.Privacy.renyi("5 - alpha", "alpha").divergence(7)
    with pytest.raises(sb.SymboundsError, match="integer"):
        sb.Privacy.renyi(Symbol("q", integer=True) / 2, Symbol("q", integer=True))


def test_delta_rounds_up_within_its_range():
    assert float(sb.Privacy.laplace(1).compose(sb.Privacy.zcdp(2)).delta(0.1)) == 1
    assert float(sb.Privacy.gaussian(1000).delta(5)) == math.ulp(0.0)


def test_sources_come_from_the_mechanism():
    assert sb.Privacy.zcdp(log(3)).information().rests_on == ()
    assert "Jung's theorem" in sb.Privacy.pure(1).compose(sb.Privacy.gaussian(1)).information().rests_on


def test_an_observer_whose_view_is_not_modelled_is_refused():
    X, S = sb.Gaussian("X", over={i: m}), sb.Gaussian("S", over={k: K, i: m})
    Z, N = sb.Gaussian("Z", over={k: K}), sb.Gaussian("N", over={t: 2})
    looped = sb.Centralized(X, lambda data: (data.mean() + N[1]) / 2 + data.mean() + N[2])
    with pytest.raises(sb.SymboundsError, match="iterates"):
        looped.leakage(observer="transcript")
    for fusion in (lambda models: models.mean() - Z[:].mean(), lambda models: models.mean() + S[1, 1]):
        with pytest.raises(sb.SymboundsError, match="neither the data nor the local noise"):
            sb.Distributed(S, lambda data: data.mean() + Z[k], fusion).leakage(observer="server")


@pytest.mark.parametrize("active", [1, 2])
def test_who_sees_more_learns_more(active):
    Z, N = sb.Gaussian("Z", over={t: 2, k: 2}), sb.Gaussian("N", over={t: 2})
    gaussian = sb.Federated(
        sb.Gaussian("S", over={t: 2, k: 2, i: 2}),
        active=active,
        local=lambda batch, w: (w + batch.mean()) / 2 + Z[t, k],
        fusion=lambda models, w: models.mean() + N[t],
    )
    finite = sb.Federated(
        sb.Discrete("S", over={t: 2, k: 2, i: 1}, law={0: 0.5, 1: 0.5}),
        active=active,
        local=lambda batch, w: {batch[1] ^ w: 0.8, 1 ^ batch[1] ^ w: 0.2},
        fusion=lambda models, w: max(models),
    )
    for problem in (gaussian, finite):
        views = ("output", "transcript", "server")
        found = [float(problem.leakage(1, observer=who, schedule="revealed")) for who in views]
        assert 0 < found[0] <= found[1] <= found[2]


@pytest.mark.parametrize("curve", ["alpha**2/(alpha - 1)", "1/(alpha - 1)", "ceiling(alpha)"])
def test_a_curve_is_not_read_at_order_one(curve):
    guarantee = sb.Privacy.renyi(curve, "alpha")
    assert guarantee.divergence(1).value == guarantee.information().value == oo


def test_the_curve_of_two_gaussians_at_its_ends():
    alpha, p, q = Symbol("alpha", positive=True), stats.norm(1, 1), stats.norm(0, 2)
    curve = sb.divergence(sb.Gaussian("A") + 1, sb.Gaussian("B", variance=4), alpha)
    kl = integrate.quad(lambda x: p.pdf(x) * (p.logpdf(x) - q.logpdf(x)), -12, 14)[0]
    assert float(sb.Privacy.renyi(curve, alpha).divergence(1)) == pytest.approx(kl)
    assert float(curve.subs({alpha: oo})) == pytest.approx(
        max(p.logpdf(x / 30) - q.logpdf(x / 30) for x in range(90))
    )
