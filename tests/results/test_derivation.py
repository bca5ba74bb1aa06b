import pickle

import mpmath
import numpy as np
import pytest
import sympy as sp
from sympy import Eq, IndexedBase, Rational, Sum, Symbol, log, oo, symbols

import symbounds as sb
from symbounds.results import Case, Point

K, k, m = symbols("K k m", integer=True, positive=True)
n = IndexedBase("n", integer=True, positive=True)
SHARE = sb.Derivation(n[k] / Sum(n[k], (k, 1, K)), (k <= K,))
INFORMATION = sb.Derivation(log(m / (m - 1)), (m >= 2,), cases=(Case(oo, (Eq(m, 1),)),))


def test_an_indexed_base_takes_a_sequence_a_scalar_or_a_symbol():
    assert SHARE.subs({K: 3, k: 1, n: [1, 2, 3]}).value == Rational(1, 6)
    assert SHARE.subs({"K": np.int64(3), "n": np.array([1, 2, 3])}).subs(k, 3).value == Rational(1, 2)
    assert SHARE.subs({n: 5}).value == SHARE.subs({n[k]: m}).value == 1 / K


def test_a_value_is_not_captured_by_a_sum():
    result = sb.Derivation(Sum(m * n[k], (k, 1, K))).subs({m: k}).subs({K: 2, n: [1, 2], k: 7})
    assert result.value == 21


def test_decimals_are_exact():
    x = Symbol("x", real=True)
    assert sb.Derivation(3 * x).subs({x: 0.1}).value == Rational(3, 10)


def test_a_degenerate_case_gives_its_true_value():
    assert INFORMATION.subs({m: 1}).value == oo
    assert INFORMATION.subs({m: K * k}).subs({K: 1, k: 1}).value == oo
    assert INFORMATION.map(lambda value: -2 * value).subs({m: 1}).value == -oo
    assert INFORMATION.map(lambda value: 2 * value).conditions == (m >= 2,)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({K: 2, k: 3}, "needs k <= K"),
        ({K: 1.5}, "must be an integer"),
        ({n: [1, 0]}, "must be positive"),
        ({K: 3, n: [1, 2]}, "out of range"),
        ({K: [1, 2]}, "sequence"),
        ({K: "__import__('os')"}, "text"),
        ({K: float("nan")}, "nan"),
    ],
)
def test_a_point_outside_the_model_is_refused(values, message):
    with pytest.raises(sb.SymboundsError, match=message):
        SHARE.subs(values)


def test_a_sympy_function_cannot_drop_the_conditions():
    with pytest.raises(TypeError):
        log(INFORMATION.subs({m: 2}))


def test_a_result_pickles():
    result = SHARE.subs({K: 3, n: [1, 2, 3]})
    assert pickle.loads(pickle.dumps(result)) == result


def test_a_verdict_has_no_truth_value_and_its_point_is_found_by_name():
    with pytest.raises(sb.SymboundsError, match="three values"):
        bool(sb.Verdict("proved"))
    point = Point({m: 2})
    assert point["m"] == point[Symbol("m")] == 2
    assert point == {"m": 2}


@pytest.mark.parametrize(
    "formula",
    ["n*log(1 + 1/n)", "(1 + a/n)**n", "n*r**n", "(2**n + r**n)/(2**n + 1)", "(a*n + r**n)/(b*n - n + 1)"],
)
def test_a_limit_is_the_value_at_a_huge_count(formula):
    count, others = sp.Symbol("n", integer=True, positive=True), sp.symbols("a b r", real=True)
    value, point = sb.parse(formula, count, *others), dict(zip(others, (3, 5, -sp.S.Half), strict=True))
    limit = sb.Derivation(value).subs({count: sp.oo}).subs(point)
    far = sp.lambdify(count, value.subs(point), "mpmath")(mpmath.mpf(2**30))
    assert float(limit) == pytest.approx(float(far), abs=1e-6)


def test_a_power_that_dies_away_may_lose_to_an_exponential():
    count, ratio = sp.Symbol("n", integer=True, positive=True), sp.Symbol("r", real=True)
    with pytest.raises(sb.SymboundsError):
        sb.Derivation(1 + sp.exp(count) * ratio**count).subs({count: sp.oo})
