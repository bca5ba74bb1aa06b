import pickle

import mpmath
import numpy as np
import pytest
import sympy as sp
from sympy import Rational, exp, log, oo, sqrt

import symbounds as sb
from symbounds.algebra.substitute import substitute
from symbounds.functions.implicit.duals import Dual, InverseDual
from symbounds.numeric.balls.evaluate import digits

lam, p, u = sp.symbols("lam p u", positive=True)
BERNOULLI = log(1 - p + p * exp(lam)) - p * lam
INVERSE = InverseDual.of(BERNOULLI, lam, u)
POINT = {p: Rational(1, 4), u: Rational(1, 10)}


def divergence(q, mean):
    return q * log(q / mean) + (1 - q) * log((1 - q) / (1 - mean))


def test_the_enclosure_brackets_the_root_of_the_divergence():
    lower, upper = sb.enclose(INVERSE.subs(POINT), digits=40)
    below, above = (digits(divergence(p + x, p) - u, POINT, 5) for x in (lower, upper))
    assert below < 0 < above
    assert upper - lower < Rational(10) ** -39


def test_high_precision_by_two_routes():
    with mpmath.workdps(70):
        q = sp.Symbol("q")
        root = mpmath.findroot(sp.lambdify(q, (divergence(q, p) - u).subs(POINT), "mpmath"), 0.45) - 0.25
        assert abs(INVERSE.subs(POINT).evalf(50) - root) < 1e-49
        assert abs(sb.lambdify([p, u], INVERSE, digits=50)(0.25, 0.1) - root) < 1e-49


def test_a_saturated_value_is_still_enclosed():
    lower, upper = sb.enclose(INVERSE.subs({p: Rational(1, 4), u: 5}))
    assert lower <= Rational(3, 4) <= upper < lower + 1e-14
    assert INVERSE.subs({p: Rational(1, 4), u: oo}) == Rational(3, 4)


@pytest.mark.parametrize(
    "function",
    [
        INVERSE,
        INVERSE.optimum,
        InverseDual.of(-lam - log(1 - lam) + p * lam**2 / (1 - lam), lam, u, end=sp.S.One),
        Dual.of(p * lam**2 + lam**5, lam, u),
    ],
    ids=["inverse", "optimum", "pole", "dual"],
)
def test_arrays_and_derivatives_match_balls(function):
    means, levels = np.array([[1e-9], [0.3]]), np.array([1e-100, 1e-17, 1e-8, 1e-3, 0.2, 1.1])
    expected = [[float(digits(function, {p: a, u: b}, 17)) for b in levels] for a in means[:, 0]]
    np.testing.assert_allclose(sb.lambdify([p, u], function)(means, levels), expected, rtol=1e-12)
    for x in (p, u):
        step = Rational(1, 10**8)
        after, before = (digits(function, {**POINT, x: POINT[x] + s}, 25) for s in (step, -step))
        assert float(digits(function.diff(x), POINT, 15)) == pytest.approx(
            float((after - before) / (2 * step)), rel=1e-9
        )


def test_sympys_series_sees_the_square_root():
    series = sp.series(INVERSE.subs(p, Rational(1, 4)), u, 0, 2).removeO()
    assert sp.expand(series).coeff(sqrt(u)) == sqrt(Rational(3, 8))
    assert series.coeff(u) == Rational(1, 6)


def test_it_behaves_as_an_expression():
    assert pickle.loads(pickle.dumps(INVERSE)) == INVERSE
    assert INVERSE.free_symbols == {p, u}
    assert substitute(INVERSE, {u: sp.S.Zero}) == substitute(INVERSE, {p: sp.S.Zero}) == 0
    assert float(substitute(substitute(INVERSE, {p: lam}), {lam: POINT[p], u: POINT[u]})) == float(
        INVERSE.subs(POINT)
    )
    assert sb.latex(INVERSE).startswith(r"\inf_{\lambda > 0}")
    assert r"\tau" in sb.latex(INVERSE.subs(p, sp.Symbol("lambda")))


def test_enclose_refuses_what_is_not_a_number():
    assert sb.enclose(Rational(1, 3)) == (Rational(1, 3), Rational(1, 3))
    assert sb.enclose(oo) == (oo, oo)
    for bad in (INVERSE, "log(-1)", "exp(10**9)"):
        with pytest.raises(sb.SymboundsError):
            sb.enclose(bad)
