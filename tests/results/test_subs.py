"""Substituting in two steps equals substituting in one, and both equal the model worked out by hand."""

import itertools
import math

import pytest
from sympy import IndexedBase, Mod, Rational, Sum, ceiling, exp, floor, log, oo, sign, sqrt, symbols

import symbounds as sb

K, m, d, k, j, i = symbols("K m d k j i", integer=True, positive=True)
n = IndexedBase("n", integer=True, positive=True)
sigma = IndexedBase("sigma", positive=True)
PROBLEM = sb.Distributed(
    sb.Gaussian("S", over={k: K, i: n[k]}, variance=sigma[k] ** 2),
    lambda data: data.mean(),
    lambda models: models.mean(weights=n[k]),
)


def leakage(sizes, deviations, user):
    others = sum(
        a * s**2 for place, (a, s) in enumerate(zip(sizes, deviations, strict=True), 1) if place != user
    )
    return math.log(1 + deviations[user - 1] ** 2 / others) / 2


@pytest.mark.parametrize(
    ("parts", "sizes", "deviations"),
    [
        ([{n[j]: 2 * j}, {sigma[k]: 1 / k}], [2, 4, 6], [1, 1 / 2, 1 / 3]),
        ([{n[k]: K + 1 - k}, {sigma: 2}], [3, 2, 1], [2, 2, 2]),
        ([{n[3]: 7, n: 2}, {sigma[2]: 3, sigma[k]: k + 1}], [2, 2, 7], [2, 3, 4]),
    ],
)
def test_any_order_gives_the_same(parts, sizes, deviations):
    true, result = leakage(sizes, deviations, 2), PROBLEM.leakage()
    for first, second, third in itertools.permutations([*parts, {k: 2}]):
        stepwise = result.subs(first).subs(second).subs(third).subs({K: 3})
        assert float(stepwise) == pytest.approx(true)
    assert float(result.subs({K: 3, k: 2}).subs(parts[0] | parts[1]).subs({K: 3})) == pytest.approx(true)


def test_one_element_is_kept_until_the_rest_comes():
    result = PROBLEM.leakage().subs({n[1]: 5}).subs({sigma: 1})
    assert float(result.subs({K: 3, k: 2, n: 1})) == pytest.approx(leakage([5, 1, 1], [1] * 3, 2))


def test_a_row_of_a_table():
    c = IndexedBase("c")
    total = sb.Derivation(Sum(c[i, j], (i, 1, K), (j, 1, K)))
    assert total.subs({c[1, j]: j**2}).subs({c: 1, K: 2}).value == 1 + 4 + 1 + 1


@pytest.mark.parametrize(
    ("first", "inside", "outside"),
    [
        ({n: m - 3}, {m: 4}, {m: 3}),
        ({n: m / 2}, {m: 4}, {m: 3}),
        ({n[k]: m - k}, {m: 4}, {m: 3}),
        ({sigma[k]: m - 2 * k}, {m: 7}, {m: 6}),
    ],
)
def test_flags_follow_a_formula(first, inside, outside):
    result, rest = PROBLEM.gen().subs(first), {K: 3, n: 1, sigma: 1}
    assert float(result.subs(inside | rest)) > 0
    with pytest.raises(sb.SymboundsError, match="outside the model"):
        result.subs(outside | rest)


def test_limits_in_two_counts():
    assert sb.Derivation(1 / m + (K * m + 1) / (K * m)).subs({K: oo, m: oo}).value == 1
    for value in (d / m, d * m / (d**2 + m**2), (1 + 1 / m) ** d):
        with pytest.raises(sb.SymboundsError, match="grow together"):
            sb.Derivation(value).subs({d: oo, m: oo})


@pytest.mark.parametrize(
    ("value", "at", "true"),
    [
        (ceiling(log(m, 2)), 2**200 + 1, 201),
        (ceiling(log(m, 2)), 2**200, 200),
        (floor(log(m, 10)), 10**30 - 1, 29),
        (floor(sqrt(m**2 + 2 * m)), 10**25, 10**25),
        (floor(m * exp(1 / m)), 10**20, 10**20 + 1),
        (sign(log(1 + 1 / m) - 1 / m), 10**40, -1),
        (Mod(log(m, 3), 1), 3**40, 0),
    ],
)
def test_a_jump_near_a_tie(value, at, true):
    assert sb.Derivation(value).subs({m: at}).value == true


def test_arrays_at_a_jump():
    found = sb.lambdify("n", "floor(log10(n))")([1, 9, 10, 999, 1000, 10**15 - 1, 10**15])
    assert list(found) == [0, 0, 1, 2, 3, 14, 15]


def test_a_rate_needs_its_last_coefficient():
    a, x = symbols("a x", real=True)
    assert sb.rate(a / x + 1 / x**2, x).subs({a: 2, x: 10}).value == Rational(1, 5)
    with pytest.raises(sb.SymboundsError, match="outside"):
        sb.rate(a / x + 1 / x**2, x).subs({a: 0})


s, tau, rho, eta = symbols("s tau rho eta", positive=True)
X = sb.Gaussian("X", over={i: m}, variance=s**2, dim=d)


def test_limits_that_depend_on_their_order_are_refused():
    noisy = sb.Centralized(X, lambda data: data.mean() + tau * sb.Gaussian("N", dim=d))
    a, b = symbols("a b", real=True)
    for result, at in (
        (noisy.gen(), {s: oo, m: oo}),
        (noisy.leakage(), {d: oo, tau: oo}),
        (PROBLEM.gen(), {n: oo, sigma: oo}),
        (PROBLEM.gen(), {K: 2, n: [oo, 1], sigma: [oo, 1]}),
        (sb.Derivation(s ** (-1 / tau)), {s: oo, tau: oo}),
        (sb.Derivation(a * s - b * tau), {s: oo, tau: oo}),
        (sb.Derivation((a * s + 1) / tau), {s: oo, tau: oo}),
    ):
        with pytest.raises(sb.SymboundsError, match="grow together"):
            result.subs(at)
    assert noisy.leakage().subs({m: oo, tau: oo}).value == 0


def test_an_infinite_parameter_is_a_limit():
    gen = sb.Centralized(X, lambda data: data.mean() * rho / (1 + rho)).gen()
    assert gen.subs({rho: oo}).value == 2 * d * s**2 / m
    for value in (s * exp(-s), (1 - 1 / s) ** s, s * log(1 + 1 / s, 2, evaluate=False)):
        far = float(value.subs(s, 1e7))
        assert float(sb.Derivation(value).subs({s: oo})) == pytest.approx(far, abs=1e-6)
    with pytest.raises(sb.SymboundsError, match="Cannot take the limit"):
        sb.Derivation(floor(-1 / s)).subs({s: oo})  # It is -1 all the way, and 0 at oo.


def test_a_million_steps():
    descent = sb.Centralized(X, lambda data: sb.iterate(lambda w: w - eta * (w - data.mean()), index=j))
    gen, rest, weight = descent.gen(), {m: 2, d: 1, s: 1}, 0.0
    for _ in range(10**6):
        weight -= 1e-6 * (weight - 1)
    found = gen.subs({j: 10**6, eta: 1e-6})
    assert float(found.subs(rest)) == pytest.approx(weight)
    assert float(found.value.subs(rest)) == pytest.approx(weight)
    assert sb.lambdify([m, d, s], found)(2, 1, 1) == pytest.approx(weight)
    assert float(gen.subs({j: 10**6, eta: 1 / K}).subs({K: 10**6, **rest})) == pytest.approx(weight)
    assert float(gen.subs({j: 10**15, eta: 1e-15, **rest})) == pytest.approx(1 - 1 / math.e)
    information = descent.information()
    assert float(information.subs({j: 10**6, eta: 1.999999, **rest})) == pytest.approx(math.log(2) / 2)
    assert information.subs({j: 10**6, eta: 2, **rest}).value == 0  # Each step undoes the one before.


def test_a_logarithm_with_a_base():
    value = log(1 + s, 2, evaluate=False) - s
    for result in (value, sb.Derivation(value)):
        assert sb.lambdify(s, result)([8, 1e-9]) == pytest.approx(
            [math.log2(9) - 8, 1e-9 / math.log(2) - 1e-9]
        )
    assert float(sb.rate(value, s, 0).subs({s: 1})) == pytest.approx(1 / math.log(2) - 1)
    assert float(sb.dual(log(8, 2, evaluate=False) * s**2, s, 6)) == pytest.approx(3)
