import math

import numpy as np
import pytest
from scipy import integrate, stats
from sympy import IndexedBase, Rational, Sum, Symbol, oo, symbols

import symbounds as sb

m, i, j, d = symbols("m i j d", integer=True, positive=True)
lam = Symbol("lam", real=True)
w = IndexedBase("w", positive=True)
Y = sb.Gaussian("Y", over={i: m}, mean=Rational(1, 2), variance=2)
MEAN = Sum(Y[j], (j, 1, m)) / m
POINT = {m: 3, w: [1, Rational(1, 2), 2]}


def by_quadrature(form, z):
    """log E exp(z (Q - E Q)) for three N(1/2, 2) variables, on a Gauss-Hermite grid."""
    nodes, weights = np.polynomial.hermite_e.hermegauss(70)
    y = np.meshgrid(*[0.5 + math.sqrt(2) * nodes] * 3, indexing="ij")
    mass = np.einsum("a,b,c->abc", weights, weights, weights) / (2 * math.pi) ** 1.5
    values = form(*y)
    return math.log((mass * np.exp(z * (values - (mass * values).sum()))).sum())


@pytest.mark.parametrize(
    ("expression", "form"),
    [
        (MEAN, lambda a, b, c: (a + b + c) / 3),
        (Sum(Y[i] ** 2, (i, 1, m)), lambda a, b, c: a**2 + b**2 + c**2),
        (
            Sum(w[i] * (Y[i] - i) ** 2, (i, 1, m)),
            lambda a, b, c: (a - 1) ** 2 + (b - 2) ** 2 / 2 + 2 * (c - 3) ** 2,
        ),
        (Sum((Y[i] - MEAN) ** 2, (i, 1, m)), lambda *y: sum((x - sum(y) / 3) ** 2 for x in y)),
        (Sum((Y[i] + MEAN) ** 2, (i, 1, m)) / 2, lambda *y: sum((x + sum(y) / 3) ** 2 for x in y) / 2),
        (Y[1] * Y[2] + 3 * Y[1] - Y[3] ** 2, lambda a, b, c: a * b + 3 * a - c**2),
        (Y[1] ** 2 + (Y[1] + Y[2]) ** 2, lambda a, b, c: a**2 + (a + b) ** 2),
        (Y[1] ** 2 + Y[1] * Y[2] + Y[2] * Y[3], lambda a, b, c: a**2 + a * b + b * c),
    ],
)
def test_cgf_equals_quadrature(expression, form):
    result = sb.cgf(expression, lam).subs(POINT)
    for z in (Rational(-1, 20), Rational(1, 30)):
        assert float(result.subs({lam: z})) == pytest.approx(by_quadrature(form, float(z)), rel=1e-8)
    assert (result.subs({lam: 5}).value == oo) == (expression != MEAN)


def test_the_domain_ends_at_the_largest_weight():
    result = sb.cgf(Sum(w[i] * Y[i] ** 2, (i, 1, m)), lam).subs(POINT)
    assert result.subs({lam: Rational(1, 8)}).value == oo
    assert result.subs({lam: Rational(124, 1000)}).value.is_finite


def test_a_symbolic_mean_is_a_vector():
    nu = Symbol("nu", real=True)
    result = sb.cgf(sb.sqnorm(sb.Gaussian("V", mean=nu, variance=3, dim=d)), lam)
    assert result.value.has(sb.sqnorm(nu))
    for mean, shift in (([1, 2], 5), (2, 8)):
        law = stats.ncx2(2, shift / 3, scale=3)
        moment = integrate.quad(lambda x, law=law: law.pdf(x) * math.exp(-(x - law.mean()) / 10), 0, np.inf)[
            0
        ]
        assert float(result.subs({nu: mean, d: 2, lam: -0.1})) == pytest.approx(math.log(moment))


def test_what_is_not_a_quadratic_number_is_refused():
    with pytest.raises(sb.SymboundsError, match="not quadratic"):
        sb.cgf(Y[1] ** 3, lam)
    with pytest.raises(sb.SymboundsError, match="is a vector"):
        sb.cgf(sb.Gaussian("V", dim=2), lam)
