"""`lambdify` has NumPy's manners, and keeps to a result's conditions."""

import math
import pickle
from fractions import Fraction

import mpmath
import numpy as np
import pytest
import sympy as sp
from sympy import Eq, IndexedBase, Piecewise, Product, Rational, Sum, binomial, log, oo

import symbounds as sb
from symbounds.algebra.sums.largest import largest
from symbounds.algebra.sums.ranges import sum_except
from symbounds.algebra.table import entry
from symbounds.errors import DomainError, InputError, LimitError, UnsupportedError
from symbounds.results import Case

K, T, N, d, k, j, t = sp.symbols("K T N d k j t", integer=True, positive=True)
m = sp.Symbol("m", integer=True)
x, p, eta = sp.symbols("x p eta", real=True)
n, w = IndexedBase("n", integer=True, positive=True), IndexedBase("w", real=True)
INFORMATION = sb.Derivation(d / 2 * log(N / (N - 1)), (N >= 2, j <= N), cases=(Case(oo, (Eq(N, 1), j <= N)),))


def test_arguments_broadcast_to_real_float64():
    values = sb.lambdify([N, d], INFORMATION)([[2], [3]], np.array([1, 2, 4], dtype=np.int8))
    assert values.dtype == np.float64
    np.testing.assert_allclose(values, np.log([[2], [1.5]]) * [0.5, 1, 2], rtol=1e-15)
    assert sb.lambdify([x, p], 3)(np.zeros((2, 1)), np.zeros(4)).tolist() == [[3] * 4] * 2
    assert sb.lambdify(x, x + 1)([]).shape == (0,)
    assert isinstance(sb.lambdify(x, x)(1), float)


def test_names_keywords_and_several_results():
    assert sb.lambdify("d N", INFORMATION)(N=2, d=2) == pytest.approx(math.log(2))
    assert sb.lambdify([sp.Symbol("N"), "d"], (INFORMATION, "N*d"))(2, 2) == pytest.approx((math.log(2), 4))
    odd = sp.Symbol("__import__('os')")
    assert sb.lambdify([odd], odd**2)(3) == 9


def test_functions_pickle():
    assert pickle.loads(pickle.dumps(sb.lambdify([N, d], INFORMATION)))(2, 2) == pytest.approx(math.log(2))


def test_integers_do_not_overflow_or_round():
    assert sb.lambdify(N, 1 / (N**2 + 1))(np.int64(10**10)) == pytest.approx(1e-20, rel=1e-15, abs=0)
    assert sb.lambdify([N, K], N - K)(np.array([2**62 + 1]), 2**62) == 1
    assert sb.lambdify(N, log(N))(10**400) == pytest.approx(400 * math.log(10))
    assert sb.lambdify(x, 3 * x - 1)([Fraction(1, 3), Rational(2, 3)]).tolist() == [0, 1]
    assert sb.lambdify(t, (-1) ** t)([2**60, 2**60 + 1]).tolist() == [1, -1]


def test_degenerate_points_give_their_true_value():
    assert sb.lambdify([N, d], INFORMATION)([1, 2], 2).tolist() == [np.inf, pytest.approx(math.log(2))]
    assert sb.lambdify([N, d], INFORMATION, digits=20)(1, 2) == mpmath.inf
    assert sb.lambdify("n", "log(1 + 1/(n - 1))")([1, np.inf]).tolist() == [np.inf, 0]
    assert sb.lambdify("n", "log(1 + 1/(n - 1))", digits=20)(1) == mpmath.inf


@pytest.mark.parametrize("digits", [None, 20])
@pytest.mark.parametrize(
    ("point", "words"),
    [((3, 1, 4), "j <= N"), ((2.5, 1, 1), "integer"), (([2, 0], 1, 1), "N > 0"), ((2, -1, 1), "d = -1")],
)
def test_a_point_outside_names_the_condition(point, words, digits):
    with pytest.raises(DomainError, match=words):
        sb.lambdify([N, d, j], INFORMATION, digits)(*point)


def test_conditions_are_decided_exactly():
    function = sb.lambdify([x, p], sb.Derivation(x, (x + p < 1,)))
    assert function(1.0, -1e-300) == 1
    with pytest.raises(DomainError):
        function(1.0, 1e-300)
    assert sb.lambdify([x, p], sb.Derivation(x, (x + p <= 1,)))(0.1, 0.9) == 0.1


def test_an_undefined_point_names_the_part():
    with pytest.raises(DomainError, match=r"log\(x - 2\) is not defined.*x = 1"):
        sb.lambdify(x, x + log(x - 2))([3, 1])


def test_0_log_0_is_0():
    kl = sb.lambdify([x, p], x * log(x / p) + (1 - x) * log((1 - x) / (1 - p)))
    assert kl([0, 0.5, 1], 0.5) == pytest.approx([math.log(2), 0, math.log(2)], abs=0)


def test_piecewise_ignores_pieces_that_do_not_apply():
    cgf = Piecewise((-x - log(1 - x), x < 1), (oo, True))
    assert sb.lambdify(x, cgf)([0, 0.5, 1, 2]).tolist() == [
        0,
        pytest.approx(math.log(2) - 0.5),
        np.inf,
        np.inf,
    ]


def test_element_0_is_index_1():
    ell = sp.Symbol(r"\ell", integer=True)
    assert sb.lambdify([w], Sum(w[ell] ** 2, (ell, 1, 3)))((1, 2, 3)) == 14
    assert sb.lambdify([w, k], w[k])([5, 6, 7], [3, 1]).tolist() == [7, 5]
    assert sb.lambdify([w[1], w[k]], w[1] - w[k])(5, [1, 2]).tolist() == [4, 3]
    assert sb.lambdify(k, entry("n", [Rational(1, 2), sp.sqrt(2)], k))([2, 1]) == pytest.approx([2**0.5, 0.5])


def test_a_base_takes_a_number_an_array_or_a_batch():
    function = sb.lambdify([K, n], Sum(n[k] ** 2, (k, 1, K)))
    assert function(10**15, 2) == 4e15
    assert function([1, 2, 3], [1, 2, 3]).tolist() == [1, 5, 14]
    assert function(2, [[1, 2], [3, 4], [5, 6]]).tolist() == [5, 25, 61]
    with pytest.raises(DomainError, match="n of length 3"):
        function(4, [1, 2, 3])
    with pytest.raises(DomainError, match="positive"):
        function(2, [1, 0])
    with pytest.raises(DomainError, match="integer"):
        function(2, [1, 1.5])


def test_nested_sums_with_ragged_rows():
    total = Sum(w[k, j] / Sum(n[t], (t, 1, k)), (j, 1, n[k]), (k, 1, K))
    values = sb.lambdify([K, n, w], total)([1, 2, 3], [1, 3, 2], [[2], [4, 8, 12], [6, 6]])
    assert values.tolist() == [2, 8, 10]


def test_limits_differ_per_point_and_may_be_empty():
    sizes = np.arange(1, 600)
    harmonic = np.concatenate([[0], np.cumsum(1 / sizes)])
    np.testing.assert_allclose(sb.lambdify(T, Sum(1 / j, (j, 1, T - 1)))(sizes), harmonic[:-1], rtol=1e-14)
    unrolled = Sum(Product(1 - 1 / j, (j, t + 1, T)) / t, (t, 1, T))
    np.testing.assert_allclose(sb.lambdify(T, unrolled)([1, 2, 50, 300]), 1, rtol=1e-13)


def test_long_sums_keep_their_digits():
    values = np.random.default_rng(0).normal(size=300_000)
    assert sb.lambdify([K, w], Sum(w[k], (k, 1, K)))(len(values), values) == pytest.approx(
        math.fsum(values), rel=1e-13
    )
    assert sb.lambdify(w, Sum(w[k], (k, 1, 3)))([1e100, 1, -1e100]) == 1


@pytest.mark.parametrize("scale", [1, 1e-160, 1e153])
@pytest.mark.parametrize("least", [-1000, 1])
def test_long_weighted_sums(scale, least):
    random, counts = np.random.default_rng(1), IndexedBase("c", integer=True)
    weights, values = random.integers(least, 1000, 20_001), scale * random.normal(size=20_001)
    true = sum(a * Fraction(b) ** 2 for a, b in zip(weights.tolist(), values.tolist(), strict=True))
    function = sb.lambdify([K, counts, w, x], Sum(counts[k] * w[k] ** 2, (k, 1, K)) / x**2)
    assert function(20_001, weights, values, [scale, 2 * scale]) == pytest.approx(
        [float(true / Fraction(scale) ** 2 / c) for c in (1, 4)], rel=1e-12
    )


def test_sums_that_leave_one_out():
    others = sb.lambdify([K, w, k], sum_except(w[j], (j, 1, K), k))
    assert others(3, [1e40, 1, 2], [1, 2, 3]).tolist() == [3, 1e40, 1e40]
    assert others(50_000, np.ones(50_000), np.arange(1, 50_001)).tolist() == [49_999] * 50_000
    assert sb.lambdify(k, sum_except(1 / (j - k), (j, 1, 3), k))([1, 3]).tolist() == [1.5, -1.5]


def test_binomial_sums_over_thousands_of_rounds():
    mean = Sum(binomial(T - 1, m) * p**m * (1 - p) ** (T - 1 - m) / (m + 1), (m, 0, T - 1))
    rounds, shares = np.array([[1], [7], [5000]]), np.array([1e-3, 0.3, 1])
    true = (1 - (1 - shares) ** rounds) / (rounds * shares)
    np.testing.assert_allclose(sb.lambdify([T, p], mean)(rounds, shares), true, rtol=1e-12)
    unscaled = Sum(binomial(T, m) * p**m, (m, 0, T)) / (1 + p) ** T
    assert sb.lambdify([T, p], unscaled)([3, 3000], 0.5) == pytest.approx(1, rel=1e-12)
    assert sb.lambdify([T, m], binomial(T, m))(10, [-1, 3, 11]).tolist() == [0, 120, 0]


def test_binomial_masses_in_the_tails_and_at_the_ends():
    mass = binomial(T, m) * p**m * (1 - p) ** (T - m)
    points = (
        [[[5]], [[40]], [[1500]]],
        [[0], [1], [5], [19], [21], [700], [1500]],
        [1e-9, 0.3, 0.5, 1 - 2**-40],
    )
    points = np.broadcast_arrays(*points)
    true = [
        float(math.comb(a, b) * Fraction(c) ** b * (1 - Fraction(c)) ** (a - b))
        for a, b, c in zip(*(x.ravel().tolist() for x in points), strict=True)
    ]
    np.testing.assert_allclose(sb.lambdify([T, m, p], mass)(*points).ravel(), true, rtol=1e-12, atol=1e-322)
    assert sb.lambdify([m, p], mass.subs(T, 3))([0, 1, 3, 2], [0, 0, 1, -1]).tolist() == [1, 0, 1, 6]


def test_negative_bases():
    function = sb.lambdify([eta, t], 1 - (1 - eta) ** t)
    assert function([1.5, 1.5, 1, 1e-30], [2, 3, 4, 10]) == pytest.approx(
        [0.75, 1.125, 1, 1e-29], rel=1e-14, abs=0
    )


def test_alternating_sums_of_whole_numbers_are_exact():
    alternating = sb.lambdify([eta, t], Sum((1 - eta) ** j, (j, 1, t)))
    assert alternating(2, [10**5, 10**5 + 1]).tolist() == [0, -1]


def test_largest_term():
    function = sb.lambdify([K, w], largest(w[k] - 3, k, K))
    assert function([1, 2, 3], [1, 7, 2]).tolist() == [-2, 4, 4]


def test_vectors_under_sqnorm():
    mu = sp.Symbol("mu")
    function = sb.lambdify([mu, d], sb.Derivation(sb.sqnorm(mu - 1), dimension=d))
    assert function(3, [1, 5]).tolist() == [4, 20]
    assert function([4, 5], 2) == 25
    assert function([[4, 5], [1, 2]], 2).tolist() == [25, 1]
    with pytest.raises(DomainError, match="d = 3"):
        function([4, 5], 3)
    spread = sb.lambdify([w, d], sb.Derivation(sb.sqnorm(w[1] - Sum(w[k], (k, 1, 2)) / 2), dimension=d))
    assert spread([0, 2], 3) == 3
    assert spread([[0, 0], [6, 8]], 2) == 25


def test_digits():
    with mpmath.workdps(90):
        true = mpmath.log1p(mpmath.mpf(1) / (10**18 - 1))
    values = sb.lambdify([N, d], INFORMATION, digits=60)([10**18, 2], 2)
    assert mpmath.mp.dps == 15
    with mpmath.workdps(90):
        assert abs(values[0] / true - 1) < 1e-60
        assert abs(sb.lambdify(x, 10 * x, digits=50)(0.1) - 1) < 1e-50
        assert abs(sb.lambdify(x, 3 * x, digits=50)(mpmath.mpf(1) / 3) - 1) < 1e-50


def test_other_functions_go_through_mpmath():
    assert sb.lambdify(x, sp.besseli(0, x) - 1)([1e-20, 1]) == pytest.approx(
        [2.5e-41, 0.2660658777520083], rel=1e-14, abs=0
    )
    assert sb.lambdify(x, Sum(x**m / sp.factorial(m), (m, 0, oo)))(1) == pytest.approx(math.e)


@pytest.mark.parametrize(
    ("call", "kind", "words"),
    [
        (lambda: sb.lambdify([N], INFORMATION), InputError, "depends on d"),
        (lambda: sb.lambdify([x, x], x), InputError, "twice"),
        (lambda: sb.lambdify([x + 1], x), InputError, "symbol"),
        (lambda: sb.lambdify(x, x, digits=0), InputError, "digits"),
        (lambda: sb.lambdify(x, x, digits=10**9), LimitError, "digits"),
        (lambda: sb.lambdify(x, sp.Function("f")(x)), UnsupportedError, "f"),
        (lambda: sb.lambdify(x, x)(1, 2), InputError, "one value for each"),
        (lambda: sb.lambdify(x, x)("1"), InputError, "text"),
        (lambda: sb.lambdify(x, x)(1j), InputError, "complex"),
        (lambda: sb.lambdify(x, x)(None), InputError, "NoneType"),
        (lambda: sb.lambdify(x, x + 1)([1, np.nan]), InputError, "nan"),
        (lambda: sb.lambdify([x, p], x + p)([1, 2], [1, 2, 3]), InputError, "broadcast"),
        (lambda: sb.lambdify(T, Sum(log(j), (j, 1, T)))(10**15), LimitError, "terms"),
    ],
)
def test_bad_input(call, kind, words):
    with pytest.raises(kind, match=words):
        call()
