"""`lambdify` against mpmath at 450 digits, which shares no code with it, and against Arb."""

import mpmath
import numpy as np
import pytest
import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as st
from sympy import E, LambertW, Rational, cosh, exp, log, sinh, sqrt, tanh

import symbounds as sb
from symbounds.algebra.conditions import is_whole
from symbounds.errors import DomainError, InputError
from symbounds.numeric.arrays import plain, precise, tiers
from symbounds.numeric.balls import evaluate as balls

x, y = sp.symbols("x y", real=True)
UPPER, LOWER = -1 - LambertW(-exp(-1 - x), -1), 1 + LambertW(-exp(-1 - x))

# No point of these needs high precision, when there are enough points to try other forms.
REWRITTEN = [
    log(1 + x) - x / (1 + x),
    sqrt(x + 1) - sqrt(x),
    cosh(x) - 1,
    exp(x) - 1 - x,
    log(1 + exp(x)),
    log(exp(x) + exp(y)),
    x - log(1 + x),
    (1 + x) * log(1 + x) - x,
    log(x + 1) - log(x),
    log(cosh(x)),
    1 + x - sqrt(1 + 2 * x),
    (1 + 1 / x) ** x,
    x / (exp(x) - 1),
    1 / x - 1 / (x + 1),
    x**4 * y**4 / (x**4 + y**4),
    tanh(x) - x,
    x**3 * exp(-x),
    UPPER,
    LOWER,
    -y * LambertW(-exp(-(y + 2 * x) / y), -1) - y,
]
OTHERS = [
    exp(x) / (1 + exp(x)),
    log(sinh(x) / x),
    1 - tanh(x),
    exp(1 + LambertW((x - 1) / E)) - 1,
    (x + 1) ** Rational(1, 3) - x ** Rational(1, 3),
    1 - (1 + x) ** -y,
    sp.loggamma(x + 1),
    sp.Max(x, y) - sp.Min(x, 1),
    sp.Max(y / x, LambertW(Rational(1, 3))) - y / x,
    exp(-LambertW(-exp(-1 - x), -1)) - 1,
    sp.floor(x / 3) + sp.sign(x - y),
    # Another form of some terms is equal to a term that is there already.
    cosh(x) - 1 + 2 * sinh(x / 2) ** 2,
    log(x + 2) - log(x + 1) + log((x + 2) / (x + 1)),
]


def spread(seed, count):
    random = np.random.default_rng(seed)
    return 10 ** np.concatenate([random.uniform(-100, 100, count), random.uniform(-6, 3, count)])


def by_mpmath(expression, a, b):
    with mpmath.workdps(450):
        return float(sp.lambdify([x, y], expression, "mpmath")(mpmath.mpf(a), mpmath.mpf(b)))


@pytest.mark.parametrize("expression", REWRITTEN + OTHERS, ids=str)
def test_accurate_from_1e_minus_100_to_1e100(expression):
    a, b = spread(1, 150), spread(2, 150)
    function = sb.lambdify([x, y], expression)
    values = function(a, b)
    true = [float(balls.digits(expression, {x: p, y: q}, 17)) for p, q in zip(a, b, strict=True)]
    np.testing.assert_allclose(values, true, rtol=1e-12, atol=1e-322)
    for place in range(0, 300, 50):
        assert function(a[place], b[place]) == pytest.approx(true[place], rel=1e-12, abs=1e-322)
        if a[place] < 1e3:
            assert by_mpmath(expression, a[place], b[place]) == pytest.approx(true[place], rel=1e-15, abs=0)


@pytest.mark.skipif(np.finfo(np.longdouble).nmant < 63, reason="longdouble is no wider than double here")
@pytest.mark.parametrize("expression", REWRITTEN, ids=str)
def test_other_forms_spare_high_precision(expression, monkeypatch):
    monkeypatch.setattr(precise, "double", lambda *_: pytest.fail("A point went to high precision."))
    assert not np.isnan(sb.lambdify([x, y], expression)(spread(3, 400), spread(4, 400))).any()


@pytest.mark.parametrize("expression", [UPPER, LOWER])
def test_lambert_inverse_duals_reach_1e_minus_14(expression):
    points = np.concatenate([spread(5, 100), np.linspace(0.01, 3, 300)])
    true = [float(balls.digits(expression, {x: u}, 17)) for u in points]
    np.testing.assert_allclose(sb.lambdify(x, expression)(points), true, rtol=3e-15)


@pytest.mark.parametrize(
    ("u", "true"), [(1, 2.146193220620583), (1e-10, 1.414220229047618e-5), (0, 0), (800, 806.6941835011113)]
)
def test_reported_lambert_faults(u, true):
    assert sb.lambdify(x, UPPER)(u) == pytest.approx(true, rel=1e-15, abs=0)


def test_limit_at_the_branch_point():
    function = sb.lambdify("y", "(exp(1 + LambertW((y-1)/e)) - 1)/sqrt(2*y)")
    assert function(1e-18) == pytest.approx(1.0000000002357, rel=1e-13)


def test_information_at_huge_n():
    assert sb.lambdify("n, d", "d/2*log(1+1/(n-1))")(1e18, 2) == pytest.approx(1e-18, rel=1e-15, abs=0)


def test_intermediates_may_overflow_and_underflow():
    assert sb.lambdify([x, y], x**4 / y**3)(1e100, 1e100) == pytest.approx(1e100)
    assert sb.lambdify([x, y], exp(-x) * y**3)(1000, 1e150) == pytest.approx(5.075958897549457e15, rel=1e-13)
    assert sb.lambdify(x, exp(x))([-1e9, -740, 1e9]).tolist() == [0, np.exp(-740), np.inf]


def test_points_past_a_domain_edge_do_not_hide_the_edge():
    cut = sp.Piecewise((log(1 + x / 3), x > -3), (0, True))
    edge = np.nextafter(-3, 0)
    assert sb.lambdify(x, cut)([-30, edge, 30])[1] == pytest.approx(np.log((edge + 3) / 3), rel=1e-13)


def expressions():
    leaves = st.sampled_from([x, y, x, sp.Integer(1), sp.Integer(2), Rational(1, 3)])
    unary = [exp, log, sqrt, cosh, sinh, tanh, sp.atan, sp.Abs, lambda a: log(1 + a), lambda a: exp(-a)]
    binary = [sp.Add, sp.Mul, sp.Pow, lambda a, b: a - b, lambda a, b: a - b, lambda a, b: a / b]

    def extend(inner):
        return st.builds(lambda f, a: f(a), st.sampled_from(unary), inner) | st.builds(
            lambda f, a, b: f(a, b) if a.free_symbols | b.free_symbols else a,
            st.sampled_from(binary),
            inner,
            inner,
        )

    return st.recursive(leaves, extend, max_leaves=7)


def known_values(expression, a, b):
    found = np.array([precise.double_or_nan(expression, {x: p, y: q}) for p, q in zip(a, b, strict=True)])
    return a[~np.isnan(found)], b[~np.isnan(found)], found[~np.isnan(found)]


@settings(max_examples=80)
@given(expressions())
def test_random_expressions_agree_with_arb(expression):
    a, b, true = known_values(expression, spread(6, 40), spread(7, 40) * np.resize([1, 1, -1], 80))
    np.testing.assert_allclose(sb.lambdify([x, y], expression)(a, b), true, rtol=1e-12, atol=1e-322)


@settings(max_examples=60)
@given(expressions(), st.sampled_from([(0.1, 0.7), (2, 30), (-2, 3), (1e-9, 1e-8)]))
def test_long_arrays_agree_with_arb(expression, limits):
    random = np.random.default_rng(8)
    a, b, true = known_values(expression, random.uniform(*limits, 20), random.uniform(1.5, 4, 20))
    function = sb.lambdify([x, y], expression)
    if len(true) and np.all(true != 0):
        values = function(np.tile(a, 1000), np.tile(b, 1000))
        np.testing.assert_allclose(values, np.tile(true, 1000), rtol=1e-12, atol=1e-322)


def test_fast_path_is_taken_only_without_cancellation(monkeypatch):
    taken, evaluate = [], plain.evaluate
    monkeypatch.setattr(plain, "evaluate", lambda *given: taken.append(evaluate(*given)) or taken[-1])
    function = sb.lambdify(x, sqrt(x) - 3)
    for points in np.linspace(20, 30, 70_001), np.linspace(1, 17, 70_001):
        np.testing.assert_allclose(function(points), (points - 9) / (np.sqrt(points) + 3), rtol=1e-13)
    assert taken == [True, False]


def test_fast_path_takes_square_roots_together():
    a, b = np.linspace(1e-3, 5, 20_000), np.linspace(7, 2, 20_000)
    for scale in 1, 1e200:
        values = sb.lambdify([x, y], 3 * sqrt(x) * sqrt(y) / (7 * sqrt(x + y)))(scale * a, scale * b)
        np.testing.assert_allclose(values, 3 / 7 * np.sqrt(scale * a * b / (a + b)), rtol=1e-14)


def test_fast_path_still_checks_every_point():
    points = np.linspace(2, 3, 70_001)
    points[40_000] = 1
    with pytest.raises(DomainError, match="x = 1"):
        sb.lambdify(x, sb.Derivation(2 * x, (x > 1,)))(points)


@pytest.fixture
def only_fast(monkeypatch):
    monkeypatch.setattr(tiers, "_block", lambda *_: pytest.fail("The fast path was not taken."))


def with_one(odd, usual=5, dtype=float):
    """A long array whose odd entry is not among the few that the fast path looks at first."""
    points = np.full(140_000, usual, dtype=dtype)
    points[100_001] = odd
    return points


@pytest.mark.usefixtures("only_fast")
@pytest.mark.parametrize("odd", [1.5, 1e-3, 1e-40, 0, -7])
def test_fast_path_lowers_its_floors(odd):
    points = with_one(odd)
    np.testing.assert_allclose(sb.lambdify([x, y], y * x**3)(points, 2), 2 * points**3, rtol=1e-15)


@pytest.mark.parametrize(
    ("expression", "odd"),
    [(log(x**20), 1 - 1e-9), (x**2 - 1, 1 + 1e-9), (log(1 + x), 1e-12), (x**4 / (1 + x**4), 1e100)],
    ids=str,
)
def test_one_hard_point_among_many(expression, odd):
    for usual in 5, 0.5, -0.5:
        value = sb.lambdify(x, expression)(with_one(odd, usual))[100_001]
        assert value == pytest.approx(by_mpmath(expression, odd, 0), rel=1e-12, abs=0)


def test_a_kept_plan_is_not_used_for_other_constants():
    function, points = sb.lambdify([x, y], x / 3 + y), np.linspace(3, 4, 20_000)
    for shift in 1, 2, 1e9, -1, 0, 1:
        np.testing.assert_allclose(function(points, shift), (points + 3 * shift) / 3, rtol=1e-12)


def test_a_quotient_by_numbers_up_to_0_is_unbounded_below():
    expression, odd = 1 / (2 - x) + Rational(1, 7), 9 + 1e-9
    value = sb.lambdify(x, expression)(with_one(odd))[100_001]
    assert value == pytest.approx(by_mpmath(expression, odd, 0), rel=1e-12, abs=0)


@pytest.mark.parametrize(
    ("condition", "dtype", "last_good", "first_bad"),
    [
        (x > 0, float, 5e-324, 0),
        (x < 7, float, np.nextafter(7, 0), 7),
        (x > 3, int, 4, 3),
        (x <= y, float, 9, np.nextafter(9, 10)),
        (y > x, int, 8, 9),
        (x * y >= 27, int, 3, 2),
        (sp.Ne(x, 2), int, 1, 2),
        (is_whole(x), float, 2, 2.5),
    ],
    ids=str,
)
def test_long_arrays_meet_conditions_exactly(condition, dtype, last_good, first_bad):
    function = sb.lambdify([x, y], sb.Derivation(x + y, (condition,)))
    assert function(with_one(last_good, dtype=dtype), 9)[100_001] == last_good + 9
    with pytest.raises(DomainError, match="needs"):
        function(with_one(first_bad, dtype=dtype), 9)


def test_long_arrays_are_checked_for_nan_and_compared_before_rounding():
    with pytest.raises(InputError, match="nan"):
        sb.lambdify(x, 2 * x)(with_one(np.nan))
    with pytest.raises(DomainError, match="needs"):
        sb.lambdify([x, y], sb.Derivation(2 * x, (x <= y,)))(with_one(2**53 + 1, dtype=np.int64), 2.0**53)


@pytest.mark.usefixtures("only_fast")
def test_a_condition_can_rule_out_cancellation():
    n, t = sp.symbols("n t", integer=True, positive=True)
    function = sb.lambdify([n, t], sb.Derivation(1 / (n * t - 1), (n * t >= 2,)))
    sizes, rounds = np.resize([1, 2, 7], 20_000), np.resize([2, 1, 3], 20_000)
    np.testing.assert_allclose(function(sizes, rounds), 1 / (sizes * rounds - 1), rtol=1e-14)


@pytest.mark.parametrize("digits", [None, 30])
@pytest.mark.parametrize("far", [20, 7e10, 1e100])
def test_logarithms_of_far_tails(far, digits):
    with mpmath.workdps(300):
        gaussian = float(mpmath.log(mpmath.erfc(mpmath.mpf(far) / 3)))
    for tail, point in (sp.erfc(x / 3), far), (1 - sp.erf(x / 3), far), (1 + sp.erf(x / 3), -far):
        assert float(sb.lambdify(x, log(tail), digits)(point)) == pytest.approx(gaussian, rel=1e-14)
    assert float(sb.lambdify(x, log(1 - tanh(x)), digits)(far)) == pytest.approx(
        np.log(2) - 2 * far, rel=1e-14
    )
