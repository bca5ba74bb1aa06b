import numpy as np
import pytest
import sympy as sp
from sympy import LambertW, Max, Min, Piecewise, Rational, S, exp, log, oo, sqrt

import symbounds as sb
from symbounds.errors import DomainError, InputError, UnsupportedError
from symbounds.functions.implicit.duals import InverseDual
from tests.convex.catalogue import ALL, BASIC, LEVELS, VALUES, c, k, lam, minimised, u, v

x, p, a = sp.symbols("x p a", real=True)
EXPONENTIAL = -lam - log(1 - lam)


def same(found, expected):
    return sp.simplify(found - expected) == 0


@pytest.mark.parametrize("name", ALL)
def test_the_inverse_agrees_with_direct_minimisation(name):
    psi = ALL[name]
    result = sb.inverse_dual(psi.formula, lam, u, upper=psi.upper)
    assert not (psi.closed and result.value.has(InverseDual))
    found = sb.lambdify([u], result.subs(VALUES))(np.array(LEVELS))
    assert list(found) == pytest.approx([minimised(psi, level) for level in LEVELS], rel=1e-10, abs=0)


@pytest.mark.parametrize("name", list(BASIC)[1::2])
def test_the_dual_undoes_the_inverse_at_the_same_lambda(name):
    psi, level = BASIC[name], Rational(1, 5)
    inverse = sb.inverse_dual(psi.formula, lam, u, upper=psi.upper).subs({**VALUES, u: level})
    dual = sb.dual(psi.formula, lam, x, upper=psi.upper).subs({**VALUES, x: float(inverse)})
    assert float(dual) == pytest.approx(0.2, rel=1e-10)
    best = float(inverse.optimum)
    assert float(dual.optimum) == pytest.approx(best, rel=1e-9)
    assert float((level + psi.formula.subs(VALUES).subs(lam, best)) / best) == pytest.approx(float(inverse))


def test_sub_gamma_from_text():
    result = sb.inverse_dual("v*lam**2/(2*(1-c*lam))", "lam", "u", assume=["v > 0", "c > 0"])
    assert same(result.subs({"v": v, "c": c, "u": u}).value, sqrt(2 * v * u) + c * u)
    with pytest.raises(DomainError):
        result.subs({"u": -1})


@pytest.mark.parametrize(("side", "branch"), [(1, -1), (-1, 0)])
def test_each_chi_square_tail_gets_its_own_branch(side, branch):
    psi = (-k * c * lam - k / 2 * log(1 - 2 * c * lam)).subs(lam, side * lam)
    expected = -side * k * c * (1 + LambertW(-exp(-1 - 2 * u / k), branch))
    assert sp.expand(sb.inverse_dual(psi, lam, u).value - expected) == 0


@pytest.mark.parametrize(
    ("level", "expected"),
    [(1, 2.146193220620583), (1e-10, 1.414220229047618e-5), (0, 0), (800, 806.6941835011113)],
)
def test_lambert_values_that_other_tools_lose(level, expected):
    general = sb.inverse_dual(EXPONENTIAL, lam, "u")
    for found in (
        sb.inverse_dual(EXPONENTIAL, lam, level),
        general.subs({"u": level}),
        sb.lambdify(["u"], general)(level),
    ):
        assert float(found) == pytest.approx(expected, rel=1e-14, abs=0)


def test_the_bernoulli_dual_is_the_binary_divergence_up_to_the_edge():
    result = sb.dual(log(1 - p + p * exp(lam)) - p * lam, lam, x, assume=["0 < p < 1"])
    at = {q: result.subs({p: Rational(1, 4), x: q}).value for q in (-1, Rational(1, 4), Rational(3, 4), 1)}
    assert not result.value.has(sp.Lambda)
    assert [float(value) for value in at.values()] == pytest.approx([0, np.log(4 / 3) / 2, np.log(4), np.inf])


def test_an_inverse_saturates_at_the_edge_of_the_support():
    psi = log(1 - p + p * exp(lam)) - p * lam
    result = sb.inverse_dual(psi, lam, u, assume=["0 < p < 1"])
    assert result.subs({p: Rational(1, 4), u: 2}).value == Rational(3, 4)
    assert result.subs({p: Rational(1, 4), u: 2}).optimum == oo
    assert sb.inverse_dual(psi, lam, oo, assume=["0 < p < 1"]).value == 1 - p
    assert sb.inverse_dual(EXPONENTIAL, lam, oo).value == oo
    assert sb.inverse_dual(0, lam, u).value == sb.inverse_dual(0, lam, oo).value == 0


def test_a_cut_off_puts_the_optimum_on_the_boundary():
    for result in (
        sb.inverse_dual(lam**2 / 2, lam, u, upper=2),
        sb.inverse_dual(lam**2 / 2, lam, u, assume=["lam < 2"]),
        sb.inverse_dual(Piecewise((lam**2 / 2, abs(lam) <= 2), (oo, True)), lam, u),
    ):
        assert (result.subs({u: 8}).value, result.subs({u: 8}).optimum) == (5, 2)
        assert result.subs({u: S.Half}).value == 1


def test_a_parameter_that_may_be_zero_gets_its_own_case():
    result = sb.dual(v * lam**2 / (2 * (1 - a * lam)), lam, u, assume=["a >= 0"])
    assert same(result.subs({a: 0}).value, u**2 / (2 * v))
    assert float(result.subs({a: 1, v: 1, u: 4})) == pytest.approx(2)
    result = sb.inverse_dual(a**2 * lam**2 / 2, lam, u)
    assert [result.subs({a: value, u: 2}).value for value in (-3, 0)] == [6, 0]


def test_two_poles_in_unknown_order():
    result = sb.inverse_dual(EXPONENTIAL.subs(lam, v * lam) + EXPONENTIAL.subs(lam, c * lam), lam, u)
    assert float(result.subs({v: 1, c: 1, u: 2})) == pytest.approx(2 * 2.146193220620583)
    assert float(result.subs({v: 1, c: 3, u: 2})) == pytest.approx(float(result.subs({v: 3, c: 1, u: 2})))


def test_sums_over_users_stay_symbolic():
    i, K = sp.symbols("i K", integer=True, positive=True)
    w = sp.IndexedBase("w", positive=True)
    result = sb.inverse_dual(sp.Sum(w[i] ** 2 * lam**2 / 8, (i, 1, K)), lam, u)
    assert result.subs({K: 2, w: [3, 4], u: 2}).value == 5


def test_the_degenerate_cases_of_u_come_along():
    n = sp.Symbol("n", integer=True, positive=True)
    information = sb.Derivation(log(n / (n - 1)), (n >= 2,), cases=(sb.results.Case(oo, (sp.Eq(n, 1),)),))
    result = sb.inverse_dual(lam - log(1 + lam), lam, information)
    assert result.subs({n: 1}).value == 1
    assert 0 < float(result.subs({n: 2})) < 1


@pytest.mark.parametrize(
    ("psi", "error", "words"),
    [
        (lam**2 + 1, DomainError, "must be 0 at lam = 0, but is 1"),
        (lam**2 - lam**3, DomainError, "not convex.*lam = "),
        (log(1 + lam), DomainError, "not convex.*lam = "),
        (Min(lam**2, lam), DomainError, "not convex at lam = 1: its slope falls"),
        (lam**2 + 1 - abs(lam - 1), DomainError, "not convex at lam = 1"),
        (Piecewise((lam**2, lam < 2), (lam**2 + 1, True)), DomainError, "at lam = 2: it jumps"),
        (sqrt(lam - 1), DomainError, "not finite and real"),
        (a * lam**2, DomainError, 'Assume "a > 0"'),
        (lam**2 / (1 - a * lam), InputError, 'assume "a > 0"'),
        (Max(a * lam, lam**2), InputError, "sign of a"),
        (sp.floor(lam), UnsupportedError, "floor"),
    ],
)
def test_a_bad_psi_is_refused_with_the_cause(psi, error, words):
    with pytest.raises(error, match=words):
        sb.inverse_dual(psi, lam, u)


@pytest.mark.parametrize(
    "call",
    [
        lambda: sb.inverse_dual(lam**2, lam, -1),
        lambda: sb.inverse_dual(lam**2, lam, u * lam),
        lambda: sb.inverse_dual(lam**2, lam, u, upper=0),
        lambda: sb.inverse_dual("t**2", "lam", u),
        lambda: sb.inverse_dual(a * lam**2, lam, u, assume=["a > 1", "a < 0"]),
        lambda: sb.dual(lam**2, lam, x, assume=["lam > 1"]),
    ],
)
def test_bad_arguments_are_refused(call):
    with pytest.raises(sb.SymboundsError):
        call()
