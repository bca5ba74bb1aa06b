import numpy as np
import pytest
import sympy as sp
from sympy import Rational, exp, log, oo, sqrt, stats

import symbounds as sb
from symbounds.errors import DomainError, InputError

lam, p = sp.symbols("lam p", real=True)
d, s, u = sp.symbols("d s u", positive=True)
D = sp.Symbol("D", nonnegative=True)
CHI_SQUARE = -d * s * lam - d / 2 * log(1 - 2 * s * lam)
BERNOULLI = sb.cgf(stats.Bernoulli("B", p), lam)


@pytest.mark.parametrize("shift", [0, D])
def test_chi_square_tails(shift):
    cgf, factor = CHI_SQUARE + 2 * s * shift * lam**2 / (1 - 2 * s * lam), d * s**2 + 2 * s * shift
    lower, upper = (sb.envelope(cgf, lam, tail) for tail in ("lower", "upper"))
    assert sp.expand(lower.value - factor * lam**2) == 0
    assert upper.domain == (lam < 1 / (2 * s))
    assert upper.subs({s: 1, lam: 1}).value == oo
    assert sp.simplify(sb.inverse_dual(upper, lam, u).value - 2 * sqrt(factor * u) - 2 * s * u) == 0


@pytest.mark.parametrize("tail", ["upper", "lower"])
@pytest.mark.parametrize(
    ("variable", "kind"),
    [
        (stats.Poisson("P", 3), None),
        (stats.Laplace("L", 0, 2), None),
        (stats.Uniform("U", -1, 3), "subgaussian"),
        (stats.Geometric("G", Rational(1, 3)), None),
        (stats.Die("D", 6) ** 2, "subgaussian"),
        (stats.Die("D", 6) ** 2, "subgamma"),
        (stats.Bernoulli("B", Rational(1, 10)), "subgamma"),
        (stats.Exponential("E", 2) - stats.Gamma("G", 3, 2) + stats.Rademacher("R"), None),
    ],
    ids=str,
)
def test_an_envelope_lies_above_its_cgf(variable, kind, tail):
    cgf, grid = sb.cgf(variable, lam), np.geomspace(1e-3, 15, 40)
    bound = sb.lambdify([lam], sb.envelope(cgf, lam, tail, kind))(grid)
    assert np.isfinite(bound[0])
    assert np.all(sb.lambdify([lam], cgf)(grid if tail == "upper" else -grid) <= bound * (1 + 1e-12))


def test_a_weighted_sum_of_squares_of_any_length():
    k, K = sp.symbols("k K", integer=True, positive=True)
    w, Z = sp.IndexedBase("w", positive=True), sb.Gaussian("Z", over={k: K}, variance=1, dim=1)
    cgf = sb.cgf(sp.Sum(w[k] * sb.sqnorm(Z[k]), (k, 1, K)), lam)
    simple, exact = (sb.inverse_dual(psi, lam, u) for psi in (sb.envelope(cgf, lam), cgf))
    assert simple.subs({K: 2, w: [3, 4], u: 1}).value == 2 * 5 + 2 * 4
    assert float(exact.subs({K: 2, w: [1, 1], u: 1})) == pytest.approx(2 * 2.146193220620583)


def test_a_finite_law_with_awkward_values():
    law = stats.FiniteRV("F", {Rational(123, 1000): 0.25, Rational(-7, 9): 0.25, Rational(311, 100): 0.5})
    cgf, width = sb.cgf(law, lam), Rational(311, 100) + Rational(7, 9)
    assert sb.envelope(cgf, lam).value == width**2 * lam**2 / 8
    assert float(sb.dual(cgf, lam, sb.inverse_dual(cgf, lam, 0.3))) == pytest.approx(0.3)


def test_the_classical_constants_come_out():
    assert sb.envelope(BERNOULLI, lam).value == lam**2 / 8
    assert sb.envelope(exp(lam) - 1 - lam, lam).domain == (lam < 3)
    assert sb.envelope(sb.cgf(stats.Uniform("U", -1, 1), lam), lam).value == lam**2 / 6


@pytest.mark.parametrize(
    ("cgf", "kind", "words"),
    [
        (CHI_SQUARE, "subgaussian", "no sub-Gaussian envelope: the CGF is infinite past"),
        (exp(lam) - 1 - lam, "subgaussian", "outgrows"),
        (lam ** Rational(3, 2), None, "no sub-Gaussian or sub-gamma envelope"),
    ],
)
def test_it_says_when_none_exists(cgf, kind, words):
    with pytest.raises(DomainError, match=words):
        sb.envelope(cgf, lam, kind=kind)


def test_the_users_own_envelope_is_checked():
    assert sb.envelope(BERNOULLI, lam, psi="lam**2/8").value == lam**2 / 8
    assert sb.envelope(BERNOULLI, lam, psi="p*(exp(lam) - 1 - lam)").domain == sp.true
    cut = sb.envelope(
        CHI_SQUARE, lam, psi=sp.Piecewise((2 * d * s**2 * lam**2, lam < 1 / (4 * s)), (oo, True))
    )
    assert cut.domain == (lam < 1 / (4 * s))
    with pytest.raises(DomainError, match="below the CGF at .*lam = "):
        sb.envelope(BERNOULLI, lam, psi="lam**2/9")
    with pytest.raises(DomainError, match="finite past lam = 1/"):
        sb.envelope(CHI_SQUARE, lam, psi=100 * d * s**2 * lam**2)


@pytest.mark.parametrize(
    "options", [{"tail": "left"}, {"kind": "poisson"}, {"kind": "subgamma", "psi": "lam"}]
)
def test_bad_options_are_refused(options):
    with pytest.raises(InputError):
        sb.envelope(CHI_SQUARE, lam, **options)


def test_a_cgf_must_be_centred():
    with pytest.raises(InputError, match="not centred"):
        sb.envelope(exp(lam) - 1, lam)


@pytest.mark.parametrize(("tail", "mark"), [("upper", "+"), ("lower", "-")])
def test_the_duals_of_an_envelope_are_named_by_its_tail(tail, mark):
    envelope = sb.envelope(CHI_SQUARE, lam, tail)
    assert str(sb.inverse_dual(envelope, lam, u).label) == f"psi_{mark}^(*-1)(u)"
    assert str(sb.dual(envelope, lam, u).label) == f"psi_{mark}*(u)"
    assert str(sb.inverse_dual(envelope.value, lam, u).label) == "psi*^-1(u)"
