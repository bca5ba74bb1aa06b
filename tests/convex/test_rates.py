import pytest
import sympy as sp
from sympy import E, LambertW, Rational, exp, log, oo, sqrt, stats

import symbounds as sb
from symbounds.errors import InputError, UnsupportedError
from symbounds.numeric.balls.evaluate import digits

lam, p, r = sp.symbols("lam p r", real=True)
u, d = sp.symbols("u d", positive=True)
n, j = sp.symbols("n j", integer=True, positive=True)
BIT = stats.Bernoulli("B", Rational(1, 3))


@pytest.mark.parametrize(
    ("make", "x", "to"),
    [
        (lambda: -1 - LambertW(-exp(-1 - u), -1), u, 0),
        (lambda: 1 + LambertW(-exp(-1 - u)), u, 0),
        (lambda: exp(1 + LambertW((u - 1) / E)) - 1, u, 0),
        (lambda: LambertW(u + u**2) / log(1 + u) - 1, u, 0),
        (lambda: sb.inverse_dual(-lam - log(1 - lam), lam, log(n / (n - 1)) / 2).value, n, oo),
        (lambda: sb.inverse_dual(sb.cgf(BIT, lam), lam, u).value, u, 0),
        (lambda: sb.inverse_dual(sb.cgf(sb.copies(BIT, n) / n, lam), lam, 2).value, n, oo),
        (lambda: sb.dual(lam**2 + lam**3 + lam**5, lam, u).value, u, 0),
        (lambda: log(sp.binomial(2 * n, n)) - n * log(4) + log(sp.pi * n) / 2, n, oo),
        (lambda: (1 + 1 / n) ** n - E, n, oo),
        (lambda: sp.gamma(n + Rational(1, 3)) / sp.gamma(n), n, oo),
        (lambda: sqrt(n + 1) - sqrt(n) + log(n) / n, n, oo),
        (lambda: sp.Max(u, sqrt(u) + u**2 + u**3) * sp.cosh(u), u, 0),
    ],
)
def test_what_is_left_out_is_smaller_than_the_last_term(make, x, to):
    value, point = make(), {x: Rational(10) ** (-20 if to == 0 else 20)}
    two, three = (sb.rate(value, x, to, terms).value for terms in (2, 3))
    assert abs(digits(value - three, point, 5)) < 1e-3 * abs(digits(three - two, point, 5))


def test_lambert_far_from_its_branch_point():
    three = sb.rate(-1 - LambertW(-exp(-1 - u), -1), u, terms=3)
    assert three.value == u + log(u) + log(u) / u
    assert float(three.subs({u: 800})) == pytest.approx(806.6941835011113, abs=2 / 800)


def test_a_bound_decays_more_slowly_than_what_it_bounds():
    bound = sb.inverse_dual(
        d * lam - d / 2 * log(1 + 2 * lam), lam, d / 2 * log(n / (n - 1)), assume=["n >= 2"]
    )
    assert sb.rate(bound, n).value == sqrt(2) * d / sqrt(n)
    assert sb.rate(2 * d / (n + 1), n).value == 2 * d / n


def test_the_ratio_at_the_branch_point():
    ratio = (exp(1 + LambertW((u - 1) / E)) - 1) / sqrt(2 * u)
    assert sb.rate(ratio, u, to=0).value == 1
    assert float(sb.rate(ratio, u, to=0, terms=2).subs({u: 1e-18})) == pytest.approx(
        1.0000000002357, abs=1e-13
    )
    assert sb.lambdify([u], ratio)(1e-18) == pytest.approx(1.0000000002357, abs=1e-12)


def test_sums_and_geometric_decay():
    assert sb.rate(sp.Sum(1 / j, (j, 1, n)) / n, n, terms=2).value == log(n) / n + sp.EulerGamma / n
    two = sb.rate((1 - (1 - r) ** n) ** 2, n, terms=2, assume=["0 < r < 1"])
    assert float(two.subs({r: Rational(1, 2), n: 3})) == pytest.approx(0.75)
    assert sb.rate((1 - (1 - r) ** n) / r, n, assume=["0 < r < 2"]).value == 1 / r


def test_parameters_are_not_taken_to_be_generic():
    result = sb.rate(r * n / (r * n + 1), n, assume=["r >= 0"])
    assert [result.subs({r: value}).value for value in (0, 2)] == [0, 1]
    with pytest.raises(InputError, match="sign of r"):
        sb.rate(exp(r * n) + n, n)


def test_refusals():
    w = sp.IndexedBase("w", positive=True)
    with pytest.raises(UnsupportedError, match="no closed form"):
        sb.rate(sp.Sum(w[j], (j, 1, n)), n)
    with pytest.raises(UnsupportedError, match="sin"):
        sb.rate(sp.sin(u), u)
    for options in ({"to": 1}, {"terms": 0}, {"terms": 100}):
        with pytest.raises(InputError):
            sb.rate(u, u, **options)
    with pytest.raises(InputError, match="does not depend on n"):
        sb.rate(u, n)


def test_ratios_of_factorials():
    wallis = 1 / sqrt(sp.pi * n) - 1 / (8 * n * sqrt(sp.pi * n))
    for value in (sp.binomial(2 * n, n) / 4**n, sp.Product(1 - 1 / (2 * j), (j, 1, n))):
        assert sp.expand(sb.rate(value, n, terms=2).value - wallis) == 0


def test_lambert_of_a_power():
    assert sb.rate(LambertW(u), u, terms=3).value == log(u) - log(log(u)) + log(log(u)) / log(u)
    assert sb.rate(LambertW(-u, -1), u, 0, terms=2).value == log(u) - log(-log(u))
    assert sb.rate(sb.inverse_dual(exp(lam) - 1 - lam, lam, u), u).value == u / log(u)


def test_powers_of_unknown_order_ask_for_it():
    with pytest.raises(InputError, match="r - 1"):
        sb.rate(n**r + n, n)


def test_a_sum_of_factorials_over_another():
    value = (2 * sp.rf(2, n) - sp.rf(Rational(3, 2), n)) / sp.rf(2, n)
    assert sb.rate(value, n, terms=2).value == 2 - 2 / (sqrt(sp.pi) * sqrt(n))


def test_a_square_in_a_denominator_needs_no_sign():
    found = sb.rate(log(1 + n / r**2), n)
    assert (found.value, found.conditions) == (log(n), (sp.Ne(r, 0),))


def test_factorials_inside_another_factor():
    value = sqrt(1 + sp.gamma(n + 2) / sp.gamma(n)) * log(n)
    assert sb.rate(value, n).value == n * log(n)
