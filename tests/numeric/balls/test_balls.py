from fractions import Fraction

import mpmath
import pytest
import sympy as sp
from flint import arb, fmpq
from sympy import E, Eq, IndexedBase, LambertW, Piecewise, Rational, Sum, exp, log, oo, sqrt

from symbounds.algebra.conditions import is_whole
from symbounds.algebra.labels import Opaque
from symbounds.algebra.special import Special
from symbounds.algebra.table import entry
from symbounds.errors import DomainError, LimitError
from symbounds.numeric.balls.evaluate import ball, digits, truth, value
from symbounds.numeric.balls.functions import FUNCTIONS

x, y, u = sp.symbols("x y u", real=True)
j, k, K = sp.symbols("j k K", integer=True)
n = IndexedBase("n")

TWO = {"binomial", "beta", "RisingFactorial", "FallingFactorial", "uppergamma", "lowergamma", "expint"}
TWO |= {"besseli", "besselj", "besselk", "Mod", "KroneckerDelta", "polygamma"}


@pytest.mark.parametrize("function", FUNCTIONS, ids=lambda f: f.__name__)
def test_each_function_agrees_with_sympy(function):
    expression = function(y, x) if function.__name__ in TWO else function(x)
    point = {x: Rational(13 if function is sp.acosh else 3, 7), y: sp.Integer(2)}
    expected = expression.xreplace(point).doit().replace(sp.erfcinv, lambda z: sp.erfinv(1 - z)).evalf(40)
    assert abs(digits(expression, point, 30) - expected) <= 1e-28 * abs(expected)


@pytest.mark.parametrize(
    ("expression", "at"),
    [
        (log(x), 0),
        (log(x), -1),
        (1 / x, 0),
        (sqrt(x), -1),
        (x ** Rational(1, 3), -8),
        (x * log(x), 0),
        (sp.gamma(x), -2),
        (sp.loggamma(x), Rational(-1, 2)),
        (sp.asin(x), 2),
        (LambertW(x), -1),
        (LambertW(x, -1), 0),
        (LambertW(x, -1), 1),
        (Piecewise((1, x > 0)), 0),
        (x + y, 1),
        (x + sp.I, 1),
        (x * Opaque("E[X]"), 0),
        (x * oo, 0),
    ],
)
def test_undefined_is_nan(expression, at):
    assert ball(expression, {x: at}, 64).is_nan()


def test_fractions_stay_exact():
    assert value(sqrt(x) + x**-2 + log(3 * y), {x: Fraction(4, 9), y: Rational(1, 3)}, 64) == fmpq(275, 48)
    assert value((1 - x) ** k, {x: Rational(3, 2), k: 3}, 64) == fmpq(-1, 8)
    assert value(sp.binomial(K, k) + sp.factorial(k) + sp.floor(x), {K: 50, k: 48, x: -0.5}, 64) == int(
        sp.factorial(48) + 1224
    )
    assert value(x**y, {x: 0, y: 0}, 64) == 1


def test_a_huge_power_is_a_ball():
    assert ball(x**y, {x: -3, y: 10**30 + 1}, 256) < 0
    assert ball(x**2, {x: arb(0, 1)}, 64).contains(arb(1) / 4)


def test_lambert_at_and_near_the_branch_point():
    lower, upper = (LambertW(-exp(-1 - u), branch) for branch in (-1, 0))
    assert value(lower, {u: 0}, 64) == value(upper, {u: 0}, 64) == -1
    assert float(digits(-1 - lower, {u: Rational(1, 10**10)}, 17)) == pytest.approx(
        1.414220229047618e-5, 1e-14
    )
    assert float(digits(-1 - lower, {u: 800}, 17)) == pytest.approx(806.6941835011113, 1e-15)
    ratio = (exp(1 + LambertW((y - 1) / E)) - 1) / sqrt(2 * y)
    assert float(digits(ratio, {y: Rational(1, 10**18)}, 17)) == pytest.approx(1.0000000002357, abs=1e-13)


def test_lambert_keeps_to_its_branch():
    assert float(digits(LambertW(x * exp(x)), {x: -2}, 17)) == pytest.approx(
        mpmath.lambertw(-2 * mpmath.e**-2)
    )


def test_sums_elements_and_entries():
    total = Sum(n[j] * j, (j, 1, K))
    assert value(total, {K: 3, n: [1, 2, 3]}, 64) == 14
    assert value(total + n[k], {K: 2, k: 2, j: 7, n[1]: 5, n[2]: 1}, 64) == 8
    assert value(total, {K: -4, n: 1}, 64) == 0
    assert value(total, {K: 4, n: [1, 2, 3]}, 64) is None
    assert value(sp.Product(j, (j, 1, K)), {K: 5}, 64) == 120
    assert value(entry("w", [sp.S(4), sp.S(6)], k), {k: 2}, 64) == 6
    with pytest.raises(LimitError):
        value(total, {K: 10**9, n: 1}, 64)


def test_infinity():
    cgf = Piecewise((-log(1 - x), x < 1), (oo, True))
    assert digits(2 * cgf + 1, {x: 2}, 10) == oo
    assert ball(cgf, {x: 2}, 64) > 10**100
    assert truth(Eq(cgf, oo, evaluate=False), {x: 2}, 64) is True
    assert truth(cgf <= 5, {x: 2}, 64) is False


def test_truth_has_three_values():
    assert truth(exp(x) >= 1 + x, {x: 5.6248215438482525e-21}, 64) is None
    assert truth(exp(x) >= 1 + x, {x: 5.6248215438482525e-21}, 256) is True
    assert truth(is_whole(x / 2), {x: 3}, 64) is False
    assert truth((log(x) > 0) | (x < 0), {x: -1}, 64) is True


def test_digits_raises_precision_until_they_are_right():
    assert str(digits(log(1 + x) - x, {x: Rational(1, 10**200)}, 5)) == "-5.0000e-401"
    assert digits(log(x * y) - log(x) - log(y), {x: 2, y: 3}, 10).is_zero
    with pytest.raises(DomainError, match="not defined"):
        digits(log(x), {x: -1}, 10)


def test_a_function_joins_in():
    class twice(Special):
        def _ball(self, evaluate, precision):
            return 2 * evaluate(self.args[0], {y: arb(3)})

    assert value(twice(x + y), {x: 1}, 64) == 8
