import numpy as np
import pytest
import sympy as sp
from scipy import stats as reference
from scipy.integrate import dblquad
from sympy import Rational, oo, stats

import symbounds as sb
from symbounds.errors import DomainError, InputError, ModelError, UnsupportedError

lam, p, a = sp.symbols("lam p a", real=True)
n = sp.Symbol("n", integer=True, positive=True)
Z, Z2, E = stats.Normal("Z", 1, 2), stats.Normal("Y", 0, 1), stats.Exponential("E", 1)
THIRD = Rational(1, 3)


def by_integration(law, t, f=lambda x: x):
    """The centred CGF by quadrature, or by summing over a discrete law."""
    span = {"lb": max(law.support()[0], -60), "ub": min(law.support()[1], 400)}
    return np.log(law.expect(lambda x: np.exp(t * f(x)), **span)) - t * law.expect(f, **span)


@pytest.mark.parametrize(
    ("variable", "law"),
    [
        (Z, reference.norm(1, 2)),
        (stats.Bernoulli("B", 0.3), reference.bernoulli(0.3)),
        (stats.Binomial("B", 7, THIRD), reference.binom(7, 1 / 3)),
        (stats.Rademacher("R"), reference.rv_discrete(values=([-1, 1], [0.5, 0.5]))),
        (
            stats.FiniteRV("F", {0: THIRD, 5: 2 * THIRD}),
            reference.rv_discrete(values=([0, 5], [1 / 3, 2 / 3])),
        ),
        (stats.Die("D", 6), reference.randint(1, 7)),
        (stats.Hypergeometric("H", 10, 5, 3), reference.hypergeom(10, 5, 3)),
        (stats.Poisson("P", 2.5), reference.poisson(2.5)),
        (stats.Geometric("G", 2 * THIRD), reference.geom(2 / 3)),
        (stats.NegativeBinomial("B", 3, 2 * THIRD), reference.nbinom(3, 2 / 3)),
        (stats.Uniform("U", -1, 4), reference.uniform(-1, 5)),
        (stats.Exponential("E", 2), reference.expon(scale=0.5)),
        (stats.Gamma("G", 3, Rational(1, 2)), reference.gamma(3, scale=0.5)),
        (stats.ChiSquared("C", 4), reference.chi2(4)),
        (stats.Laplace("L", 1, Rational(1, 2)), reference.laplace(1, 0.5)),
        (3 - 2 * stats.Uniform("U", 0, 1), reference.uniform(1, 2)),
        (stats.Poisson("P", 1) + stats.Poisson("Q", 2), reference.poisson(3)),
        (sb.copies(E, 3) / 3, reference.gamma(3, scale=1 / 3)),
        (sb.copies(E, 1) + sb.copies(E, 1), reference.gamma(2)),
        (E + E - E / 2, reference.expon(scale=1.5)),
        ((Z2 + 1) ** 2, reference.ncx2(1, 1)),
        (stats.Rademacher("R") * E, reference.laplace()),
    ],
    ids=lambda x: str(x) if isinstance(x, sp.Basic) else "",
)
def test_each_cgf_agrees_with_integration(variable, law):
    result = sb.cgf(variable, lam)
    for t in (-0.4, 0.2):
        assert float(result.subs({lam: t})) == pytest.approx(by_integration(law, t), rel=1e-6)


def test_a_quadratic_in_two_normal_variables():
    def mean(f):
        weighted = lambda y, x: f((1 + 2 * x) * y + y**2 - x) * np.exp(-(x * x + y * y) / 2) / (2 * np.pi)  # noqa: E731
        return dblquad(weighted, -12, 12, -12, 12, epsabs=1e-7)[0]

    expected = np.log(mean(lambda q: np.exp(q / 10))) - mean(lambda q: q) / 10
    found = sb.cgf(Z * Z2 + Z2**2 - (Z - 1) / 2, lam).subs({lam: 0.1})
    assert float(found) == pytest.approx(expected, rel=1e-5)


def test_outside_the_domain_the_value_is_infinite():
    result = sb.cgf(E, lam)
    assert result.domain == (lam < 1)
    assert result.subs({lam: 2}).value == result.subs({lam: 1}).value == oo
    scaled = sb.cgf(a * E + stats.Laplace("L", 0, THIRD), lam)
    finite = {
        (x, t): scaled.subs({a: x, lam: t}).value != oo for x, t in [(1, -2), (1, -3), (-1, -2), (0, 2)]
    }
    assert list(finite.values()) == [True, False, False, True]
    assert sb.cgf(stats.Geometric("G", Rational(1, 2)), lam).domain == (lam < sp.log(2))


def test_the_uniform_cgf_is_zero_at_zero():
    result = sb.cgf(stats.Uniform("U", -1, 1), lam)
    assert result.subs({lam: 0}).value == 0 == sb.lambdify([lam], result)(0)


def test_symbolic_counts_and_probabilities():
    mean = sb.cgf(sb.copies(stats.Bernoulli("B", p), n) / n, lam)
    expected = by_integration(reference.binom(5, 0.3), 2, lambda x: x / 5)
    assert float(mean.subs({n: 5, p: 0.3, lam: 2})) == pytest.approx(expected)
    assert float(sb.cgf(stats.Binomial("B", n, p) / n, lam).subs({n: 5, p: 0.3, lam: 2})) == pytest.approx(
        expected
    )
    with pytest.raises(DomainError):
        mean.subs({p: 2})


def test_our_families_join_in():
    i = sp.Symbol("i", integer=True, positive=True)
    S = sb.Gaussian("S", over={i: 2}, mean=0, variance=1, dim=1)
    result = sb.cgf(sb.copies(sb.sqnorm(S[1]), 2) + 2 * E, lam)
    assert float(result.subs({lam: 0.2})) == pytest.approx(by_integration(reference.chi2(4), 0.2), rel=1e-6)
    assert result.subs({lam: 1}).value == oo


@pytest.mark.parametrize(
    "variable",
    [
        stats.Cauchy("C", 0, 1),
        stats.StudentT("T", 3),
        stats.LogNormal("L", 0, 1),
        stats.Pareto("P", 1, 3),
        Z**3,
        E**2,
        sp.exp(Z),
    ],
    ids=str,
)
def test_a_heavy_tail_is_named(variable):
    with pytest.raises(ModelError, match="heavy"):
        sb.cgf(variable, lam)


def test_refusals():
    for variable in (stats.Beta("B", 2, 3), abs(Z), stats.Normal("N", E, 1), E * Z):
        with pytest.raises(UnsupportedError):
            sb.cgf(variable, lam)
    for call in (lambda: sb.cgf("X", lam), lambda: sb.cgf(lam * E, lam), lambda: sb.copies(E, 0)):
        with pytest.raises(InputError):
            call()
